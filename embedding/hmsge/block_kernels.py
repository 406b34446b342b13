"""CPU kernels for the block terms of `objective`, which keep each block in one core's cache.

A block is computed by one thread, so the results do not depend on the number of threads. The
kernels have no bounds checks.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, allocate_aligned
from wordstrata.core.constants import EDGE_TEMPERATURE
from wordstrata.core.jit import cached_njit
from wordstrata.embedding.parallel import run_kernel
from wordstrata.embedding.simd import (
    LANE_COUNT,
    ArrayArgument,
    SimdAccumulator,
    SimdVector,
    define_intrinsic,
    emit_loop,
)
from wordstrata.embedding.simd_matrices import (
    TILE_HEIGHT,
    TILE_WIDTH,
    multiply_tile,
    transpose_square,
)

_EXCLUDED_COSINE = -1e20  # Finite, so that its product with a weight of 0 is 0.
_CACHE_LINE_FLOATS = 16
_COMPILE_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


class _Scratch(NamedTuple):
    """One thread's matrices, padded to complete tiles. The padding holds finite values."""

    vectors: Float32Array
    transposed: Float32Array
    cosines: Float32Array
    weights: Float32Array
    gradients: Float32Array
    labels: Float32Array
    exponentials: Float32Array


def add_block_weights(
    vectors: Float32Array,
    blocks: Int64Array,
    temperature: float,
    communities: Int64Array,
    mu: float,
    row_sums: Float32Array,
    out: Float32Array,
) -> None:
    """Do what `SimilarityGraph.add_block_weights` does. All arrays must be C-contiguous."""
    arguments = float(temperature), communities, float(mu), row_sums, out
    _run_on_blocks(_add_weights, vectors, blocks, *arguments)


def compute_block_terms(
    vectors: Float32Array,
    blocks: Int64Array,
    targets: Float32Array,
    temperature: float,
    edge_term: float,
    gradient: Float32Array | None,
) -> float:
    """Return the loss within `blocks`, and add its gradient to the C-contiguous `gradient`."""
    losses, out = np.zeros(len(blocks)), vectors[:0] if gradient is None else gradient
    arguments = targets, float(temperature), float(edge_term), out, losses
    _run_on_blocks(_compute_terms, vectors, blocks, *arguments)
    return float(losses.sum())


def _run_on_blocks(kernel: Any, vectors: Float32Array, blocks: Int64Array, *arguments: Any) -> None:
    # An odd number of cache lines, so that a column does not map to a few sets of the cache.
    block_width, vector_width = (
        (math.ceil(size / TILE_WIDTH) * TILE_WIDTH // _CACHE_LINE_FLOATS | 1) * _CACHE_LINE_FLOATS
        for size in (blocks.shape[1], vectors.shape[1])
    )
    height = block_width + TILE_HEIGHT
    vector_shape, square_shape = (height, vector_width), (height, block_width)
    shapes = vector_shape, (vector_width, block_width), square_shape, square_shape, vector_shape

    def run_on_range(start: int, stop: int) -> None:
        arrays = (allocate_aligned(shape, np.float32) for shape in (*shapes, *[(block_width,)] * 2))
        kernel(start, stop, _Scratch(*arrays), vectors, blocks, *arguments)

    run_kernel(run_on_range, slice(0, len(blocks)))


def _emit_exponentials(
    builder: Any,
    cosines: ArrayArgument,
    labels: ArrayArgument,
    row: Any,
    size: Any,
    scale: Any,
    mu: Any,
    out: ArrayArgument,
) -> Any:
    def load_cosines(column: Any) -> SimdVector:
        address = builder.gep(cosines.get_row_address(row), [column])
        return SimdVector.from_address(builder, address)

    lowest = SimdVector.from_constants(builder, [_EXCLUDED_COSINE] * LANE_COUNT)
    maxima = cgutils.alloca_once_value(builder, lowest.value)
    for column in emit_loop(builder, size, LANE_COUNT):
        running_maxima = SimdVector(builder, builder.load(maxima))
        builder.store(load_cosines(column).select_larger(running_maxima).value, maxima)
    maximum = SimdVector(builder, builder.load(maxima)).broadcast_maximum()
    scales, factors, label = (
        SimdVector.from_scalar(builder, scalar) for scalar in (scale, mu, labels[row])
    )
    total = SimdAccumulator(builder)
    for column in emit_loop(builder, size, LANE_COUNT):
        differences = SimdVector.from_address(builder, labels.get_element_address(column)) - label
        values = ((load_cosines(column) - maximum) * scales).compute_exponential()
        values *= (differences * differences).select_if_less(0.5, 1.0, factors)
        values.store_at(out.get_element_address(column))
        total.add_term(values)
    maximum_scalar = builder.extract_element(maximum.value, cgutils.int32_t(0))
    return cgutils.pack_array(builder, [maximum_scalar, total.load_sum().sum_lanes()])


@intrinsic
def _compute_exponentials(
    _typing_context: Any,
    cosines: Any,
    labels: Any,
    row: Any,
    size: Any,
    scale: Any,
    mu: Any,
    out: Any,
) -> Any:
    """Write `exp(scale · (cosines[row] − maximum))`, times `mu` where the label differs, to `out`.

    The result is the row's maximum, and the sum of `out`.
    """
    result_type = types.UniTuple(types.float32, 2)
    argument_types = cosines, labels, row, size, scale, mu, out
    return define_intrinsic(_emit_exponentials, result_type, *argument_types)


@njit(**_COMPILE_OPTIONS)
def _compute_cosines(scratch: _Scratch, vectors: Float32Array, block: Int64Array) -> None:
    """Fill `scratch.vectors` and `scratch.cosines`, and exclude the diagonal and the padding."""
    size, dimensions, cosines = len(block), vectors.shape[1], scratch.cosines
    for row in range(size):
        source, destination = vectors[block[row]], scratch.vectors[row]
        for column in range(dimensions):
            destination[column] = source[column]
    for start in range(0, size, TILE_WIDTH):
        for row in range(start, start + TILE_WIDTH, LANE_COUNT):
            for column in range(0, dimensions, LANE_COUNT):
                transpose_square(scratch.vectors, scratch.transposed, row, column)
        for row in range(0, start + TILE_WIDTH, TILE_HEIGHT):
            multiply_tile(scratch.vectors, scratch.transposed, cosines, row, start, dimensions)
    for column in range(0, size, LANE_COUNT):
        for row in range(0, column, LANE_COUNT):
            transpose_square(cosines, cosines, row, column)
    for row in range(size):
        cosines[row, row] = _EXCLUDED_COSINE
        for column in range(size, size + -size % LANE_COUNT):
            cosines[row, column] = _EXCLUDED_COSINE


@njit(inline="always")
def _add_softmax(
    scratch: _Scratch, row: int, temperature: float, mu: float, row_sum: float, out: Float32Array
) -> float:
    """Add a row's softmax, scaled to sum to `row_sum`, to `out`. Return its logsumexp."""
    scale, exponentials = np.float32(1 / temperature), scratch.exponentials
    maximum, total = _compute_exponentials(
        scratch.cosines, scratch.labels, row, len(out), scale, np.float32(mu), exponentials
    )
    factor = np.float32(row_sum) / total
    for column in range(len(out)):
        out[column] += factor * exponentials[column]
    return float(maximum / temperature + math.log(total))


@cached_njit(nogil=True, **_COMPILE_OPTIONS)
def _add_weights(
    start: int,
    stop: int,
    scratch: _Scratch,
    vectors: Float32Array,
    blocks: Int64Array,
    temperature: float,
    communities: Int64Array,
    mu: float,
    row_sums: Float32Array,
    out: Float32Array,
) -> None:
    for index in range(start, stop):
        block = blocks[index]
        _compute_cosines(scratch, vectors, block)
        for row in range(len(block) if len(communities) else 0):
            scratch.labels[row] = communities[block[row]]
        for row in range(len(block)):
            _add_softmax(scratch, row, temperature, mu, row_sums[block[row]], out[index, row])


@cached_njit(nogil=True, **_COMPILE_OPTIONS)
def _compute_terms(
    start: int,
    stop: int,
    scratch: _Scratch,
    vectors: Float32Array,
    blocks: Int64Array,
    targets: Float32Array,
    temperature: float,
    edge_term: float,
    gradient: Float32Array,
    losses: Float64Array,
) -> None:
    """Write each block's loss, and add its gradient unless `gradient` has no rows."""
    size, dimensions, cosines = blocks.shape[1], vectors.shape[1], scratch.cosines
    scale = np.float32(1 / temperature)
    for index in range(start, stop):
        _compute_cosines(scratch, vectors, blocks[index])
        for row in range(size):
            target, residuals = targets[index, row], scratch.weights[row, :size]
            expected_cosine = np.float32(0)
            for column in range(size):
                expected_cosine += target[column] * cosines[row, column]
                residuals[column] = -scale * target[column]
            loss = _add_softmax(scratch, row, temperature, 1, scale, residuals)
            if edge_term:
                weight = edge_term * scale
                logsumexp = _add_softmax(scratch, row, EDGE_TEMPERATURE, 1, weight, residuals)
                loss += weight * EDGE_TEMPERATURE * logsumexp
            losses[index] += loss - scale * expected_cosine
        if not len(gradient):
            continue
        # The cosines are no longer needed, so their matrix receives M + Mᵀ.
        for row in range(0, size, LANE_COUNT):
            for column in range(0, size, LANE_COUNT):
                transpose_square(scratch.weights, cosines, row, column)
        for row in range(size):
            for column in range(size):
                cosines[row, column] += scratch.weights[row, column]
        for column in range(0, dimensions, TILE_WIDTH):
            for row in range(0, size, TILE_HEIGHT):
                multiply_tile(cosines, scratch.vectors, scratch.gradients, row, column, size)
        for row in range(size):
            source, destination = scratch.gradients[row], gradient[blocks[index, row]]
            for column in range(dimensions):
                destination[column] += source[column]
