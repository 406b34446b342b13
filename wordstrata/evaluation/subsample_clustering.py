"""A compiled Chinese Whispers, which clusters many subsamples of the words.

The reported clustering comes from the `chinese_whispers` package. That is too slow for a thousand
subsamples, so this kernel repeats its algorithm, with a different random generator.
"""

import numpy as np

from wordstrata.core.arrays import BoolArray, Float64Array, Int64Array
from wordstrata.core.jit import cached_njit

_MAX_ITERATIONS = 20


@cached_njit()
def cluster_subsample(
    candidates: Int64Array, cosines: Float64Array, is_sampled: BoolArray, k: int, seed: int
) -> Int64Array:
    """Cluster the symmetrised k-nearest-neighbour graph of the sampled words.

    Parameters
    ----------
    candidates, cosines
        Each word's nearest words in descending order of cosine, and those cosines. Both have the
        shape (word_count, candidate_count).
    is_sampled
        Whether each word is in the subsample.
    k
        The number of sampled candidates that each sampled word is linked to.
    seed
        The seed of the order in which words are visited.

    Returns
    -------
    ndarray
        The cluster id of each word. A word that is not sampled has a cluster of its own.
    """
    word_count, words = len(candidates), np.flatnonzero(is_sampled)
    # Each word's edges form a linked list: `first_edges` starts it, and `next_edges` continues it.
    first_edges, next_edges = np.full(word_count, -1), np.empty(2 * k * len(words), np.int64)
    targets, weights = np.empty_like(next_edges), np.empty(len(next_edges))
    linked_from, edge_count = np.full(word_count, -1), 0
    for word in words:
        edge = first_edges[word]
        while edge >= 0:
            linked_from[targets[edge]], edge = word, next_edges[edge]
        neighbour_count = 0
        for column, neighbour in enumerate(candidates[word]):
            neighbour_count += is_sampled[neighbour]
            if neighbour_count > k:
                break
            if is_sampled[neighbour] and linked_from[neighbour] != word:
                for source, target in ((word, neighbour), (neighbour, word)):
                    targets[edge_count], weights[edge_count] = target, cosines[word, column]
                    next_edges[edge_count], first_edges[source] = first_edges[source], edge_count
                    edge_count += 1

    np.random.seed(seed)
    cluster_ids, votes = np.arange(word_count), np.zeros(word_count)
    neighbour_clusters = np.empty(word_count, np.int64)
    for _ in range(_MAX_ITERATIONS):
        np.random.shuffle(words)
        has_changed = False
        for word in words:
            edge, degree = first_edges[word], 0
            while edge >= 0:
                neighbour_clusters[degree] = cluster_ids[targets[edge]]
                votes[neighbour_clusters[degree]] += weights[edge]
                edge, degree = next_edges[edge], degree + 1
            best_cluster, best_votes = cluster_ids[word], -np.inf
            for cluster in neighbour_clusters[:degree]:
                if votes[cluster] > best_votes:
                    best_cluster, best_votes = cluster, votes[cluster]
            for cluster in neighbour_clusters[:degree]:
                votes[cluster] = 0
            has_changed |= best_cluster != cluster_ids[word]
            cluster_ids[word] = best_cluster
        if not has_changed:
            break
    return cluster_ids
