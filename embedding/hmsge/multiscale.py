"""Smooth the joint vectors at two scales: that of close neighbours, and that of categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize

from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.devices import compute_batch_size
from wordstrata.embedding.linalg import standardise_rows

# The weight of each mean in the neighbourhood vector.
_NEAREST_WEIGHT = 0.27
_MUTUAL_WEIGHT = 0.19
_WALK_WEIGHT = 0.54
# A mean's columns are scaled by their modality's weight to this power. A modality with a large
# weight has little variance between categories, so its mean over a neighbourhood is mostly noise.
_NEAREST_EXPONENT = -1.25
_WALK_EXPONENT = -4.0
# The ratio by which the mutual mean favours mutual edges, and the walk favours the others.
_MUTUAL_RATIO = 10.0
_WALK_HOP_COUNT = 8
_WALK_INCOMING_FACTOR = 3.0
_CPU_BATCH_FLOATS = 1 << 20


@dataclass(frozen=True, eq=False)
class InputEdges:
    """The stored edges of one input modality.

    Attributes
    ----------
    targets
        Shape (word_count, k).
    is_present
        Whether each word has the modality. The edges of the other words are ignored.
    modality_weight
        The result of `compute_modality_weights` for the modality.
    """

    targets: Tensor
    is_present: Tensor
    modality_weight: float

    @property
    def mask(self) -> Tensor:
        """1.0 for each element of `targets` that is an edge, and 0.0 for the others."""
        return self.is_present[:, None].expand_as(self.targets).float()


def select_nearest_edges(targets: Tensor, cosines: Tensor) -> SymmetricAdjacency:
    """Keep each word's ten distinct candidates of highest cosine, with equal weights.

    Parameters
    ----------
    targets
        The candidates, shape (word_count, k). A row may repeat a word.
    cosines
        Their cosines, with -inf for an element that is no candidate.

    Returns
    -------
    SymmetricAdjacency
        The selected edges.
    """
    # Both sorts are stable, so that the first of a word's repetitions has the highest cosine.
    cosines, order = cosines.sort(dim=1, descending=True, stable=True)
    targets = targets.gather(1, order)
    sorted_targets, order = targets.sort(dim=1, stable=True)
    is_first = sorted_targets.diff(prepend=sorted_targets[:, :1] - 1) != 0
    is_candidate = is_first.scatter(1, order, is_first) & cosines.isfinite()
    is_selected = is_candidate & (is_candidate.cumsum(1) <= DEFAULT_NEIGHBOUR_COUNT)
    columns = (~is_selected).argsort(dim=1, stable=True)[:, :DEFAULT_NEIGHBOUR_COUNT]
    return SymmetricAdjacency.from_edges(
        targets.gather(1, columns), is_selected.gather(1, columns).float()
    )


def smooth_at_two_scales(
    unit_vectors: Tensor, inputs: Sequence[InputEdges], nearest: SymmetricAdjacency, strength: float
) -> Tensor:
    """Move each vector towards its close neighbours, and towards the end of a random walk.

    The close neighbours are a word's nearest in all inputs together, and its mutual neighbours in
    any. The walk mostly takes the other edges, which lead across the word's category.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions), with an equal block of columns for each of `inputs`.
    inputs
        The edges of each input.
    nearest
        The result of `select_nearest_edges`.
    strength
        The interpolation weight of the neighbourhood vector, from 0 to 1.

    Returns
    -------
    Tensor
        The smoothed and standardised vectors.
    """
    targets = torch.cat([edges.targets for edges in inputs], 1)
    mask = torch.cat([edges.mask for edges in inputs], 1)
    mutual_factors = torch.where(_find_mutual_edges(targets, mask), _MUTUAL_RATIO, 1)
    mutual = SymmetricAdjacency.from_edges(targets, normalize(mask * mutual_factors, p=1))
    walk_weights = torch.cat([_weight_walk_edges(unit_vectors, edges) for edges in inputs], 1)
    walk = SymmetricAdjacency.from_edges(
        targets, normalize(walk_weights / mutual_factors, p=1), _WALK_INCOMING_FACTOR
    )

    modality_weights = unit_vectors.new_tensor([edges.modality_weight for edges in inputs])
    column_weights = modality_weights.repeat_interleave(unit_vectors.shape[1] // len(inputs))
    smoothed = (1 - strength) * unit_vectors
    for adjacency, hop_count, weight, exponent in (
        (nearest, 1, _NEAREST_WEIGHT, _NEAREST_EXPONENT),
        (mutual, 1, _MUTUAL_WEIGHT, 0.0),
        (walk, _WALK_HOP_COUNT, _WALK_WEIGHT, _WALK_EXPONENT),
    ):
        scales = column_weights**exponent
        scales *= strength * weight / scales.square().mean().sqrt()
        smoothed.addcmul_(adjacency.diffuse_vectors(unit_vectors, hop_count), scales)
    return standardise_rows(smoothed, out=smoothed)


def _find_mutual_edges(targets: Tensor, mask: Tensor) -> Tensor:
    """Return whether each edge's reverse is an edge of any modality."""
    sources = torch.arange(len(targets), dtype=torch.int32, device=targets.device)[:, None, None]
    edge_targets = torch.where(mask > 0, targets, -1).int()
    batch_size = compute_batch_size(targets.shape[1] ** 2, targets.device, _CPU_BATCH_FLOATS)
    batches = zip(sources.split(batch_size), targets.split(batch_size), strict=True)
    return torch.cat([(embedding(rows, edge_targets) == source).any(2) for source, rows in batches])


def _weight_walk_edges(unit_vectors: Tensor, edges: InputEdges) -> Tensor:
    """Weight a modality's edges by its coherence: the mean squared norm after two hops."""
    adjacency = SymmetricAdjacency.from_edges(edges.targets, edges.mask)
    # On the graph of a modality that is only noise, two hops average the vectors to almost 0.
    squared_norms: Tensor = adjacency.diffuse_vectors(unit_vectors, 2).norm(dim=1).square_()
    # The mean is in float64, so that the thread count does not affect the result.
    coherence = squared_norms[edges.is_present].double().mean().float()
    return edges.mask * (edges.modality_weight * coherence) ** 2
