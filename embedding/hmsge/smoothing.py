"""Smooth vectors by a random walk on the graphs of the input modalities."""

from collections.abc import Sequence

import torch
from torch import Tensor

from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.linalg import standardise_rows

# A word's noise is correlated with that of its direct neighbours, and less so after more hops.
_HOP_COUNT = 7


def smooth_vectors(
    unit_vectors: Tensor, graphs: Sequence[tuple[Tensor, Tensor]], strength: float
) -> Tensor:
    """Move each vector towards the expected vector at the end of a random walk from its word.

    Each hop selects a graph, and then one of the word's edges in it, in either direction. Structure
    that only one of the graphs has is therefore attenuated.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    graphs
        For each graph, its edge targets, shape (word_count, k), and the unnormalised probability
        with which each word selects it, shape (word_count,). That is 0 if the graph lacks the word.
    strength
        The interpolation weight of the walk's result, from 0 to 1.

    Returns
    -------
    Tensor
        The smoothed and standardised vectors.
    """
    ones = torch.ones_like(unit_vectors[:, :1])
    total_weights = sum(selection_weights for _, selection_weights in graphs)
    transitions = []
    for targets, selection_weights in graphs:
        has_word = selection_weights[:, None] > 0
        edge_weights = has_word * torch.ones_like(targets, dtype=unit_vectors.dtype)
        adjacency = SymmetricAdjacency.from_edges(targets, edge_weights)
        degrees = adjacency.multiply_vectors(ones).clamp_min_(1)
        transitions.append((adjacency, (selection_weights / total_weights)[:, None] / degrees))
    diffused = unit_vectors
    for _ in range(_HOP_COUNT):
        previous, diffused = diffused, torch.zeros_like(unit_vectors)
        for adjacency, edge_probabilities in transitions:
            diffused.addcmul_(adjacency.multiply_vectors(previous), edge_probabilities)
    return standardise_rows(unit_vectors.lerp(diffused, strength))
