"""Synthetic modalities with a known cluster structure."""

import numpy as np

CLUSTER_SIZE = 12
_LATENT_DIMENSIONS = 32


def make_clustered_features(word_count, dimensions=384, seed=0):
    """Return "text" and "visual": noisy random projections of the same latent vectors.

    Each has shape (word_count, dimensions). Row i belongs to cluster i // CLUSTER_SIZE.
    """
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((word_count // CLUSTER_SIZE + 1, _LATENT_DIMENSIONS), np.float32)
    latent_vectors = centres[np.arange(word_count) // CLUSTER_SIZE]
    latent_vectors += 0.5 * rng.standard_normal(latent_vectors.shape, np.float32)
    return {
        name: latent_vectors @ rng.standard_normal((_LATENT_DIMENSIONS, dimensions), np.float32)
        + 6 * rng.standard_normal((word_count, dimensions), np.float32)
        for name in ("text", "visual")
    }
