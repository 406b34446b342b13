"""The F-score and the purity of a clustering, and their intervals."""

import numpy as np
import pytest

from support.calibration import cluster_graph_with_kernel, sample_embeddings
from wordstrata.evaluation import clustering_metrics
from wordstrata.evaluation.clustering_metrics import score_categories, score_clustering
from wordstrata.evaluation.subsample_clustering import cluster_subsample

# Four well-separated clusters of 15 consecutive rows.
VECTORS = np.eye(4)[np.arange(60) // 15] + 0.05 * np.random.default_rng(0).normal(size=(60, 4))


@pytest.mark.parametrize(
    ("cluster_ids", "categories", "f_score", "purity"),
    [
        pytest.param([0, 0, 7, 7, 7], [[0, 1, 2], [3, 4]], 0.8, 0.8, id="one_misassigned_word"),
        pytest.param([0, 1, 2, 3], [[0, 1], [2, 3]], 2 / 3, 1, id="singleton_clusters"),
        pytest.param([0, 0, 0], [[0, 1], [], [1, 2]], 0.8, 2 / 3, id="overlapping_categories"),
        pytest.param([0, 0, 0, 1], [[0, 2], [3]], 1, 1, id="word_outside_subsample"),
    ],
)
def test_score_clustering_matches_worked_example(cluster_ids, categories, f_score, purity):
    memberships = [(index, word) for index, words in enumerate(categories) for word in words]
    scores = score_clustering(np.array(cluster_ids), np.array(memberships))
    assert scores == pytest.approx((f_score, purity))


def test_score_categories_with_true_clusters_scores_one():
    categories = np.arange(60).reshape(4, 15).tolist()
    for estimate in score_categories(VECTORS, categories, 100).values():
        low, high = estimate.compute_interval()
        assert 0.8 < low < estimate.score == high == 1


def test_score_categories_with_unrelated_categories_scores_low():
    categories = np.arange(60).reshape(15, 4).T.tolist()
    for estimate in score_categories(VECTORS, categories, 100).values():
        low, high = estimate.compute_interval()
        assert low < estimate.score < min(0.3, high)


def test_score_categories_with_few_words_explains_missing_interval():
    estimate = score_categories(VECTORS[9:21], [range(6), range(6, 12)], 100)["f_score"]
    assert estimate.compute_interval() == (None, None)
    assert "at least 20 words, but 12" in estimate.note


def test_cluster_subsample_links_only_through_sampled_words():
    candidates = np.array([[2, 1], [2, 0], [0, 3], [2, 4], [2, 3]])
    cluster_ids = cluster_subsample(candidates, np.ones((5, 2)), np.arange(5) != 2, 1, 0)
    assert cluster_ids[0] == cluster_ids[1] != cluster_ids[3] == cluster_ids[4]
    assert cluster_ids[2] == 2


def test_cluster_subsample_of_all_words_scores_like_library(monkeypatch):
    categories, _, embeddings = sample_embeddings(np.random.default_rng(0), 120, 1.5, 10)
    members = [np.flatnonzero(categories == category) for category in range(10)]

    def compute_scores():
        return [score_categories(vectors, members, 0)["f_score"].score for vectors in embeddings]

    expected = compute_scores()
    monkeypatch.setattr(clustering_metrics, "cluster_graph", cluster_graph_with_kernel)
    assert compute_scores() == pytest.approx(expected, abs=0.05)
