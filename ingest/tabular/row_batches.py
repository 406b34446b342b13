"""The row batches of a text table: unparsed cells, or the scanner's numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from wordstrata.ingest.io.chunk_parser import ScannedCells
from wordstrata.ingest.io.number_parser import NumberParser, is_missing_number, is_missing_value
from wordstrata.ingest.row_filter import take_rows
from wordstrata.ingest.tabular.base import RowBatch
from wordstrata.ingest.tabular.column_types import NUMERAL_BY_BOOLEAN
from wordstrata.ingest.tabular.row_reader import NumberedRow
from wordstrata.ingest.tabular.vector_cells import parse_vector_cell


@dataclass(frozen=True)
class CellParser:
    """The parsing rules that all batches of a table share.

    Attributes
    ----------
    text_columns
        The indices of the columns whose cells remain strings.
    vector_length_by_column
        The length of the vectors in each column that has one vector per cell.
    number_parser
        The parser of the other columns.
    describe_cell
        Maps a row number and a column index to a location, for error messages.
    """

    text_columns: list[int]
    vector_length_by_column: dict[int, int]
    number_parser: NumberParser
    describe_cell: Callable[[int, int], str]

    def parse_value(self, row_number: int, column: int, cell: str) -> str | float | None:
        """Parse one cell of an attribute column.

        Parameters
        ----------
        row_number, column
            The cell's one-based row number and zero-based column index.
        cell
            Its stripped text.

        Returns
        -------
        str, float or None
            The value according to the column's type, or None if it is missing.

        Raises
        ------
        InputError
            If the column is numeric and `cell` is not a finite number.
        """
        if column in self.text_columns:
            return None if is_missing_value(cell) else cell
        if is_missing_number(cell):
            return None
        numbers = self.number_parser.parse_cells(
            [cell], lambda _: self.describe_cell(row_number, column)
        )
        return float(numbers[0])


class _TextBatch(RowBatch):
    """The part of `RowBatch` that does not depend on how the cells are stored."""

    def __init__(self, cell_parser: CellParser, row_numbers: Sequence[int]) -> None:
        self._cell_parser, self._row_numbers = cell_parser, row_numbers

    @property
    @override
    def row_numbers(self) -> Sequence[int]:
        return self._row_numbers

    @override
    def parse_values(self, row_indices: Sequence[int], column: int) -> list[Any]:
        cells = self.get_text_cells(column)
        return [
            self._cell_parser.parse_value(self._row_numbers[index], column, cells[index])
            for index in row_indices
        ]


class CellBatch(_TextBatch):
    """A `RowBatch` of text cells, whose numbers are parsed on demand.

    Parameters
    ----------
    cell_parser
        The table's parsing rules.
    rows
        The rows, padded to the table's width.
    feature_columns
        The indices of the columns that `parse_features` returns.
    """

    def __init__(
        self, cell_parser: CellParser, rows: Sequence[NumberedRow], feature_columns: Sequence[int]
    ) -> None:
        super().__init__(cell_parser, [row_number for row_number, _ in rows])
        self._rows, self._feature_columns = rows, feature_columns

    @override
    def get_text_cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self._rows]

    @override
    def parse_features(self, row_indices: Sequence[int]) -> NDArray[Any]:
        if self._cell_parser.vector_length_by_column.keys().isdisjoint(self._feature_columns):
            return self._parse_scalars(row_indices, self._feature_columns)
        return np.hstack(
            [self._parse_column(row_indices, column) for column in self._feature_columns]
        )

    def _parse_column(self, row_indices: Sequence[int], column: int) -> NDArray[Any]:
        if not (length := self._cell_parser.vector_length_by_column.get(column)):
            return self._parse_scalars(row_indices, [column])
        vectors = np.full((len(row_indices), length), np.nan)
        for vector, index in zip(vectors, row_indices, strict=True):
            row_number, cells = self._rows[index]
            if not is_missing_number(cells[column]):
                location = self._cell_parser.describe_cell(row_number, column)
                vector[:] = parse_vector_cell(cells[column], length, location)
        return vectors

    def _parse_scalars(self, row_indices: Sequence[int], columns: Sequence[int]) -> NDArray[Any]:
        column_count = len(columns)
        cells = [self._rows[index][1][column] for index in row_indices for column in columns]
        if not set(self._cell_parser.text_columns).isdisjoint(columns):
            cells = [NUMERAL_BY_BOOLEAN.get(cell.lower(), cell) for cell in cells]

        def describe_cell(cell_index: int) -> str:
            row_number = self._row_numbers[row_indices[cell_index // column_count]]
            return self._cell_parser.describe_cell(row_number, columns[cell_index % column_count])

        numbers = self._cell_parser.number_parser.parse_cells(
            cells, describe_cell, allow_missing=True
        )
        return numbers.reshape(len(row_indices), column_count)


class ScannedBatch(_TextBatch):
    """A `RowBatch` whose feature columns the compiled scanner has parsed.

    Parameters
    ----------
    cell_parser
        The table's parsing rules.
    row_numbers
        The number of each row of a chunk.
    cells
        The scanner's result.
    row_slice
        The rows of the chunk that the batch contains.
    """

    def __init__(
        self, cell_parser: CellParser, row_numbers: range, cells: ScannedCells, row_slice: slice
    ) -> None:
        super().__init__(cell_parser, row_numbers[row_slice])
        self._cells, self._row_slice = cells, row_slice

    @override
    def get_text_cells(self, column: int) -> list[str]:
        return self._cells.text_by_column[column][self._row_slice]

    @override
    def parse_features(self, row_indices: Sequence[int]) -> NDArray[Any]:
        return take_rows(self._cells.numbers[self._row_slice], row_indices)
