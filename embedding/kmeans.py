"""Find communities by seeded spherical k-means."""

import math

import numpy as np

from wordstrata.embedding.devices import compute_batch_size
from wordstrata.embedding.namespaces import Array, convert_like, get_namespace, scale_to_unit_norm

_MAX_ITERATIONS = 25
_CONVERGENCE_FRACTION = 0.005  # The fraction of the words that may change label in the last pass.
_MIN_MEAN_COMMUNITY_SIZE = 4
_CPU_BATCH_FLOATS = 1 << 21


def find_communities(
    unit_vectors: Array,
    community_count: int,
    rng: np.random.Generator,
    previous_labels: Array | None = None,
) -> Array:
    """Cluster words by cosine similarity.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    community_count
        The number of clusters. It is reduced to a quarter of `word_count` if that is smaller.
    rng
        The generator for the k-means++ initialisation.
    previous_labels
        A warm start, which keeps the communities stable between versions. It is ignored if it has
        a different number of clusters.

    Returns
    -------
    Array
        The community id of each word.
    """
    community_count = max(1, min(community_count, len(unit_vectors) // _MIN_MEAN_COMMUNITY_SIZE))
    xp, labels = get_namespace(unit_vectors), None
    if previous_labels is not None:
        labels = xp.unique(previous_labels, return_inverse=True)[1]
    if labels is None or labels.max() != community_count - 1:
        centroids = _initialise_centroids(unit_vectors, community_count, rng)
        labels = assign_to_centroids(unit_vectors, centroids)
    sums = _sum_by_label(unit_vectors, labels, community_count)
    for _ in range(_MAX_ITERATIONS):
        labels, old_labels = assign_to_centroids(unit_vectors, scale_to_unit_norm(sums)), labels
        [changed] = xp.where(labels != old_labels)
        if len(changed) <= _CONVERGENCE_FRACTION * len(unit_vectors):
            break
        changed_vectors = unit_vectors[changed]
        sums += _sum_by_label(changed_vectors, labels[changed], community_count)
        sums -= _sum_by_label(changed_vectors, old_labels[changed], community_count)
        sums *= xp.bincount(labels, minlength=community_count)[:, None] > 0
    return labels


def compute_centroids(unit_vectors: Array, labels: Array, community_count: int) -> Array:
    """Compute the normalised mean vector of each community.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    labels
        The community id of each word, less than `community_count`.
    community_count
        The number of communities.

    Returns
    -------
    Array
        Shape (community_count, dimensions). The row of an empty community is zero.
    """
    return scale_to_unit_norm(_sum_by_label(unit_vectors, labels, community_count))


def assign_to_centroids(unit_vectors: Array, centroids: Array) -> Array:
    """Return, for each of the `unit_vectors`, the index of the most similar row of `centroids`."""
    batches = _split_rows(unit_vectors, len(centroids))
    labels = [(unit_vectors[batch] @ centroids.T).argmax(1) for batch in batches]
    return get_namespace(unit_vectors).concat(labels)


def _split_rows(vectors: Array, community_count: int) -> list[slice]:
    batch_size = compute_batch_size(community_count, vectors.device, _CPU_BATCH_FLOATS)
    return [slice(start, start + batch_size) for start in range(0, len(vectors), batch_size)]


def _sum_by_label(vectors: Array, labels: Array, community_count: int) -> Array:
    """Sum by matrix products, because a GPU's scattered additions are not repeatable."""
    xp = get_namespace(vectors)
    community_ids = xp.arange(community_count, device=vectors.device)[:, None]
    return sum(
        xp.asarray(labels[batch] == community_ids, dtype=vectors.dtype) @ vectors[batch]
        for batch in _split_rows(vectors, community_count)
    )


def _initialise_centroids(
    unit_vectors: Array, community_count: int, rng: np.random.Generator
) -> Array:
    """Run greedy k-means++: sample candidates in proportion to distance, and keep the best."""
    candidate_count = 2 + int(math.log(community_count))
    xp, uniform_samples = (
        get_namespace(unit_vectors),
        rng.random((community_count, candidate_count)),
    )
    distances = xp.full_like(unit_vectors[:, 0], 2.0)
    centroids = []
    for quantiles in convert_like(uniform_samples, unit_vectors):
        cumulative_distances = distances.cumsum(0, dtype=xp.float64)
        thresholds = quantiles * cumulative_distances[-1]
        candidates = unit_vectors[xp.searchsorted(cumulative_distances, thresholds)]
        updated_distances = xp.minimum(distances, (1 - candidates @ unit_vectors.T).clip(min=0))
        best_index = int(updated_distances.sum(1).argmin())
        distances = updated_distances[best_index]
        centroids.append(candidates[best_index])
    return xp.stack(centroids)
