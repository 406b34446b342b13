"""Number the distinct values of an array in ascending order."""

import numpy as np

from wordstrata.core.arrays import Float64Array, Int64Array


def compute_dense_ranks(values: Float64Array) -> Int64Array:
    """Return, for each of the finite `values`, the number of distinct values below it."""
    # A vectorised sort of keys whose low bits hold the index is several times faster than argsort.
    index_mask = (1 << len(values).bit_length()) - 1
    values = np.asarray(values, np.float64)
    order = values.view(np.int64) & ~index_mask
    order |= np.arange(len(values))
    order.view(np.float64).sort()
    order &= index_mask
    sorted_values = values.take(order, mode="wrap")
    # Only values that differ in no more than those bits can be out of order.
    if (sorted_values[1:] < sorted_values[:-1]).any():
        correction = sorted_values.argsort(kind="stable")
        order, sorted_values = order.take(correction), sorted_values.take(correction)
    ranks = np.zeros(len(values), np.int64)
    ranks[order[1:]] = np.cumsum(sorted_values[1:] != sorted_values[:-1])
    return ranks
