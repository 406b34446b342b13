"""The explorer's access control, in Chromium."""

import json
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support.http_client import send_authenticated_get, send_get
from support.samples import ingest_features
from wordstrata import HMSGE, InputError
from wordstrata.services.query_runner import QueryRunner

WORD_PATH = "/word?word=w01"
CONSOLE_PATH = "/cypher?text=RETURN+1"


@pytest.fixture(scope="module")
def explorer(module_workspace):
    ingest_features(module_workspace).train(HMSGE(iterations=1, joint_iterations=1), "base")
    with module_workspace.explore(0) as explorer:
        yield explorer


@pytest.fixture
def page(browser, explorer):
    """A page in a new browser profile, which does not have the token yet."""
    with browser.new_context(base_url=explorer.url) as context:
        yield context.new_page()


@contextmanager
def serve_in_thread(server):
    """Yield the root URL of `server`."""
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.fixture
def other_server():
    """The URL of a server on another port, and the path and headers of each request to it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, dict(self.headers)))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>Other</h1>")

    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as url:
        yield url, requests


def click_new_link(page, url):
    page.evaluate(
        "href => document.body.append(Object.assign(document.createElement('a'), "
        "{href, text: 'New link'}))",
        url,
    )
    with page.expect_navigation():
        page.get_by_role("link", name="New link").click()


def test_requests_to_other_port_replayed_give_no_access(page, explorer, other_server):
    other_url, requests = other_server
    page.goto(explorer.url)
    click_new_link(page, other_url)
    for path in (WORD_PATH, "/words", "/runs", "/static/page.js"):
        page.goto(other_url + path)
    assert len(requests) >= 5

    for path, headers in requests:
        del headers["Host"]
        plain_headers = {
            name: value for name, value in headers.items() if not name.startswith("Sec-")
        }
        assert send_get(explorer.url, WORD_PATH, **plain_headers).status == 403
        assert "w01" not in send_get(explorer.url, path, **headers).body
    storage = page.evaluate(
        "[document.cookie, window.name, {...localStorage}, {...sessionStorage}]"
    )
    assert urlsplit(explorer.url).query.removeprefix("token=") not in json.dumps(
        [requests, storage]
    )
    assert not page.context.cookies()


def test_page_on_other_port_runs_no_query(page, explorer, other_server, monkeypatch):
    page.goto(explorer.url)
    page.goto(CONSOLE_PATH)  # Puts the loader for this URL into the browser's cache.
    console_url, executed_statements = page.url, []

    def record_statement(_runner, text, *_arguments, **_options):
        executed_statements.append(text)
        raise InputError("Not executed.")

    monkeypatch.setattr(QueryRunner, "sample_cypher", record_statement)

    page.goto(other_server[0])
    page.evaluate(
        """url => Promise.all(["iframe", "script", "img"].map(tag => new Promise(resolve =>
            document.body.append(Object.assign(
                document.createElement(tag),
                {src: url, onload: resolve, onerror: resolve})))))""",
        console_url,
    )
    click_new_link(page, console_url)
    expect(page.locator("body")).to_contain_text("Cross-origin requests are refused")
    assert not executed_statements

    send_authenticated_get(explorer.url, "/cypher", text="RETURN 2")  # Shows that recording works.
    assert executed_statements == ["RETURN 2"]


def test_navigation_after_login_needs_no_token_in_url(page, explorer, other_server):
    page.goto(other_server[0])  # As from a notebook.
    click_new_link(page, explorer.create_single_use_url().replace("/?", f"{WORD_PATH}&"))
    first_url = page.url
    assert first_url.endswith(WORD_PATH)
    history_length = page.evaluate("history.length")

    page.get_by_label("Word").fill("w20")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("w20")
    page.go_back()
    expect(page.locator("h1")).to_have_text("w01")
    page.reload()
    expect(page.locator("h1")).to_have_text("w01")
    page.go_forward()
    expect(page.locator("h1")).to_have_text("w20")
    assert page.evaluate("history.length") == history_length + 1
    assert "token" not in page.url + page.content()

    new_tab = page.context.new_page()
    new_tab.goto(first_url)
    expect(new_tab.locator("h1")).to_have_text("w01")
    assert new_tab.evaluate("[document.compatMode, document.documentElement.lang]") == [
        "CSS1Compat",
        "en",
    ]


def test_reload_restores_scroll_position(page, explorer):
    page.goto(explorer.url)
    page.goto("/diff?all=1")
    page.evaluate("scrollTo(0, 300)")
    page.reload()
    expect(page.locator("html")).to_have_js_property("scrollTop", 300)


def test_bookmark_after_restart_works_once_new_url_is_opened(page, module_workspace):
    with module_workspace.explore(0) as first_explorer:
        page.goto(first_explorer.url.replace("/?", f"{WORD_PATH}&"))
        bookmark = page.url
    with module_workspace.explore(urlsplit(bookmark).port) as second_explorer:
        page.goto(bookmark)
        expect(page.locator("body")).to_contain_text("token is missing or invalid")
        page.goto(second_explorer.url)
        page.goto(first_explorer.url)  # An expired token must not replace the stored one.
        page.goto(bookmark)
        expect(page.locator("h1")).to_have_text("w01")


def test_navigation_through_tunnel_on_other_port_works(page, explorer):
    def copy_stream(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(explorer.url).port)) as upstream:
                arguments = (self.request, upstream)
                threading.Thread(target=copy_stream, args=arguments, daemon=True).start()
                copy_stream(upstream, self.request)

    tunnel = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    tunnel.daemon_threads = True
    with serve_in_thread(tunnel) as tunnel_url:
        page.goto(f"{tunnel_url}/?{urlsplit(explorer.url).query}")
        page.get_by_role("link", name="Runs").click()
        expect(page.locator("h1")).to_contain_text("base")


def test_http_request_with_token_succeeds_without_echoing_token(explorer):
    response = send_authenticated_get(explorer.url, "/runs")
    assert response.status == 200
    assert "token" not in response.body
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
