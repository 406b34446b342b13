"""The node positions and the edges of a drawing of one word's neighbourhood."""

import math
from collections.abc import Mapping, Sequence
from typing import Any


def compute_ring_layout(rows: Sequence[Mapping[str, Any]]) -> dict[str, tuple[float, float]]:
    """Position a word at the origin, and its neighbours on the unit circle, grouped by community.

    Parameters
    ----------
    rows
        The records of the query `neighbours.graph`: the word, followed by its neighbours.

    Returns
    -------
    dict
        The (x, y) of each word. The y axis points down, and the first neighbour is at the top.
    """
    neighbour_rows = sorted(rows[1:], key=lambda row: (row["community"], row["word"]))
    positions = {rows[0]["word"]: (0.0, 0.0)}
    for index, row in enumerate(neighbour_rows):
        angle = math.tau * index / len(neighbour_rows)
        positions[row["word"]] = math.sin(angle), -math.cos(angle)
    return positions


def list_neighbourhood_edges(
    rows: Sequence[Mapping[str, Any]],
) -> list[tuple[str, str, float | None]]:
    """List the edges of a neighbourhood, in drawing order.

    Parameters
    ----------
    rows
        The records of the query `neighbours.graph`: the word, followed by its neighbours.

    Returns
    -------
    list of tuple
        (source, target, cosine). Each linked pair of neighbours comes once, with the cosine None,
        before the edges from the word to its neighbours.
    """
    centre_word, neighbour_rows = rows[0]["word"], rows[1:]
    neighbour_pairs = {
        (min(row["word"], target), max(row["word"], target))
        for row in neighbour_rows
        for target in row["links"]
    }
    return [
        *((source, target, None) for source, target in sorted(neighbour_pairs)),
        *((centre_word, row["word"], row["cosine"]) for row in neighbour_rows),
    ]
