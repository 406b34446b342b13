"""A graph input stores the user's edges, and the other commands work on it."""

import networkx as nx
import numpy as np
import pytest

from support.modifications import NEGATE_VECTOR, SCALE_WEIGHT, modify_version
from support.samples import WORDS, make_features
from wordstrata import HMSGE, Concat, Source, StoreError, fit_embedding
from wordstrata.graphstore import draft_writer, reclamation, version_reader

HUB, FIRST, SECOND, ISOLATED = WORDS[0], WORDS[1], WORDS[2], WORDS[29]
WEIGHTS = {(HUB, word): index + 0.1 for index, word in enumerate(WORDS[1:25])} | {
    (FIRST, SECOND): 2.0**60 + 256,
    (SECOND, FIRST): 1e-50,
    (WORDS[25], WORDS[26]): 1.0,
}
NETWORK = nx.DiGraph((*pair, {"weight": weight}) for pair, weight in WEIGHTS.items())
NETWORK.add_node(ISOLATED)
EDGE_QUERY = """
MATCH (:VersionTag {name: $tag})-[:POINTS_TO]->(version)
MATCH (source:Meaning {version: version.id})-[edge:NEAR]->(target)
RETURN source.word AS source, target.word AS target, edge.weight AS weight
"""


def query_weights(workspace, tag="input/links"):
    rows = workspace.cypher(EDGE_QUERY, tag=tag).to_numpy()
    weights = {(source, target): weight for source, target, weight in rows}
    assert len(weights) == len(rows)
    return weights


@pytest.fixture
def graph_workspace(workspace):
    """A workspace with the graph `NETWORK` as the modality `links`."""
    workspace.ingest(NETWORK, "links")
    return workspace


def test_ingest_graph_in_many_batches_stores_and_restores_exactly_its_edges(
    workspace, neo4j_server, monkeypatch, tmp_path
):
    monkeypatch.setattr(draft_writer, "MAX_BATCH_EDGES", 8)
    monkeypatch.setattr(reclamation, "MAX_BATCH_EDGES", 8)
    monkeypatch.setattr(version_reader, "MAX_PAGE_VALUES", 2_000)
    result = workspace.ingest(NETWORK, "links")
    assert (result.words, result.edges, result.isolated) == (28, len(WEIGHTS), 1)
    assert query_weights(workspace) == WEIGHTS
    assert not workspace.ingest(workspace.to_networkx("input/links"), "links").changed

    workspace.edge_cut(HUB, FIRST, at="input/links", tag="cut")
    workspace.backup(tmp_path / "backup.zip")
    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as restored:
        restored.restore(tmp_path / "backup.zip")
        assert query_weights(restored) == query_weights(restored, "cut") == WEIGHTS
        monkeypatch.setattr(version_reader, "MAX_PAGE_VALUES", 50)  # The hub exceeds a page.
        assert not restored.ingest(restored.to_scipy("cut"), "links", graph=True).changed
        restored.delete("cut")
        assert restored.verify().problems == []


def test_neighbours_and_explain_of_graph_rank_its_edges_by_weight(graph_workspace):
    neighbours = graph_workspace.neighbours(HUB, at="input/links", k=50)
    assert neighbours["word"].tolist() == WORDS[24:0:-1]
    assert graph_workspace.neighbours(ISOLATED, at="input/links").empty
    explanation = graph_workspace.explain(HUB, WORDS[22], at="input/links")
    assert (explanation.rank, explanation.weight, explanation.reverse_weight) == (3, 21.1, None)


def test_ingest_query_reads_graph_from_users_data(workspace, neo4j_server):
    neo4j_server.run_query(
        "CREATE (owl:Topic {name: 'owl'})-[:SEE {n: 3}]->(:Topic {name: 'hawk'}), "
        "(owl)-[:SEE {n: 5}]->(:Topic {name: 'night'}), (:Topic {name: 'moon'})"
    )
    query = "MATCH (a:Topic) OPTIONAL MATCH (a)-[r:SEE]->(b) RETURN a, b, r.n * $factor"
    result = workspace.ingest(modality="links", query=query, parameters={"factor": 2})
    assert (result.words, result.isolated) == (4, 1)
    assert query_weights(workspace) == {("owl", "hawk"): 6, ("owl", "night"): 10}


def test_verify_graph_reports_each_kind_of_change(workspace):
    expected_problem_by_clause = {
        NEGATE_VECTOR: "words or vectors",
        SCALE_WEIGHT: "weights",
        "SET e.weight = -1": "weights",
        "CREATE (n)-[copy:NEAR]->(m) SET copy = properties(e) DELETE e": "edges",
        "DELETE e": "edges",
    }
    for weight, clause in enumerate(expected_problem_by_clause, 1):
        edges = [("w05", "w06", weight), ("w06", "w07", 1)]
        result = workspace.ingest(edges, "links", graph=True, replace=True)
        modify_version(workspace, result.ref, clause)
    problems = workspace.verify().problems
    for problem, expected in zip(problems, expected_problem_by_clause.values(), strict=True):
        assert problem["problem"].startswith(expected)
    with pytest.raises(StoreError, match="no longer holds the edges"):
        workspace.train(HMSGE(dimensions=4), "base")


def test_train_on_subset_of_graph_equals_fit_embedding_and_uses_set_weights(graph_workspace):
    text, method, words = make_features()["text"], HMSGE(dimensions=4), WORDS[:20] + WORDS[28:32]
    graph_workspace.ingest(text, "text")
    run = graph_workspace.train(method, "base", words=words, keep="final")
    assert run.inferred["links"] == WORDS[28:32]  # The graph has only `ISOLATED`, without edges.
    vectors = graph_workspace.vectors("base")
    expected = fit_embedding(method, {"text": text, "links": Source(NETWORK)}, words=words)
    np.testing.assert_array_equal(vectors, expected)

    graph_workspace.edge_set([(HUB, FIRST, 1_000)], at="input/links", tag="heavy")
    assert query_weights(graph_workspace, "heavy") == WEIGHTS | {(HUB, FIRST): 1_000}
    graph_workspace.train(method, "set", modalities="text,links=heavy", words=words, keep="final")
    assert not graph_workspace.vectors("set").equals(vectors)


def test_isolated_word_lacks_the_graph_modality_in_every_command(graph_workspace):
    report = graph_workspace.ingest(make_features()["text"], "text").join
    run = graph_workspace.train(Concat(), "base", words="all")
    assert report["shared"] == 27 == run.words - len(run.inferred["links"])

    links = graph_workspace.explain(HUB, ISOLATED, at="base").modalities["links"]
    assert (links["inferred"], links["missing"], links["cosine"]) == ([ISOLATED], [ISOLATED], None)
    assert f"has no edge of {ISOLATED!r}" in links["note"]

    ratings = [(HUB, word, index) for index, word in enumerate([*WORDS[1:5], ISOLATED])]
    [score] = graph_workspace.evaluate("input/links", ratings=ratings).to_dict("records")
    assert (score["used"], score["missing"]) == (4, [ISOLATED])

    prediction = graph_workspace.predict("links", from_="input/text")
    assert prediction.rated == 27
    assert ISOLATED in prediction.predictions.index
