"""Find the neighbours of word vectors on a device, and sum the vectors of neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.embedding.devices import download_array, resolve_device, upload_array
from wordstrata.embedding.namespaces import Array
from wordstrata.embedding.neighbours.brute_force import exclude_queries
from wordstrata.embedding.neighbours.search import find_all_neighbours, find_nearest
from wordstrata.embedding.parallel import run_kernel
from wordstrata.embedding.sparse_kernels import multiply_rows


def move_to_device(array: NDArray[Any], device_type: str) -> Array:
    """Return `array` itself if `device_type` is "cpu", or else as a tensor on that device."""
    return array if device_type == "cpu" else upload_array(array, resolve_device(device_type))


def find_nearest_candidates(
    vectors: Float32Array,
    query_indices: Int64Array,
    candidate_indices: Int64Array,
    k: int,
    device_type: str,
) -> tuple[Float32Array, Int64Array]:
    """Find exactly the k nearest candidates of each query, other than the query itself.

    Parameters
    ----------
    vectors
        Unit vectors, shape (word_count, dimensions).
    query_indices, candidate_indices
        Distinct rows of `vectors`. The candidates are in ascending order, and more than `k`.
    k
        The number of neighbours.
    device_type
        "cpu" or "cuda".

    Returns
    -------
    cosines, indices : ndarray
        The neighbours' cosines and their rows in `vectors`, shape (len(query_indices), k).
    """
    candidates = move_to_device(vectors[candidate_indices], device_type)
    # A search among the candidates computes each cosine once for both of its words.
    if 2 * len(query_indices) > len(candidates) and np.isin(query_indices, candidate_indices).all():
        cosines, positions, _ = find_all_neighbours(candidates, k, exact=True)
        rows = np.searchsorted(candidate_indices, query_indices)
        return download_array(cosines)[rows], candidate_indices[download_array(positions)[rows]]
    queries = move_to_device(vectors[query_indices], device_type)
    cosines, positions = map(download_array, find_nearest(queries, candidates, k + 1))
    return exclude_queries(cosines, candidate_indices[positions], query_indices)


def sum_neighbours(
    vectors: Float32Array, neighbour_indices: Int64Array, weights: Float32Array
) -> Float32Array:
    """Compute weighted sums of rows, without a copy of each neighbour's vector.

    Parameters
    ----------
    vectors
        A row-major matrix of shape (word_count, dimensions).
    neighbour_indices
        Rows of `vectors`, shape (query_count, k).
    weights
        The weight of each of those rows, shape (query_count, k).

    Returns
    -------
    ndarray
        Shape (query_count, dimensions).
    """
    query_count, k = weights.shape
    offsets, columns = k * np.arange(query_count + 1), neighbour_indices.astype(np.int32).ravel()
    sums = np.empty((query_count, vectors.shape[1]), np.float32)
    matrix = offsets, columns, weights.ravel(), np.arange(query_count)
    run_kernel(multiply_rows, slice(0, query_count), *matrix, vectors, sums)
    return sums
