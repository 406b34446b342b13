"""Determine the columns of words and of attributes, which tables of every layout have."""

from collections.abc import Collection, Sequence

from wordstrata.core.errors import InputError
from wordstrata.ingest.tabular.base import InputTable, SampledColumns
from wordstrata.ingest.tabular.column_options import ColumnKey, ColumnOptions
from wordstrata.ingest.tabular.column_rule import ColumnRole, find_column, select_column
from wordstrata.ingest.tabular.column_types import is_label_id_column
from wordstrata.ingest.tabular.headings import (
    CATEGORY_HEADING_PATTERN,
    DESCRIPTION_HEADING_PATTERN,
    WORD_HEADING_PATTERNS,
)

WORD_ROLE = ColumnRole("the words", "word_column", WORD_HEADING_PATTERNS)


def resolve_word_column(
    table: InputTable, column_options: ColumnOptions, excluded_columns: Collection[int] = ()
) -> int:
    """Determine the column of words in a table that has one row per word.

    Parameters
    ----------
    table
        The table.
    column_options
        The options, whose `word_column` takes precedence.
    excluded_columns
        The indices of the columns that are known to have another role.

    Returns
    -------
    int
        The column's index.

    Raises
    ------
    InputError
        If `word_column` does not identify one column, or is None and several columns or none could
        contain the words.
    """
    if column_options.word_column is not None:
        return find_column(table, column_options.word_column)
    return select_word_column(table, list_word_candidates(table, column_options, excluded_columns))


def list_word_candidates(
    table: InputTable, column_options: ColumnOptions, excluded_columns: Collection[int] = ()
) -> list[int]:
    """List the text columns that could contain the words.

    Parameters
    ----------
    table
        The table.
    column_options
        The options, whose `attributes` are not candidates.
    excluded_columns
        The indices of the columns that are known to have another role.

    Returns
    -------
    list of int
        The candidates' indices. Row labels come first, and are the only candidate unless they
        repeat or another column has a heading such as `word`.

    Raises
    ------
    InputError
        If the table has no text column.
    """
    if not table.text_columns:
        raise InputError(
            f"{table.name} has only numbers. List the word of each row with `row_words` "
            "(--row-words), or, if the words are numerals, name their column with `word_column` "
            "(--word-column)."
        )
    other_columns = {*excluded_columns, *resolve_attribute_columns(table, column_options).values()}
    candidates = [
        column for column in table.text_columns if column not in other_columns
    ] or table.text_columns
    index_columns = [column for column in table.index_columns if column in candidates]
    if (
        len(index_columns) == 1
        and not table.has_duplicates(index_columns[0])
        and not WORD_ROLE.match_headings(table, candidates)
    ):
        return index_columns
    return [*index_columns, *(column for column in candidates if column not in index_columns)]


def select_word_column(
    table: SampledColumns,
    text_columns: Sequence[int],
    key: ColumnKey | None = None,
    role: ColumnRole = WORD_ROLE,
) -> int:
    """Select the column of words by its heading, or as the key of the table's rows.

    Parameters
    ----------
    table
        A table that has one row per word.
    text_columns
        The indices of the candidates, from left to right.
    key
        The value of the role's option, or None to infer the column.
    role
        The role, with its headings and its option.

    Returns
    -------
    int
        The column's index. Without a known heading, it is the only candidate that is not an
        identifier, a category or a description, or else the first, if only its values are distinct.

    Raises
    ------
    InputError
        If that leaves several columns, or none.
    """
    candidates = (
        role.match_headings(table, text_columns)
        or exclude_metadata_columns(table, text_columns)
        or list(text_columns)
    )
    distinct_columns = [column for column in candidates if not table.has_duplicates(column)]
    # A repeated column before a distinct one could be the words of a long table.
    if distinct_columns == candidates[:1]:
        candidates = distinct_columns
    return select_column(table, role, candidates, key)


def exclude_metadata_columns(table: SampledColumns, text_columns: Sequence[int]) -> list[int]:
    """Return the `text_columns` that are not identifiers, categories or descriptions of words."""
    return [
        column
        for column in text_columns
        if not (
            is_label_id_column(table.header[column], table.get_sample(column))
            or CATEGORY_HEADING_PATTERN.fullmatch(table.header[column])
            or DESCRIPTION_HEADING_PATTERN.fullmatch(table.header[column])
        )
    ]


def resolve_attribute_columns(table: InputTable, column_options: ColumnOptions) -> dict[str, int]:
    """Determine the columns that the user requested as word properties.

    Parameters
    ----------
    table
        The table.
    column_options
        The options, whose `attributes` are resolved.

    Returns
    -------
    dict of str to int
        Each column's index by property name, which defaults to its heading.

    Raises
    ------
    InputError
        If a key does not identify exactly one column.
    """
    column_by_name = {}
    for name, key in column_options.parse_attributes().items():
        column = find_column(table, key)
        column_by_name[name if isinstance(name, str) else table.header[column]] = column
    return column_by_name
