"""Shared fixtures. The store's tests use one real Neo4j: a local server, or WORDSTRATA_TEST_URI."""

import gc
import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache, partialmethod
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
lazy import typer.main
lazy from playwright.sync_api import expect, sync_playwright

from support.scheduling import TwoEndedScheduling, sort_by_module_kind
from wordstrata.core.progress import ignore_progress
lazy from support.java_options import build_java_options
lazy from support.local_server import kill_server
lazy from support.samples import ingest_features
lazy from support.store import Neo4jTestServer
lazy from wordstrata import HMSGE
lazy from wordstrata.cli import startup
lazy from wordstrata.cli.main import main
lazy from wordstrata.graphstore.local.server import LocalServer

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Each test empties the database, whose new statistics would invalidate every cached plan.
_NEO4J_SETTINGS = {"dbms.cypher.min_replan_interval": "1h"}
_MARKER_BY_FIXTURE = {"neo4j_server": "neo4j", "local_server": "neo4j", "browser": "browser"}
_EXTERNAL_MARKERS = {"neo4j", "browser", "models"}
_PAGE_TIMEOUT_MILLISECONDS = 30_000  # On a busy machine, planning a query exceeds the default 5 s.


def pytest_configure():
    # These variables may point to real data, which the tests would erase.
    for name in list(os.environ):
        if name.startswith("NEO4J_") or name == "WORDSTRATA_WORKSPACE":
            del os.environ[name]
    # Python's sockets reject a timeout of more than 2**31 milliseconds.
    if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > 2_000_000:
        os.environ["HF_HUB_ETAG_TIMEOUT"] = "2000000"
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The workers would oversubscribe the cores.
    gc.set_threshold(startup.GC_THRESHOLD)


def pytest_xdist_auto_num_workers():
    """Use no workers on an external server, since each worker needs its own database."""
    return 0 if "WORDSTRATA_TEST_URI" in os.environ else 2


def pytest_xdist_make_scheduler(config, log):
    """Replace the scheduler of `--dist loadfile`, which is the default."""
    return TwoEndedScheduling(config, log) if config.getoption("dist") == "loadfile" else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Derive markers from fixtures, reject a unit test that needs a resource, and sort `items`."""
    unit_directory = config.rootpath / "tests" / "unit"
    for item in items:
        for fixture_name in _MARKER_BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(_MARKER_BY_FIXTURE[fixture_name])
        external_markers = _EXTERNAL_MARKERS & {marker.name for marker in item.iter_markers()}
        if external_markers and item.path.is_relative_to(unit_directory):
            raise pytest.UsageError(
                f"The unit test {item.nodeid} needs {sorted(external_markers)}."
            )
    items[:] = sort_by_module_kind(items)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Configure Java before the first test that starts a server."""
    if item.get_closest_marker("neo4j") and "WORDSTRATA_JAVA_OPTIONS" not in os.environ:
        os.environ["WORDSTRATA_JAVA_OPTIONS"] = build_java_options()


@pytest.fixture(scope="session")
def local_server(tmp_path_factory):
    """The `LocalServer` that this process's modules share. It starts on first use."""
    # The settings must also apply when a `Workspace` restarts the server after a fault.
    initialize_server = partialmethod(LocalServer.__init__, extra_settings=_NEO4J_SETTINGS)
    with mock.patch.object(LocalServer, "__init__", initialize_server):
        yield (server := LocalServer(tmp_path_factory.mktemp("server") / "workspace"))
    kill_server(server.workspace_directory)


@pytest.fixture(scope="module")
def local_test_server(local_server):
    """`local_server`, running, as a `Neo4jTestServer`. Its port changes if a module kills it."""
    uri = local_server.start(ignore_progress)
    server = Neo4jTestServer(uri, (local_server.username, local_server.read_password()))
    yield server
    server.database.close()


@pytest.fixture(scope="session")
def external_test_server():
    """The server at WORDSTRATA_TEST_URI, as a `Neo4jTestServer`."""
    username = os.environ.get("WORDSTRATA_TEST_USERNAME", "neo4j")
    auth = username, os.environ["WORDSTRATA_TEST_PASSWORD"]
    server = Neo4jTestServer(os.environ["WORDSTRATA_TEST_URI"], auth)
    assert not server.count_matches(), "The tests erase their database, so it must be empty."
    yield server
    server.delete_all()
    server.database.close()


@pytest.fixture(scope="module")
def neo4j_server(request):
    """The external server if there is one, and otherwise the local one."""
    is_external = os.environ.get("WORDSTRATA_TEST_URI")
    return request.getfixturevalue("external_test_server" if is_external else "local_test_server")


@pytest.fixture
def workspace(neo4j_server):
    """An empty workspace."""
    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as workspace:
        yield workspace


@pytest.fixture
def workspace_with_inputs(workspace):
    """A workspace with the modalities `text` and `visual`."""
    return ingest_features(workspace)


@pytest.fixture(scope="module")
def module_workspace(neo4j_server):
    """An initially empty workspace that a module's tests share. `workspace` would erase it."""
    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as workspace:
        yield workspace


@pytest.fixture(scope="module")
def trained_workspace(module_workspace, neo4j_server):
    """A shared, read-only workspace with the modalities `text` and `visual`, and the run `base`."""
    ingest_features(module_workspace).train(HMSGE(iterations=2), "base")
    node_count = neo4j_server.count_matches()
    yield module_workspace
    assert neo4j_server.count_matches() == node_count, "A test wrote to `trained_workspace`."


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium."""
    executable_path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    assert executable_path, "These tests need `chromium-headless-shell` or `chromium` on the PATH."
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
    ]
    expect.set_options(timeout=_PAGE_TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path, args=flags)


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a named temporary file, and returns its path."""

    def write_content(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@dataclass
class CliResult:
    """The output of one command. After a `WordstrataError`, `exit_code` is its message."""

    exit_code: int | str
    stdout: str
    stderr: str

    @property
    def json(self):
        """The parsed output of a successful command."""
        assert self.exit_code == 0
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def get_cached_command():
    """`typer.main.get_command` with a cache, since it inspects every command at each call."""
    return cache(typer.main.get_command)


@pytest.fixture
def run_cli_offline(get_cached_command, monkeypatch, capsys, tmp_path):
    """A function that runs a command in this process, in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(typer.main, "get_command", get_cached_command)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["wordstrata", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        gc.unfreeze()  # `main` freezes the heap, since it expects the process to exit.
        return CliResult(exit_info.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def run_cli(run_cli_offline, neo4j_server, monkeypatch):
    """As `run_cli_offline`, with NEO4J_URI and the credentials of `neo4j_server`."""
    monkeypatch.setenv("NEO4J_URI", neo4j_server.uri)
    monkeypatch.setenv("NEO4J_USERNAME", neo4j_server.auth[0])
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j_server.auth[1])
    return run_cli_offline
