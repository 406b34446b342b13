"""Agreement with human categories: Chinese Whispers, its SemEval-2007 F-score, and its purity.

Most of a score's variance comes from the clustering itself, in which a few words decide whether two
clusters merge. So the error is estimated by clustering subsamples of the words again.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self, override

import networkx as nx
import numpy as np
from chinese_whispers import chinese_whispers
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array, Int64Array, normalize_rows
from wordstrata.evaluation.inference import Estimate, StudentT, describe_small_sample
from wordstrata.evaluation.top_k import select_top_k
lazy from wordstrata.evaluation.subsample_clustering import cluster_subsample

type CategoryMembers = Sequence[Collection[int]]
"""The row indices of the words in each category. A word may be in several."""

METRIC_NAMES = ("f_score", "purity")

_NEIGHBOUR_COUNT = 10
_SEED_COUNT = 20
_BATCH_SIZE = 1_024
_CANDIDATE_COUNT = 30
_SUBSAMPLE_FRACTION = 0.7
# Seven neighbours in a subsample span the same region as ten among all words. With that alone, a
# graph that is close to merging its clusters would look stable, so denser graphs are included.
_SUBSAMPLE_NEIGHBOUR_COUNTS = (7, 8, 9)
# The subsamples' root mean square deviation overestimates the standard error, since each is one
# clustering of fewer words. benchmarks/calibration.py checks this factor.
_DEVIATION_FACTOR = 0.85
# Even if every subsample has the same score, other words could merge two clusters, which changes a
# score by about as much as three misassigned words. Paired scores tend to change together.
_MIN_SCORE_ERROR_WORDS = 3
_MIN_DIFFERENCE_ERROR_WORDS = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusteringEstimate(Estimate):
    """A clustering score, whose standard error comes from subsamples.

    Attributes
    ----------
    deviations
        Each subsample's score minus `score`. The subsamples depend only on `word_count`.
    word_count
        The number of clustered words.
    """

    score: float
    deviations: Float64Array
    word_count: int

    @override
    def compute_interval(self) -> tuple[float, float]:
        distribution = self._model_error(self.score, self.deviations, _MIN_SCORE_ERROR_WORDS)
        low, high = distribution.compute_interval()
        return max(low, 0.0), min(high, 1.0)

    @override
    def model_difference(self, baseline: Self) -> StudentT:
        deviations = self.deviations - baseline.deviations
        return self._model_error(
            self.score - baseline.score, deviations, _MIN_DIFFERENCE_ERROR_WORDS
        )

    def _model_error(
        self, centre: float, deviations: Float64Array, min_error_words: int
    ) -> StudentT:
        mean_square = float(np.mean(deviations**2)) + (min_error_words / self.word_count) ** 2
        return StudentT(centre, _DEVIATION_FACTOR * math.sqrt(mean_square), math.inf)


def score_categories(
    vectors: NDArray[np.floating], categories: CategoryMembers, resample_count: int
) -> dict[str, Estimate]:
    """Cluster the words, and score the clusters against categories.

    Parameters
    ----------
    vectors
        Shape (word_count, dimensions). They need not be normalised.
    categories
        The words of each category. Every word must be in at least one.
    resample_count
        The number of subsamples to cluster, or 0 for no interval.

    Returns
    -------
    dict
        The `f_score` and the `purity`, each a mean over the clusterings of `cluster_words`.
    """
    memberships = np.array(
        [(index, word) for index, words in enumerate(categories) for word in words]
    )
    candidates, cosines = _find_candidates(vectors)
    clusterings = cluster_graph(candidates, cosines)
    scores = np.mean([score_clustering(cluster_ids, memberships) for cluster_ids in clusterings], 0)
    note = describe_small_sample(len(vectors)) if resample_count else None
    if note or not resample_count:
        return {
            metric: Estimate(score=score, note=note)
            for metric, score in zip(METRIC_NAMES, scores.tolist(), strict=True)
        }
    deviations = _score_subsamples(candidates, cosines, memberships, resample_count) - scores
    return {
        metric: ClusteringEstimate(score=score, deviations=column, word_count=len(vectors))
        for metric, score, column in zip(METRIC_NAMES, scores.tolist(), deviations.T, strict=True)
    }


def score_clustering(cluster_ids: Int64Array, memberships: Int64Array) -> tuple[float, float]:
    """Score a clustering of the words that occur in `memberships`.

    Parameters
    ----------
    cluster_ids
        The non-negative cluster id of each word.
    memberships
        Distinct rows of a category index and a word index, shape (membership_count, 2).

    Returns
    -------
    f_score : float
        Each category's best F1 with any cluster, averaged with the categories' sizes as weights.
    purity : float
        The fraction of the words that are in the majority category of their cluster.
    """
    category_indices, word_indices = memberships.T
    cluster_sizes = np.bincount(
        cluster_ids[np.bincount(word_indices, minlength=len(cluster_ids)) > 0]
    )
    category_sizes = np.bincount(category_indices)
    cell_codes, cell_sizes = np.unique(
        category_indices * len(cluster_sizes) + cluster_ids[word_indices], return_counts=True
    )
    cell_categories, cell_clusters = np.divmod(cell_codes, len(cluster_sizes))
    f1_scores = 2 * cell_sizes / (category_sizes[cell_categories] + cluster_sizes[cell_clusters])
    best_f1_scores, majority_sizes = np.zeros(len(category_sizes)), np.zeros_like(cluster_sizes)
    np.maximum.at(best_f1_scores, cell_categories, f1_scores)
    np.maximum.at(majority_sizes, cell_clusters, cell_sizes)
    f_score = category_sizes @ best_f1_scores / len(memberships)
    return float(f_score), float(majority_sizes.sum() / cluster_sizes.sum())


def cluster_words(vectors: NDArray[np.floating]) -> list[Int64Array]:
    """Cluster the words' nearest-neighbour graph with Chinese Whispers, for each of 20 seeds.

    Parameters
    ----------
    vectors
        Shape (word_count, dimensions). They need not be normalised.

    Returns
    -------
    list of ndarray
        For each seed, the cluster id of each word.
    """
    return cluster_graph(*_find_candidates(vectors))


def _find_candidates(vectors: NDArray[np.floating]) -> tuple[Int64Array, Float64Array]:
    """Return each word's nearest other words, by descending cosine, and their cosines."""
    unit_vectors = normalize_rows(vectors.astype(np.float64))
    shape = len(vectors), min(_CANDIDATE_COUNT, len(vectors) - 1)
    candidates, candidate_cosines = np.empty(shape, np.int64), np.empty(shape)
    for start in range(0, len(vectors), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        cosines = unit_vectors[batch] @ unit_vectors.T
        np.fill_diagonal(cosines[:, start:], -np.inf)
        candidates[batch] = select_top_k(cosines, shape[1])
        candidate_cosines[batch] = np.take_along_axis(cosines, candidates[batch], 1)
    return candidates, candidate_cosines


def cluster_graph(candidates: Int64Array, cosines: Float64Array) -> list[Int64Array]:
    """Cluster a nearest-neighbour graph with Chinese Whispers, for each of 20 seeds.

    Parameters
    ----------
    candidates, cosines
        Each word's nearest words in descending order of cosine, and those cosines. Two words are
        linked, weighted by their cosine, if either is among the other's first ten.

    Returns
    -------
    list of ndarray
        For each seed, the cluster id of each word.
    """
    graph: nx.Graph[int] = nx.empty_graph(len(candidates))
    nearest = (array[:, :_NEIGHBOUR_COUNT].tolist() for array in (candidates, cosines))
    for word, (neighbours, weights) in enumerate(zip(*nearest, strict=True)):
        graph.add_weighted_edges_from(
            (word, *edge) for edge in zip(neighbours, weights, strict=True)
        )
    edge_data = nx.to_dict_of_dicts(graph)

    def get_weight(_graph: object, word: int, neighbour: int) -> float:
        """The package's default weighting, in a fraction of the time of NetworkX's views."""
        weight: float = edge_data[word][neighbour]["weight"]
        return weight

    labelled_graphs = (
        chinese_whispers(graph, get_weight, seed=seed) for seed in range(_SEED_COUNT)
    )
    return [
        np.array([*nx.get_node_attributes(labelled_graph, "label").values()])
        for labelled_graph in labelled_graphs
    ]


def _score_subsamples(
    candidates: Int64Array, cosines: Float64Array, memberships: Int64Array, resample_count: int
) -> Float64Array:
    """Return both metrics of each subsample's own clustering, shape (resample_count, 2)."""
    rng, word_count = np.random.default_rng(0), len(candidates)
    scores = np.empty((resample_count, len(METRIC_NAMES)))
    for index in range(resample_count):
        is_sampled = rng.permutation(word_count) < _SUBSAMPLE_FRACTION * word_count
        k = _SUBSAMPLE_NEIGHBOUR_COUNTS[index % len(_SUBSAMPLE_NEIGHBOUR_COUNTS)]
        cluster_ids = cluster_subsample(candidates, cosines, is_sampled, k, index)
        scores[index] = score_clustering(cluster_ids, memberships[is_sampled[memberships[:, 1]]])
    return scores
