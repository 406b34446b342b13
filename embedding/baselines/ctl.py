"""Cross-modal transfer: weight each feature by its correlation with a shared multimodal space."""

from __future__ import annotations

__lazy_modules__ = ["numpy", "torch", "wordstrata.embedding.linalg"]

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import torch
from torch import Tensor

from wordstrata.embedding.base import Dimensions, OptionHelp
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner
from wordstrata.embedding.linalg import compute_principal_components, normalize_rows


@dataclass(frozen=True, kw_only=True)
class CTL(Baseline):
    """Cross-modal transfer by a feature mask (Both, Thoma and Rettinger).

    Attributes
    ----------
    dimensions
        The number of principal components of the concatenation that form the shared space.
    mask
        A feature's weight: with "regression" its multiple correlation with all components, and
        with "correlation" its largest absolute correlation with any one.
    """

    name = "ctl"
    summary = "Cross-modal transfer by a feature mask (Both, Thoma and Rettinger)."
    learns_modality_graphs = True
    min_modality_count = 2

    dimensions: Annotated[Dimensions, OptionHelp("Dimensions of the shared space.")] = 48
    mask: Annotated[
        Literal["regression", "correlation"], OptionHelp("How each feature's weight is computed.")
    ] = "correlation"


class CTLLearner(BaselineLearner[CTL]):
    """The learner of `CTL`, which stores each masked modality and their concatenation."""

    def _transform_modalities(
        self, features: list[Tensor], rng: np.random.Generator
    ) -> list[Tensor]:
        components = compute_principal_components(torch.cat(features, 1), self._settings.dimensions)
        unit_components = normalize_rows(components.T).T
        # The components are uncorrelated, so a feature's multiple correlation is the 2-norm.
        norm_order = 2 if self._settings.mask == "regression" else torch.inf
        masked_features = []
        for vectors in features:
            correlations = normalize_rows((vectors - vectors.mean(0)).T) @ unit_components
            mask = torch.linalg.vector_norm(correlations, norm_order, dim=1)
            masked_features.append(vectors * mask)
        return masked_features
