"""Running top-k neighbour lists, which the SIMD kernel updates in threads."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.embedding.neighbours.quantisation import PANEL_WIDTH, quantise_rows
from wordstrata.embedding.neighbours.simd_kernel import (
    MAX_DISTANCE,
    SCRATCH_LENGTH,
    NeighbourLists,
    ScanScratch,
    scan_candidates,
)
from wordstrata.embedding.parallel import get_thread_count, run_kernel, run_tasks

_BLOCKS_PER_THREAD = 2
_MAX_BLOCK_ROWS = 16_384  # Bounds the time for which a kernel call delays an interrupt.


class TopKBuffer:
    """The k nearest other rows, among those scanned so far, of every row of a matrix.

    The methods address rows by position, which is an index into `row_indices`.

    Parameters
    ----------
    vectors
        Unit vectors, shape (row_count, dimensions).
    k
        The length of each list.
    row_indices
        A permutation of the rows. The scan is faster if similar rows are adjacent in it.

    Attributes
    ----------
    positions
        The position of each row.
    """

    def __init__(self, vectors: Float32Array, k: int, row_indices: Int64Array) -> None:
        self._rows = quantise_rows(vectors, row_indices)
        self._lists = NeighbourLists(
            np.full((len(vectors), k), -np.inf, np.float32),
            np.zeros((len(vectors), k), np.int64),
            np.zeros_like(self._rows.half_norms),
        )
        self._lists.limits[: len(vectors)] = MAX_DISTANCE
        self.positions = np.empty_like(row_indices)
        self.positions[row_indices] = np.arange(len(vectors))

    def get_lists(self, positions: Int64Array) -> tuple[Float32Array, Int64Array]:
        """Return the cosines and row indices of some lists. An unfilled entry's cosine is -inf."""
        return self._lists.cosines[positions], self._lists.indices[positions]

    def clear_lists(self, positions: Int64Array) -> None:
        """Empty the lists at `positions`."""
        self._lists.cosines[positions], self._lists.limits[positions] = -np.inf, MAX_DISTANCE

    def scan_candidates(
        self, query_positions: Int64Array, scans: ArrayLike, *, is_symmetric: bool = False
    ) -> None:
        """Run `simd_kernel.scan_candidates`, which documents the parameters, in this thread."""
        scratch = ScanScratch._make(
            [*np.empty((4, SCRATCH_LENGTH), np.int64), np.empty(SCRATCH_LENGTH, np.float32)]
        )
        scans = np.array(scans, np.int64, order="C")
        scan_candidates(self._rows, self._lists, query_positions, scans, is_symmetric, scratch)

    def search_exactly(self, query_positions: Int64Array, stop: int | None = None) -> None:
        """Fill the empty lists at `query_positions` from all positions, or those before `stop`."""
        row_count, queries = len(self.positions), np.sort(query_positions)
        if stop is None and len(queries) == row_count:
            self._scan_all_pairs()
            return

        def scan_queries(first: int, last: int, start: int, stop: int) -> None:
            self.scan_candidates(queries, [(first, last, start, stop)])

        stop = row_count if stop is None else stop
        for bounds in pairwise([*range(0, stop, _MAX_BLOCK_ROWS), stop]):
            run_kernel(scan_queries, slice(0, len(queries)), *bounds)

    def _scan_all_pairs(self) -> None:
        row_count = len(self.positions)
        positions = np.arange(row_count)
        block_rows = min(row_count / (_BLOCKS_PER_THREAD * get_thread_count()), _MAX_BLOCK_ROWS)
        block_size = math.ceil(block_rows / PANEL_WIDTH) * PANEL_WIDTH
        blocks = list(pairwise([*range(0, row_count, block_size), row_count]))

        def scan_block_pair(pair: tuple[int, int]) -> None:
            scan = *blocks[pair[0]], *blocks[pair[1]]
            self.scan_candidates(positions, [scan], is_symmetric=True)

        # Similarity is symmetric, so each block pair is computed once. Pairs in one round are
        # disjoint, so threads never write the same rows.
        run_tasks(scan_block_pair, [(index, index) for index in range(len(blocks))])
        # The circle method needs an even number of blocks, so the last may not exist.
        last = len(blocks) - 1 + len(blocks) % 2
        for round_index in range(last):
            partners = ((index, (2 * round_index - index) % last) for index in range(last))
            pairs = [(index, last if other == index else other) for index, other in partners]
            run_tasks(scan_block_pair, [pair for pair in pairs if pair[0] < pair[1] < len(blocks)])
