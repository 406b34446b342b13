"""Start, find and stop the Neo4j server of a local workspace."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil
lazy from filelock import FileLock

from wordstrata.core.errors import ConflictError, StoreError
from wordstrata.core.progress import Progress
from wordstrata.core.validation import validate_number
from wordstrata.graphstore.local.failures import describe_failure
from wordstrata.graphstore.local.server_directory import (
    FATAL_PREFIX,
    STARTED_MESSAGE,
    STOPPING_MESSAGE,
    USERNAME,
    ServerDirectory,
)
from wordstrata.graphstore.local.server_process import ServerProcess, find_server_process
lazy from wordstrata.graphstore.local import jar_cache, provisioning, transaction_log

SERVER_TIMEOUT_SECONDS = 300
"""The maximum time that a start or a stop may take."""

_POLL_INTERVAL_SECONDS = 0.05
_MAX_PORT_RETRIES = 2
_PORT_TAKEN_MESSAGE = b"Address already in use"
_SUPERVISOR_MODULE = "wordstrata.graphstore.local.supervisor"
_IDLE_MINUTES_VARIABLE = "WORDSTRATA_IDLE_MINUTES"
_DEFAULT_IDLE_MINUTES = 30
_MIN_IDLE_MINUTES = 0.25


class LocalServer:
    """A handle to the server of a workspace, which any number of processes can share.

    Parameters
    ----------
    workspace_directory
        The workspace's absolute path. It need not exist.
    extra_settings
        Neo4j settings that override neo4j.conf whenever this handle starts the server.
    idle_seconds
        The time without a client after which a server that this handle started stops. By default,
        it is read from WORDSTRATA_IDLE_MINUTES.
    clock
        Returns the monotonic time in seconds, against which `SERVER_TIMEOUT_SECONDS` is measured.
    """

    username = USERNAME

    def __init__(
        self,
        workspace_directory: Path,
        *,
        extra_settings: Mapping[str, str] | None = None,
        idle_seconds: float | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.workspace_directory = workspace_directory
        self._directory = ServerDirectory(workspace_directory / "neo4j-store")
        self._extra_settings = extra_settings or {}
        self._idle_seconds = idle_seconds
        self._clock = clock

    @property
    def exists(self) -> bool:
        """Whether the workspace has a store, which its first successful start creates."""
        return self._directory.password_file.exists()

    def read_password(self) -> str:
        """Return the password of `username`, or raise OSError if the workspace has no store."""
        return self._directory.password_file.read_text()

    def find_process(self) -> psutil.Process | None:
        """Return the server's Java process, even if it is starting or stopping, or else None."""
        server = find_server_process(self._directory)
        return server.process if server else None

    def get_uri(self) -> str | None:
        """Return the Bolt URI if the server is ready for queries, and otherwise None."""
        return self._find_ready_uri() if self.exists else None

    def get_browser_url(self) -> str | None:
        """Return the URL of Neo4j Browser if the server is serving it, and otherwise None."""
        url_file = self._directory.browser_url_file
        return url_file.read_text() if self.get_uri() and url_file.exists() else None

    def start(self, progress: Progress, *, browser: bool = False) -> str:
        """Create the workspace and start its server, unless that has already been done.

        Parameters
        ----------
        progress
            Receives the download and start stages.
        browser
            Whether the server must also serve Neo4j Browser. One that does not is restarted.

        Returns
        -------
        str
            The Bolt URI.

        Raises
        ------
        ConflictError
            If `browser` requires a restart while another client is connected.
        InputError
            If WORDSTRATA_IDLE_MINUTES is invalid.
        StoreError
            If the workspace cannot be written, or Neo4j cannot be downloaded or started.
        """
        try:
            uri = self._find_reusable_uri(browser) or self._restart_server(progress, browser)
            self._directory.last_used_file.touch()
        except OSError as error:
            raise StoreError(
                f"Cannot use the workspace {self.workspace_directory}: {error}."
            ) from None
        return uri

    def stop(self) -> None:
        """Stop any running server, and raise StoreError if it does not exit within the timeout."""
        if self.exists or self._directory.pending_password_file.exists():
            with FileLock(self._directory.start_lock_file):
                self._stop_process()

    @property
    def is_reclaiming(self) -> bool:
        """Whether the space of deleted versions has yet to be reclaimed."""
        return self._directory.reclamation_file.exists()

    def request_reclamation(self) -> bool:
        """Request that the supervisor delete the abandoned drafts, and return whether it can."""
        try:
            # An existing request keeps its modification time, which is the age of the backlog.
            self._directory.reclamation_file.open("a").close()
            server = find_server_process(self._directory)
            has_reclaimer = bool(server and server.has_reclaimer and server.is_supervised())
            return has_reclaimer and self._directory.has_space_for_reclamation()
        except OSError:
            return False

    def clear_reclamation_request(self) -> None:
        """Record that no abandoned draft remains."""
        self._directory.reclamation_file.unlink(missing_ok=True)

    def diagnose_failure(self, uri: str, has_panicked: bool) -> str | None:
        """Determine whether a failed request was caused by a failure of the server.

        Parameters
        ----------
        uri
            The URI that the request was sent to.
        has_panicked
            Whether the client saw a database panic. The server is then killed, so that no orderly
            shutdown can follow and the next command starts a new one.

        Returns
        -------
        str or None
            An error message, or None if the server at `uri` is still usable.
        """
        if has_panicked:
            with FileLock(self._directory.start_lock_file):
                if self.get_uri() == uri:
                    self._stop_process(kill=True)
        if self.get_uri() == uri:
            return None
        return (
            f"Neo4j has stopped. {describe_failure(self._directory)} Every published version is "
            "intact, and the next command restarts the server."
        )

    def _find_ready_uri(self) -> str | None:
        # The log decides, and not the driver's `verify_connectivity`. That succeeds while the
        # server shuts down and after its database has panicked, its connection would count as a
        # client, and it would add a login to every command.
        if not (server := find_server_process(self._directory)):
            return None
        log = self._directory.read_log()
        is_ready = STARTED_MESSAGE in log and not (STOPPING_MESSAGE in log or FATAL_PREFIX in log)
        return f"bolt://127.0.0.1:{server.port}" if is_ready else None

    def _find_reusable_uri(self, browser: bool) -> str | None:
        """Return None if the server is down, lacks the `browser`, or is idle and unsupervised."""
        server = find_server_process(self._directory)
        is_reusable = server and (server.is_supervised() or server.has_clients())
        return self.get_uri() if is_reusable and (not browser or self.get_browser_url()) else None

    def _restart_server(self, progress: Progress, browser: bool) -> str:
        """Replace any running server, unless another process starts a reusable one first."""
        idle_seconds = read_idle_seconds() if self._idle_seconds is None else self._idle_seconds
        jar_directories = [jar_cache.fetch_jars(progress)]
        if browser:
            jar_directories.append(jar_cache.fetch_jars(progress, jar_cache.BROWSER_LOCK_FILE))
        provisioning.create_directories(self.workspace_directory, self._directory)
        with FileLock(self._directory.start_lock_file):
            if uri := self._find_reusable_uri(browser):
                return uri
            server = find_server_process(self._directory)
            if server and self.get_uri() and server.has_foreground_clients():
                raise ConflictError(
                    "`browser` (--browser) requires a restart of Neo4j, but another program is "
                    "connected to it. Retry when that has finished, or run `wordstrata server "
                    "stop` first."
                )
            with progress("Starting Neo4j", None):
                for _ in range(_MAX_PORT_RETRIES):
                    try:
                        return self._launch_server(jar_directories, idle_seconds, browser)
                    except StoreError:
                        # Another process can take the chosen port before Java binds it.
                        if _PORT_TAKEN_MESSAGE not in self._directory.read_log():
                            raise
                return self._launch_server(jar_directories, idle_seconds, browser)

    def _launch_server(
        self, jar_directories: list[Path], idle_seconds: float, browser: bool
    ) -> str:
        """Start a server on newly chosen ports. The caller must hold the start lock."""
        # This includes a server that is shutting down, or whose start was interrupted.
        self._stop_process()
        port = provisioning.write_configuration(
            self._directory, self._extra_settings, browser=browser
        )
        if is_new_store := not self.exists:
            provisioning.initialize_store(self._directory)
        transaction_log.truncate_duplicated_writes(self._directory.data_directory / "transactions")
        supervisor = self._spawn_supervisor(jar_directories, port, idle_seconds)
        uri = self._wait_until_ready(supervisor)
        if is_new_store:
            self._directory.commit_password()
        return uri

    def _spawn_supervisor(
        self, jar_directories: list[Path], port: int, idle_seconds: float
    ) -> subprocess.Popen[bytes]:
        self._directory.last_used_file.touch()
        self._directory.log_file.unlink(missing_ok=True)
        arguments = map(str, (self._directory.path, port, idle_seconds, *jar_directories))
        with self._directory.log_file.open("ab") as log_stream:
            supervisor = subprocess.Popen(
                [sys.executable, "-P", "-m", _SUPERVISOR_MODULE, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log_stream,
                stderr=log_stream,
                cwd=self.workspace_directory.anchor,
                start_new_session=True,
            )
        # Waiting sets `returncode`, and prevents a zombie process.
        threading.Thread(target=supervisor.wait, daemon=True).start()
        return supervisor

    def _wait_until_ready(self, supervisor: subprocess.Popen[bytes]) -> str:
        deadline = self._clock() + SERVER_TIMEOUT_SECONDS
        while supervisor.returncode is None and self._clock() < deadline:
            # Waiting counts as use, so that a start may take longer than the idle timeout.
            self._directory.last_used_file.touch()
            if uri := self._find_ready_uri():
                return uri
            time.sleep(_POLL_INTERVAL_SECONDS)
        self._stop_process(kill=True)
        raise StoreError(f"Neo4j did not start. {describe_failure(self._directory)}")

    def _stop_process(self, *, kill: bool = False) -> None:
        if not (server := find_server_process(self._directory)):
            return
        with suppress(psutil.NoSuchProcess):
            # A server without a supervisor may have panicked undetected, so it is always killed.
            if kill or not server.is_supervised():
                server.process.kill()
            else:
                server.process.terminate()
        self._wait_until_stopped(server)

    def _wait_until_stopped(self, server: ServerProcess) -> None:
        deadline = self._clock() + SERVER_TIMEOUT_SECONDS
        while find_server_process(self._directory) == server:
            if self._clock() > deadline:
                raise StoreError(
                    f"Neo4j (process {server.process.pid}) did not stop within "
                    f"{SERVER_TIMEOUT_SECONDS} seconds. Kill it with SIGKILL."
                )
            time.sleep(_POLL_INTERVAL_SECONDS)
        # The supervisor releases this lock after its last write to the directory.
        with FileLock(self._directory.supervisor_lock_file):
            pass


def read_idle_seconds() -> float:
    """Return WORDSTRATA_IDLE_MINUTES in seconds, or raise InputError if it is invalid."""
    minutes: str | float = os.environ.get(_IDLE_MINUTES_VARIABLE) or _DEFAULT_IDLE_MINUTES
    with suppress(ValueError):
        minutes = float(minutes)
    return 60 * validate_number(_IDLE_MINUTES_VARIABLE, minutes, _MIN_IDLE_MINUTES)
