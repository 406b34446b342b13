"""Find and inspect the Java process of a local server."""

from contextlib import suppress
from dataclasses import dataclass

import psutil

from wordstrata.graphstore.local.server_directory import ServerDirectory


@dataclass(frozen=True)
class ServerProcess:
    """A running server.

    Attributes
    ----------
    process
        The Java process.
    port
        Its Bolt port.
    supervisor_pid
        The process id of the supervisor that started it, or None if 0.5.0 or earlier did.
    has_reclaimer
        Whether that supervisor reclaims space in the background, which earlier ones did not.
    """

    process: psutil.Process
    port: int
    supervisor_pid: int | None
    has_reclaimer: bool

    def is_supervised(self) -> bool:
        """Return whether a supervisor is running that would kill the server on a panic."""
        try:
            return self.process.ppid() == self.supervisor_pid
        except OSError, psutil.Error:
            return False

    def has_clients(self) -> bool:
        """Return whether the server has an established TCP connection."""
        return bool(_list_connections(self.process))

    def has_foreground_clients(self) -> bool:
        """Return whether a process that the supervisor did not start is connected."""
        client_ports = {remote_port for _, remote_port in _list_connections(self.process)}
        if client_ports and self.is_supervised():
            with suppress(psutil.Error):
                for child in psutil.Process(self.supervisor_pid).children():
                    client_ports -= {local_port for local_port, _ in _list_connections(child)}
        return bool(client_ports)


def find_server_process(directory: ServerDirectory) -> ServerProcess | None:
    """Find the running server of a directory.

    Parameters
    ----------
    directory
        The directory whose state file records the process id.

    Returns
    -------
    ServerProcess or None
        None if no server is running. A process that reuses the recorded id, or the server of the
        directory that this one was copied from, is not a match.
    """
    try:
        state = directory.read_state()
        process = psutil.Process(state["pid"])
        if directory.compute_process_marker() not in process.cmdline():
            return None
    except OSError, ValueError, psutil.Error:
        return None
    return ServerProcess(process, state["port"], state.get("supervisor"), "has_reclaimer" in state)


def _list_connections(process: psutil.Process) -> list[tuple[int, int]]:
    """Return the local and the remote port of each established TCP connection of `process`."""
    try:
        connections = process.net_connections("tcp")
    except psutil.Error:
        return []
    return [
        (connection.laddr.port, connection.raddr.port)
        for connection in connections
        if connection.status == psutil.CONN_ESTABLISHED and connection.laddr and connection.raddr
    ]
