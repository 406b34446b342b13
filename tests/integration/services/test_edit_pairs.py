"""Tests of edits whose pairs have a column of weights, which an edit cannot apply."""

import pandas as pd
import pytest

from wordstrata import InputError


def test_edge_link_dataframe_with_weights_raises(workspace_with_inputs):
    pairs = pd.DataFrame({"word": ["w01"], "word2": ["w40"], "weight": [0.5]})
    with pytest.raises(InputError, match=r"column 'weight'.*no weights"):
        workspace_with_inputs.edge_link(pairs=pairs, at="input/text", tag="linked")


def test_edge_link_file_or_query_with_weights_reports_column(
    workspace_with_inputs, run_cli, write_file
):
    path = write_file("pairs.csv", "word,word2,weight\nw01,w40,0.5\n")
    command = ["edge", "link", "--at", "input/text", "--tag", "linked"]
    assert "(1): column 3 (weight)" in run_cli(*command, "--pairs", path).stdout
    query = "RETURN 'w01', 'w40', 0.5 AS weight"
    assert run_cli(*command, "--query", query, "--json").json["ignored"] == ["column 3 (weight)"]
