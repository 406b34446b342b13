"""Exact top-k selection in NumPy, so that evaluation and diffs need not load torch."""

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array

_GROUP_COUNT = 256


def select_top_k(scores: NDArray[np.floating], k: int) -> Int64Array:
    """Find the columns of the k largest scores in each row.

    Parameters
    ----------
    scores
        Shape (row_count, column_count), without NaN.
    k
        The number of columns to select, at most `column_count`.

    Returns
    -------
    ndarray
        Shape (row_count, k), by descending score, and ties by ascending column.
    """
    row_count, column_count = scores.shape
    if not (row_count and k):
        return np.empty((row_count, k), np.int64)
    # The k-th largest of the maxima of disjoint column groups is a lower bound on the k largest
    # scores, so only the few scores that reach it are sorted.
    group_count = min(max(_GROUP_COUNT, k), column_count)
    grouped_scores = scores[:, : column_count // group_count * group_count]
    group_maxima = grouped_scores.reshape(row_count, -1, group_count).max(1)
    lower_bounds = np.partition(group_maxima, -k, axis=1)[:, -k, None]
    rows, columns = np.divmod(np.flatnonzero(scores >= lower_bounds), column_count)
    order = np.lexsort((columns, -scores[rows, columns], rows))
    row_starts = np.searchsorted(rows, np.arange(row_count))
    top_columns: Int64Array = columns[order[row_starts[:, None] + np.arange(k)]]
    return top_columns
