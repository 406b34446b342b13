"""Read a matrix and its labels from rows of text cells, or from a numeric DataFrame."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import normalize_unicode
from wordstrata.ingest.benchmarks.labelled_array import (
    MAX_CELL_COUNT,
    CellLimitError,
    LabelledArray,
    create_matrix_size_error,
)
from wordstrata.ingest.benchmarks.rows import SourceRows
from wordstrata.ingest.io.number_parser import NumberParser, is_missing_number, is_text
from wordstrata.ingest.summary_rows import find_summary_rows, find_total_columns
from wordstrata.ingest.tabular.column_types import is_mostly_text
from wordstrata.ingest.tabular.headings import ID_HEADING_PATTERN, WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.row_reader import NumberedRow

_DECIMAL_MARK_SAMPLE_SIZE = 10_000
_DASHES = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}"})
# The prefix and first number of the labels that pandas and R give an unlabelled matrix.
_DEFAULT_LABEL_STYLES = (("", 0), ("", 1), ("V", 1))


def read_matrix_rows(source: SourceRows) -> LabelledArray:
    """Read a matrix from a table.

    Parameters
    ----------
    source
        The rows. They may have a header of words, a first column of words, or both, and may end at
        the diagonal.

    Returns
    -------
    LabelledArray
        The values, with the words of the rows, or else of a square matrix's columns.

    Raises
    ------
    InputError
        If a value is not a number, the labels are inconsistent, or the matrix is too large.
    """
    rows = _drop_preamble(source.rows)
    first_cells, body_row_count = rows[0][1], len(rows) - 1
    has_default_header = _is_default_header(first_cells, body_row_count)
    has_header = has_default_header or any(
        map(is_text, set(first_cells[1:] or first_cells) - _DASHES)
    )
    has_header = has_header or (bool(source.has_header) and body_row_count > 0)
    header, rows = (first_cells, rows[1:]) if has_header else ([], rows)
    if not rows:
        raise InputError(f"{source.name} has a header, and no rows below it.")
    if len(header) == len(rows[0][1]) - 1:  # R writes no heading for its row names.
        header = ["", *header]
    if _has_row_numbers(header, rows):
        header, rows = header[1:], _drop_first_column(rows)
    row_words = [normalize_unicode(cells[0]) for _, cells in rows]
    if any(map(is_text, set(row_words) - _DASHES)):
        rows = _drop_first_column(rows)
    else:
        row_words = []
    values = _parse_values(source.name, rows, "," if source.delimiter == ";" else None)
    column_words = [] if has_default_header else _get_column_words(header, values.shape[1])
    return _build_array(source.name, values, row_words, column_words)


def read_matrix_frame(source: str, frame: pd.DataFrame) -> LabelledArray:
    """Read a `frame` of numbers as `read_matrix_rows` would, without converting it to text."""
    row_words, column_words = (
        [normalize_unicode(str(label)) for label in labels] for labels in frame.axes
    )
    return _build_array(
        source,
        frame.to_numpy(np.float64, na_value=np.nan),
        row_words if any(map(is_text, row_words)) else [],
        [] if _are_default_labels(column_words) else column_words,
    )


def _drop_preamble(rows: list[NumberedRow]) -> list[NumberedRow]:
    """Drop titles, and word2vec's line of the counts of words and dimensions."""
    last_cells = rows[-1][1]
    if rows[0][1] == [str(len(rows) - 1), str(len(last_cells) - 1)] and len(last_cells) > 2:
        return rows[1:]
    for index, (_, cells) in enumerate(rows):
        # The first row of a lower triangle has a word and no value, but its neighbour is as short.
        is_title = is_text(cells[0]) and not any(cells[1:]) and len(last_cells) > 1
        if not is_title or sum(map(bool, rows[min(index + 1, len(rows) - 1)][1])) == 2:
            return rows[index:]
    return rows


def _drop_first_column(rows: list[NumberedRow]) -> list[NumberedRow]:
    return [(row_number, cells[1:]) for row_number, cells in rows]


def _are_default_labels(labels: Sequence[str]) -> bool:
    return len(labels) > 1 and any(
        all(label == f"{prefix}{number}" for number, label in enumerate(labels, start))
        for prefix, start in _DEFAULT_LABEL_STYLES
    )


def _is_default_header(cells: list[str], body_row_count: int) -> bool:
    """Return whether `cells` only number the columns, after an optional corner cell."""
    has_corner = not cells[0] or bool(WORD_HEADING_PATTERN.fullmatch(cells[0]))
    labels = cells[has_corner:]
    # The first row of a matrix without a header may be 0, 1, 2 too.
    could_be_data = bool(cells[0]) and len(labels) == body_row_count + 1
    return body_row_count > 2 and _are_default_labels(labels) and not could_be_data


def _has_row_numbers(header: list[str], rows: list[NumberedRow]) -> bool:
    """Return whether the first column holds row numbers instead of values."""
    first_cells = [cells[0] for _, cells in rows]
    if not all(map(str.isdecimal, first_cells)):
        return False
    precedes_words = is_mostly_text([cells[1] for _, cells in rows if len(cells) > 1])
    return precedes_words or any(
        not heading or ID_HEADING_PATTERN.fullmatch(heading) for heading in header[:1]
    )


def _build_array(
    source: str, values: Float64Array, row_words: list[str], column_words: list[str]
) -> LabelledArray:
    """Label a matrix, without any final rows of statistics and any columns of totals."""
    row_indices, columns = [], []
    # In a matrix of distances, `mean` or `total` is a word, even if its values are near the means.
    has_distances = values.shape[0] == values.shape[1] and set(column_words) <= set(row_words)
    if row_words and not has_distances:
        row_indices = find_summary_rows(row_words, values)
        if len(column_words) == values.shape[1]:
            columns = find_total_columns(column_words, np.nan_to_num(values))
    labels = [row_words[index] for index in row_indices[::-1]]
    headings = [column_words[column] for column in columns]
    if not (labels or headings):
        return _label_matrix(source, values, row_words, column_words)
    array = _label_matrix(
        source,
        np.delete(np.delete(values, row_indices, 0), columns, 1),
        row_words[: len(row_words) - len(labels)],
        [word for word in column_words if word not in headings],
    )
    notes = [f"Ignored the row {label!r} as a statistic of the other rows." for label in labels]
    notes += [f"Ignored the column {heading!r} as a total." for heading in headings]
    return array._replace(notes=tuple(notes))


def _label_matrix(
    source: str, values: Float64Array, row_words: list[str], column_words: list[str]
) -> LabelledArray:
    """Choose the words, and put the columns of a square matrix in the order of its rows."""
    row_word_set = set(row_words)
    unmatched_words = [word for word in column_words if word not in row_word_set]
    if values.shape[0] != values.shape[1]:
        if 2 * len(unmatched_words) < len(column_words):
            raise InputError(
                f"{source} has {len(row_words):,} rows, but {len(column_words):,} columns for the "
                "same words. A matrix of distances must have one row and one column for each word."
            )
        id_columns = [
            column
            for column, heading in enumerate(column_words)
            if ID_HEADING_PATTERN.fullmatch(heading) and len(column_words) == values.shape[1]
        ]
        return LabelledArray([np.delete(values, id_columns, 1)], row_words, "all numeric columns")
    if not row_words:
        return LabelledArray([values], column_words, "all columns")
    # R prints a `dist` object without the first word's row and the last word's column.
    if len(row_words) > 1 and column_words[1:] == row_words[:-1] and unmatched_words:
        values = np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan)
        row_words = [column_words[0], *row_words]
    elif sorted(column_words) == sorted(row_words):
        column_by_word = {word: index for index, word in enumerate(column_words)}
        values = values[:, [column_by_word[word] for word in row_words]]
    # A header that shares no word with the rows labels the columns in another way.
    elif 0 < len(unmatched_words) < len(column_words):
        raise InputError(
            f"{source} has columns for {format_truncated_list(unmatched_words)}, but no such rows."
        )
    return LabelledArray([values], row_words, "all numeric columns")


def _get_column_words(header: list[str], word_count: int) -> list[str]:
    """Drop the corner cell and any trailing empty cells of a header."""
    end = max((index + 1 for index, cell in enumerate(header) if cell), default=0)
    return list(map(normalize_unicode, header[:end][-word_count:])) if word_count > 1 else []


def _parse_values(
    source: str, rows: list[NumberedRow], default_decimal_mark: str | None
) -> Float64Array:
    """Parse rows without labels into a matrix, in which short rows are padded with NaN."""
    columns_by_row = [
        [
            column
            for column, cell in enumerate(cells)
            if cell[-1:].isdigit() or not (is_missing_number(cell) or cell in _DASHES)
        ]
        for _, cells in rows
    ]
    row_lengths = [len(cells) for _, cells in rows]
    column_count = 1 + max((columns[-1] for columns in columns_by_row if columns), default=0)
    if column_count == len(rows) - 1 > 1 and not columns_by_row[0]:
        column_count += 1  # A lower triangle without its diagonal.
    if row_lengths != sorted(row_lengths):
        row_number = rows[row_lengths.index(min(row_lengths))][0]
        raise InputError(
            f"{source}, row {row_number:,} has {min(row_lengths):,} values, but the longest row "
            f"has {max(row_lengths):,}."
        )
    if len(rows) * column_count > MAX_CELL_COUNT:
        raise CellLimitError(str(create_matrix_size_error(source)))
    all_cells = (cell for _, cells in rows for cell in cells)
    parser = NumberParser.from_sample(
        islice(all_cells, _DECIMAL_MARK_SAMPLE_SIZE), default_decimal_mark
    )
    values = np.full((len(rows), column_count), np.nan)
    for row_values, (row_number, cells), columns in zip(values, rows, columns_by_row, strict=True):
        row_values[columns] = parser.parse_cells(
            [cells[column] for column in columns], partial(_describe_cell, source, row_number)
        )
    return values


def _describe_cell(source: str, row_number: int, _cell_index: int) -> str:
    return f"{source}, row {row_number:,}"
