"""Select and respell the rows of a source by aliases, a limit and a word list."""

import sys
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.validation import validate_integer
from wordstrata.core.vocabulary import Vocabulary, compute_match_key, normalize_unicode


@dataclass(frozen=True, kw_only=True)
class RowFilter:
    """Which rows of a source to read. `aliases` apply first, then `limit`, then `selected_words`.

    Attributes
    ----------
    selected_words
        The words to retain, or None for all.
    fallback_words
        Another reading of an ambiguous word list. It replaces `selected_words` if the source has
        none of those.
    aliases
        The word that replaces each spelling in the source.
    limit
        The number of distinct words to read from the start of the source, or None for all.
    keep_first
        Whether a word with several different vectors takes the first.
    average
        Whether a word with several vectors takes their mean.
    sum
        Whether a word with several vectors takes their sum.

    Raises
    ------
    InputError
        If `limit` is not a positive integer, or several of `keep_first`, `average` and `sum` are
        set.
    """

    selected_words: list[str] | None = None
    fallback_words: list[str] | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    limit: int | None = None
    keep_first: bool = False
    average: bool = False
    sum: bool = False

    def __post_init__(self) -> None:
        if self.limit is not None:
            object.__setattr__(self, "limit", validate_integer("`limit` (--limit)", self.limit, 1))
        if [*map(bool, (self.keep_first, self.average, self.sum))].count(True) > 1:
            raise InputError(
                "`keep_first` (--keep-first), `average` (--average) and `sum` (--sum) are mutually "
                "exclusive. Pass only one."
            )

    @property
    def combines_rows(self) -> bool:
        """Whether every row of a word contributes to its vector."""
        return self.average or self.sum

    @property
    def retains_all_rows(self) -> bool:
        """Whether each source row becomes a matrix row, so that the matrix can be preallocated."""
        return self.selected_words is None and self.limit is None and not self.combines_rows


@dataclass(frozen=True)
class FilterResult:
    """The outcome of applying a `RowFilter` to a whole source.

    Attributes
    ----------
    words
        The words to retain.
    report
        The fields `passed_over`, `aliases`, `unused_aliases`, `matches` and `missing`.
    """

    words: list[str]
    report: IngestReport


class RowSelector:
    """One pass of a `RowFilter` over the batches of a source.

    Parameters
    ----------
    row_filter
        The filter to apply.
    """

    def __init__(self, row_filter: RowFilter) -> None:
        self.row_filter = row_filter
        listed_words = [*(row_filter.selected_words or ()), *(row_filter.fallback_words or ())]
        self._match_keys = set(map(compute_match_key, listed_words))
        self._words_within_limit: set[str] = set()
        self._used_aliases: set[str] = set()
        self._excluded_row_count = 0

    def get_remaining_row_count(self) -> int:
        """Return the largest size of the next batch that cannot extend past the last word.

        This applies to a source with one row per word, which is closed when the result is 0. A
        repeated word does not count towards `limit`, so call this before each batch.

        Returns
        -------
        int
            The number of words that `limit` still admits, or `sys.maxsize` if all rows are needed.
        """
        limit = self.row_filter.limit
        if limit is None or self.row_filter.combines_rows:
            return sys.maxsize
        return limit - len(self._words_within_limit)

    def select_rows(self, words: list[str]) -> tuple[Sequence[int], list[str]]:
        """Select the candidate rows of the next batch, before its numbers are parsed.

        Parameters
        ----------
        words
            The word of each row, as the source spells it.

        Returns
        -------
        indices : sequence of int
            The candidates' indices in `words`.
        spellings : list of str
            Their words, after Unicode normalisation and aliases.
        """
        aliases, limit = self.row_filter.aliases, self.row_filter.limit
        selects_all_words = self.row_filter.selected_words is None
        if not unicodedata.is_normalized("NFC", " ".join(words)):
            words = list(map(normalize_unicode, words))
        if selects_all_words and limit is None and not aliases:
            return range(len(words)), words
        indices, spellings = [], []
        for index, source_word in enumerate(words):
            word = aliases.get(source_word, source_word)
            if limit and word not in self._words_within_limit:
                if len(self._words_within_limit) == limit:
                    continue
                self._words_within_limit.add(word)
            if source_word in aliases:
                self._used_aliases.add(source_word)
            if selects_all_words or compute_match_key(word) in self._match_keys:
                indices.append(index)
                spellings.append(word)
        self._excluded_row_count += len(words) - len(indices)
        return indices, spellings

    def resolve_words(self, candidates: list[str]) -> FilterResult:
        """Match the filter's word list against the candidates of all batches.

        The best match for a listed word is known only after the last batch.

        Parameters
        ----------
        candidates
            The distinct spellings that `select_rows` returned.

        Returns
        -------
        FilterResult
            The candidates to retain, in their given order, and the report of the whole pass.
        """
        words, aliases = candidates, self.row_filter.aliases
        matches: dict[str, list[str]] = {}
        missing_words: list[str] = []
        if self.row_filter.selected_words is not None:
            vocabulary = Vocabulary(candidates)
            selection = vocabulary.select_words(self.row_filter.selected_words)
            if not selection.indices and self.row_filter.fallback_words:
                selection = vocabulary.select_words(self.row_filter.fallback_words)
            words = [candidates[index] for index in selection.indices]
            matches, missing_words = selection.matches, selection.missing
        report = IngestReport(
            passed_over=self._excluded_row_count + len(candidates) - len(words),
            aliases={
                alias: aliases[alias]
                for alias in sorted(self._used_aliases)
                if aliases[alias] != alias
            },
            unused_aliases=[alias for alias in aliases if alias not in self._used_aliases],
            matches=matches,
            missing=missing_words,
        )
        return FilterResult(words, report)


def take_rows(matrix: NDArray[Any], indices: Sequence[int]) -> NDArray[Any]:
    """Return the rows of `matrix` at the ascending `indices`, without a copy if that is all."""
    return matrix if len(indices) == len(matrix) else matrix[list(indices)]


def take_items[T](items: Sequence[T], indices: Sequence[int]) -> Sequence[T]:
    """Return the `items` at the ascending `indices`, without a copy if that is all."""
    return items if len(indices) == len(items) else [items[index] for index in indices]


def to_row_numbers(indices: Sequence[int], first_row_number: int) -> Sequence[int]:
    """Convert the `indices` from `select_rows` to row numbers in the source.

    Parameters
    ----------
    indices
        Indices within a batch of consecutive rows.
    first_row_number
        The number of the batch's first row.

    Returns
    -------
    sequence of int
        The number of each selected row.
    """
    if isinstance(indices, range):
        return range(first_row_number, first_row_number + len(indices))
    return [first_row_number + index for index in indices]
