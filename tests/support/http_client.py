"""An HTTP client for the explorer's tests, with no proxy, cookies or redirects."""

import http.client
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit


class HttpResponse(NamedTuple):
    """The status code, decoded body and headers of a response."""

    status: int
    body: str
    headers: http.client.HTTPMessage


def send_get(url, path, **headers):
    """Request `path` from the server of `url`. An underscore in a header name becomes a hyphen."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request(
            "GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()}
        )
        response = connection.getresponse()
        return HttpResponse(response.status, response.read().decode(), response.headers)


def send_authenticated_get(url, path, /, **arguments):
    """Request `path` with the query-string `arguments` and the token that `url` contains."""
    return send_get(url, f"{path}?{urlencode(arguments)}&{urlsplit(url).query}")
