"""The limits on write transactions, which bound their use of the server's heap."""

import os
from collections.abc import Iterable, Iterator

MAX_CONCURRENT_BATCHES = min(4, max(2, os.process_cpu_count() or 1))
"""More batches than cores would only add to the objects that Java's garbage collector copies."""

MAX_BATCH_WORDS = 2_000
"""The maximum number of words whose nodes or edges one transaction writes or deletes."""

MAX_BATCH_EDGES = 20_000
"""The maximum number of edges that one transaction writes."""

MAX_BATCH_VALUES = 400_000
"""The maximum number of vector components that one transaction writes."""


def clamp_batch_size(word_count: int) -> int:
    """Return the nearest batch size to `word_count` from 1 to `MAX_BATCH_WORDS`."""
    return max(1, min(word_count, MAX_BATCH_WORDS))


def slice_by_size(sizes: Iterable[int], max_total: int) -> Iterator[slice]:
    """Yield consecutive slices of `sizes` that sum to at most `max_total`, or have one element."""
    start, stop, total = 0, 0, 0
    for size in sizes:
        if stop > start and total + size > max_total:
            yield slice(start, stop)
            start, total = stop, 0
        stop, total = stop + 1, total + size
    if stop > start:
        yield slice(start, stop)
