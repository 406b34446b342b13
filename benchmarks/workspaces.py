"""Temporary workspaces for the benchmarks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wordstrata import Workspace


@contextmanager
def open_temporary_workspace() -> Iterator[tuple[Workspace, Path]]:
    """Yield a new local workspace, and the temporary directory in which it is `workspace/`."""
    with TemporaryDirectory() as directory, Workspace(Path(directory, "workspace")) as workspace:
        try:
            yield workspace, Path(directory)
        finally:
            workspace.server_stop()


def measure_database_megabytes(workspace: Workspace) -> int:
    """Stop the server, which flushes its files, and return the size of its databases."""
    directory = Path(workspace.server_stop().workspace or "", "neo4j-store/data/databases")
    return sum(path.stat().st_size for path in directory.rglob("*")) // 10**6
