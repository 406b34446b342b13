"""Partition a version's edges into groups that concurrent transactions can write.

A transaction locks both nodes of each edge that it creates, and some of their other edges. So
concurrent transactions must have disjoint nodes, with no edge between them yet.
"""

import numpy as np

from wordstrata.core.arrays import Int64Array

_BISECTION_DEPTH = 2
_DIFFUSION_STEP_COUNT = 30


def partition_edges(sources: Int64Array, targets: Int64Array) -> list[list[Int64Array]]:
    """Bisect a graph recursively, and group its edges by the smallest part that contains them.

    Parameters
    ----------
    sources, targets
        The row indices of each edge's words. There is at least one edge.

    Returns
    -------
    list of list of Int64Array
        The rounds, from the smallest parts to the whole graph. The groups of one round share no
        word, and no edge of an earlier round connects them. A group has indices into
        `sources`, with neighbouring sources adjacent, so that a batch updates few nodes.
    """
    word_count = int(max(sources.max(), targets.max())) + 1
    ranks = _order_by_locality(sources, targets, word_count).argsort()
    parts = (ranks << _BISECTION_DEPTH) // word_count
    edge_indices = ranks[sources].argsort(stable=True)
    source_parts, target_parts = parts[sources[edge_indices]], parts[targets[edge_indices]]
    # The highest bit in which two parts differ is the level of the bisection that separates them.
    _, levels = np.frexp(source_parts ^ target_parts)
    return [
        [
            edge_indices[(levels == level) & (source_parts >> level == part)]
            for part in range(1 << (_BISECTION_DEPTH - level))
        ]
        for level in range(_BISECTION_DEPTH + 1)
    ]


def _order_by_locality(sources: Int64Array, targets: Int64Array, word_count: int) -> Int64Array:
    """Order the words by noise diffused along the edges, which approximates a spectral ordering."""
    edge_counts = np.bincount(np.concatenate([sources, targets]), minlength=word_count).clip(1)
    positions = np.random.default_rng(0).standard_normal((word_count,))
    for _ in range(_DIFFUSION_STEP_COUNT):
        outgoing_sums = np.bincount(sources, positions[targets], word_count)
        incoming_sums = np.bincount(targets, positions[sources], word_count)
        positions = (outgoing_sums + incoming_sums) / edge_counts
    return positions.argsort()
