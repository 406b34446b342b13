"""Authenticate the explorer's requests.

The explorer sets no cookie, because a browser sends a cookie to every port of its host. Its pages
store the token in localStorage, whose scope includes the port. A navigation cannot send that token,
so it receives a loader with no data, and static/loader.js requests the page again as a script.
"""

import json
import secrets
from html import escape
from http import HTTPStatus

from flask import Response, g, request, url_for
from werkzeug.exceptions import SecurityError

TRUSTED_HOSTS = ("127.0.0.1", "localhost")
"""Any port is accepted, as a tunnel may change it. Another host name indicates DNS rebinding."""

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_PUBLIC_ENDPOINTS = ("static", "stylesheet")  # They serve no workspace data.
_TOKEN_BYTES = 24


class Authenticator:
    """Require a token, as the `token` query parameter or as a bearer token.

    Attributes
    ----------
    token
        A random token that is valid for the lifetime of this object.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(_TOKEN_BYTES)
        # A dict, because its `pop` tests for a key and removes it atomically.
        self._single_use_tokens: dict[str, bool] = {}

    def create_single_use_token(self) -> str:
        """Return a new token that authenticates exactly one request."""
        single_use_token = secrets.token_urlsafe(_TOKEN_BYTES)
        self._single_use_tokens[single_use_token] = True
        return single_use_token

    def authenticate_request(self) -> Response | None:
        """Check the current request. This is a `before_request` hook.

        Returns
        -------
        Response or None
            None if the request may proceed. Otherwise the loader page, for a navigation that the
            user or the explorer initiated, or a 403 response.

        Raises
        ------
        SecurityError
            If the request's host is not in the application's TRUSTED_HOSTS.
        """
        # Reading `request.host` validates it, so no credential is checked for an untrusted host.
        explorer_origin = f"http://{request.host}"
        if request.endpoint in _PUBLIC_ENDPOINTS:
            return None
        is_same_origin = request.headers.get("Origin") in (None, explorer_origin)
        if is_same_origin and self._accept_credentials():
            g.is_authenticated = True
            return None
        # "none" means the address bar or a bookmark, unless Sec-Purpose marks a page's prefetch.
        initiator = request.headers.get("Sec-Fetch-Site", "none")
        is_prefetch = "Sec-Purpose" in request.headers
        if not is_same_origin or initiator not in ("none", "same-origin") or is_prefetch:
            return _refuse_request(
                "Cross-origin requests are refused. Paste the URL into the address bar."
            )
        if _get_fetch_destination() == "document":
            loader_url = url_for("static", filename="loader.js")
            loader_page = f'<!doctype html><script src="{loader_url}"></script>'
            return Response(loader_page, headers={"Cache-Control": "no-cache"})
        return _refuse_request(
            "The token is missing or invalid. Open the URL that `wordstrata explore` printed, then "
            "reload this page."
        )

    def adapt_response(self, response: Response) -> Response:
        """Adapt a response to the way a browser requested it. This is an `after_request` hook.

        Parameters
        ----------
        response
            The response to the current request.

        Returns
        -------
        Response
            `response`: converted to a script for the loader, with the token appended for an
            authenticated navigation, and otherwise unchanged.
        """
        if request.endpoint in _PUBLIC_ENDPOINTS:
            return response
        destination = _get_fetch_destination()
        if destination == "script":
            return _convert_to_script(response)
        is_page = destination == "document" and response.mimetype == "text/html"
        if is_page and g.get("is_authenticated"):
            # page.js stores it. The URL may contain only a single-use token.
            response.data += f'<meta name="token" content="{self.token}">'.encode()
        return response

    def _accept_credentials(self) -> bool:
        """Return whether the request has a valid token. A single-use token is consumed."""
        authorization = request.authorization
        candidate = (authorization and authorization.token) or request.args.get("token", "")
        is_token = secrets.compare_digest(candidate.encode(errors="replace"), self.token.encode())
        return is_token or self._single_use_tokens.pop(candidate, False)


def add_security_headers(response: Response) -> Response:
    """Return `response` with the content security policy and cross-origin isolation headers."""
    response.headers.update(_SECURITY_HEADERS)
    return response


def refuse_untrusted_host(_error: SecurityError) -> Response:
    """Return the 403 response to a request whose host is not in `TRUSTED_HOSTS`."""
    return _refuse_request(f"The Host header must be {' or '.join(TRUSTED_HOSTS)}.")


def _get_fetch_destination() -> str | None:
    return request.headers.get("Sec-Fetch-Dest")


def _convert_to_script(response: Response) -> Response:
    """Return `response` as a script that writes its content into the loader page."""
    content = response.get_data(as_text=True)
    if response.mimetype not in ("text/html", "image/svg+xml"):
        content = f"<pre>{escape(content)}</pre>"
    # The script's URL contains the token, which must not remain in a saved page.
    response.set_data(f"document.currentScript.remove();document.write({json.dumps(content)})")
    response.mimetype = "text/javascript"
    response.status_code = HTTPStatus.OK  # A browser does not run a script with an error status.
    response.cache_control.no_store = True
    return response


def _refuse_request(message: str) -> Response:
    return Response(message, HTTPStatus.FORBIDDEN, mimetype="text/plain")
