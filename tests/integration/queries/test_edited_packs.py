"""Neighbours, packs and exports on an ingested graph, and on versions with pending edits."""

import json

import networkx as nx
import numpy as np
import pytest
from pyarrow import parquet

from support.samples import compute_cosines, find_nearest_words, make_features
from wordstrata import InputError

WEIGHTS = {"ab": 2.0, "ac": 5.0, "ad": 3.0, "bc": 1.0, "ba": 4.0, "da": 1.0, "de": 0.5}
GRAPH_REF = "input/assoc"


@pytest.fixture(scope="module")
def edited_workspace(module_workspace):
    """`GRAPH_REF`, and `fixed`: an input in which w05 has a cut, a link and a user-set weight."""
    workspace, vectors = module_workspace, make_features()["text"]
    workspace.ingest([(*pair, weight) for pair, weight in WEIGHTS.items()], "assoc", graph=True)
    workspace.ingest(vectors, "text")
    nearest_words = workspace.neighbours("w05", "input/text")["word"]
    workspace.edge_cut("w05", nearest_words[0], at="input/text", tag="fixed")
    workspace.edge_link("w05", "w40", at="fixed", tag="fixed")
    workspace.edge_set({("w05", nearest_words[1]): 0.75}, at="fixed", tag="fixed")
    return workspace


@pytest.fixture(scope="module")
def original_rows(edited_workspace):
    return edited_workspace.neighbours("w05", "input/text")


@pytest.fixture(scope="module")
def expected_edits(original_rows):
    kind_by_pair = {tuple(sorted(["w05", original_rows["word"][0]])): "cut", ("w05", "w40"): "link"}
    return [
        {"word": word, "word2": word2, "kind": kind, "pending": True}
        for (word, word2), kind in sorted(kind_by_pair.items())
    ]


def test_neighbours_with_pending_edits_marks_same_rows(edited_workspace, original_rows, run_cli):
    rows = edited_workspace.neighbours("w05", "fixed")
    assert list(original_rows) == ["word", "rank", "cosine", "weight"]
    assert rows[["word", "rank", "cosine"]].equals(original_rows[["word", "rank", "cosine"]])
    assert rows["edit"].tolist() == ["cut", *[None] * 9]
    assert rows["pending"].tolist() == [True, *[False] * 9]
    assert rows["original_weight"].dropna().to_dict() == {1: original_rows["weight"][1]}
    cosine = compute_cosines(edited_workspace.vectors("fixed"))[5, 40]
    link = {"word": "w40", "kind": "link", "cosine": pytest.approx(cosine, abs=1e-6)}
    assert link in rows.attrs["pending_edits"]

    lines = run_cli("neighbours", "w05", "--at", "fixed").stdout.splitlines()
    assert lines[2].endswith("cut (pending)")
    assert lines[-1] == f"Other pending edits (1): link w40 (cosine {cosine:.4f})"
    assert lines[-1] in run_cli("neighbours", "w05", "--at", "fixed", "--json").stderr


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("neighbours.graph", {"word": "w05"}),
        ("neighbours.mutual", {"word": "w05"}),
        ("neighbours.close", {"word": "w05"}),
        ("neighbours.strongest_pairs", {"limit": 600}),
    ],
)
def test_neighbour_pack_marks_only_cut_pair(edited_workspace, original_rows, name, parameters):
    rows = edited_workspace.query(name, parameters, at="fixed")
    [row] = rows[rows["edit"].notna()].to_dict("records")
    assert (row["edit"], row["cosine"]) == ("cut", pytest.approx(original_rows["cosine"][0]))


def test_export_files_hold_pending_edits(edited_workspace, expected_edits, tmp_path):
    for suffix in (".npz", ".npz", ".parquet", ".graphml", ".vec"):
        pending_edits = edited_workspace.export("fixed", tmp_path / f"a{suffix}").pending_edits
        assert [edit | {"pending": True} for edit in pending_edits] == expected_edits
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["edits"].tolist() == [tuple(edit.values()) for edit in expected_edits]
    metadata = parquet.read_schema(tmp_path / "a.parquet").metadata
    assert json.loads(metadata[b"wordstrata.edits"]) == expected_edits
    assert json.loads(nx.read_graphml(tmp_path / "a.graphml").graph["edits"]) == expected_edits
    assert edited_workspace.vectors("fixed").attrs["edits"] == expected_edits


def test_graph_objects_mark_pending_edits(edited_workspace, original_rows):
    cut_word, reweighted_word = original_rows["word"][:2]
    graph, data = edited_workspace.to_networkx("fixed"), edited_workspace.to_pyg("fixed")
    cut_edges = {("w05", cut_word), (cut_word, "w05")}
    assert nx.get_edge_attributes(graph, "edit") == dict.fromkeys(cut_edges, "cut")
    assert list(nx.get_edge_attributes(graph, "original_weight")) == [("w05", reweighted_word)]
    assert graph.number_of_edges() == data.num_edges == 600

    words, matrix = edited_workspace.to_scipy("fixed", values="pending")
    expected = np.zeros((60, 60))
    expected[5, [words.index(cut_word), 40]] = -1, 1
    assert np.array_equal(matrix.toarray(), expected + expected.T)
    assert matrix[*data.edit_index.numpy()].tolist() == data.edit_sign.tolist()
    assert matrix[*data.edge_index.numpy()].tolist() == data.edge_edit.tolist()
    assert data.edit_pending.tolist() == [True] * 4


@pytest.mark.parametrize("ref", ["fixed", GRAPH_REF])
def test_to_scipy_equals_networkx_and_transposed_pyg(edited_workspace, ref):
    graph, data = edited_workspace.to_networkx(ref), edited_workspace.to_pyg(ref)
    for values, pyg_values in (("weight", data.edge_weight), ("cosine", data.edge_attr[:, 0])):
        words, matrix = edited_workspace.to_scipy(ref, values=values)
        assert (words, matrix.nnz) == (data.words, data.num_edges)
        assert np.array_equal(matrix.toarray(), nx.to_numpy_array(graph, words, weight=values))
        assert matrix.T[*data.edge_index.numpy()].tolist() == pyg_values.tolist()


def test_to_networkx_of_ingested_graph_has_given_edges(edited_workspace):
    graph = edited_workspace.to_networkx(GRAPH_REF)
    assert {
        source + target: weight for source, target, weight in graph.edges(data="weight")
    } == WEIGHTS
    assert {word: edge["rank"] for word, edge in graph["a"].items()} == {"c": 1, "d": 2, "b": 3}


@pytest.mark.parametrize(("k", "expected"), [(1, ["c"]), (10, ["c", "d", "b"])])
def test_neighbours_of_ingested_graph_are_edges_by_weight(edited_workspace, k, expected):
    parameters = {"at": GRAPH_REF, "word": "a", "k": k}
    assert edited_workspace.neighbours(**parameters)["word"].tolist() == expected
    assert edited_workspace.query("neighbours.graph", parameters)["word"][1:].tolist() == expected
    assert edited_workspace.history(**parameters)["neighbours"].tolist() == [expected]
    assert edited_workspace.neighbours("c", GRAPH_REF, k).empty


def test_packs_on_ingested_graph_follow_given_edges(edited_workspace):
    def run_query(name, **parameters):
        return edited_workspace.query(name, parameters, at=GRAPH_REF)

    mutual = run_query("neighbours.mutual", word="d").set_index("word")
    assert mutual["rank_back"].to_dict() == {"a": 2}
    assert run_query("neighbours.shared", word="a", word2="b")["word"].tolist() == ["c"]
    ranks = [run_query("versions.edge_history", word="a", word2=word)["rank"][0] for word in "be"]
    assert ranks == [3, None]
    nearest_word = find_nearest_words(edited_workspace.vectors(GRAPH_REF))["c"][0]
    assert run_query("neighbours.close", word="c", share=1)["word"].tolist() == [nearest_word]
    with pytest.raises(InputError, match="ingested graph"):
        edited_workspace.query("versions.diff", before=GRAPH_REF, after="fixed")
