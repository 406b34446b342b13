"""The report of the `server` commands."""

from wordstrata.cli.formatters.server import format_server_status


def test_format_server_status_of_stopped_server_omits_missing_values():
    status = {"running": False, "uri": None, "username": "neo4j", "browser": None}
    assert list(format_server_status(status)) == ["Neo4j is not running.", "username  neo4j"]


def test_format_server_status_mentions_reclamation_only_while_it_is_pending():
    status = {"running": True, "browser": None, "reclaiming": False}
    assert list(format_server_status(status)) == ["Neo4j is running."]
    assert "server reclaim" in list(format_server_status(status | {"reclaiming": True}))[1]


def test_format_server_status_with_browser_mentions_password_unless_shown():
    status = {"running": True, "browser": "http://127.0.0.1:7474"}
    assert "--show-password" in list(format_server_status(status))[-1]
    assert list(format_server_status(status | {"password": "abc"}))[-1] == "password  abc"
