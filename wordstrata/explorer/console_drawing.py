"""Build the drawing of a result in the Cypher view. Every node and edge in it is in the store."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from wordstrata.core.query_result import QueryResult
from wordstrata.explorer.request_context import RequestContext
from wordstrata.graphstore.serialization import Node, Relationship
from wordstrata.graphstore.subgraphs import read_nodes, read_pair_relationships
from wordstrata.graphstore.versions import Version
from wordstrata.queries.edge_patterns import EdgePattern
from wordstrata.rendering.styles import get_community_colour, get_community_shape

MAX_DRAWN_NODES = 300
MAX_DRAWN_EDGES = 3_000

# In order of preference.
_CAPTION_PROPERTIES = ("word", "text", "ref", "name", "label", "metric", "array")
_COMMUNITY_PROPERTY_BY_LABEL = {"Meaning": "community", "MeaningCommunity": "id"}
_NEUTRAL_STYLE = {"colour": "#8b8a9c", "shape": "hexagon"}  # No community has this style.
_EDIT_KINDS = ("link", "cut")


@dataclass(frozen=True)
class ResultDrawing:
    """The drawing of a result, and what it omits.

    Attributes
    ----------
    graph
        The `GraphDrawing` of static/graph.js.
    version_refs
        The exact references of the versions whose meanings are drawn.
    is_truncated
        Whether the result exceeds `MAX_DRAWN_NODES` or `MAX_DRAWN_EDGES`.
    unstored_pair_count
        The number of declared word pairs that have no stored relationship.
    """

    graph: dict[str, Any]
    version_refs: list[str]
    is_truncated: bool
    unstored_pair_count: int = 0


def draw_graph_elements(
    context: RequestContext, nodes: Mapping[str, Node], relationships: Sequence[Relationship]
) -> ResultDrawing:
    """Draw nodes and relationships.

    Parameters
    ----------
    context
        The request's context.
    nodes
        The nodes, by element id.
    relationships
        The relationships. An endpoint that is not in `nodes` is read from the store.

    Returns
    -------
    ResultDrawing
        The first `MAX_DRAWN_NODES` nodes, and the first `MAX_DRAWN_EDGES` relationships among them.
    """
    endpoint_ids = ((item.source_id, item.target_id) for item in relationships)
    all_ids = list(dict.fromkeys(chain(chain.from_iterable(endpoint_ids), nodes)))
    drawn_ids = all_ids[:MAX_DRAWN_NODES]
    property_names = (*_CAPTION_PROPERTIES, *_COMMUNITY_PROPERTY_BY_LABEL.values())
    # A procedure such as db.schema.visualization returns virtual nodes, which are not stored.
    known_nodes = {**nodes, **read_nodes(context.database, drawn_ids, property_names)}
    node_by_id = {node_id: known_nodes[node_id] for node_id in drawn_ids if node_id in known_nodes}
    drawable_relationships = [
        item for item in relationships if {item.source_id, item.target_id} <= node_by_id.keys()
    ]
    version_refs = sorted({node.version_ref for node in node_by_id.values() if node.version_ref})
    graph = {
        "nodes": [
            _build_node(context, node_id, node, show_version=len(version_refs) > 1)
            for node_id, node in node_by_id.items()
        ],
        "edges": [
            _build_edge(item, node_by_id) for item in drawable_relationships[:MAX_DRAWN_EDGES]
        ],
        "directed": True,
    }
    is_truncated = len(all_ids) > MAX_DRAWN_NODES or len(drawable_relationships) > MAX_DRAWN_EDGES
    return ResultDrawing(graph, version_refs, is_truncated)


def draw_declared_edges(
    context: RequestContext,
    patterns: Iterable[EdgePattern],
    result: QueryResult,
    parameters: Mapping[str, Any],
    version: Version,
) -> ResultDrawing:
    """Draw the stored relationships between the word pairs that a query's header declares.

    Parameters
    ----------
    context
        The request's context.
    patterns
        The patterns of the header.
    result, parameters
        The query's rows, and the parameters that it received.
    version
        The version whose relationships to read.

    Returns
    -------
    ResultDrawing
        The relationships and their endpoints.
    """
    records = result.to_records()
    declared_pairs = (
        (source, target, pattern.relationship_type, pattern.is_directed)
        for pattern in patterns
        for source, target in pattern.iter_word_pairs(records, parameters)
    )
    pairs = list(islice(declared_pairs, MAX_DRAWN_EDGES))
    relationships = read_pair_relationships(context.database, version, pairs)
    drawing = draw_graph_elements(context, {}, relationships)
    declared_pair_count = len({frozenset(pair[:2]) for pair in pairs})
    stored_pair_count = len({frozenset((item.source_id, item.target_id)) for item in relationships})
    return ResultDrawing(
        drawing.graph,
        [version.ref],
        drawing.is_truncated or next(declared_pairs, None) is not None,
        declared_pair_count - stored_pair_count,
    )


def _build_node(
    context: RequestContext, node_id: str, node: Node, *, show_version: bool
) -> dict[str, Any]:
    captions = (node.properties.get(name) for name in _CAPTION_PROPERTIES)
    node_type = ":".join(sorted(node.labels))
    label = str(next((text for text in captions if text is not None), node_type))
    drawn_node: dict[str, Any] = {"id": node_id, "label": label, **_NEUTRAL_STYLE}
    for node_label in node.labels & _COMMUNITY_PROPERTY_BY_LABEL.keys():
        if type(community := node.properties.get(_COMMUNITY_PROPERTY_BY_LABEL[node_label])) is int:
            drawn_node["colour"] = get_community_colour(community)
            drawn_node["shape"] = get_community_shape(community)
    if ref := node.version_ref:
        run = ref.partition("/")[0]
        drawn_node["url"] = context.build_url("word", run=run, word=label, at=ref, step=None)
        drawn_node["sublabel"] = ref if show_version else None
    elif label != node_type:
        drawn_node["sublabel"] = node_type
    return drawn_node


def _build_edge(relationship: Relationship, node_by_id: Mapping[str, Node]) -> tuple[Any, ...]:
    source, target = node_by_id[relationship.source_id], node_by_id[relationship.target_id]
    options: dict[str, Any] = {"type": relationship.type}
    cosine = relationship.properties.get("cosine") if relationship.type == "NEAR" else None
    kind = source.edit_kinds.get(relationship.target_id)
    if relationship.type in ("NEAR", "EDIT") and kind in _EDIT_KINDS:
        options["kind"] = kind
    if relationship.type == "EDIT":
        options |= {"label": options.get("kind", "EDIT"), "directed": False}
    elif relationship.type != "NEAR":
        options["label"] = relationship.type
    if source.version_ref and source.version_ref == target.version_ref and source is not target:
        word, word2 = source.properties["word"], target.properties["word"]
        options["explain"] = {"word": word, "word2": word2, "at": source.version_ref}
    is_valid_cosine = isinstance(cosine, float) and abs(cosine) < 2  # NaN is not valid in JSON.
    return (
        relationship.source_id,
        relationship.target_id,
        cosine if is_valid_cosine else None,
        options,
    )
