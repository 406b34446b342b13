"""The CPU kernel of the top-k search: an 8-bit filter, and float32 cosines for what passes it.

The filter rejects only pairs that cannot enter a list, so the result is exact. Every cosine is
summed in the same order and ties go to the lowest row index, so the result depends neither on the
order of the scan nor on the number of threads.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.jit import cached_njit
from wordstrata.embedding.neighbours.quantisation import PANEL_WIDTH, QuantisedRows
from wordstrata.embedding.simd import (
    CPU_FEATURES,
    LANE_COUNT,
    ArrayArgument,
    define_intrinsic,
    emit_loop,
    to_ir_index,
)
from wordstrata.embedding.simd_matrices import compute_dot_product

TILE_HEIGHT = 6
"""The number of queries in a tile, whose accumulators occupy three quarters of the registers."""

MAX_DISTANCE = 0xFFFF
"""The limit of a list that is not full, which every pair passes."""

_RERANK_BATCH_SIZE = 32

SCRATCH_LENGTH = _RERANK_BATCH_SIZE + TILE_HEIGHT * PANEL_WIDTH
"""The largest number of pairs that can await their float32 cosine."""

_CACHE_BLOCK_BYTES = 1 << 16
_INT16 = ir.IntType(16)
_INT16_LANE_COUNT = 2 * LANE_COUNT
_INT16_VECTOR_TYPE = ir.VectorType(_INT16, _INT16_LANE_COUNT)
_REGISTER_OFFSETS = range(0, PANEL_WIDTH, _INT16_LANE_COUNT)
_MULTIPLY_ADD_INTRINSIC = {
    8: "+avx2" in CPU_FEATURES and "llvm.x86.avx2.pmadd.ub.sw",
    16: "+avx512bw" in CPU_FEATURES and "llvm.x86.avx512.pmaddubs.w.512",
}[LANE_COUNT]


class NeighbourLists(NamedTuple):
    """The k nearest rows, among those scanned so far, of each position.

    Attributes
    ----------
    cosines
        Shape (row_count, k), in descending order. An unfilled entry is -inf.
    indices
        The row index that belongs to each cosine.
    limits
        The largest quantised distance at which a row can enter each list, padded to complete
        panels. A distance is `|q_x − q_y|² / 2`, in the units of `QuantisedRows.half_norms`.
    """

    cosines: Float32Array
    indices: Int64Array
    limits: NDArray[np.uint16]


class ScanScratch(NamedTuple):
    """One thread's working memory, with `SCRATCH_LENGTH` elements in each array."""

    tile_positions: Int64Array
    masks: Int64Array
    queries: Int64Array
    candidates: Int64Array
    cosines: Float32Array


def _emit_load(builder: Any, address: Any, offset: int) -> Any:
    pointer = builder.gep(address, [to_ir_index(offset)])
    return builder.load(builder.bitcast(pointer, _INT16_VECTOR_TYPE.as_pointer()), align=2)


def _emit_broadcast(builder: Any, scalar: Any) -> Any:
    """Emit a vector of 16-bit lanes that repeats the bits of `scalar`, an integer."""
    lane_count = 16 * _INT16_LANE_COUNT // scalar.type.width
    zeros = ir.VectorType(scalar.type, lane_count)(None)
    first_lane = builder.insert_element(zeros, scalar, cgutils.int32_t(0))
    mask = ir.VectorType(cgutils.int32_t, lane_count)(None)
    return builder.bitcast(builder.shuffle_vector(first_lane, zeros, mask), _INT16_VECTOR_TYPE)


def _emit_multiply_add(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Emit, in each lane, the dot product of two `unsigned` bytes and two `signed` bytes."""
    if _MULTIPLY_ADD_INTRINSIC:
        bytes_type = ir.VectorType(ir.IntType(8), 2 * _INT16_LANE_COUNT)
        signature = ir.FunctionType(_INT16_VECTOR_TYPE, [bytes_type, bytes_type])
        function = cgutils.get_or_insert_function(
            builder.module, signature, _MULTIPLY_ADD_INTRINSIC
        )
        operands = [builder.bitcast(value, bytes_type) for value in (unsigned, signed)]
        return builder.call(function, operands)
    eight = _INT16_VECTOR_TYPE([8] * _INT16_LANE_COUNT)
    low_product, high_product = (
        builder.mul(builder.lshr(left, eight), builder.ashr(right, eight))
        for left, right in (
            (builder.shl(unsigned, eight), builder.shl(signed, eight)),
            (unsigned, signed),
        )
    )
    return builder.add(low_product, high_product)


def _emit_filter(
    builder: Any,
    queries: ArrayArgument,
    panels: ArrayArgument,
    half_norms: ArrayArgument,
    chunk_count: Any,
    shift: Any,
    limits: ArrayArgument,
    tile_positions: ArrayArgument,
    panel_start: Any,
    is_symmetric: Any,
    masks: ArrayArgument,
) -> Any:
    positions = [tile_positions[tile_row] for tile_row in range(TILE_HEIGHT)]
    chunk_pairs = builder.udiv(queries.shape[1], chunk_count)
    panel = panels.get_row_address(builder.udiv(panel_start, to_ir_index(PANEL_WIDTH)))
    shifts = _emit_broadcast(builder, builder.trunc(shift, _INT16))

    def load_panel_row(row_index: Any) -> list[Any]:
        address = builder.gep(panel, [builder.mul(row_index, to_ir_index(PANEL_WIDTH))])
        return [_emit_load(builder, address, offset) for offset in _REGISTER_OFFSETS]

    def create_accumulators(values: list[Any]) -> list[list[Any]]:
        return [[cgutils.alloca_once_value(builder, value) for value in values] for _ in positions]

    # The sums wrap around. Only each chunk's final sum needs to fit 16 bits.
    norms_address = half_norms.get_element_address(panel_start)
    distances = create_accumulators(
        [_emit_load(builder, norms_address, offset) for offset in _REGISTER_OFFSETS]
    )
    for chunk in emit_loop(builder, chunk_count):
        first_pair = builder.mul(chunk, chunk_pairs)
        offset_row = builder.add(first_pair, chunk)
        sums = create_accumulators(load_panel_row(offset_row))
        for pair in emit_loop(builder, chunk_pairs):
            candidates = load_panel_row(builder.add(builder.add(offset_row, pair), to_ir_index(1)))
            for position, row_sums in zip(positions, sums, strict=True):
                column = builder.add(first_pair, pair)
                address = builder.gep(queries.get_row_address(position), [column])
                query = _emit_broadcast(builder, builder.load(address))
                for candidate, total in zip(candidates, row_sums, strict=True):
                    product = _emit_multiply_add(builder, query, candidate)
                    builder.store(builder.add(builder.load(total), product), total)
        for row_distances, row_sums in zip(distances, sums, strict=True):
            for distance, total in zip(row_distances, row_sums, strict=True):
                dot_product = builder.ashr(builder.load(total), shifts)
                builder.store(builder.sub(builder.load(distance), dot_product), distance)

    limits_address, zeros = limits.get_element_address(panel_start), _INT16_VECTOR_TYPE(None)
    candidate_limits = [
        builder.select(is_symmetric, _emit_load(builder, limits_address, offset), zeros)
        for offset in _REGISTER_OFFSETS
    ]
    combined_flags = ir.VectorType(ir.IntType(1), _INT16_LANE_COUNT)(None)
    register_flags = []
    for position, row_distances in zip(positions, distances, strict=True):
        query_norm = _emit_broadcast(builder, half_norms[position])
        query_limit = _emit_broadcast(builder, limits[position])
        for distance, limit in zip(row_distances, candidate_limits, strict=True):
            is_larger = builder.icmp_unsigned(">", limit, query_limit)
            flags = builder.icmp_unsigned(
                "<=",
                builder.add(builder.load(distance), query_norm),
                builder.select(is_larger, limit, query_limit),
            )
            register_flags.append(flags)
            combined_flags = builder.or_(combined_flags, flags)

    mask_type = ir.IntType(_INT16_LANE_COUNT)
    summary = cgutils.alloca_once_value(builder, to_ir_index(0))
    with builder.if_then(cgutils.is_true(builder, builder.bitcast(combined_flags, mask_type))):
        for index, flags in enumerate(register_flags):
            mask = builder.zext(builder.bitcast(flags, mask_type), cgutils.intp_t)
            builder.store(mask, masks.get_element_address(index))
            is_set = builder.zext(cgutils.is_true(builder, mask), cgutils.intp_t)
            bit = builder.shl(is_set, to_ir_index(index))
            builder.store(builder.or_(builder.load(summary), bit), summary)
    return builder.load(summary)


@intrinsic
def _filter_tile(
    _typing_context: Any,
    queries: Any,
    panels: Any,
    half_norms: Any,
    chunk_count: Any,
    shift: Any,
    limits: Any,
    tile_positions: Any,
    panel_start: Any,
    is_symmetric: Any,
    masks: Any,
) -> Any:
    """Find the pairs of `TILE_HEIGHT` queries and one panel that are within a limit.

    An element of `masks` covers one register of one query, with one bit for each pair. Bit i of
    the result is set if element i has any bit set. If the result is 0, `masks` is not written.
    """
    argument_types = (
        queries, panels, half_norms, chunk_count, shift, limits, tile_positions, panel_start,
        is_symmetric, masks,
    )  # fmt: skip
    return define_intrinsic(_emit_filter, types.int64, *argument_types)


@njit(inline="always")
def _insert_candidate(
    rows: QuantisedRows, lists: NeighbourLists, position: int, row_index: int, cosine: float
) -> None:
    """Insert `row_index` into the list at `position`, if it ranks before the last entry."""
    cosines, indices = lists.cosines[position], lists.indices[position]
    rank = k = len(cosines)
    while rank and (
        cosine > cosines[rank - 1]
        or (cosine == cosines[rank - 1] and row_index < indices[rank - 1])
    ):
        if rank < k:
            cosines[rank], indices[rank] = cosines[rank - 1], indices[rank - 1]
        rank -= 1
    if rank < k:
        cosines[rank], indices[rank] = cosine, row_index
        distance = math.sqrt(2 * max(rows.max_squared_norm - cosines[k - 1], 0))
        radius = rows.scale * distance + rows.errors[position]
        # Each chunk's shift and each half norm round the distance up by less than 1.
        limit = radius * radius / (2 << rows.shift) + rows.chunk_count + 2
        lists.limits[position] = limit if limit < MAX_DISTANCE else MAX_DISTANCE


@njit(_nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _rerank_pairs(
    rows: QuantisedRows, lists: NeighbourLists, scratch: ScanScratch, count: int, is_symmetric: bool
) -> None:
    """Merge the first `count` pairs of `scratch` into the lists, by their float32 cosines."""
    # A separate loop without unpredictable branches, so that its cache misses overlap.
    for pair in range(count):
        query_row = rows.row_indices[scratch.queries[pair]]
        candidate_row = rows.row_indices[scratch.candidates[pair]]
        cosine = compute_dot_product(rows.vectors, query_row, candidate_row)
        scratch.cosines[pair] = min(max(cosine, np.float32(-1)), np.float32(1))
    for pair in range(count):
        query, candidate = scratch.queries[pair], scratch.candidates[pair]
        cosine = scratch.cosines[pair]
        for _ in range(1 + is_symmetric):
            if cosine >= lists.cosines[query, -1]:
                _insert_candidate(rows, lists, query, rows.row_indices[candidate], cosine)
            query, candidate = candidate, query


@njit(inline="always")
def _scan_range(
    rows: QuantisedRows,
    lists: NeighbourLists,
    query_positions: Int64Array,
    start: int,
    stop: int,
    is_symmetric: bool,
    scratch: ScanScratch,
) -> None:
    """Merge the candidate positions `start:stop` into the lists at `query_positions`."""
    tile_positions, masks = scratch.tile_positions, scratch.masks
    pair_count = np.int64(0)  # For a literal, Numba would compile `_rerank_pairs` a second time.
    register_count = PANEL_WIDTH // _INT16_LANE_COUNT
    block_size = max(_CACHE_BLOCK_BYTES // (2 * rows.panels.shape[1]), 4) * PANEL_WIDTH
    for block_start in range(start - start % PANEL_WIDTH, stop, block_size):
        # In descending order, a symmetric scan meets adjacent rows first, which tighten the limits.
        for tile_stop in range(len(query_positions), 0, -TILE_HEIGHT):
            for tile_row in range(TILE_HEIGHT):
                tile_positions[tile_row] = query_positions[max(tile_stop - 1 - tile_row, 0)]
            for panel_start in range(block_start, min(block_start + block_size, stop), PANEL_WIDTH):
                if is_symmetric and panel_start + PANEL_WIDTH <= tile_positions[TILE_HEIGHT - 1]:
                    continue
                summary = _filter_tile(
                    rows.queries, rows.panels, rows.half_norms, rows.chunk_count, rows.shift,
                    lists.limits, tile_positions, panel_start, is_symmetric, masks,
                )  # fmt: skip
                summary &= (1 << min(TILE_HEIGHT, tile_stop) * register_count) - 1
                while summary:
                    mask_index = trailing_zeros(summary)
                    summary &= summary - 1
                    mask, query = masks[mask_index], tile_positions[mask_index // register_count]
                    first_candidate = panel_start + mask_index % register_count * _INT16_LANE_COUNT
                    while mask:
                        candidate = first_candidate + trailing_zeros(mask)
                        mask &= mask - 1
                        scratch.queries[pair_count] = query
                        scratch.candidates[pair_count] = candidate
                        is_new = candidate > query if is_symmetric else candidate != query
                        pair_count += is_new & (start <= candidate) & (candidate < stop)
                if pair_count >= _RERANK_BATCH_SIZE:
                    _rerank_pairs(rows, lists, scratch, pair_count, is_symmetric)
                    pair_count = np.int64(0)
    _rerank_pairs(rows, lists, scratch, pair_count, is_symmetric)


@cached_njit(nogil=True, error_model="numpy", _nrt=False)
def scan_candidates(
    rows: QuantisedRows,
    lists: NeighbourLists,
    query_positions: Int64Array,
    scans: Int64Array,
    is_symmetric: bool,
    scratch: ScanScratch,
) -> None:
    """Merge ranges of candidates into top-k lists, in place and without bounds checks.

    Parameters
    ----------
    rows
        The queries and the candidates. A row is no candidate for its own list.
    lists
        The lists to update.
    query_positions
        The queries of all scans. Those of one scan are distinct, and in ascending order.
    scans
        Each row `(first, last, start, stop)` merges the positions `start:stop` into the lists at
        `query_positions[first:last]`. No pair may have been scanned before.
    is_symmetric
        Whether the queries are also merged into the lists of the candidates. Each query then scans
        only the positions after its own.
    scratch
        This thread's working memory.
    """
    for index in range(len(scans)):
        queries = query_positions[scans[index, 0] : scans[index, 1]]
        _scan_range(rows, lists, queries, scans[index, 2], scans[index, 3], is_symmetric, scratch)
