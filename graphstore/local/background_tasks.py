"""Start the processes that work beside a server: its reclaimer, and the cache builder."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from wordstrata.graphstore.local.aot_cache import AotCache
from wordstrata.graphstore.local.server_directory import STARTED_MESSAGE, ServerDirectory

_RECLAIMER_MODULE = "wordstrata.graphstore.local.reclaimer"
_BUILDER_MODULE = "wordstrata.graphstore.local.aot_builder"
_RECLAIMER_DELAY_SECONDS = 3  # The command that started the server has its first queries to run.
_FIRST_RETRY_DELAY_SECONDS = 60
_BUILDER_IDLE_SECONDS = 3


class BackgroundTasks:
    """The background processes of one supervisor. A failure to start one is ignored.

    Parameters
    ----------
    directory
        The server's directory.
    missing_cache
        The cache to build once the server is idle or has stopped, if any.
    clock
        Returns the monotonic time in seconds.
    """

    def __init__(
        self,
        directory: ServerDirectory,
        missing_cache: AotCache | None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._directory = directory
        self._missing_cache = missing_cache
        self._clock = clock
        self._has_server_started = False
        self._earliest_reclaimer_time = 0.0
        self._retry_delay_seconds = _FIRST_RETRY_DELAY_SECONDS
        self._reclaimer: subprocess.Popen[bytes] | None = None
        self._builder: subprocess.Popen[bytes] | None = None

    def start_due_tasks(self, idle_seconds: float) -> None:
        """Start the tasks that are due, on a server that has had no client for `idle_seconds`."""
        with suppress(OSError):
            if self._check_server_started():
                self._update_reclaimer()
                if idle_seconds >= _BUILDER_IDLE_SECONDS:
                    self._update_builder()

    def close(self) -> None:
        """Kill the reclaimer, and start any builder that is due. The server must have exited."""
        if self._reclaimer:
            self._reclaimer.kill()
            self._reclaimer.wait()
        with suppress(OSError):
            if self._check_server_started():
                self._update_builder()

    def _check_server_started(self) -> bool:
        if not self._has_server_started and STARTED_MESSAGE in self._directory.read_log():
            self._has_server_started = True
            self._earliest_reclaimer_time = self._clock() + _RECLAIMER_DELAY_SECONDS
        return self._has_server_started

    def _update_reclaimer(self) -> None:
        if self._reclaimer:
            if (exit_code := self._reclaimer.poll()) is None:
                return
            self._reclaimer = None
            if exit_code:
                self._earliest_reclaimer_time = self._clock() + self._retry_delay_seconds
                self._retry_delay_seconds *= 2  # Retries must not keep an idle server running.
        if (
            self._clock() >= self._earliest_reclaimer_time
            and self._directory.reclamation_file.exists()
            and self._directory.has_space_for_reclamation()
        ):
            with self._directory.reclaimer_log_file.open("wb") as log_stream:
                self._reclaimer = subprocess.Popen(
                    [sys.executable, "-P", "-m", _RECLAIMER_MODULE, self._directory.path],
                    stdout=log_stream,
                    stderr=log_stream,
                )

    def _update_builder(self) -> None:
        if self._builder:
            self._builder.poll()  # Prevents a zombie process.
        elif (cache := self._missing_cache) and cache.can_build():
            arguments = (str(cache.jar_directory), *cache.compiler_options)
            self._builder = subprocess.Popen(
                [sys.executable, "-P", "-m", _BUILDER_MODULE, *arguments],
                # The variable may hold a path that is relative to the client's directory.
                env={**os.environ, "WORDSTRATA_CACHE": str(cache.jar_directory.parent)},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
