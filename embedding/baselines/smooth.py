"""Concatenate the whitened modalities, and smooth the result on its own neighbour graph."""

from __future__ import annotations

__lazy_modules__ = [
    "numpy",
    "torch",
    "wordstrata.embedding.adjacency",
    "wordstrata.embedding.linalg",
    "wordstrata.embedding.neighbours.search",
]

from dataclasses import dataclass
from typing import Annotated, override

import numpy as np
import torch
from torch import Tensor

from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT, OptionHelp, UnitInterval
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner
from wordstrata.embedding.linalg import (
    compute_gram,
    reduce_columns_by_qr,
    select_rows,
    standardise_rows,
    whiten_rows,
)
from wordstrata.embedding.neighbours.search import find_all_neighbours
from wordstrata.embedding.validation import Range


@dataclass(frozen=True, kw_only=True)
class Smooth(Baseline):
    """The whitened concatenation, moved towards the mean of each word's neighbourhood.

    Attributes
    ----------
    whitening
        The strength of the whitening of each input. At 1, all principal axes have equal variance.
    hops
        The length of the random walk on the concatenation's symmetrised ten-nearest-neighbour
        graph.
    smoothing
        The interpolation weight of the walk's standardised result.
    """

    name = "smooth"
    summary = "Whitened concatenation, smoothed on its neighbour graph."

    whitening: Annotated[UnitInterval, OptionHelp("Strength of each input's whitening.")] = 0.3
    hops: Annotated[int, Range(1, 100), OptionHelp("Length of the random walk.")] = 2
    smoothing: Annotated[UnitInterval, OptionHelp("Weight of a word's neighbourhood.")] = 0.45


class SmoothLearner(BaselineLearner[Smooth]):
    """The learner of `Smooth`."""

    @override
    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        settings = self._settings
        whitened = []
        for matrix, modality in zip(features, self._task.inputs.values(), strict=True):
            vectors = reduce_columns_by_qr(matrix)
            gram = compute_gram(select_rows(vectors, self._to_tensor(modality.present)))
            whitened.append(whiten_rows(vectors, settings.whitening, gram))
        concatenation = standardise_rows(torch.cat(whitened, 1))
        cosines, targets, _ = find_all_neighbours(concatenation, DEFAULT_NEIGHBOUR_COUNT)
        adjacency = SymmetricAdjacency.from_edges(targets, torch.ones_like(cosines))
        diffused = adjacency.diffuse_vectors(concatenation, settings.hops)
        return concatenation.lerp_(standardise_rows(diffused), settings.smoothing)
