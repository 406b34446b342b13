"""Embed a graph by a random projection of its diffusion, as FastRP (Chen et al., 2019) does.

A truncated SVD would give zero vectors to all but the largest components of a disconnected graph,
and would change every vector when one edge changes. Here a word's vector depends only on the words
and edges within `HOP_COUNT` hops of it.
"""

import hashlib

import numpy as np
lazy from scipy import sparse

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, normalize_rows
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import Modality

HOP_COUNT = 4
"""The length of the random walk. More hops blur close relations, and fewer miss distant ones."""

_COSINE_BATCH_SIZE = 512  # The gathered vectors stay in the CPU cache.


def embed_graph(
    words: list[str], sources: Int64Array, targets: Int64Array, weights: Float64Array
) -> Modality:
    """Compute a unit vector for each word of a graph.

    Each word has a code of 256 signs: the bits of its SHA-256. Its vector is the sum of that
    code and of the normalised expected code after each hop of a random walk from it. The walk takes
    edges in either direction, in proportion to their weights.

    Parameters
    ----------
    words
        Sorted, distinct words.
    sources, targets
        The row indices of each edge's words, without repeated pairs or self-loops.
    weights
        The finite, non-negative weight of each edge. There is at least one edge.

    Returns
    -------
    Modality
        The vectors, with the edges as `given_edges`. The order of the edges does not affect it.
    """
    # The division prevents overflow. By a power of two, it changes no word's probabilities.
    scaled_weights = np.ldexp(weights, -np.frexp(weights.max())[1])
    directed = sparse.csr_array((scaled_weights, (sources, targets)), (len(words), len(words)))
    transitions = (directed + directed.T).tocsr()
    transitions.data /= transitions.sum(1).repeat(np.diff(transitions.indptr))
    transitions = transitions.astype(np.float32)

    expected_codes = _compute_codes(words)
    vectors = expected_codes.copy()
    for _ in range(HOP_COUNT):
        expected_codes = transitions @ expected_codes
        vectors += normalize_rows(expected_codes)
    vectors = normalize_rows(vectors)

    cosines = np.empty(len(sources), np.float32)
    for start in range(0, len(sources), _COSINE_BATCH_SIZE):
        batch = slice(start, start + _COSINE_BATCH_SIZE)
        cosines[batch] = np.einsum("ij,ij->i", vectors[sources[batch]], vectors[targets[batch]])
    edges = EdgeList.from_unranked(sources, targets, cosines, weights)
    return Modality(words, vectors, given_edges=edges)


def _compute_codes(words: list[str]) -> Float32Array:
    """Return the bits of each word's SHA-256, as the signs of a unit vector."""
    digests = b"".join(hashlib.sha256(word.encode()).digest() for word in words)
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(words), -1)
    magnitude = np.float32(bits.shape[1] ** -0.5)
    return np.where(bits, magnitude, -magnitude)
