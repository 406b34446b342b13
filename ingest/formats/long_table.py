"""Pivot a long table of (word, feature, optional value) rows, such as feature norms."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from wordstrata.core.arrays import Float64Array, Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import fold_spelling, group_indices, sanitize_word
from wordstrata.ingest.io.number_parser import is_missing_value
from wordstrata.ingest.limits import validate_matrix_size, validate_missing_fraction
from wordstrata.ingest.matrix_buffer import BATCH_VALUE_COUNT
from wordstrata.ingest.modality_builder import ModalityBuilder
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowSelector, take_items
from wordstrata.ingest.tabular.base import RowBatch

_DROP_ADVICE = "If a missing value means that the word lacks the feature, delete those rows."


class LongTableBuilder:
    """An accumulator of a long table's rows.

    Each feature becomes a dimension, in alphabetical order, and is 0 for the words that lack it.
    A missing value takes the feature's mean over the words that have it.

    Parameters
    ----------
    source_name
        The table, as error messages show it.
    feature_name_columns
        The indices of the columns whose cells, joined by spaces, name a feature.
    selector
        The selector through which the reader passes its rows.
    has_values
        Whether the batches have a value column. Otherwise each feature counts as 1.
    """

    def __init__(
        self,
        source_name: str,
        feature_name_columns: Sequence[int],
        selector: RowSelector,
        *,
        has_values: bool,
    ) -> None:
        self._source_name, self._feature_name_columns = source_name, feature_name_columns
        self._selector, self._has_values = selector, has_values
        self._word_encoder = _LabelEncoder(str)
        self._feature_encoder = _LabelEncoder(_normalize_feature_name)
        self._entry_batches = [np.empty((3, 0), np.int64)]
        """For each batch, the row numbers, word IDs and feature IDs."""
        self._value_batches: list[Float64Array] = []
        self._skipped_rows: list[dict[str, str]] = []

    def add_batch(self, batch: RowBatch, row_indices: Sequence[int], words: Sequence[str]) -> None:
        """Add the selected rows of a batch. Rows without a feature are skipped and reported.

        Parameters
        ----------
        batch
            The batch, whose only feature column is the value column.
        row_indices
            The indices of the selected rows.
        words
            The word of each selected row.

        Raises
        ------
        InputError
            If a value is not one number, or the dense matrix would exceed the size limits.
        """
        features = take_items(get_feature_names(batch, self._feature_name_columns), row_indices)
        if not all(features):
            self._skipped_rows += [
                {
                    "item": f"row {batch.row_numbers[index]} ({word[:40]})",
                    "reason": "the feature is missing",
                }
                for index, word, feature in zip(row_indices, words, features, strict=True)
                if not feature
            ]
            row_indices = list(compress(row_indices, features))
            words, features = list(compress(words, features)), list(filter(None, features))
        row_numbers = take_items(batch.row_numbers, row_indices)
        if not all(words):
            raise InputError(
                f"{self._source_name}, row {row_numbers[words.index('')]:,}: "
                "the word's cell is empty. Repeat the word in each of its rows."
            )
        word_ids = self._word_encoder.encode_labels(words)
        feature_ids = self._feature_encoder.encode_labels(features)
        self._entry_batches.append(np.stack([_to_index_array(row_numbers), word_ids, feature_ids]))
        validate_matrix_size(
            self._source_name,
            len(self._word_encoder.id_by_label),
            len(self._feature_encoder.id_by_label),
        )
        values = batch.parse_features(row_indices) if self._has_values else np.ones((len(words), 1))
        if values.shape[1] != 1:
            raise InputError(
                f"{self._source_name} has {values.shape[1]:,} values per row. A long table's "
                "`value_column` (--value-column) must have one."
            )
        self._value_batches.append(values[:, 0])

    def build_result(self) -> ReadResult:
        """Pivot the rows to a dense matrix. The builder must not be used afterwards.

        Returns
        -------
        ReadResult
            The modality, with its feature names and `is_sparse` set.

        Raises
        ------
        InputError
            If there are no words, a word has conflicting values for a feature, or too many
            values are missing.
        """
        row_filter, words = self._selector.row_filter, list(self._word_encoder.id_by_label)
        if self._skipped_rows and not words:
            raise InputError(
                f"{self._source_name}: the feature is missing in every selected row. Check "
                "`feature_column` (--feature-column)."
            )
        entries = np.hstack(self._entry_batches)
        entry_values = np.concatenate([[], *self._value_batches])
        self._entry_batches, self._value_batches = [], []
        # IDs are assigned in order of first occurrence, so a word's first row raises the maximum.
        first_entries = np.searchsorted(np.maximum.accumulate(entries[1]), np.arange(len(words)))
        first_row_numbers = entries[0, first_entries].tolist()
        missing_count, unnamed_count = int(np.isnan(entry_values).sum()), len(self._skipped_rows)
        feature_labels = list(self._feature_encoder.id_by_label)
        validate_missing_fraction(self._source_name, missing_count, len(entry_values), _DROP_ADVICE)
        if missing_count:
            entries, entry_values = self._drop_redundant_entries(entries, entry_values)
        row_numbers, word_ids, feature_ids = entries
        feature_names = sorted(
            feature_labels[index] for index in np.flatnonzero(np.bincount(feature_ids))
        )
        dimensions = len(feature_names)
        builder = ModalityBuilder(
            self._source_name, "row", dimensions, self._selector, min_dimensions=0
        )
        if not words:
            return builder.build_result()  # Raises the error for a source without words.
        column_by_name = {name: column for column, name in enumerate(feature_names)}
        columns = np.array([column_by_name.get(label, -1) for label in feature_labels])
        # An entry is a row of the table. A cell is an element of the flattened dense matrix.
        groups = _CellGroups.from_cells(word_ids * dimensions + columns[feature_ids])
        cells, cell_values = groups.cells, entry_values[groups.first_entries]
        repeated_values = entry_values[groups.repeated_entries]
        if row_filter.combines_rows:
            np.add.at(cell_values, groups.repeated_positions, repeated_values)
        if row_filter.average:
            cell_values /= 1 + np.bincount(groups.repeated_positions, minlength=len(cells))
        is_conflicting = ~np.isclose(
            repeated_values, cell_values[groups.repeated_positions], 0, 0, equal_nan=True
        )
        if is_conflicting.any() and not (row_filter.combines_rows or row_filter.keep_first):
            entry = groups.repeated_entries[is_conflicting].min()
            [position] = groups.repeated_positions[groups.repeated_entries == entry]
            raise InputError(
                f"{self._source_name}: {words[word_ids[entry]]!r} has different values for "
                f"{feature_labels[feature_ids[entry]]!r} in row "
                f"{row_numbers[groups.first_entries[position]]:,} and row "
                f"{row_numbers[entry]:,}. If the values are counts, pass `sum` (--sum). If they "
                "are repeated ratings, pass `average` (--average). To ignore the later rows, pass "
                "`keep_first` (--keep-first)."
            )
        if missing_count:
            _impute_feature_means(cell_values, cells % dimensions)

        builder.reserve_rows(len(words), None)
        batch_size = BATCH_VALUE_COUNT // dimensions
        for start in range(0, len(words), batch_size):
            stop = start + batch_size
            matrix = np.zeros((len(words[start:stop]), dimensions))
            cell_slice = slice(*np.searchsorted(cells, np.array([start, stop]) * dimensions))
            matrix.ravel()[cells[cell_slice] - start * dimensions] = cell_values[cell_slice]
            builder.add_rows(first_row_numbers[start:stop], words[start:stop], matrix)
        combined_word_count = len(np.unique(word_ids[groups.repeated_entries]))
        result = builder.build_result()
        report = replace(
            result.report,
            averaged=combined_word_count if row_filter.average else 0,
            summed=combined_word_count if row_filter.sum else 0,
            repeats=0 if row_filter.combines_rows else len(repeated_values),
            missing_cells=missing_count + unnamed_count,
            skipped=self._skipped_rows,
            lookalikes=[*find_near_duplicates(words), *find_near_duplicates(feature_names)],
        )
        return replace(result, report=report, feature_names=feature_names, is_sparse=True)

    def _drop_redundant_entries(
        self, entries: Int64Array, values: Float64Array
    ) -> tuple[Int64Array, Float64Array]:
        """Drop each missing value that another row supplies, or whose feature has no mean."""
        row_numbers, word_ids, feature_ids = entries
        is_missing = np.isnan(values)
        pair_ids = word_ids * len(self._feature_encoder.id_by_label) + feature_ids
        has_mean = np.isin(feature_ids, feature_ids[~is_missing])
        words = list(self._word_encoder.id_by_label)
        self._skipped_rows += [
            {
                "item": f"row {row_numbers[entry]} ({words[word_ids[entry]][:40]})",
                "reason": "the value is missing, and no other word has the feature",
            }
            for entry in np.flatnonzero(~has_mean)
        ]
        is_retained = ~is_missing | (has_mean & ~np.isin(pair_ids, pair_ids[~is_missing]))
        return entries[:, is_retained], values[is_retained]


def get_feature_names(batch: RowBatch, columns: Sequence[int]) -> list[str]:
    """Join each row's cells at the indices `columns`, or give "" if any of them is missing."""
    cells_by_column = []
    for column in columns:
        cells = batch.get_text_cells(column)
        if missing_cells := set(filter(is_missing_value, set(cells))):
            cells = ["" if cell in missing_cells else cell for cell in cells]
        cells_by_column.append(cells)
    if len(columns) == 1:
        return cells_by_column[0]
    return [" ".join(cells) if all(cells) else "" for cells in zip(*cells_by_column, strict=True)]


def _impute_feature_means(values: Float64Array, features: Int64Array) -> None:
    """Replace each NaN in `values` by the mean of the other values of its feature."""
    is_missing = np.isnan(values)
    sums = np.bincount(features[~is_missing], values[~is_missing])
    values[is_missing] = (sums / np.bincount(features[~is_missing]))[features[is_missing]]


class _CellGroups(NamedTuple):
    """The entries of a table, grouped by their cell.

    Attributes
    ----------
    cells
        The distinct cells, in ascending order.
    first_entries
        The index of each cell's first entry.
    repeated_entries
        The indices of all other entries, in ascending order within each cell.
    repeated_positions
        The position in `cells` of each of those entries' cell.
    """

    cells: Int64Array
    first_entries: Int64Array
    repeated_entries: Int64Array
    repeated_positions: Int64Array

    @classmethod
    def from_cells(cls, entry_cells: Int64Array) -> Self:
        """Group entries, given the cell of each, which is less than `MAX_CELLS`."""
        # Sorting packed keys is several times faster than a stable `argsort`.
        index_bit_count = len(entry_cells).bit_length()
        keys = entry_cells << index_bit_count
        keys |= np.arange(len(keys))
        keys.sort()
        cells, entries = keys >> index_bit_count, keys & ((1 << index_bit_count) - 1)
        is_first = np.append(True, cells[1:] != cells[:-1])
        distinct_cells = cells[is_first]
        positions = np.searchsorted(distinct_cells, cells[~is_first])
        return cls(distinct_cells, entries[is_first], entries[~is_first], positions)


class _LabelEncoder(dict[str, int]):
    """Maps each spelling to the ID of its normalised label. IDs follow the first occurrences."""

    def __init__(self, normalize_label: Callable[[str], str]) -> None:
        self.id_by_label: dict[str, int] = {}
        self._normalize_label = normalize_label

    def __missing__(self, spelling: str) -> int:
        label = self._normalize_label(spelling)
        label_id = self[spelling] = self.id_by_label.setdefault(label, len(self.id_by_label))
        return label_id

    def encode_labels(self, spellings: Sequence[str]) -> Int64Array:
        return np.fromiter(map(self.__getitem__, spellings), np.int64, len(spellings))


def _to_index_array(indices: Sequence[int]) -> Int64Array:
    if isinstance(indices, range):  # NumPy would iterate over it.
        return np.arange(indices.start, indices.stop, indices.step)
    return np.array(indices, np.int64)


def _normalize_feature_name(feature: str) -> str:
    return " ".join(sanitize_word(feature).split())


def find_near_duplicates(names: list[str]) -> list[list[str]]:
    """Group similar `names`. Each row repeats its names, so one typo would silently split one."""
    keys = [fold_spelling(unicodedata.normalize("NFKC", name)).rstrip(".") for name in names]
    if len(set(keys)) == len(keys):
        return []
    groups = group_indices(keys, str).values()
    return sorted(sorted(names[index] for index in group) for group in groups if len(group) > 1)
