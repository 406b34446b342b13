"""The ranks behind the zero-shot scores."""

import numpy as np

from support.corpus import TRUE_VECTORS, VISUAL_VECTORS, VOCABULARY_SIZE
from wordstrata.evaluation.zero_shot import compute_ranks, compute_ridge_ranks

IS_HELD_OUT = np.arange(VOCABULARY_SIZE) % 4 == 0


def test_compute_ridge_ranks_with_rotated_targets_ranks_all_first():
    rotation, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((6, 6)))
    targets = TRUE_VECTORS @ rotation
    assert (compute_ridge_ranks(TRUE_VECTORS, targets, IS_HELD_OUT, fit_on_seen=False) == 1).all()


def test_compute_ridge_ranks_with_random_sources_ranks_at_chance():
    sources = np.random.default_rng(0).standard_normal(VISUAL_VECTORS.shape)
    ranks = compute_ridge_ranks(sources, VISUAL_VECTORS, IS_HELD_OUT, fit_on_seen=True)
    assert 90 < ranks.mean() < 150


def test_compute_ranks_with_ties_returns_worst_rank():
    assert compute_ranks(np.ones((1, 2)), np.ones((5, 2)), np.array([0])).tolist() == [5]
