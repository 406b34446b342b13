"""The choice of a workspace's server."""

import pytest

from wordstrata import InputError, Workspace
from wordstrata.graphstore.connection import RemoteServer, resolve_location


@pytest.mark.parametrize(
    ("open_workspace", "message"),
    [(Workspace.connect, "must not contain credentials"), (Workspace, "must be a directory")],
)
def test_workspace_with_password_in_uri_is_refused_without_showing_it(open_workspace, message):
    with pytest.raises(InputError, match=message) as error_info:
        open_workspace("bolt://neo4j:secret@127.0.0.1")
    assert "secret" not in str(error_info.value)


def test_resolve_location_prefers_directory_then_uri_then_default(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert resolve_location(None).workspace_directory == tmp_path / ".wordstrata"
    monkeypatch.setenv("NEO4J_URI", "neo4j://example.invalid")
    assert resolve_location(None) == RemoteServer("neo4j://example.invalid")
    monkeypatch.setenv("WORDSTRATA_WORKSPACE", "from_environment")
    assert resolve_location(None).workspace_directory == tmp_path / "from_environment"
    assert resolve_location("explicit").workspace_directory == tmp_path / "explicit"
