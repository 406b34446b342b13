"""Read a wide table, which has one row per word, and impute its missing cells."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray
from wordstrata.core.errors import InputError
from wordstrata.core.records import Modality
from wordstrata.core.text import unescape_formula
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.io.number_parser import is_missing_number, is_numeral
from wordstrata.ingest.limits import validate_dimensions, validate_missing_fraction
from wordstrata.ingest.modality_builder import ModalityBuilder
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowSelector, take_items
from wordstrata.ingest.summary_rows import SummaryRowFilter, TableRows, find_total_columns
from wordstrata.ingest.tabular.base import InputTable, RowBatch
from wordstrata.ingest.tabular.exported_table import ExportedTable

_FILL_ADVICE = "If a missing cell means that the word lacks the feature, fill those cells with 0."


class WideTableBuilder:
    """An accumulator of a wide table's rows.

    A missing cell takes its column's mean over the other words. If every other cell is 1, the table
    marks presence, and a missing cell is 0.

    Parameters
    ----------
    table
        The table whose batches are added.
    feature_columns
        The indices of its feature columns.
    selector
        The selector through which the reader passes its rows.
    excludes_totals
        Whether a column such as `Total` is dropped if it is the sum of the others. An exported
        table has no totals.

    Attributes
    ----------
    dropped_columns
        The indices of the feature columns that `build_result` dropped as empty or as totals.
    """

    def __init__(
        self,
        table: InputTable,
        feature_columns: Sequence[int],
        selector: RowSelector,
        *,
        excludes_totals: bool,
    ) -> None:
        self._table, self._feature_columns = table, feature_columns
        self._excludes_totals = excludes_totals and not isinstance(table, ExportedTable)
        self.dropped_columns: list[int] = []
        self._row_filter = selector.row_filter
        self._dimensions = table.count_dimensions(feature_columns)
        self._dimension_bounds = list(
            accumulate(table.count_dimensions([column]) for column in feature_columns)
        )
        self._builder = ModalityBuilder(table.name, "row", self._dimensions, selector)
        self._builder.reserve_rows(
            table.estimate_row_count(), table.file, is_estimate=not table.has_exact_row_count
        )
        may_have_summary = table.may_have_summary_rows and not table.vector_length_by_column
        self._summary_filter = SummaryRowFilter() if may_have_summary else None
        self._has_only_ones = True
        self._row_counts: Counter[str] = Counter()
        """The number of each word's rows that count towards its vector, if rows are merged."""
        self._missing_counts: dict[str, NDArray[Any]] = {}
        """For each incomplete word, the number of those rows that lack each dimension."""
        self._empty_rows: list[tuple[int, str]] = []

    def add_batch(self, batch: RowBatch, row_indices: Sequence[int], words: Sequence[str]) -> None:
        """Add the selected rows of a batch.

        Parameters
        ----------
        batch
            The batch.
        row_indices
            The indices of the selected rows.
        words
            The word of each selected row.

        Raises
        ------
        InputError
            If a word or a cell is invalid.
        """
        row_numbers = take_items(batch.row_numbers, row_indices)
        rows = TableRows(row_numbers, words, batch.parse_features(row_indices))
        self._add_rows(self._summary_filter.filter_rows(rows) if self._summary_filter else rows)

    def build_result(self) -> ReadResult:
        """Impute the missing cells. The builder must not be used afterwards.

        Returns
        -------
        ReadResult
            The modality, with its feature names.

        Raises
        ------
        InputError
            If a word has conflicting rows, or too many cells are missing.
        """
        summary_rows: list[tuple[int, str]] = []
        if self._summary_filter:
            data_rows, summary_rows = self._summary_filter.resolve_trailing_rows()
            self._add_rows(data_rows)
        result = self._builder.build_result()
        skipped_rows = [
            {"item": f"row {row_number} ({word[:40]})", "reason": "every feature is missing"}
            for row_number, word in self._empty_rows
        ]
        report = replace(
            result.report,
            ignored=[f"row {row_number} ({label})" for row_number, label in summary_rows],
            skipped=skipped_rows,
            missing_cells=len(skipped_rows) * self._dimensions,
        )
        result = replace(result, report=report, feature_names=self._get_feature_names())
        is_retained = np.ones(self._dimensions, bool)
        if self._excludes_totals and result.feature_names:
            is_retained[find_total_columns(result.feature_names, result.modality.vectors)] = False
        if self._missing_counts:
            result = self._impute_cells(result, is_retained)
        return self._drop_columns(result, is_retained)

    def _add_rows(self, rows: TableRows) -> None:
        """Pass `rows` on with 0 for each missing cell, and record which cells those are."""
        row_numbers, words, vectors = rows
        if not words:
            return
        if self._has_only_ones:
            self._has_only_ones = bool(((vectors == 1) | np.isnan(vectors)).all())
        merges_rows = self._row_filter.combines_rows or self._row_filter.keep_first
        if not (merges_rows or np.isnan(vectors.min())):
            self._builder.add_rows(row_numbers, words, vectors)
            return
        is_missing = np.isnan(vectors)
        is_incomplete = is_missing.any(1)
        if is_incomplete.any():
            is_empty = is_missing.all(1)
            self._empty_rows += compress(zip(row_numbers, words, strict=True), is_empty)
            row_numbers = list(compress(row_numbers, ~is_empty))
            words = list(compress(words, ~is_empty))
            vectors = np.where(is_missing, 0, vectors)[~is_empty]
            is_missing, is_incomplete = is_missing[~is_empty], is_incomplete[~is_empty]
        if self._row_filter.combines_rows:  # A zero row does not count towards a mean.
            is_counted = vectors.any(1)
            self._row_counts.update(compress(words, is_counted))
            is_incomplete &= is_counted
        elif self._row_filter.keep_first:
            for index, word in enumerate(words):
                is_incomplete[index] &= word not in self._row_counts
                self._row_counts[word] = 1
        for index in np.flatnonzero(is_incomplete).tolist():
            counts = self._missing_counts.setdefault(words[index], np.zeros(self._dimensions, "i4"))
            counts += is_missing[index]
        self._builder.add_rows(row_numbers, words, vectors)

    def _impute_cells(self, result: ReadResult, is_retained: BoolArray) -> ReadResult:
        """Replace the zeros of missing cells, and clear `is_retained` for each empty column."""
        words, vectors = result.modality.words, result.modality.vectors
        row_indices = [index for index, word in enumerate(words) if word in self._missing_counts]
        if self._has_only_ones or not row_indices:
            return result
        missing_counts = np.array([self._missing_counts[words[index]] for index in row_indices])
        row_counts = np.array([[self._row_counts.get(words[index], 1)] for index in row_indices])
        is_missing = missing_counts >= row_counts
        if self._row_filter.average:  # The mean of a word's rows is over the cells that it has.
            vectors[row_indices] *= row_counts / np.maximum(row_counts - missing_counts, 1)
        observed_counts = len(words) - is_missing.sum(0)
        is_retained &= ~self._find_empty_columns(observed_counts == 0)
        self._validate_observed_counts(observed_counts, is_retained, len(words))
        means = vectors.sum(0, np.float64) / np.maximum(observed_counts, 1)
        vectors[row_indices] = np.where(is_missing, means, vectors[row_indices])
        missing_cell_count = int(missing_counts[:, is_retained].sum())
        report = replace(
            result.report, missing_cells=result.report.missing_cells + missing_cell_count
        )
        return replace(result, report=report)

    def _find_empty_columns(self, is_unobserved: BoolArray) -> BoolArray:
        """Return which dimensions are empty in the whole sample, not only in the selected rows."""
        is_empty = is_unobserved.copy()
        for index in np.flatnonzero(is_unobserved).tolist():
            sample = self._table.get_sample(self._get_column(index))
            is_empty[index] = all(map(is_missing_number, sample))
        return is_empty

    def _validate_observed_counts(
        self, observed_counts: NDArray[Any], is_retained: BoolArray, word_count: int
    ) -> None:
        cell_count = word_count * int(is_retained.sum())
        missing_count = cell_count - int(observed_counts[is_retained].sum())
        validate_missing_fraction(self._table.name, missing_count, cell_count, _FILL_ADVICE)
        for index in np.flatnonzero(is_retained & (2 * observed_counts < word_count)).tolist():
            raise InputError(
                f"{self._table.name}: {self._table.describe_column(self._get_column(index))} has a "
                f"value for only {observed_counts[index]:,} of {word_count:,} words, and a feature "
                f"requires half. {_FILL_ADVICE} Otherwise list the other features in `columns` "
                "(--columns)."
            )

    def _drop_columns(self, result: ReadResult, is_retained: BoolArray) -> ReadResult:
        if is_retained.all():
            return result
        validate_dimensions(self._table.name, int(is_retained.sum()))
        self.dropped_columns = [
            self._get_column(index) for index in np.flatnonzero(~is_retained).tolist()
        ]
        modality = Modality(result.modality.words, result.modality.vectors.compress(is_retained, 1))
        names = result.feature_names and list(compress(result.feature_names, is_retained))
        return replace(result, modality=modality, feature_names=names)

    def _get_column(self, dimension: int) -> int:
        """Return the index of the table's column that contains `dimension`."""
        return self._feature_columns[bisect_right(self._dimension_bounds, dimension)]

    def _get_feature_names(self) -> list[str] | None:
        table = self._table
        names = [sanitize_word(table.header[column]) for column in self._feature_columns]
        if isinstance(table, ExportedTable):
            are_names = table.has_feature_names
        else:
            are_names = not all(map(is_numeral, names))
            if table.file and table.file.suffix == ".csv":
                names = list(map(unescape_formula, names))
        return names if are_names and len(set(filter(None, names))) == self._dimensions else None
