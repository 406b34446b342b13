"""Parse an adjacency matrix, a networkx graph, or its node-link data."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
lazy import networkx as nx
lazy from scipy import sparse

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.graph.builder import ParsedGraph
from wordstrata.ingest.tabular.column_options import ColumnKey
from wordstrata.ingest.tabular.tensors import convert_to_array

_EDGE_LIST_KEYS = ("edges", "links")


def parse_adjacency_matrix(
    name: str, nodes: Iterable[Any], matrix: Any, value_column: ColumnKey | None
) -> ParsedGraph:
    """Parse a matrix whose entry (i, j) is the weight of the edge from node i to node j.

    Parameters
    ----------
    name
        The source, as error messages show it.
    nodes
        The node of each row and column.
    matrix
        A square sparse matrix or array. An entry of 0 is no edge.
    value_column
        "none" to give every edge weight 1, or None.

    Returns
    -------
    ParsedGraph
        The edges, in row-major order.

    Raises
    ------
    InputError
        If the matrix is not square with a row for each node, or two nodes have the same label.
    """
    if value_column not in (None, "none"):
        raise InputError(
            f"For a matrix, `value_column` (--value-column) must be 'none', not {value_column!r}."
        )
    labels = _format_labels(name, nodes)
    matrix = matrix if sparse.issparse(matrix) else convert_to_array(matrix)
    if matrix.shape != (len(labels), len(labels)) or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must have one row and one column of numbers for each of its {len(labels):,} "
            f"words, but has an array of {matrix.dtype} with shape {matrix.shape}."
        )
    entries = sparse.coo_array(matrix.astype(np.float64))
    entries.sum_duplicates()
    entries.eliminate_zeros()
    roles = {"source": "the rows", "target": "the columns"}
    return ParsedGraph(
        name=name,
        labels=labels,
        sources=entries.row.astype(np.int64),
        targets=entries.col.astype(np.int64),
        weights=np.ones(entries.nnz) if value_column else entries.data,
        roles=roles if value_column else roles | {"weight": "the entries"},
    )


def is_networkx_graph(source: object) -> bool:
    """Return whether `source` is a networkx graph, without importing networkx."""
    return hasattr(source, "is_multigraph") and hasattr(source, "adjacency")


def convert_node_link_data(name: str, source: Any) -> Any:
    """Convert node-link data, as networkx and D3 save it in JSON.

    Parameters
    ----------
    name
        The source, as error messages show it.
    source
        Any object. Node-link data is a mapping with a list of records under `edges` or `links`.

    Returns
    -------
    Any
        A networkx graph, or the list of edges if there is no key `nodes`. Any other `source` is
        returned unchanged.

    Raises
    ------
    InputError
        If a node has no `id`, or an edge has no `source` or `target`.
    """
    for key in _EDGE_LIST_KEYS if isinstance(source, dict) else ():
        edges = source.get(key)
        if not (isinstance(edges, list) and all(isinstance(edge, Mapping) for edge in edges)):
            continue
        if not edges and "multigraph" not in source:  # `key` is a word without edges.
            continue
        if "nodes" not in source:
            return edges
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            if all("id" in node for node in source["nodes"]):
                return nx.node_link_graph(source, directed=True, edges=key)
        raise InputError(
            f"{name} must have an `id` in each of its `nodes`, and a `source` and a `target` in "
            f"each of its `{key}`."
        )
    return source


def parse_networkx_graph(name: str, network: Any, value_column: ColumnKey | None) -> ParsedGraph:
    """Parse a networkx graph of any class.

    Parameters
    ----------
    name
        The source, as error messages show it.
    network
        The graph. The parallel edges of a multigraph are repeats.
    value_column
        The edge attribute that holds the weights, or "none". By default it is "weight". As in
        networkx, an edge that lacks it has weight 1.

    Returns
    -------
    ParsedGraph
        All nodes and edges.

    Raises
    ------
    InputError
        If no edge has `value_column`, a weight is not a number, or two nodes have the same label.
    """
    attribute = "weight" if value_column is None else value_column
    index_by_node = {node: index for index, node in enumerate(network)}
    edges = list(network.edges(data=attribute))
    values = [None if attribute == "none" else value for _, _, value in edges]
    missing_count = sum(value is None for value in values)
    has_weights = missing_count < len(values)
    if edges and not has_weights and value_column not in (None, "none"):
        raise InputError(
            f"`value_column` (--value-column) is {value_column!r}, but no edge of {name} has that "
            "attribute."
        )
    for (source, target, _), value in zip(edges, values, strict=True):
        if not isinstance(value, float | int | None | Real):
            raise InputError(
                f"{name}: the edge from {source!r:.40} to {target!r:.40} has the {attribute} "
                f"{value!r:.40}, which is not a number."
            )
    roles = {"source": "the edges' first nodes", "target": "the edges' second nodes"}
    return ParsedGraph(
        name=name,
        labels=_format_labels(name, index_by_node),
        sources=np.array([index_by_node[source] for source, _, _ in edges], np.int64),
        targets=np.array([index_by_node[target] for _, target, _ in edges], np.int64),
        weights=np.array([1 if value is None else value for value in values], np.float64),
        is_undirected=not network.is_directed(),
        roles=roles | {"weight": f"the attribute {attribute!r}"} if has_weights else roles,
        report=IngestReport(missing_cells=missing_count if has_weights else 0),
    )


def _format_labels(name: str, nodes: Iterable[Any]) -> list[str]:
    """Return the text of each node, which must differ from that of the others."""
    labels = [
        node.decode(errors="replace") if isinstance(node, bytes) else str(node) for node in nodes
    ]
    if len(set(labels)) < len(labels):
        repeated_labels = [label for label, count in Counter(labels).items() if count > 1]
        raise InputError(
            f"{name} has several nodes whose text is {format_truncated_list(repeated_labels)}. "
            "Give each node a distinct label."
        )
    return labels
