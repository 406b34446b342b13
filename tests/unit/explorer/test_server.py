"""Starting and stopping the explorer's server."""

from urllib.parse import urlsplit

import pytest

from support.http_client import send_authenticated_get
from wordstrata import InputError
from wordstrata.explorer import server
from wordstrata.graphstore.local.server import LocalServer


def test_start_explorer_with_port_in_use_raises(absent_workspace, empty_explorer):
    port = urlsplit(empty_explorer.url).port
    with pytest.raises(InputError, match=rf"\(--port\) {port}"):
        absent_workspace.explore(port)


def test_start_explorer_with_port_out_of_range_raises(absent_workspace):
    with pytest.raises(InputError, match=r"\(--port\) 70000"):
        absent_workspace.explore(70_000)


def test_start_explorer_with_default_port_in_use_chooses_free_port(
    absent_workspace, empty_explorer, monkeypatch
):
    monkeypatch.setattr(server, "DEFAULT_PORT", urlsplit(empty_explorer.url).port)
    with absent_workspace.explore() as explorer:
        assert urlsplit(explorer.url).port != server.DEFAULT_PORT
        assert send_authenticated_get(explorer.url, "/").status == 200


@pytest.mark.parametrize("view", ["word", "diff", "map", "runs", "cypher"])
def test_view_without_workspace_shows_instructions(empty_explorer, view):
    response = send_authenticated_get(empty_explorer.url, f"/{view}")
    assert response.status == 200
    assert "wordstrata ingest" in response.body
    assert f'<a href="/{view}" data-overrides="" aria-current="page">' in response.body


def test_repr_html_links_to_url(empty_explorer):
    assert f'href="{empty_explorer.url}"' in empty_explorer._repr_html_()


def test_request_with_long_url_is_served(empty_explorer):
    assert send_authenticated_get(empty_explorer.url, "/cypher", text="x" * 200_000).status == 200


def test_suggestions_with_stopped_server_do_not_start_it(empty_explorer, monkeypatch):
    monkeypatch.setattr(LocalServer, "exists", True)
    monkeypatch.setattr(LocalServer, "start", lambda *_: pytest.fail("The server was started."))
    response = send_authenticated_get(empty_explorer.url, "/words", at="base", text="ow")
    assert response.status == 503
    assert "server is stopped" in response.body
