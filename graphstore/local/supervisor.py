"""Run a local server, and stop it when it is idle, has failed or has lost its directory.

Only a healthy, idle server gets an orderly shutdown. Any other is killed, since Neo4j recovers from
SIGKILL, whereas a shutdown after a failed write corrupts its transaction log.
"""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

from wordstrata.graphstore.local.aot_cache import AotCache, has_cache_option
from wordstrata.graphstore.local.background_tasks import BackgroundTasks
from wordstrata.graphstore.local.java import (
    JAVA_OPTIONS_VARIABLE,
    build_java_command,
    build_java_environment,
)
from wordstrata.graphstore.local.server_directory import FATAL_PREFIX, ServerDirectory
from wordstrata.graphstore.local.server_process import find_server_process

STOP_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 1
# A client counts as connected for this long, since listing connections is most of a poll's cost.
_CLIENT_CHECK_INTERVAL_SECONDS = 10


def supervise_server(
    directory: ServerDirectory, jar_directories: list[Path], port: int, idle_seconds: float
) -> None:
    """Run a server until it exits or must be stopped, and copy its output to standard output.

    Parameters
    ----------
    directory
        The server's directory, which already contains its configuration.
    jar_directories
        The directories of Neo4j's jars.
    port
        The configured Bolt port, which is recorded for clients.
    idle_seconds
        The time without a client after which the server is stopped.
    """
    options = shlex.split(os.environ.get(JAVA_OPTIONS_VARIABLE, ""))
    cache = None if has_cache_option(options) else AotCache.for_server(jar_directories[0], options)
    if cache_file := cache and cache.find_file():
        options.append(f"-XX:AOTCache={cache_file}")
    tasks = BackgroundTasks(directory, missing_cache=None if cache_file else cache)
    command = [
        *build_java_command(jar_directories, options),
        directory.compute_process_marker(),
        "org.neo4j.server.Neo4jCommunity",
        f"--home-dir={directory.path}",
        f"--config-dir={directory.config_directory}",
        "--console-mode",
    ]
    with FileLock(directory.supervisor_lock_file, timeout=STOP_TIMEOUT_SECONDS):
        # A pipe still delivers a fatal error when the disk has no space for the log.
        process = psutil.Popen(
            command,
            env=build_java_environment(directory.path),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        relay_thread = threading.Thread(target=_relay_output, args=[process])
        relay_thread.start()
        try:
            with suppress(psutil.Error, OSError):
                directory.write_state(process.pid, port)
                wait_until_idle(directory, process, idle_seconds, tasks.start_due_tasks)
                process.terminate()
                process.wait(STOP_TIMEOUT_SECONDS)
        finally:
            # This includes a removed directory, whose old path an orderly stop would write to.
            _kill_process(process)
            process.wait()
            relay_thread.join()
            tasks.close()


def wait_until_idle(
    directory: ServerDirectory,
    process: psutil.Popen,
    idle_seconds: float,
    on_poll: Callable[[float], object],
    clock: Callable[[], float] = time.time,
) -> None:
    """Block until a server has been idle for the given time, or has exited.

    Parameters
    ----------
    directory
        The server's directory.
    process
        The server's process.
    idle_seconds
        The time for which no client may have been connected or have touched `last_used_file`.
    on_poll
        Called every `POLL_INTERVAL_SECONDS` with the seconds for which the server has been idle.
    clock
        Returns the seconds since the epoch, which are compared with a modification time.

    Raises
    ------
    OSError
        If `directory` has been deleted, moved or replaced.
    """
    process_marker, connected_until = directory.compute_process_marker(), clock()
    while process.poll() is None:
        if directory.compute_process_marker() != process_marker:
            raise FileNotFoundError(directory.path)
        now = clock()
        server = find_server_process(directory)
        if now >= connected_until and server and server.has_clients():
            connected_until = now + _CLIENT_CHECK_INTERVAL_SECONDS
        # A short command can start and end between two polls, so clients also touch a file.
        last_use_time = max(connected_until, directory.last_used_file.stat().st_mtime)
        if (unused_seconds := max(now - last_use_time, 0)) > idle_seconds:
            return
        on_poll(unused_seconds)
        with suppress(psutil.TimeoutExpired):
            process.wait(POLL_INTERVAL_SECONDS)


def _relay_output(process: psutil.Popen) -> None:
    """Copy the server's output to the console log. Kill it on a fatal error or a failed copy."""
    for line in process.stdout:
        if line.startswith(FATAL_PREFIX):
            _kill_process(process)
        try:
            is_copied = os.write(sys.stdout.fileno(), line) == len(line)
        except OSError:
            is_copied = False
        if not is_copied:
            _kill_process(process)


def _kill_process(process: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()


if __name__ == "__main__":
    server_path, port, idle_seconds, *jar_paths = sys.argv[1:]
    supervise_server(
        ServerDirectory(Path(server_path)),
        list(map(Path, jar_paths)),
        int(port),
        float(idle_seconds),
    )
