"""A table of judgements, held in memory, with its header and the types of its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import dropwhile, zip_longest
from typing import Self, override

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.rows import SourceRows, convert_to_rows, read_file_rows
from wordstrata.ingest.benchmarks.sources import NamedSource
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import (
    NumberParser,
    is_numeral,
    is_spreadsheet_error,
    is_text,
)
from wordstrata.ingest.tabular.base import SAMPLE_ROW_COUNT, SampledColumns
from wordstrata.ingest.tabular.column_types import classify_columns, is_mostly_text
from wordstrata.ingest.tabular.header_detection import find_table_start, sample_body_columns
from wordstrata.ingest.tabular.headings import CATEGORY_HEADING_PATTERN, WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.row_reader import NumberedRow
from wordstrata.ingest.tabular.text_table import create_number_parser

PAIR_HEADING_PATTERN = re.compile(
    rf"(w|stim(ulus)?|{WORD_HEADING_PATTERN.pattern})[ _.]?[12ab]", re.IGNORECASE
)
"""The headings of the first and second word of a pair, such as `word1` and `Word 2`."""

_INDEX_HEADING_PATTERN = re.compile(
    rf"|index|level_\d|{WORD_HEADING_PATTERN.pattern}|{PAIR_HEADING_PATTERN.pattern}"
    rf"|{CATEGORY_HEADING_PATTERN.pattern}",
    re.IGNORECASE,
)
_TYPE_SAMPLE_SIZE = 1_000
_MAX_PADDED_CELL_COUNT = 50_000_000
_HEADER_SEARCH_ROW_COUNT = 10
_FRACTION_PATTERN = re.compile(r"[-+]?\d*[.,]\d+")


@dataclass(frozen=True, eq=False, kw_only=True)
class JudgementTable(SampledColumns):
    """All rows of a table, as columns of text cells. Short rows are padded with empty cells.

    Attributes
    ----------
    has_header
        Whether the source has a header.
    delimiter
        The character between cells, or "" if the source is not delimited text.
    columns
        The cells of each column.
    row_numbers
        Each row's one-based position in the source.
    row_lengths
        Each row's number of cells before it was padded.
    text_columns, numeric_columns, id_columns
        The indices of the columns of words and labels, of measurements, and of integer identifiers.
    notes
        A sentence for each title that was ignored.
    number_parser
        The parser for the source's decimal mark.
    """

    has_header: bool
    delimiter: str
    columns: list[tuple[str, ...]]
    row_numbers: list[int]
    row_lengths: list[int]
    text_columns: list[int]
    numeric_columns: list[int]
    id_columns: list[int]
    notes: list[str]
    number_parser: NumberParser

    @classmethod
    def from_rows(cls, source: SourceRows, expected_headings: Collection[str] = ()) -> Self:
        """Infer the header and the column types of some rows.

        Parameters
        ----------
        source
            The rows.
        expected_headings
            Headings that the user named. A leading row that contains one is the header.

        Returns
        -------
        JudgementTable
            The table.

        Raises
        ------
        InputError
            If there is no row below the header.
        """
        start_index, has_header = 0, source.has_header
        if has_header is None:
            start_index, has_header = _find_start(source.rows[:SAMPLE_ROW_COUNT], expected_headings)
        header = source.rows[start_index][1] if has_header else []
        # Files that were concatenated repeat their header.
        rows = [row for row in source.rows[start_index + has_header :] if row[1] != header]
        if not rows:
            raise InputError(f"{source.name} has a header, and no rows below it.")
        row_lengths = [len(cells) for _, cells in rows]
        if len(rows) * max(row_lengths) > _MAX_PADDED_CELL_COUNT:
            raise InputError(
                f"{source.name} has over {_MAX_PADDED_CELL_COUNT:,} cells, which is the maximum."
            )
        if has_header and _lacks_row_name_heading(header, rows):
            header = ["", *header]
        headed_columns = list(zip_longest(header, *(cells for _, cells in rows), fillvalue=""))
        header = [re.sub(r"^#\s*(?=\w)", "", cells[0]) for cells in headed_columns]
        columns = [cells[1:] for cells in headed_columns]
        samples = list(map(_sample_cells, columns))
        types = classify_columns(header if has_header else None, samples)
        return cls(
            name=source.name,
            header=header,
            has_header=has_header,
            delimiter=source.delimiter,
            columns=columns,
            row_numbers=[row_number for row_number, _ in rows],
            row_lengths=row_lengths,
            **types._asdict(),
            notes=[
                f"Ignored row {row_number:,} ({next(filter(None, cells))[:40]!r}) as a title."
                for row_number, cells in source.rows[:start_index]
            ],
            number_parser=create_number_parser(
                [samples[column] for column in types.numeric_columns], source.delimiter
            ),
        )

    @override
    def get_sample(self, column: int) -> Sequence[str]:
        return self.columns[column]

    def count_distinct(self, column: int) -> int:
        """Return the number of distinct non-empty cells at index `column`."""
        return len(set(self.columns[column]) - {""})

    def is_filled(self, column: int) -> bool:
        """Return whether most cells at index `column` are not empty."""
        return 2 * self.columns[column].count("") < len(self.row_numbers)

    def list_long_rows(self) -> list[int]:
        """Return the indices of the rows that have a value beyond the most common row length."""
        [(modal_length, _)] = Counter(sorted(self.row_lengths)).most_common(1)
        extra_cells = zip(*self.columns[modal_length:], strict=True)
        return [index for index, cells in enumerate(extra_cells) if any(cells)]

    def read_words(self, column: int) -> list[str]:
        """Return the words at index `column`, with "" for a spreadsheet's error value."""
        word_by_cell = {
            cell: "" if is_spreadsheet_error(cell) else sanitize_word(cell)
            for cell in set(self.columns[column])
        }
        return [word_by_cell[cell] for cell in self.columns[column]]

    def parse_numbers(self, column: int) -> Float64Array:
        """Parse index `column`, with NaN for a missing value, or raise `InputError`."""
        return self.number_parser.parse_cells(
            self.columns[column],
            lambda index: f"{self.describe_row(index)}, {self.describe_column(column)}",
            allow_missing=True,
        )

    def reject_split_decimals(self, column: int) -> None:
        """Raise `InputError` if the delimiter may have split the numbers at index `column`."""
        if self.delimiter != "," or self.header[column + 1 :] != [""]:
            return
        integer_parts, decimals = self.columns[column:]
        is_unexpected_cell = self.has_header or len(set(self.row_lengths)) > 1
        row_indices = [index for index, cell in enumerate(decimals) if cell]
        if (
            is_unexpected_cell
            and row_indices
            and all(
                (integer_parts[index].lstrip("-") + decimals[index]).isdecimal()
                for index in row_indices
            )
        ):
            raise InputError(
                f"{self.describe_row(row_indices[0])} has one cell too many, which may be the "
                "decimals of its rating. Save the file with decimal points, or give every column a "
                "heading."
            )

    def describe_row(self, row_index: int) -> str:
        """Return the location of the row at `row_index`, as in `a.csv, row 3`."""
        return f"{self.name}, row {self.row_numbers[row_index]:,}"


def read_source_rows(
    source: NamedSource, matcher: OptionMatcher, max_cell_count: int | None = None
) -> SourceRows:
    """Read the rows of a file, from the sheet that `matcher` selects, or of a Python object."""
    if isinstance(source.content, InputFile):
        return read_file_rows(source.content, matcher.match_sheet(source.content), max_cell_count)
    return convert_to_rows(source.description, source.content)


def is_default_header(cells: Sequence[str]) -> bool:
    """Return whether `cells` are pandas' headings `0`, `1` and so on, after any of an index."""
    labels = list(dropwhile(_INDEX_HEADING_PATTERN.fullmatch, cells))
    return bool(labels) and labels == list(map(str, range(len(labels))))


def _sample_cells(cells: Sequence[str]) -> Sequence[str]:
    sample = cells[:_TYPE_SAMPLE_SIZE]
    return sample if any(sample) else [*sample, *filter(None, cells)][: 2 * _TYPE_SAMPLE_SIZE]


def _find_start(rows: list[NumberedRow], expected_headings: Collection[str]) -> tuple[int, bool]:
    """Extend `find_table_start` to headers that are shorter than the rows, or end in numbers."""
    if not any(rows[0][1][:-1]) and len(rows[0][1]) == len(rows[-1][1]) > 1:
        return 0, True  # pandas writes no heading for an unnamed index.
    if len(rows) > 1 and len(rows[0][1]) == len(rows[-1][1]) and is_default_header(rows[0][1]):
        return 0, True
    title_count = next((index for index, row in enumerate(rows) if sum(map(bool, row[1])) > 1), 0)
    rows = rows[title_count:]
    body_columns = sample_body_columns(rows)
    first_numeric_columns = [
        column
        for column, cells in enumerate(body_columns)
        if any(map(is_numeral, cells)) and not is_mostly_text(cells)
    ][:1]

    def has_text_above_numbers(cells: list[str]) -> bool:
        return any(
            any(map(is_text, cells[column : column + 1])) for column in first_numeric_columns
        )

    for index, (_, cells) in enumerate(rows[:_HEADER_SEARCH_ROW_COUNT]):
        heading_count = sum(bool(PAIR_HEADING_PATTERN.fullmatch(cell)) for cell in cells)
        if heading_count == 2 and has_text_above_numbers(cells):
            return title_count + index, True
    # A heading that was named for another source may be an ordinary word in this one.
    if any(map(_FRACTION_PATTERN.fullmatch, rows[0][1])):
        expected_headings = ()
    index, has_header = find_table_start(rows, body_columns, expected_headings)
    if index and not has_header and has_text_above_numbers(rows[index - 1][1]):
        return title_count + index - 1, True
    return title_count + index, has_header


def _lacks_row_name_heading(header: list[str], rows: list[NumberedRow]) -> bool:
    """Test for R's header, which omits the row names, unlike one that omits a last column."""
    if any(len(cells) != len(header) + 1 for _, cells in rows):
        return False
    first_cells = [cells[0] for _, cells in rows]
    has_word_heading = any(
        pattern.fullmatch(header[0]) for pattern in (WORD_HEADING_PATTERN, PAIR_HEADING_PATTERN)
    )
    is_heading_of_first_column = has_word_heading and is_mostly_text(first_cells)
    return len(set(first_cells)) == len(rows) and not is_heading_of_first_column
