"""The spelling rules that joins, word lists, benchmarks and queries use to match words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from wordstrata.core.errors import NotFoundError
from wordstrata.core.text import format_truncated_list

_SENSE_TAG_PATTERN = re.compile(r"(?<=.)[_ ]\([^()]+\)$")
_MAX_SUGGESTION_QUERY_LENGTH = 100
_MIN_SUGGESTION_SIMILARITY = 0.75


class UnknownWordError(NotFoundError):
    """A vocabulary lacks a word.

    Parameters
    ----------
    message
        The error message.
    suggestions
        The vocabulary's most similar words.
    """

    def __init__(self, message: str, suggestions: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.suggestions = list(suggestions)


def normalize_unicode(word: str) -> str:
    """Return `word` in the stored form, NFC, in which composed and decomposed accents are equal."""
    return unicodedata.normalize("NFC", word)


def sanitize_word(value: object) -> str:
    """Return `str(value)` in NFC, with `?` for each lone surrogate, which Neo4j cannot store."""
    return normalize_unicode(str(value).encode(errors="replace").decode())


def fold_spelling(word: str) -> str:
    """Return `word` case-folded, with underscores for spaces."""
    return word.casefold().replace(" ", "_")


def strip_sense_tag(word: str) -> str:
    """Return `word` without a trailing sense tag: `bat` for `bat_(animal)`."""
    return _SENSE_TAG_PATTERN.sub("", word) if word.endswith(")") else word


def compute_match_key(word: str) -> str:
    """Return the key that every spelling and sense of `word` shares."""
    return fold_spelling(strip_sense_tag(normalize_unicode(word)))


def group_indices(words: list[str], key: Callable[[str], str]) -> dict[str, list[int]]:
    """Return the indices of `words`, grouped by the value of `key`."""
    indices_by_key = defaultdict(list)
    for index, word in enumerate(words):
        indices_by_key[key(word)].append(index)
    return indices_by_key


@dataclass(frozen=True)
class WordSelection:
    """The result of matching a word list against a vocabulary.

    Attributes
    ----------
    indices
        The sorted vocabulary indices of the selected words.
    matches
        The vocabulary's spellings of each listed word that it spells differently.
    missing
        The listed words that have no match.
    """

    indices: list[int]
    matches: dict[str, list[str]]
    missing: list[str]


class Vocabulary:
    """An index of words that tolerates differences in case, separators and sense tags.

    Parameters
    ----------
    words
        Distinct words.

    Attributes
    ----------
    words
        The same list.
    index_by_word
        The index of each word, by its exact spelling.
    """

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.index_by_word = {word: index for index, word in enumerate(words)}

    def find_index(self, word: str, *, tag_fallback: bool = True) -> int | None:
        """Find the single entry that a word denotes.

        The exact spelling is tried first, then the folded one, then both without the sense tag.

        Parameters
        ----------
        word
            A word in NFC.
        tag_fallback
            Whether a word with a sense tag may denote the entry without it.

        Returns
        -------
        int or None
            The entry's index, or None if no entry matches or the match is ambiguous.
        """
        for spelling in (word, strip_sense_tag(word)) if tag_fallback else (word,):
            if spelling in self.index_by_word:
                return self.index_by_word[spelling]
            if indices := self._indices_by_folded_spelling.get(fold_spelling(spelling)):
                return indices[0] if len(indices) == 1 else None
        return None

    def resolve_word(self, word: str, source_name: str) -> str:
        """Return the vocabulary's spelling of a word.

        Parameters
        ----------
        word
            A word in NFC. If it has no match, surrounding whitespace is ignored.
        source_name
            The name of the version or file that the vocabulary belongs to, for the error message.

        Raises
        ------
        UnknownWordError
            If `find_index` finds no entry. The message suggests similar words.
        """
        if (index := self.find_index(word)) is not None:
            return self.words[index]
        if word != word.strip():
            return self.resolve_word(word.strip(), source_name)
        indices = self.find_variants(word) or self._find_similar_indices(word)
        suggestions = [self.words[index] for index in indices]
        hint = f" Did you mean {format_truncated_list(suggestions)}?" if suggestions else ""
        raise UnknownWordError(f"{source_name} has no word {word!r}.{hint}", suggestions)

    def find_variants(self, word: str) -> list[int]:
        """Return the indices of every spelling and sense of `word`."""
        return self._indices_by_match_key.get(compute_match_key(word), [])

    def select_words(
        self, requested_words: Iterable[str], *, tag_fallback: bool = True
    ) -> WordSelection:
        """Match a word list against the vocabulary.

        Parameters
        ----------
        requested_words
            The words to select. An untagged word that the vocabulary has only with sense tags
            selects all of its senses.
        tag_fallback
            As for `find_index`.

        Returns
        -------
        WordSelection
            The selected indices, and the words that were respelt or not found.
        """
        selected_indices: set[int] = set()
        matches, missing = {}, []
        for word in dict.fromkeys(map(normalize_unicode, requested_words)):
            indices = self._find_senses(word, tag_fallback=tag_fallback)
            selected_indices.update(indices)
            if not indices:
                missing.append(word)
            elif word not in self.index_by_word:
                matches[word] = [self.words[index] for index in indices]
        return WordSelection(sorted(selected_indices), matches, missing)

    def _find_similar_indices(self, word: str) -> list[int]:
        """Return the entries that resemble `word`, ignoring case, separators and sense tags."""
        key = compute_match_key(word)[:_MAX_SUGGESTION_QUERY_LENGTH]
        indices_by_key = self._indices_by_match_key
        similar_keys = get_close_matches(key, indices_by_key, cutoff=_MIN_SUGGESTION_SIMILARITY)
        return [index for similar_key in similar_keys for index in indices_by_key[similar_key]]

    def _find_senses(self, word: str, *, tag_fallback: bool) -> list[int]:
        if (index := self.find_index(word, tag_fallback=tag_fallback)) is not None:
            return [index]
        if word != strip_sense_tag(word):
            return []
        variant_indices = self.find_variants(word)
        return [index for index in variant_indices if _SENSE_TAG_PATTERN.search(self.words[index])]

    @cached_property
    def _indices_by_folded_spelling(self) -> dict[str, list[int]]:
        return group_indices(self.words, fold_spelling)

    @cached_property
    def _indices_by_match_key(self) -> dict[str, list[int]]:
        return group_indices(self.words, compute_match_key)
