"""The GPU kernel of the top-k search, which compares all pairs of 8-bit rows on tensor cores.

Key j belongs to bucket `j % bucket_count` and to tile `j // bucket_count`. The kernel keeps each
query's best key in every bucket. All arithmetic is in integers, so the result is repeatable, and
does not depend on the block sizes.
"""

from contextlib import suppress
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

ROW_ALIGNMENT = 256
"""The number of queries and the number of buckets must be multiples of this."""

COLUMN_ALIGNMENT = 128
"""The number of columns must be a multiple of this."""

PADDING_SCORE = -(2**31)
"""The key term of a padding row, which must be zero. Every other score is larger."""

_MAX_RESIDENT_COLUMNS = 512


class LaunchConfig(NamedTuple):
    """The queries and keys in one block of scores, and Triton's launch options."""

    query_block: int
    key_block: int
    num_warps: int
    num_stages: int


LAUNCH_CONFIGS = (LaunchConfig(256, 64, 8, 3), LaunchConfig(64, 64, 4, 2))
"""The first that fits the GPU's shared memory is used."""


@triton.jit(do_not_specialize=["tile_count", "tile_factor"])
def _find_bucket_maxima(
    queries: tl.tensor,
    keys: tl.tensor,
    key_terms: tl.tensor,
    out: tl.tensor,
    tile_count: tl.int32,
    tile_factor: tl.int32,
    BUCKET_COUNT: tl.constexpr,
    COLUMN_COUNT: tl.constexpr,
    QUERY_BLOCK: tl.constexpr,
    KEY_BLOCK: tl.constexpr,
    COLUMN_BLOCK: tl.constexpr,
    IS_RESIDENT: tl.constexpr,
) -> None:
    # Programs that run at the same time share their buckets, so they read the keys from L2.
    rows = tl.program_id(0).to(tl.int64) * QUERY_BLOCK + tl.arange(0, QUERY_BLOCK)
    buckets = tl.program_id(1) * KEY_BLOCK + tl.arange(0, KEY_BLOCK)
    columns = tl.arange(0, COLUMN_BLOCK)
    query_pointers = queries + rows[:, None] * COLUMN_COUNT + columns[None, :]
    key_offsets = buckets[None, :] * COLUMN_COUNT + columns[:, None]
    maxima = tl.full((QUERY_BLOCK, KEY_BLOCK), -(2**31), tl.int32)
    if IS_RESIDENT:  # The queries stay in shared memory.
        query_tiles = ()
        for start in tl.static_range(0, COLUMN_COUNT, COLUMN_BLOCK):
            query_tiles += (tl.load(query_pointers + start),)  # type: ignore[assignment]
    terms = tl.load(key_terms + buckets)
    for _ in range(tile_count):
        # Triton prefetches only the operands of a product.
        key_terms += BUCKET_COUNT
        next_terms = tl.load(key_terms + buckets)
        products = tl.full((QUERY_BLOCK, KEY_BLOCK), 0, tl.int32)
        if IS_RESIDENT:
            for part in tl.static_range(COLUMN_COUNT // COLUMN_BLOCK):
                key_tile = tl.load(keys + key_offsets + part * COLUMN_BLOCK)
                products = tl.dot(query_tiles[part], key_tile, products, out_dtype=tl.int32)
        else:
            for offset in range(0, COLUMN_COUNT, COLUMN_BLOCK):
                query_tile = tl.load(query_pointers + offset)
                key_tile = tl.load(keys + key_offsets + offset)
                products = tl.dot(query_tile, key_tile, products, out_dtype=tl.int32)
        maxima = tl.maximum(maxima, products * tile_factor + terms[None, :])
        keys += BUCKET_COUNT * COLUMN_COUNT
        terms = next_terms
    tl.store(out + rows[:, None] * BUCKET_COUNT + buckets[None, :], maxima)


def load_driver() -> None:
    """Load Triton's driver module, which it builds with the system's C compiler at first use."""
    triton.runtime.driver.active.get_current_target()


def compute_bucket_maxima(
    queries: Tensor, keys: Tensor, key_terms: Tensor, tile_factor: int
) -> Tensor:
    """Compute the largest `tile_factor · (query · key) + key_term` in each bucket.

    Parameters
    ----------
    queries
        Contiguous int8, shape (query_count, column_count).
    keys
        Contiguous int8, shape (tile_count, bucket_count, column_count).
    key_terms
        Contiguous int32, shape (tile_count, bucket_count).
    tile_factor
        The factor on the dot products. No score may overflow 32 bits.

    Returns
    -------
    Tensor
        Int32, shape (query_count, bucket_count).
    """
    tile_count, bucket_count, column_count = keys.shape
    out = key_terms.new_empty(len(queries), bucket_count)
    key_terms = torch.cat([key_terms, key_terms[:1]])  # The kernel reads one tile ahead.

    def launch_kernel(config: LaunchConfig) -> Tensor:
        grid = len(queries) // config.query_block, bucket_count // config.key_block
        _find_bucket_maxima[grid](
            queries,
            keys,
            key_terms,
            out,
            tile_count,
            tile_factor,
            BUCKET_COUNT=bucket_count,
            COLUMN_COUNT=column_count,
            QUERY_BLOCK=config.query_block,
            KEY_BLOCK=config.key_block,
            COLUMN_BLOCK=COLUMN_ALIGNMENT,
            IS_RESIDENT=column_count <= _MAX_RESIDENT_COLUMNS,
            num_warps=config.num_warps,
            num_stages=config.num_stages,
            enable_fp_fusion=False,  # There are no floats, but Triton warns if this is unset.
        )
        return out

    for config in LAUNCH_CONFIGS[:-1]:
        with suppress(triton.OutOfResources):
            return launch_kernel(config)
    return launch_kernel(LAUNCH_CONFIGS[-1])
