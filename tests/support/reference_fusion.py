"""Reference implementations of the preprocessing and of SNF, in NumPy and snfpy."""

from unittest import mock

import numpy as np
lazy from scipy.spatial.distance import cdist
lazy from snf import compute


def normalize_rows(matrix):
    """Return `matrix` with rows of unit norm."""
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def standardise_rows(matrix):
    """Normalise the rows of `matrix`, centre them, and normalise them again."""
    unit_vectors = normalize_rows(matrix)
    return normalize_rows(unit_vectors - unit_vectors.mean(0))


def concatenate_modalities(matrices):
    """Standardise each of `matrices`, and concatenate them column-wise."""
    return np.hstack([standardise_rows(matrix) for matrix in matrices])


def compute_snfpy_network(matrices):
    """Return the network that snfpy fuses from the cosine distances of `matrices`."""
    # snfpy passes an argument that scikit-learn has removed, to a check that has no effect here.
    with mock.patch.object(compute, "check_array", lambda array, **_: np.array(array)):
        modalities = (standardise_rows(matrix.astype(float)) for matrix in matrices)
        distances = (cdist(vectors, vectors, "cosine") for vectors in modalities)
        return compute.snf([compute.affinity_matrix(matrix, K=20) for matrix in distances])
