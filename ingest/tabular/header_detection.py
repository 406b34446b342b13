"""Detect the title rows and the header of a text table."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from wordstrata.ingest.io.number_parser import is_missing_value, is_text
from wordstrata.ingest.tabular.column_types import (
    is_boolean_column,
    is_mostly_empty,
    is_mostly_text,
    is_numeric_cell,
)
from wordstrata.ingest.tabular.headings import (
    CATEGORY_HEADING_PATTERN,
    FEATURE_HEADING_PATTERN,
    SECONDARY_FEATURE_HEADING_PATTERN,
    WORD_HEADING_PATTERN,
)
from wordstrata.ingest.tabular.row_reader import NumberedRow

_FRACTION_PATTERN = re.compile(r"[.,]\d")
_YEAR_PATTERN = re.compile(r"(1\d|20)\d\d")
_KNOWN_HEADING_PATTERNS = (
    WORD_HEADING_PATTERN,
    FEATURE_HEADING_PATTERN,
    SECONDARY_FEATURE_HEADING_PATTERN,
    CATEGORY_HEADING_PATTERN,
)
_MIN_EVIDENCE_ROW_COUNT = 3
_MAX_SINGLETON_FRACTION = 0.05


def sample_body_columns(rows: list[NumberedRow]) -> list[tuple[str, ...]]:
    """Transpose the `rows` of modal width, after the first third, which may be titles."""
    body_rows = [cells for _, cells in rows[(len(rows) + 1) // 3 :]]
    row_count_by_width = Counter(map(len, body_rows))
    modal_width = max(row_count_by_width, key=lambda width: (row_count_by_width[width], width))
    return list(zip(*(cells for cells in body_rows if len(cells) == modal_width), strict=True))


def find_table_start(
    sample_rows: list[NumberedRow],
    body_columns: list[tuple[str, ...]],
    expected_headings: Collection[str],
) -> tuple[int, bool]:
    """Find the first row that is not a title.

    Parameters
    ----------
    sample_rows
        The file's first non-empty rows.
    body_columns
        The cells of each column in the later sample rows, which are assumed to be data.
    expected_headings
        Headings that the user named. A row that contains one is the header.

    Returns
    -------
    start_index : int
        The row's index in `sample_rows`.
    has_header : bool
        Whether that row is a header.
    """
    numeric_columns = {
        column
        for column, cells in enumerate(body_columns)
        if any(map(is_numeric_cell, cells)) and not is_mostly_text(cells)
    }
    used_column_count = sum(
        column in numeric_columns or not is_mostly_empty(cells)
        for column, cells in enumerate(body_columns)
    )
    numeric_samples = [body_columns[column] for column in numeric_columns]
    lower_case_headings = {heading.lower() for heading in expected_headings}
    for index, (_, cells) in enumerate(sample_rows):
        nonempty_cells = [cell for cell in cells if cell]
        value_cells = [cells[column] for column in numeric_columns if column < len(cells)]
        if _is_numeric_header(cells, numeric_samples):
            return index, True
        if len(nonempty_cells) >= max(used_column_count - 1, min(2, used_column_count)):
            if not lower_case_headings.isdisjoint(map(str.lower, nonempty_cells)):
                return index, True
            numeral_count = sum(map(is_numeric_cell, value_cells))
            text_count = sum(is_text(cell) and not is_numeric_cell(cell) for cell in value_cells)
            if text_count != numeral_count:
                return index, text_count > numeral_count
            later_rows = [later_cells for _, later_cells in sample_rows[index + 1 :]]
            if _has_known_heading(cells, later_rows):
                return index, True
            if not numeric_columns and _heads_boolean_columns(cells, body_columns):
                return index, True
            if not numeric_columns:
                return index, _differs_from_text_rows(cells, later_rows)
            # On a tie, `word,size,2020` is a header and `cat,many,2` is not.
            return index, text_count > 0 and (text_count > 1 or not cells[0])
        if any(map(is_numeric_cell, value_cells)):
            return index, False
    return 0, False


def _has_fractions(cells: Iterable[str]) -> bool:
    return any(map(_FRACTION_PATTERN.search, cells))


def _heads_boolean_columns(cells: list[str], body_columns: list[tuple[str, ...]]) -> bool:
    """Test for several cells of other text above columns of truth values."""
    heading_count = sum(
        is_text(cell) and not is_boolean_column([cell]) and is_boolean_column(column_cells)
        for cell, column_cells in zip(cells, body_columns, strict=False)
    )
    return heading_count >= 2


def _has_known_heading(cells: list[str], later_rows: list[list[str]]) -> bool:
    """Test for headings that denote roles. `cat,name` above more rows of `cat` is data."""
    headings = list(filter(None, cells))
    if len(headings) > 1 and all(
        any(pattern.fullmatch(heading) for pattern in _KNOWN_HEADING_PATTERNS)
        for heading in headings
    ):
        return True
    has_role_heading = any(
        WORD_HEADING_PATTERN.fullmatch(heading)
        or FEATURE_HEADING_PATTERN.fullmatch(heading)
        or (len(headings) > 1 and heading.lower() == "category")
        for heading in headings
    )
    return has_role_heading and not _recurs_in_column(cells, later_rows)


def _differs_from_text_rows(cells: list[str], later_rows: list[list[str]]) -> bool:
    """Test whether the shape of a table without numbers shows that `cells` are its header."""
    if (
        sum(map(bool, cells)) < 2
        or len(later_rows) < _MIN_EVIDENCE_ROW_COUNT
        or any(cell and is_missing_value(cell) for cell in cells)
        or _recurs_in_column(cells, later_rows)
    ):
        return False
    columns = [
        [row[column] for row in later_rows if column < len(row) and row[column]]
        for column, cell in enumerate(cells)
        if cell
    ]
    is_only_capitalised_row = all(cell[0].isupper() for cell in cells if cell) and all(
        value[0].islower() for values in columns for value in values
    )
    return is_only_capitalised_row or any(map(_is_grouping_column, columns))


def _is_grouping_column(values: list[str]) -> bool:
    """Test for a column of several groups, in which a value that occurs once is an outlier."""
    counts = list(Counter(values).values())
    return len(counts) > 1 and counts.count(1) <= _MAX_SINGLETON_FRACTION * len(values)


def _recurs_in_column(cells: list[str], later_rows: list[list[str]]) -> bool:
    """Test whether a cell occurs again in its column, other than in a repeat of the whole row."""
    return any(
        cell and cell == later_cell
        for row in later_rows
        if row != cells
        for cell, later_cell in zip(cells, row, strict=False)
    )


def _is_numeric_header(cells: list[str], numeric_samples: Sequence[Sequence[str]]) -> bool:
    """Test for a header of integers, such as pandas' `,0,1,2` or `word,1990,2000`."""
    labels = [cell for cell in cells if cell and not cell.isdecimal()]
    integers = [cell for cell in cells if cell.isdecimal()]
    is_consecutive = any(
        integers == [str(start + offset) for offset in range(len(integers))] for start in (0, 1)
    )
    is_increasing = integers == sorted(set(integers), key=lambda cell: (len(cell), cell))
    has_word_heading = all(map(WORD_HEADING_PATTERN.fullmatch, labels)) and not cells[0].isdecimal()
    are_years = is_increasing and all(map(_YEAR_PATTERN.fullmatch, integers))
    if len(integers) < 2 or not is_increasing:
        return False
    if has_word_heading and (is_consecutive or are_years):
        return True
    if has_word_heading or are_years:
        return any(map(_has_fractions, numeric_samples))
    has_only_fractions = all(
        len(sample) >= 2 and all(map(_FRACTION_PATTERN.search, sample))
        for sample in numeric_samples
    )
    return is_consecutive and (len(integers) >= 8 or (len(integers) > 2 and has_only_fractions))
