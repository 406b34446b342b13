"""CPU kernels for sparse graphs over float32 vectors. They have no bounds checks."""

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.jit import cached_njit
from wordstrata.embedding.simd_matrices import compute_dot_product, sum_weighted_rows

type Int32Array = NDArray[np.int32]


def build_symmetric_matrix(
    targets: Int64Array, weights: Float32Array, incoming_factor: float
) -> tuple[Int64Array, Int32Array, Float32Array, Int64Array]:
    """Build `A + incoming_factor · Aᵀ` in CSR format, without zeros or repeated columns.

    Parameters
    ----------
    targets, weights
        The column indices and values of A, shape (row_count, k).
    incoming_factor
        The factor on the transpose.

    Returns
    -------
    offsets, columns, values : ndarray
        The matrix.
    row_order : ndarray
        The rows in depth-first order, in which consecutive rows share many columns.
    """
    degrees = np.bincount(targets.ravel(), minlength=len(targets)) + targets.shape[1]
    offsets = np.concatenate([[0], degrees.cumsum()])
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    cursors, row_order, stack = (np.empty(len(targets), np.int64) for _ in range(3))
    edges = np.ascontiguousarray(targets), np.ascontiguousarray(weights)
    _fill_matrix(*edges, float(incoming_factor), offsets, columns, values, cursors)
    _order_depth_first(offsets, columns, row_order, offsets[:-1].copy(), stack)
    return offsets, columns[: offsets[-1]].copy(), values[: offsets[-1]].copy(), row_order


@cached_njit(nogil=True, _nrt=False)
def _fill_matrix(
    targets: Int64Array,
    weights: Float32Array,
    incoming_factor: float,
    offsets: Int64Array,
    columns: Int32Array,
    values: Float32Array,
    cursors: Int64Array,
) -> None:
    """Write every edge to both of its rows, and then merge each row's repeats in place."""
    row_count, k = targets.shape
    for row in range(row_count):
        cursors[row] = offsets[row] + k
    for row in range(row_count):
        for rank in range(k):
            target, weight, outgoing = targets[row, rank], weights[row, rank], offsets[row] + rank
            columns[outgoing], values[outgoing] = target, weight
            columns[cursors[target]], values[cursors[target]] = row, incoming_factor * weight
            cursors[target] += 1
    for row in range(row_count):
        cursors[row] = -1  # From here on, the last entry that has this column.
    entry_count = 0
    for row in range(row_count):
        start, offsets[row] = offsets[row], entry_count
        for entry in range(start, offsets[row + 1]):
            column, value = columns[entry], values[entry]
            if cursors[column] >= offsets[row]:
                values[cursors[column]] += value
            elif value:
                columns[entry_count], values[entry_count] = column, value
                cursors[column] = entry_count
                entry_count += 1
    offsets[row_count] = entry_count


@cached_njit(nogil=True, _nrt=False)
def _order_depth_first(
    offsets: Int64Array,
    columns: Int32Array,
    row_order: Int64Array,
    cursors: Int64Array,
    stack: Int64Array,
) -> None:
    """Fill `row_order`. `cursors` starts as `offsets[:-1]`, and is negated for a visited row."""
    visited_count = 0
    for root in range(len(row_order)):
        row, depth = root, 0
        while True:
            if cursors[row] >= 0:
                row_order[visited_count], stack[depth], cursors[row] = row, row, ~cursors[row]
                visited_count += 1
                depth += 1
            while depth and ~cursors[stack[depth - 1]] == offsets[stack[depth - 1] + 1]:
                depth -= 1
            if not depth:
                break
            row = columns[~cursors[stack[depth - 1]]]
            cursors[stack[depth - 1]] -= 1


@cached_njit(nogil=True, _nrt=False)
def multiply_rows(
    start: int,
    stop: int,
    offsets: Int64Array,
    columns: Int32Array,
    values: Float32Array,
    row_order: Int64Array,
    vectors: Float32Array,
    out: Float32Array,
) -> None:
    """Write the rows `row_order[start:stop]` of a CSR matrix's product with `vectors` to `out`."""
    for position in range(start, stop):
        row = row_order[position]
        sum_weighted_rows(vectors, columns, values, offsets[row], offsets[row + 1], out, row)


@cached_njit(nogil=True, _nrt=False)
def fill_edge_cosines(
    start: int,
    stop: int,
    row_order: Int64Array,
    vectors: Float32Array,
    targets: Int64Array,
    out: Float32Array,
) -> None:
    """Write the cosines of the rows `row_order[start:stop]` with their `targets` to `out`."""
    for position in range(start, stop):
        row = row_order[position]
        for rank in range(targets.shape[1]):
            out[row, rank] = compute_dot_product(vectors, row, targets[row, rank])
