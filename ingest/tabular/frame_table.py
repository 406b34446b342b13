"""A table of typed columns: a DataFrame, or the batches of a Parquet file or an iterable."""

import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import is_missing_number, is_missing_value
from wordstrata.ingest.matrix_buffer import BATCH_VALUE_COUNT
from wordstrata.ingest.row_filter import take_items
from wordstrata.ingest.tabular.base import SAMPLE_ROW_COUNT, InputTable, RowBatch
from wordstrata.ingest.tabular.column_types import NUMERAL_BY_BOOLEAN, find_id_columns
from wordstrata.ingest.tabular.frame import Frame
from wordstrata.ingest.tabular.headings import FEATURE_HEADING_PATTERN, WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.tensors import convert_to_array
from wordstrata.ingest.tabular.vector_cells import (
    is_vector_cell,
    parse_vector_cell,
    split_vector_cell,
)

_INDEX_HEADING_PATTERN = re.compile(r"__index_level_\d+__|Unnamed: 0")
_MAX_BATCH_ROWS = 8_000


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameTable(InputTable):
    """An `InputTable` over frames that have the same columns.

    Attributes
    ----------
    first_frame
        The frame from which the structure was inferred.
    remaining_frames
        The unread frames.
    """

    has_exact_row_count = True
    may_have_summary_rows = True

    first_frame: Frame
    remaining_frames: Iterator[Frame]

    @classmethod
    def from_frames(cls, name: str, frames: Iterator[Frame], file: InputFile | None = None) -> Self:
        """Infer a table's structure from its first frame.

        Parameters
        ----------
        name
            The source, as error messages show it.
        frames
            The frames, of which the first is consumed.
        file
            The file from which `frames` are read, if any.

        Returns
        -------
        FrameTable
            The table.

        Raises
        ------
        InputError
            If the first frame is absent or empty.
        """
        frame = next(frames, None)
        header = frame.list_headings() if frame else []
        data_column_count = len(header) - frame.index_column_count if frame else 0
        if not frame or not data_column_count:
            raise (InputError if frame else EmptySourceError)(f"{name} has no rows or no columns.")
        columns = list(range(len(header)))
        first_cells = {
            column: _find_first_value(frame, column) for column in frame.list_non_numeric_columns()
        }
        vector_length_by_column = {
            column: length
            for column, cell in first_cells.items()
            if (length := _get_vector_length(cell))
        }
        index_columns = [
            column
            for column in first_cells
            if column >= data_column_count or _INDEX_HEADING_PATTERN.fullmatch(header[column])
        ]
        likely_word_columns = index_columns or [0]  # In these, even "007" is probably a word.
        text_columns = [
            column
            for column in first_cells
            if column not in vector_length_by_column
            and (column in likely_word_columns or _is_text_column(frame, column, header[column]))
        ]
        other_columns = sorted(set(columns) - set(text_columns))
        # An index is appended to the columns, but no column precedes it.
        id_columns = find_id_columns(
            header,
            partial(_sample_column, frame),
            text_columns,
            other_columns,
            first_text_column=0 if index_columns else None,
        )
        return cls(
            name=name,
            file=file,
            header=header,
            has_header=True,
            used_columns=columns,
            text_columns=text_columns,
            numeric_columns=list(vector_length_by_column)
            or sorted(set(other_columns) - set(id_columns)),
            id_columns=id_columns,
            index_columns=index_columns,
            ignored_rows=[],
            first_frame=frame,
            remaining_frames=frames,
            vector_length_by_column=vector_length_by_column,
        )

    @override
    def estimate_row_count(self) -> int:
        return self.first_frame.total_row_count or len(self.first_frame)

    @override
    def get_sample(self, column: int) -> Sequence[str]:
        return _sample_column(self.first_frame, column)

    @override
    def iter_batches(
        self,
        word_column: int,
        feature_columns: Sequence[int] = (),
        get_max_batch_size: Callable[[], int] = lambda: sys.maxsize,
    ) -> Iterator[RowBatch]:
        values_per_row = max(1, self.count_dimensions(self.used_columns))
        batch_size = min(max(256, 8 * BATCH_VALUE_COUNT // values_per_row), _MAX_BATCH_ROWS)
        row_count = 0
        for frame in chain([self.first_frame], self.remaining_frames):
            start = 0
            while start < len(frame) and (max_size := get_max_batch_size()):
                rows = frame.slice_rows(start, start + min(batch_size, max_size))
                row_numbers = range(row_count + 1, row_count + 1 + len(rows))
                yield _FrameBatch(self, rows, row_numbers, word_column, feature_columns)
                start, row_count = start + len(rows), row_count + len(rows)
            if not get_max_batch_size():
                return


@dataclass(frozen=True)
class _FrameBatch:
    """The `RowBatch` of a `FrameTable`."""

    table: FrameTable
    frame: Frame
    row_numbers: range
    word_column: int
    feature_columns: Sequence[int]

    def get_text_cells(self, column: int) -> list[str]:
        cells = self.frame.list_cells(column)
        if set(map(type, cells)) == {str}:
            return cells
        if column != self.word_column:
            return ["" if _is_null(cell) else str(cell) for cell in cells]
        for row_number, word in zip(self.row_numbers, cells, strict=True):
            if not isinstance(word, str):
                raise InputError(
                    f"{self.table.name}, row {row_number:,}: the word is {word!r:.40}, not a "
                    "string. If pandas read it from a file, pass keep_default_na=False and "
                    "dtype={'word': str}, or ingest the file."
                )
        return list(map(str, cells))

    def parse_features(self, row_indices: Sequence[int]) -> NDArray[Any]:
        if (matrix := self.frame.convert_to_matrix(row_indices, self.feature_columns)) is not None:
            return matrix
        matrices = [self._parse_column(row_indices, column) for column in self.feature_columns]
        return matrices[0] if len(matrices) == 1 else np.hstack(matrices)

    def parse_values(self, row_indices: Sequence[int], column: int) -> list[Any]:
        return list(map(_to_property_value, take_items(self.frame.list_cells(column), row_indices)))

    def _parse_column(self, row_indices: Sequence[int], column: int) -> NDArray[Any]:
        """Validate a feature column, and return it as a matrix."""
        length = self.table.vector_length_by_column.get(column)
        cells = take_items(self.frame.list_cells(column), row_indices)
        if length and (vectors := _stack_vectors(cells, length)) is not None:
            return vectors
        values = np.empty((len(cells), length or 1))
        for position, (row_index, cell) in enumerate(zip(row_indices, cells, strict=True)):
            if (array := _convert_to_numbers(cell, (length,) if length else ())) is not None:
                values[position] = array
            elif _is_null(cell) or (isinstance(cell, str) and is_missing_number(cell.strip())):
                values[position] = np.nan
            elif column in self.table.text_columns and str(cell).lower() in NUMERAL_BY_BOOLEAN:
                values[position] = int(NUMERAL_BY_BOOLEAN[str(cell).lower()])
            elif length and isinstance(cell, str):
                values[position] = parse_vector_cell(cell, length, self._describe_row(row_index))
            else:
                raise InputError(
                    f"{self._describe_row(row_index)}: expected {length or 1:,} number(s) in the "
                    f"column {self.table.header[column]!r}, found {cell!r:.60}."
                )
        # A model that outputs NaN has failed. Only a whole vector can be a missing value.
        for position in np.flatnonzero(np.isnan(values).any(1)).tolist() if length else ():
            if not (_is_null(cells[position]) or isinstance(cells[position], str)):
                raise InputError(
                    f"{self._describe_row(row_indices[position])}: the vector in the column "
                    f"{self.table.header[column]!r} contains nan. Values must be finite."
                )
        return values

    def _describe_row(self, row_index: int) -> str:
        word = self.frame.slice_rows(row_index, row_index + 1).list_cells(self.word_column)[0]
        return f"{self.table.name}, row {self.row_numbers[row_index]:,} ({word!r})"


def _sample_column(frame: Frame, column: int) -> list[str]:
    cells = frame.slice_rows(0, SAMPLE_ROW_COUNT).list_cells(column)
    return ["" if _is_null(cell) else str(cell) for cell in cells]


def _find_first_value(frame: Frame, column: int) -> Any:
    cells = frame.slice_rows(0, SAMPLE_ROW_COUNT).list_cells(column)
    return next((cell for cell in cells if not _is_null(cell)), None)


def _is_null(cell: Any) -> bool:
    """Test for None, NaN, `pd.NA` or `pd.NaT`. The cells of an `ArrowFrame` need no pandas."""
    if isinstance(cell, str | int | float | np.ndarray):
        return isinstance(cell, float) and math.isnan(cell)
    return cell is None or (pd.api.types.is_scalar(cell) and bool(pd.isna(cell)))


def _is_text_column(frame: Frame, column: int, heading: str) -> bool:
    """Treat a column with even one number as numeric, so that it is never dropped silently."""
    if WORD_HEADING_PATTERN.fullmatch(heading) or FEATURE_HEADING_PATTERN.fullmatch(heading):
        return True
    cells = pd.Series(_sample_column(frame, column)).str.replace(",", ".")
    return not pd.to_numeric(cells, errors="coerce").notna().any()


def _get_vector_length(cell: Any) -> int:
    """Return the length of a vector or of its text, or 0 for any other cell."""
    if isinstance(cell, str):
        return len(split_vector_cell(cell)) if is_vector_cell(cell) else 0
    if not (isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0):
        return 0
    return 0 if _convert_to_numbers(cell, (len(cell),)) is None else len(cell)


def _stack_vectors(cells: Sequence[Any], length: int) -> NDArray[Any] | None:
    """Convert all cells at once, or return None unless each is `length` numbers without NaN."""
    if not set(map(type, cells)) <= {np.ndarray, list, tuple}:  # Stacking would discard a mask.
        return None
    vectors = _convert_to_numbers(cells, (len(cells), length))
    if vectors is None or np.isnan(vectors.min()):
        return None
    return vectors if vectors.dtype == np.float32 else vectors.astype(np.float64, copy=False)


def _convert_to_numbers(cell: Any, shape: tuple[int, ...]) -> NDArray[Any] | None:
    """Return `cell` as an array, or None if it is not numeric or does not have `shape`."""
    try:
        array = convert_to_array(cell)
    except InputError:
        return None
    return array if array.shape == shape and array.dtype.kind in "biuf" else None


def _to_property_value(cell: Any) -> Any:
    """Convert a cell to a sorted list of strings, a bool, a float, a string, or None."""
    if isinstance(cell, list | tuple | set | np.ndarray):
        return sorted(map(str, cell)) or None
    if _is_null(cell) or (isinstance(cell, str) and is_missing_value(cell)):
        return None
    if isinstance(cell, bool):
        return cell
    return str(cell) if _convert_to_numbers(cell, ()) is None else float(cell)
