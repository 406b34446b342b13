"""Start, stop and inspect a workspace's Neo4j server."""

from wordstrata.core.errors import InputError
from wordstrata.graphstore.connection import RemoteServer
from wordstrata.graphstore.local.server import LocalServer
from wordstrata.results.administration import ServerStatus
from wordstrata.services.context import ServiceContext


def start_server(context: ServiceContext, *, browser: bool) -> ServerStatus:
    """Start the local server, with Neo4j Browser if `browser` is true, and return its status."""
    server = _get_local_server(context)
    if browser:
        context.connection.close()  # Enabling Neo4j Browser restarts a running server.
    server.start(context.progress, browser=browser)
    return get_server_status(context)


def stop_server(context: ServiceContext) -> ServerStatus:
    """Disconnect from the local server, stop it, and return its status."""
    server = _get_local_server(context)
    context.connection.close()
    server.stop()
    return get_server_status(context)


def reclaim_space(context: ServiceContext) -> ServerStatus:
    """Free the space of all deleted versions before returning, and return the server's status."""
    context.connection.reclaim_space()
    return get_server_status(context)


def get_server_status(context: ServiceContext) -> ServerStatus:
    """Return the server's status, without starting it or creating the workspace."""
    server, uri = context.connection.location, context.connection.get_reachable_uri()
    if isinstance(server, RemoteServer):
        username = server.auth[0] if server.auth else None
        return ServerStatus(running=bool(uri), uri=server.uri, username=username, workspace=None)
    return ServerStatus(
        running=bool(uri),
        uri=uri,
        username=server.username,
        workspace=server.workspace_directory,
        browser=server.get_browser_url(),
        reclaiming=server.is_reclaiming,
    )


def get_server_password(context: ServiceContext) -> str | None:
    """Return the server's password, or None if it has none or the workspace does not exist."""
    server = context.connection.location
    if isinstance(server, RemoteServer):
        return server.auth[1] if server.auth else None
    return server.read_password() if server.exists else None


def _get_local_server(context: ServiceContext) -> LocalServer:
    server = context.connection.location
    if isinstance(server, RemoteServer):
        raise InputError(
            "Wordstrata starts and stops only its own servers, and this workspace is on a remote "
            "one. Unset NEO4J_URI, or pass a workspace directory (--workspace)."
        )
    return server
