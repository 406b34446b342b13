"""Classify a table's columns as text, measurements or identifiers, from their first cells."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from wordstrata.ingest.io.number_parser import is_missing_number, is_numeral, is_text
from wordstrata.ingest.tabular.headings import (
    COUNTER_HEADING_PATTERN,
    ID_HEADING_PATTERN,
    PARTICIPANT_HEADING_PATTERN,
    WORD_HEADING_PATTERN,
)
from wordstrata.ingest.tabular.vector_cells import is_vector_cell

NUMERAL_BY_BOOLEAN = {"true": "1", "yes": "1", "x": "1", "false": "0", "no": "0"}
"""The number that each lower-case truth value denotes in a feature column."""

_DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e"  # Pasted with text, and invisible.
_MAX_LEADING_ID_COLUMNS = 3
_MAX_ID_LENGTH = 40
_MIN_SHUFFLED_ID_COUNT = 20
_FILE_NAME_PATTERN = re.compile(r".+\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp[34])", re.IGNORECASE)


class ColumnTypes(NamedTuple):
    """The indices of a table's columns, by type.

    Attributes
    ----------
    used_columns
        The columns that have a heading or a value. An unheaded column of notes has no other type.
    text_columns
        The columns of words and labels.
    numeric_columns
        The columns of measurements.
    id_columns
        The columns of integer identifiers.
    """

    used_columns: list[int]
    text_columns: list[int]
    numeric_columns: list[int]
    id_columns: list[int]


def classify_columns(
    header: Sequence[str] | None, sample_columns: Sequence[Sequence[str]]
) -> ColumnTypes:
    """Infer the type of each column of text cells.

    Parameters
    ----------
    header
        Each column's heading, or None if the table has no header.
    sample_columns
        Each column's cells in the first data rows.

    Returns
    -------
    ColumnTypes
        The types. A table that has only numbers has no text column.
    """
    headings = header or [""] * len(sample_columns)
    used_columns = [
        column for column, cells in enumerate(sample_columns) if headings[column] or any(cells)
    ]
    data_columns = [
        column
        for column in used_columns
        if not header or headings[column] or not is_mostly_empty(sample_columns[column])
    ]
    text_columns = [
        column
        for column in data_columns
        if _is_labelled_word_column(column, headings[column], sample_columns[column])
        or is_mostly_text(sample_columns[column])
    ]
    if not text_columns:  # Most words may be numerals, punctuation or placeholders such as `null`.
        text_columns = [
            column for column in data_columns[:1] if _may_contain_words(sample_columns[column])
        ]
    other_columns = sorted(set(data_columns) - set(text_columns))
    id_columns = find_id_columns(header, sample_columns.__getitem__, text_columns, other_columns)
    numeric_columns = sorted(set(other_columns) - set(id_columns))
    return ColumnTypes(used_columns, text_columns, numeric_columns, id_columns)


def find_id_columns(
    header: Sequence[str] | None,
    get_sample: Callable[[int], Sequence[str]],
    text_columns: Sequence[int],
    candidates: Sequence[int],
    first_text_column: int | None = None,
) -> list[int]:
    """Apply `is_id_column` to some columns of a table.

    Parameters
    ----------
    header
        Each column's heading, or None if the table has no header.
    get_sample
        Maps a column's index to its cells in the first data rows.
    text_columns
        The indices of the columns of words and labels.
    candidates
        The indices of the columns to test, in ascending order.
    first_text_column
        The index before which row numbers may appear. By default, the least of `text_columns`.

    Returns
    -------
    list of int
        The candidates that are identifiers.
    """
    labelled_columns = [
        column
        for column in text_columns
        if header and WORD_HEADING_PATTERN.fullmatch(header[column])
    ]
    has_repeated_words = any(
        has_duplicates(get_sample(column)) for column in labelled_columns or text_columns[:1]
    )
    if first_text_column is None:
        first_text_column = min(text_columns, default=0)
    leading_column_count = min(first_text_column, _MAX_LEADING_ID_COLUMNS)
    return [
        column
        for column in candidates
        if (column < leading_column_count or (header and _has_id_heading(header[column])))
        and is_id_column(
            header[column] if header else None,
            get_sample(column),
            precedes_words=column < leading_column_count,
            precedes_numbers=first_text_column < candidates[-1],
            has_repeated_words=has_repeated_words,
        )
    ]


def is_id_column(
    heading: str | None,
    cells: Sequence[str],
    *,
    precedes_words: bool,
    has_repeated_words: bool,
    precedes_numbers: bool = True,
) -> bool:
    """Test for integers that identify rows, participants or pictures, and measure nothing.

    Parameters
    ----------
    heading
        The column's heading, or None if the table has no header.
    cells
        Its cells in the first data rows.
    precedes_words
        Whether it is to the left of every text column, where R and pandas write row numbers.
    has_repeated_words
        Whether a word has several rows, so that the numbers of its observations may repeat too.
    precedes_numbers
        Whether the table has a numeric column to the right of its first text column.

    Returns
    -------
    bool
        Whether the heading or the values show that the column is an identifier.
    """
    has_id_heading = heading is not None and _has_id_heading(heading)
    if not (has_id_heading or precedes_words):
        return False
    numerals = [cell.strip(_DIRECTION_MARKS) for cell in cells if not is_missing_number(cell)]
    if has_id_heading:  # pandas converts integers to floats if one is missing.
        numerals = [cell.removesuffix(".0") for cell in numerals]
    if not numerals or not all(
        cell.isdecimal() and len(cell) < _MAX_ID_LENGTH for cell in numerals
    ):
        return False
    values = list(map(int, numerals))
    is_distinct = not has_duplicates(numerals)
    steps = {second - first for first, second in pairwise(values)}
    if heading and PARTICIPANT_HEADING_PATTERN.fullmatch(heading):
        # If the rows are sorted by participant, no word may repeat in the sample.
        is_numbering = steps <= {0, 1} and (values[0] > 0 or is_distinct)
        is_row_id = is_distinct and heading.lower() == "id"
        return has_repeated_words or precedes_words or is_numbering or is_row_id
    if ID_HEADING_PATTERN.fullmatch(heading or ""):  # `has_id` may be a binary feature.
        return is_distinct or has_repeated_words or set(values) != {0, 1}
    if has_id_heading:
        return is_distinct or (has_repeated_words if heading else precedes_words)
    if steps == {1} and values[0] <= 1 and len(values) > 2:
        return True
    is_ordered = min(steps, default=1) > 0
    return (
        is_distinct
        and precedes_numbers
        and (heading is None or is_ordered or len(values) >= _MIN_SHUFFLED_ID_COUNT)
    )


def is_label_id_column(heading: str, cells: Sequence[str]) -> bool:
    """Return whether a text column's `heading` or `cells` denote identifiers or file names."""
    return bool(heading and _has_id_heading(heading)) or all(
        map(_FILE_NAME_PATTERN.fullmatch, cells)
    )


def is_mostly_text(cells: Sequence[str]) -> bool:
    """Return whether more of `cells` are text than are numerals or vectors."""
    if not any(map(str.isalpha, set("".join(cells)))):
        return False
    text_count = sum(is_text(cell) and not is_vector_cell(cell) for cell in cells)
    return text_count > 0 and text_count > sum(map(is_numeric_cell, cells))


def is_boolean_column(cells: Sequence[str]) -> bool:
    """Return whether `cells` have truth values such as `TRUE` or `x`, and no other value."""
    values = {cell.lower() for cell in set(cells) if not is_missing_number(cell)}
    return bool(values) and values <= NUMERAL_BY_BOOLEAN.keys()


def is_mostly_empty(cells: Sequence[str]) -> bool:
    """Return whether more than half of `cells` are empty."""
    return 2 * sum(map(bool, cells)) < len(cells)


def is_numeric_cell(cell: str) -> bool:
    """Return whether `cell` is written as a number or as a vector."""
    return is_numeral(cell) or is_vector_cell(cell)


def has_duplicates(cells: Sequence[str]) -> bool:
    """Return whether any value occurs twice in `cells`."""
    return len(set(cells)) < len(cells)


def _has_id_heading(heading: str) -> bool:
    return not heading or bool(
        ID_HEADING_PATTERN.fullmatch(heading) or COUNTER_HEADING_PATTERN.fullmatch(heading)
    )


def _is_labelled_word_column(column: int, heading: str, cells: Sequence[str]) -> bool:
    """Test for a heading such as `word`. Above numerals, it counts only in the first column."""
    return bool(WORD_HEADING_PATTERN.fullmatch(heading)) and (
        column == 0 or any(map(is_text, cells))
    )


def _may_contain_words(cells: Sequence[str]) -> bool:
    return any(cells) and (
        not any(map(is_numeric_cell, cells))
        or any(is_text(cell) and not is_vector_cell(cell) for cell in cells)
    )
