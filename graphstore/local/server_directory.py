"""The files of a local server.

Their names and formats are stable, because a server that an earlier release started must still be
found and stopped.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

USERNAME = "neo4j"
FATAL_PREFIX = b"FATAL "
"""Begins the log line of a database that panics or fails to start; see server-logs.xml."""
STARTED_MESSAGE = b" Started."
STOPPING_MESSAGE = b" Stopping..."

_MIN_RECLAMATION_BYTES = 512 << 20  # Twice the transaction log that triggers a checkpoint.


@dataclass(frozen=True)
class ServerDirectory:
    """The directory `neo4j-store` of a workspace, which is also the server's NEO4J_HOME.

    Attributes
    ----------
    path
        The directory. It need not exist.
    """

    path: Path

    @property
    def password_file(self) -> Path:
        """The password of `USERNAME`. It exists once the first start has succeeded."""
        return self.path / "password"

    @property
    def pending_password_file(self) -> Path:
        """The password until the first start succeeds, before which no client can store data."""
        return self.path / "password.pending"

    @property
    def config_directory(self) -> Path:
        """The configuration files, which are rewritten at every start."""
        return self.path / "conf"

    @property
    def data_directory(self) -> Path:
        """Neo4j's databases and transaction logs."""
        return self.path / "data"

    @property
    def log_file(self) -> Path:
        """The console output of the server and its supervisor since the latest start."""
        return self.path / "console.log"

    @property
    def browser_url_file(self) -> Path:
        """The URL of Neo4j Browser. It exists if the latest start enabled the Browser."""
        return self.path / "browser"

    @property
    def last_used_file(self) -> Path:
        """An empty file whose modification time is that of the latest use by a client."""
        return self.path / "last-used"

    @property
    def reclamation_file(self) -> Path:
        """An empty file that exists from a deletion until the space of its versions is free."""
        return self.path / "reclaim"

    @property
    def reclaimer_log_file(self) -> Path:
        """The output of the latest process that reclaimed space in the background."""
        return self.path / "reclaim.log"

    @property
    def start_lock_file(self) -> Path:
        """The lock that a client holds while it starts or stops the server."""
        return self.path / "start.lock"

    @property
    def supervisor_lock_file(self) -> Path:
        """The lock that the supervisor holds while its server runs."""
        return self.path / "life.lock"

    @property
    def state_file(self) -> Path:
        """The server's `pid`, Bolt `port`, `supervisor` pid and `has_reclaimer` flag, as JSON."""
        return self.path / "server.json"

    def compute_process_marker(self) -> str:
        """Build the Java option that identifies this directory's server on its command line.

        Returns
        -------
        str
            The option. It contains the inode and the path, so it differs for a copy of the
            directory and after a move.

        Raises
        ------
        OSError
            If the directory does not exist.
        """
        return f"-Dwordstrata.home={self.path.stat().st_ino}:{self.path}"

    def has_space_for_reclamation(self) -> bool:
        """Return whether deleting drafts can run unattended: a full disk would kill the server."""
        return shutil.disk_usage(self.path).free >= _MIN_RECLAMATION_BYTES

    def commit_password(self) -> None:
        """Rename the pending password durably, since a store that has one is treated as empty."""
        self.pending_password_file.replace(self.password_file)
        if os.name == "posix":
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def write_state(self, pid: int, port: int) -> None:
        """Record the server's `pid` and Bolt `port`, with the calling process as its supervisor."""
        state = {"pid": pid, "port": port, "supervisor": os.getpid(), "has_reclaimer": True}
        write_private_file(self.state_file, json.dumps(state))

    def read_state(self) -> dict[str, int]:
        """Parse `state_file`, raising OSError if it is missing and ValueError if it is corrupt."""
        return dict(json.loads(self.state_file.read_text()))

    def read_log(self) -> bytes:
        """Return the content of `log_file`, which is empty if the server has never started."""
        try:
            return self.log_file.read_bytes()
        except FileNotFoundError:
            return b""


def write_private_file(path: Path, text: str) -> None:
    """Write `text` to `path` atomically and durably, with access for the owner only."""
    temporary_path = path.with_name(f"{path.name}.draft")
    temporary_path.touch(0o600)
    with temporary_path.open("w", encoding="utf-8") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    temporary_path.replace(path)
