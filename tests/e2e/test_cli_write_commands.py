"""The commands that write to the store. The tests share a workspace, and use distinct names."""

import pytest

from support.samples import ingest_features, write_features
from wordstrata import HMSGE, Concat

MODALITIES = "text,visual"


@pytest.fixture(scope="module", autouse=True)
def shared_workspace(module_workspace):
    """A writable workspace with the modalities `text` and `visual`, and the run `base`."""
    ingest_features(module_workspace).train(HMSGE(), "base", keep="final")
    return module_workspace


def test_ingest_json_describes_version_and_names_server(run_cli, neo4j_server, tmp_path):
    write_features(tmp_path)
    result = run_cli("ingest", "text.vec", "--modality", "vec", "--json")
    expected = {"modality": "vec", "ref": "input/vec@0", "changed": True, "words": 60}
    assert result.json.items() >= {**expected, "dimensions": 20}.items()
    assert f"Writing to the Neo4j server at {neo4j_server.uri}" in result.stderr


def test_ingest_twice_reports_stored_then_already_stored(run_cli, tmp_path):
    write_features(tmp_path)
    arguments = ("ingest", "visual.csv", "--modality", "table")
    assert "Stored input/table@0: 59 words, 20 dimensions." in run_cli(*arguments).stdout
    assert "Already stored as input/table@0" in run_cli(*arguments).stdout
    assert run_cli(*arguments, "--json").json["words"] == 59


def test_train_options_reach_stored_run(run_cli):
    command = f"train hmsge --name small --modalities {MODALITIES} --dimensions 8 --seed 3 --json"
    assert run_cli(*command.split()).json["inferred"]["visual"] == ["w00"]
    last_version = run_cli("log", "small", "--json").json[-1]
    expected = {"ref": "small/joint@1", "run": "small", "graph": "joint", "iteration": 1}
    assert last_version.items() >= {**expected, "words": 60, "edges": 600, "seed": 3}.items()
    assert run_cli("export", "small", "out.npz", "--json").json["dimensions"] == 16


def test_train_with_shuffle_reports_shuffled_and_inferred(run_cli):
    command = f"train hmsge --name control --modalities {MODALITIES} --shuffle visual --keep final"
    report = run_cli(*command.split()).stdout
    assert "input/visual@0 (shuffled)" in report
    assert "Inferred in visual (1): w00" in report


def test_resume_complete_run_changes_nothing(run_cli):
    assert run_cli("resume", "base", "--json").json["changed"] is False


def test_edge_link_with_other_spelling_reports_stored_pair(run_cli):
    report = run_cli("edge", "link", "w01", "W40", "--at", "base", "--tag", "linked").stdout
    assert "link w01 and w40" in report
    assert "Edits added (1): link w01 w40" in run_cli("diff", "base", "linked").stdout


def test_train_from_edit_reports_satisfied_edits(run_cli, shared_workspace):
    shared_workspace.edge_link("w01", "w40", at="base", tag="edited")
    report = run_cli("train", "hmsge", "--name", "continued", "--from", "edited").stdout
    assert "Edits satisfied: 1 of 1." in report


def test_tag_json_names_version_that_tag_resolves_to(run_cli):
    expected = {"tag": "v1", "ref": "base/joint@1", "previous": None}
    assert run_cli("tag", "base", "v1", "--json").json == expected
    assert run_cli("export", "v1", "out.npz", "--json").json["ref"] == "base/joint@1"


def test_tag_twice_reports_set_then_moved(run_cli):
    assert "v2 points to base/joint@1" in run_cli("tag", "base", "v2").stdout
    assert "Moved v2 from base/joint@1 to input/text@0" in run_cli("tag", "input/text", "v2").stdout


def test_untag_reports_removed_tag(run_cli, shared_workspace):
    shared_workspace.tag("base", "v3")
    assert "Removed the tag v3" in run_cli("untag", "v3").stdout


def test_backup_reports_runs_and_edits(run_cli, shared_workspace):
    # These names sort first, so the report's truncated list includes them.
    shared_workspace.train(Concat(), "a-run", modalities=MODALITIES)
    shared_workspace.edge_link("w01", "w40", at="base", tag="an-edit")
    assert "(a-run, an-edit, base" in run_cli("backup", "all.zip").stdout


def test_delete_reports_version_count(run_cli, shared_workspace):
    run = shared_workspace.train(HMSGE(iterations=1), "obsolete", modalities=MODALITIES)
    assert f"Deleted {len(run.versions)} versions" in run_cli("delete", "obsolete").stdout


def test_cypher_write_query_requires_write_option(run_cli):
    assert "--write" in run_cli("cypher", "CREATE (:Note)").exit_code
    result = run_cli("cypher", "CREATE (n:Note {a: 1}) RETURN n", "--write", "--json")
    assert result.json == [{"n": {"a": 1}}]


@pytest.mark.parametrize(("word", "expected_changes"), [("w01", [0]), ("emu", [])])
def test_diff_with_at_most_one_shared_word_has_no_overlap(
    run_cli, shared_workspace, word, expected_changes
):
    ref = shared_workspace.ingest({word: [1, 0], "owl": [0, 1]}, f"with-{word}").ref
    assert "Overlap: 0.0%" in run_cli("diff", "input/text", ref).stdout
    diff = run_cli("diff", "input/text", ref, "--json").json
    assert [row["change"] for row in diff["words"]] == expected_changes


def test_neighbours_with_control_characters_prints_them_escaped(run_cli, shared_workspace):
    shared_workspace.ingest({"\x1b[2Jowl": [1, 0], "[bold]cat": [1, 1], "dog": [0, 1]}, "markup")
    report = run_cli("neighbours", "dog", "--at", "input/markup").stdout
    assert "\\x1b[2Jowl" in report
    assert "[bold]cat" in report
