"""Train a denoising autoencoder on each modality, and another on their concatenated codes."""

from __future__ import annotations

__lazy_modules__ = [
    "numpy",
    "torch",
    "wordstrata.embedding.baselines.networks",
    "wordstrata.embedding.devices",
    "wordstrata.embedding.linalg",
]

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from wordstrata.embedding.base import Dimensions, LearningRate, OptionHelp, StepCount
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner, DropoutRate
from wordstrata.embedding.baselines.networks import create_dropout, initialise_parameter, run_adam
from wordstrata.embedding.devices import copy_to_device
from wordstrata.embedding.linalg import normalize_rows

_BATCH_SIZE = 256


@dataclass(frozen=True, kw_only=True)
class SAE(Baseline):
    """Stacked denoising autoencoders (Silberer, Ferrari and Lapata).

    Attributes
    ----------
    dimensions
        The size of each autoencoder's hidden layer.
    steps
        The number of Adam steps for each autoencoder.
    rate
        Adam's learning rate.
    dropout
        The probability that an input feature is masked.
    """

    name = "sae"
    summary = "Stacked denoising autoencoders (Silberer, Ferrari and Lapata)."
    learns_modality_graphs = True

    dimensions: Annotated[Dimensions, OptionHelp("Size of each hidden layer.")] = 100
    steps: Annotated[StepCount, OptionHelp("Gradient steps for each autoencoder.")] = 200
    rate: LearningRate = 0.002
    dropout: DropoutRate = 0.5


class SAELearner(BaselineLearner[SAE]):
    """The learner of `SAE`, which stores each modality's codes and the joint codes."""

    def _transform_modalities(
        self, features: list[Tensor], rng: np.random.Generator
    ) -> list[Tensor]:
        return [self._fit_autoencoder(vectors, rng) for vectors in features]

    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        return self._fit_autoencoder(torch.cat(features, 1), rng)

    def _fit_autoencoder(self, vectors: Tensor, rng: np.random.Generator) -> Tensor:
        """Train an autoencoder with tied weights, and return its hidden activations."""
        settings, input_size = self._settings, vectors.shape[1]
        vectors = normalize_rows(vectors) * math.sqrt(input_size)
        shapes = (input_size, settings.dimensions), (settings.dimensions,), (input_size,)
        parameters = [initialise_parameter(shape, rng, self._device) for shape in shapes]
        weights, encoder_bias, decoder_bias = parameters
        apply_dropout = create_dropout(settings.dropout, rng, self._device)

        def compute_loss() -> Tensor:
            batch_indices = rng.integers(len(vectors), size=_BATCH_SIZE)
            batch = vectors[copy_to_device(batch_indices, self._device)]
            codes = torch.tanh(apply_dropout(batch) @ weights + encoder_bias)
            return torch.nn.functional.mse_loss(codes @ weights.T + decoder_bias, batch)

        run_adam(parameters, compute_loss, settings.steps, settings.rate)
        return torch.tanh(vectors @ weights + encoder_bias).detach()
