"""Read a table file or a Python object that has only numbers, whose rows `row_words` names."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, override

from numpy.typing import NDArray

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.feature_table import read_feature_table
from wordstrata.ingest.formats.matrix import read_matrix, read_row_words
from wordstrata.ingest.formats.text_layout import are_row_numbers
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import is_text
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.base import SAMPLE_ROW_COUNT, InputTable, RowBatch
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.column_rule import describe_sample
from wordstrata.ingest.tabular.column_types import is_mostly_text
from wordstrata.ingest.tabular.factory import open_table
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.tensors import convert_to_array
from wordstrata.ingest.tabular.text_table import TextTable

_WORD_HEADING = "`row_words`"
_MIN_ROW_NUMBER_COUNT = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class _LabelledTable(InputTable):
    """A table with an additional last column, which contains the given words."""

    table: InputTable
    words: list[str]

    @classmethod
    def from_table(cls, table: InputTable, words: list[str]) -> Self:
        values = {field.name: getattr(table, field.name) for field in fields(InputTable)}
        values |= {
            "header": [*table.header, _WORD_HEADING],
            "used_columns": [*table.used_columns, len(table.header)],
            "text_columns": [*table.text_columns, len(table.header)],
        }
        return cls(**values, table=table, words=words)

    @override
    def get_sample(self, column: int) -> Sequence[str]:
        is_word_column = column == len(self.table.header)
        return self.words[:SAMPLE_ROW_COUNT] if is_word_column else self.table.get_sample(column)

    @override
    def estimate_row_count(self) -> int:
        return len(self.words)

    @override
    def iter_batches(
        self,
        word_column: int,
        feature_columns: Sequence[int] = (),
        get_max_batch_size: Callable[[], int] = lambda: sys.maxsize,
    ) -> Iterator[RowBatch]:
        # Rows beyond a limit are counted too: another total means that the words are misaligned.
        row_count = 0
        for batch in self.table.iter_batches(word_column, feature_columns):
            start, row_count = row_count, row_count + len(batch.row_numbers)
            if row_count <= len(self.words) and get_max_batch_size():
                yield _LabelledBatch(batch, word_column, self.words[start:row_count])
        if row_count != len(self.words):
            raise InputError(
                f"{self.name} has {row_count:,} rows of numbers, but `row_words` (--row-words) has "
                f"{len(self.words):,} words, starting with {self.words[0][:40]!r}."
            )


@dataclass(frozen=True)
class _LabelledBatch:
    """The `RowBatch` of a `_LabelledTable`."""

    batch: RowBatch
    word_column: int
    words: list[str]

    @property
    def row_numbers(self) -> Sequence[int]:
        return self.batch.row_numbers

    def get_text_cells(self, column: int) -> list[str]:
        return self.words if column == self.word_column else self.batch.get_text_cells(column)

    def parse_features(self, row_indices: Sequence[int]) -> NDArray[Any]:
        return self.batch.parse_features(row_indices)

    def parse_values(self, row_indices: Sequence[int], column: int) -> list[Any]:
        return self.batch.parse_values(row_indices, column)


def _read_unlabelled_matrix(source: Any, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    words, word_location = read_row_words(options)
    columns = options.column_options.columns
    if isinstance(source, InputFile):
        source = str(source)
    elif not hasattr(source, "columns"):
        if columns is not None:
            raise InputError("`columns` does not apply to an array. Pass a slice of it instead.")
        return read_matrix(
            "The matrix", words, _convert_to_matrix(source), row_filter, None, word_location
        )
    is_workbook = isinstance(source, str) and InputFile.from_path(source).suffix == ".xlsx"
    sheet = options.column_options.sheet if is_workbook else None
    table = _open_matrix(
        source, ColumnOptions(columns=columns, sheet=sheet), options.encoding, words
    )
    if columns is None:
        _validate_unlabelled(table)
    result = read_feature_table(
        _LabelledTable.from_table(table, words),
        ColumnOptions(word_column=_WORD_HEADING, columns=columns),
        row_filter,
    )
    report = replace(result.report, roles=result.report.roles | {"word": word_location})
    return replace(result, report=report)


def _convert_to_matrix(source: Any) -> Any:
    if hasattr(source, "tocsr"):
        return source.tocsr()
    if isinstance(source, Iterator) or hasattr(source, "to_frame"):
        source = list(map(convert_to_array, source))
    return convert_to_array(source)


def _open_matrix(
    source: object, column_options: ColumnOptions, encoding: str, words: list[str]
) -> InputTable:
    """Open the table. The number of words decides whether a first row `0 1 2` is a header."""
    try:
        table = open_table(source, column_options, encoding)
    except EmptySourceError as error:
        raise (InputError if words else EmptySourceError)(str(error)) from None
    if not words:
        raise InputError(f"{table.name} has rows, but `row_words` (--row-words) is empty.")
    first_row = [table.get_sample(column)[0] for column in table.used_columns]
    if table.has_header or not (isinstance(table, TextTable) and are_row_numbers(first_row)):
        return table
    starts_with_heading = words[0] == "0" or WORD_HEADING_PATTERN.fullmatch(words[0])
    has_header = starts_with_heading or sum(1 for _ in table.iter_rows()) == len(words) + 1
    return TextTable.from_file(
        table.file, sheet=column_options.sheet, expected_headings=first_row if has_header else ()
    )


def _validate_unlabelled(table: InputTable) -> None:
    """Reject a column that labels the rows, since the user has not said which columns to read."""
    for column in table.text_columns:
        cells = table.get_sample(column)
        if not is_mostly_text(cells) and (cell := next(filter(is_text, cells), "")):
            raise InputError(
                f"{table.name}, {table.describe_column(column)}: expected a number, found "
                f"{cell[:40]!r}."
            )
        raise InputError(
            f"{table.name} has text in {describe_sample(table, column)}. If these "
            "are the words, remove `row_words` (--row-words). Otherwise select the numeric columns "
            "with `columns` (--columns)."
        )
    first_cells, column_count = list(table.get_sample(0)), len(table.header)
    if (
        not table.has_header
        and len(first_cells) >= _MIN_ROW_NUMBER_COUNT
        and are_row_numbers(first_cells)
    ):
        raise InputError(
            f"{table.name}: {describe_sample(table, 0)} could be row numbers or a feature. Set "
            f"`columns` (--columns) to 2..{column_count} to exclude it, or to 1..{column_count}."
        )


UNLABELLED_MATRIX_FORMAT = SourceFormat[Any](
    description="a matrix with `row_words` (--row-words)",
    read_source=_read_unlabelled_matrix,
    detect_source=lambda _source, _row_filter, options: options.row_words is not None,
    accepted_options=("row_words", "word_column", "columns", "sheet"),
)
