"""Read the table columns that become word properties, such as category or concreteness."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport, RoleReport
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.io.number_parser import is_spreadsheet_error
from wordstrata.ingest.limits import validate_word_count, validate_words
from wordstrata.ingest.result import WordAttribute
from wordstrata.ingest.row_filter import RowFilter, RowSelector
from wordstrata.ingest.summary_rows import find_summary_rows
from wordstrata.ingest.tabular.base import InputTable, RowBatch
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.column_roles import resolve_attribute_columns, resolve_word_column
from wordstrata.ingest.tabular.headings import ID_HEADING_PATTERN

_MAX_UNREQUESTED_ATTRIBUTES = 20
_MAX_PROPERTY_NAME_LENGTH = 100
_WORD_PROPERTY_NAME = "text"  # The property of a word's node that stores the word itself.


class AttributeCollector:
    """An accumulator of the distinct values that each word has in some columns.

    Parameters
    ----------
    table
        The table whose batches are added.
    column_by_name
        The index of each attribute's column, by property name.
    is_requested
        Whether the user requested the attributes. Otherwise a column is dropped as soon as a word
        has two different values in it.
    """

    def __init__(
        self, table: InputTable, column_by_name: dict[str, int], *, is_requested: bool
    ) -> None:
        self._table, self._column_by_name, self._is_requested = table, column_by_name, is_requested
        self._values_by_name: dict[str, dict[str, list[Any]]] = {
            name: {} for name in column_by_name
        }
        self._first_values: dict[str, Any] = {}
        self._missing_counts: Counter[str] = Counter()

    @classmethod
    def from_table(
        cls,
        table: InputTable,
        column_options: ColumnOptions,
        candidate_columns: list[int],
        *,
        is_requested: bool,
    ) -> Self:
        """Choose a table's attribute columns.

        Parameters
        ----------
        table
            The table.
        column_options
            The options, whose `attributes` take precedence over `candidate_columns`.
        candidate_columns
            The indices of the columns without another role. Those whose heading is a unique, valid
            property name and not a row ID are chosen.
        is_requested
            Whether the candidates count as requested. Otherwise none is chosen if over 20 qualify.

        Returns
        -------
        AttributeCollector
            An empty collector.

        Raises
        ------
        InputError
            If an entry of `attributes` identifies no column, or is not a valid property name.
        """
        if column_options.attributes is None:
            column_by_name = _select_default_columns(table, candidate_columns, is_requested)
            return cls(table, column_by_name, is_requested=is_requested)
        column_by_name = resolve_attribute_columns(table, column_options)
        for name, column in column_by_name.items():
            if not _is_valid_property_name(name):
                raise InputError(
                    f"{table.name}, {table.describe_column(column)}: {name[:40]!r} is not a valid "
                    f"property name. Rename it in `attributes`, as in --attributes "
                    f"kind={column + 1}."
                )
        return cls(table, column_by_name, is_requested=True)

    def add_batch(self, batch: RowBatch, row_indices: Sequence[int], words: Sequence[str]) -> None:
        """Collect the attribute values of a batch's selected rows.

        Parameters
        ----------
        batch
            A batch of the table.
        row_indices
            The indices of the selected rows.
        words
            The word of each selected row.

        Raises
        ------
        InputError
            If a numeric column has an invalid cell.
        """
        for name, values_by_word in list(self._values_by_name.items()):
            values = batch.parse_values(row_indices, self._column_by_name[name])
            self._missing_counts[name] += values.count(None)
            if values:
                self._first_values.setdefault(name, values[0])
            for word, value in zip(words, values, strict=True):
                if value is not None and value not in values_by_word.setdefault(word, []):
                    values_by_word[word].append(value)
            if not self._is_requested and any(
                len(values_by_word.get(word, ())) > 1 for word in words
            ):
                del self._values_by_name[name]

    def build_attributes(self, words: Collection[str]) -> dict[str, WordAttribute]:
        """Return the attributes of `words` by property name, each with a single value type."""
        return {
            name: WordAttribute(
                _unify_types({word: values[word] for word in words if word in values}),
                self._is_requested,
            )
            for name, values in self._values_by_name.items()
        }

    def describe_roles(self) -> dict[str, tuple[str, Any]]:
        """Return each attribute's column and first value, for `RoleReport.from_roles`."""
        return {
            f"attribute {name}": (
                self._table.describe_column(self._column_by_name[name]),
                self._first_values.get(name),
            )
            for name in self._values_by_name
        }

    def count_missing_cells(self) -> int:
        """Return the number of missing values in the attribute columns of the added rows."""
        return sum(self._missing_counts[name] for name in self._values_by_name)

    def describe_unused_columns(self, other_columns: Collection[int]) -> list[str]:
        """Describe each non-empty column that is neither an attribute nor in `other_columns`."""
        assigned_columns = {*other_columns, *map(self._column_by_name.get, self._values_by_name)}
        return [
            self._table.describe_column(column)
            for column in self._table.used_columns
            if column not in assigned_columns
        ]


def select_word_rows(
    batch: RowBatch, word_column: int, selector: RowSelector, skipped_rows: list[dict[str, str]]
) -> tuple[Sequence[int], list[str]]:
    """Select the rows of a batch, except those whose word is a spreadsheet's error value.

    Parameters
    ----------
    batch
        The batch.
    word_column
        The index of its column of words.
    selector
        The selector of the table's rows.
    skipped_rows
        The list to which an `item` and a `reason` are appended for each error value.

    Returns
    -------
    row_indices : sequence of int
        The indices of the selected rows.
    words : list of str
        Their words.
    """
    row_indices, words = selector.select_rows(batch.get_text_cells(word_column))
    if "#" not in "".join(words):
        return row_indices, words
    word_by_index = dict(zip(row_indices, words, strict=True))
    for index, word in zip(row_indices, words, strict=True):
        if is_spreadsheet_error(word):
            item = f"row {batch.row_numbers[index]} ({word_by_index.pop(index)})"
            skipped_rows.append({"item": item, "reason": "the word is an error value"})
    return list(word_by_index), list(word_by_index.values())


def read_attributes(
    table: InputTable, column_options: ColumnOptions, row_filter: RowFilter
) -> tuple[dict[str, WordAttribute], IngestReport]:
    """Read a table that has attributes and no features.

    Parameters
    ----------
    table
        The table, whose rows are consumed.
    column_options
        The word column and the attributes. By default, every column with a heading is read.
    row_filter
        The aliases to apply.

    Returns
    -------
    attributes : dict of str to WordAttribute
        The attributes, by property name.
    report : IngestReport
        The columns' roles, what was ignored or skipped, and the aliases that were applied.

    Raises
    ------
    InputError
        If the table has no attribute column, or a word or a value is invalid.
    """
    word_column, selector = resolve_word_column(table, column_options), RowSelector(row_filter)
    candidate_columns = [
        column for column in (*table.text_columns, *table.numeric_columns) if column != word_column
    ]
    collector = AttributeCollector.from_table(
        table, column_options, candidate_columns, is_requested=True
    )
    distinct_words: dict[str, None] = {}
    skipped_rows: list[dict[str, str]] = []
    for batch in table.iter_batches(word_column):
        selected_rows = select_word_rows(batch, word_column, selector, skipped_rows)
        word_by_index = dict(zip(*selected_rows, strict=True))
        skipped_rows += [
            {"item": f"row {batch.row_numbers[index]}", "reason": "the word cell is empty"}
            for index, word in word_by_index.items()
            if not word
        ]
        row_indices = [index for index, word in word_by_index.items() if word]
        words = [word_by_index[index] for index in row_indices]
        row_numbers = [batch.row_numbers[index] for index in row_indices]
        validate_words(table.name, "row", row_numbers, words)
        collector.add_batch(batch, row_indices, words)
        distinct_words |= dict.fromkeys(words)
        validate_word_count(table.name, len(distinct_words))
    words = list(distinct_words)
    attributes = collector.build_attributes(words)
    summary_labels = _find_summary_labels(words, attributes) if table.may_have_summary_rows else []
    if summary_labels:
        attributes = collector.build_attributes(
            [word for word in words if word not in summary_labels]
        )
    if not attributes:
        raise InputError(
            f"{table.name} has no column with a heading, other than its words. Name each column "
            "in `attributes`, as in --attributes category=2."
        )
    ignored = [
        *table.ignored_rows,
        *collector.describe_unused_columns([word_column]),
        *(f"the row {label}" for label in summary_labels),
    ]
    roles = {"word": (table.describe_column(word_column), next(iter(words), None))}
    role_report = RoleReport.from_roles(
        roles | collector.describe_roles(), collector.count_missing_cells()
    )
    report = replace(
        selector.resolve_words(words).report,
        ignored=ignored,
        skipped=skipped_rows,
        **role_report.get_role_fields(),
    )
    return attributes, report


def _select_default_columns(
    table: InputTable, candidate_columns: list[int], is_requested: bool
) -> dict[str, int]:
    heading_by_column = {
        column: heading
        for column in candidate_columns
        if _is_valid_property_name(heading := table.header[column])
        and not ID_HEADING_PATTERN.fullmatch(heading)
    }
    headings = list(heading_by_column.values())
    if not is_requested and len(headings) > _MAX_UNREQUESTED_ATTRIBUTES:
        return {}
    return {
        heading: column
        for column, heading in heading_by_column.items()
        if headings.count(heading) == 1
    }


def _find_summary_labels(words: list[str], attributes: dict[str, WordAttribute]) -> list[str]:
    """Return the labels of the trailing rows that total the numeric attributes."""
    columns = [
        [attribute.values.get(word, math.nan) for word in words]
        for attribute in attributes.values()
    ]
    numeric_columns = [column for column in columns if set(map(type, column)) <= {int, float}]
    if not numeric_columns:
        return []
    return [words[index] for index in find_summary_rows(words, np.array(numeric_columns).T)]


def _is_valid_property_name(name: str) -> bool:
    return (
        name != _WORD_PROPERTY_NAME
        and 0 < len(name) <= _MAX_PROPERTY_NAME_LENGTH
        and name.isprintable()
    )


def _unify_types(cells_by_word: dict[str, list[Any]]) -> dict[str, Any]:
    """Give all words one type, so that Cypher can compare them: a list, if any word has one."""
    values_by_word = {
        word: [value for cell in cells for value in (cell if isinstance(cell, list) else [cell])]
        for word, cells in cells_by_word.items()
    }
    all_values = [value for values in values_by_word.values() for value in values]
    convert_value = _infer_converter(all_values)
    is_list = len(all_values) > len(values_by_word) or any(
        isinstance(cells[0], list) for cells in cells_by_word.values()
    )
    return {
        word: sorted(set(map(convert_value, values))) if is_list else convert_value(values[0])
        for word, values in values_by_word.items()
    }


def _infer_converter(values: list[Any]) -> Callable[[Any], Any]:
    """Return the conversion to the narrowest of bool, int, float and str that fits all values."""
    if all(isinstance(value, bool) for value in values):
        return bool
    if not all(isinstance(value, float) for value in values):
        return sanitize_word
    are_integers = all(
        math.isfinite(value) and value == int(value) and abs(value) < 2**53 for value in values
    )
    return int if are_integers else float
