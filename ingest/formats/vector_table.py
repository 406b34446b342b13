"""Read one vector from a delimited file or a worksheet, in which it is a row or a column."""

import re
from collections.abc import Collection
from itertools import zip_longest
from typing import NamedTuple

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.formats.text_layout import are_row_numbers
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import is_numeral, is_text
from wordstrata.ingest.limits import MAX_DIMENSIONS
from wordstrata.ingest.tabular.column_types import is_numeric_cell
from wordstrata.ingest.tabular.headings import ID_HEADING_PATTERN, WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.row_reader import NumberedRow, RowReader
from wordstrata.ingest.tabular.text_table import create_number_parser
from wordstrata.ingest.tabular.vector_cells import (
    is_vector_cell,
    parse_vector_cell,
    split_vector_cell,
)

_MAX_CELL_COUNT = 5 * MAX_DIMENSIONS
_NUMBER_PATTERN = re.compile(r"[-+−]?\d+(,\d+)?([eE][-+]?\d+)?")


class _Cell(NamedTuple):
    """The text of a value, with its one-based position and its heading or row label."""

    text: str
    row_number: int
    column_number: int
    name: str


def read_vector_table(
    file: InputFile, expected_lengths: Collection[int], feature_names: Collection[str]
) -> tuple[Float64Array, list[str] | None, bool]:
    """Read the only row or column of numbers in a file.

    Parameters
    ----------
    file
        A delimited text file or an .xlsx workbook. It may have titles, a header and row labels.
    expected_lengths
        The lengths that the caller accepts. They tell a leading row number from a value.
    feature_names
        The names that may label a value.

    Returns
    -------
    values, names, is_sparse
        As in `QueryVector`.

    Raises
    ------
    InputError
        If the file has no numbers, several vectors, or a value that is not a finite number.
    """
    delimiter, rows = _read_rows(file)
    header, rows = _split_header(rows, feature_names)
    if not rows:
        raise InputError(f"{file} has no numbers.")
    if len(rows) == 1:
        cells = _select_row_cells(header, rows[0])
        if len(vector_cells := [cell for cell in cells if is_vector_cell(cell.text)]) == 1:
            text = vector_cells[0].text
            return parse_vector_cell(text, len(split_vector_cell(text)), str(file)), None, False
    else:
        cells = _select_column_cells(file, rows, delimiter, feature_names)
    is_integer = [cell.text.isdecimal() for cell in cells]
    has_extra_value = len(cells) not in expected_lengths and len(cells) - 1 in expected_lengths
    if has_extra_value and is_integer[0] and not any(is_integer[1:]):
        cells = cells[1:]  # A row number, or the heading `0` that pandas gives a Series.
    texts = [cell.text for cell in cells]
    values = create_number_parser([texts], delimiter).parse_cells(
        texts,
        lambda index: f"{file}, row {cells[index].row_number}, column {cells[index].column_number}",
    )
    names = [sanitize_word(cell.name) for cell in cells]
    return values, names if any(names) else None, len(rows) > 1


def _read_rows(file: InputFile) -> tuple[str, list[NumberedRow]]:
    reader = RowReader.from_file(file, is_numeric=True)
    rows, cell_count = [], 0
    for row in reader.rows:
        if (cell_count := cell_count + len(row[1])) > _MAX_CELL_COUNT:
            raise InputError(f"{file} has over {_MAX_CELL_COUNT:,} cells, too many for one vector.")
        if not row[1][0].startswith("# "):
            rows.append(row)
    return reader.delimiter, rows


def _split_header(
    rows: list[NumberedRow], feature_names: Collection[str]
) -> tuple[list[str], list[NumberedRow]]:
    """Return the last row above the values, and all rows from the first value."""
    last_number_count = sum(map(is_numeric_cell, rows[-1][1])) if rows else 0

    def has_value(cells: list[str]) -> bool:
        # A feature's row counts even if its value is invalid, which would otherwise become 0.
        is_feature = [cell in feature_names for cell in cells]
        number_count = sum(map(is_numeric_cell, cells))
        # Above a row of values, a title such as `Query of 3 May` may have a few numbers.
        is_title = 2 * number_count < min(last_number_count, sum(map(bool, cells)) + 1)
        return (number_count > 0 and not is_title) or (sum(is_feature) == 1 and not is_feature[-1])

    start = next((index for index, (_, cells) in enumerate(rows) if has_value(cells)), None)
    if start is None:
        return [], []
    header, rows = rows[start - 1][1] if start else [], rows[start:]
    first_cells, last_cells = rows[0][1], rows[-1][1]
    numerals = list(filter(is_numeral, first_cells))
    is_word2vec_header = first_cells[0] == "1" and len(first_cells) == 2 < len(last_cells)
    is_numbered_header = len(numerals) > 1 and are_row_numbers(numerals)
    is_series_header = first_cells == ["", "0"]
    if (len(rows) == 2 and (is_word2vec_header or is_numbered_header)) or is_series_header:
        return [] if is_word2vec_header else first_cells, rows[1:]
    return header, rows


def _select_row_cells(header: list[str], row: NumberedRow) -> list[_Cell]:
    """Return the cells of a row, without the labels and identifiers at either end."""
    row_number, texts = row
    # R writes no heading for its row names.
    headings = ["", *header] if len(header) == len(texts) - 1 > 1 else header
    has_header = len(headings) == len(texts)
    cells = [
        _Cell(text, row_number, index + 1, headings[index] if has_header else "")
        for index, text in enumerate(texts)
    ]

    def is_label(cell: _Cell) -> bool:
        if not cell.text or (is_text(cell.text) and not is_vector_cell(cell.text)):
            return True
        has_label_heading = not cell.name or any(
            pattern.fullmatch(cell.name) for pattern in (ID_HEADING_PATTERN, WORD_HEADING_PATTERN)
        )
        return has_header and has_label_heading and cell.text.isdecimal()

    indices = [index for index, cell in enumerate(cells) if not is_label(cell)]
    return cells[indices[0] : indices[-1] + 1] if indices else cells


def _select_column_cells(
    file: InputFile, rows: list[NumberedRow], delimiter: str, feature_names: Collection[str]
) -> list[_Cell]:
    """Return the cells of the only numeric column other than row numbers, with their labels."""
    columns = list(zip_longest(*(texts for _, texts in rows), fillvalue=""))
    has_row_numbers = len(columns) > 1 and are_row_numbers(list(columns[0]))
    lines = [",".join(texts) for _, texts in rows]
    if delimiter == "," and not has_row_numbers and all(map(_NUMBER_PATTERN.fullmatch, lines)):
        columns = [tuple(lines)]  # The commas are decimal marks.
    value_columns = [
        index
        for index in range(has_row_numbers, len(columns))
        if 2 * sum(map(is_numeric_cell, columns[index])) >= len(rows)
    ]
    if len(value_columns) != 1 or any(map(is_vector_cell, columns[value_columns[0]])):
        raise InputError(
            f"{file} must have one row or one column of numbers, but has {len(rows):,} rows and "
            f"{len(columns):,} columns from row {rows[0][0]:,}."
        )
    [value_column] = value_columns
    label_columns = columns[has_row_numbers:value_column] + columns[value_column + 1 :]
    labels = max(
        label_columns,
        key=lambda texts: sum(text in feature_names for text in texts),
        default=("",) * len(rows),
    )
    return [
        _Cell(text, row_number, value_column + 1, label)
        for (row_number, _), text, label in zip(rows, columns[value_column], labels, strict=True)
    ]
