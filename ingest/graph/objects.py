"""Convert a Python object, or a query's result, to the rows of an edge table."""

from collections.abc import Iterator, Mapping
from typing import Any

lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.query_result import QueryResult
from wordstrata.ingest.benchmarks.rows import (
    SourceRows,
    convert_to_frame,
    convert_to_rows,
    is_container,
)
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.graph.columns import NODE_HEADING_PATTERN

_NODE_LABEL_KEYS = ("word", "text", "name")


def convert_to_edge_rows(source: Any, name: str) -> SourceRows:
    """Convert edges to text cells.

    Parameters
    ----------
    source
        A `QueryResult`; a DataFrame, a dict of its columns or an iterable of rows; or a mapping
        from each word to its targets or their weights, or from each pair of words to its weight.
        A list of targets gives a row for each.
    name
        The source, as error messages show it, unless it is a `QueryResult`.

    Returns
    -------
    SourceRows
        The rows.

    Raises
    ------
    EmptySourceError
        If there is no row.
    InputError
        If `source` has another type or structure, a row has several lists, or a node of a query's
        result has no label.
    """
    if isinstance(source, QueryResult):
        name = "The result of `query` (--query)"
        if not source.rows:
            raise EmptySourceError(f"{name} has no rows.")
        rows = [list(map(_convert_query_value, row)) for row in source.rows]
        return SourceRows(name, [(0, source.columns), *_explode_rows(name, rows).rows], True)
    if not is_container(source):
        raise InputError(
            "With `graph`, `source` must be a path, a DataFrame, an iterable of edges, a mapping, "
            f"a networkx graph or (words, matrix), not {source!r:.60}."
        )
    if isinstance(source, Mapping):
        if _has_edge_columns(source):
            source = pd.DataFrame(dict(source))
        elif any(isinstance(key, tuple) for key in source) or convert_to_frame(source) is None:
            rows = [_validate_mapping_edge(name, edge) for edge in _iter_mapping_edges(source)]
            return _explode_rows(name, rows)._replace(has_header=False)
    elif not hasattr(source, "shape"):
        source = list(map(_convert_row, source))
    return _explode_rows(name, source)


def _explode_rows(name: str, source: Any) -> SourceRows:
    return convert_to_rows(name, source, explode=True, allows_several_lists=False)


def _has_edge_columns(mapping: Mapping[Any, Any]) -> bool:
    """Test for columns of equal length with two node headings, none of which is also a node."""
    columns = list(mapping.values())
    if not all(hasattr(column, "__len__") and is_container(column) for column in columns):
        return False
    headings = [key for key in mapping if NODE_HEADING_PATTERN.fullmatch(str(key))]
    if len(headings) < 2 or len(set(map(len, columns))) > 1:
        return False
    return len(columns[0]) >= len(mapping) or {"source", "target"} <= set(headings)


def _iter_mapping_edges(mapping: Mapping[Any, Any]) -> Iterator[list[Any]]:
    for key, value in mapping.items():
        if isinstance(key, tuple):
            yield [*key[:2], _get_weight(value)]
        elif isinstance(value, Mapping | pd.Series) and len(value):
            yield from ([key, target, _get_weight(weight)] for target, weight in value.items())
        elif is_container(value):
            for target in list(value) or [None]:
                yield [key, *target] if isinstance(target, tuple | list) else [key, target]
        else:
            yield [key, value]


def _validate_mapping_edge(name: str, edge: list[Any]) -> list[Any]:
    """Return `edge`, or raise `InputError` if its target or its weight is a container."""
    for value in filter(is_container, edge[1:]):
        raise InputError(
            f"{name} must map each word to its targets, or to a weight for each target, but has "
            f"{value!r:.60} under {edge[0]!r:.40}."
        )
    return edge


def _convert_row(row: Any) -> Any:
    """Convert a row of networkx's `edges(data=True)`, and one with an empty list of targets."""
    if type(row) not in (tuple, list) or not row:
        return row
    *cells, last_cell = row
    if isinstance(last_cell, dict) and len(cells) > 1:
        return *cells[:2], _get_weight(last_cell)
    if isinstance(cells[0] if cells else None, tuple):
        raise InputError(
            f"Each edge of `source` must begin with one word, not with {cells[0]!r:.60}."
        )
    return (*cells, None) if isinstance(last_cell, list) and not last_cell else row


def _get_weight(value: Any) -> Any:
    """Return a weight, or that among networkx's edge attributes."""
    return value.get("weight", 1) if isinstance(value, Mapping) else value


def _convert_query_value(value: Any) -> Any:
    """Replace each node by its label, and an empty list by a missing value."""
    if isinstance(value, list):
        return list(map(_convert_query_value, value)) or None
    if not isinstance(value, Mapping):
        return value
    for key in _NODE_LABEL_KEYS:
        if key in value:
            return value[key]
    raise InputError(
        f"`query` (--query) returned {value!r:.60}, which has no `word`, `text` or `name`. Return "
        "properties, as in `RETURN a.title AS source, b.title AS target, r.count AS weight`."
    )
