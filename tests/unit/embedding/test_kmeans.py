"""Community detection by spherical k-means."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

from support.clustered_vectors import make_clustered_unit_vectors
from wordstrata.embedding.kmeans import compute_centroids, find_communities
from wordstrata.embedding.linalg import normalize_rows


@given(st.integers(0, 1_000))
def test_find_communities_recovers_separated_clusters_and_keeps_ids_on_warm_start(seed):
    true_labels = torch.arange(80) // 20
    noise = normalize_rows(torch.from_numpy(np.random.default_rng(seed).standard_normal((80, 8))))
    vectors = normalize_rows(torch.eye(8)[true_labels] + 0.1 * noise.float())
    labels = find_communities(vectors, 4, np.random.default_rng(seed))
    assert torch.equal(labels[:, None] == labels, true_labels[:, None] == true_labels)
    warm_start_labels = find_communities(vectors.flip(1), 4, np.random.default_rng(0), labels)
    assert torch.equal(warm_start_labels, labels)


@given(st.integers(0, 1_000), st.sampled_from([np.asarray, torch.from_numpy]))
def test_find_communities_with_warm_start_matches_lloyds_algorithm(seed, convert):
    vectors = make_clustered_unit_vectors(150).double().numpy()
    expected = initial_labels = np.random.default_rng(seed).permutation(150) % 30
    for _ in range(25):  # Some of the 30 communities become empty.
        centroids = normalize([vectors[expected == label].sum(0) for label in range(30)])
        expected = (vectors @ centroids.T).argmax(1)
    labels = find_communities(convert(vectors), 30, None, convert(initial_labels))
    assert labels.tolist() == expected.tolist()
    np.testing.assert_allclose(
        compute_centroids(convert(vectors), labels, 30), centroids, atol=1e-9
    )
