"""Overlap the production of a stream's items with their consumption."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat


def prefetch_items[T](items: Iterator[T]) -> Iterator[T]:
    """Advance `items`, none of which is None, in a worker thread, one ahead of the consumer."""
    with ThreadPoolExecutor(1) as executor:
        for item in executor.map(lambda _: next(items, None), repeat(None), buffersize=1):
            if item is None:
                return
            yield item
