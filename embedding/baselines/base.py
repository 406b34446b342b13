"""The base classes of the baselines' settings and learners."""

from __future__ import annotations

__lazy_modules__ = [
    "numpy",
    "torch",
    "wordstrata.core.records",
    "wordstrata.embedding.preprocessing",
]

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import torch
from torch import Tensor

from wordstrata.core.constants import JOINT_GRAPH, StartKind
from wordstrata.core.records import VersionContent
from wordstrata.embedding.base import FusionMethod, FusionTask
from wordstrata.embedding.fusion_learner import Contents, FusionLearner, Stage
from wordstrata.embedding.preprocessing import prepare_features
from wordstrata.embedding.validation import Range

DropoutRate = Annotated[float, Range(0, 0.99)]


@dataclass(frozen=True, kw_only=True)
class Baseline(FusionMethod):
    """The settings of a baseline. By default, a continued run may change any of them."""

    fixed_fields: ClassVar[tuple[str, ...]] = ()
    reads_edges: ClassVar[bool] = False


class BaselineLearner[MethodT: Baseline](FusionLearner[MethodT]):
    """A learner that optionally transforms each modality, and then fuses them in one step.

    A subclass overrides `_fuse_modalities`, and `_transform_modalities` if its method
    `learns_modality_graphs`. See `FusionLearner` for the parameters.
    """

    def __init__(self, settings: MethodT, task: FusionTask) -> None:
        super().__init__(settings, task)
        self._features = prepare_features(task.words, task.inputs, self._device)

    def _transform_modalities(
        self, features: list[Tensor], rng: np.random.Generator
    ) -> list[Tensor]:
        """Map each modality's standardised features to the vectors of its graph."""
        return features

    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        """Map the modalities' unit vectors to the joint vectors. The default concatenates them."""
        return torch.cat(features, 1)

    def _build_stages(self) -> list[Stage]:
        stages = [Stage("Fusing the modalities", self._fit_joint_graph, is_final=True)]
        if self._settings.learns_modality_graphs and self._task.start != StartKind.JOINT:
            stages.insert(0, Stage("Fitting each modality", self._fit_modalities, is_final=True))
        return stages

    def _fit_modalities(self, contents: Contents, rng: np.random.Generator) -> Contents:
        transformed = self._transform_modalities(list(self._features.values()), rng)
        return {
            name: VersionContent(self._build_graph(name, vectors, contents, rng))
            for name, vectors in zip(self._features, transformed, strict=True)
        }

    def _fit_joint_graph(self, contents: Contents, rng: np.random.Generator) -> Contents:
        features = [
            self._to_tensor(contents[name].graph.vectors) if name in contents else input_features
            for name, input_features in self._features.items()
        ]
        graph = self._build_graph(JOINT_GRAPH, self._fuse_modalities(features, rng), contents, rng)
        return {JOINT_GRAPH: VersionContent(graph)}
