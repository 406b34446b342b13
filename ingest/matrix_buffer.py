"""A matrix that grows and is reordered in place, so that memory never holds two copies of it."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array

BATCH_VALUE_COUNT = 1 << 18
"""The number of values that are processed at once. A batch of this size fits in the CPU cache."""

_MAX_RESERVED_VALUES = 1 << 30
_MAX_PENDING_COPIES = 8


class MatrixBuffer:
    """An append-only matrix.

    Parameters
    ----------
    dimensions
        The number of columns.
    dtype
        The NumPy type of the values.
    """

    def __init__(self, dimensions: int, dtype: str) -> None:
        self._storage: NDArray[Any] = np.empty((0, dimensions), dtype)
        self._row_count = 0
        self._pending_copies: deque[Future[None]] = deque()

    @property
    def rows(self) -> NDArray[Any]:
        """A view of the appended rows, which the next `append_rows` invalidates."""
        self._wait_for_copies()
        return self._storage[: self._row_count]

    def reserve_rows(self, row_count: int) -> None:
        """Allocate `row_count` rows before the first append, which is faster than growing."""
        dimensions = self._storage.shape[1]
        self._storage = np.empty(
            (min(row_count, _MAX_RESERVED_VALUES // dimensions), dimensions), self._storage.dtype
        )

    def append_rows(self, vectors: NDArray[Any]) -> None:
        """Append rows to the matrix.

        Parameters
        ----------
        vectors
            An array of shape (row_count, dimensions). The caller must not modify it afterwards:
            a worker thread copies a large batch, and so absorbs the page faults of new memory.

        Raises
        ------
        MemoryError
            If the matrix cannot grow. The message names the requested size.
        """
        start, self._row_count = self._row_count, self._row_count + len(vectors)
        if self._row_count > len(self._storage):
            self._grow_storage()
        destination = self._storage[start : self._row_count]
        if vectors.size < BATCH_VALUE_COUNT // 4:
            _copy_rows(vectors, destination)
        else:
            self._wait_for_copies(_MAX_PENDING_COPIES)
            self._pending_copies.append(self._executor.submit(_copy_rows, vectors, destination))

    def reorder_rows(self, row_indices: Int64Array) -> NDArray[Any]:
        """Compute `rows[row_indices]` in place. The buffer must not be used afterwards.

        Parameters
        ----------
        row_indices
            Distinct indices of the rows to retain, in their new order.

        Returns
        -------
        ndarray of shape (len(row_indices), dimensions)
            A view of the buffer's storage.
        """
        rows, batch_size = self.rows, max(1, BATCH_VALUE_COUNT // self._storage.shape[1])
        position_by_row, row_by_position = np.arange(len(rows)), np.arange(len(rows))
        for start in range(0, len(row_indices), batch_size):
            sources = position_by_row[row_indices[start : start + batch_size]]
            stop = start + len(sources)
            batch = rows.take(sources, 0)
            # Other rows in start:stop move to the positions that the batch vacates.
            is_displaced = np.ones(len(sources), bool)
            is_displaced[sources[sources < stop] - start] = False
            displaced, vacated = start + np.flatnonzero(is_displaced), sources[sources >= stop]
            rows[vacated] = rows[start:stop] if len(displaced) == len(sources) else rows[displaced]
            row_by_position[vacated] = row_by_position[displaced]
            position_by_row[row_by_position[vacated]] = vacated
            rows[start:stop] = batch
        return rows[: len(row_indices)]

    @cached_property
    def _executor(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(2)

    def _grow_storage(self) -> None:
        """Resize with `realloc`, which remaps pages and copies nothing."""
        self._wait_for_copies()
        capacity, dimensions = self._row_count * 9 // 8, self._storage.shape[1]
        try:
            self._storage.resize((capacity, dimensions), refcheck=False)
        except MemoryError:  # Unlike NumPy's other allocations, resize names no size.
            raise MemoryError(
                f"Unable to allocate {capacity * dimensions * self._storage.itemsize:,} bytes "
                f"for {capacity:,} rows of {dimensions:,} values"
            ) from None

    def _wait_for_copies(self, max_pending_count: int = 0) -> None:
        while len(self._pending_copies) > max_pending_count:
            self._pending_copies.popleft().result()


def _copy_rows(source: NDArray[Any], destination: NDArray[Any]) -> None:
    destination[:] = source
    destination += 0  # Maps -0.0 to 0.0: files write either, and their hashes would differ.
