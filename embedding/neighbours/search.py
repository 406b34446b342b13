"""Find nearest neighbours, with the search that suits the device and the number of rows."""

__lazy_modules__ = [  # Numba, torch and Triton are slow to import.
    "wordstrata.embedding.neighbours.cpu_search",
    "wordstrata.embedding.neighbours.gpu_search",
]

from collections.abc import Iterable

import numpy as np

from wordstrata.embedding.distributed import broadcast_call, gather_rank_rows, get_rank_slice
from wordstrata.embedding.namespaces import Array, convert_like, get_namespace
from wordstrata.embedding.neighbours.brute_force import find_nearest_others, search_by_matmul
from wordstrata.embedding.neighbours.cpu_search import search_candidates, search_rows
from wordstrata.embedding.neighbours.gpu_search import search_on_tensor_cores, supports_kernel
from wordstrata.embedding.parallel import should_use_kernels

MAX_EXACT_SEARCH_ROWS = 50_000
"""Above this number of rows, an approximate search is tried."""


def find_nearest(queries: Array, candidates: Array, k: int) -> tuple[Array, Array]:
    """Find exactly the k nearest candidates of each query, by cosine similarity.

    Parameters
    ----------
    queries
        Unit vectors, shape (query_count, dimensions).
    candidates
        Unit vectors, shape (candidate_count, dimensions).
    k
        The number of neighbours. It is capped at `candidate_count`.

    Returns
    -------
    cosines, indices : Array
        The neighbours' cosines and their row indices in `candidates`, shape (query_count, k), by
        descending cosine, and ties by ascending index.
    """
    k = min(k, len(candidates))
    if not (should_use_kernels(queries) and should_use_kernels(candidates)):
        return search_by_matmul(queries, candidates, k)
    cosines, indices = search_candidates(np.asarray(queries), np.asarray(candidates), k)
    return convert_like(cosines, queries), convert_like(indices, queries)


def preload_search(matrices: Iterable[Array]) -> None:
    """Load or compile the CPU kernels, if the search of any of `matrices` would use them."""
    if any(map(should_use_kernels, matrices)):
        search_rows(np.eye(2, dtype=np.float32), 1, slice(0, 2), exact=True)


@broadcast_call
def find_all_neighbours(
    vectors: Array, k: int, *, exact: bool = False
) -> tuple[Array, Array, float | None]:
    """Find the k nearest other rows of each row, by cosine similarity.

    Parameters
    ----------
    vectors
        Unit vectors, shape (row_count, dimensions), with at least two rows.
    k
        The number of neighbours. It is capped at `row_count - 1`.
    exact
        Whether to search exactly even above `MAX_EXACT_SEARCH_ROWS` rows.

    Returns
    -------
    cosines, indices : Array
        Shape (row_count, k), by descending cosine, and ties by ascending index.
    recall : float or None
        The recall on a sample of the rows, or None if the search was exact.
    """
    row_count = len(vectors)
    k, rows = min(k, row_count - 1), get_rank_slice(row_count)
    exact = exact or row_count <= MAX_EXACT_SEARCH_ROWS
    result = None
    if should_use_kernels(vectors):
        cosines, indices, recall = search_rows(np.asarray(vectors), k, rows, exact=exact)
        result = convert_like(cosines, vectors), convert_like(indices, vectors), recall
    elif not exact and str(vectors.device) != "cpu" and supports_kernel(vectors.device):
        result = search_on_tensor_cores(vectors, k, rows)
    if result is None:
        query_indices = get_namespace(vectors).arange(rows.start, rows.stop, device=vectors.device)
        result = *find_nearest_others(vectors, query_indices, k), None
    return gather_rank_rows(result[0], row_count), gather_rank_rows(result[1], row_count), result[2]
