"""Read a CSV, TSV or .xlsx file as rows of text cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import Self

from wordstrata.core.errors import InputError
from wordstrata.core.text import unescape_formula
from wordstrata.ingest.io.chunk_parser import ScannedCells, TextChunk, iter_chunks
from wordstrata.ingest.io.input_file import SEPARATOR_WHITESPACE, InputFile, LineReader
from wordstrata.ingest.io.number_parser import is_numeral
from wordstrata.ingest.io.single_quotes import has_single_quotes, strip_single_quotes
from wordstrata.ingest.tabular.vector_cells import is_vector_cell
from wordstrata.ingest.tabular.xlsx import iter_sheet_rows

TEXT_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

type NumberedRow = tuple[int, list[str]]
"""A row's one-based position in its file, and its cells."""

_DELIMITERS = "\t;|,"  # The comma is last because it may also be a decimal mark.
_SAMPLE_LINE_COUNT = 60
_MAX_LINES_PER_ROW = 11
_TSV_CELL_PATTERN = re.compile(
    r"""(?: ^ | (?<=\t) ) [ ]* (?:
        "(?:[^"]|"")*+" [ ]* (?=\t|$)                 # A quoted cell.
        | "(?:[^"\t]|"")*+ $                          # The first line of a quoted cell.
        | (?P<literal>"[^\t\n]*)
    )""",
    re.VERBOSE,
)
_BACKSLASH_QUOTED_PATTERN = re.compile(r'(?<![^ \t])"(?:\\"|[^"])*+"(?=\s|$)')
_QUOTED_VECTOR_PATTERN = re.compile(r'"(array\(|tensor\()?\[[^"\t]*("|\Z)')


@dataclass(frozen=True, eq=False)
class RowReader:
    """A single pass over the rows of a delimited file or a worksheet.

    Attributes
    ----------
    delimiter
        The character between cells, or "" for a worksheet.
    rows
        The non-empty rows, with stripped cells.
    line_reader
        The reader of the lines from which `rows` are parsed. It is unused for a worksheet.
    is_single_quoted
        Whether single quotation marks around a cell are removed.
    """

    delimiter: str
    rows: Iterator[NumberedRow]
    line_reader: LineReader
    is_single_quoted: bool = False

    @classmethod
    def from_file(
        cls,
        file: InputFile,
        *,
        split_on_spaces: bool = True,
        sheet: str | None = None,
        extra_delimiters: str = "",
        is_numeric: bool = False,
    ) -> Self:
        """Open a file, and take its delimiter from a `sep=` line or infer it.

        Parameters
        ----------
        file
            A delimited text file or an .xlsx workbook.
        split_on_spaces
            Whether spaces separate the cells of a file that has no other delimiter.
        sheet
            The name of a workbook's sheet, or None for the only one that has data.
        extra_delimiters
            Characters that may separate the cells of a file that has no standard delimiter.
        is_numeric
            Whether the data is mostly numbers. Any lines of text above it then do not affect the
            delimiter, even if they outnumber it.

        Returns
        -------
        RowReader
            A reader at the first row.

        Raises
        ------
        InputError
            If the file cannot be read, or `sheet` is given for a text file.
        """
        line_reader = LineReader(file)
        if file.suffix == ".xlsx":
            return cls("", _strip_rows(iter_sheet_rows(file, sheet)), line_reader)
        if sheet is not None:
            raise InputError(
                f"`sheet` (--sheet) does not apply to {file}, which is not an .xlsx workbook."
            )
        sample_lines = list(islice(line_reader, _SAMPLE_LINE_COUNT))
        if sample_lines and re.fullmatch(r"sep=.\s*", sample_lines[0]):
            delimiter, sample_lines[0] = sample_lines[0][4], "\n"
        else:
            data_lines = list(dropwhile(_is_text_line, sample_lines)) if is_numeric else []
            delimiter = _infer_delimiter(
                data_lines or sample_lines, _DELIMITERS + extra_delimiters
            ) or (" " if split_on_spaces else ",")
        is_single_quoted = has_single_quotes(list(filter(str.strip, sample_lines)), delimiter)
        rows = _parse_rows(file, chain(sample_lines, line_reader), delimiter, 1, is_single_quoted)
        return cls(delimiter, _strip_rows(rows), line_reader, is_single_quoted)

    def iter_remaining_segments(
        self, decimal_mark: str | None, column_count: int, numeric_columns: Sequence[int]
    ) -> Iterator[tuple[range, ScannedCells] | Iterator[NumberedRow]]:
        """Read the rest of the file, with the compiled scanner where possible.

        `rows` must be exhausted or past the lines that `from_file` sampled, and must not be used
        afterwards.

        Parameters
        ----------
        decimal_mark
            "." or ",", or None if the file has not determined it yet.
        column_count
            The number of cells in each row.
        numeric_columns
            The indices of the columns that the scanner parses as numbers.

        Yields
        ------
        tuple of (range, ScannedCells), or iterator of NumberedRow
            A scanned chunk with its row numbers, or the rows of any other chunk. The caller must
            exhaust such an iterator before it requests the next segment.
        """
        if self.delimiter in ("", " "):
            yield self.rows
            return
        chunks = iter_chunks(
            self.line_reader, self.delimiter, decimal_mark, column_count, numeric_columns
        )
        for chunk in chunks:
            cells = chunk.cells and self._unescape_cells(chunk, chunk.cells)
            # A row without any text may be empty, and only the row parser drops those.
            if cells is None or _has_row_without_text(list(cells.text_by_column.values())):
                yield _strip_rows(self._parse_chunk(chunk, chunks))
            else:
                yield chunk.line_numbers, cells

    def _unescape_cells(self, chunk: TextChunk, cells: ScannedCells) -> ScannedCells:
        """Remove the apostrophes that `_parse_rows` removes."""
        text_by_column = dict(cells.text_by_column)
        if self.is_single_quoted:
            for column, texts in text_by_column.items():
                text_by_column[column] = list(map(_unquote_cell, texts))
        if _has_escaped_formulas(chunk.file) and 0 in text_by_column and "'" in chunk.text:
            text_by_column[0] = list(map(unescape_formula, text_by_column[0]))
        return ScannedCells(cells.numbers, text_by_column)

    def _parse_chunk(
        self, first_chunk: TextChunk, later_chunks: Iterator[TextChunk]
    ) -> Iterator[NumberedRow]:
        """Parse a chunk's rows, and those of the next if a quoted cell crosses the boundary."""
        is_at_chunk_end = False

        def iter_lines() -> Iterator[str]:
            nonlocal is_at_chunk_end
            for chunk in chain([first_chunk], later_chunks):
                last_line_number = chunk.line_numbers[-1]
                for line_number, line in chunk.iter_lines():
                    is_at_chunk_end = line_number == last_line_number
                    yield line

        first_line_number = first_chunk.line_numbers.start
        for row in _parse_rows(
            first_chunk.file, iter_lines(), self.delimiter, first_line_number, self.is_single_quoted
        ):
            yield row
            if is_at_chunk_end:
                return


def _parse_rows(
    file: InputFile,
    lines: Iterator[str],
    delimiter: str,
    first_line_number: int,
    is_single_quoted: bool,
) -> Iterator[NumberedRow]:
    if delimiter in "\t ":
        lines = map(_convert_backslash_escapes, lines)
    if delimiter == "\t":  # Most TSV files have no quoting, even for a word such as `"`.
        lines = map(_escape_literal_quotes, lines)
    elif delimiter == " ":
        lines = (line.strip(SEPARATOR_WHITESPACE) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    row_number, has_escaped_formulas = first_line_number, _has_escaped_formulas(file)
    try:
        for cells in reader:
            line_count = first_line_number + reader.line_num - row_number
            if line_count > 1 and _has_merged_rows(cells, delimiter, line_count):
                raise csv.Error(
                    "a quotation mark is not closed within its cell. Remove it, or enclose the "
                    'cell in quotation marks and write it as ""'
                )
            if is_single_quoted:
                cells = list(map(_unquote_cell, cells))
            if has_escaped_formulas:
                cells[:1] = map(unescape_formula, cells[:1])
            yield row_number, cells
            row_number += line_count
    except csv.Error as error:
        raise InputError(f"{file}, row {row_number:,}: {error}.") from None


def _unquote_cell(cell: str) -> str:
    return strip_single_quotes(cell.strip(SEPARATOR_WHITESPACE)).strip(SEPARATOR_WHITESPACE)


def _has_merged_rows(cells: list[str], delimiter: str, line_count: int) -> bool:
    """Test whether a stray quotation mark, and not a multi-line cell, joined `line_count` lines."""
    multiline_cells = [cell for cell in cells if "\n" in cell]
    if all(map(is_vector_cell, multiline_cells)):  # NumPy wraps an array's text.
        return False
    if line_count > _MAX_LINES_PER_ROW or len(cells) == 1:
        return True
    if delimiter in "\t ":
        return any(delimiter in cell for cell in multiline_cells)
    # Unlike a delimiter, a comma or semicolon in prose is followed by a space.
    lines = delimiter.join(cells).replace(f"{delimiter} ", "").split("\n")
    return min((line.count(delimiter) for line in lines if line), default=0) >= len(cells) - 1


def _has_row_without_text(columns: list[list[str]]) -> bool:
    return not (any(map(all, columns)) or all(map(any, zip(*columns, strict=True))))


def _has_escaped_formulas(file: InputFile) -> bool:
    """Return whether `export` may have escaped the words in the file's first column."""
    return file.suffix == ".csv"


def _strip_rows(rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
    """Strip each cell, and drop the rows that are then empty."""
    stripped_rows = (
        (row_number, [cell.strip(SEPARATOR_WHITESPACE) for cell in cells])
        for row_number, cells in rows
    )
    return (row for row in stripped_rows if any(row[1]))


def _is_text_line(line: str) -> bool:
    """Test whether under half the fields of `line` are numerals, whatever its delimiter is."""
    fields = re.findall(rf"[^\s{_DELIMITERS}]+", line)
    return not fields or 2 * sum(map(is_numeral, fields)) < len(fields)


def _infer_delimiter(sample_lines: list[str], delimiters: str) -> str | None:
    """Return the first delimiter that most lines contain outside quotes."""
    text = _QUOTED_VECTOR_PATTERN.sub("q", "".join(sample_lines))  # It may span several lines.
    lines = [line for line in text.split("\n") if line.strip()]
    body_lines = [
        re.sub(r'"[^"\t]*"', "q", line.strip(SEPARATOR_WHITESPACE))
        for line in lines[len(lines) // 3 :]  # The first lines may be titles.
    ]
    for delimiter in delimiters:
        if 2 * sum(delimiter in line for line in body_lines) > len(body_lines):
            return delimiter
    return None


def _convert_backslash_escapes(line: str) -> str:
    """Double each quotation mark that R's `write.table` escaped with a backslash."""
    if '\\"' not in line:
        return line
    return _BACKSLASH_QUOTED_PATTERN.sub(lambda match: match[0].replace('\\"', '""'), line)


def _escape_literal_quotes(line: str) -> str:
    """Quote each cell of a TSV line that starts with a quotation mark but is not a quoted cell."""
    return _TSV_CELL_PATTERN.sub(_quote_literal_cell, line) if '"' in line else line


def _quote_literal_cell(match: re.Match[str]) -> str:
    return '"' + match["literal"].replace('"', '""') + '"' if match["literal"] else match[0]
