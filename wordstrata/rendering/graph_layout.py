"""A two-dimensional force-directed layout of one graph, and its transfer to another graph."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array

MAX_NEIGHBOUR_COUNT = 10
"""A layout ignores any further neighbours of a word."""

_ITERATION_COUNT = 160
_SMOOTHING_STEP_COUNT = 10
_NEGATIVE_SAMPLE_COUNT = 8
_INITIAL_STD = 4
_JITTER_STD = 0.1
_INITIAL_STEP_SIZE = 0.4
_MAX_FORCE = 4
_EXTENT_QUANTILES = (0.001, 0.999)


def compute_force_layout(targets: Int64Array, initial_positions: Float32Array) -> Float32Array:
    """Lay out a nearest-neighbour graph with UMAP's forces, updating all words in each iteration.

    Parameters
    ----------
    targets
        The row indices of each word's neighbours, nearest first, shape (word_count, degree).
    initial_positions
        Shape (word_count, 2), such as the `project_to_plane` of each word's community centre.

    Returns
    -------
    ndarray
        The x and the y coordinates, shape (2, word_count). They are deterministic.
    """
    rng = np.random.default_rng(0)
    targets_by_rank = np.ascontiguousarray(targets[:, :MAX_NEIGHBOUR_COUNT].T)
    positions = initial_positions.T.astype(np.float32)
    for _ in range(_SMOOTHING_STEP_COUNT):
        positions = (positions + positions.take(targets_by_rank, 1).mean(1)) / 2
    jitter = _JITTER_STD * rng.standard_normal(positions.shape, np.float32)
    positions = _INITIAL_STD * positions / positions.std().clip(1e-6) + jitter
    ranks = np.arange(1, len(targets_by_rank) + 1, dtype=np.float32)
    rank_weights = np.asarray(1 / np.sqrt(ranks), np.float32)
    with ThreadPoolExecutor(1) as pool:
        for elapsed_fraction in np.arange(_ITERATION_COUNT, dtype=np.float32) / _ITERATION_COUNT:
            repulsion = pool.submit(_compute_repulsion, positions, rng)
            attraction = _compute_attraction(positions, targets_by_rank, rank_weights)
            force = attraction + (1 + 3 * elapsed_fraction) * repulsion.result()
            step_size = _INITIAL_STEP_SIZE * (1 - elapsed_fraction)
            positions += step_size * force.clip(-_MAX_FORCE, _MAX_FORCE)
    return np.asarray(positions)


def normalize_layout(positions: Float32Array) -> Float32Array:
    """Centre `positions` on 0 and scale their longer side to 1, disregarding outliers."""
    lower_bounds, upper_bounds = np.quantile(positions, _EXTENT_QUANTILES, axis=1, keepdims=True)
    scale = max((upper_bounds - lower_bounds).max(), 1e-6)
    return np.asarray((positions - (lower_bounds + upper_bounds) / 2) / scale, np.float32)


def project_to_plane(vectors: Float32Array) -> Float32Array:
    """Return the first two principal components of the rows of `vectors`, padded with zeros."""
    left, singular_values, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    return np.pad(left * singular_values, ((0, 0), (0, 2)))[:, :2]


def transfer_layout(
    anchor_positions: Float32Array,
    anchor_targets: Int64Array,
    anchor_rows: Int64Array,
    targets: Int64Array,
) -> Float32Array:
    """Position the words of a graph on the layout of another, the anchor graph.

    A word is displaced as far as the centroid of its neighbours is, so a word with the same
    neighbours stays where it is. A word that the anchor graph lacks is put at that centroid.

    Parameters
    ----------
    anchor_positions
        The layout of the anchor graph, shape (2, anchor_word_count).
    anchor_targets
        The neighbours in the anchor graph, shape (anchor_word_count, anchor_degree).
    anchor_rows
        The row in the anchor graph of each word of the graph, or -1.
    targets
        The neighbours in the graph, shape (word_count, degree).

    Returns
    -------
    ndarray
        Shape (2, word_count). NaN where the anchor graph lacks a word and all of its neighbours.
    """
    k = min(MAX_NEIGHBOUR_COUNT, anchor_targets.shape[1], targets.shape[1])
    neighbour_rows = anchor_rows[targets[:, :k]]
    is_anchored = neighbour_rows >= 0
    with np.errstate(invalid="ignore"):
        centroids = (anchor_positions[:, neighbour_rows] * is_anchored).sum(2) / is_anchored.sum(1)
    anchor_centroids = anchor_positions[:, anchor_targets[anchor_rows, :k]].mean(2)
    displaced = anchor_positions[:, anchor_rows] + np.nan_to_num(centroids - anchor_centroids)
    positions: Float32Array = np.where(anchor_rows >= 0, displaced, centroids)
    return positions


def _compute_attraction(
    positions: Float32Array, targets_by_rank: Int64Array, rank_weights: Float32Array
) -> Float32Array:
    """Sum the forces of the edges, each of which acts on both its source and its target."""
    edge_forces = positions.take(targets_by_rank, 1) - positions[:, None]
    edge_forces *= rank_weights[:, None] / (1 + np.square(edge_forces).sum(0))
    reaction_forces = [
        np.bincount(targets_by_rank.ravel(), axis_forces.ravel(), positions.shape[1])
        for axis_forces in edge_forces
    ]
    attraction: Float32Array = edge_forces.sum(1) - np.array(reaction_forces, np.float32)
    return attraction


def _compute_repulsion(positions: Float32Array, rng: np.random.Generator) -> Float32Array:
    """Sum the forces of the negative samples, which are cyclic shifts of one permutation."""
    word_count = positions.shape[1]
    shuffled = np.tile(positions.take(rng.permutation(word_count), 1), 2)
    shifts = rng.integers(word_count, size=_NEGATIVE_SAMPLE_COUNT)
    negatives = np.stack([shuffled[:, shift : shift + word_count] for shift in shifts], 1)
    forces = positions[:, None] - negatives
    squared_distances = np.square(forces).sum(0)
    forces /= (0.05 + squared_distances) * (1 + squared_distances)
    repulsion: Float32Array = forces.sum(1)
    return repulsion
