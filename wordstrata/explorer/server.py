"""Serve the explorer from a background thread of this process."""

import socket
from html import escape
from http import HTTPStatus
from threading import Thread
from typing import Any, Self

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from wordstrata.core.errors import InputError
from wordstrata.explorer.app import create_app
from wordstrata.explorer.auth import Authenticator
from wordstrata.services.context import ServiceContext

DEFAULT_PORT = 7480
"""A fixed port keeps bookmarks valid after a restart."""

_LOOPBACK_HOST = "127.0.0.1"
_SHUTDOWN_POLL_SECONDS = 0.1
_MAX_REQUEST_LINE_BYTES = 2**21 + 2**10  # Chromium's longest URL, with the method and the token.
_WARM_UP_PATHS = ("/word", "/runs")


class ExplorerServer:
    """A running explorer, as returned by `start_explorer`. As a context manager, it closes on exit.

    Parameters
    ----------
    http_server
        The WSGI server.
    thread
        The thread that runs `http_server`.
    authenticator
        The credentials of the server's application.

    Attributes
    ----------
    url
        The URL of the start page, including the token. Anyone who has it can read the workspace.
    """

    def __init__(
        self, http_server: BaseWSGIServer, thread: Thread, authenticator: Authenticator
    ) -> None:
        self._http_server = http_server
        self._thread = thread
        self._authenticator = authenticator
        self.url = self._build_url(authenticator.token)

    def create_single_use_url(self) -> str:
        """Return a URL that is valid once, and so is safe on a command line that others can see."""
        return self._build_url(self._authenticator.create_single_use_token())

    def wait_until_closed(self) -> None:
        """Block until another thread calls `close`."""
        self._thread.join()

    def close(self) -> None:
        """Stop serving, and release the port."""
        self._http_server.shutdown()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self.url)}" target="_blank">Open the explorer</a>'

    def _build_url(self, token: str) -> str:
        return f"http://{_LOOPBACK_HOST}:{self._http_server.port}/?token={token}"


class _RequestHandler(WSGIRequestHandler):
    def handle_one_request(self) -> None:
        """Handle a request whose URL may exceed the base class's fixed limit of 64 KiB."""
        self.raw_requestline = self.rfile.readline(_MAX_REQUEST_LINE_BYTES)
        if len(self.raw_requestline) == _MAX_REQUEST_LINE_BYTES:
            self.requestline = self.request_version = self.command = ""
            self.send_error(HTTPStatus.REQUEST_URI_TOO_LONG)
        elif self.parse_request():  # On failure or at end of file, it sets `close_connection`.
            self.run_wsgi()

    def log(self, *_arguments: Any) -> None:
        """Log nothing, because a request line can contain the token."""


def start_explorer(context: ServiceContext, port: int | None = None) -> ExplorerServer:
    """Start the explorer on 127.0.0.1, in a daemon thread.

    Parameters
    ----------
    context
        The workspace's connection. The workspace need not exist, and is not created.
    port
        The TCP port, or 0 for any free port. None means `DEFAULT_PORT` if it is free, and
        otherwise any free port.

    Returns
    -------
    ExplorerServer
        The running server.

    Raises
    ------
    InputError
        If `port` is invalid or in use.
    """
    authenticator = Authenticator()
    app = create_app(context, authenticator)
    with _open_listener(port) as listener:
        _warm_up_caches(app, authenticator.token)
        http_server = make_server(
            _LOOPBACK_HOST,
            listener.getsockname()[1],
            app,
            threaded=True,
            request_handler=_RequestHandler,
            fd=listener.fileno(),
        )
    thread = Thread(target=http_server.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True)
    thread.start()
    return ExplorerServer(http_server, thread, authenticator)


def _open_listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK_HOST, DEFAULT_PORT if port is None else port))
    except (OSError, OverflowError, TypeError) as error:
        if port is None:
            return _open_listener(0)
        raise InputError(
            f"Cannot listen on `port` (--port) {port!r}: {error}. Choose another port."
        ) from None


def _warm_up_caches(app: Flask, token: str) -> None:
    """Start Neo4j and fill its query plan cache, so that the first page is not slower."""
    client = app.test_client()
    for path in _WARM_UP_PATHS:
        client.get(path, query_string={"token": token})
