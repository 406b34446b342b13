"""Project the concatenated modalities onto their leading principal components."""

from __future__ import annotations

__lazy_modules__ = ["numpy", "torch", "wordstrata.embedding.linalg"]

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from wordstrata.embedding.base import Dimensions, OptionHelp
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner
from wordstrata.embedding.linalg import compute_principal_components


@dataclass(frozen=True, kw_only=True)
class SVD(Baseline):
    """Truncated singular value decomposition of the concatenation (Bruni, Tran and Baroni).

    Attributes
    ----------
    dimensions
        The maximum number of principal components.
    """

    name = "svd"
    summary = "Principal components of the concatenation (Bruni, Tran and Baroni)."

    dimensions: Annotated[Dimensions, OptionHelp("Number of principal components.")] = 48


class SVDLearner(BaselineLearner[SVD]):
    """The learner of `SVD`, which stores only the joint graph."""

    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        return compute_principal_components(torch.cat(features, 1), self._settings.dimensions)
