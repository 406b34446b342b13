"""Reading back what was written, and detecting incomplete versions."""

import numpy as np
import pytest

from support.samples import make_features
from wordstrata import HMSGE, StoreError
from wordstrata.core.constants import EditKind
from wordstrata.core.records import Edges, Graph, VersionContent
from wordstrata.graphstore import vector_encoding, version_reader, version_writer
from wordstrata.graphstore.drafts import create_drafts, fill_drafts
from wordstrata.graphstore.hashes import hash_components
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.version_reader import VersionReader

OPPOSITE_VECTORS = {"up": [0, 1], "down": [0, -1]}


def test_read_version_returns_everything_that_was_published(workspace, neo4j_server):
    workspace.ingest(OPPOSITE_VECTORS, "text")  # Creates the store.
    graph = Graph(
        ["hawk", "owl"],
        np.array([[1, 0], [3, 4]], np.float32),
        communities=np.array([0, 1]),
        inferred=np.array([False, True]),
        edges=Edges(
            np.array([[1], [0]]), np.full((2, 1), 0.6, np.float32), np.ones((2, 1), np.float32)
        ),
        edits={("hawk", "owl"): EditKind.LINK},
        counts=np.array([7, 3]),
    )
    expected = VersionContent(
        graph,
        checkpoint={"weights": np.arange(6.0).reshape(2, 3)},
        metrics={"loss": 0.5, "words_per_second": 100.0},
        details={"owl": {"gloss": "a nocturnal bird"}},
    )
    database = neo4j_server.database
    record = RunRecord(name="base", method="svd", settings={}, seed=1, inputs={}, recipe_hash="0")
    record, contents = version_writer.begin_run(database, record, {}, {}), {"joint": expected}
    with create_drafts(database, "base", contents) as draft_ids:
        fill_drafts(database, draft_ids, contents, lambda amount: None)
        versions = version_writer.publish_step(
            database,
            record,
            draft_ids,
            contents,
            {"joint": []},
            skipped_step_count=0,
            is_last_step=True,
        )

    actual = VersionReader.open(database, versions["joint"]).read_version()
    assert actual.graph.compute_hash() == graph.compute_hash()
    assert hash_components(actual) == hash_components(expected)
    assert (actual.metrics, actual.details) == (expected.metrics, expected.details)
    for name in ("communities", "inferred", "counts"):
        np.testing.assert_array_equal(getattr(actual.graph, name), getattr(graph, name))


@pytest.mark.parametrize(
    ("dimensions", "min_protocol_version"),
    [(4096, (6, 0)), (4097, (6, 0)), (3, (99, 0))],
    ids=["binary", "too wide for binary", "server without binary vectors"],
)
def test_vectors_are_stored_exactly_with_either_encoding(
    workspace, monkeypatch, dimensions, min_protocol_version
):
    monkeypatch.setattr(vector_encoding, "_MIN_BINARY_PROTOCOL_VERSION", min_protocol_version)
    vectors = np.random.default_rng(0).standard_normal((2, dimensions), np.float32)
    vectors[0, 0] = 1e-40  # Subnormal.
    workspace.ingest(dict(zip("ab", vectors, strict=True)), "text")
    assert workspace.vectors("input/text").to_numpy().tobytes() == vectors.tobytes()
    stored_lists = workspace.cypher("MATCH (m:Meaning) RETURN m.vector AS vector ORDER BY m.word")
    assert stored_lists["vector"].tolist() == vectors.tolist()


def test_read_targets_equals_targets_of_edges(workspace, neo4j_server, monkeypatch):
    monkeypatch.setattr(version_reader, "MAX_PAGE_VALUES", 1000)
    workspace.ingest(make_features()["text"], "text")
    database = neo4j_server.database
    reader = VersionReader.open(database, resolve_reference(database, "input/text"))
    expected_targets = reader.read_edges().targets
    np.testing.assert_array_equal(reader.read_targets(), expected_targets)
    np.testing.assert_array_equal(reader.read_targets(ranked=False), np.sort(expected_targets))


@pytest.mark.parametrize(
    ("clause", "component"),
    [
        ("DETACH DELETE m", "words"),
        ("DELETE e", "edges"),
        ("REMOVE e.weight", "weights"),
        ("SET m.vector = [1.0]", "vectors"),
        ("SET m.vector = [value IN m.vector | 1e300]", "vectors"),
        ("SET m.vector = [value IN m.vector | 'text']", "vectors"),
        ("REMOVE m.vector", "vectors"),
    ],
)
def test_train_on_damaged_version_names_the_component(workspace, clause, component):
    workspace.ingest(make_features()["text"], "text")
    workspace.cypher(f"MATCH (m:Meaning)-[e:NEAR]->() WITH m, e LIMIT 1 {clause}", write=True)
    with pytest.raises(StoreError, match=f"input/text@0 no longer holds the {component}"):
        workspace.train(HMSGE(), "base")


@pytest.mark.parametrize("max_words_with_edges", [1, 100], ids=["computed", "stored"])
def test_neighbours_of_opposite_vectors_have_cosine_minus_one(
    workspace, monkeypatch, max_words_with_edges
):
    monkeypatch.setattr(
        "wordstrata.embedding.graph_builder.MAX_WORDS_WITH_EDGES", max_words_with_edges
    )
    workspace.ingest(OPPOSITE_VECTORS, "text")
    assert workspace.neighbours("up", "input/text")["cosine"].tolist() == [-1]
