"""Measure time and memory, and print the results. Its only third-party import is psutil."""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE
from threading import Event

import psutil

DATA_DIRECTORY_HELP = "a data directory, as docs/benchmarks.md describes"

_MEMORY_POLL_SECONDS = 0.02


def parse_data_directory(description: str | None) -> Path:
    """Return the data directory, which is the only argument of most benchmarks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    return Path(parser.parse_args().data)


def print_row(*cells: object) -> None:
    """Print one row of a Markdown table, with three decimals for floats."""
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def time_call[T](function: Callable[[], T]) -> tuple[float, T]:
    """Return the wall time of one call in seconds, and the call's result."""
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def measure_seconds(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median wall time of `repeat_count` calls."""
    return median(time_call(function)[0] for _ in range(repeat_count))


def measure_peak_memory(
    process: psutil.Process, function: Callable[[], object]
) -> tuple[float, int]:
    """Return the wall time of a call, and the peak resident MB of `process` during it."""
    finished = Event()

    def poll_peak_megabytes() -> int:
        peak_bytes = 0
        while not finished.wait(_MEMORY_POLL_SECONDS):
            with suppress(psutil.Error):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
        return peak_bytes // 10**6

    # `function` runs on the main thread, since torch is slower on any other.
    with ThreadPoolExecutor(1) as pool:
        peak_megabytes = pool.submit(poll_peak_megabytes)
        try:
            seconds = measure_seconds(function)
        finally:
            finished.set()
    return seconds, peak_megabytes.result()


def measure_python_process(*arguments: object) -> tuple[float, int]:
    """Return the wall time and the peak resident MB of Python run with `arguments`."""
    return measure_process(sys.executable, *arguments)


def measure_process(*command: object) -> tuple[float, int]:
    """Return the wall time and the peak resident MB of a process that runs `command`."""
    process = psutil.Popen(list(map(str, command)), stdout=DEVNULL, stderr=PIPE)

    def wait_for_exit() -> None:
        if (error_output := process.communicate()[1]) and process.returncode:
            raise RuntimeError(error_output.decode())

    return measure_peak_memory(process, wait_for_exit)


def measure_only_call(function: Callable[[], object]) -> tuple[float, float]:
    """Return the wall time and the added peak MB of a call, in a process that runs nothing else."""
    initial_bytes = psutil.Process().memory_info().rss
    seconds = measure_seconds(function)
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, (peak_bytes - initial_bytes) / 1e6


def call_in_new_process[T](function: Callable[..., T], *arguments: object) -> T:
    """Return `function(*arguments)` from a new process, which has no freed memory to reuse."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
