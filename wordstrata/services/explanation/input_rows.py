"""Find the rows of an input version that a run gave to some of its words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

lazy import numpy as np

from wordstrata.core.vocabulary import fold_spelling
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import contains_words, read_isolated_words, read_words
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.versions import Version
lazy from wordstrata.core.vocabulary_join import join_vocabularies
lazy from wordstrata.graphstore.version_reader import VersionReader
lazy from wordstrata.services.image_matching import compute_held_out_mask, match_images
lazy from wordstrata.services.training.run_inputs import shuffle_row_indices

type WordPair = tuple[str, str]


@dataclass(frozen=True)
class InputRows:
    """The rows of one input that a run used, identified by the input's spellings.

    Attributes
    ----------
    pair_rows
        The rows of each word of the pair: none if it lacks the modality, and several if skip-gram
        averaged the pictures of its senses.
    candidates
        The rows that were, by themselves, the vector of a word. None if every row was.
    averaged_rows
        The rows of each other word that has several.
    held_out_words
        Those of the pair whose pictures were withheld from training.
    isolated_words
        Those of the pair that lack the modality because it is a graph and they have no edge.
    """

    pair_rows: list[list[str]]
    candidates: set[str] | None = None
    averaged_rows: list[list[str]] = field(default_factory=list)
    held_out_words: list[str] = field(default_factory=list)
    isolated_words: list[str] = field(default_factory=list)


class InputRowFinder:
    """Repeats the matching of words to input rows that a run's training did.

    Vocabularies are read only for a word subset, a shuffle, a corpus, or a word that an input does
    not have in the run's spelling.

    Parameters
    ----------
    database
        The workspace's database.
    run, version
        A trained run or its edit, and one of its versions.
    input_versions
        The run's inputs that still exist, by modality.
    words
        The words whose rows to find, in the run's spelling.
    """

    def __init__(
        self,
        database: Database,
        run: RunRecord,
        version: Version,
        input_versions: Mapping[str, Version],
        words: Sequence[str],
    ) -> None:
        self._database, self._run, self._version = database, run, version
        self._input_versions, self._words = input_versions, words

    def find_rows(self, modality: str) -> InputRows:
        """Return the rows of `modality`, which must be a key of `input_versions`."""
        input_version = self._input_versions[modality]
        if self._run.corpus:
            return self._find_image_rows(input_version)
        rows = self._find_joined_rows(modality)
        isolated_rows = read_isolated_words(self._database, input_version)
        rows_by_word = dict(zip(self._words, rows.pair_rows, strict=True))
        # Training imputes the vector of an isolated word if another modality has the word.
        isolated_words = [
            word
            for word, word_rows in rows_by_word.items()
            if isolated_rows.intersection(word_rows)
            and sum(word in self._map_words_to_rows(name) for name in self._run.inputs) > 1
        ]
        pair_rows = [[] if word in isolated_words else rows_by_word[word] for word in self._words]
        return replace(rows, pair_rows=pair_rows, isolated_words=isolated_words)

    def _find_joined_rows(self, modality: str) -> InputRows:
        input_version = self._input_versions[modality]
        shuffle_seed = self._run.inputs[modality].shuffle_seed
        is_subset = self._run.selected_words is not None
        has_all_rows = not is_subset and shuffle_seed is None
        if has_all_rows and contains_words(self._database, input_version, self._words):
            return InputRows([[word] for word in self._words])
        row_by_word = self._map_words_to_rows(modality)
        if shuffle_seed is not None:
            rows = list(row_by_word.values())
            indices = shuffle_row_indices(np.arange(len(rows)), modality, shuffle_seed).tolist()
            row_by_word = dict(zip(row_by_word, map(rows.__getitem__, indices), strict=True))
        candidates = set(row_by_word.values())
        return InputRows(
            [[row_by_word[word]] if word in row_by_word else [] for word in self._words],
            candidates if is_subset and len(candidates) < input_version.word_count else None,
        )

    def find_respelt_words(self, modality: str) -> dict[str, list[str]]:
        """Return the rows of each word that `modality` spells differently, before any shuffle."""
        if self._run.corpus:
            rows_by_word = self._match_image_rows(self._input_versions[modality])
        else:
            rows_by_word = {word: [row] for word, row in self._map_words_to_rows(modality).items()}
        return {word: rows for word, rows in rows_by_word.items() if rows != [word]}

    @cached_property
    def _required_words(self) -> Sequence[str]:
        """The words whose rows are needed: `words`, or all the run's, sorted."""
        if self._run.selected_words is not None:
            return self._run.selected_words
        if any(run_input.shuffle_seed is not None for run_input in self._run.inputs.values()):
            return read_words(self._database, self._version)
        return self._words

    @cached_property
    def _words_by_modality(self) -> dict[str, Collection[str]]:
        """The words of each input. The run's stand in for those of one that was deleted."""
        return {
            modality: dict.fromkeys(
                read_words(self._database, version)
                if (version := self._input_versions.get(modality))
                else self._required_words
            )
            for modality in self._run.inputs
        }

    def _map_words_to_rows(self, modality: str) -> dict[str, str]:
        """Return the row of each of `_required_words` that has `modality`, in their order."""
        input_words, row_by_variant = self._words_by_modality[modality], {}
        # A join prefers the exact spelling, so only the other words' variants need to be joined.
        if stems := {
            _compute_stem(word) for word in self._required_words if word not in input_words
        }:
            variants = {
                name: [word for word in words if _compute_stem(word) in stems]
                for name, words in self._words_by_modality.items()
            }
            if variants[modality]:
                row_by_variant = join_vocabularies(variants).find_respelt_words(
                    modality, variants[modality]
                )
        return {
            word: row_by_variant.get(word, word)
            for word in self._required_words
            if word in input_words or word in row_by_variant
        }

    def _match_image_rows(self, input_version: Version) -> dict[str, list[str]]:
        reader = VersionReader.open(self._database, input_version)
        matches = match_images(read_words(self._database, self._version), reader)
        return {
            word: [reader.words[index] for index in indices]
            for word, indices in zip(matches.words, matches.image_rows, strict=True)
        }

    def _find_image_rows(self, input_version: Version) -> InputRows:
        rows_by_word = self._match_image_rows(input_version)
        is_held_out = compute_held_out_mask(list(self._words), self._run.settings["hold_out"])
        return InputRows(
            [rows_by_word.get(word, []) for word in self._words],
            {rows[0] for rows in rows_by_word.values() if len(rows) == 1},
            [
                rows
                for word, rows in rows_by_word.items()
                if len(rows) > 1 and word not in self._words
            ],
            [word for word in compress(self._words, is_held_out) if word in rows_by_word],
        )


def _compute_stem(word: str) -> str:
    """Return a key that is equal for all spellings that a join compares, even with nested tags."""
    return fold_spelling(word.partition("(")[0]).rstrip("_")
