"""Edits of ingested versions."""

import pandas as pd
import pytest

from support.samples import find_nearest_words, make_features
from support.training import satisfies_edits
from wordstrata import HMSGE, ConflictError, SkipGram


def test_train_from_edited_input_starts_new_run_that_satisfies_edit(workspace_with_inputs):
    workspace = workspace_with_inputs
    workspace.edge_link("w01", "w40", at="input/text", tag="fixed")
    run = workspace.train(HMSGE(iterations=1), "base", from_="fixed")
    assert run.inputs == {"text": "fixed/text@0", "visual": "input/visual@0"}
    assert satisfies_edits(find_nearest_words(workspace.vectors("base")), [("w01", "w40")], [])


def test_edge_cut_of_input_keeps_details_and_feature_names(workspace):
    frame = pd.DataFrame(make_features()["text"]).T.add_prefix("feature ")
    workspace.ingest(frame, "text")
    workspace.cypher("MATCH (m:Meaning) SET m.gloss = 'means ' + m.word", write=True)
    workspace.edge_cut("w01", "w02", at="input/text", tag="first")
    workspace.edge_cut("w01", "w03", at="first", tag="second")
    stored_values = workspace.cypher(
        """MATCH (v:GraphVersion {run: 'second'}), (m:Meaning {version: v.id, word: 'w01'})
        RETURN m.gloss, v.features"""
    )
    assert stored_values.to_numpy().tolist() == [["means w01", list(frame.columns)]]
    assert workspace.verify().problems == []


def test_train_skipgram_with_name_of_input_edit_raises_conflict(workspace, write_file):
    workspace.ingest({"emu": [1, 2], "owl": [2, 1]}, "text")
    workspace.edge_cut("emu", "owl", at="input/text", tag="edit")
    with pytest.raises(ConflictError, match="other inputs or settings"):
        workspace.train(SkipGram(), "edit", corpus=write_file("a.txt", "owl hawk harp\n" * 20))
