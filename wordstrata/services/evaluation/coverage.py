"""Find the words of a benchmark that every scored version has."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import Vocabulary

MIN_SCORED_ITEMS = 3


@dataclass(frozen=True, eq=False)
class VersionCoverage:
    """How one version covers a benchmark.

    Attributes
    ----------
    row_indices
        The version's row of each scored word.
    missing_words
        The benchmark's words that the version lacks.
    matches
        The stored spelling of each benchmark word that was found under another spelling.
    """

    row_indices: Int64Array
    missing_words: list[str]
    matches: dict[str, str]


@dataclass(frozen=True, eq=False)
class BenchmarkCoverage:
    """The words of a benchmark on which all versions are scored.

    Attributes
    ----------
    scored_words
        Those words, sorted.
    unscored_words
        The benchmark's other words, sorted.
    excluded_count
        The number of unscored words that would be scored if they were not excluded.
    versions
        The coverage of each version, by reference.
    """

    scored_words: list[str]
    unscored_words: list[str]
    excluded_count: int
    versions: dict[str, VersionCoverage]

    @property
    def index_by_word(self) -> dict[str, int]:
        """A new dictionary of each word's index in `scored_words`."""
        return {word: index for index, word in enumerate(self.scored_words)}

    def validate_item_count(self, item_count: int, item_name: str) -> None:
        """Check that enough of the benchmark's items remain for a score.

        Parameters
        ----------
        item_count
            The number of items whose words are all scored.
        item_name
            The plural name of the items, for the error message.

        Raises
        ------
        InputError
            If `item_count` is below `MIN_SCORED_ITEMS`.
        """
        if item_count >= MIN_SCORED_ITEMS:
            return
        requirement = f"a score needs at least {MIN_SCORED_ITEMS}"
        if self.excluded_count:
            raise InputError(
                f"Training used the labels of {self.excluded_count:,} of the {item_name}, which "
                f"leaves {item_count}, but {requirement}. Train with a larger `hold_out` "
                "(--hold-out)."
            )
        message = f"Only {item_count} of the {item_name} are in every version, but {requirement}."
        if self.unscored_words:
            message += f" Not found: {format_truncated_list(self.unscored_words)}."
        raise InputError(message)


def compute_coverage(
    words_by_ref: Mapping[str, list[str]],
    benchmark_words: Iterable[str],
    within: Vocabulary | None = None,
    excluded_words: Collection[str] = (),
    isolated_words: Mapping[str, Collection[str]] | None = None,
) -> BenchmarkCoverage:
    """Match a benchmark's words against several versions.

    Parameters
    ----------
    words_by_ref
        The words of each version.
    benchmark_words
        The benchmark's words, which may repeat.
    within
        If not None, only the words that match an entry of this vocabulary are scored.
    excluded_words
        A word that matches one of these, under any spelling or sense, is not scored.
    isolated_words
        The words without an edge in each version that is an ingested graph. They count as missing.

    Returns
    -------
    BenchmarkCoverage
        The scored words, and their rows in each version.
    """
    unique_words = sorted(set(benchmark_words))
    rows_by_ref = {
        ref: find_word_rows(Vocabulary(words), unique_words) for ref, words in words_by_ref.items()
    }
    for ref, isolated in (isolated_words or {}).items():
        words, rows = words_by_ref[ref], rows_by_ref[ref]
        rows_by_ref[ref] = {word: row for word, row in rows.items() if words[row] not in isolated}
    shared_words = [
        word for word in unique_words if all(word in rows for rows in rows_by_ref.values())
    ]
    if within is not None:
        shared_words = [word for word in shared_words if _has_match(within, word)]
    scored_words = shared_words
    if excluded_words:
        exclusions = Vocabulary(list(excluded_words))
        scored_words = [word for word in shared_words if not _has_match(exclusions, word)]

    def describe_version(ref: str) -> VersionCoverage:
        row_by_word, stored_words = rows_by_ref[ref], words_by_ref[ref]
        return VersionCoverage(
            np.array([row_by_word[word] for word in scored_words], np.int64),
            [word for word in unique_words if word not in row_by_word],
            {
                word: stored_words[row]
                for word, row in row_by_word.items()
                if stored_words[row] != word
            },
        )

    return BenchmarkCoverage(
        scored_words,
        sorted(set(unique_words).difference(scored_words)),
        len(shared_words) - len(scored_words),
        {ref: describe_version(ref) for ref in words_by_ref},
    )


def find_word_rows(vocabulary: Vocabulary, words: Iterable[str]) -> dict[str, int]:
    """Return the row in `vocabulary` of each of `words`, omitting those that are not found."""
    return {word: row for word in words if (row := vocabulary.find_index(word)) is not None}


def get_pair_rows(row_by_word: Mapping[str, int], pairs: Sequence[tuple[str, str]]) -> Int64Array:
    """Return the rows of `pairs`, of shape (pairs, 2), with -1 for a word not in `row_by_word`."""
    return np.array([[row_by_word.get(word, -1) for word in pair] for pair in pairs], np.int64)


def _has_match(vocabulary: Vocabulary, word: str) -> bool:
    return bool(vocabulary.select_words([word]).indices)
