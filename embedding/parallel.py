"""Select the compiled CPU kernels, and run them in threads that do not spin while idle."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

MIN_KERNEL_ROWS = 4_000
"""Below this number of rows, loading the compiled kernels takes more time than they save."""

_MIN_TASK_COUNT = 4


def should_use_kernels(matrix: Any) -> bool:
    """Return whether `matrix`, an array or a tensor, is large, float32, and on the CPU."""
    is_float32_on_cpu = str(matrix.device) == "cpu" and matrix.dtype.itemsize == 4
    return is_float32_on_cpu and len(matrix) >= MIN_KERNEL_ROWS


def get_thread_count() -> int:
    """Return torch's thread count if torch is loaded, or else `OMP_NUM_THREADS` or the CPUs."""
    # Another thread may be in the middle of importing torch.
    if get_torch_thread_count := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return int(get_torch_thread_count())
    if (setting := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(setting))
    return count_available_cpus()


def count_available_cpus() -> int:
    """Return the number of CPUs on which this process may run."""
    # Python 3.12 has no `os.process_cpu_count`.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks[T, R](function: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
    """Return `function(task)` for each of `tasks`, in threads. Calls must not be nested."""
    return list(_get_executor(os.getpid(), get_thread_count()).map(function, tasks))


@cache
def _get_executor(_process_id: int, thread_count: int) -> ThreadPoolExecutor:
    """Return a pool that is reused, except by a forked process, which inherits no threads."""
    return ThreadPoolExecutor(thread_count)


def run_kernel[R](kernel: Callable[..., R], items: slice, *arguments: Any) -> list[R]:
    """Call `kernel(start, stop, *arguments)` in threads, on ranges that partition `items`.

    Parameters
    ----------
    kernel
        A function that releases the GIL. Its calls must write to disjoint memory.
    items
        A slice with a start and a stop.
    *arguments
        The kernel's other arguments.

    Returns
    -------
    list
        The result of each call, in ascending order of `start`.
    """
    # Few tasks, because each must reacquire the GIL, which another thread may hold for 5 ms.
    task_count, item_count = max(_MIN_TASK_COUNT, get_thread_count()), items.stop - items.start
    bounds = {items.start + item_count * index // task_count for index in range(task_count + 1)}
    return run_tasks(lambda pair: kernel(*pair, *arguments), pairwise(sorted(bounds)))
