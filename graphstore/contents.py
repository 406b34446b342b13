"""List and compare the stored parts of a version's content."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import VersionContent

_GIVEN_EDGE_PREFIX = "given_edges/"


def collect_arrays(content: VersionContent) -> dict[str, NDArray[Any]]:
    """Return the arrays of `content`, by their name in a backup."""
    graph = content.graph
    given_arrays = vars(graph.given_edges) if graph.given_edges else {}
    return {
        "vectors": graph.vectors,
        "communities": graph.communities,
        "inferred": graph.inferred,
        **({} if graph.counts is None else {"counts": graph.counts}),
        **{f"checkpoint/{name}": array for name, array in content.checkpoint.items()},
        "targets": graph.edges.targets,
        "cosines": graph.edges.cosines,
        "weights": graph.edges.weights,
        **{_GIVEN_EDGE_PREFIX + name: array for name, array in given_arrays.items()},
    }


def load_given_edges(read_array: Callable[[str], Any]) -> EdgeList:
    """Return the given edges whose arrays `read_array` returns by their name in a backup."""
    return EdgeList(*(read_array(_GIVEN_EDGE_PREFIX + field.name) for field in fields(EdgeList)))


def is_same_content(first: VersionContent, second: VersionContent) -> bool:
    """Return whether `first` and `second` have equal words, edits and arrays."""
    first_arrays, second_arrays = collect_arrays(first), collect_arrays(second)
    return (
        (first.graph.words, first.graph.edits) == (second.graph.words, second.graph.edits)
        and first_arrays.keys() == second_arrays.keys()
        and all(np.array_equal(array, second_arrays[name]) for name, array in first_arrays.items())
    )
