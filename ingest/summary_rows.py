"""Detect the rows of statistics that end a table, and its columns of totals."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_TOTAL_LABEL_PATTERN = re.compile(r"((grand |row )?totals?|sum|all):?", re.IGNORECASE)
_STATISTICS_BY_LABEL: dict[str, tuple[Callable[..., Any], ...]] = {
    r"(grand )?totals?|sum|all|mean|m|average|avg": (),  # Compared with the running sums.
    r"sd|std?\.? ?(dev)?|standard deviation": (np.nanstd, partial(np.nanstd, ddof=1)),
    r"var(iance)?": (np.nanvar, partial(np.nanvar, ddof=1)),
    r"median|mdn": (np.nanmedian,),
    r"min(imum)?": (np.nanmin,),
    r"max(imum)?": (np.nanmax,),
    r"n|count": (lambda values, axis: np.isfinite(values).sum(axis),),
    r"sem?|range|mode|\d\d%": (),
}
_SUMMARY_LABEL_PATTERN = re.compile(f"({'|'.join(_STATISTICS_BY_LABEL)}):?", re.IGNORECASE)
_MAX_RETAINED_VALUES = 1 << 20  # In a larger table, only a sum or a mean can be verified.
_RELATIVE_TOLERANCE = 0.05  # A spreadsheet exports its cells as displayed, which is rounded.


class TableRows(NamedTuple):
    """Consecutive rows of a table.

    Attributes
    ----------
    row_numbers
        Each row's one-based position in the source.
    words
        Each row's label.
    vectors
        The values, of shape (len(words), dimensions), with NaN for each missing cell.
    """

    row_numbers: Sequence[int]
    words: Sequence[str]
    vectors: NDArray[Any]


class SummaryRowFilter:
    """A filter of a stream of rows, which withholds those that may be final statistics."""

    def __init__(self) -> None:
        self._pending_rows = TableRows([], [], np.empty((0, 0)))
        self._sums: Any = 0.0
        self._missing_counts: Any = 0
        self._data_row_count = 0
        self._retained_batches: list[NDArray[Any]] = []

    def filter_rows(self, rows: TableRows) -> TableRows:
        """Return the withheld rows and `rows`, except any trailing ones with a summary's label."""
        if self._pending_rows.words:
            row_numbers, words, vectors = self._pending_rows
            rows = TableRows(
                [*row_numbers, *rows.row_numbers],
                [*words, *rows.words],
                np.vstack([vectors, rows.vectors]),
            )
        stop = len(rows.words)
        while stop and _SUMMARY_LABEL_PATTERN.fullmatch(rows.words[stop - 1]):
            stop -= 1
        row_numbers, words, vectors = rows
        self._pending_rows = TableRows(row_numbers[stop:], words[stop:], vectors[stop:])
        self._add_data_rows(vectors[:stop])
        return TableRows(row_numbers[:stop], words[:stop], vectors[:stop])

    def resolve_trailing_rows(self) -> tuple[TableRows, list[tuple[int, str]]]:
        """Classify the withheld rows, after the last call of `filter_rows`.

        The summary starts at the first row whose values are the statistic that its label names.

        Returns
        -------
        data_rows : TableRows
            The rows that are ordinary words.
        summary_rows : list of tuple of (int, str)
            The number and the label of each row of statistics, in descending order.
        """
        row_numbers, words, vectors = self._pending_rows
        start = 0
        while start < len(words) and not self._is_summary(words[start], vectors[start]):
            self._add_data_rows(vectors[start : start + 1])
            start += 1
        summary_rows = list(zip(row_numbers[start:], words[start:], strict=True))
        return TableRows(row_numbers[:start], words[:start], vectors[:start]), summary_rows[::-1]

    def _add_data_rows(self, vectors: NDArray[Any]) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            sums = vectors.sum(0, np.float64)
            if np.isnan(sums).any():
                sums = np.nansum(vectors, 0)
                self._missing_counts += np.isnan(vectors).sum(0)
        self._sums += sums
        self._data_row_count += len(vectors)
        if self._data_row_count * vectors.shape[1] <= _MAX_RETAINED_VALUES:
            self._retained_batches.append(vectors.copy())
        else:
            self._retained_batches.clear()

    def _is_summary(self, label: str, vector: NDArray[Any]) -> bool:
        if self._data_row_count < 2:
            return False
        statistics = next(
            statistics
            for pattern, statistics in _STATISTICS_BY_LABEL.items()
            if re.fullmatch(f"({pattern}):?", label, re.IGNORECASE)
        )
        if not statistics:
            cell_counts = np.maximum(self._data_row_count - self._missing_counts, 1)
            return _matches_any(vector, [self._sums, self._sums / cell_counts])
        if not self._retained_batches:
            return False
        values = np.vstack(self._retained_batches)
        with warnings.catch_warnings(action="ignore"):  # NumPy warns of an empty column.
            return _matches_any(vector, [statistic(values, axis=0) for statistic in statistics])


def _matches_any(values: NDArray[Any], expected_arrays: Sequence[NDArray[Any]]) -> bool:
    """Compare the cells that are present: the total of a column with `#N/A` is `#N/A`."""
    is_present = ~np.isnan(values)
    return bool(is_present.any()) and any(
        abs(values - expected)[is_present].sum()
        <= _RELATIVE_TOLERANCE * abs(expected[is_present]).sum()
        for expected in expected_arrays
    )


def find_total_columns(headings: Sequence[str], vectors: NDArray[Any]) -> list[int]:
    """Find the columns such as `Total` or `All` that are the sum or mean of all other columns.

    Parameters
    ----------
    headings
        Each column's heading.
    vectors
        The values, of shape (rows, len(headings)), with 0 for each missing cell.

    Returns
    -------
    list of int
        The indices of those columns.
    """
    columns = [
        column for column, heading in enumerate(headings) if _TOTAL_LABEL_PATTERN.fullmatch(heading)
    ]
    if not columns or len(headings) < 3:
        return []
    row_sums = vectors.sum(1, np.float64)
    return [
        column
        for column in columns
        if (sums := row_sums - vectors[:, column]).any()
        and _matches_any(vectors[:, column], [sums, sums / (len(headings) - 1)])
    ]


def find_summary_rows(words: Sequence[str], vectors: NDArray[Any]) -> list[int]:
    """Find trailing rows such as `Total` whose values are statistics of the data rows.

    Parameters
    ----------
    words
        Each row's label.
    vectors
        The values, of shape (len(words), dimensions), with NaN for each missing cell.

    Returns
    -------
    list of int
        The indices of the summary rows, in descending order.
    """
    summary_filter = SummaryRowFilter()
    summary_filter.filter_rows(TableRows(range(len(words)), words, vectors))
    return [index for index, _ in summary_filter.resolve_trailing_rows()[1]]
