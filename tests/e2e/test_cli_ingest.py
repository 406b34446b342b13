"""`wordstrata ingest` and `wordstrata annotate`."""

import pandas as pd
import pytest

from wordstrata import ConflictError


def get_word_properties(workspace):
    query = "MATCH (w:VocabularyWord) RETURN w.text, w {.*, text: null}"
    return dict(workspace.cypher(query).to_numpy())


def test_ingest_dry_run_reports_result_and_stores_nothing(
    workspace, neo4j_server, run_cli, write_file
):
    workspace.ingest({"bat": [1, 2], "owl": [2, 1]}, "text")
    node_count = neo4j_server.count_matches()
    rows = "".join(f"w{index},x,1,{index}\n" for index in range(40))
    write_file("a.csv", "word,kind,a,b\nbat1,x,1,2\nOwl,x,2,1\nvoid,x,0,0\n" + rows)
    write_file("aliases.csv", "bat1,bat\n" + "".join(f"w{index},v{index}\n" for index in range(40)))
    command = ["ingest", "a.csv", "--modality", "visual", "--aliases", "aliases.csv", "--tag", "t"]
    output = run_cli(*command, "--dry-run").stdout
    dry_run_result = run_cli(*command, "--dry-run", "--json").json
    for text in ("Would store input/visual@0", "bat1 -> bat", "w9 -> v9", "owl -> Owl", "void"):
        assert text in output
    assert neo4j_server.count_matches() == node_count
    assert not any("kind" in properties for properties in get_word_properties(workspace).values())
    assert run_cli(*command, "--json").json == dry_run_result | {"dry_run": False, "edges": 420}


def test_ingest_stored_content_reports_head(workspace, run_cli, write_file):
    birds_path = write_file("birds.vec", "emu 1 2\nowl 2 1\n")
    workspace.ingest(birds_path, "text")
    workspace.ingest({"cod": [3, 1], "eel": [1, 3]}, "text", add=True)
    command = ["ingest", birds_path, "--modality", "text"]
    assert run_cli(*command).stdout.splitlines()[:2] == [
        "Already stored as input/text@0: 2 words, 2 dimensions.",
        "input/text still points to input/text@1.",
    ]
    head_move = "input/text from input/text@1 to input/text@0"
    assert f"Would move {head_move}" in run_cli(*command, "--replace", "--dry-run").stdout
    assert f"Moved {head_move}" in run_cli(*command, "--replace").stdout


def test_ingest_update_and_remove_report_changed_words(workspace, run_cli, write_file):
    workspace.ingest({"emu": [1, 2], "owl": [2, 1], "yak": [1, 1]}, "text")
    write_file("new.vec", "cod 3 1\nowl 2 5\nyak 1.0001 1\n")
    write_file("old.csv", "reason,word\nextinct,Emu\n")
    command = ["ingest", "--modality", "text", "--remove", "old.csv"]
    assert run_cli(*command, "new.vec", "--update").stdout.splitlines()[:4] == [
        "Stored input/text@1: 3 words, 2 dimensions.",
        "Added (1): cod",
        "Updated (1): owl",
        "Removed (1): emu",
    ]
    result = run_cli(*command, write_file("empty.csv", "word,a,b\n"), "--add", "--json").json
    assert (result["changed"], result["missing"]) == (False, ["Emu"])
    assert "no rows" in result["skipped"][0]["item"]


def test_ingest_sum_reports_roles_and_missing_cells(workspace, run_cli, write_file):
    write_file("a.csv", "cue,feature,count\nowl,eyes,2\nowl,eyes,3\ncat,eyes,NA\ncat,fur,1\n")
    result = run_cli("ingest", "a.csv", "--modality", "norms", "--sum", "--dry-run", "--json").json
    assert (result["summed"], result["missing_cells"]) == (1, 1)
    assert result["roles"]["value"] == "column 3 (count)"
    assert result["first_row"] == {"word": "owl", "feature": "eyes", "value": 2}


def test_annotate_stores_typed_properties_once(workspace, run_cli, write_file):
    workspace.ingest({"owl": [1, 2], "B": [2, 1], "b": [1, 1]}, "text")
    cypher_heading = "x`}) DETACH DELETE w //"
    rows = "Owl;3;4,5;bird\nOwl;3;4,5;hunter\nb;7;;letter\nyak;1;2;\n;;;lost\nTotal;11;6,5;\n"
    write_file("a.csv", f"word;n;conc;{cypher_heading}\n{rows}")
    result = run_cli("annotate", "a.csv", "--json").json
    assert (result["matches"], result["unmatched"]) == ({"owl": "Owl"}, ["yak"])
    assert (result["roles"]["word"], result["first_row"]["word"]) == ("column 1 (word)", "Owl")
    assert result["skipped"] == [{"item": "row 6", "reason": "the word cell is empty"}]
    properties = get_word_properties(workspace)
    expected_owl = {"text": None, "n": 3, "conc": 4.5, cypher_heading: ["bird", "hunter"]}
    assert properties["owl"] == expected_owl
    assert properties["b"] == {"text": None, "n": 7, cypher_heading: ["letter"]}
    assert properties["B"] == {"text": None}
    assert "Already stored" in run_cli("annotate", "a.csv").stdout
    with pytest.raises(ConflictError, match="--replace"):
        workspace.annotate(pd.DataFrame({"word": ["b"], "n": [8]}))
    assert workspace.annotate([{"word": "b", "n": 8}], replace=True).changed
    assert get_word_properties(workspace)["b"]["n"] == 8
