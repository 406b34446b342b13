"""Clustered unit vectors, on which an inverted-file index is faster than an exact search."""

import numpy as np
import torch

from wordstrata.embedding.linalg import normalize_rows

_CLUSTER_COUNT = 60


def make_clustered_unit_vectors(row_count, dimensions=12):
    """Return a float32 tensor of shape (row_count, dimensions), sampled around 60 centres."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((_CLUSTER_COUNT, dimensions))
    vectors = centres[rng.integers(_CLUSTER_COUNT, size=row_count)]
    vectors += 0.3 * rng.standard_normal(vectors.shape)
    return normalize_rows(torch.tensor(vectors, dtype=torch.float32))
