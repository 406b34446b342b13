"""Without `write`, a user's Cypher runs only if it reads."""

import html
import urllib.request
from urllib.parse import urlencode

import neo4j
import pytest

from wordstrata import InputError
from wordstrata.graphstore import read_only

CLEAR_CACHES = "CALL db.clearQueryCaches() YIELD value RETURN value"
RESAMPLE = "CALL db.resampleOutdatedIndexes() RETURN 1"
TERMINATE = "TERMINATE TRANSACTIONS 'neo4j-transaction-999999999'"


@pytest.fixture(scope="module")
def driver(neo4j_server):
    with neo4j.GraphDatabase.driver(neo4j_server.uri, auth=neo4j_server.auth) as driver:
        yield driver


@pytest.fixture
def runner_by_route(trained_workspace, write_file, tmp_path):
    """For each route by which user Cypher arrives, a function that runs a statement."""

    def run_in_console(text):
        with trained_workspace.explore(0) as explorer:
            url = explorer.url.replace("/?", f"/cypher?{urlencode({'text': text})}&")
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
                _, alert, message = response.read().decode().partition('role="alert">')
        if alert:
            raise InputError(html.unescape(message))

    def run_from_directory(text):
        write_file("custom.cypher", text)
        trained_workspace.query(f"{tmp_path.name}.custom", queries=tmp_path)

    return {
        "cypher": trained_workspace.cypher,
        "console": run_in_console,
        "query": run_from_directory,
        "edge_link": lambda text: trained_workspace.edge_link(at="base", tag="edited", query=text),
    }


@pytest.mark.parametrize("route", ["cypher", "console", "query", "edge_link"])
def test_user_cypher_terminate_leaves_other_transaction_running(runner_by_route, driver, route):
    with driver.session() as session, session.begin_transaction(metadata={"test": 1}) as writer:
        writer.run("CREATE (:Uncommitted)").consume()
        with pytest.raises(InputError, match=r"--write.*transactions"):
            runner_by_route[route](
                "SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.test = 1 "
                "TERMINATE TRANSACTIONS id YIELD message RETURN message"
            )
        assert writer.run("MATCH (n:Uncommitted) RETURN count(n)").value() == [1]
        writer.rollback()


@pytest.mark.parametrize(
    "text",
    [
        TERMINATE,
        "terminate transaction 'neo4j-transaction-999999999'",
        f"/* SHOW INDEXES */ CYPHER 5 runtime=slotted PROFILE {TERMINATE}",
        r"TERMINATE \u0054RANSACTION\u0053 'neo4j-transaction-999999999'",
        "SHOW TRANSACTIONS YIELD currentQuery, parameters",
        "USE system SHOW // IN\nTRANSACTIONS",
        "ALTER CURRENT USER SET PASSWORD FROM 'incorrect' TO 'of-this-test'",
        "/* SHOW */ CREATE USER show SET PASSWORD 'of-this-test'",
        "CREATE INDEX forbidden FOR (n:Absent) ON n.key",
        "CALL dbms.components() YIELD name CREATE (:Absent)",
        CLEAR_CACHES,
        "call `db` . /* db.labels() */ `clearQueryCaches`",
        "CALL // db.labels()\r db.clearQueryCaches()",
        r"\u0043ALL db.clearQueryCaches()",
        r"CALL /* \u002A/ db.clearQueryCaches() // */ db.labels()",
        f"CALL () {{ {CLEAR_CACHES} }} RETURN value",
        f"CALL db.labels() YIELD label AS value RETURN value UNION {CLEAR_CACHES}",
        f"RETURN [n IN [1] | EXISTS {{ {RESAMPLE} }}]",
        f"UNWIND [1] AS n RETURN CASE n WHEN 1 THEN COUNT {{ {RESAMPLE} }} END",
        "USE system CALL dbms.killConnection('bolt-999999999')",
        "CALL db.prepareForReplanning()",
        "CALL db.resampleIndex('wordstrata_meanings')",
        "CALL db.stats.clear('QUERIES')",
        "CALL db.stats.retrieve('QUERIES')",
        "CALL tx.setMetaData({key: 1})",
    ],
)
def test_cypher_side_effect_without_write_is_refused(trained_workspace, text):
    with pytest.raises(InputError, match="--write"):
        trained_workspace.cypher(text)


@pytest.mark.parametrize(
    "text",
    [
        f"RETURN 1 AS n NEXT {TERMINATE} YIELD message RETURN message",
        "RETURN [n IN [1] | COLLECT { SHOW TRANSACTIONS YIELD currentQuery RETURN currentQuery }]",
        f"WHEN true THEN {CLEAR_CACHES}",
    ],
)
def test_cypher_side_effect_in_cypher_25_is_refused(trained_workspace, text):
    with pytest.raises(InputError, match=r"--write|25 is not a valid option"):  # Neo4j 5.26.
        trained_workspace.cypher(f"CYPHER 25 {text}")


@pytest.mark.parametrize(
    "text",
    [
        "CALL db.labels()",
        "call /* all */ `db`.`labels`",
        "CALL db.schema.visualization()",
        "CALL dbms.components()",
        "USE system CALL dbms.components()",
        "RETURN [n IN [1] | COLLECT { CALL db.labels() YIELD label RETURN label }]",
        "SHOW INDEXES",
        "SHOW CONSTRAINTS",
        "SHOW SETTINGS 'db.transaction.timeout'",
        "SHOW PROCEDURES",
        "// Databases.\nCYPHER 5 SHOW DATABASES",
        "SHOW CURRENT USER",
        "// Profile.\nCYPHER 5 runtime=slotted profile MATCH (n) RETURN count(n) AS profile;",
        "CALL () { RETURN 1 AS n UNION RETURN 2 AS n } CALL { RETURN 3 AS m } RETURN n, m",
        "WITH 1 AS call, [1] AS transactions WHERE call IN transactions RETURN call ORDER BY call",
        f"RETURN datetime.transaction() // {CLEAR_CACHES}",
    ],
)
def test_cypher_read_without_write_returns_rows(trained_workspace, text):
    assert not trained_workspace.cypher(text).empty


@pytest.mark.parametrize("keyword", [r"\u+043ALL", "CA\\u004\uff23L", r"\u005Cu0043ALL"])
def test_cypher_keyword_with_irregular_escape_is_refused(trained_workspace, keyword):
    with pytest.raises(InputError, match=r"hexadecimal digits|Invalid input"):
        trained_workspace.cypher(f"{keyword} db.clearQueryCaches()")


def test_cypher_keywords_in_literal_are_returned_unchanged(trained_workspace):
    rows = trained_workspace.cypher(f'RETURN "{TERMINATE} {CLEAR_CACHES} \\u0041\\\\u0041" AS text')
    assert rows["text"].tolist() == [f"{TERMINATE} {CLEAR_CACHES} A\\u0041"]


def test_cypher_plugin_function_without_write_is_refused(trained_workspace, monkeypatch):
    # The test server has no plug-in, so a built-in function is listed as one.
    listing = "SHOW FUNCTIONS YIELD name WHERE name = 'duration.between'"
    monkeypatch.setattr(read_only, "PLUGIN_FUNCTIONS_QUERY", listing)
    for prefix in ("RETURN `DURATION` ", r"RETURN\u0020duration"):
        with pytest.raises(InputError, match=r"--write.*duration\.\*"):
            trained_workspace.cypher(f"{prefix}.between(date(), date())")
    assert (
        len(trained_workspace.cypher("WITH 'duration.between()' AS duration RETURN duration")) == 1
    )


def test_has_profile_option_ignores_comments():
    assert not read_only.has_profile_option("// Profile.\nCYPHER 5 RETURN 1")
    assert read_only.has_profile_option("// Comment.\nCYPHER 5 profile RETURN 1")


def test_cypher_with_write_runs_restricted_statements(trained_workspace):
    assert not trained_workspace.cypher("SHOW TRANSACTIONS", write=True).empty


@pytest.mark.parametrize("text", ["MACTH (n)", "// Comment.\nMATCH (n)\nRETURN m"])
def test_cypher_syntax_error_has_position_in_user_text(trained_workspace, text):
    with pytest.raises(InputError, match="line") as expected:
        trained_workspace.cypher(text, write=True)
    with pytest.raises(InputError) as actual:
        trained_workspace.cypher(text)
    assert str(actual.value) == str(expected.value)


def test_built_in_queries_send_no_validation_statement(trained_workspace, caplog):
    with caplog.at_level("DEBUG", "neo4j"):
        trained_workspace.neighbours("w01", "base")
        assert caplog.text.count("C: RUN") == 1
        trained_workspace.query("neighbours.mutual", at="base", word="w01")
    assert "EXPLAIN" not in caplog.text
