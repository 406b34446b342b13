"""The entropy of word vectors, which the skip-gram paper's §5.3 relates to concreteness."""

import numpy as np
from scipy.special import entr

from wordstrata.core.arrays import Float32Array, Float64Array

_MIN_ROW_SUM = 1e-300


def compute_entropies(vectors: Float32Array) -> Float64Array:
    """Compute the entropy of each row, interpreted as a distribution over the dimensions.

    Parameters
    ----------
    vectors
        Shape (word_count, dimensions). One constant is added to all values, so that none is
        negative.

    Returns
    -------
    ndarray
        The entropy of each row, in nats.
    """
    shifted = vectors.astype(np.float64) - vectors.min(initial=0)
    probabilities = shifted / shifted.sum(1, keepdims=True).clip(_MIN_ROW_SUM)
    entropies: Float64Array = entr(probabilities).sum(1)
    return entropies
