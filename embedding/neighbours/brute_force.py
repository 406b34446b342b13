"""Exact top-k search by matrix multiplication, one batch of queries at a time."""

import math

import numpy as np

from wordstrata.embedding.devices import compute_batch_size
from wordstrata.embedding.namespaces import Array, get_namespace, take_columns

MAX_BATCH_FLOATS = 1 << 22
"""The size of one batch of the similarity matrix on a CPU."""

_GROUP_SIZE = 32  # Columns that share one maximum in `_select_largest`.
_COSINE_TOLERANCE = 1e-6


def search_by_matmul(queries: Array, candidates: Array, k: int) -> tuple[Array, Array]:
    """Return the result of `search.find_nearest`, for a `k` of at most `len(candidates)`."""
    xp, device = get_namespace(candidates), candidates.device
    candidate_count, dimensions = candidates.shape
    # At least one column of padding, as `_select_top_k` inspects k + 1 columns.
    padded_count = _GROUP_SIZE * math.ceil((candidate_count + 1) / _GROUP_SIZE)
    # OpenBLAS's float32 rounding depends on the column, so duplicate candidates would not tie.
    product_dtype = np.float64 if xp is np else candidates.dtype
    padded = xp.zeros((padded_count, dimensions), dtype=product_dtype, device=device)
    padded[:candidate_count] = candidates
    # Each batch reads every candidate, so high-dimensional candidates justify a larger batch.
    batch_size = compute_batch_size(padded_count, device, MAX_BATCH_FLOATS)
    batch_size = min(len(queries), max(64, min(256, dimensions), batch_size))
    buffer = xp.empty((batch_size, padded_count), dtype=candidates.dtype, device=device)
    cosines = xp.empty((len(queries), k), dtype=candidates.dtype, device=device)
    indices = xp.empty_like(cosines, dtype=xp.int64)
    for start in range(0, len(queries), max(1, batch_size)):
        batch = slice(start, start + batch_size)
        scores = xp.matmul(queries[batch], padded.T, out=buffer[: len(queries[batch])])
        scores[:, candidate_count:] = -math.inf
        cosines[batch], indices[batch] = _select_top_k(scores, k)
    return sort_neighbours(cosines, indices)


def find_nearest_others(vectors: Array, query_indices: Array, k: int) -> tuple[Array, Array]:
    """Return the cosines and indices of the k nearest other rows of the rows `query_indices`.

    The indices must be distinct and in ascending order.
    """
    queries = vectors if len(query_indices) == len(vectors) else vectors[query_indices]
    return exclude_queries(*search_by_matmul(queries, vectors, k + 1), query_indices)


def exclude_queries(cosines: Array, indices: Array, query_indices: Array) -> tuple[Array, Array]:
    """Remove each query from its list of neighbours, or the last entry if it is not in the list."""
    k, is_neighbour = indices.shape[1] - 1, indices != query_indices[:, None]
    is_neighbour[:, -1] &= ~is_neighbour.all(1)
    return cosines[is_neighbour].reshape(-1, k), indices[is_neighbour].reshape(-1, k)


def sort_neighbours(cosines: Array, indices: Array) -> tuple[Array, Array]:
    """Sort each row's neighbours by descending cosine, and ties by ascending index.

    Parameters
    ----------
    cosines, indices
        Shape (query_count, k). Not modified.

    Returns
    -------
    cosines, indices : Array
        The sorted rows, with the cosines clamped to [-1, 1].
    """
    order = indices.argsort(stable=True)
    cosines, indices = take_columns(cosines, order).clip(-1, 1), take_columns(indices, order)
    order = (-cosines).argsort(stable=True)
    return take_columns(cosines, order), take_columns(indices, order)


def measure_recall(cosines: Array, exact_cosines: Array) -> float:
    """Return the fraction of `cosines` that reach the last of their row of `exact_cosines`."""
    is_hit = cosines >= exact_cosines[:, -1:] - _COSINE_TOLERANCE
    return int(is_hit.sum()) / int(math.prod(cosines.shape))


def _select_top_k(scores: Array, k: int) -> tuple[Array, Array]:
    """Return each row's k largest scores and their columns. Low columns win a tie at rank k."""
    xp = get_namespace(scores)
    values, columns = _select_largest(scores, k + 1)
    [tied_rows] = xp.where(values[:, k] == values[:, k - 1])
    values, columns = values[:, :k], columns[:, :k]
    if len(tied_rows):
        tied_scores, thresholds = scores[tied_rows], values[tied_rows, -1:]
        is_greater, is_equal = tied_scores > thresholds, tied_scores == thresholds
        remaining_counts = k - is_greater.sum(1)[:, None]
        is_selected = is_greater | (is_equal & (is_equal.cumsum(1) <= remaining_counts))
        columns[tied_rows] = xp.where(is_selected)[1].reshape(-1, k)
        values[tied_rows] = take_columns(tied_scores, columns[tied_rows])
    return values, columns


def _select_largest(scores: Array, k: int) -> tuple[Array, Array]:
    """Return each row's k largest scores in descending order, and their columns."""
    # A maximum is ten times cheaper than a selection, and a row's k largest values
    # can only lie in the k groups of columns that have the largest maxima.
    xp, (row_count, column_count) = get_namespace(scores), scores.shape
    group_count = column_count // _GROUP_SIZE
    maxima = xp.amax(scores.reshape(row_count, _GROUP_SIZE, group_count), 1)
    top_groups = _find_largest_columns(maxima, min(k, group_count))
    offsets = xp.arange(0, column_count, group_count, device=scores.device)
    columns = (top_groups[:, :, None] + offsets).reshape(row_count, -1)
    columns = take_columns(columns, _find_largest_columns(take_columns(scores, columns), k))
    return take_columns(scores, columns), columns


def _find_largest_columns(matrix: Array, k: int) -> Array:
    """Return the columns of each row's k largest values, in descending order of value."""
    if not isinstance(matrix, np.ndarray):
        return matrix.topk(k).indices
    columns = matrix.argpartition(-k)[:, -k:]
    return take_columns(columns, (-take_columns(matrix, columns)).argsort())
