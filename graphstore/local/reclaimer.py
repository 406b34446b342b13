"""Reclaim the space of a local server's deleted versions, as a child of its supervisor.

The process can be killed at any time. Each batch is a transaction, and the request stays in the
server's directory until no abandoned draft remains.
"""

import os
import sys
import time
from contextlib import closing
from pathlib import Path

from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.local.server import LocalServer
from wordstrata.graphstore.local.server_directory import ServerDirectory
from wordstrata.graphstore.local.server_process import find_server_process
from wordstrata.graphstore.reclamation import reclaim_space

_PAUSE_FACTOR = 5
_MAX_PAUSE_SECONDS = 2
# Without a limit, a loop of training and pruning would write faster than space is reclaimed.
_MAX_YIELD_SECONDS = 120


def run_reclaimer(directory: ServerDirectory) -> None:
    """Delete the abandoned drafts of the server in `directory`, yielding to its other clients."""
    server = LocalServer(directory.path.parent)
    server_process = find_server_process(directory)
    if not (server_process and (uri := server.get_uri())):
        return
    batch_start_time = time.monotonic()

    def pause_between_batches() -> None:
        nonlocal batch_start_time
        try:
            request_age = time.time() - directory.reclamation_file.stat().st_mtime
        except FileNotFoundError:  # A client has finished the work, or the directory is gone.
            sys.exit()
        if os.getppid() != server_process.supervisor_pid:
            sys.exit()
        if server_process.has_foreground_clients():
            time.sleep(compute_pause(time.monotonic() - batch_start_time, request_age))
        batch_start_time = time.monotonic()

    auth = (server.username, server.read_password())
    with closing(Database.connect(uri, auth)) as database:
        reclaim_space(
            database,
            ignore_progress,
            on_complete=server.clear_reclamation_request,
            between_batches=pause_between_batches,
            thread_count=1,
        )


def compute_pause(batch_seconds: float, request_age_seconds: float) -> float:
    """Return the seconds to leave to other clients after a batch, or 0 if the work is overdue."""
    if request_age_seconds > _MAX_YIELD_SECONDS:
        return 0
    return min(_PAUSE_FACTOR * batch_seconds, _MAX_PAUSE_SECONDS)


if __name__ == "__main__":
    run_reclaimer(ServerDirectory(Path(sys.argv[1])))
