"""`diff_embeddings`, against reference implementations in NumPy and in plain Python."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.samples import compute_reference_change, find_nearest_words, make_features
from wordstrata import InputError, NotFoundError, Source, diff_embeddings
from wordstrata.services.diff import aligned_version

TEXT, VISUAL = (pd.DataFrame(vectors).T for vectors in make_features().values())
BEFORE, AFTER = TEXT.iloc[:50], VISUAL.iloc[9:, :7]

WORD_PAIRS = st.permutations("abcdef").map(lambda words: tuple(words[:2]))
EDGE_WEIGHTS = st.dictionaries(WORD_PAIRS, st.integers(1, 3), min_size=1, max_size=15)


def list_nearest_edges(frame):
    return {(word, other) for word, others in find_nearest_words(frame).items() for other in others}


def make_graph(weights):
    return nx.DiGraph([(*pair, {"weight": weight}) for pair, weight in weights.items()])


def select_weights(weights, word, shared_words):
    """Return the weight of each edge from `word` to one of `shared_words`, by its target."""
    return {
        target: weight
        for (source, target), weight in weights.items()
        if source == word and target in shared_words
    }


def compute_distance(first, second):
    """Return the total variation distance between two mappings of targets to weights."""
    if not (first and second):
        return float(bool(first or second))
    p, q = (pd.Series(weights) / sum(weights.values()) for weights in (first, second))
    return p.sub(q, fill_value=0).abs().sum() / 2


def test_diff_embeddings_with_other_dimensions_and_words_matches_reference():
    diff = diff_embeddings(BEFORE, AFTER)
    edges_before, edges_after = list_nearest_edges(BEFORE), list_nearest_edges(AFTER)
    assert (diff.before, diff.after) == ("before", "after")
    assert diff.edges_kept == len(edges_before & edges_after)
    assert diff.edges_added == len(edges_after - edges_before)
    assert (diff.words_removed, diff.words_added) == ([*TEXT.index[:10]], [*TEXT.index[50:]])
    shared_edges = [list_nearest_edges(frame.loc["w10":"w49"]) for frame in (BEFORE, AFTER)]
    assert diff.shared_overlap == len(set.intersection(*shared_edges)) / 400
    for row in diff.words.itertuples():
        change, earlier, later = compute_reference_change(BEFORE, AFTER, row.word)
        assert row.change == pytest.approx(change, abs=2e-5)
        assert row.lost == [word for word in earlier if word not in later]


@pytest.mark.parametrize("has_edges", [True, False])
def test_diff_embeddings_with_search_kernel_has_same_rows(monkeypatch, has_edges):
    expected = diff_embeddings(BEFORE, AFTER).words
    monkeypatch.setattr(aligned_version, "_MIN_KERNEL_PAIR_COUNT", 1)
    monkeypatch.setattr("wordstrata.embedding.graph_builder.MAX_WORDS_WITH_EDGES", 100 * has_edges)
    pd.testing.assert_frame_equal(diff_embeddings(BEFORE, AFTER).words, expected)


def test_diff_embeddings_with_source_applies_its_options_to_that_side(tmp_path):
    np.save(tmp_path / "new.npy", AFTER.to_numpy())
    diff = diff_embeddings(BEFORE, Source(tmp_path / "new.npy", row_words=list(AFTER.index)))
    assert diff.after == str(tmp_path / "new.npy")
    pd.testing.assert_frame_equal(diff.words, diff_embeddings(BEFORE, AFTER).words)


def test_diff_embeddings_with_word_reports_its_row():
    expected = diff_embeddings(BEFORE, AFTER).words.query("word == 'w20'").to_dict("records")
    assert diff_embeddings(BEFORE, AFTER, word="W20").words.to_dict("records") == expected
    with pytest.raises(NotFoundError, match="'w55' is in after, but not in before"):
        diff_embeddings(BEFORE, AFTER, word="w55")


@pytest.mark.parametrize("shared_count", [0, 1, 2])
def test_diff_embeddings_with_few_shared_words_has_no_change(shared_count):
    diff = diff_embeddings(TEXT.iloc[:30], TEXT.iloc[30 - shared_count :])
    assert diff.words["change"].tolist() == [0] * shared_count


def test_diff_embeddings_with_zero_vector_warns(caplog):
    diff = diff_embeddings(TEXT, TEXT.mul(TEXT.index != "w07", axis=0))
    assert diff.words_removed == ["w07"]
    assert caplog.messages == [
        "In after, these words have a zero vector, and count as missing: 'w07'."
    ]


def test_diff_embeddings_with_invalid_source_names_parameter():
    with pytest.raises(InputError, match=r"In `after`: .* 1 dimension"):
        diff_embeddings(TEXT, (["owl", "hawk"], np.ones((2, 1))))


def test_diff_embeddings_replaces_own_report_but_no_input(tmp_path):
    source_path, report_path = tmp_path / "<old> vectors.csv", tmp_path / "report.html"
    TEXT.to_csv(source_path)
    for _ in range(2):
        diff_embeddings(source_path, VISUAL, html=report_path)
    assert "&lt;old&gt; vectors.csv → after</h1>" in report_path.read_text()
    with pytest.raises(InputError, match="also an input"):
        diff_embeddings(VISUAL, source_path, csv=source_path)


@settings(max_examples=20)
@given(EDGE_WEIGHTS, EDGE_WEIGHTS)
def test_diff_embeddings_of_graphs_matches_definition(before, after):
    diff = diff_embeddings(make_graph(before), make_graph(after))
    kept_pairs = before.keys() & after.keys()
    assert diff.edges_kept == len(kept_pairs)
    assert diff.edges_added == len(after) - len(kept_pairs)
    assert diff.edges_removed == len(before) - len(kept_pairs)
    assert diff.weights_changed == [
        {"word": pair[0], "word2": pair[1], "before": before[pair], "after": after[pair]}
        for pair in sorted(kept_pairs)
        if before[pair] != after[pair]
    ]
    shared_words = set(make_graph(before)) & set(make_graph(after))
    shared_count = sum(shared_words.issuperset(pair) for pair in [*before, *after])
    assert diff.shared_overlap == 2 * len(kept_pairs) / max(1, shared_count)
    assert set(diff.words["word"]) == shared_words
    for row in diff.words.itertuples():
        old, new = (select_weights(side, row.word, shared_words) for side in (before, after))
        assert row.change == pytest.approx(compute_distance(old, new), abs=1e-6)
        assert ({*row.gained}, {*row.lost}) == (new.keys() - old, old.keys() - new)
        ranks = {
            word: [1 + sum(other > side[word] for other in side.values()) for side in (old, new)]
            for word in old.keys() & new
        }
        assert {item["word"]: [item["before"], item["after"]] for item in row.reranked} == {
            word: pair for word, pair in ranks.items() if pair[0] != pair[1]
        }


def test_diff_embeddings_of_vectors_and_their_neighbour_graph_has_no_change():
    unit_vectors = TEXT.div(np.linalg.norm(TEXT, axis=1), axis=0)
    cosines = unit_vectors @ unit_vectors.T
    weights = {pair: np.exp(cosines.loc[pair] / 0.1) for pair in list_nearest_edges(TEXT)}
    diff = diff_embeddings(TEXT, make_graph(weights))
    assert (diff.edges_kept, diff.overlap, diff.shared_overlap) == (600, 1, 1)
    assert diff.words["change"].max() < 1e-5


def test_diff_embeddings_of_graphs_with_word_list_counts_edges_of_those_words():
    before = make_graph({("a", "b"): 1, ("b", "c"): 1, ("c", "a"): 1})
    after = make_graph({("a", "b"): 1, ("a", "c"): 3, ("c", "a"): 2, ("d", "a"): 1, ("d", "b"): 1})
    diff = diff_embeddings(before, after, words=["a", "d"])
    assert (diff.edges_kept, diff.edges_added, diff.edges_removed) == (1, 3, 0)
    assert diff.words[["word", "change", "gained"]].to_numpy().tolist() == [["a", 0.75, ["c"]]]
