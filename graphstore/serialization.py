"""Convert the driver's values to plain Python values, and to JSON that preserves their types."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from neo4j import graph, spatial, time

from wordstrata.core.errors import InputError

_TYPE_KEY = "\0type"  # Not a valid property name, so it cannot collide with one.
_DECODER_BY_TYPE_NAME: dict[str, Callable[[Any], Any]] = {
    "bytes": bytes.fromhex,
    "Date": time.Date.from_iso_format,
    "Time": time.Time.from_iso_format,
    "DateTime": time.DateTime.from_iso_format,
    "Duration": time.Duration.from_iso_format,
    "CartesianPoint": spatial.CartesianPoint,
    "WGS84Point": spatial.WGS84Point,
}


@dataclass(frozen=True)
class Node:
    """A node of a query's result.

    Attributes
    ----------
    labels, properties
        Its labels and properties.
    version_ref
        For a meaning, the exact reference of its version, if that was read.
    edit_kinds
        For a meaning, the kind of each of its edits by the other node's element id, if read.
    """

    labels: frozenset[str]
    properties: dict[str, Any]
    version_ref: str | None = None
    edit_kinds: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Relationship:
    """A relationship of a query's result.

    Attributes
    ----------
    source_id, target_id
        The element ids of its start and end nodes.
    type, properties
        Its type and properties.
    """

    source_id: str
    target_id: str
    type: str
    properties: dict[str, Any]


def convert_relationship(relationship: graph.Relationship) -> Relationship:
    """Convert the driver's `relationship`, in its stored direction."""
    source_id, target_id = (node.element_id for node in relationship.nodes if node is not None)
    return Relationship(source_id, target_id, relationship.type, dict(relationship))


def convert_driver_value(value: Any) -> Any:
    """Convert a value that the driver returned to built-in types, recursively.

    Parameters
    ----------
    value
        Any Cypher value.

    Returns
    -------
    object
        A node or relationship becomes a dict of its properties, a path a list of those dicts, a
        temporal value ISO 8601 text, and a point or byte array a list of numbers.
    """
    match value:
        case str() | int() | float() | None:
            return value
        case list() if set(map(type, value)) == {float}:
            return value  # A vector, for which a call per element would dominate a query's time.
        case graph.Node() | graph.Relationship() | dict():
            return {key: convert_driver_value(item) for key, item in value.items()}
        case graph.Path():
            segments = zip(value.relationships, value.nodes[1:], strict=True)
            elements = [value.start_node, *(element for segment in segments for element in segment)]
            return convert_driver_value(elements)
        case time.Date() | time.Time() | time.DateTime() | time.Duration():
            return value.iso_format()
        case list() | spatial.Point() | bytes() | bytearray():
            return [convert_driver_value(item) for item in value]
    return str(value)


def collect_graph_elements(values: list[Any]) -> tuple[dict[str, Node], list[Relationship]]:
    """Find the distinct nodes and relationships in nested driver values.

    Parameters
    ----------
    values
        Cypher values, including any lists, maps and paths.

    Returns
    -------
    nodes : dict
        Each node, by element id.
    relationships : list
        The relationships, whose endpoints need not be in `nodes`.
    """
    nodes: dict[str, Node] = {}
    relationships: dict[str, Relationship] = {}
    pending_values = deque(values)
    while pending_values:
        match value := pending_values.popleft():
            case graph.Node():
                nodes[value.element_id] = Node(value.labels, dict(value))
            case graph.Relationship():
                relationships[value.element_id] = convert_relationship(value)
            case graph.Path():
                pending_values += [*value.nodes, *value.relationships]
            case dict():
                pending_values += value.values()
            case list():
                pending_values += value
    return nodes, list(relationships.values())


def encode_typed_json(value: Any) -> Any:
    """Convert property values to JSON types, reversibly.

    Parameters
    ----------
    value
        A property value, or nested lists and dicts of them.

    Returns
    -------
    object
        The same structure, in which a value that JSON lacks is a dict with its type's name.

    Raises
    ------
    InputError
        If a value has a type that `decode_typed_json` cannot restore.
    """
    match value:
        case str() | int() | float() | None:
            return value
        case dict():
            return {key: encode_typed_json(item) for key, item in value.items()}
        case list():
            return list(map(encode_typed_json, value))
        case bytes() | bytearray():
            return {_TYPE_KEY: "bytes", "value": value.hex()}
    type_name = type(value).__name__
    if type_name not in _DECODER_BY_TYPE_NAME:
        raise InputError(f"A backup cannot store a property of type {type_name}.")
    return {_TYPE_KEY: type_name, "value": convert_driver_value(value)}


def decode_typed_json(json_object: dict[str, Any]) -> Any:
    """Reverse `encode_typed_json` for one `json_object`, as the `object_hook` of `json.loads`."""
    if _TYPE_KEY not in json_object:
        return json_object
    return _DECODER_BY_TYPE_NAME[json_object[_TYPE_KEY]](json_object["value"])
