"""`ingest(add=True)` stores the union of a source and the modality's head."""

import pandas as pd
import pytest

from support.samples import WORDS, make_features
from support.training import MINIMAL_HMSGE
from wordstrata import ConflictError, InputError

TEXT = make_features()["text"]
OLD_TEXT = {word: TEXT[word] for word in WORDS[:40]}
NEW_TEXT = {word: TEXT[word] for word in WORDS[35:]}


def test_ingest_add_equals_ingest_of_all_words(workspace):
    workspace.ingest(OLD_TEXT, "text")
    result = workspace.ingest(NEW_TEXT, "text", add=True)
    assert (result.ref, result.previous, result.words) == ("input/text@1", "input/text@0", 60)
    assert len(workspace.vectors("input/text@0")) == 40
    assert not workspace.ingest(TEXT, "text").changed
    assert not workspace.ingest(NEW_TEXT, "text", add=True).changed


def test_ingest_add_overwrites_vectors_only_with_replace(workspace):
    workspace.ingest(OLD_TEXT, "text")
    source = {"w00": TEXT["w59"]}
    with pytest.raises(ConflictError, match="already has 'w00'"):
        workspace.ingest(source, "text", add=True)
    with pytest.raises(InputError, match="has 20 dimensions, but `source` has 2"):
        workspace.ingest({"owl": [1, 2]}, "text", add=True)
    assert workspace.ingest(source, "text", add=True, replace=True).words == 40
    assert workspace.vectors("input/text").loc["w00"].tolist() == TEXT["w59"].tolist()


def test_ingest_add_aligns_features_by_name(workspace):
    workspace.ingest(pd.DataFrame({"word": ["cat"], "fur": [1], "claws": [2]}), "norms")
    workspace.ingest(pd.DataFrame({"word": ["fox"], "claws": [3], "fur": [4]}), "norms", add=True)
    mismatched_table = pd.DataFrame({"word": ["cod"], "fins": [3], "fur": [0]})
    with pytest.raises(InputError, match="differ in the features 'fins'"):
        workspace.ingest(mismatched_table, "norms", add=True)
    workspace.ingest({"owl": {"claws": 5, "beak": 6}}, "norms", add=True)
    workspace.ingest({"emu": ["beak"]}, "norms", add=True)
    expected_vectors = {"cat": [0, 2, 1], "emu": [1, 0, 0], "fox": [0, 3, 4], "owl": [6, 5, 0]}
    assert workspace.vectors("input/norms").T.to_dict("list") == expected_vectors


def test_ingest_script_that_adds_words_and_trains_is_idempotent(workspace, neo4j_server):
    def run_script():
        first_ingest = workspace.ingest(OLD_TEXT, "text", tag="first")
        base_run = workspace.train(MINIMAL_HMSGE, "base", modalities={"text": first_ingest.ref})
        second_ingest = workspace.ingest(NEW_TEXT, "text", add=True)
        return [first_ingest, base_run, second_ingest, workspace.train(MINIMAL_HMSGE, "grown")]

    first_results, node_count = run_script(), neo4j_server.count_matches()
    results = run_script()
    assert [result.ref for result in results] == [result.ref for result in first_results]
    assert not any(result.changed for result in results)
    assert neo4j_server.count_matches() == node_count


def test_ingest_add_after_head_moved_back_branches_from_head(workspace):
    workspace.ingest(OLD_TEXT, "text")
    workspace.ingest(NEW_TEXT, "text", add=True)
    workspace.ingest(NEW_TEXT, "text", replace=True)
    assert workspace.ingest(OLD_TEXT, "text", replace=True).previous == "input/text@2"
    assert "input/text@2" not in workspace.prune(dry_run=True).versions
    assert workspace.ingest({"owl": TEXT["w00"]}, "text", add=True).ref == "input/text@3"
    assert workspace.log("input")["parents"].tolist()[-1] == ["input/text@0"]
