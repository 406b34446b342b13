"""Train two graph convolutions to classify words, and use the first one's output as vectors."""

from __future__ import annotations

__lazy_modules__ = [
    "numpy",
    "torch",
    "torch_geometric.utils",
    "wordstrata.core.arrays",
    "wordstrata.core.records",
    "wordstrata.embedding.baselines.networks",
]

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, override

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import spmm

from wordstrata.core.arrays import find_row_indices
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.errors import InputError
from wordstrata.core.records import VersionContent
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import Dimensions, LearningRate, OptionHelp, StepCount
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner, DropoutRate
from wordstrata.embedding.baselines.networks import create_dropout, initialise_parameter, run_adam
from wordstrata.embedding.fusion_learner import Contents, Stage, mark_last_stage_final
from wordstrata.embedding.validation import Range

_WEIGHT_DECAY = 5e-4
# The names of a layer's arrays in stored checkpoints.
_BIAS_KEY = "{layer}.bias"
_WEIGHT_KEY = "{layer}.lin.weight"


@dataclass(frozen=True, kw_only=True)
class GCN(Baseline):
    """A two-layer graph convolutional network that is trained to classify words.

    Attributes
    ----------
    dimensions
        The size of the hidden layer, which is the embedding.
    steps
        The number of Adam steps in each iteration.
    rate
        Adam's learning rate.
    dropout
        The dropout probability of the hidden layer.
    iterations
        The number of iterations, each of which is stored as a version.
    edges
        The modality whose graph is convolved. The other modalities are the words' features.
    hold_out
        The minimum fraction of the run's words whose labels are withheld from training.
    """

    name = "gcn"
    summary = "A two-layer graph convolutional network, trained to classify words."
    reads_edges = True
    requires_labels = True
    requires_checkpoint = True
    fixed_fields = ("dimensions", "edges", "hold_out")

    dimensions: Annotated[Dimensions, OptionHelp("Size of the hidden layer.")] = 128
    steps: Annotated[StepCount, OptionHelp("Gradient steps in each iteration.")] = 10
    rate: LearningRate = 0.01
    dropout: DropoutRate = 0.5
    iterations: Annotated[
        int, Range(1, 1_000), OptionHelp("Training iterations, each stored as a version.")
    ] = 4
    edges: Annotated[
        str, OptionHelp("The modality whose graph is convolved. By default, visual.", "MODALITY")
    ] = "visual"
    hold_out: Annotated[
        float,
        Range(0, 0.95),
        OptionHelp("Fraction of the words whose labels are withheld.", "FRACTION"),
    ] = 0.3

    @property
    @override
    def label_hold_out(self) -> float:
        return self.hold_out

    @override
    def uses_edge_weights(self, graph_name: str, *, is_input: bool) -> bool:
        return is_input and graph_name == self.edges

    @override
    def validate_inputs(self, word_count: int, modalities: Collection[str]) -> None:
        super().validate_inputs(word_count, modalities)
        if self.edges not in modalities:
            raise InputError(
                f"`edges` (--edges) is {self.edges!r}, which is not a modality of the run. Use one "
                f"of {format_truncated_list(modalities)}."
            )


class GCNLearner(BaselineLearner[GCN]):
    """The learner of `GCN`, which stores the network's parameters as the checkpoint.

    A layer computes `adjacency @ features @ W.T + b`, as torch-geometric's `GCNConv` does for a
    normalised adjacency matrix. No `MessagePassing` layer can be constructed on Python 3.15.
    """

    def _build_stages(self) -> list[Stage]:
        stage = Stage("Training the network", self._train_network)
        return mark_last_stage_final([stage] * self._settings.iterations)

    def _train_network(self, contents: Contents, rng: np.random.Generator) -> Contents:
        settings = self._settings
        multiply_sparse, adjacency = _import_spmm(), self._build_adjacency()
        feature_names = [name for name in self._features if name != settings.edges]
        features = torch.cat([self._features[name] for name in feature_names or self._features], 1)
        labelled_indices, targets = self._build_targets()
        parameters = self._load_parameters(contents, features.shape[1], targets.shape[1], rng)
        apply_dropout = create_dropout(settings.dropout, rng, self._device)

        def apply_layer(layer: int, activations: Tensor) -> Tensor:
            weight = parameters[_WEIGHT_KEY.format(layer=layer)]
            aggregated = multiply_sparse(adjacency, torch.nn.functional.linear(activations, weight))
            return aggregated + parameters[_BIAS_KEY.format(layer=layer)]

        def compute_loss() -> Tensor:
            logits = apply_layer(1, apply_dropout(apply_layer(0, features).relu()))
            return torch.nn.functional.cross_entropy(logits[labelled_indices], targets)

        loss = run_adam(
            parameters.values(), compute_loss, settings.steps, settings.rate, _WEIGHT_DECAY
        )
        graph = self._build_graph(JOINT_GRAPH, apply_layer(0, features).detach(), contents, rng)
        checkpoint = {key: tensor.detach().cpu().numpy() for key, tensor in parameters.items()}
        return {JOINT_GRAPH: VersionContent(graph, checkpoint, {"loss": loss})}

    def _load_parameters(
        self, contents: Contents, feature_count: int, category_count: int, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        """Copy the parameters from the latest checkpoint, or initialise them in the first step."""
        layer_sizes = feature_count, self._settings.dimensions, category_count
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, (input_size, output_size) in enumerate(pairwise(layer_sizes)):
            shapes[_BIAS_KEY.format(layer=layer)] = (output_size,)
            shapes[_WEIGHT_KEY.format(layer=layer)] = (output_size, input_size)
        if not contents:
            return {
                key: initialise_parameter(shape, rng, self._device) for key, shape in shapes.items()
            }
        checkpoint = contents[JOINT_GRAPH].checkpoint
        return {
            key: torch.tensor(checkpoint[key], device=self._device, requires_grad=True)
            for key in shapes
        }

    def _build_adjacency(self) -> Tensor:
        """Build the CSR matrix in which a word's self-loop and its stored edges each weigh 1/2.

        A word that lacks the `edges` modality uses the mean of its other modalities' edges.
        """
        inputs, word_count = self._task.inputs, len(self._task.words)
        has_edges = inputs[self._settings.edges].present
        modality_counts = np.sum([modality.present for modality in inputs.values()], 0, np.float32)
        targets, weights = [np.arange(word_count)[:, None]], [np.ones((word_count, 1), np.float32)]
        for name, modality in inputs.items():
            is_primary = name == self._settings.edges
            mixing_weights = has_edges if is_primary else ~has_edges / modality_counts
            targets.append(modality.edges.targets)
            weights.append((mixing_weights[:, None] * modality.edges.weights).astype(np.float32))
        values = np.hstack(weights) / 2
        rows, edge_columns = np.nonzero(values)
        indices = self._to_tensor(np.stack([rows, np.hstack(targets)[rows, edge_columns]]))
        with warnings.catch_warnings(action="ignore"):  # torch warns that CSR support is in beta.
            matrix = torch.sparse_coo_tensor(
                indices, self._to_tensor(values[rows, edge_columns]), (word_count, word_count)
            )
            return matrix.coalesce().to_sparse_csr()

    def _build_targets(self) -> tuple[Tensor, Tensor]:
        """Return the labelled words' indices, and a uniform distribution over their categories."""
        labels = self._task.labels
        all_categories = sorted({name for categories in labels.values() for name in categories})
        column_by_category = {name: column for column, name in enumerate(all_categories)}
        targets = np.zeros((len(labels), len(all_categories)), np.float32)
        for target, categories in zip(targets, labels.values(), strict=True):
            target[[column_by_category[name] for name in categories]] = 1 / len(categories)
        labelled_indices = find_row_indices(self._task.words, list(labels))
        return self._to_tensor(labelled_indices), self._to_tensor(targets)


def _import_spmm() -> Callable[[Tensor, Tensor], Tensor]:
    """Resolve the lazy import of torch-geometric without its warnings about torch.jit.script."""
    with warnings.catch_warnings(action="ignore"):
        multiply_sparse: Callable[[Tensor, Tensor], Tensor] = spmm
    return multiply_sparse
