"""An in-process client of the explorer, and the extraction of values from its pages."""

import html
import json
import re
from urllib.parse import parse_qsl, urlsplit

from wordstrata.explorer.app import create_app
from wordstrata.explorer.auth import Authenticator


def create_client(workspace):
    """Return an authenticated Flask test client of the explorer of `workspace`."""
    authenticator = Authenticator()
    client = create_app(workspace.query_runner.context, authenticator).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {authenticator.token}"
    return client


def find_unescaped(pattern, page_text):
    """Return the only group of each match of `pattern`, with character references decoded."""
    return list(map(html.unescape, re.findall(pattern, page_text, re.DOTALL)))


def read_drawing(page_text, element_id):
    """Return the `data-drawing` of the element `element_id`, parsed."""
    return json.loads(re.search(rf"id=\"{element_id}\"[^>]* data-drawing='(.*?)'", page_text)[1])


def parse_arguments(url):
    """Return the query-string arguments of `url`."""
    return dict(parse_qsl(urlsplit(url).query))
