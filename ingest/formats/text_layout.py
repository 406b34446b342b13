"""Infer the layout of a text file from its first lines: a table, or vectors and their words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import Self

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import SEPARATOR_WHITESPACE, InputFile, LineReader
from wordstrata.ingest.io.number_parser import is_number_like, is_numeral
from wordstrata.ingest.io.single_quotes import has_single_quotes
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.text_table import TextTable

HEADER_PATTERN = re.compile(r"([0-9]{1,12})[ \t]+([0-9]{1,12})")
"""The first line of a word2vec file: the word count and the dimensions."""
QUOTED_WORD_PATTERN = re.compile(r'"((?:[^"\\]|\\"?|"")*)"')
"""A word as R or pandas quotes it. GloVe's tokens `"` and `"the` do not match."""

type NumberedLine = tuple[int, str]
"""A line's one-based number, and its text without trailing whitespace."""

_SAMPLE_LINE_COUNT = 50
_SEPARATOR_PATTERN = re.compile(r"[ \t]+")
_DELIMITED_LINE_START_PATTERN = re.compile(r"[^\s,;]*[^\d\s,;][,;] ?(?P<cell>\S+)")
_DELIMITED_LINE_END_PATTERN = re.compile(r'[,;|] *"?[-+.,\deE]+"?[;|]*$|[,;][^,;]*[^\d.,;]$')
_TWO_COLUMNS_PATTERN = re.compile(r'\d+ .+|"[^"]*" .+')  # A row number or name, and then a word.
_INDEX_NAME_PATTERN = re.compile(r"index|id|key|label|text|vocab(ulary)?", re.IGNORECASE)
_FRACTION_PATTERN = re.compile(r"[-+]?\d*([.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+)")


@dataclass(frozen=True, eq=False)
class VectorSample:
    """The first lines of a file that has a word and its space-separated values on each line.

    Attributes
    ----------
    file
        The file.
    header
        The word count and the dimensions that the first line declares, or None.
    lines
        The first lines below any header that are not blank.
    """

    file: InputFile
    header: tuple[int, int] | None
    lines: list[NumberedLine]

    @classmethod
    def from_reader(cls, line_reader: LineReader) -> Self:
        """Consume the first lines of `line_reader`, or raise `InputError` if one is not text."""
        lines = iter_data_lines(enumerate(line_reader, 1))
        first_lines = list(islice(lines, 1))
        header = _parse_header(first_lines[0][1]) if first_lines else None
        data_lines = chain([] if header else first_lines, lines)
        sample = cls(line_reader.file, header, list(islice(data_lines, _SAMPLE_LINE_COUNT)))
        first_fields = sample.fields[0] if sample.lines and not header else []
        if are_row_numbers(first_fields) and 1 < len(first_fields) == sample.dimensions:
            return replace(sample, lines=sample.lines[1:])  # pandas' header, for an unnamed index.
        return sample

    @cached_property
    def fields(self) -> list[list[str]]:
        """The fields of each line."""
        return [split_fields(line) for _, line in self.lines]

    @cached_property
    def dimensions(self) -> int:
        """The declared number of values per line, or else the modal one, or 0 without lines."""
        if self.header:
            return self.header[1]
        line_counts = Counter(
            len(list(takewhile(is_number_like, fields[:0:-1]))) for fields in self.fields
        )
        return max(line_counts, key=lambda count: (line_counts[count], count), default=0)

    @cached_property
    def words(self) -> list[str]:
        """The text before the values of each line."""
        return [" ".join(fields[: -self.dimensions or None]) for fields in self.fields]

    @cached_property
    def has_quoted_words(self) -> bool:
        """Whether most words are enclosed in quotation marks, as R's `write.table` writes them."""
        return 2 * sum(map(bool, map(QUOTED_WORD_PATTERN.fullmatch, self.words))) > len(self.words)

    @cached_property
    def has_single_quoted_words(self) -> bool:
        """Whether most words are single-quoted. The tools that write a header never quote."""
        return not self.header and has_single_quotes(self.words)

    def validate_layout(self) -> None:
        """Check that the lines have words and vectors, and that the first cannot be a header.

        Raises
        ------
        InputError
            If they do not.
        """
        requirement = f"{self.file} must have a word and its numbers on each line"
        if not self.dimensions and not self.lines:
            raise EmptySourceError(f"{requirement}, but is empty.")
        if len(self.lines) == 1 and not self.header and is_lone_header(self.fields[0]):
            raise EmptySourceError(f"{requirement}, but has only a header.")
        if not self.dimensions:
            raise InputError(
                f"{requirement}, but starts with {self.lines[0][1][:40]!r}. For a word list, pass "
                "`prototypes` (--prototypes), `glosses` (--glosses) or `encoder` (--encoder)."
            )
        if self._lacks_words():
            raise InputError(
                f"{requirement}, but has only numbers, as in {self.lines[-1][1].strip()[:40]!r}. "
                + (
                    "Delete line 1, and list the word of each row with `row_words` (--row-words)."
                    if self.header
                    else "List the word of each row with `row_words` (--row-words), or, if the "
                    "first numerals are the words, set `word_column` (--word-column) to 1."
                )
            )
        if self._may_have_numbered_header():
            raise InputError(
                f"{self.file}: the first line, {self.lines[0][1][:40]!r}, could be a header or a "
                f"word with its vector. For a header, set `word_column` (--word-column) to "
                f"{self.words[0][:40]!r}. For a vector, write its values with decimal points."
            )

    def _lacks_words(self) -> bool:
        if self.header:
            return bool(self.fields) and all(
                len(fields) == self.dimensions and is_numeral(fields[0]) for fields in self.fields
            )
        if self.has_quoted_words:
            return are_row_numbers([word.strip('"') for word in self.words])
        rows = [fields for fields in self.fields if is_number_like(fields[-1])]
        first_fields = [fields[0] for fields in rows]
        if not (all(map(is_number_like, chain(*rows))) and any(map(is_numeral, first_fields))):
            return False
        if (
            all(map(str.isdecimal, first_fields))
            and len(set(first_fields)) == len(rows)
            and (len(rows) == 1 or not are_row_numbers(first_fields))
            and _are_fractions(rows)
        ):
            return False  # Years or ids, whose format distinguishes them from the values.
        # A sorted vocabulary can start with more numerals than the sample has lines.
        later_lines = islice(self.file.iter_nonblank_lines(), len(self.lines), None)
        return all(is_number_like(split_fields(line[:100])[0]) for _, line in later_lines)

    def _may_have_numbered_header(self) -> bool:
        """Test for `label 0 1 2`, where `label` is not a known heading of words."""
        if self.header or len(self.fields) < 2:
            return False
        label, *values = self.fields[0]
        return values == list(map(str, range(self.dimensions))) and bool(
            _INDEX_NAME_PATTERN.fullmatch(label)
            or (self.dimensions > 2 and _are_fractions(self.fields[1:]))
        )


def is_table_file(file: InputFile, _row_filter: RowFilter, options: ReadOptions) -> bool:
    """Determine whether a file whose suffix denotes no format is a table or a vector file.

    Parameters
    ----------
    file
        The file.
    options
        The options. Any column option makes the file a table.

    Returns
    -------
    bool
        Whether most lines have a delimiter other than spaces, or there is a row of headings or a
        second column of text.

    Raises
    ------
    InputError
        If the file cannot be read as text.
    """
    if not options.column_options.is_default:
        return True
    lenient_file = replace(file, allows_undecodable_bytes=True)
    _, first_line = next(lenient_file.iter_nonblank_lines(), (0, ""))
    if not first_line or _parse_header(first_line):
        return False
    sample = VectorSample.from_reader(LineReader(lenient_file))
    body_lines = sample.lines[len(sample.lines) // 3 :]  # The first lines may be titles.
    if 2 * sum(_is_delimited(line.lstrip(SEPARATOR_WHITESPACE)) for _, line in body_lines) > len(
        body_lines
    ):
        return True
    if len(sample.lines) < 2:
        return False
    if (
        _TWO_COLUMNS_PATTERN.fullmatch(" ".join(sample.fields[0]))
        and sample.dimensions
        and all(map(_TWO_COLUMNS_PATTERN.fullmatch, sample.words))
    ):
        return True
    has_fractions = any(map(_FRACTION_PATTERN.fullmatch, sample.fields[0][1:]))
    return not has_fractions and sample.dimensions > 0 and _has_headings(file)


def iter_data_lines(numbered_lines: Iterable[tuple[int, str]]) -> Iterator[NumberedLine]:
    """Yield the lines that are not blank, with their indentation, which marks a blank word."""
    for line_number, line in numbered_lines:
        if stripped_line := line.rstrip(SEPARATOR_WHITESPACE):
            yield line_number, stripped_line


def split_fields(line: str) -> list[str]:
    """Split `line` at runs of spaces and tabs."""
    return _SEPARATOR_PATTERN.split(line.strip(SEPARATOR_WHITESPACE))


def are_row_numbers(cells: list[str]) -> bool:
    """Return whether `cells` are the consecutive integers from 0 or 1."""
    return any(cells == list(map(str, range(start, start + len(cells)))) for start in (0, 1))


def is_lone_header(cells: list[str]) -> bool:
    """Return whether the `cells` of a file's only row are headings, and not a word's features."""
    label, *headings = (cell.strip('"') for cell in cells)
    if not label or WORD_HEADING_PATTERN.fullmatch(label) or _INDEX_NAME_PATTERN.fullmatch(label):
        return bool(headings) and (are_row_numbers(headings) or not any(map(is_numeral, headings)))
    names = [label, *headings]  # pandas and R write no heading for the words.
    return len(names) > 2 and are_row_numbers([name.removeprefix("V") for name in names])


def _parse_header(line: str) -> tuple[int, int] | None:
    """Return the counts in a word2vec header. `0 1` and `1 0` are column numbers or values."""
    match = HEADER_PATTERN.fullmatch(line.lstrip(SEPARATOR_WHITESPACE))
    is_header = match and set(match.groups()) != {"0", "1"}
    return (int(match[1]), int(match[2])) if match and is_header else None


def _are_fractions(rows: list[list[str]]) -> bool:
    """Return whether every field after the first of each row has a fractional part."""
    return all(_FRACTION_PATTERN.fullmatch(field) for fields in rows for field in fields[1:])


def _is_delimited(line: str) -> bool:
    if "\t" in line:  # Only `owl<TAB>0.1 0.2` is a word and its vector.
        values = line.partition("\t")[2].strip()
        return "\t" in values or " " not in values or not all(map(is_number_like, values.split()))
    last_fields = split_fields(line[-100:])[-2:]
    if match := _DELIMITED_LINE_START_PATTERN.match(line):  # `a,b 0.1 0.2` has a comma in its word.
        starts_with_value = _FRACTION_PATTERN.fullmatch(match["cell"].lstrip('"['))
        if starts_with_value or not all(map(_FRACTION_PATTERN.fullmatch, last_fields)):
            return True
    if len(last_fields) == 2 and all(map(is_numeral, last_fields)) and last_fields[0][-1] != ",":
        return False
    return bool(_DELIMITED_LINE_END_PATTERN.search(line[-100:]))


def _has_headings(file: InputFile) -> bool:
    """Apply the header rule of tables to a file that is separated by spaces."""
    try:
        table = TextTable.from_file(file)
    except InputError:  # A vector file need not be a valid table: it may have the word `"`.
        return False
    return table.has_header and table.row_reader.delimiter == " "
