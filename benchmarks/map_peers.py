"""Time the way from files of vectors to a map, in Wordstrata, Embedding Atlas and Emblaze.

Embedding Atlas draws only with a WebGPU adapter that has `shader-f16`, and Emblaze only in Jupyter.
So their times end where a browser could start, and Wordstrata's when Chromium has drawn the map.
The first run also installs the peers and compiles their kernels, so discard its times.
"""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from browser import load_view
from measurement import measure_python_process, measure_seconds, print_row
from playwright.sync_api import Page
from uv import find_uv_bin
from workspaces import open_temporary_workspace

_JOB_COMMAND = (
    *(find_uv_bin(), "run", "--quiet", "--compile-bytecode"),
    *("--script", Path(__file__).with_name("map_peer_jobs.py")),
)
_HOST = "127.0.0.1"
_POLL_SECONDS = 0.1


def report_peers(page: Page, before: pd.DataFrame, after: pd.DataFrame, timeout: float) -> None:
    """Print the seconds to map `before`, and to compare it with `after`, which has its words."""
    with open_temporary_workspace() as (workspace, directory):
        before_path = _write_vectors(before, directory / "before.parquet")
        after_path = _write_vectors(after, directory / "after.parquet")
        ingest_file = partial(
            measure_python_process,
            *("-m", "wordstrata", "ingest", "--workspace", directory / "workspace", "--modality"),
        )
        start_time = time.perf_counter()
        ingest_file("before", before_path)  # This also starts Neo4j.
        with workspace.explore(0) as server:
            load_view(page, server, "/map?at=input/before")
            map_seconds = time.perf_counter() - start_time
            ingest_file("after", after_path)
            load_view(page, server, "/map?at=input/after&anchor=input/before&colour=movement")
            comparison_seconds = time.perf_counter() - start_time
        page.goto("about:blank")
        workspace.server_stop()
        print_row(f"{len(before):,} words", "Wordstrata (s)", "Peer (s)")
        atlas_seconds = _measure_atlas(before_path, timeout)
        print_row("One map, beside Embedding Atlas", map_seconds, atlas_seconds)
        emblaze_seconds = _measure_emblaze(before_path, after_path, timeout)
        print_row("Two embeddings compared, beside Emblaze", comparison_seconds, emblaze_seconds)


def _write_vectors(vectors: pd.DataFrame, path: Path) -> Path:
    columns = {"word": vectors.index, "vector": list(vectors.to_numpy(np.float32))}
    pd.DataFrame(columns).to_parquet(path)
    return path


@contextmanager
def _start_job(*arguments: object) -> Iterator[psutil.Popen]:
    """Yield a process of map_peer_jobs.py, and kill it on exit."""
    process = psutil.Popen(list(map(str, (*_JOB_COMMAND, *arguments))), stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        if process.poll() is None:
            for job_process in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    job_process.kill()
            process.wait()


def _measure_atlas(path: Path, timeout: float) -> float | str:
    """Return the seconds until Embedding Atlas has projected the vectors, and accepts requests."""
    with socket.create_server((_HOST, 0)) as listener:
        port = listener.getsockname()[1]
    start_time = time.perf_counter()
    with _start_job("atlas", path, port) as process:
        while (seconds := time.perf_counter() - start_time) < timeout:
            if process.poll() is not None:
                return f"exit code {process.returncode}"
            with suppress(ConnectionRefusedError), socket.create_connection((_HOST, port)):
                return seconds
            time.sleep(_POLL_SECONDS)
    return f"over {timeout:g}"


def _measure_emblaze(before_path: Path, after_path: Path, timeout: float) -> float | str:
    """Return the seconds of a process that creates Emblaze's widget for two embeddings."""
    with _start_job("emblaze", before_path, after_path) as process:
        try:
            seconds = measure_seconds(partial(process.wait, timeout))
        except psutil.TimeoutExpired:
            return f"over {timeout:g}"
        return f"exit code {process.returncode}" if process.returncode else seconds
