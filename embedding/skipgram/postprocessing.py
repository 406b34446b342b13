"""Convert skip-gram's weights to the vectors that a version stores."""

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array, normalize_rows, standardise_rows
from wordstrata.core.constants import EDGE_TEMPERATURE
from wordstrata.embedding.skipgram.neighbourhoods import find_nearest_candidates, sum_neighbours
from wordstrata.embedding.skipgram.visual_alignment import MAX_REGRESSION_SAMPLES, predict_pictures

_FREQUENT_WORD_COUNT = 20_000
_MAX_NEIGHBOUR_COUNT = 20
_CANDIDATES_PER_NEIGHBOUR = 20  # In a small vocabulary, fewer neighbours are informative.


def postprocess_vectors(
    input_vectors: Float32Array,
    selected_indices: Int64Array,
    *,
    regression_features: Float32Array,
    pictured_indices: Int64Array,
    pictures: Float32Array,
    picture_weights: Float32Array,
    smoothing: float,
    propagation: float,
    device_type: str,
) -> Float32Array:
    """Centre word vectors, smooth them over their neighbours, and add their predicted pictures.

    The candidate neighbours are the most frequent words and the pictured words, so a word's
    result does not depend on which other words are selected.

    Parameters
    ----------
    input_vectors
        Shape (word_count, dimensions), in descending order of word frequency.
    selected_indices
        The rows to return.
    regression_features
        The vectors from which pictures are predicted, shape (word_count, dimensions).
    pictured_indices
        The rows of the words that have a picture.
    pictures
        Their unit visual vectors in the word space, shape (picture_count, dimensions).
    picture_weights
        For each pictured word, the factor of the predicted picture that is added before smoothing.
    smoothing
        The weight of the neighbours' mean, from 0 to 1.
    propagation
        The weight of the predicted picture. Half of that weight is also added before smoothing.
    device_type
        The device of the neighbour search: "cpu" or "cuda".

    Returns
    -------
    ndarray
        Unit vectors, shape (len(selected_indices), dimensions).
    """
    frequent_count = min(_FREQUENT_WORD_COUNT, len(input_vectors))
    candidate_indices = np.union1d(np.arange(frequent_count), pictured_indices)
    used_indices = np.union1d(selected_indices, candidate_indices)
    selected_positions = np.searchsorted(used_indices, selected_indices)
    vectors = standardise_rows(input_vectors)[used_indices]
    visual_terms = None
    if propagation and len(pictured_indices):
        features = standardise_rows(regression_features)
        visual_terms = propagation * predict_pictures(
            features[used_indices],
            features[pictured_indices[:MAX_REGRESSION_SAMPLES]],
            pictures[:MAX_REGRESSION_SAMPLES],
        )
        # This term selects a word's neighbours, so a picture of another sense must not contribute.
        word_weights = np.ones((len(input_vectors), 1), np.float32)
        word_weights[pictured_indices, 0] = picture_weights
        vectors = normalize_rows(vectors + word_weights[used_indices] / 2 * visual_terms)
    candidate_positions = np.searchsorted(used_indices, candidate_indices)
    smoothed = _smooth_vectors(
        vectors, selected_positions, candidate_positions, smoothing, device_type
    )
    if visual_terms is None:
        return smoothed
    return normalize_rows(smoothed + visual_terms[selected_positions])


def _smooth_vectors(
    vectors: Float32Array,
    query_indices: Int64Array,
    candidate_indices: Int64Array,
    smoothing: float,
    device_type: str,
) -> Float32Array:
    """Interpolate each query row towards the softmax-weighted mean of its nearest candidates."""
    queries = vectors[query_indices]
    k = min(_MAX_NEIGHBOUR_COUNT, len(candidate_indices) // _CANDIDATES_PER_NEIGHBOUR)
    if not (smoothing and k):
        return queries
    cosines, neighbour_indices = find_nearest_candidates(
        vectors, query_indices, candidate_indices, k, device_type
    )
    weights = np.exp(cosines / EDGE_TEMPERATURE)
    neighbour_weight = smoothing * k / _MAX_NEIGHBOUR_COUNT
    weights *= neighbour_weight / weights.sum(1, keepdims=True)
    queries *= 1 - neighbour_weight
    queries += sum_neighbours(vectors, neighbour_indices, weights)
    return normalize_rows(queries)
