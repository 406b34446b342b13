"""Each export format, read back by the library that it is meant for."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from support.gensim_reference import read_word2vec
from support.reading import read_vectors
from support.samples import compute_cosines, make_features
from wordstrata import InputError

# Words that need quoting or escaping in some format, or that a parser could read as another type.
SPECIAL_WORDS = ["=1+1", "'=x", "-ing", "a,b", 'say"', "null", "007", "<b>&", "café", "word"]


@pytest.fixture(scope="module")
def export_workspace(module_workspace):
    """A read-only workspace with the modalities `special`, `invalid`, `stored` and `edgeless`."""
    special_vectors = np.random.default_rng(0).standard_normal((10, 4))
    module_workspace.ingest(dict(zip(SPECIAL_WORDS, special_vectors, strict=True)), "special")
    module_workspace.ingest({"ice cream": [1, 0], "\x1b": [0, 1]}, "invalid")
    text_vectors = pd.DataFrame(make_features()["text"]).T.rename({"w01": "<b>&'\""})
    module_workspace.ingest(text_vectors, "stored")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wordstrata.embedding.graph_builder.MAX_WORDS_WITH_EDGES", 0)
        module_workspace.ingest(text_vectors, "edgeless")
    return module_workspace


@pytest.fixture(scope="module")
def special_vectors(export_workspace):
    return export_workspace.vectors("input/special")


def find_expected_edges(vectors):
    """Return the word index and the neighbour index of each word's ten nearest neighbours."""
    neighbour_indices = np.argsort(-compute_cosines(vectors))[:, :10]
    return np.indices(neighbour_indices.shape)[0].ravel(), neighbour_indices.ravel()


@pytest.mark.parametrize("suffix", [".npz", ".vec", ".bin", ".csv"])
def test_export_then_ingest_round_trips(export_workspace, special_vectors, tmp_path, suffix):
    path = export_workspace.export("input/special", tmp_path / f"out{suffix}").path
    assert read_vectors(path) == special_vectors.T.to_dict("list")


@pytest.mark.parametrize("suffix", [".vec", ".bin"])
def test_export_word2vec_is_readable_by_gensim_rules(
    export_workspace, special_vectors, tmp_path, suffix
):
    path = export_workspace.export("input/special", tmp_path / f"out{suffix}").path
    assert read_word2vec(path).to_dict() == special_vectors.T.to_dict("list")


def test_export_parquet_is_readable_by_pandas(export_workspace, special_vectors, tmp_path):
    table = pd.read_parquet(export_workspace.export("input/special", tmp_path / "out.parquet").path)
    assert np.array_equal(table.set_index("word").loc[special_vectors.index], special_vectors)


def test_export_csv_is_readable_by_pandas_and_has_no_formulas(
    export_workspace, special_vectors, tmp_path
):
    path = export_workspace.export("input/special", tmp_path / "out.csv").path
    table = pd.read_csv(path, na_filter=False)
    assert np.array_equal(table.set_index("word").astype("float32"), special_vectors)
    assert not table["word"].str.match("[-=]").any()


@pytest.mark.parametrize("ref", ["input/stored", "input/edgeless"])
def test_graphml_and_networkx_edges_are_nearest_neighbours(export_workspace, tmp_path, ref):
    vectors = export_workspace.vectors(ref)
    cosines = compute_cosines(vectors)
    expected = {
        (vectors.index[source], vectors.index[target]): cosines[source, target]
        for source, target in zip(*find_expected_edges(vectors), strict=True)
    }
    exported_graph = nx.read_graphml(export_workspace.export(ref, tmp_path / "out.graphml").path)
    for graph in (exported_graph, export_workspace.to_networkx(ref)):
        assert nx.get_edge_attributes(graph, "cosine") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("ref", ["input/stored", "input/edgeless"])
def test_to_pyg_edges_run_from_neighbour_to_word(export_workspace, ref):
    vectors = export_workspace.vectors(ref)
    word_indices, neighbour_indices = find_expected_edges(vectors)
    data = export_workspace.to_pyg(ref)
    assert data.validate()
    assert data.words == list(vectors.index)
    assert data.edge_index.tolist() == [list(neighbour_indices), list(word_indices)]
    assert np.array_equal(data.x, vectors)
    incoming_weights = np.bincount(data.edge_index[1], data.edge_weight)
    assert incoming_weights == pytest.approx(np.ones(60))


@pytest.mark.parametrize(
    ("file_name", "expected_message"),
    [
        ("old.vec", "'ice cream'"),
        ("old.bin", "'ice cream'"),
        ("old.graphml", "XML"),
        ("old.txt", "suffix of `path` must be one of .npz"),
    ],
)
def test_export_when_rejected_keeps_existing_file(
    export_workspace, write_file, tmp_path, file_name, expected_message
):
    with pytest.raises(InputError, match=expected_message):
        export_workspace.export("input/invalid", write_file(file_name, "old"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_export_over_empty_file_keeps_its_permissions(export_workspace, write_file):
    path = write_file("out.vec", "")
    path.chmod(0o600)
    export_workspace.export("input/stored", path)
    assert (path.read_text().split()[0], path.stat().st_mode & 0o777) == ("60", 0o600)
