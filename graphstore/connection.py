"""Locate a workspace's database, and keep a connection to it across server restarts."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.progress import Progress
from wordstrata.graphstore.database import Database, UnreachableError
from wordstrata.graphstore.local.server import LocalServer
from wordstrata.graphstore.reclamation import reclaim_space
from wordstrata.graphstore.schema import create_store, open_store

_DEFAULT_WORKSPACE_DIRECTORY = ".wordstrata"


@dataclass(frozen=True)
class RemoteServer:
    """The address and credentials of a Neo4j server that Wordstrata does not manage.

    Attributes
    ----------
    uri
        The server's address, without credentials.
    auth
        The user name and password, or None for a server without authentication.
    database
        The database's name, or None for the user's default database.
    """

    uri: str
    auth: tuple[str, str] | None = field(default=None, repr=False)
    database: str | None = None

    def __post_init__(self) -> None:
        if "@" in self.uri:  # Messages include the URI, so it must not contain a password.
            raise InputError(
                "`uri` (NEO4J_URI) must not contain credentials. Pass them in `auth` "
                "(NEO4J_USERNAME and NEO4J_PASSWORD)."
            )


def resolve_location(
    workspace: str | os.PathLike[str] | RemoteServer | None,
) -> LocalServer | RemoteServer:
    """Determine which server holds a workspace, without any I/O on that server.

    Parameters
    ----------
    workspace
        A workspace directory or a server. If it is None, the first of WORDSTRATA_WORKSPACE,
        NEO4J_URI and `./.wordstrata` applies.

    Returns
    -------
    LocalServer or RemoteServer
        The workspace's server.

    Raises
    ------
    InputError
        If the directory name is empty or is a URI.
    """
    if isinstance(workspace, RemoteServer):
        return workspace
    if workspace == "":
        raise InputError("The workspace directory, `folder` (--workspace), must not be empty.")
    directory = workspace or os.environ.get("WORDSTRATA_WORKSPACE")
    if not directory and (uri := os.environ.get("NEO4J_URI")):
        password = os.environ.get("NEO4J_PASSWORD")
        auth = (os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None
        return RemoteServer(uri, auth, os.environ.get("NEO4J_DATABASE") or None)
    if "://" in str(directory):  # The value is not shown, because a URI may contain a password.
        raise InputError(
            "`folder` (--workspace) must be a directory, not a URI. For a server, use "
            "`Workspace.connect` (NEO4J_URI)."
        )
    return LocalServer(Path(directory or _DEFAULT_WORKSPACE_DIRECTORY).expanduser().resolve())


class Connection:
    """A thread-safe connection that opens on first use, and creates a store only for a write.

    Parameters
    ----------
    location
        The workspace's server.
    progress
        Receives the progress of a local server's installation and start, and of `reclaim_space`.
    """

    def __init__(self, location: LocalServer | RemoteServer, progress: Progress) -> None:
        self.location = location
        self._progress = progress
        self._database: Database | None = None
        self._has_store = False
        self._lock = Lock()

    @property
    def remote_uri(self) -> str | None:
        """The URI of a remote server, or None for a local workspace."""
        return self.location.uri if isinstance(self.location, RemoteServer) else None

    def get_database(self, *, create: bool = False) -> Database:
        """Return the open database, after starting a local server and migrating an old store.

        Parameters
        ----------
        create
            Whether to create the workspace directory and the store if they do not exist.

        Returns
        -------
        Database
            A handle that remains owned by this connection.

        Raises
        ------
        NotFoundError
            If a local workspace does not exist, and `create` is false.
        StoreError
            If the server is unreachable, or its database cannot be used as a store.
        """
        with self._lock:
            server = self._ensure_server_started(create=create)
            if self._database is None or self._database.uri != server.uri:
                self._close_database()
                diagnose_failure = None
                if isinstance(self.location, LocalServer):
                    diagnose_failure = self.location.diagnose_failure
                self._database = Database.connect(
                    server.uri, server.auth, server.database, diagnose_failure
                )
            self._has_store = self._has_store or open_store(self._database)
            if create and not self._has_store:
                create_store(self._database)
                self._has_store = True
            return self._database

    def get_database_for_write(self, *, dry_run: bool) -> Database | None:
        """Return the database for a command that writes, creating the store unless `dry_run`.

        Parameters
        ----------
        dry_run
            Whether the command only reports what it would write.

        Returns
        -------
        Database or None
            None for a dry run on a local workspace that does not exist.
        """
        if dry_run and isinstance(self.location, LocalServer) and not self.location.exists:
            return None
        return self.get_database(create=not dry_run)

    def get_reachable_uri(self) -> str | None:
        """Return the server's URI if it is running, or None. A local server is not started."""
        if isinstance(self.location, LocalServer):
            return self.location.get_uri()
        try:
            Database.connect(self.location.uri, self.location.auth, self.location.database).close()
        except UnreachableError:
            return None
        return self.location.uri

    def request_reclamation(self) -> bool:
        """Ask the server to delete abandoned drafts in the background; return whether it will."""
        return isinstance(self.location, LocalServer) and self.location.request_reclamation()

    def reclaim_space(self) -> None:
        """Delete every abandoned draft before returning."""

        def clear_request() -> None:
            if isinstance(self.location, LocalServer):
                self.location.clear_reclamation_request()

        reclaim_space(self.get_database(), self._progress, on_complete=clear_request)

    def close(self) -> None:
        """Disconnect. The next use reconnects."""
        with self._lock:
            self._close_database()

    def _close_database(self) -> None:
        if self._database:
            self._database.close()
        self._database, self._has_store = None, False

    def _ensure_server_started(self, *, create: bool) -> RemoteServer:
        """Return the address and credentials of the server, starting a local one if needed."""
        if isinstance(self.location, RemoteServer):
            return self.location
        if not (create or self.location.exists):
            raise NotFoundError(
                f"There is no workspace in {self.location.workspace_directory}. Create one with "
                "`wordstrata ingest`, or select another with `folder` (--workspace)."
            )
        uri = self.location.start(self._progress)
        return RemoteServer(uri, (self.location.username, self.location.read_password()))
