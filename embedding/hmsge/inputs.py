"""Prepare the inputs of HM-SGE, and compute the stages that depend on no fit."""

from collections.abc import Mapping
from functools import cached_property

import torch
from torch import Tensor

from wordstrata.core.records import AlignedModality
from wordstrata.embedding.adjacency import compute_edge_cosines
from wordstrata.embedding.devices import upload_array
from wordstrata.embedding.hmsge.multiscale import (
    InputEdges,
    select_nearest_edges,
    smooth_at_two_scales,
)
from wordstrata.embedding.hmsge.objective import SimilarityGraph
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.hmsge.smoothing import smooth_vectors
from wordstrata.embedding.linalg import (
    compute_cosine_std,
    compute_gram,
    compute_principal_axes,
    normalize_rows,
    reduce_columns_by_qr,
    select_rows,
    standardise_rows,
    whiten_rows,
)
from wordstrata.embedding.preprocessing import compute_modality_weights, prepare_features

_INPUT_TEMPERATURE_STDS = 1.5
# The interpolation weight of the inputs' principal components in the vectors that are smoothed.
_DETAIL_WEIGHT = 0.85


class PreparedInputs:
    """The modalities of a run on one device: standardised, imputed and whitened.

    Parameters
    ----------
    settings
        The run's settings.
    words
        The word of each row.
    modalities
        The run's inputs, by name.
    device
        The device of every tensor.

    Attributes
    ----------
    graphs
        The similarity graph of each modality, with a vector for every word.
    edges
        The edge targets of each modality, with the words that have it and its weight.

    Raises
    ------
    InputError
        If a modality has zero variance, or cannot be imputed.
    """

    def __init__(
        self,
        settings: HMSGE,
        words: list[str],
        modalities: Mapping[str, AlignedModality],
        device: torch.device,
    ) -> None:
        self._settings = settings
        self._axes: dict[str, Tensor] = {}
        self.graphs: dict[str, SimilarityGraph] = {}
        is_present = {name: upload_array(item.present, device) for name, item in modalities.items()}
        features = prepare_features(words, modalities, device, ridge=settings.ridge)
        cosine_stds: dict[str, float] = {}
        for name, modality in modalities.items():
            vectors = reduce_columns_by_qr(features.pop(name))
            observed = select_rows(vectors, is_present[name])
            gram = compute_gram(observed)
            cosine_stds[name] = compute_cosine_std(observed, gram)
            vectors = whiten_rows(vectors, settings.whitening, gram)
            observed = select_rows(vectors, is_present[name])
            gram = compute_gram(observed)
            if bandwidth := settings.get_graph_settings(name).input_bandwidth:
                temperature = bandwidth * modality.vectors.shape[1]
            else:
                temperature = _INPUT_TEMPERATURE_STDS * compute_cosine_std(observed, gram)
            self._axes[name] = compute_principal_axes(gram, settings.dimensions)
            self.graphs[name] = SimilarityGraph(vectors, temperature)
        weights = compute_modality_weights(cosine_stds, settings.balance)
        self.edges = {
            name: InputEdges(
                upload_array(item.edges.targets, device), is_present[name], weights[name]
            )
            for name, item in modalities.items()
        }

    def compute_components(self, name: str) -> Tensor:
        """Project the modality `name` onto at most `dimensions` of its principal axes."""
        return self.graphs[name].unit_vectors @ self._axes[name]

    @cached_property
    def joint_components(self) -> Tensor:
        """Unit vectors that hold each modality's components in `dimensions` columns."""
        blocks = [standardise_rows(self.compute_components(name)) for name in self.graphs]
        width = self._settings.dimensions
        padded = [torch.nn.functional.pad(block, (0, width - block.shape[1])) for block in blocks]
        return normalize_rows(torch.cat(padded, 1))

    def compute_mean_cosines(self, targets: Tensor, is_edge: Tensor, groups: Tensor) -> Tensor:
        """Compute the mean cosine over the modalities of each word with each of its targets.

        Parameters
        ----------
        targets, is_edge
            Row indices, and whether each is an edge. Both have shape (word_count, k).
        groups
            A label that similar words share, which affects only the speed.

        Returns
        -------
        Tensor
            Shape (word_count, k), with -inf for an element that is no edge.
        """
        cosines = [
            compute_edge_cosines(graph.unit_vectors, targets, groups)
            for graph in self.graphs.values()
        ]
        return torch.stack(cosines).mean(0).masked_fill_(~is_edge, -torch.inf)

    def smooth_vectors(
        self, targets: Tensor, mean_cosines: Tensor, vectors: Tensor, *, align: bool = False
    ) -> Tensor:
        """Smooth the joint `vectors`, given candidate `targets` and their `mean_cosines`.

        `align` is for vectors whose axes may be those of earlier inputs, as after an update.
        """
        inputs, strength = list(self.edges.values()), self._settings.smoothing
        if not self._settings.multiscale:
            graphs = [(edges.targets, edges.modality_weight * edges.is_present) for edges in inputs]
            return smooth_vectors(vectors, graphs, strength)
        # The fits lose the detail that orders close neighbours. They start from the inputs'
        # principal components and keep those axes, so interpolation restores it.
        components = self.joint_components
        if align:
            blocks = zip(
                components.chunk(len(inputs), 1), vectors.chunk(len(inputs), 1), strict=True
            )
            components = torch.cat([_rotate_onto(*pair) for pair in blocks], 1)
        vectors = standardise_rows(vectors.lerp(components, _DETAIL_WEIGHT))
        nearest = select_nearest_edges(targets, mean_cosines)
        return smooth_at_two_scales(vectors, inputs, nearest, strength)


def _rotate_onto(matrix: Tensor, target: Tensor) -> Tensor:
    """Apply to `matrix` the orthogonal Procrustes rotation from it to `target`."""
    left_vectors, _, right_vectors = torch.linalg.svd((matrix.T @ target).double())
    rotation: Tensor = left_vectors @ right_vectors
    return matrix @ rotation.float()
