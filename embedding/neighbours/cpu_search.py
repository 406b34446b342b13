"""Search a large float32 matrix with the SIMD kernel: exactly, or with an inverted-file index."""

import math

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.embedding.kmeans import assign_to_centroids
from wordstrata.embedding.neighbours.ivf_index import search_ivf_index
from wordstrata.embedding.neighbours.top_k import TopKBuffer

_PIVOT_COUNT = 64


def search_rows(
    vectors: Float32Array, k: int, rows: slice | Int64Array, *, exact: bool
) -> tuple[Float32Array, Int64Array, float | None]:
    """Return the result of `search.find_all_neighbours` for the rows `vectors[rows]`."""
    if not exact and (result := search_ivf_index(vectors, k, rows)):
        return result
    # Grouped by their nearest pivot, rows meet their neighbours early, so fewer pass the filter.
    pivots = vectors[:: math.ceil(len(vectors) / _PIVOT_COUNT)]
    buffer = TopKBuffer(vectors, k, assign_to_centroids(vectors, pivots).argsort(stable=True))
    buffer.search_exactly(buffer.positions[rows])
    return *buffer.get_lists(buffer.positions[rows]), None


def search_candidates(
    queries: Float32Array, candidates: Float32Array, k: int
) -> tuple[Float32Array, Int64Array]:
    """Return the result of `search.find_nearest`, for a `k` of at most `len(candidates)`."""
    positions = np.arange(len(candidates) + len(queries))
    buffer = TopKBuffer(np.concatenate([candidates, queries]), k, positions)
    buffer.search_exactly(positions[len(candidates) :], len(candidates))
    return buffer.get_lists(positions[len(candidates) :])
