"""Build an ahead-of-time cache, in a process of the lowest priority that outlives its starter.

A scratch server records the classes and the method profiles of a synthetic workload, and a second
Java process assembles the cache from that recording. Neither opens a user's workspace.
"""

import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from filelock import FileLock, Timeout

from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.local.aot_cache import AotCache
from wordstrata.graphstore.local.java import (
    JAVA_OPTIONS_VARIABLE,
    build_java_command,
    build_java_environment,
)
from wordstrata.graphstore.local.server import LocalServer
lazy from wordstrata.graphstore.connection import Connection
lazy from wordstrata.graphstore.local.warmup import run_workload

_SCRATCH_PREFIX = "scratch-"
_SCRATCH_IDLE_SECONDS = 60  # The scratch server stops by itself if the builder is killed.
_TIMEOUT_FACTOR = 100  # On a busy machine, the builder gets about 1% of a core.
_WATCH_INTERVAL_SECONDS = 0.5
_LOWEST_NICENESS = 19
_PROFILED_WORD_COUNT = 5_000  # Enough for the code that handles edges to be optimised.
_MIN_WORD_COUNT = 50
_RECORD_OPTIONS = ("-XX:AOTMode=record", "-XX:+UnlockDiagnosticVMOptions")
# Machine code would tie the cache to one processor model, and a home directory can be shared.
_CREATE_OPTIONS = ("-XX:AOTMode=create", "-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTAdapterCaching")


def build_cache(cache: AotCache, *, wait: bool) -> None:
    """Build a cache unless it exists. This overwrites the process's WORDSTRATA_JAVA_OPTIONS.

    Parameters
    ----------
    cache
        The cache to build.
    wait
        Whether to wait for another process that is building one of the user's caches.

    Raises
    ------
    filelock.Timeout
        If another process is building a cache, and `wait` is false.
    """
    if cache.find_file():
        return
    cache.directory.mkdir(exist_ok=True)
    with FileLock(cache.directory / "build.lock", blocking=wait):
        # Deleting the scratch directory of a killed builder also stops its server.
        for old_directory in cache.directory.glob(f"{_SCRATCH_PREFIX}*"):
            shutil.rmtree(old_directory, ignore_errors=True)
        if cache.find_file():  # The previous holder of the lock may have built it.
            return
        with TemporaryDirectory(
            prefix=_SCRATCH_PREFIX, dir=cache.directory, ignore_cleanup_errors=True
        ) as scratch_path:
            options = [*cache.compiler_options, f"-XX:AOTConfiguration={scratch_path}/recording"]
            _record_workload(Path(scratch_path), options, with_profiles=not cache.compiler_options)
            output_file = Path(scratch_path, "cache")
            options += [*_CREATE_OPTIONS, f"-XX:AOTCache={output_file}"]
            subprocess.run(
                build_java_command([cache.jar_directory], options),
                env=build_java_environment(Path(scratch_path)),
                stdout=subprocess.DEVNULL,
                check=True,
            )
            cache.publish_file(output_file)


def build_in_background(cache: AotCache) -> None:
    """Build `cache` at the lowest priority, unless another process is building a cache."""
    _lower_priority()
    cache.directory.mkdir(exist_ok=True)
    # Starting a server would create a deleted directory again, but not this file.
    (sentinel_file := cache.directory / "sentinel").touch()
    threading.Thread(target=_watch_processes, args=[sentinel_file], daemon=True).start()
    try:
        build_cache(cache, wait=False)
    except Timeout:
        pass
    except Exception:
        cache.failure_file.write_text(traceback.format_exc())
    finally:
        _kill_descendants()


def _record_workload(workspace_directory: Path, options: list[str], *, with_profiles: bool) -> None:
    profile_options = () if with_profiles else ("-XX:-AOTRecordTraining",)
    os.environ[JAVA_OPTIONS_VARIABLE] = shlex.join([*_RECORD_OPTIONS, *options, *profile_options])
    server = LocalServer(
        workspace_directory,
        idle_seconds=_SCRATCH_IDLE_SECONDS,
        clock=lambda: time.monotonic() / _TIMEOUT_FACTOR,
    )
    server.start(ignore_progress)
    with closing(Connection(server, ignore_progress)) as connection:
        run_workload(connection, _PROFILED_WORD_COUNT if with_profiles else _MIN_WORD_COUNT)
    server.stop()  # Java writes the recording as it exits.


def _lower_priority() -> None:
    """Give this process, and those that it starts, the lowest CPU and disk priority."""
    os.nice(_LOWEST_NICENESS)
    if sys.platform == "linux":
        with suppress(OSError, psutil.Error):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
            psutil.Process().ionice(psutil.IOPRIO_CLASS_IDLE)


def _watch_processes(sentinel_file: Path) -> None:
    """Keep the builder's sessions at the lowest priority, and exit if `sentinel_file` is gone."""
    builder = psutil.Process()
    while sentinel_file.exists():
        for process in (builder, *builder.children()):
            # Linux can schedule each session as a group, whose share ignores its members' niceness.
            with suppress(OSError):
                if os.getsid(process.pid) == process.pid:
                    Path(f"/proc/{process.pid}/autogroup").write_text(str(_LOWEST_NICENESS))
        time.sleep(_WATCH_INTERVAL_SECONDS)
    _kill_descendants()
    os._exit(1)


def _kill_descendants() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    build_in_background(AotCache.for_server(Path(sys.argv[1]), sys.argv[2:]))
