"""Regularised canonical correlation analysis, summed over all pairs of modalities."""

from __future__ import annotations

__lazy_modules__ = ["numpy", "torch", "wordstrata.embedding.linalg"]

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from wordstrata.embedding.base import Dimensions, OptionHelp, UnitInterval
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner
from wordstrata.embedding.linalg import compute_principal_axes, compute_principal_components

_MIN_RELATIVE_VARIANCE = 1e-6  # As a fraction of the largest variance.


@dataclass(frozen=True, kw_only=True)
class CCA(Baseline):
    """Concatenation of each modality's canonical variates (Hill and Korhonen).

    Attributes
    ----------
    dimensions
        The maximum number of canonical variates of each modality.
    shrinkage
        The shrinkage of each covariance matrix towards a multiple of the identity. At 0, hundreds
        of features overfit: they yield high canonical correlations for any words.
    """

    name = "cca"
    summary = "Canonical variates of each modality, concatenated (Hill and Korhonen)."
    min_modality_count = 2

    dimensions: Annotated[Dimensions, OptionHelp("Canonical variates for each modality.")] = 16
    shrinkage: Annotated[
        UnitInterval, OptionHelp("Covariance shrinkage, from 0 (unregularised CCA) to 1.")
    ] = 0.9


class CCALearner(BaselineLearner[CCA]):
    """The learner of `CCA`, which stores only the joint graph."""

    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        whitened = [self._whiten_modality(vectors) for vectors in features]
        ranks = [vectors.shape[1] for vectors in whitened]
        concatenation = torch.cat(whitened, 1)
        within_covariance = torch.block_diag(*(vectors.T @ vectors for vectors in whitened))
        cross_covariance = concatenation.T @ concatenation - within_covariance
        axis_count = min(self._settings.dimensions, sum(ranks) - max(ranks))
        axes = compute_principal_axes(cross_covariance, axis_count)[:, : max(ranks)]
        variates = [
            vectors @ modality_axes
            for vectors, modality_axes in zip(whitened, axes.split(ranks), strict=True)
        ]
        return torch.cat(variates, 1)

    def _whiten_modality(self, vectors: Tensor) -> Tensor:
        """Divide the non-negligible principal components by their shrunk standard deviations."""
        components = compute_principal_components(vectors, vectors.shape[1])
        variances = components.square().mean(0)
        is_retained = variances > _MIN_RELATIVE_VARIANCE * variances[0]
        shrunk_variances = variances.lerp(variances[is_retained].mean(), self._settings.shrinkage)
        return (components / shrunk_variances.sqrt())[:, is_retained]
