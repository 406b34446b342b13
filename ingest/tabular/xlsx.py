"""Read the rows of one sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

lazy import openpyxl
lazy from openpyxl.utils import column_index_from_string

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.compression import open_zip
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.tabular.base import SAMPLE_ROW_COUNT

_MAX_SHEET_ROWS = 1 << 20  # Excel's limit.
_MERGED_RANGE_PATTERN = re.compile(
    rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})["']"""
)
_MAX_MERGED_RANGE_BYTES = 64
_CHUNK_BYTES = 1 << 20


def iter_sheet_rows(file: InputFile, sheet: str | None) -> Iterator[tuple[int, list[str]]]:
    """Read a worksheet as text cells.

    Parameters
    ----------
    file
        An .xlsx workbook.
    sheet
        The worksheet's name, or None for the only one that has data.

    Yields
    ------
    row_number : int
        The one-based number of a non-empty row.
    cells : list of str
        Its cells, padded to the width of the widest sampled row. A merged range has its value in
        each row of its first column.

    Raises
    ------
    InputError
        If the workbook is corrupt or empty, or `sheet` does not identify one worksheet with data.
    """
    with _open_worksheets(file) as worksheet_by_title:
        worksheet = _find_worksheet(file, worksheet_by_title, sheet)
        rows = _fill_merged_cells(_iter_nonempty_rows(worksheet), _read_merged_ranges(worksheet))
        sample_rows = list(islice(rows, SAMPLE_ROW_COUNT))
        column_count = max(len(cells) for _, cells in sample_rows)
        for row_number, cells in chain(sample_rows, rows):
            yield row_number, cells + [""] * (column_count - len(cells))


def list_sheet_names(file: InputFile) -> list[str]:
    """Return the titles of the sheets of `file` that have data, or raise `InputError`."""
    with _open_worksheets(file) as worksheet_by_title:
        return list(worksheet_by_title)


@contextmanager
def _open_worksheets(file: InputFile) -> Iterator[dict[str, Any]]:
    """Yield the worksheets that have data, by title, and convert openpyxl's errors."""
    with file.open_seekable() as stream:
        open_zip(file.path, stream)  # Validates the decompressed size, which openpyxl does not.
        try:
            with warnings.catch_warnings(action="ignore"):  # openpyxl warns of unknown styles.
                workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            yield {
                worksheet.title: worksheet
                for worksheet in workbook.worksheets
                if any(_iter_nonempty_rows(worksheet))
            }
        except LookupError, ValueError, SyntaxError, TypeError, AttributeError, OverflowError:
            raise InputError(f"{file} is corrupt, or is not an Excel workbook.") from None


def _find_worksheet(file: InputFile, worksheet_by_title: dict[str, Any], sheet: str | None) -> Any:
    if not worksheet_by_title:
        raise EmptySourceError(f"{file} is empty.")
    titles = [title for title in worksheet_by_title if sheet in (None, title)]
    if len(titles) != 1:
        raise InputError(
            f"{file} has data in the sheets {format_truncated_list(worksheet_by_title, 10)}. Set "
            f"`sheet` (--sheet) to one of them{'' if sheet is None else f', not {sheet!r}'}."
        )
    return worksheet_by_title[titles[0]]


def _iter_nonempty_rows(worksheet: Any) -> Iterator[tuple[int, list[str]]]:
    worksheet.reset_dimensions()  # Some programs record a wrong extent, which truncates the data.
    rows = islice(worksheet.iter_rows(values_only=True), _MAX_SHEET_ROWS)
    for row_number, values in enumerate(rows, 1):
        if any(cells := ["" if value is None else str(value) for value in values]):
            yield row_number, cells


def _read_merged_ranges(worksheet: Any) -> dict[int, dict[int, int]]:
    """Return the last row of each merged range, by its first row and its first column's index."""
    merged_ranges: dict[int, dict[int, int]] = {}
    with worksheet._get_source() as stream:  # A read-only worksheet has no `merged_cells`.
        content = b""
        while chunk := stream.read(_CHUNK_BYTES):
            content = content[-_MAX_MERGED_RANGE_BYTES:] + chunk
            for letters, first_row, last_row in _MERGED_RANGE_PATTERN.findall(content):
                column = column_index_from_string(letters.decode()) - 1
                merged_ranges.setdefault(int(first_row), {})[column] = int(last_row)
    return merged_ranges


def _fill_merged_cells(
    rows: Iterator[tuple[int, list[str]]], merged_ranges: dict[int, dict[int, int]]
) -> Iterator[tuple[int, list[str]]]:
    """Copy the value of each merged range down its first column."""
    open_ranges: dict[int, tuple[int, str]] = {}
    for row_number, cells in rows:
        for column, (last_row, value) in open_ranges.items():
            if row_number <= last_row:
                cells.extend([""] * (column + 1 - len(cells)))
                cells[column] = value
        for column, last_row in merged_ranges.get(row_number, {}).items():
            if column < len(cells):
                open_ranges[column] = last_row, cells[column]
        yield row_number, cells
