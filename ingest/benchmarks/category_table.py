"""Read categories from a table: one row per membership, or one indicator column per category."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.list_cells import split_cell, split_memberships
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.rating_columns import exclude_tag_columns
from wordstrata.ingest.benchmarks.rows import SourceRows
from wordstrata.ingest.benchmarks.table import JudgementTable, is_default_header
from wordstrata.ingest.io.number_parser import is_missing_value, is_number_like, is_numeral
from wordstrata.ingest.summary_rows import find_summary_rows
from wordstrata.ingest.tabular.column_roles import select_word_column
from wordstrata.ingest.tabular.column_rule import ColumnRole, create_ambiguity_error, select_column
from wordstrata.ingest.tabular.column_types import is_label_id_column
from wordstrata.ingest.tabular.headings import (
    CATEGORY_HEADING_PATTERN,
    WORD_HEADING_PATTERN,
    WORD_HEADING_PATTERNS,
)

_CATEGORY_HEADING_PATTERNS = (
    re.compile(r"categor(y|ies)", re.IGNORECASE),
    re.compile(rf"({CATEGORY_HEADING_PATTERN.pattern}|label)([ _.]?(name|label))?", re.IGNORECASE),
)
_MEMBER_PATTERN = re.compile(r"1([.,]0+)?|x|true|t|yes|y|[+✓✔]", re.IGNORECASE)
_NON_MEMBER_PATTERN = re.compile(r"0([.,]0+)?|false|f|no|n|-", re.IGNORECASE)
_INTEGER_PATTERN = re.compile(r"-?\d+(\.0)?")


class Memberships(NamedTuple):
    """The words and categories of a source, as it lists them.

    Attributes
    ----------
    pairs
        Each word with one of its categories. Either may be missing.
    word_location, category_location
        The columns that held the words and the categories.
    notes
        A sentence for each assumption that was made.
    """

    pairs: list[tuple[str, str]]
    word_location: str
    category_location: str
    notes: list[str]


def read_table_memberships(rows: SourceRows, matcher: OptionMatcher) -> Memberships:
    """Read the words and categories of a table.

    Parameters
    ----------
    rows
        The table's rows.
    matcher
        The options, of which `word_columns` and `category_column` apply.

    Returns
    -------
    Memberships
        The memberships, in row order.

    Raises
    ------
    InputError
        If a role is ambiguous, or the first row could be a header or a word.
    """
    expected_headings = matcher.list_expected_headings()
    table = JudgementTable.from_rows(rows, expected_headings)
    if not table.has_header and rows.has_header is None and len(rows.rows) > 2:
        headed_table = _rebuild_table(table, rows, has_header=True)
        if len(_list_indicator_columns(headed_table)) > max(1, len(_list_indicator_columns(table))):
            table = headed_table
    table = _drop_margins(table)
    word_columns = matcher.match_columns("word_columns", table, table.text_columns, 1)
    other_columns = [column for column in table.used_columns if column not in word_columns]
    category_columns = matcher.match_columns("category_column", table, other_columns, 1)
    if not category_columns and _has_indicator_layout(table):
        return _read_indicators(table, word_columns, matcher)
    _reject_long_rows(table)
    if not category_columns:
        _reject_word_lists(table)
    word_column, category_column = _find_columns(table, word_columns, category_columns, matcher)
    if not (word_columns or category_columns):
        word_column, category_column = _verify_shape(table, word_column, category_column, matcher)
    notes: list[str] = []
    headings = {heading.lower() for heading in table.header}
    if rows.has_header is None and headings.isdisjoint(map(str.lower, expected_headings)):
        table, notes = _resolve_first_row(
            table, rows, word_column, category_column, matcher, is_selected=bool(category_columns)
        )
    _reject_group_labels(table, category_column)
    pairs = list(zip(table.read_words(word_column), table.columns[category_column], strict=True))
    if (flag_column := _find_flag_column(table, word_column, category_column)) is not None:
        flags = map(_MEMBER_PATTERN.fullmatch, table.columns[flag_column])
        pairs = [pair for pair, flag in zip(pairs, flags, strict=True) if flag]
        notes.append(f"Used only the rows that {table.describe_column(flag_column)} marks.")
    if (split_pairs := split_memberships(pairs)) != pairs:
        notes.append("Split the cells that list several words or categories.")
    return Memberships(
        split_pairs,
        table.describe_column(word_column),
        table.describe_column(category_column),
        [*table.notes, *notes],
    )


def _create_roles(matcher: OptionMatcher) -> tuple[ColumnRole, ColumnRole]:
    """Return the roles of the words and of the categories."""
    if matcher.has_options:
        return (
            ColumnRole("the words", "word_columns", WORD_HEADING_PATTERNS),
            ColumnRole("the categories", "category_column", _CATEGORY_HEADING_PATTERNS),
        )
    advice = "Give the two columns the headings 'word' and 'category'."
    return (
        ColumnRole("the words", None, WORD_HEADING_PATTERNS, advice),
        ColumnRole("the categories", None, _CATEGORY_HEADING_PATTERNS, advice),
    )


def _rebuild_table(table: JudgementTable, rows: SourceRows, *, has_header: bool) -> JudgementTable:
    """Return `table` with the other reading of its first row below any titles."""
    untitled_rows = rows._replace(rows=rows.rows[len(table.notes) :], has_header=has_header)
    return replace(JudgementTable.from_rows(untitled_rows), notes=table.notes)


def _drop_margins(table: JudgementTable) -> JudgementTable:
    """Drop the final row and column of totals, as of `pandas.crosstab(margins=True)`."""
    columns = table.numeric_columns
    if not (table.has_header and len(table.text_columns) == 1 and len(columns) > 2) or not all(
        all(map(is_number_like, set(table.columns[column]))) for column in columns
    ):
        return table
    values = np.array(list(map(table.parse_numbers, columns)))
    row_indices = find_summary_rows(table.columns[table.text_columns[0]], values.T)
    headings = [table.header[column] for column in columns]
    total_columns = {columns[index] for index in find_summary_rows(headings, values)}
    row_count = min(row_indices, default=len(table.row_numbers))
    return replace(
        table,
        columns=[cells[:row_count] for cells in table.columns],
        row_numbers=table.row_numbers[:row_count],
        row_lengths=table.row_lengths[:row_count],
        used_columns=sorted(set(table.used_columns) - total_columns),
        numeric_columns=sorted(set(columns) - total_columns),
    )


def _is_indicator(cell: str) -> bool:
    return is_missing_value(cell) or any(
        pattern.fullmatch(cell) for pattern in (_MEMBER_PATTERN, _NON_MEMBER_PATTERN)
    )


def _list_indicator_columns(table: JudgementTable) -> list[int]:
    return [
        column
        for column in table.used_columns
        if column not in table.id_columns and all(map(_is_indicator, set(table.columns[column])))
    ]


def _has_indicator_layout(table: JudgementTable) -> bool:
    """Test for several indicator columns, beside which no column could name the categories."""
    columns = _list_indicator_columns(table)
    other_columns = [column for column in table.text_columns if column not in columns]
    marked_count = sum(
        any(map(_MEMBER_PATTERN.fullmatch, table.columns[index])) for index in columns
    )
    return marked_count > 1 and (
        len(other_columns) == 1
        or not any(
            CATEGORY_HEADING_PATTERN.fullmatch(table.header[index]) for index in other_columns
        )
    )


def _read_indicators(
    table: JudgementTable, word_columns: list[int], matcher: OptionMatcher
) -> Memberships:
    columns = _list_indicator_columns(table)
    candidates = [column for column in table.text_columns if column not in columns]
    [label_column] = word_columns or [
        select_word_column(table, candidates, role=_create_roles(matcher)[0])
    ]
    other_columns = sorted(set(table.used_columns) - {label_column, *columns, *table.id_columns})
    for column in other_columns:
        cells = table.columns[column]
        if any(map(_MEMBER_PATTERN.fullmatch, cells)) and 2 * sum(map(_is_indicator, cells)) > len(
            cells
        ):
            index = next(index for index, cell in enumerate(cells) if not _is_indicator(cell))
            raise InputError(
                f"{table.describe_row(index)}, {table.describe_column(column)}: expected 1, 0 or "
                f"an empty cell, found {cells[index][:40]!r}."
            )
    pairs = [
        (label, table.header[column] or str(column + 1))
        for index, label in enumerate(table.read_words(label_column))
        for column in columns
        if _MEMBER_PATTERN.fullmatch(table.columns[column][index])
    ]
    locations = [table.describe_column(label_column), table.describe_columns(columns)]
    notes = [*table.notes]
    if other_columns:
        notes.append(
            f"Ignored {table.describe_columns(other_columns)}, for values other than 1 or 0."
        )
    if not word_columns and _has_category_rows(table, label_column, len(columns)):
        return Memberships([pair[::-1] for pair in pairs], locations[1], locations[0], notes)
    marked_words = {word for word, _ in pairs}
    pairs += [(word, "") for word in table.read_words(label_column) if word not in marked_words]
    return Memberships(pairs, locations[0], locations[1], notes)


def _has_category_rows(table: JudgementTable, label_column: int, column_count: int) -> bool:
    """Test whether an indicator table has one row per category, and one column per word."""
    heading = table.header[label_column]
    if CATEGORY_HEADING_PATTERN.fullmatch(heading):
        return True
    if WORD_HEADING_PATTERN.fullmatch(heading) or column_count <= len(table.row_numbers):
        return False
    raise InputError(
        f"{table.name} has more indicator columns than rows, so either could be the words. Give "
        f"{table.describe_column(label_column)} the heading 'word' or 'category', whichever it has."
    )


def _find_columns(
    table: JudgementTable,
    word_columns: list[int],
    category_columns: list[int],
    matcher: OptionMatcher,
) -> tuple[int, int]:
    """Return the word and the category column, from the options, the headings or the shape."""
    word_role, category_role = _create_roles(matcher)
    text_columns = [column for column in table.text_columns if column not in category_columns]
    word_columns = word_columns or word_role.match_headings(table, text_columns)
    label_columns = _list_label_columns(table, word_columns)
    if not category_columns:
        other_columns = [column for column in table.used_columns if column not in word_columns]
        category_columns = category_role.match_headings(table, other_columns)
        # `label` heads a column of words as often as one of categories.
        if not word_columns and not any(map(table.has_duplicates, category_columns)):
            category_columns = [
                column for column in category_columns if table.header[column].lower() != "label"
            ]
    if not word_columns:
        word_columns = [column for column in exclude_tag_columns(table) if column in label_columns]
        word_columns = [column for column in word_columns if column not in category_columns]
        if len(word_columns) == 2 and not category_columns:
            word_columns = _order_by_distinct_count(table, word_columns, word_role)[1:]
    word_column = select_column(table, word_role, word_columns)
    candidates = category_columns or [column for column in label_columns if column != word_column]
    if not candidates:
        raise InputError(f"{table.name} must have a column of words and a column of categories.")
    return word_column, select_column(table, category_role, candidates)


def _verify_shape(
    table: JudgementTable, word_column: int, category_column: int, matcher: OptionMatcher
) -> tuple[int, int]:
    """Swap or reject the columns that headings selected, if the categories outnumber the words."""
    if _count_elements(table, category_column) <= _count_elements(table, word_column):
        return word_column, category_column
    word_role, category_role = _create_roles(matcher)
    has_category_heading = category_role.match_headings(table, [category_column])
    # In category fluency data, the cue is the category.
    if table.header[word_column].lower() in ("cue", "cues") and not has_category_heading:
        return category_column, word_column
    has_both_headings = has_category_heading and word_role.match_headings(table, [word_column])
    if not table.has_duplicates(word_column) or (
        has_both_headings and table.has_duplicates(category_column)
    ):
        return word_column, category_column
    raise create_ambiguity_error(table, word_role, sorted([word_column, category_column]))


def _count_elements(table: JudgementTable, column: int) -> int:
    """Count the distinct values at index `column`, ignoring case, and each element of a list."""
    cells = set(table.columns[column]) - {""}
    return len({element.casefold() for cell in cells for element in split_cell(cell)})


def _reject_word_lists(table: JudgementTable) -> None:
    """Reject text columns that have neither a role's heading nor a repeated value."""
    columns = _list_label_columns(table, [])
    has_role_heading = any(
        map(table.find_columns_by_heading, (WORD_HEADING_PATTERNS[0], *_CATEGORY_HEADING_PATTERNS))
    )
    if has_role_heading or len(columns) < 2:
        return
    if all(
        sum(map(bool, table.columns[column]))
        == table.count_distinct(column)
        == _count_elements(table, column)
        for column in columns
    ):
        raise InputError(
            f"{table.name} has no column in which a category repeats. If each column or row lists "
            "the words of one category, reshape it to one word and one category per row, under the "
            "headings 'word' and 'category', as `DataFrame.melt` does."
        )


def _list_label_columns(table: JudgementTable, word_columns: list[int]) -> list[int]:
    """Return the columns that may hold words or categories: text, or integers that repeat."""
    text_columns = [column for column in table.text_columns if column not in word_columns]
    integer_columns = [
        column
        for column in sorted([*table.numeric_columns, *table.id_columns])
        if 0 < table.count_distinct(column) < sum(map(bool, table.columns[column]))
        and all(
            _INTEGER_PATTERN.fullmatch(cell) or not is_numeral(cell)
            for cell in set(table.columns[column])
        )
    ]
    if len(table.text_columns) > 2:
        text_columns = [
            column
            for column in text_columns
            if not (table.header[column] and is_label_id_column(table.header[column], ["?"]))
        ] or text_columns
    # Beside a column of names, unheaded integers are counts or ranks.
    if len(table.text_columns) > 1:
        integer_columns = [
            column
            for column in integer_columns
            if table.header[column] and len(exclude_tag_columns(table)) < 2
        ]
    return sorted([*text_columns, *integer_columns])


def _order_by_distinct_count(
    table: JudgementTable, columns: list[int], word_role: ColumnRole
) -> list[int]:
    """Return the category column, whose values repeat more, and then the word column."""
    repeat_counts = {
        column: sum(map(bool, table.columns[column])) - _count_elements(table, column)
        for column in columns
    }
    if len(set(repeat_counts.values())) == 1:
        raise create_ambiguity_error(table, word_role, columns)
    return sorted(columns, key=repeat_counts.__getitem__, reverse=True)


def _resolve_first_row(
    table: JudgementTable,
    rows: SourceRows,
    word_column: int,
    category_column: int,
    matcher: OptionMatcher,
    *,
    is_selected: bool,
) -> tuple[JudgementTable, list[str]]:
    """Decide whether a first row with unknown headings is a header or a category of one word."""
    columns = (word_column, category_column)
    word, category = (
        table.header[column] if table.has_header else table.columns[column][0] for column in columns
    )
    body_cells = table.columns[category_column][not table.has_header :]
    sizes = Counter(cell.casefold() for cell in body_cells if not is_missing_value(cell))
    has_typed_header = table.has_header and bool(table.numeric_columns or table.id_columns)
    if has_typed_header or (
        table.has_header and (_has_known_heading(word, category) or is_default_header(table.header))
    ):
        return table, []
    is_data = (
        category.casefold() in sizes
        or is_number_like(category)
        or bool(table.numeric_columns or table.id_columns)
        or len(body_cells) < 2
        or split_cell(word) != [word]
    )
    if is_data:
        has_header = False
    elif (1 not in sizes.values() and not is_selected) or _is_only_capitalised(
        table, word, category, word_column
    ):
        has_header = True
    elif is_selected:
        has_header = False
    else:
        advice = (
            "Set `category_column` (--category-column) to that heading, or to "
            f"{category_column + 1} if there is no header."
            if matcher.has_options
            else "Make the first row the headings 'word' and 'category'."
        )
        raise InputError(
            f"{table.name}: in the first row, {category[:40]!r} could be a heading, or a category "
            f"whose only word is {word[:40]!r}. {advice}"
        )
    if has_header != table.has_header:
        table = _rebuild_table(table, rows, has_header=has_header)
    note = f"Read {word!r} and {category!r} as headings, because no other row has that category."
    return table, [note] if has_header else []


def _has_known_heading(word: str, category: str) -> bool:
    return bool(WORD_HEADING_PATTERN.fullmatch(word)) or any(
        pattern.fullmatch(category) for pattern in _CATEGORY_HEADING_PATTERNS
    )


def _is_only_capitalised(table: JudgementTable, word: str, category: str, word_column: int) -> bool:
    other_words = table.columns[word_column][not table.has_header :]
    return (
        word[:1].isupper()
        and category[:1].isupper()
        and not any(other_word[:1].isupper() for other_word in other_words)
    )


def _reject_long_rows(table: JudgementTable) -> None:
    """Reject extra cells that may be a second category, or the rest of a word with a space."""
    filled_columns = filter(table.is_filled, table.used_columns)
    values = {cell for column in filled_columns for cell in table.columns[column] if cell}
    for index in table.list_long_rows():
        cells = [column[index] for column in table.columns[: table.row_lengths[index]]]
        if table.header[len(cells) - 1]:
            continue
        if table.delimiter == " " or not table.has_header or cells[-1] in values:
            raise InputError(
                f"{table.describe_row(index)} has more cells than the other rows: {cells!r:.100}. "
                "Give each row one word and one category, separated by a tab or a comma."
            )


def _reject_group_labels(table: JudgementTable, category_column: int) -> None:
    """Reject a column that names each category once, above the empty cells of its other words."""
    cells = table.columns[category_column]
    filled_count = len(cells) - cells.count("")
    if cells[0] and 1 < table.count_distinct(category_column) == filled_count <= cells.count(""):
        raise InputError(
            f"{table.name}: {table.describe_column(category_column)} names each category once, and "
            "is empty in the other rows. Repeat the category in the row of each of its words."
        )


def _find_flag_column(table: JudgementTable, word_column: int, category_column: int) -> int | None:
    """Find the column of 1s and 0s in a table that lists every word with every category."""
    category_count = table.count_distinct(category_column)
    if not 1 < category_count == len(table.row_numbers) / max(1, table.count_distinct(word_column)):
        return None
    columns = [
        column
        for column in _list_indicator_columns(table)
        if column not in (word_column, category_column) and any(table.columns[column])
    ]
    return columns[0] if len(columns) == 1 else None
