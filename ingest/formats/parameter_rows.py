"""Read a table file as the rows of a Cypher parameter."""

import re
from collections.abc import Sequence
from typing import Any

lazy import pandas as pd
lazy import pyarrow

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.input_file import FilePath, InputFile
from wordstrata.ingest.io.number_parser import is_missing_number, is_numeral
from wordstrata.ingest.tabular.column_types import is_numeric_cell
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.row_reader import NumberedRow
from wordstrata.ingest.tabular.text_table import TextTable
from wordstrata.ingest.tabular.vector_cells import parse_vector_cell

_BOOLEAN_BY_TEXT = {"true": True, "false": False}
_INTEGER_PATTERN = re.compile(r"[-+]?[0-9]{1,18}")
_CODE_PATTERN = re.compile(r"0[0-9]+|[0-9]{19,}")  # Digits that a number would not preserve.


def read_parameter_rows(path: FilePath, encoding: str = "utf-8") -> pd.DataFrame:
    """Read a table with a header, and give each column one type.

    Parameters
    ----------
    path
        A delimited text file, an .xlsx workbook with one sheet, or a Parquet file.
    encoding
        The encoding of a text file.

    Returns
    -------
    DataFrame
        A column of a text table has integers, floats, booleans, lists of floats, or strings. An
        empty cell is None, and so is a placeholder such as `NA`, except among strings.

    Raises
    ------
    InputError
        If the file is unreadable or has no header, or a numeric column has an invalid cell.
    """
    file = InputFile.from_path(path, encoding)
    if file.suffix == ".parquet":
        return _read_parquet(file)
    table = _open_text_table(file)
    rows = list(table.iter_rows())
    columns = [column for column in table.used_columns if table.header[column] or column == 0]
    frame = pd.DataFrame(
        {column: _convert_column(table, column, rows) for column in columns}, dtype=object
    )
    return frame.set_axis([table.header[column] or "index" for column in columns], axis=1)


def _read_parquet(file: InputFile) -> pd.DataFrame:
    with file.open_seekable() as stream:
        try:
            # With NumPy's types, integers beside a null would become floats.
            return pd.read_parquet(stream, dtype_backend="pyarrow")
        except (pyarrow.ArrowException, ValueError) as error:
            raise InputError(f"Cannot read {file} as Parquet: {error}") from None


def _open_text_table(file: InputFile) -> TextTable:
    """Open the table. If nothing distinguishes its header, that is the first row of text."""
    table = TextTable.from_file(file, split_on_spaces=False)
    if table.has_header:
        return table
    row_number, cells = table.sample_rows[0]
    if number := next(filter(is_numeric_cell, cells), None):
        raise InputError(
            f"{file} needs a header that names its columns, but row {row_number:,} has the number "
            f"{number[:40]!r}."
        )
    return TextTable.from_file(file, split_on_spaces=False, expected_headings=cells)


def _convert_column(table: TextTable, column: int, rows: Sequence[NumberedRow]) -> list[Any]:
    cells = [row_cells[column] for _, row_cells in rows]
    indices = [index for index, cell in enumerate(cells) if not is_missing_number(cell)]
    texts = [cells[index] for index in indices]

    def describe_cell(index: int) -> str:
        return f"{table.name}, row {rows[indices[index]][0]:,}, {table.describe_column(column)}"

    values: list[Any]
    if length := table.vector_length_by_column.get(column):
        values = [
            parse_vector_cell(text, length, describe_cell(index)).tolist()
            for index, text in enumerate(texts)
        ]
    elif texts and all(text.lower() in _BOOLEAN_BY_TEXT for text in texts):
        values = [_BOOLEAN_BY_TEXT[text.lower()] for text in texts]
    elif not _is_numeric_column(table.header[column], texts):
        return [cell or None for cell in cells]
    elif all(map(_INTEGER_PATTERN.fullmatch, texts)):
        values = list(map(int, texts))
    else:
        values = table.number_parser.parse_cells(texts, describe_cell).tolist()
        decimal_mark = table.number_parser.decimal_mark or "."
        if all(value.is_integer() for value in values) and not re.search(
            f"[{decimal_mark}eE]", "".join(texts)
        ):
            values = list(map(int, values))  # Integers with thousands separators.
    value_by_index = dict(zip(indices, values, strict=True))
    return list(map(value_by_index.get, range(len(cells))))


def _is_numeric_column(heading: str, texts: list[str]) -> bool:
    """Test whether most of `texts` are numbers, other than words such as `1984` or codes."""
    is_word_column = WORD_HEADING_PATTERN.fullmatch(heading.rstrip("_0123456789"))
    has_codes = any(map(_CODE_PATTERN.fullmatch, texts))
    return not (is_word_column or has_codes) and 2 * sum(map(is_numeral, texts)) > len(texts)
