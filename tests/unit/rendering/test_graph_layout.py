"""The force-directed layout, and its transfer between graphs."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.samples import compute_cosines
from support.synthetic import CLUSTER_SIZE, make_clustered_features
from wordstrata.rendering.graph_layout import (
    compute_force_layout,
    project_to_plane,
    transfer_layout,
)


def test_compute_force_layout_keeps_clusters_together():
    cluster_ids = np.arange(600) // CLUSTER_SIZE
    targets = np.argsort(-compute_cosines(make_clustered_features(600)["text"]))[:, :10]
    centres = np.random.default_rng(0).standard_normal((5, 8), np.float32)
    positions = compute_force_layout(targets, project_to_plane(centres)[cluster_ids % 5])
    distances = np.linalg.norm(positions[:, :, None] - positions[:, None], axis=0)
    nearest_indices = distances.argsort(1)[:, 1:6]
    assert (cluster_ids[nearest_indices] == cluster_ids[:, None]).mean() > 0.9


@given(st.integers(0, 1_000), st.integers(3, 40), st.integers(1, 12))
def test_transfer_layout_displaces_word_by_centroid_of_neighbours(seed, word_count, k):
    rng = np.random.default_rng(seed)
    anchor_positions = rng.standard_normal((2, word_count))
    anchor_targets = rng.integers(word_count, size=(word_count, k))
    # Word 0 gets word 2 as every neighbour. Of two new words, one has word 1 as every neighbour,
    # and the other has only the first new word.
    targets = np.vstack([anchor_targets, np.full(k, 1), np.full(k, word_count)])
    targets[0] = 2
    anchor_rows = np.array([*range(word_count), -1, -1])
    positions = transfer_layout(anchor_positions, anchor_targets, anchor_rows, targets)
    np.testing.assert_allclose(positions[:, 1:word_count], anchor_positions[:, 1:], atol=1e-9)
    displacement = anchor_positions[:, 2] - anchor_positions[:, anchor_targets[0, :10]].mean(1)
    np.testing.assert_allclose(positions[:, 0], anchor_positions[:, 0] + displacement)
    np.testing.assert_allclose(positions[:, word_count], anchor_positions[:, 1])
    assert np.isnan(positions[:, -1]).all()
