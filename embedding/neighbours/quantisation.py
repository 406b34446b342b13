"""Quantise vectors to 8 bits for the CPU search, with a bound on the error of their distances.

Row x becomes `q = round(scale · (x − centre))`, with the error `e = |q − scale · (x − centre)|`.
By the triangle inequality, `|q_x − q_y| ≤ scale · |x − y| + e_x + e_y`, so a pair whose quantised
distance exceeds that bound for a given cosine has a lower cosine.

The dimensions are split into chunks. The scale is the largest at which no product of two byte
pairs saturates, and no chunk's dot product overflows, in 16 bits.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, allocate_aligned
from wordstrata.core.jit import cached_njit
from wordstrata.embedding.parallel import run_kernel
from wordstrata.embedding.simd import LANE_COUNT, REGISTER_COUNT

PANEL_WIDTH = REGISTER_COUNT // 8 * 2 * LANE_COUNT
"""The number of rows in a panel: the 16-bit lanes of an eighth of the vector registers."""

_MAX_CHUNK_PAIRS = 64
_MAX_COMPONENT = 90  # 2 · (90 + 90) · 90 < 2¹⁵.
_MAX_CHUNK_NORM = 169  # Rounding the centre and the row adds at most √128, and 181² < 2¹⁵.
_MIN_SPREAD = 1e-6
_CENTRE_SAMPLE_SIZE = 1_000


class QuantisedRows(NamedTuple):
    """A matrix in the layouts of the search kernel. A position is an index into `row_indices`.

    Attributes
    ----------
    vectors
        The matrix, C-contiguous.
    row_indices
        The row of `vectors` at each position.
    queries
        Shape (row_count, chunk_count · chunk_pairs): each pair of components, offset to be
        unsigned bytes, in both halves of 32 bits.
    panels
        Shape (panel_count, chunk_count · (1 + chunk_pairs) · PANEL_WIDTH). For each chunk, the
        term that cancels the queries' offset, and then each pair of components as signed bytes.
    half_norms
        `|q|² / 2` in units of `2**shift`, rounded up, and padded to complete panels.
    errors
        Each position's error, plus the largest error.
    scale
        The factor that was applied before rounding.
    max_squared_norm
        At least that of any row of `vectors`, plus the rounding error of a float32 dot product.
    chunk_count, shift
        Each chunk's dot product is shifted right by `shift` bits, so that their sum fits 16 bits.
    """

    vectors: Float32Array
    row_indices: Int64Array
    queries: NDArray[np.uint32]
    panels: NDArray[np.uint16]
    half_norms: NDArray[np.uint16]
    errors: Float64Array
    scale: float
    max_squared_norm: float
    chunk_count: int
    shift: int


def quantise_rows(vectors: Float32Array, row_indices: Int64Array) -> QuantisedRows:
    """Quantise the rows of `vectors`, in the order of the permutation `row_indices`."""
    vectors = np.ascontiguousarray(vectors)
    row_count, dimensions = vectors.shape
    chunk_count = math.ceil(dimensions / (2 * _MAX_CHUNK_PAIRS))
    chunk_pairs = math.ceil(dimensions / (2 * chunk_count))
    centre = vectors[:: math.ceil(row_count / _CENTRE_SAMPLE_SIZE)].mean(0)
    spread = np.maximum(vectors.max(0) - centre, centre - vectors.min(0)).max()
    max_squared_norm, max_squared_chunk_norm = np.max(
        run_kernel(_measure_norms, slice(0, row_count), vectors, centre, 2 * chunk_pairs), 0
    )
    scale = min(
        (_MAX_COMPONENT - 0.51) / max(float(spread), _MIN_SPREAD),
        _MAX_CHUNK_NORM / max(math.sqrt(max_squared_chunk_norm), _MIN_SPREAD),
    )
    # With the centre on the grid, the zeros of a sparse matrix have no error.
    rounded_centre = np.rint(scale * centre.astype(np.float64))
    panel_count = math.ceil(row_count / PANEL_WIDTH)
    rows = QuantisedRows(
        vectors,
        row_indices,
        queries=np.empty((row_count, chunk_count * chunk_pairs), np.uint32),
        panels=allocate_aligned(
            (panel_count, chunk_count * (1 + chunk_pairs) * PANEL_WIDTH), np.uint16
        ),
        half_norms=np.zeros(panel_count * PANEL_WIDTH, np.uint16),
        errors=np.empty(row_count),
        scale=scale,
        max_squared_norm=float(max_squared_norm) * (1 + (dimensions + 64) * 2.0**-23),
        chunk_count=chunk_count,
        shift=(chunk_count - 1).bit_length(),
    )
    run_kernel(_encode_rows, slice(0, row_count), rows, rounded_centre)
    np.add(rows.errors, rows.errors.max(), out=rows.errors)
    return rows


@cached_njit(nogil=True, _nrt=False, fastmath={"reassoc", "contract"})
def _measure_norms(
    start: int, stop: int, vectors: Float32Array, centre: Float32Array, chunk_size: int
) -> tuple[float, float]:
    """Return the largest squared norm of the rows `start:stop`, and of their centred chunks."""
    max_norm = max_chunk_norm = 0.0
    for row in range(start, stop):
        norm = 0.0
        for chunk_start in range(0, len(centre), chunk_size):
            values, means, chunk_norm = vectors[row, chunk_start:], centre[chunk_start:], 0.0
            for column in range(min(chunk_size, len(values))):
                deviation = values[column] - means[column]
                norm += values[column] * values[column]
                chunk_norm += deviation * deviation
            max_chunk_norm = max(max_chunk_norm, chunk_norm)
        max_norm = max(max_norm, norm)
    return max_norm, max_chunk_norm


@cached_njit(nogil=True, _nrt=False, error_model="numpy")
def _encode_rows(start: int, stop: int, rows: QuantisedRows, centre: Float64Array) -> None:
    """Fill the arrays of `rows` for the positions `start:stop`. `centre` is already scaled."""
    chunk_pairs = rows.queries.shape[1] // rows.chunk_count
    for position in range(start, stop):
        values, panel = rows.vectors[rows.row_indices[position]], position // PANEL_WIDTH
        squared_norm, squared_error = 0, 0.0
        for chunk in range(rows.chunk_count):
            chunk_start = chunk * (1 + chunk_pairs) * PANEL_WIDTH + position % PANEL_WIDTH
            component_sum = 0
            for pair in range(chunk_pairs):
                signed_pair = unsigned_pair = 0
                for byte in range(2):
                    column, scaled = 2 * (chunk * chunk_pairs + pair) + byte, 0.0
                    if column < len(centre):
                        scaled = rows.scale * values[column] - centre[column]
                    component = int(np.rint(scaled))
                    component_sum += component
                    squared_norm += component * component
                    squared_error += (scaled - component) * (scaled - component)
                    signed_pair |= (component & 0xFF) << (8 * byte)
                    unsigned_pair |= (component + _MAX_COMPONENT) << (8 * byte)
                rows.queries[position, chunk * chunk_pairs + pair] = unsigned_pair * 0x10001
                rows.panels[panel, chunk_start + (1 + pair) * PANEL_WIDTH] = signed_pair
            rows.panels[panel, chunk_start] = -_MAX_COMPONENT * component_sum & 0xFFFF
        rows.half_norms[position] = -(-squared_norm >> (rows.shift + 1))
        rows.errors[position] = math.sqrt(squared_error)
