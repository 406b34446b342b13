"""The translation of driver errors."""

import pytest

from wordstrata import InputError, StoreError, Workspace
from wordstrata.graphstore.database import ReadOnlyError
from wordstrata.graphstore.read_only import WriteRequiredError


def test_connect_with_wrong_password_reports_login_without_password(neo4j_server):
    with pytest.raises(StoreError, match="refused the login") as error_info:
        Workspace.connect(neo4j_server.uri, (neo4j_server.auth[0], "not-the-secret")).log()
    assert "not-the-secret" not in str(error_info.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_connect_with_unknown_database_names_it(neo4j_server, scheme):
    uri = f"{scheme}://{neo4j_server.uri.partition('://')[2]}"
    with Workspace.connect(uri, neo4j_server.auth, database="absent") as workspace:
        for method in (workspace.server_status, workspace.log):
            with pytest.raises(StoreError, match="is running, but has no database 'absent'"):
                method()


def test_write_in_read_access_mode_raises_read_only_errors(neo4j_server):
    database, text = neo4j_server.database, "CREATE (:Absent)"
    with pytest.raises(ReadOnlyError):
        database.execute_read(lambda transaction: transaction.run_text(text).consume())
    with pytest.raises(WriteRequiredError, match="--write"):
        database.run_query(text, {})


def test_run_query_beyond_timeout_is_stopped(neo4j_server):
    text = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b)"
    with pytest.raises(InputError, match=r"stopped after 0\.01 s"):
        neo4j_server.database.run_query(text, {}, timeout_seconds=0.01)
