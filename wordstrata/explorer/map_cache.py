"""A cache for the map's slow computations, which concurrent requests share."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from threading import Lock
from typing import cast
from weakref import WeakValueDictionary


def cache_across_requests[**P, T](max_size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Return a decorator like `lru_cache`, under which equal concurrent calls compute only once.

    The server cannot cancel a request that the browser has aborted. With `lru_cache` alone, each
    click or movement of the slider during a computation would start that computation again.

    Parameters
    ----------
    max_size
        The number of results to retain. An exception is not cached.

    Returns
    -------
    callable
        The decorator. All arguments of the decorated function must be hashable.
    """

    def decorate_function(function: Callable[P, T]) -> Callable[P, T]:
        cached_function = cast("Callable[P, T]", lru_cache(max_size)(function))
        lock_by_arguments: WeakValueDictionary[Hashable, Lock] = WeakValueDictionary()
        table_lock = Lock()

        @wraps(function)
        def call_function(*arguments: P.args, **keywords: P.kwargs) -> T:
            with table_lock:
                lock = lock_by_arguments.setdefault((arguments, *keywords.items()), Lock())
            with lock:
                return cached_function(*arguments, **keywords)

        return call_function

    return decorate_function
