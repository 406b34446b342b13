"""Align the vocabularies of several modalities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import BoolArray, Int64Array
from wordstrata.core.vocabulary import Vocabulary, strip_sense_tag


@dataclass(frozen=True, eq=False)
class VocabularyJoin:
    """The outer join of several modalities' vocabularies.

    Attributes
    ----------
    words
        The sorted union of the vocabularies.
    row_indices
        For each modality, the row index of each word in it, or -1 where the word is absent.
    isolated_rows
        For each modality that is a graph, the row indices of its words without an edge.
    """

    words: list[str]
    row_indices: dict[str, Int64Array]
    isolated_rows: dict[str, list[int]]

    def compute_presence(self, modality: str) -> BoolArray:
        """Return whether each word has `modality`. A word that is isolated in a graph lacks it."""
        row_indices = self.row_indices[modality]
        return ~np.isin(row_indices, [-1, *self.isolated_rows.get(modality, ())])

    def find_shared_indices(self) -> Int64Array:
        """Return the indices in `words` of the words for which a run infers no modality."""
        if len(self.row_indices) == 1:
            return np.arange(len(self.words))
        return np.flatnonzero(np.all(list(map(self.compute_presence, self.row_indices)), axis=0))

    def select_indices(self, word_indices: list[int]) -> VocabularyJoin:
        """Return the join restricted to the words at `word_indices`."""
        return VocabularyJoin(
            [self.words[index] for index in word_indices],
            {name: indices[word_indices] for name, indices in self.row_indices.items()},
            self.isolated_rows,
        )

    def find_respelt_words(self, modality: str, modality_words: list[str]) -> dict[str, str]:
        """Find the words that a modality has under another spelling.

        Parameters
        ----------
        modality
            The modality's name.
        modality_words
            The modality's vocabulary.

        Returns
        -------
        dict
            The modality's spelling of each such word.
        """
        return {
            word: modality_words[index]
            for word, index in zip(self.words, self.row_indices[modality].tolist(), strict=True)
            if index >= 0 and modality_words[index] != word
        }


def join_vocabularies(
    words_by_modality: Mapping[str, list[str]],
    isolated_words: Mapping[str, Iterable[str]] | None = None,
) -> VocabularyJoin:
    """Compute the outer join of several vocabularies.

    A word is spelt as in the first modality that has it. `bat_(animal)` and `bat_(baseball)` both
    match the row of an untagged `bat`, which then is not a separate word. Spellings that one
    modality distinguishes, such as `B` and `b`, remain separate words.

    Parameters
    ----------
    words_by_modality
        The vocabulary of each modality.
    isolated_words
        The words without an edge in each modality that is a graph.

    Returns
    -------
    VocabularyJoin
        Each word once, with its row index in every modality.
    """
    vocabularies = [Vocabulary(words) for words in words_by_modality.values()]
    spellings = dict.fromkeys(word for words in words_by_modality.values() for word in words)
    indices_by_word: dict[str, list[int]] = {}
    merged_spellings: set[str] = set()
    # Tagged words come first, so that they merge their untagged spelling before it is reached.
    for word in sorted(spellings, key=lambda word: word == strip_sense_tag(word)):
        if word in merged_spellings:
            continue
        indices_by_word[word] = []
        for vocabulary in vocabularies:
            index = vocabulary.find_index(word)
            if index is not None and (variant := vocabulary.words[index]) != word:
                if _is_same_word_everywhere(word, variant, vocabularies):
                    merged_spellings.add(variant)
                elif word == strip_sense_tag(word) or variant != strip_sense_tag(variant):
                    index = None
            indices_by_word[word].append(-1 if index is None else index)
    words = sorted(indices_by_word)
    index_table = np.array([indices_by_word[word] for word in words], np.int64)
    row_indices = dict(zip(words_by_modality, index_table.T, strict=True))
    isolated_rows = {
        name: [vocabulary.index_by_word[word] for word in isolated_words.get(name, ())]
        for name, vocabulary in zip(words_by_modality, vocabularies, strict=True)
        if isolated_words
    }
    return VocabularyJoin(words, row_indices, isolated_rows)


def _is_same_word_everywhere(word: str, variant: str, vocabularies: list[Vocabulary]) -> bool:
    """Return whether `word` resolves to `variant` in every vocabulary that contains `variant`."""
    return all(
        vocabulary.find_index(word) == vocabulary.index_by_word[variant]
        for vocabulary in vocabularies
        if variant in vocabulary.index_by_word
    )
