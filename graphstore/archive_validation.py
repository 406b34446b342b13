"""Check that the history and the contents of a backup can be stored."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from wordstrata.core.records import VersionContent

_HISTORY_LABELS = {"TrainingRun", "GraphVersion", "VersionTag", "VersionScore", "VocabularyWord"}


def validate_history(nodes: list[dict[str, Any]], properties_by_ref: Mapping[str, Any]) -> None:
    """Check the nodes and links of `store.json`.

    Parameters
    ----------
    nodes
        The history.
    properties_by_ref
        The properties of the versions among `nodes`.

    Raises
    ------
    ValueError
        If there is no version, a key is duplicated, a label is unknown or a link has no target.
    """
    _require_condition(bool(properties_by_ref), "it has no version")
    keys = {node["key"] for node in nodes}
    _require_condition(len(keys) == len(nodes), "two nodes have the same key")
    for node in nodes:
        _require_condition(
            not _HISTORY_LABELS.isdisjoint(node["labels"]), "a node has an unknown label"
        )
        _require_condition(
            keys.issuperset(link["to"] for link in node["links"]), "a link has no target"
        )


def validate_content(content: VersionContent, properties: Mapping[str, Any]) -> None:
    """Check the types, shapes and values of a version's content.

    Parameters
    ----------
    content
        The version's content.
    properties
        The properties of its node, which give the expected sizes.

    Raises
    ------
    ValueError
        If a part is invalid. The message names the version and the part.
    """
    graph, ref, word_count = content.graph, properties["ref"], properties["words"]
    _require_condition(isinstance(properties["hash"], str), f"{ref} has no hash")
    _require_condition(
        len(graph.words) == word_count > 0
        and set(map(type, graph.words)) == {str}
        and all(word < next_word for word, next_word in pairwise(graph.words)),
        f"{ref} does not have {word_count} distinct, sorted words",
    )
    given_edges, edge_count = graph.given_edges, properties["edges"]
    edge_shape = (word_count, edge_count // word_count if given_edges is None else 0)
    array_specifications: dict[str, tuple[Any, type, tuple[int, ...]]] = {
        "vectors": (graph.vectors, np.float32, (word_count, properties["dimensions"])),
        "communities": (graph.communities, np.int64, (word_count,)),
        "inferred": (graph.inferred, np.bool, (word_count,)),
        "targets": (graph.edges.targets, np.int64, edge_shape),
        "cosines": (graph.edges.cosines, np.float32, edge_shape),
        "weights": (graph.edges.weights, np.float32, edge_shape),
    }
    if graph.counts is not None:
        array_specifications["counts"] = (graph.counts, np.int64, (word_count,))
    if given_edges is not None:
        array_specifications |= {
            "given_edges/sources": (given_edges.sources, np.int64, (edge_count,)),
            "given_edges/targets": (given_edges.targets, np.int64, (edge_count,)),
            "given_edges/cosines": (given_edges.cosines, np.float32, (edge_count,)),
            "given_edges/weights": (given_edges.weights, np.float64, (edge_count,)),
        }
    for name, (array, dtype, shape) in array_specifications.items():
        _require_condition(
            array.dtype == dtype and array.shape == shape and bool(np.isfinite(array).all()),
            f"{ref}/{name} is not a finite {dtype.__name__} array of shape {shape}",
        )
    for name, array in content.checkpoint.items():
        _require_condition(bool(np.isfinite(array).all()), f"{ref}/checkpoint/{name} is not finite")
    row_indices = graph.edges.targets
    if given_edges is not None:
        row_indices = np.stack([given_edges.sources, given_edges.targets])
    _require_condition(
        bool(((row_indices >= 0) & (row_indices < word_count)).all()), f"{ref} has invalid targets"
    )
    _require_condition(len(graph.edits) == properties["edits"], f"{ref} has invalid edits")
    _require_condition(
        len(graph.user_weights) == properties.get("user_weights", 0),
        f"{ref} has invalid user-set weights",
    )
    pairs = [*graph.edits, *graph.user_weights]
    referenced_words = {*content.details, *(word for pair in pairs for word in pair)}
    _require_condition(
        referenced_words.issubset(graph.words), f"{ref} has edits or details of unknown words"
    )


def _require_condition(is_valid: bool, cause: str) -> None:
    if not is_valid:
        raise ValueError(cause)
