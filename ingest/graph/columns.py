"""Determine the header of an edge table, and the columns of its sources, targets and weights."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.rows import SourceRows
from wordstrata.ingest.benchmarks.table import (
    PAIR_HEADING_PATTERN,
    JudgementTable,
    is_default_header,
)
from wordstrata.ingest.io.number_parser import is_number_like, is_numeral, is_text
from wordstrata.ingest.tabular.column_options import ColumnOptions, split_keys
from wordstrata.ingest.tabular.column_rule import (
    ColumnRole,
    create_ambiguity_error,
    find_column,
    select_column,
)
from wordstrata.ingest.tabular.headings import (
    DESCRIPTION_HEADING_PATTERN,
    LATENCY_HEADING_PATTERN,
    ORDINAL_HEADING_PATTERN,
    VALUE_HEADING_PATTERN,
    VALUE_KEYWORD_PATTERN,
    WORD_HEADING_PATTERN,
)


def _compile_headings(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SUFFIX = r"([ _.]?(node|word|name|label))?([ _.]?id)?"
_SOURCE_PATTERNS = (
    _compile_headings(rf"(source|src|from){_SUFFIX}|:start_id"),
    _compile_headings(rf"(cue|head|start){_SUFFIX}"),
    _compile_headings("subject"),  # Beside a cue, it is the participant.
)
_TARGET_PATTERN = _compile_headings(
    rf"(target|tgt|dst|dest|destination|to|response|associate|tail|end|object){_SUFFIX}|:end_id"
)
NODE_HEADING_PATTERN = _compile_headings(
    *(pattern.pattern for pattern in (*_SOURCE_PATTERNS, _TARGET_PATTERN, PAIR_HEADING_PATTERN)),
    WORD_HEADING_PATTERN.pattern,
    r"(node|vertex)[ _.]?[12ab]?|(synset|parent|hypernym|hyponym|synonym|neighbou?r)s?|child(ren)?",
)
"""The headings of a column of nodes. Only some of them imply a direction."""
_PLAIN_HEADING_PATTERN = _compile_headings(r"source|target|cue|word[12]?|concept|synset")
"""The headings that a graph's first edge is unlikely to contain."""
_RELATION_PATTERN = _compile_headings(r"predicate|rel(ation(ship)?)?|:?type|type\(\w+\)|label")
_NON_WEIGHT_PATTERN = _compile_headings(
    ORDINAL_HEADING_PATTERN.pattern,
    LATENCY_HEADING_PATTERN.pattern,
    r"dist(ance)?|dissimilarity|cost|length|timestamp|date|key",
    _RELATION_PATTERN.pattern,
)

_SOURCE_ROLE = ColumnRole(
    "the edges' sources",
    "word_column",
    _SOURCE_PATTERNS,
    "Set `feature_column` (--feature-column) to that of their targets.",
)
_TARGET_ROLE = ColumnRole("the edges' targets", "feature_column", (_TARGET_PATTERN,))
_WEIGHT_ROLE = ColumnRole(
    "the edges' weights",
    "value_column",
    (_compile_headings("weights?"), VALUE_HEADING_PATTERN),
    "A weight is larger for closer words. To give every edge weight 1, set it to 'none'.",
)
_FRACTION_PATTERN = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_PUNCTUATION_CELLS = frozenset({"", "->", "--", "."})  # As in `a -> b`, or in N-Triples.
_HEADER_SEARCH_ROW_COUNT = 10
_SAMPLE_ROW_COUNT = 200
_MIN_EVIDENCE_ROW_COUNT = 10


class EdgeColumns(NamedTuple):
    """The roles of an edge table's columns, as zero-based indices.

    Attributes
    ----------
    source
        The column of sources.
    targets
        The columns of targets. A row has an edge for each.
    weight
        The column of weights, or None if each is 1.
    """

    source: int
    targets: list[int]
    weight: int | None


def find_edge_table_start(
    source: SourceRows, column_options: ColumnOptions, *, is_file: bool
) -> tuple[int, bool]:
    """Find the first row that is not a title.

    Parameters
    ----------
    source
        The rows.
    column_options
        The options. A row that has the headings that they name is the header.
    is_file
        Whether the rows are those of a file. Other rows have no title, and only a known header.

    Returns
    -------
    start_index : int
        The row's index in `source.rows`.
    has_header : bool
        Whether that row is a header.

    Raises
    ------
    InputError
        If the first row could be a header or an edge, or a title or a word without edges.
    """
    if source.has_header is not None:
        return 0, source.has_header
    rows = [cells for _, cells in source.rows]
    expected_headings = {heading.lower() for heading in column_options.list_expected_headings()}
    sample = rows[:_SAMPLE_ROW_COUNT]
    [(width, _)] = Counter(map(_count_filled, sample[len(sample) // 3 :])).most_common(1)
    for index, cells in enumerate(sample[: _HEADER_SEARCH_ROW_COUNT if is_file else 1]):
        if _is_header(cells, sample[index + 1 :], expected_headings, is_file=is_file):
            return index, True
        # In a file that spaces delimit, a title has many cells.
        filled_count = _count_filled(cells)
        if filled_count == width > 1 or (filled_count > width and source.delimiter != " "):
            break
    if not is_file:
        return 0, False
    start_index = next(
        (index for index, cells in enumerate(sample) if not _is_title(cells, width, source)), 0
    )
    if column_options.word_column is None:
        _reject_ambiguous_first_row(source.name, rows[start_index:])
    return start_index, False


def resolve_edge_columns(table: JudgementTable, column_options: ColumnOptions) -> EdgeColumns:
    """Determine the role of each column of an edge table.

    Parameters
    ----------
    table
        The table.
    column_options
        `word_column`, `feature_column` and `value_column` select the sources, targets and weights.

    Returns
    -------
    EdgeColumns
        The specified roles, and the inferred ones.

    Raises
    ------
    InputError
        If the options conflict or name no column, or a role has several candidates or none.
    """
    source_key, target_key = column_options.word_column, column_options.feature_column
    sources = [] if source_key is None else [find_column(table, source_key)]
    targets = []
    if target_key is not None:
        keys = [target_key] if target_key in table.header else split_keys(str(target_key))
        targets = [find_column(table, key) for key in keys or [target_key]]
    weight_key = column_options.value_column
    weights = [] if weight_key in (None, "none") else [find_column(table, str(weight_key))]

    def list_free_columns() -> list[int]:
        assigned_columns = {*sources, *targets, *weights}
        return [column for column in table.used_columns if column not in assigned_columns]

    sources = sources or _SOURCE_ROLE.match_headings(table, list_free_columns())
    if len(sources) > 1:
        sources = _select_text_columns(table, _SOURCE_ROLE, sources)
    if not targets and (targets := _TARGET_ROLE.match_headings(table, list_free_columns())):
        targets = _select_text_columns(table, _TARGET_ROLE, targets)
    if not (sources and targets):
        inferred = _infer_node_columns(table, list_free_columns(), [*sources, *targets])
        sources, targets = sources or inferred[:1], targets or inferred[-1:]
    if len({*sources, *targets, *weights}) < len(sources) + len(targets) + len(weights):
        raise InputError(
            f"{table.name}: `word_column` (--word-column), `feature_column` (--feature-column) "
            "and `value_column` (--value-column) must be different columns."
        )
    if weight_key is None:
        weights = _infer_weight_columns(table, list_free_columns(), min(*sources, *targets))
    return EdgeColumns(sources[0], targets, weights[0] if weights else None)


def _count_filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_header(
    cells: list[str], later_rows: list[list[str]], expected_headings: set[str], *, is_file: bool
) -> bool:
    filled_cells = list(filter(None, cells))
    if len(filled_cells) < 2:
        return False
    if not expected_headings.isdisjoint(map(str.lower, filled_cells)):
        return True
    if is_default_header(cells) and any(is_text(cell) for row in later_rows[:1] for cell in row):
        return True
    if any(map(is_numeral, filled_cells)):
        return False
    if not later_rows and len(cells) > 2 and VALUE_HEADING_PATTERN.fullmatch(cells[-1]):
        return is_file or any(map(_PLAIN_HEADING_PATTERN.fullmatch, cells))  # An empty table.
    has_table_width = all(len(row) - len(cells) in (0, 1) for row in later_rows[:1])
    if has_table_width and _has_text_above_numbers(cells, later_rows):
        return True
    # Words such as `head` and `tail` are no headings if they are also nodes of other edges.
    later_cells = {cell for row in later_rows if row != cells for cell in row}
    headings = set(filter(NODE_HEADING_PATTERN.fullmatch, cells))
    has_plain_heading = any(map(_PLAIN_HEADING_PATTERN.fullmatch, cells))
    if len(headings) >= 2:
        return (is_file or has_plain_heading) and not headings <= later_cells
    return (
        is_file
        and has_table_width
        and len(later_rows) > 1
        and later_cells.isdisjoint(filled_cells)
        and has_plain_heading
    )


def _has_text_above_numbers(cells: list[str], later_rows: list[list[str]]) -> bool:
    """Test for a column whose cell is text, while all of its later cells are numbers."""
    columns = zip(cells, *(row for row in later_rows if len(row) == len(cells)), strict=True)
    return any(
        is_text(cell) and any(map(is_numeral, values)) and all(map(is_number_like, values))
        for cell, *values in columns
    )


def _is_title(cells: list[str], width: int, source: SourceRows) -> bool:
    """Test for a code fence, or one cell of several words. One word may be a node without edges."""
    if cells[0].startswith("```"):
        return True
    if source.delimiter == " ":
        return len(cells) > width and not any(map(is_numeral, cells[2:3]))
    return _count_filled(cells) == 1 and " " in "".join(cells)


def _reject_ambiguous_first_row(source_name: str, rows: list[list[str]]) -> None:
    """Raise `InputError` unless the first of `rows`, which has no known heading, must be data."""
    first_cells, later_rows = list(filter(None, rows[0])), rows[1:]
    first_cell_set = set(first_cells)
    if any(map(is_numeral, first_cells)) or not all(map(first_cell_set.isdisjoint, later_rows)):
        return
    if len(first_cells) == 1 and 2 * sum(len(cells) > 1 for cells in later_rows) > len(later_rows):
        raise InputError(
            f"{source_name}: the first row, {first_cells[0]!r:.100}, could be a title or a word "
            "without edges. If it is a title, delete it. Otherwise set `word_column` "
            "(--word-column) to the position of the sources."
        )
    if len(first_cells) > 1 and (_is_only_capitalised_row(rows) or _is_only_isolated_edge(rows)):
        raise InputError(
            f"{source_name}: the first row, {rows[0]!r:.100}, could be a header or an edge. Set "
            "`word_column` (--word-column) to the heading of the sources, or to their position if "
            "there is no header."
        )


def _is_only_capitalised_row(rows: list[list[str]]) -> bool:
    """Test whether the first of several rows is the only one whose cells are all capitalised."""
    is_capitalised = [
        all(cell[0].isupper() for cell in cells if cell) for cells in rows[:_SAMPLE_ROW_COUNT]
    ]
    return len(rows) > 1 and is_capitalised[0] and not any(is_capitalised[1:])


def _is_only_isolated_edge(rows: list[list[str]]) -> bool:
    """Test whether the first row is the only one whose cells occur once."""
    if len(rows) <= _MIN_EVIDENCE_ROW_COUNT:
        return False
    counts = Counter(cell for cells in rows for cell in cells)
    is_isolated = (
        _count_filled(cells) > 1 and all(counts[cell] == 1 for cell in cells if cell)
        for cells in rows
    )
    return next(is_isolated) and not any(is_isolated)


def _select_text_columns(table: JudgementTable, role: ColumnRole, columns: list[int]) -> list[int]:
    """Of several columns such as `cue` and `cue_id`, select the one that is not numeric."""
    text_columns = [column for column in columns if column in table.text_columns]
    return [select_column(table, role, text_columns or columns)]


def _infer_node_columns(
    table: JudgementTable, free_columns: list[int], known_columns: list[int]
) -> list[int]:
    """Return the node columns other than `known_columns`, from left to right."""
    count = 2 - len(known_columns)
    role = _SOURCE_ROLE if count == 2 else _TARGET_ROLE

    def select_by_heading(columns: list[int], pattern: re.Pattern[str]) -> list[int]:
        return [column for column in columns if pattern.fullmatch(table.header[column])]

    if len(named := select_by_heading(free_columns, NODE_HEADING_PATTERN)) == count:
        return named
    excluded_columns = {
        *select_by_heading(free_columns, _RELATION_PATTERN),
        *select_by_heading(free_columns, VALUE_HEADING_PATTERN),
        *select_by_heading(free_columns, DESCRIPTION_HEADING_PATTERN),
        *(column for column in free_columns if not any(table.columns[column])),
        *(column for column in free_columns if _has_fractions(table, column)),
    }
    if any(table.header) and not table.header[0] and 0 not in table.text_columns:
        excluded_columns.add(0)  # pandas' row numbers.
    candidates = [column for column in free_columns if column not in excluded_columns]
    text_columns = [column for column in candidates if column in table.text_columns]
    for columns in (text_columns, candidates):
        if len(columns) == count:
            return columns
    # Numerals and triples: sources and targets have nodes in common, which relations do not.
    columns = text_columns if len(text_columns) > count else candidates
    if count == 2 and len(columns) == 3:
        values = {column: set(table.columns[column]) - {""} for column in columns}
        pairs = [pair for pair in combinations(columns, 2) if values[pair[0]] & values[pair[1]]]
        if not text_columns or (pairs[:1] == [tuple(columns[:2])] and len(text_columns) < 3):
            return columns[:2]
        if len(pairs) == 1:
            return list(pairs[0])
        if len(text_columns) == 3 and len(values[columns[1]]) <= len(values[columns[2]]):
            return columns[::2]
    raise create_ambiguity_error(table, role, columns if len(columns) > count else [])


def _has_fractions(table: JudgementTable, column: int) -> bool:
    cells = table.columns[column][:_SAMPLE_ROW_COUNT]
    return column not in table.text_columns and any(map(_FRACTION_PATTERN.fullmatch, cells))


def _infer_weight_columns(
    table: JudgementTable, free_columns: list[int], first_node_column: int
) -> list[int]:
    """Return the column of weights in a list, which is empty for an unweighted graph."""
    filled_columns = [
        column
        for column in free_columns
        if not _PUNCTUATION_CELLS.issuperset(table.columns[column])
    ]
    candidates = [
        column
        for column in filled_columns
        if (table.header[column] or column > first_node_column)
        and (column in table.numeric_columns or not table.has_header)
        and column not in table.text_columns
    ]
    if labelled_columns := _WEIGHT_ROLE.match_headings(table, filled_columns):
        rivals = [
            column for column in candidates if VALUE_KEYWORD_PATTERN.fullmatch(table.header[column])
        ]
        candidates = sorted({*labelled_columns, *rivals})
    if len(candidates) > 1 or any(
        _NON_WEIGHT_PATTERN.fullmatch(table.header[column]) for column in candidates
    ):
        raise create_ambiguity_error(table, _WEIGHT_ROLE, candidates)
    return candidates
