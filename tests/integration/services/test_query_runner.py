"""Neighbour lookups, users' query files and raw Cypher, on a trained workspace."""

import numpy as np
import pandas as pd
import pytest

from support.samples import compute_cosines, find_nearest_words
from wordstrata import InputError, NotFoundError


@pytest.fixture
def user_queries(tmp_path):
    """A directory with the queries `custom.count`, which has a BOM and CRLF, and `admin.delete`."""
    directory = tmp_path / "custom"
    (directory / "admin").mkdir(parents=True)
    text = (
        "// Counts a word.\n:param {word: 'a: b', times: 2};\nMATCH (m:Meaning {word: $word})\n"
        "RETURN $times * count(DISTINCT m.word) AS n;\n"
    )
    (directory / "count.cypher").write_text(text, "utf-8-sig", newline="\r\n")
    (directory / "admin/delete.cypher").write_text("MATCH (n) DETACH DELETE n")
    return directory


@pytest.mark.parametrize("k", [3, 10, 25, 10**30])
@pytest.mark.parametrize("ref", ["base", "input/text"])
def test_neighbours_for_any_k_match_exported_vectors(trained_workspace, ref, k):
    vectors, row_count = trained_workspace.vectors(ref), min(k, 59)
    neighbours = trained_workspace.neighbours("w05", ref, k)
    assert neighbours["word"].tolist() == find_nearest_words(vectors, row_count)["w05"]
    assert neighbours["rank"].tolist() == list(range(1, row_count + 1))
    expected_cosines = -np.sort(-compute_cosines(vectors)[5])[:row_count]
    np.testing.assert_allclose(neighbours["cosine"], expected_cosines, atol=1e-5)
    assert neighbours["weight"].count() == min(k, 10)


@pytest.mark.parametrize(
    ("reference", "exact_ref"),
    [
        ("base", "base/joint@1"),
        ("base~1", "base/joint@0"),
        ("base/visual", "base/visual@2"),
        ("base/visual@0", "base/visual@0"),
        ("base/text~2", "base/text@0"),
        ("input/text", "input/text@0"),
    ],
)
def test_neighbours_with_inexact_arguments_reports_stored_forms(
    trained_workspace, reference, exact_ref
):
    assert trained_workspace.neighbours("W05", reference).attrs == {"word": "w05", "ref": exact_ref}


@pytest.mark.parametrize(
    ("word", "reference", "error_class", "hint"),
    [
        ("w005", "base", NotFoundError, "Did you mean 'w05'"),
        ("w05", "bsae", NotFoundError, "'base'"),
        ("w05", "base/sound", NotFoundError, "'base/visual'"),
        ("w05", "base/text@3", NotFoundError, "@0 to base/text@2"),
        ("w05", "base~9", NotFoundError, "@0 to base/joint@1"),
        ("w05", "base@x", InputError, "'base@x' is not a"),
    ],
)
def test_neighbours_with_unknown_word_or_version_raises_with_hint(
    trained_workspace, word, reference, error_class, hint
):
    with pytest.raises(error_class, match=hint):
        trained_workspace.neighbours(word, reference)


@pytest.mark.parametrize(
    ("name", "parameters", "error_class", "message"),
    [
        ("communities.members", {"at": "base", "community": 99}, NotFoundError, "no community 99"),
        ("communities.bridges", {"at": "base", "limit": 0}, InputError, "limit must be .* not 0"),
        ("neighbours.close", {"at": "base", "word": "w01", "share": 2}, InputError, "share must"),
        ("communities.list", {"at": 3}, NotFoundError, "There is no 3"),
        ("versions.log", {"run": "absent"}, NotFoundError, "'absent'"),
    ],
)
def test_query_with_invalid_parameter_raises(
    trained_workspace, name, parameters, error_class, message
):
    with pytest.raises(error_class, match=message):
        trained_workspace.query(name, parameters)


@pytest.mark.usefixtures("trained_workspace")
@pytest.mark.parametrize("first_word", ["null", "nullify"])
def test_query_command_with_list_starting_with_null_treats_it_as_word(run_cli, first_word):
    options = ["-p", "at=base", "-p", "word=w05", "-p", f"words={first_word},w40"]
    rows = run_cli("query", "neighbours.within", *options, "--json").json
    assert [row["word"] for row in rows] == ["w40"]


def test_query_from_user_directory_uses_example_defaults(
    trained_workspace, user_queries, monkeypatch
):
    monkeypatch.chdir(user_queries.parent)
    result = trained_workspace.query("custom.count", queries="custom", word="w01")
    assert result["n"].tolist() == [2]


def test_query_from_user_directory_that_writes_raises(trained_workspace, user_queries):
    with pytest.raises(InputError, match="--write"):
        trained_workspace.query("admin.delete", queries=user_queries)


@pytest.mark.usefixtures("trained_workspace", "user_queries")
def test_query_command_with_environment_directory_runs_and_lists_queries(run_cli, monkeypatch):
    monkeypatch.setenv("WORDSTRATA_QUERIES", "custom")
    rows = run_cli("query", "custom.count", "-p", "word=007", "-p", "times=3", "--json").json
    assert rows == [{"n": 0}]
    descriptions = {row["name"]: row["description"] for row in run_cli("query", "--json").json}
    assert descriptions["custom.count"] == "Counts a word."


def test_cypher_with_keyword_parameters_returns_nodes_as_dicts(trained_workspace):
    result = trained_workspace.cypher(
        "MATCH (w:VocabularyWord {text: $word}) RETURN w, $n AS n", word="w01", n=2
    )
    assert result.to_dict("records") == [{"w": {"text": "w01"}, "n": 2}]


def test_cypher_with_dataframe_sends_typed_rows(trained_workspace):
    frame = pd.DataFrame(
        {
            "size": np.array([1.5, np.nan], np.float32),
            "count": pd.array([2, None], "Int64"),
            "seen": pd.to_datetime(["2020-01-02 03:04", None]).tz_localize("Europe/Berlin"),
            "vector": [np.ones(2), None],
        },
        pd.Index(["w01", "w02"], name="word"),
    )
    result = trained_workspace.cypher(
        "UNWIND $rows AS row RETURN row.word, row.size, row.count / 4, row.seen.offset, row.vector",
        rows=frame,
    )
    assert result.iloc[0].tolist() == ["w01", 1.5, 0, "+01:00", [1.0, 1.0]]
    assert result.iloc[1].isna().tolist() == [False, True, True, True, True]


@pytest.mark.usefixtures("trained_workspace")
def test_cypher_command_with_rows_and_profile_prints_rows_and_plan(run_cli, write_file):
    arguments = ["--rows", write_file("rows.csv", "word,size\nw01,3\nemu,4\nw02,5\n")]
    text = (
        "PROFILE UNWIND $rows AS row MATCH (:VocabularyWord {text: row.word}) RETURN row.size AS n"
    )
    output = run_cli("cypher", text, *arguments, "--json").json
    assert output["rows"] == [{"n": 3}, {"n": 5}]
    assert {step["operator"]: step["rows"] for step in output["plan"]}["Unwind"] == 3
    stdout = run_cli("cypher", text, *arguments).stdout
    assert (stdout.split()[:3], "DB Hits" in stdout) == (["n", "3", "5"], True)


@pytest.mark.parametrize("properties", ["{id: 1}", "{run: 'base', graph: 'text'}"])
def test_cypher_explain_of_version_lookup_returns_index_seek(trained_workspace, properties):
    plan = trained_workspace.cypher(f"EXPLAIN MATCH (v:GraphVersion {properties}) RETURN 1 / 0")
    assert plan["operator"].iloc[[0, -1]].tolist() == ["ProduceResults", "NodeIndexSeek"]
    assert plan["parent"].tolist() == [None, *plan["id"][:-1]]


def test_sample_cypher_with_truncated_profile_counts_all_rows(trained_workspace):
    sample = trained_workspace.query_runner.sample_cypher(
        "PROFILE UNWIND range(1, 9) AS n RETURN n", {}, timeout_seconds=30, max_rows=2
    )
    assert (sample.result.rows, sample.result.attrs["plan"][0]["rows"]) == ([[1], [2]], 9)


def test_cypher_without_rows_returns_columns(trained_workspace):
    assert list(trained_workspace.cypher("MATCH (n:Absent) RETURN n.a AS a").columns) == ["a"]


def test_cypher_with_syntax_error_raises(trained_workspace):
    with pytest.raises(InputError, match="Invalid input"):
        trained_workspace.cypher("MACTH (n)")


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (n) DETACH DELETE n",
        "PROFILE MATCH (n) DETACH DELETE n",
        "DROP INDEX wordstrata_meanings",
        "CREATE USER guest SET PASSWORD 'of-this-test'",
        "MATCH (n:Meaning) CALL db.create.setNodeVectorProperty(n, 'a', [1.0]) RETURN count(*)",
        "MATCH (n) FOREACH (element IN [n] | SET element.a = 1)",
        "MATCH (n) CALL (n) { SET n.a = 1 } IN TRANSACTIONS",
    ],
)
def test_cypher_without_write_flag_changes_nothing(trained_workspace, neo4j_server, text):
    with pytest.raises(InputError, match="--write"):
        trained_workspace.cypher(text)
    unmodified_count = neo4j_server.count_matches("(n:Meaning) WHERE n.a IS NULL")
    assert unmodified_count == trained_workspace.log()["words"].sum()
