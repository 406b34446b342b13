"""Parse a table of edges, or of an adjacency matrix whose rows and columns are labelled."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from wordstrata.core.arrays import Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.ingest.benchmarks.list_cells import split_cell
from wordstrata.ingest.benchmarks.rows import SourceRows
from wordstrata.ingest.benchmarks.table import JudgementTable
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.graph.builder import ParsedGraph
from wordstrata.ingest.graph.columns import (
    find_edge_table_start,
    resolve_edge_columns,
)
from wordstrata.ingest.graph.matrices import parse_adjacency_matrix
from wordstrata.ingest.io.number_parser import is_missing_value, is_spreadsheet_error, is_text
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.row_reader import NumberedRow

_LIST_MARK_PATTERN = re.compile(r"[;|,]|^[\[{]")
_NOTE_PATTERN = re.compile(r"^```|: |( \S+){3}")
_NETWORKX_WEIGHT_PATTERN = re.compile(r"'weight': (?:np\.\w+\()?([^,})]+)")


def parse_edge_table(
    source: SourceRows, column_options: ColumnOptions, *, is_file: bool
) -> ParsedGraph:
    """Parse rows of a source, a target and an optional weight, or triples.

    Parameters
    ----------
    source
        The rows. One with a source, but no target or weight, is a node without edges.
    column_options
        The roles that the user specified.
    is_file
        Whether the rows are those of a file, in which a cell may list several targets.

    Returns
    -------
    ParsedGraph
        The edges in the order of the rows, with NaN for a missing weight.

    Raises
    ------
    EmptySourceError
        If there is only a header.
    InputError
        If the columns' roles cannot be determined, or a row is malformed.
    """
    if _is_adjacency_matrix(source):
        return _parse_matrix_rows(source, column_options)
    source = _convert_networkx_rows(source)
    start_index, has_header = find_edge_table_start(source, column_options, is_file=is_file)
    notes = source.rows[:start_index]
    rows: list[NumberedRow] = []
    for row in source.rows[start_index:]:
        (notes if is_file and _is_note(row[1]) else rows).append(row)
    if len(rows) <= has_header:
        raise EmptySourceError(f"{source.name} has no row of data.")
    body = source._replace(rows=rows, has_header=has_header)
    _validate_row_lengths(body)
    table = JudgementTable.from_rows(body)
    columns = resolve_edge_columns(table, column_options)
    source_cells = _get_source_cells(table, columns.source)
    weights = np.ones(len(source_cells))
    if columns.weight is not None:
        weights = table.parse_numbers(columns.weight)
    target_columns = [table.columns[column] for column in columns.targets]
    labels_by_cell = _split_targets(source_cells, target_columns, splits_lists=is_file)

    row_indices, target_labels, skipped_rows = [], [], []
    node_labels: list[str] = []
    for row_index, cells in enumerate(zip(*target_columns, strict=True)):
        labels = [label for cell in cells for label in labels_by_cell[cell]]
        if labels or columns.weight is None or np.isnan(weights[row_index]):
            row_indices += [row_index] * len(labels)
            target_labels += labels
            node_labels += (source_cells[row_index], *labels)
        else:
            item = f"row {table.row_numbers[row_index]} ({source_cells[row_index][:40]})"
            skipped_rows.append({"item": item, "reason": "the target is missing"})
    index_by_label = {label: index for index, label in enumerate(dict.fromkeys(node_labels))}

    def encode_labels(labels: list[str]) -> Int64Array:
        return np.fromiter(map(index_by_label.__getitem__, labels), np.int64, len(labels))

    roles = {"source": [columns.source], "target": columns.targets}
    roles |= {} if columns.weight is None else {"weight": [columns.weight]}
    unused_columns = sorted(set(table.used_columns).difference(*roles.values()))
    ignored = [f"row {number} ({' '.join(cells).strip()[:40]})" for number, cells in notes]
    ignored += map(table.describe_column, unused_columns)
    return ParsedGraph(
        name=table.name,
        labels=list(index_by_label),
        sources=encode_labels([source_cells[index] for index in row_indices]),
        targets=encode_labels(target_labels),
        weights=weights[row_indices],
        roles={role: table.describe_columns(indices) for role, indices in roles.items()},
        row_numbers=np.array(table.row_numbers)[row_indices],
        report=IngestReport(ignored=ignored, skipped=skipped_rows, missing_cells=len(skipped_rows)),
    )


def _is_adjacency_matrix(source: SourceRows) -> bool:
    """Test whether the headings after the first are the labels of the rows, in the same order."""
    header, rows = source.rows[0][1], source.rows[1:]
    return (
        len(rows) > 1
        and len(header) - len(rows) in (0, 1)
        and all(len(cells) == len(rows) + 1 for _, cells in rows)
        and header[-len(rows) :] == [cells[0] for _, cells in rows]
        and not any(is_text(cell) for _, cells in rows for cell in cells[1:])
        and (len(header) != 3 or not header[0])  # Three rows of three numerals are three edges.
    )


def _parse_matrix_rows(source: SourceRows, column_options: ColumnOptions) -> ParsedGraph:
    table = JudgementTable.from_rows(source._replace(has_header=True))
    matrix = np.stack([table.parse_numbers(column) for column in range(1, len(table.columns))], 1)
    labels = [cells[0] for _, cells in source.rows[1:]]
    return parse_adjacency_matrix(
        table.name, labels, np.nan_to_num(matrix), column_options.value_column
    )


def _convert_networkx_rows(source: SourceRows) -> SourceRows:
    """Replace the attributes that `networkx.write_edgelist` writes, as in `a b {'weight': 2}`."""
    if not all(
        len(cells) > 2 and cells[2].startswith("{") and cells[-1].endswith("}")
        for _, cells in source.rows
    ):
        return source
    matches = [_NETWORKX_WEIGHT_PATTERN.search(" ".join(cells[2:])) for _, cells in source.rows]
    rows = [
        (row_number, [*cells[:2], match[1] if match else "1"])
        for (row_number, cells), match in zip(source.rows, matches, strict=True)
    ]
    return source._replace(rows=rows, has_header=False)


def _is_note(cells: list[str]) -> bool:
    """Test for a footnote or a code fence. Any other cell that is alone in its row is a node."""
    return not any(cells[1:]) and bool(_NOTE_PATTERN.search(cells[0]))


def _validate_row_lengths(source: SourceRows) -> None:
    """Reject a row whose cells a delimiter within a word or a number may have displaced."""
    lengths = Counter(len(cells) for _, cells in source.rows if len(cells) > 1)
    if source.delimiter == " " and 2 * lengths.total() < len(source.rows):
        raise InputError(f"{source.name} has one column, but an edge has a source and a target.")
    if not source.delimiter or len(lengths) < 2:
        return
    width = len(source.rows[0][1]) if source.has_header else lengths.most_common(1)[0][0]
    if source.has_header and source.rows[1][1][0] == "1" and lengths[width] == 1:
        width += 1  # R writes no heading for its row numbers.
    for row_number, cells in source.rows:
        if len(cells) > width and any(cells[width:]):
            raise InputError(
                f"{source.name}, row {row_number:,} has {len(cells):,} cells, but the table has "
                f"{width:,} columns. Enclose a word that contains {source.delimiter!r} in "
                "quotation marks, write weights with a decimal point, and give each edge a row of "
                "its own."
            )


def _get_source_cells(table: JudgementTable, column: int) -> Sequence[str]:
    """Return the cells at index `column`, or raise `InputError` if one is not a label."""
    cells = table.columns[column]
    for cell in dict.fromkeys(cells):
        if not cell or is_spreadsheet_error(cell):
            raise InputError(
                f"{table.describe_row(cells.index(cell))}: the source is {cell or 'empty'}. Give "
                "the source of each edge in its row."
            )
    return cells


def _split_targets(
    source_cells: Sequence[str], target_columns: list[tuple[str, ...]], *, splits_lists: bool
) -> dict[str, list[str]]:
    """Return the labels in each distinct target cell. A cell that is also a source is one label."""
    sources, cells = set(source_cells), set(chain.from_iterable(target_columns))

    def split_target(cell: str) -> list[str]:
        if cell in sources:
            return [cell]
        if not cell or (splits_lists and is_missing_value(cell)) or cell == "[]":
            return []
        if not (splits_lists and _LIST_MARK_PATTERN.search(cell)):
            return [cell]
        # A comma may be part of a name, so it separates only the nodes of other edges.
        are_nodes = all(label in sources or label in cells for label in split_cell(cell))
        labels = split_cell(cell, split_commas=are_nodes)
        return labels if len(labels) > 1 or cell.startswith(("['", '["')) else [cell]

    return {cell: split_target(cell) for cell in cells}
