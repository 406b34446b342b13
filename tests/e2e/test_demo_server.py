"""Tests of the demo and of Neo4j Browser. `.ci/install --demo` uses a new directory."""

import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support.local_server import TWO_WORD_VECTORS, kill_server, list_local_addresses
from support.store import get_server_process
from wordstrata import ConflictError, Workspace

pytestmark = pytest.mark.neo4j

TIMEOUT_MILLISECONDS = 60_000
CAPTION_QUERY = (
    "MATCH (v:GraphVersion {ref: 'input/text@0'}) "
    "MATCH (m:Meaning {version: v.id, word: 'cat'}), (w:VocabularyWord {text: 'owl'}) "
    "RETURN m, w, v"
)


@pytest.fixture
def demo_workspace(local_server, local_test_server, tmp_path):
    """The demo's default workspace, which is a link to that of the shared local server."""
    local_test_server.delete_all()
    (directory := tmp_path / "wordstrata-demo").symlink_to(local_server.workspace_directory)
    with Workspace(directory) as workspace:
        yield workspace


@pytest.fixture
def new_workspace(tmp_path):
    """A workspace in `tmp_path`, with its own server."""
    with Workspace(tmp_path) as workspace:
        yield workspace
    kill_server(tmp_path)


def test_demo_is_local_and_idempotent(run_cli_offline, demo_workspace, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{listener.getsockname()[1]}")
        result, rerun = run_cli_offline("demo"), run_cli_offline("demo", "--json").json
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):  # Nothing has connected to NEO4J_URI.
            listener.accept()
    assert result.exit_code == 0
    for expected_text in ("input/visual", "communities", "Overlap", "Next commands"):
        assert expected_text in result.stdout
    assert (rerun["run"]["words"], rerun["run"]["changed"]) == (1_037, False)
    assert {"hawk", "falcon"} <= set(rerun["neighbours"]["owl"]["demo"])
    assert demo_workspace.log()["ref"].iloc[-1] == "demo/joint@1"

    command = ("server", "status", "--workspace", "wordstrata-demo", "--json")
    assert "password" not in run_cli_offline(*command).json
    password = run_cli_offline(*command, "--show-password").json["password"]
    assert password == demo_workspace.server_password()


@pytest.mark.slow
def test_server_start_with_browser_shows_words_as_captions(new_workspace, tmp_path, browser):
    new_workspace.ingest(TWO_WORD_VECTORS, "text")
    vectors = new_workspace.vectors("input/text")
    assert new_workspace.server_status().browser is None
    with Workspace(tmp_path) as other_client:
        other_client.log()
        with pytest.raises(ConflictError, match="another program"):
            new_workspace.server_start(browser=True)
    status = new_workspace.server_start(browser=True)
    assert new_workspace.server_start(browser=True) == status
    assert new_workspace.vectors("input/text").equals(vectors)
    process = get_server_process(tmp_path)
    assert any(region.path.endswith(".aot") for region in process.memory_maps())
    addresses = list_local_addresses(process, listening_only=True)
    assert {host for _, host, _ in addresses} == {"127.0.0.1"}

    page, external_urls = browser.new_page(), []
    page.set_default_timeout(TIMEOUT_MILLISECONDS)

    def block_request(route):
        external_urls.append(route.request.url)
        route.abort()

    # Only requests that the page's Content-Security-Policy permits reach a route.
    page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", block_request)
    response = page.goto(status.browser)
    assert "Neo4j Browser" in page.title()
    assert "connect-src 'self' ws:" in response.headers["content-security-policy"]

    page.get_by_test_id("username").fill(status.username)
    page.get_by_test_id("password").fill(new_workspace.server_password())
    page.get_by_test_id("connect").click()
    page.get_by_test_id("frameCommand").filter(has_text=":style").wait_for()
    page.locator("#monaco-main-editor").click()
    page.keyboard.insert_text(CAPTION_QUERY)
    page.keyboard.press("Control+Enter")
    nodes = page.locator("g.node")
    expect(nodes).to_have_count(3, timeout=TIMEOUT_MILLISECONDS)
    meaning, version, word = sorted(caption.strip() for caption in nodes.all_text_contents())
    assert (meaning, version[:6], word) == ("cat", "input/", "owl")  # A long caption is truncated.
    assert not external_urls
