"""The dependencies that every service receives."""

from dataclasses import dataclass

from wordstrata.core.progress import Progress
from wordstrata.graphstore.connection import Connection


@dataclass(frozen=True)
class ServiceContext:
    """The state of a workspace that a service needs.

    Attributes
    ----------
    connection
        The connection to the workspace's database, which is opened on first use.
    progress
        The receiver of progress reports.
    """

    connection: Connection
    progress: Progress
