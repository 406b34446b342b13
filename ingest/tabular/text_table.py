"""A table of text cells, with inferred word and number columns."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Self, override

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import NumberParser, is_missing_number, is_text
from wordstrata.ingest.matrix_buffer import BATCH_VALUE_COUNT
from wordstrata.ingest.tabular.base import SAMPLE_ROW_COUNT, InputTable, RowBatch
from wordstrata.ingest.tabular.column_types import classify_columns, is_numeric_cell
from wordstrata.ingest.tabular.header_detection import find_table_start, sample_body_columns
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.row_batches import CellBatch, CellParser, ScannedBatch
from wordstrata.ingest.tabular.row_reader import NumberedRow, RowReader
from wordstrata.ingest.tabular.vector_cells import is_vector_cell, split_vector_cell

_MAX_BATCH_ROWS = 20_000
_DECIMAL_MARK_BY_DELIMITER = {";": ",", "": "."}  # A worksheet has the delimiter "".


@dataclass(frozen=True, eq=False, kw_only=True)
class TextTable(InputTable):
    """An `InputTable` over a CSV, TSV or .xlsx file.

    Attributes
    ----------
    row_reader
        The reader of the rows after the sample.
    sample_rows
        The data rows that inference consumed.
    sample_columns
        The same cells, by column.
    number_parser
        The parser for the file's decimal mark.
    """

    may_have_summary_rows = True

    file: InputFile
    row_reader: RowReader
    sample_rows: list[NumberedRow]
    sample_columns: list[tuple[str, ...]]
    number_parser: NumberParser

    @classmethod
    def from_file(
        cls,
        file: InputFile,
        *,
        split_on_spaces: bool = True,
        sheet: str | None = None,
        expected_headings: Collection[str] = (),
    ) -> Self:
        """Read a file's first rows, and infer its header, column types and decimal mark.

        Parameters
        ----------
        file
            A delimited text file or an .xlsx workbook.
        split_on_spaces
            Whether spaces separate the cells of a file that has no other delimiter.
        sheet
            The name of a workbook's sheet, or None for the only one that has data.
        expected_headings
            Headings that the user named. A row that contains one is the header.

        Returns
        -------
        TextTable
            The table.

        Raises
        ------
        InputError
            If the file cannot be read, or has no data rows.
        """
        row_reader = RowReader.from_file(file, split_on_spaces=split_on_spaces, sheet=sheet)
        rows = list(islice(row_reader.rows, SAMPLE_ROW_COUNT))
        if not rows:
            raise EmptySourceError(f"{file} is empty.")
        body_columns = sample_body_columns(rows)
        start_index, has_header = find_table_start(rows, body_columns, expected_headings)
        header = rows[start_index][1] if has_header else []
        if header[:1] == ["#"] and len(header) == len(body_columns) + 1:
            header = header[1:]  # `numpy.savetxt` writes its header as a comment.
        # R writes no heading for its row names.
        if len(header) == len(body_columns) - 1 and all(body_columns[-1]):
            header = ["", *header]
        header = _pad_cells(header, len(body_columns))
        sample_rows = rows[start_index + has_header :]
        if not sample_rows:
            raise EmptySourceError(
                f"{file} has a header, {_abbreviate_row(header)!r}, and no rows below it."
            )
        padded_rows = (_pad_cells(cells, len(header)) for _, cells in sample_rows)
        sample_columns = list(zip(*padded_rows, strict=False))

        types = classify_columns(header if has_header else None, sample_columns)
        first_cells = {
            column: next(
                (cell for cell in sample_columns[column] if not is_missing_number(cell)), ""
            )
            for column in types.numeric_columns
        }
        vector_length_by_column = {
            column: len(split_vector_cell(cell))
            for column, cell in first_cells.items()
            if is_vector_cell(cell)
        }
        has_row_names = has_header and not header[0] and 0 in types.text_columns
        return cls(
            name=str(file),
            file=file,
            header=header,
            has_header=has_header,
            used_columns=types.used_columns,
            text_columns=types.text_columns,
            numeric_columns=list(vector_length_by_column) or types.numeric_columns,
            id_columns=types.id_columns,
            index_columns=[0] if has_row_names else [],
            vector_length_by_column=vector_length_by_column,
            ignored_rows=[
                f"row {row_number} ({_abbreviate_row(cells)})"
                for row_number, cells in rows[:start_index]
            ],
            row_reader=row_reader,
            sample_rows=sample_rows,
            sample_columns=sample_columns,
            number_parser=create_number_parser(
                [sample_columns[column] for column in types.numeric_columns], row_reader.delimiter
            ),
        )

    @override
    def get_sample(self, column: int) -> Sequence[str]:
        return self.sample_columns[column]

    @override
    def estimate_row_count(self) -> int:
        sample_length = sum(len(cell) + 1 for _, cells in self.sample_rows for cell in cells)
        return self.file.estimate_line_count(sample_length // len(self.sample_rows))

    @override
    def skip_subheadings(self, word_column: int) -> Self:
        row_number, cells = self.sample_rows[0]
        word, heading = self.sample_columns[word_column][0], self.header[word_column]
        values = [self.sample_columns[column][0] for column in self.numeric_columns]
        if (
            not (self.has_header and values)
            or len(self.sample_rows) == 1
            or any(map(is_numeric_cell, values))
        ):
            return self
        is_heading = not word or bool(WORD_HEADING_PATTERN.fullmatch(word))
        # Below several rows of headings, pandas writes the index's name in a row of its own.
        is_index_name = is_heading and not heading and bool(self.ignored_rows)
        if not (is_index_name or any(map(is_text, values))):
            return self
        if not is_heading:
            raise InputError(
                f"{self.name}, row {row_number:,} ({word[:40]!r}) has text in place of numbers, so "
                "it could be a second row of headings or a word. Delete the row, or correct its "
                "values."
            )
        header = list(self.header)
        header[word_column] = heading or word
        return replace(
            self,
            header=header,
            sample_rows=self.sample_rows[1:],
            sample_columns=[column_cells[1:] for column_cells in self.sample_columns],
            ignored_rows=[*self.ignored_rows, f"row {row_number} ({_abbreviate_row(cells)})"],
        ).skip_subheadings(word_column)

    def iter_rows(self) -> Iterator[NumberedRow]:
        """Yield each padded data row, or raise `InputError` if it does not fit the columns."""
        return map(self._validate_row, chain(self.sample_rows, self.row_reader.rows))

    def parse_numbers(self, row: NumberedRow, columns: Sequence[int]) -> Float64Array:
        """Parse some cells of one row.

        Parameters
        ----------
        row
            A row from `iter_rows`.
        columns
            The indices of the cells.

        Returns
        -------
        ndarray of shape (len(columns),)
            The numbers, with NaN for each missing cell.

        Raises
        ------
        InputError
            If a cell is neither a finite number nor missing.
        """
        return CellBatch(self._cell_parser, [row], columns).parse_features([0]).ravel()

    @override
    def iter_batches(
        self,
        word_column: int,
        feature_columns: Sequence[int] = (),
        get_max_batch_size: Callable[[], int] = lambda: sys.maxsize,
    ) -> Iterator[RowBatch]:
        values_per_row = self.count_dimensions(range(len(self.header)))
        batch_size = min(1 + BATCH_VALUE_COUNT // values_per_row, _MAX_BATCH_ROWS)
        segments = self.row_reader.iter_remaining_segments(
            self.number_parser.decimal_mark, len(self.header), feature_columns
        )
        if self.vector_length_by_column:
            segments = iter([self.row_reader.rows])
        for segment in chain([iter(self.sample_rows)], segments):
            if isinstance(segment, tuple):
                start = 0
                while start < len(segment[0]) and (max_size := get_max_batch_size()):
                    batch = ScannedBatch(
                        self._cell_parser, *segment, slice(start, start + max_size)
                    )
                    for column in sorted(set(self._unused_columns) - set(feature_columns)):
                        cells = batch.get_text_cells(column)
                        for row_number, cell in zip(batch.row_numbers, cells, strict=True):
                            self._record_unused_cell(row_number, column, cell)
                    start += max_size
                    yield batch
            else:
                valid_rows = map(self._validate_row, segment)
                while rows := list(islice(valid_rows, min(batch_size, get_max_batch_size()))):
                    yield CellBatch(self._cell_parser, rows, feature_columns)
            if not get_max_batch_size():
                return

    @cached_property
    def _cell_parser(self) -> CellParser:
        return CellParser(
            self.text_columns, self.vector_length_by_column, self.number_parser, self._describe_cell
        )

    @cached_property
    def _unused_columns(self) -> list[int]:
        return sorted(set(range(len(self.header))) - set(self.used_columns))

    @cached_property
    def _last_data_column(self) -> int:
        return max((*self.text_columns, *self.numeric_columns, *self.id_columns), default=0)

    @cached_property
    def _note_columns(self) -> set[int]:
        """The unused columns that `ignored_rows` already lists."""
        return set()

    def _validate_row(self, row: NumberedRow) -> NumberedRow:
        """Validate the number of cells, and return the row padded to the table's width."""
        (row_number, cells), column_count = row, len(self.header)
        if len(cells) == column_count and not self._unused_columns:
            return row
        is_truncated = len(cells) <= self._last_data_column and self.numeric_columns
        extra_cells = cells[column_count:]
        if is_truncated or (any(extra_cells) and not self._are_notes(extra_cells)):
            raise InputError(
                f"{self.name}, row {row_number:,} ({_abbreviate_row(cells)!r}) has {len(cells):,} "
                f"cells, but the table has {column_count:,} columns."
            )
        cells = _pad_cells(cells, column_count)
        for column in chain(self._unused_columns, range(column_count, len(cells))):
            self._record_unused_cell(row_number, column, cells[column])
        return row_number, cells

    def _are_notes(self, extra_cells: list[str]) -> bool:
        """Test that the cells beyond the header were not displaced by a delimiter within a cell."""
        delimiter = self.row_reader.delimiter
        if not delimiter or not extra_cells[0] or self._last_data_column < len(self.header) - 1:
            return True
        may_continue_text = delimiter != "\t" and self._last_data_column in self.text_columns
        return is_text(extra_cells[0]) and not may_continue_text

    def _record_unused_cell(self, row_number: int, column: int, cell: str) -> None:
        """Report the first note in a column without a heading. Without a header it may be data."""
        if not cell or column in self._note_columns:
            return
        if not self.has_header:
            raise InputError(
                f"{self.name}, row {row_number:,}: column {column + 1} has the value "
                f"{cell[:40]!r}, but no values in the first rows. Remove it, or add a header."
            )
        self._note_columns.add(column)
        self.ignored_rows.append(f"column {column + 1}, from row {row_number} ({cell[:40]})")

    def _describe_cell(self, row_number: int, column: int) -> str:
        return f"{self.name}, row {row_number:,}, {self.describe_column(column)}"


def _pad_cells(cells: list[str], column_count: int) -> list[str]:
    return cells + [""] * (column_count - len(cells))


def _abbreviate_row(cells: list[str]) -> str:
    """Return the start of the first non-empty cell, to identify a row in a message."""
    return next(filter(None, cells), "")[:40]


def create_number_parser(numeric_samples: Sequence[Sequence[str]], delimiter: str) -> NumberParser:
    """Infer the decimal mark from the columns `numeric_samples`, or else from `delimiter`."""
    has_points = any("." in cell for cells in numeric_samples for cell in cells)
    default_decimal_mark = "." if has_points else _DECIMAL_MARK_BY_DELIMITER.get(delimiter)
    return NumberParser.from_sample(chain.from_iterable(numeric_samples), default_decimal_mark)
