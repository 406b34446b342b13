"""The explorer's Flask application."""

from http import HTTPStatus

from flask import Flask, Response, request
from werkzeug.exceptions import SecurityError

from wordstrata.core.errors import NotFoundError, StoreError, WordstrataError
from wordstrata.explorer.auth import (
    TRUSTED_HOSTS,
    Authenticator,
    add_security_headers,
    refuse_untrusted_host,
)
from wordstrata.explorer.pages import render_error_page
from wordstrata.explorer.request_context import SERVICE_CONTEXT_KEY
from wordstrata.explorer.views import cypher_console, diff, explanation, runs, word, word_map
from wordstrata.rendering.html import render_template
from wordstrata.services.context import ServiceContext

_VIEW_MODULES = (word, diff, word_map, runs, cypher_console)  # In navigation bar order.


def create_app(context: ServiceContext, authenticator: Authenticator) -> Flask:
    """Create the application, without connecting to the database.

    Parameters
    ----------
    context
        The workspace's connection.
    authenticator
        The credentials that requests must present.

    Returns
    -------
    Flask
        The WSGI application.
    """
    app = Flask(__name__)
    app.config.update({"TRUSTED_HOSTS": TRUSTED_HOSTS, SERVICE_CONTEXT_KEY: context})
    app.before_request(authenticator.authenticate_request)
    app.after_request(authenticator.adapt_response)
    app.after_request(add_security_headers)
    app.register_error_handler(SecurityError, refuse_untrusted_host)
    app.register_error_handler(WordstrataError, _handle_error)
    app.add_url_rule("/results.css", "stylesheet", _serve_stylesheet)
    app.add_url_rule("/explain", "explain", explanation.serve_explanation)
    for view_module in _VIEW_MODULES:
        app.register_blueprint(view_module.blueprint)
    return app


def _serve_stylesheet() -> Response:
    return Response(render_template("results.css"), mimetype="text/css")


def _handle_error(error: WordstrataError) -> Response:
    """Return an error page for a view, and only the message for a script's request."""
    match error:
        case NotFoundError():
            status = HTTPStatus.NOT_FOUND
        case StoreError():
            status = HTTPStatus.SERVICE_UNAVAILABLE
        case _:
            status = HTTPStatus.BAD_REQUEST
    if request.endpoint == f"{request.blueprint}.show_page":
        return Response(render_error_page(error), status)
    return Response(str(error), status, mimetype="text/plain")
