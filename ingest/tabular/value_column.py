"""Determine which column contains the values of a long table."""

from collections import Counter

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.number_parser import is_missing_number
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.column_roles import (
    exclude_metadata_columns,
)
from wordstrata.ingest.tabular.column_rule import (
    ColumnRole,
    create_ambiguity_error,
    describe_sample,
    find_column,
    select_column,
)
from wordstrata.ingest.tabular.headings import (
    LATENCY_HEADING_PATTERN,
    OBJECT_HEADING_PATTERN,
    ORDINAL_HEADING_PATTERN,
    RELATION_HEADING_PATTERN,
    VALUE_HEADING_PATTERN,
    VALUE_KEYWORD_PATTERN,
)

VALUE_ROLE = ColumnRole(
    "the values",
    "value_column",
    (VALUE_HEADING_PATTERN,),
    "To count each feature as 1, set it to 'none'. If each row is a whole vector, list its columns "
    "in `columns` (--columns) instead.",
)
MIN_REPEATED_ROW_COUNT = 2
"""The number of repeats in a sample below which a pattern may be a coincidence."""
_MIN_ORDINAL_ROW_COUNT = 5
_TRUTH_VALUES = {"true", "false", "yes", "no", "", "na"}


def resolve_value_columns(
    table: InputTable,
    column_options: ColumnOptions,
    word_column: int,
    name_columns: list[int],
    free_columns: set[int],
) -> list[int]:
    """Determine a long table's value column.

    Parameters
    ----------
    table
        The table.
    column_options
        The options, whose `value_column` takes precedence.
    word_column, name_columns
        The indices of the columns of words and of feature names.
    free_columns
        The indices of the columns that have no role yet.

    Returns
    -------
    list of int
        The column's index, or an empty list if each feature counts as 1.

    Raises
    ------
    InputError
        If several columns could contain the values, or the only one may contain something else.
    """
    if (key := column_options.value_column) is not None:
        return [] if key == "none" else [find_column(table, key)]
    candidates = [
        column
        for column in table.numeric_columns
        if column in free_columns and not all(map(is_missing_number, table.get_sample(column)))
    ]
    text_columns = [column for column in table.text_columns if column in free_columns]
    _reject_text_values(table, name_columns, text_columns, has_numbers=bool(candidates))
    if not candidates:
        return []
    columns = VALUE_ROLE.match_headings(table, candidates) or candidates
    has_rival_heading = any(
        VALUE_KEYWORD_PATTERN.fullmatch(table.header[column])
        for column in candidates
        if column not in columns
    )
    column = select_column(table, VALUE_ROLE, columns)
    # A column that only describes the words, or only the features, is not a value of their pairs.
    is_description = any(
        _is_determined_by(table, column, key_column) for key_column in (word_column, *name_columns)
    )
    if VALUE_ROLE.match_headings(table, columns):
        is_word_frequency = table.header[column].lower().startswith("freq") and _is_determined_by(
            table, column, word_column
        )
        is_ambiguous = (
            has_rival_heading or is_word_frequency or (is_description and len(candidates) > 1)
        )
    else:
        is_ambiguous = bool(table.header[column]) and (
            is_description
            or _is_ordinal(table, column, word_column)
            or bool(LATENCY_HEADING_PATTERN.fullmatch(table.header[column]))
        )
    if is_ambiguous:
        raise create_ambiguity_error(table, VALUE_ROLE, candidates)
    return [column]


def _reject_text_values(
    table: InputTable, name_columns: list[int], text_columns: list[int], *, has_numbers: bool
) -> None:
    """Raise `InputError` if a text column may complete the features, as in `owl,is_a,bird`."""
    if len(name_columns) > 1:
        return
    heading = table.header[name_columns[0]]
    is_relation = bool(RELATION_HEADING_PATTERN.fullmatch(heading))
    for column in exclude_metadata_columns(table, text_columns):
        if (
            is_relation
            or OBJECT_HEADING_PATTERN.fullmatch(table.header[column])
            or (not has_numbers and _may_contain_values(table, column))
        ):
            raise InputError(
                f"{table.name} has text in {describe_sample(table, column)}. If its rows are "
                "triples such as owl,is_a,bird, set `feature_column` (--feature-column) to "
                f"'{name_columns[0] + 1},{column + 1}', so that each combination is a feature. If "
                "the text denotes amounts or truth values, replace it with numbers. To ignore the "
                "column, set `value_column` (--value-column) to another, or to 'none'."
            )


def _may_contain_values(table: InputTable, column: int) -> bool:
    """Test for a text column without a heading, with a value heading, or of truth values."""
    cells = {cell.lower() for cell in table.get_sample(column)}
    is_boolean = cells <= _TRUTH_VALUES
    return (
        not table.has_header
        or bool(VALUE_HEADING_PATTERN.fullmatch(table.header[column]))
        or is_boolean
    )


def _is_ordinal(table: InputTable, column: int, word_column: int) -> bool:
    """Test for a column that numbers groups of rows, such as sessions, or each word's features."""
    if ORDINAL_HEADING_PATTERN.fullmatch(table.header[column]):
        return True
    cells = table.get_sample(column)
    if len(cells) < _MIN_ORDINAL_ROW_COUNT or not all(map(str.isdecimal, cells)):
        return False
    values = list(map(float, cells))
    row_counts: Counter[str] = Counter()
    ranks = []
    for word in table.get_sample(word_column):
        row_counts[word] += 1
        ranks.append(row_counts[word])
    return len(set(values)) > 1 and values in (ranks, sorted(values))


def _is_determined_by(table: InputTable, column: int, key_column: int) -> bool:
    """Test whether `column` varies in the sample, but never between rows with an equal key."""
    keys, values = table.get_sample(key_column), table.get_sample(column)
    key_count = len(set(keys))
    return (
        len(keys) - key_count >= MIN_REPEATED_ROW_COUNT
        and len(set(values)) > 1
        and len(set(zip(keys, values, strict=True))) == key_count
    )
