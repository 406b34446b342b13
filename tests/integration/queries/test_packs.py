"""The contract of every built-in query, and each one's result against networkx or NumPy."""

import json
import math
from collections import Counter
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from support.explorer_client import create_client, find_unescaped, parse_arguments, read_drawing
from support.samples import (
    WORDS,
    compute_cosines,
    compute_reference_change,
    find_nearest_words,
    get_example_parameters,
    ingest_features,
    make_features,
)
from wordstrata import HMSGE, InputError, NotFoundError
from wordstrata.evaluation.neighbour_change import Neighbourhoods, compare_neighbourhoods
from wordstrata.queries.catalogue import (
    EDGES_REQUIREMENT,
    NEAREST_REQUIREMENT,
    find_query,
    list_queries,
)

TOLERANCE = 2e-5
EDGELESS_REF = "input/edgeless"
APPROXIMATE_REF = "base/text@1"

# Replaces the edge from w05 to its nearest neighbour, as an approximate search might.
SIMULATE_MISSED_NEIGHBOUR = """
MATCH (version:GraphVersion {ref: $ref})
SET version.recall = 0.99
WITH version
MATCH (meaning:Meaning {version: version.id, word: 'w05'})-[edge:NEAR]->()
WITH version, meaning, edge ORDER BY edge.cosine DESC LIMIT 1
MATCH (distant:Meaning {version: version.id, word: 'w59'})
CREATE (meaning)-[:NEAR {cosine: -1.0, weight: 0.0}]->(distant)
DELETE edge
"""

STORED_NEIGHBOURS = """
MATCH (version:GraphVersion {ref: $ref})
MATCH (meaning:Meaning {version: version.id})-[edge:NEAR]->(neighbour)
WITH meaning.word AS word, neighbour ORDER BY edge.cosine DESC
RETURN word, collect(neighbour.word) AS neighbours ORDER BY word
"""


@pytest.fixture(scope="module")
def packs_workspace(module_workspace, neo4j_server, tmp_path_factory):
    """The scored run `base`, its edit `fixed`, its continuation `next`, and `EDGELESS_REF`."""
    workspace = ingest_features(module_workspace)
    workspace.train(HMSGE(iterations=2), "base")
    workspace.edge_link("w01", "w40", at="base", tag="fixed")
    workspace.train(HMSGE(), "next", from_="fixed")
    ratings_path = tmp_path_factory.mktemp("scores") / "ratings.csv"
    ratings_path.write_text("w01,w02,5\nw01,w40,1\nw02,w20,2\n")
    workspace.evaluate("base", ratings=ratings_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wordstrata.embedding.graph_builder.MAX_WORDS_WITH_EDGES", 1)
        workspace.ingest(make_features()["text"], "edgeless")
    neo4j_server.run_query(SIMULATE_MISSED_NEIGHBOUR, ref=APPROXIMATE_REF)
    return workspace


@pytest.fixture(scope="module")
def request_console(packs_workspace):
    """A function that returns the HTML of the explorer's console for the run `base`."""
    client = create_client(packs_workspace)

    def request_page(**arguments):
        if isinstance(arguments.get("parameters"), dict):
            arguments["parameters"] = json.dumps(arguments["parameters"])
        response = client.get("/cypher", query_string={"run": "base", **arguments})
        assert response.status_code == 200
        return response.text

    return request_page


@pytest.fixture(scope="module")
def base_graph(packs_workspace):
    return packs_workspace.to_networkx("base")


def compute_cosine_frame(workspace, ref):
    vectors = workspace.vectors(ref)
    return pd.DataFrame(compute_cosines(vectors), vectors.index, vectors.index)


def compute_typicalities(graph):
    """Return, for each community, its words' cosines with its centre in descending order."""
    vectors = pd.DataFrame(dict(graph.nodes(data="vector")), dtype=float).T
    return {
        community: (members @ members.mean() / np.linalg.norm(members.mean()))
        .round(5)
        .sort_values(ascending=False, kind="stable")
        for community, members in vectors.groupby(dict(graph.nodes(data="community")))
    }


def read_neighbourhoods(workspace, ref):
    """Return the `Neighbourhoods` of all `WORDS`, from the stored edges of `ref`."""
    neighbour_lists = workspace.cypher(STORED_NEIGHBOURS, ref=ref)["neighbours"]
    neighbour_indices = np.array([list(map(WORDS.index, words)) for words in neighbour_lists])
    vectors = workspace.vectors(ref).loc[WORDS].to_numpy()
    return Neighbourhoods.from_vectors(vectors, neighbour_indices, np.arange(len(WORDS)), 10)


def assert_close(actual, expected):
    np.testing.assert_allclose(list(actual), list(expected), atol=TOLERANCE)


@pytest.mark.parametrize("name", list_queries().get_column("name"))
def test_builtin_query_with_its_example_satisfies_contract(packs_workspace, name):
    query = find_query(name)
    assert query.description
    assert query.requirements <= {EDGES_REQUIREMENT, NEAREST_REQUIREMENT}

    # The unchanged file, as in Neo4j Browser, gives the same rows as a call by name.
    parameters, file_text = get_example_parameters(query), query.path.read_text("utf-8")
    result = packs_workspace.cypher(file_text, parameters)
    assert len(result)
    assert result.equals(packs_workspace.query(name, parameters))

    # Neo4j Browser may send an integer as a float.
    float_parameters = {
        key: float(value) for key, value in parameters.items() if type(value) is int
    }
    if float_parameters:
        assert result.equals(packs_workspace.cypher(file_text, parameters | float_parameters))

    # A query that does not declare `:requires edges` works without them. An input has no edits.
    if EDGES_REQUIREMENT in query.requirements:
        with pytest.raises(InputError, match=f"requires stored edges, and {EDGELESS_REF}@0"):
            packs_workspace.query(name, parameters, at=EDGELESS_REF)
    elif "at" in parameters and name != "versions.edits":
        assert len(packs_workspace.query(name, parameters, at=EDGELESS_REF))


def read_drawn_edges(page_text):
    """Return the (source, target, kind) of each edge that the console draws."""
    if "data-drawing=" not in page_text:
        return set()
    drawing = read_drawing(page_text, "result")
    label_by_id = {node["id"]: node["label"] for node in drawing["nodes"]}
    return {
        (label_by_id[source], label_by_id[target], options.get("kind"))
        for source, target, _, options in drawing["edges"]
    }


def list_reported_pairs(name, rows, parameters):
    """Return the ordered word pairs whose stored edges the rows of the query `name` report."""
    words = list(rows.get("word", ()))
    match name.partition(".")[2]:
        case "top" | "close" | "within" | "shared":
            return list(product([parameters["word"], parameters.get("word2")], words))
        case "graph":
            return list(product(words, words))
        case "mutual":
            pairs = list(product([parameters["word"]], words))
        case "path":
            pairs = list(pairwise(words))
        case "strongest_pairs" | "disagreement":
            pairs = list(zip(words, rows["word2"], strict=True))
        case _:
            pairs = []
    return [*pairs, *(pair[::-1] for pair in pairs)]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *((name, None) for name in list_queries().get_column("name") if name != "versions.edits"),
        ("neighbours.path", {"at": "base~1", "word": "W01", "word2": "w14"}),
        ("neighbours.top", {"at": "base", "word": "w01", "k": 25}),
    ],
)
def test_console_with_pack_draws_exactly_its_stored_edges(
    packs_workspace, request_console, name, parameters
):
    page_text = request_console(query=name, parameters=parameters)
    drawn_edges = read_drawn_edges(page_text)
    assert find_unescaped(r"Table of (\d+) row", page_text) not in ([], ["0"])
    if not find_query(name).edge_patterns:
        assert not drawn_edges
        return
    parameters = json.loads(find_unescaped(r'name="parameters" value="(.*?)"', page_text)[0])
    rows = packs_workspace.query(name, parameters)
    stored_edges = packs_workspace.to_networkx(parameters["at"]).edges
    reported_pairs = list_reported_pairs(name, rows, rows.attrs)
    assert drawn_edges == {(*pair, None) for pair in reported_pairs if pair in stored_edges}
    assert drawn_edges
    assert ("Not drawn: 15 pairs" in page_text) == (parameters.get("k") == 25)


def test_console_with_edit_draws_its_kind(request_console):
    assert read_drawn_edges(request_console(query="versions.edits")) == {("w01", "w40", "link")}
    page_text = request_console(query="neighbours.top", parameters={"at": "next", "word": "w01"})
    assert [edge for edge in read_drawn_edges(page_text) if edge[2]] == [("w01", "w40", "link")]


def test_console_with_virtual_nodes_draws_them(request_console):
    page_text = request_console(text="CALL db.schema.visualization()")
    assert ("VersionTag", "GraphVersion", None) in read_drawn_edges(page_text)


def test_modalities_details_resolves_words_in_given_order(packs_workspace):
    rows = packs_workspace.query("modalities.details", words=["W02", "emu", "w00"])
    assert (rows["word"].tolist(), rows.attrs["missing"]) == (["w02", "w00"], ["emu"])


def test_console_with_edited_pack_draws_nothing(request_console):
    text = find_query("neighbours.top").text.replace("word: $word}", "word: 'w40'}")
    parameters = {"at": "base", "word": "w01", "k": 10}
    page_text = request_console(query="neighbours.top", text=text, parameters=parameters)
    assert "Table of 10 rows" in page_text
    assert "data-drawing=" not in page_text


def test_console_with_param_line_draws_returned_relationships(request_console, base_graph):
    text = (
        ":param {ref: 'base/joint@1'}\nMATCH (version:GraphVersion {ref: $ref})\n"
        "MATCH (:Meaning {version: version.id, word: 'w05'})<-[edge:NEAR]-() RETURN edge"
    )
    expected_edges = {(*edge, None) for edge in base_graph.in_edges("w05")}
    assert read_drawn_edges(request_console(text=text)) == expected_edges


@pytest.mark.parametrize(
    "text",
    [find_query("neighbours.top").text, "MATCH (m:Meaning {word: $word}) RETURN m, $at LIMIT 1"],
    ids=["pack", "custom"],
)
def test_console_with_misspelt_word_links_to_stored_word(request_console, text):
    page_text = request_console(text=text, parameters={"at": "base", "word": "w005"})
    assert "base/joint@1 has no word &#39;w005&#39;" in page_text
    url = find_unescaped(r'href="([^"]*)"[^>]*>w05<', page_text)[0]
    assert "Graph of" in request_console(**parse_arguments(url))


@pytest.mark.parametrize(("action", "has_rows"), [("explain", False), ("profile", True)])
def test_console_with_plan_action_resolves_parameters(request_console, action, has_rows):
    parameters = {"at": "base~1", "word": "W01"}
    page_text = request_console(query="communities.of", parameters=parameters, go=action)
    assert ">ProduceResults</th>" in page_text
    assert "resolved to base/joint@0" in page_text
    assert ("Table of 1 row" in page_text, "Table of" in page_text) == (has_rows, has_rows)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("neighbours.centroid", {"at": "base", "words": ["emu"]}),
        ("versions.diff", {"before": "input/visual", "after": "input/text", "words": ["w00"]}),
        ("modalities.details", {"words": ["w00"], "ref": "input/visual"}),
        ("communities.members", {"at": "base", "community": True}),
    ],
)
def test_query_with_no_matching_argument_raises(packs_workspace, name, parameters):
    with pytest.raises(NotFoundError, match=r"No element of `words`|no community"):
        packs_workspace.query(name, parameters)


@pytest.mark.parametrize("k", [4, 10, 25])
def test_neighbours_mutual_for_any_k_matches_vectors(packs_workspace, k):
    neighbours = find_nearest_words(packs_workspace.vectors("base"), k)
    result = packs_workspace.query("neighbours.mutual", at="base", word="w05", k=k)
    expected_words = [word for word in neighbours["w05"] if "w05" in neighbours[word]]
    assert result["word"].tolist() == expected_words
    expected_ranks = [neighbours[word].index("w05") + 1 for word in expected_words]
    assert result["rank_back"].tolist() == expected_ranks


@pytest.mark.parametrize("k", [4, 10, 25])
def test_neighbours_shared_for_any_k_matches_vectors(packs_workspace, k):
    neighbours = find_nearest_words(packs_workspace.vectors("base"), k)
    second_word = neighbours["w05"][0]
    result = packs_workspace.query(
        "neighbours.shared", at="base", word="w05", word2=second_word, k=k
    )
    assert set(result["word"]) == set(neighbours["w05"]) & set(neighbours[second_word])
    cosines = compute_cosine_frame(packs_workspace, "base")["w05"]
    assert_close(result["cosine"], cosines[result["word"]])


@pytest.mark.parametrize("k", [4, 10, 25])
def test_neighbours_side_by_side_for_any_k_matches_vectors(packs_workspace, k):
    result = packs_workspace.query("neighbours.side_by_side", at="base", word="w05", k=k)
    expected_tags = ["input/text", "input/visual", "base/text", "base/visual", "base/joint"]
    assert result["ref"].str.split("@").str[0].tolist() == expected_tags
    for row in result.itertuples():
        assert row.neighbours == find_nearest_words(packs_workspace.vectors(row.ref), k)["w05"]


def test_neighbours_within_with_unknown_word_ranks_others_and_reports_it(packs_workspace):
    result = packs_workspace.query(
        "neighbours.within", at="base", word="W05", words=["emu", "w05", *WORDS[40:]], k=12
    )
    expected = compute_cosine_frame(packs_workspace, "base")["w05"][WORDS[40:]].nlargest(12)
    assert (result["word"].tolist(), result.attrs["missing"]) == (list(expected.index), ["emu"])
    assert_close(result["cosine"], expected)


def test_neighbours_within_with_stored_spellings_ranks_each_word_once(packs_workspace):
    words = ["w41", "w40", "w41"]
    result = packs_workspace.query("neighbours.within", at="base", word="w05", words=words)
    assert (sorted(result["word"]), result.attrs["missing"]) == (["w40", "w41"], [])


def test_neighbours_centroid_for_unnormalised_vectors_matches_numpy(packs_workspace):
    vectors, words = packs_workspace.vectors("input/text"), ["w05", "w20", "w40"]
    unit_vectors = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    centroid = unit_vectors.loc[words].mean()
    expected = (unit_vectors.drop(words) @ centroid / np.linalg.norm(centroid)).nlargest(10)
    result = packs_workspace.query("neighbours.centroid", at="input/text", words=words)
    assert result["word"].tolist() == list(expected.index)
    assert_close(result["cosine"], expected)


@pytest.mark.parametrize("fraction", [1, 0.9, 0.05])
def test_neighbours_close_for_any_threshold_matches_vectors(packs_workspace, fraction):
    cosines = compute_cosine_frame(packs_workspace, "base")["w05"].sort_values(ascending=False)
    result = packs_workspace.query("neighbours.close", at="base", word="w05", share=fraction)
    assert result["word"].tolist() == list(cosines.index[cosines >= fraction * cosines.max()])


@pytest.mark.parametrize("limit", [1, 15, 40])
def test_neighbours_strongest_pairs_with_limit_matches_sorted_edges(
    packs_workspace, base_graph, limit
):
    edges = sorted(base_graph.to_undirected().edges(data="cosine"), key=lambda edge: -edge[2])
    result = packs_workspace.query("neighbours.strongest_pairs", at="base", limit=limit)
    expected_pairs = [sorted(edge[:2]) for edge in edges[:limit]]
    assert result[["word", "word2"]].to_numpy().tolist() == expected_pairs


@pytest.mark.parametrize("ref", ["input/text", "input/visual", "base"])
def test_neighbours_path_for_any_target_matches_dijkstra(packs_workspace, ref):
    cost_graph = nx.Graph()
    for source, target, cosine in packs_workspace.to_networkx(ref).edges(data="cosine"):
        if cosine > 0:
            cost_graph.add_edge(source, target, weight=-math.log(cosine))
    costs, paths = nx.single_source_dijkstra(cost_graph, "w01")
    for target in WORDS[1::4]:
        result = packs_workspace.query("neighbours.path", at=ref, word="w01", word2=target)
        assert result["word"].tolist() == paths.get(target, [])
        assert_close(result["strength"], (math.exp(-costs[word]) for word in result["word"]))


def test_communities_list_orders_words_and_labels_by_typicality(packs_workspace, base_graph):
    typicalities = compute_typicalities(base_graph)
    communities = packs_workspace.communities("base")
    assert sorted(communities["community"]) == sorted(typicalities)
    assert communities["size"].is_monotonic_decreasing
    for row in communities.itertuples():
        expected = typicalities[row.community]
        assert row.size == len(expected)
        assert_close(expected[row.words], expected)
        assert_close(expected[row.label.split(", ")], expected[:3])


def test_communities_typical_with_k_returns_most_typical_words(packs_workspace, base_graph):
    groups = packs_workspace.query("communities.typical", at="base", k=2).groupby("community")
    for community, expected in compute_typicalities(base_graph).items():
        assert_close(expected[groups.get_group(community)["word"]], expected[:2])


def test_communities_members_for_each_community_matches_vectors(packs_workspace, base_graph):
    for community, expected in compute_typicalities(base_graph).items():
        members = packs_workspace.query("communities.members", at="base", community=community)
        assert len(members) == len(expected)
        assert_close(members["typicality"], expected[members["word"]])


def test_communities_of_word_returns_its_typicality(packs_workspace, base_graph):
    [row] = packs_workspace.query("communities.of", at="base", word="w05").itertuples()
    assert_close([row.typicality], [compute_typicalities(base_graph)[row.community]["w05"]])


def test_communities_bridges_with_limit_matches_participation(packs_workspace, base_graph):
    community_by_word = dict(base_graph.nodes(data="community"))
    community_weights = {word: Counter() for word in base_graph}
    for source, target, weight in base_graph.edges(data="weight"):
        community_weights[source][community_by_word[target]] += weight
    participation = {
        word: 1 - sum(weight**2 for weight in weights.values())
        for word, weights in community_weights.items()
    }
    expected = pd.Series(participation).nlargest(7)
    result = packs_workspace.query("communities.bridges", at="base", limit=7)
    assert result["word"].tolist() == list(expected.index)
    assert_close(result["participation"], expected)


def test_communities_links_for_each_pair_sums_edge_weights(packs_workspace, base_graph):
    community_by_word = dict(base_graph.nodes(data="community"))
    expected_weights = Counter()
    for source, target, weight in base_graph.edges(data="weight"):
        if community_by_word[source] != community_by_word[target]:
            expected_weights[community_by_word[source], community_by_word[target]] += weight
    result = packs_workspace.query("communities.links", at="base").set_index(["source", "target"])
    assert result["weight"].to_dict() == pytest.approx(dict(expected_weights))


@pytest.mark.parametrize("cached_value_count", [32_000_000, 400])
def test_modalities_disagreement_with_any_cache_size_matches_cosine_gaps(
    packs_workspace, cached_value_count
):
    text_cosines = compute_cosine_frame(packs_workspace, "input/text")
    gaps = text_cosines - compute_cosine_frame(packs_workspace, "input/visual")
    edges = packs_workspace.to_networkx("input/text").to_undirected().edges
    expected = pd.Series({tuple(sorted(edge)): gaps.loc[edge] for edge in edges}).dropna()
    text = find_query("modalities.disagreement").text.replace("32000000", str(cached_value_count))
    for limit in (9, 1_000):
        result = packs_workspace.cypher(text, at="input/text", other="input/visual", limit=limit)
        pairs = list(zip(result["word"], result["word2"], strict=True))
        assert_close(result["gap"], expected.nlargest(limit))
        assert_close(result["gap"], expected[pairs])


@pytest.mark.parametrize(
    ("run", "expected_counts"),
    [
        ("input", [("edgeless", 60), ("text", 60), ("visual", 59)]),
        ("next", [("joint", 59), ("text", 60), ("visual", 59)]),
    ],
)
def test_modalities_coverage_for_run_excludes_inferred_words(packs_workspace, run, expected_counts):
    result = packs_workspace.query("modalities.coverage", run=run)
    assert list(zip(result["graph"], result["given"], strict=True)) == expected_counts
    assert set(result["total"]) == {60}


def test_modalities_inferred_for_run_names_missing_modality(packs_workspace):
    result = packs_workspace.query("modalities.inferred", run="base")
    assert result.to_numpy().tolist() == [["w00", ["visual"]]]


def test_versions_lineage_for_continued_run_matches_shortest_paths(packs_workspace):
    parent_graph = nx.DiGraph(
        (row.ref, parent) for row in packs_workspace.log().itertuples() for parent in row.parents
    )
    result = packs_workspace.query("versions.lineage", at="next").set_index("ref")
    expected = nx.single_source_shortest_path_length(parent_graph, "next/joint@0")
    assert result["generations"].to_dict() == expected


@pytest.mark.parametrize("k", [10, 20])
@pytest.mark.parametrize(
    ("at", "expected_refs"),
    [
        ("base/visual", ["base/visual@0", "base/visual@1", "base/visual@2"]),
        ("next", ["base/joint@0", "base/joint@1", "fixed/joint@0", "next/joint@0"]),
    ],
)
def test_versions_history_for_any_k_matches_vectors(packs_workspace, at, expected_refs, k):
    history = packs_workspace.history("w01", at, k)
    assert history["ref"].tolist() == expected_refs
    for previous_ref, row in zip(expected_refs[:-1], history[1:].itertuples(), strict=True):
        change, old_neighbours, new_neighbours = compute_reference_change(
            packs_workspace.vectors(previous_ref), packs_workspace.vectors(row.ref), "w01", k
        )
        assert row.change == pytest.approx(change, abs=TOLERANCE)
        assert row.neighbours == new_neighbours
        assert set(row.gained) == set(new_neighbours) - set(old_neighbours)
        assert set(row.lost) == set(old_neighbours) - set(new_neighbours)
        assert row.label == packs_workspace.to_networkx(row.ref).nodes["w01"]["community_label"]


@pytest.mark.parametrize(
    ("before_ref", "after_ref"),
    [("base/visual@0", "base/visual@1"), ("base/text@0", APPROXIMATE_REF)],
    ids=["exact_edges", "approximate_edges"],
)
def test_change_metric_in_arrays_diff_and_history_is_equal(packs_workspace, before_ref, after_ref):
    pair = [read_neighbourhoods(packs_workspace, ref) for ref in (before_ref, after_ref)]
    recalls = None, 0.99 if after_ref == APPROXIMATE_REF else None
    array_changes = pd.Series(compare_neighbourhoods(pair, recalls).changes, WORDS)
    assert array_changes.max() > 1000 * TOLERANCE

    diff = packs_workspace.query("versions.diff", before=before_ref, after=after_ref)
    assert_close(diff.set_index("word")["change"][WORDS], array_changes)

    sampled_words = WORDS[::5]
    history_changes = [
        packs_workspace.history(word, after_ref)["change"].iloc[-1] for word in sampled_words
    ]
    assert_close(history_changes, array_changes[sampled_words])


def test_diff_with_approximate_edges_matches_versions_diff_query(packs_workspace):
    refs = {"before": APPROXIMATE_REF, "after": "base/text@0"}
    computed = packs_workspace.diff(**refs).words.set_index("word").sort_index()
    queried = packs_workspace.query("versions.diff", refs).set_index("word").sort_index()
    pd.testing.assert_frame_equal(computed, queried, atol=TOLERANCE)


def test_versions_edge_history_for_edited_pair_matches_vectors(packs_workspace):
    result = packs_workspace.query("versions.edge_history", at="next", word="w01", word2="w40")
    assert result["edit"].tolist() == [None, None, "link", "link"]
    for row in result.itertuples():
        cosines = compute_cosine_frame(packs_workspace, row.ref)["w01"]
        assert row.rank == cosines.rank(ascending=False)["w40"]
        assert np.isnan(row.weight) == (row.rank > 10)
        assert_close([row.cosine], [cosines["w40"]])


@pytest.mark.parametrize(("ref", "expected"), [("base", []), ("fixed", [False]), ("next", [True])])
def test_versions_edits_holds_only_after_training(packs_workspace, ref, expected):
    assert packs_workspace.query("versions.edits", at=ref)["holds"].tolist() == expected
