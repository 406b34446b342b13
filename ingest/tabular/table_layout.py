"""Determine whether a feature table is wide or long, and which columns contain its features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.number_parser import is_missing_number
from wordstrata.ingest.limits import MAX_DIMENSIONS
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.column_options import ColumnKey, ColumnOptions, split_keys
from wordstrata.ingest.tabular.column_roles import (
    WORD_ROLE,
    exclude_metadata_columns,
    list_word_candidates,
    resolve_attribute_columns,
    select_word_column,
)
from wordstrata.ingest.tabular.column_rule import (
    ColumnRole,
    create_ambiguity_error,
    describe_sample,
    find_column,
    select_column,
)
from wordstrata.ingest.tabular.column_types import is_boolean_column
from wordstrata.ingest.tabular.headings import (
    FEATURE_HEADING_PATTERN,
    SECONDARY_FEATURE_HEADING_PATTERN,
    VALUE_HEADING_PATTERN,
    VALUE_KEYWORD_PATTERN,
)
from wordstrata.ingest.tabular.spread_columns import validate_no_spread_columns
from wordstrata.ingest.tabular.value_column import (
    MIN_REPEATED_ROW_COUNT,
    resolve_value_columns,
)

_MAX_LONG_NUMERIC_COLUMNS = 10
_TRIPLE_ADVICE = "For triples such as owl,is_a,bird, name two columns, as in --feature-column 2,3."
_COLLECTION_PATTERN = re.compile(r"""(c|list|Counter)?[\[({]+['"].*[\])}]""", re.DOTALL)
_FEATURE_ROLE = ColumnRole(
    "the features",
    "feature_column",
    (FEATURE_HEADING_PATTERN, SECONDARY_FEATURE_HEADING_PATTERN),
    _TRIPLE_ADVICE,
)


@dataclass(frozen=True)
class TableLayout:
    """The roles of a feature table's columns, as zero-based indices.

    Attributes
    ----------
    word_column
        The column of words.
    value_columns
        A wide table's feature columns, or a long table's value column if it has one.
    feature_name_columns
        The columns whose cells, joined by spaces, name a long table's features. A wide table has
        none.
    """

    word_column: int
    value_columns: list[int]
    feature_name_columns: Sequence[int] = ()


def resolve_layout(
    table: InputTable, column_options: ColumnOptions, *, merges_rows: bool = False
) -> TableLayout:
    """Determine whether a feature table is wide or long, and the role of each column.

    Parameters
    ----------
    table
        The table.
    column_options
        The roles that the user specified.
    merges_rows
        Whether the user expects words to repeat, so that distinct values do not identify them.

    Returns
    -------
    TableLayout
        The specified roles, and the inferred ones.

    Raises
    ------
    InputError
        If the options conflict or name no column, or a role has several candidates or none.
    """
    if column_options.feature_column is None and column_options.value_column is None:
        table = _reclassify_boolean_columns(table)
    wide_columns = _resolve_wide_columns(table, column_options)
    name_columns = _resolve_feature_name_columns(table, column_options)
    word_column = _resolve_word_column(
        table,
        column_options,
        name_columns,
        is_wide=wide_columns is not None,
        merges_rows=merges_rows,
    )
    reserved_columns = {word_column, *resolve_attribute_columns(table, column_options).values()}
    if wide_columns is not None:
        return TableLayout(
            word_column, [column for column in wide_columns if column not in reserved_columns]
        )
    free_columns = set(table.used_columns) - reserved_columns
    name_columns = name_columns or _infer_feature_name_columns(
        table, column_options, word_column, free_columns
    )
    if not name_columns:
        return TableLayout(word_column, _list_wide_features(table, free_columns))
    for column in name_columns:
        _validate_feature_names(table, column)
    value_columns = resolve_value_columns(
        table, column_options, word_column, name_columns, free_columns.difference(name_columns)
    )
    if word_column in name_columns or {*name_columns, *reserved_columns} & {*value_columns}:
        raise InputError(
            f"{table.name}: `word_column` (--word-column), `feature_column` (--feature-column) "
            "and `value_column` (--value-column) must be three different columns, and the value "
            "column cannot be an attribute."
        )
    return TableLayout(word_column, value_columns, name_columns)


def validate_wide_reading(
    table: InputTable, column_options: ColumnOptions, layout: TableLayout
) -> None:
    """Verify that a table in which a word has different rows cannot be a long table.

    Parameters
    ----------
    table
        The table.
    column_options
        The options. With `columns`, the table is wide.
    layout
        The wide layout with which the table was read.

    Raises
    ------
    InputError
        If a column could name the features, so that merging a word's rows could mix them.
    """
    if column_options.columns is not None:
        return
    other_columns = {layout.word_column, *resolve_attribute_columns(table, column_options).values()}
    candidates = exclude_metadata_columns(
        table, [column for column in table.text_columns if column not in other_columns]
    )
    if len(layout.value_columns) == 2:  # The features of a long table may be numbered.
        candidates += [
            column
            for column in layout.value_columns[:1]
            if all(map(str.isdecimal, table.get_sample(column))) and table.has_duplicates(column)
        ]
    if candidates:
        descriptions = "; ".join(describe_sample(table, column) for column in candidates[:5])
        raise InputError(
            f"{table.name} has several different rows for one word, so it could be a long table. "
            f"Its features could be in {descriptions}. "
            "If so, set `feature_column` (--feature-column) to that column. If instead each row is "
            "a whole vector, list the vector's columns in `columns` (--columns)."
        )


def _reclassify_boolean_columns(table: InputTable) -> InputTable:
    """Count text columns of truth values as numeric, if the table has no other features."""
    measured_columns = (
        column
        for column in table.numeric_columns
        if column in table.vector_length_by_column  # Formatting its sample would be slow.
        or not all(map(is_missing_number, table.get_sample(column)))
    )
    if table.count_dimensions(list(islice(measured_columns, 2))) >= 2:
        return table
    columns = {
        column for column in table.text_columns if is_boolean_column(table.get_sample(column))
    }
    text_columns = [column for column in table.text_columns if column not in columns]
    if len(columns) < 2 or _FEATURE_ROLE.match_headings(table, text_columns):
        return table
    numeric_columns = sorted(columns.union(table.numeric_columns))
    return replace(table, text_columns=text_columns, numeric_columns=numeric_columns)


def _resolve_word_column(
    table: InputTable,
    column_options: ColumnOptions,
    name_columns: list[int],
    *,
    is_wide: bool,
    merges_rows: bool,
) -> int:
    if column_options.word_column is not None:
        return find_column(table, column_options.word_column)
    excluded_columns = name_columns or table.find_columns_by_heading(FEATURE_HEADING_PATTERN)
    candidates = list_word_candidates(table, column_options, excluded_columns)
    if WORD_ROLE.match_headings(table, candidates):
        return select_word_column(table, candidates)
    label_columns = exclude_metadata_columns(table, candidates) or candidates
    is_long = not is_wide and not set(excluded_columns).isdisjoint(table.text_columns)
    has_vectors = is_wide or table.count_dimensions(table.numeric_columns) >= 2
    if is_long or (has_vectors and merges_rows):  # Distinct values do not identify repeated words.
        return select_column(table, WORD_ROLE, label_columns)
    if has_vectors:
        return select_word_column(table, candidates)
    if len(label_columns) != 2:
        return select_word_column(table, candidates, role=replace(WORD_ROLE, advice=_TRIPLE_ADVICE))
    # Two labels and at most one number are a word, its feature and the value.
    if feature_columns := _FEATURE_ROLE.match_headings(table, label_columns):
        label_columns = [column for column in label_columns if column not in feature_columns]
    elif not (table.has_header and _is_grouped_by_second_column(table, label_columns)):
        label_columns = label_columns[:1]
    return select_column(table, WORD_ROLE, label_columns)


def _is_grouped_by_second_column(table: InputTable, columns: list[int]) -> bool:
    """Test whether equal cells are adjacent only in the second column, which suggests words."""
    if table.header[columns[0]] == "Var1":  # R's `as.data.frame(table())` varies it fastest.
        return False
    samples = [table.get_sample(column) for column in columns]
    is_grouped = [len(list(groupby(cells))) == len(set(cells)) for cells in samples]
    repeated_row_count = len(samples[1]) - len(set(samples[1]))
    return is_grouped == [False, True] and repeated_row_count >= MIN_REPEATED_ROW_COUNT


def _resolve_feature_name_columns(table: InputTable, column_options: ColumnOptions) -> list[int]:
    """Return the indices that the option `feature_column` selects."""
    if (key := column_options.feature_column) is None:
        return []
    keys = [key] if key in table.header else split_keys(str(key)) or [key]
    return [find_column(table, column_key) for column_key in keys]


def _infer_feature_name_columns(
    table: InputTable, column_options: ColumnOptions, word_column: int, free_columns: set[int]
) -> list[int]:
    """Return a long table's column of feature names in a list, which is empty for a wide table."""
    has_repeated_words = table.has_duplicates(word_column)
    text_columns = [column for column in table.text_columns if column in free_columns]
    numeric_columns = [column for column in table.numeric_columns if column in free_columns]
    has_vectors = table.count_dimensions(numeric_columns) >= 2
    is_long = column_options.value_column is not None
    labelled_columns = _FEATURE_ROLE.match_headings(
        table,
        [
            column
            for column in sorted(free_columns)
            if column in text_columns or _may_number_features(table, column, len(numeric_columns))
        ],
    )
    # If a long table is sorted by feature, no word may repeat in its sample.
    has_long_headings = (
        bool(set(labelled_columns).intersection(text_columns))
        and any(
            pattern.fullmatch(table.header[column])
            for column in numeric_columns
            for pattern in (VALUE_HEADING_PATTERN, VALUE_KEYWORD_PATTERN)
        )
        and len(numeric_columns) <= _MAX_LONG_NUMERIC_COLUMNS
    )
    if labelled_columns and (is_long or has_repeated_words or not has_vectors or has_long_headings):
        return [select_column(table, _FEATURE_ROLE, labelled_columns)]
    candidates = exclude_metadata_columns(table, text_columns)
    if not is_long and (has_vectors or not has_repeated_words or not text_columns):
        if len(candidates) == 2 and not has_vectors:  # Triples need not repeat a word.
            raise create_ambiguity_error(table, _FEATURE_ROLE, candidates)
        return []
    column = select_column(table, _FEATURE_ROLE, candidates or text_columns)
    words, features = table.get_sample(word_column), table.get_sample(column)
    if not (
        table.has_header or numeric_columns or words[0] in words[1:] or features[0] in features[1:]
    ):
        raise InputError(
            f"{table.name}: the first row, {words[0][:40]!r} and {features[0][:40]!r}, could be a "
            "header or a word with its feature. Set `feature_column` (--feature-column) to the "
            "heading of the features, or to their position if there is no header."
        )
    return [column]


def _validate_feature_names(table: InputTable, column: int) -> None:
    """Reject cells that are lists of features or vectors, each of which would be one feature."""
    cells = table.get_sample(column)
    if column in table.vector_length_by_column or any(map(_COLLECTION_PATTERN.fullmatch, cells)):
        raise InputError(
            f"{table.name} has several values per cell in {describe_sample(table, column)}, but a "
            "long table has one feature per row. For lists of features, write one row for each, as "
            "`DataFrame.explode` does, or pass a dict from words to features. For vectors, remove "
            "`feature_column` (--feature-column)."
        )


def _may_number_features(table: InputTable, column: int, numeric_column_count: int) -> bool:
    """Test for integer feature IDs, which a wide table's many numeric columns would not include."""
    return (
        numeric_column_count <= 2
        and bool(_FEATURE_ROLE.match_headings(table, [column]))
        and all(cell.isdecimal() or is_missing_number(cell) for cell in table.get_sample(column))
    )


def _list_wide_features(table: InputTable, free_columns: set[int]) -> list[int]:
    columns = [column for column in table.numeric_columns if column in free_columns]
    if table.count_dimensions(columns) < 2:
        raise InputError(
            f"{table.name} has {len(columns)} numeric column(s), and a modality requires from 2 "
            f"to {MAX_DIMENSIONS:,}. Give each feature a column of its own, or specify a long "
            "table's `feature_column` (--feature-column). For attributes use `wordstrata "
            "annotate`, and for a word list `prototypes` (--prototypes), `glosses` (--glosses) or "
            "`encoder` (--encoder)."
        )
    validate_no_spread_columns(table, columns)
    return columns


def _resolve_wide_columns(table: InputTable, column_options: ColumnOptions) -> list[int] | None:
    """Return the distinct indices that the option `columns` selects, in its order."""
    if column_options.columns is None:
        return None
    if column_options.feature_column is not None or column_options.value_column is not None:
        raise InputError(
            "`columns` (--columns) is for a wide table, and cannot be combined with a long "
            "table's `feature_column` (--feature-column) or `value_column` (--value-column)."
        )
    keys = column_options.parse_columns()
    return list(dict.fromkeys(column for key in keys for column in _expand_range(table, key)))


def _expand_range(table: InputTable, key: ColumnKey) -> range:
    """Return the indices of one column, or of the inclusive range `first..last`."""
    first_key, _, last_key = (key, "", "") if key in table.header else str(key).partition("..")
    bounds = sorted((find_column(table, first_key), find_column(table, last_key or first_key)))
    return range(bounds[0], bounds[1] + 1)
