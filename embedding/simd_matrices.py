"""Numba intrinsics for float32 matrices, which are C-contiguous and have no bounds checks."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wordstrata.embedding.simd import (
    LANE_COUNT,
    REGISTER_COUNT,
    ArrayArgument,
    SimdAccumulator,
    SimdVector,
    define_intrinsic,
    emit_loop,
    to_ir_index,
)

TILE_HEIGHT = REGISTER_COUNT * 3 // 8
"""The rows of a tile, whose accumulators occupy three quarters of the registers."""

TILE_WIDTH = 2 * LANE_COUNT
"""The columns of a tile."""

_DOT_PRODUCT_ACCUMULATORS = 4
_WEIGHTED_SUM_ACCUMULATORS = 8


def _emit_address(
    builder: Any, matrix: ArrayArgument, row: Any, column: Any, offset: int = 0
) -> Any:
    """Emit the address of `matrix[row + offset, column]`."""
    return builder.gep(matrix.get_row_address(builder.add(row, to_ir_index(offset))), [column])


def _emit_column_groups(
    builder: Any, matrix: ArrayArgument, register_count: int
) -> Iterator[tuple[Any, list[Any]]]:
    """Emit three loops over the columns: by `register_count` registers, by one, and by scalars.

    Each yields its column, and the offsets of its registers from that column.
    """
    start = to_ir_index(0)
    for step in (register_count * LANE_COUNT, LANE_COUNT, 1):
        stop = builder.and_(matrix.shape[1], to_ir_index(-step))
        offsets = [to_ir_index(index * LANE_COUNT) for index in range(step // LANE_COUNT)]
        for offset in emit_loop(builder, builder.sub(stop, start), step):
            yield builder.add(start, offset), offsets
        start = stop


def _emit_dot_product(builder: Any, matrix: ArrayArgument, first_row: Any, second_row: Any) -> Any:
    accumulators = [SimdAccumulator(builder) for _ in range(_DOT_PRODUCT_ACCUMULATORS)]
    remainder = cgutils.alloca_once_value(builder, ir.FloatType()(0))
    for column, offsets in _emit_column_groups(builder, matrix, len(accumulators)):
        addresses = [_emit_address(builder, matrix, row, column) for row in (first_row, second_row)]
        for offset, accumulator in zip(offsets, accumulators, strict=False):
            left, right = (
                SimdVector.from_address(builder, builder.gep(address, [offset]))
                for address in addresses
            )
            accumulator.add_term(left * right)
        if not offsets:
            product = builder.fmul(*map(builder.load, addresses))
            builder.store(builder.fadd(builder.load(remainder), product), remainder)
    first, second, third, fourth = (accumulator.load_sum() for accumulator in accumulators)
    return builder.fadd(((first + second) + (third + fourth)).sum_lanes(), builder.load(remainder))


@intrinsic
def compute_dot_product(_typing_context: Any, matrix: Any, first_row: Any, second_row: Any) -> Any:
    """Return the dot product of two rows of `matrix`, which is equal in either order."""
    return define_intrinsic(_emit_dot_product, types.float32, matrix, first_row, second_row)


def _emit_weighted_sum(
    builder: Any,
    matrix: ArrayArgument,
    rows: ArrayArgument,
    weights: ArrayArgument,
    start: Any,
    stop: Any,
    out: ArrayArgument,
    out_row: Any,
) -> None:
    def emit_terms(column: Any) -> Iterator[tuple[Any, Any]]:
        for offset in emit_loop(builder, builder.sub(stop, start)):
            entry = builder.add(start, offset)
            row = builder.zext(rows[entry], cgutils.intp_t)
            yield weights[entry], _emit_address(builder, matrix, row, column)

    for column, offsets in _emit_column_groups(builder, matrix, _WEIGHTED_SUM_ACCUMULATORS):
        destination = _emit_address(builder, out, out_row, column)
        if not offsets:
            total = cgutils.alloca_once_value(builder, ir.FloatType()(0))
            for weight, address in emit_terms(column):
                product = builder.fmul(weight, builder.load(address))
                builder.store(builder.fadd(builder.load(total), product), total)
            builder.store(builder.load(total), destination)
            continue
        accumulators = [SimdAccumulator(builder) for _ in offsets]
        for weight, address in emit_terms(column):
            for offset, accumulator in zip(offsets, accumulators, strict=True):
                values = SimdVector.from_address(builder, builder.gep(address, [offset]))
                accumulator.add_term(SimdVector.from_scalar(builder, weight) * values)
        for offset, accumulator in zip(offsets, accumulators, strict=True):
            accumulator.load_sum().store_at(builder.gep(destination, [offset]))


@intrinsic
def sum_weighted_rows(
    _typing_context: Any,
    matrix: Any,
    rows: Any,
    weights: Any,
    start: Any,
    stop: Any,
    out: Any,
    out_row: Any,
) -> Any:
    """Write `weights[start:stop] @ matrix[rows[start:stop]]` to `out[out_row]`."""
    argument_types = matrix, rows, weights, start, stop, out, out_row
    return define_intrinsic(_emit_weighted_sum, types.void, *argument_types)


def _emit_tile_product(
    builder: Any,
    left: ArrayArgument,
    right: ArrayArgument,
    out: ArrayArgument,
    row: Any,
    column: Any,
    depth: Any,
) -> None:
    columns = [builder.add(column, to_ir_index(offset)) for offset in (0, LANE_COUNT)]
    accumulators = [[SimdAccumulator(builder) for _ in columns] for _ in range(TILE_HEIGHT)]
    for index in emit_loop(builder, depth):
        right_values = [
            SimdVector.from_address(builder, _emit_address(builder, right, index, start))
            for start in columns
        ]
        for offset, row_accumulators in enumerate(accumulators):
            scalar = builder.load(_emit_address(builder, left, row, index, offset))
            left_value = SimdVector.from_scalar(builder, scalar)
            for right_value, accumulator in zip(right_values, row_accumulators, strict=True):
                accumulator.add_term(left_value * right_value)
    for offset, row_accumulators in enumerate(accumulators):
        for start, accumulator in zip(columns, row_accumulators, strict=True):
            accumulator.load_sum().store_at(_emit_address(builder, out, row, start, offset))


@intrinsic
def multiply_tile(
    _typing_context: Any, left: Any, right: Any, out: Any, row: Any, column: Any, depth: Any
) -> Any:
    """Write the tile at (`row`, `column`) of `left[:, :depth] @ right[:depth]` to `out`."""
    return define_intrinsic(_emit_tile_product, types.void, left, right, out, row, column, depth)


def _emit_transposition(
    builder: Any, source: ArrayArgument, out: ArrayArgument, row: Any, column: Any
) -> None:
    rows = [
        SimdVector.from_address(builder, _emit_address(builder, source, row, column, offset))
        for offset in range(LANE_COUNT)
    ]
    for offset, vector in enumerate(SimdVector.transpose_vectors(rows)):
        vector.store_at(_emit_address(builder, out, column, row, offset))


@intrinsic
def transpose_square(_typing_context: Any, source: Any, out: Any, row: Any, column: Any) -> Any:
    """Copy the square of `LANE_COUNT` rows at (`row`, `column`) of `source` to `out.T`."""
    return define_intrinsic(_emit_transposition, types.void, source, out, row, column)
