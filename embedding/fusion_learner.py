"""The base class of the fusion learners: a list of stages, and the conversion of vectors to graphs.

Importing this module loads neither torch nor NumPy, so a method's settings and its learner can
share a module.
"""

from __future__ import annotations

__lazy_modules__ = [
    "numpy",
    "numpy.typing",
    "torch",
    "wordstrata.core.arrays",
    "wordstrata.core.progress",
    "wordstrata.core.records",
    "wordstrata.embedding.constraints",
    "wordstrata.embedding.devices",
    "wordstrata.embedding.duplicates",
    "wordstrata.embedding.graph_builder",
    "wordstrata.embedding.linalg",
]

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from wordstrata.core.arrays import BoolArray, Int64Array
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.progress import Progress
from wordstrata.core.records import Edits, Graph, VersionContent
from wordstrata.embedding.base import DEFAULT_COMMUNITY_COUNT, FusionMethod, FusionTask
from wordstrata.embedding.constraints import merge_edits
from wordstrata.embedding.devices import TensorCache, resolve_device
from wordstrata.embedding.duplicates import find_duplicate_groups
from wordstrata.embedding.graph_builder import build_graph
from wordstrata.embedding.linalg import standardise_rows

type Contents = Mapping[str, VersionContent]
"""A version of each graph, by graph name."""


@dataclass(frozen=True)
class Stage:
    """One step of a fusion method.

    Attributes
    ----------
    title
        The progress title.
    run
        Takes the latest version of every graph and the step's generator, and returns the new
        version of each graph that it updates.
    is_final
        Whether no later stage updates those graphs. `keep="final"` stores only such stages.
    """

    title: str
    run: Callable[[Contents, np.random.Generator], Contents]
    is_final: bool = False


def mark_last_stage_final(stages: Sequence[Stage]) -> list[Stage]:
    """Return `stages`, which may be empty, with `is_final` set on the last."""
    return [*stages[:-1], *(replace(stage, is_final=True) for stage in stages[-1:])]


class FusionLearner[MethodT: FusionMethod](ABC):
    """A `Learner` that runs the stages returned by `_build_stages`.

    An instance holds only values derived from the inputs. Everything that is learnt returns through
    the `contents` of the next step.

    Parameters
    ----------
    settings
        The method's settings.
    task
        The training data.

    Raises
    ------
    InputError
        If `task.device` is unavailable.
    """

    def __init__(self, settings: MethodT, task: FusionTask) -> None:
        self._settings = settings
        self._task = task
        self._device = resolve_device(task.device)
        self._tensor_cache = TensorCache(self._device)
        self._duplicate_groups = find_duplicate_groups(task.inputs.values())
        self._omits_edges = False

    @property
    def step_count(self) -> int:
        """The number of stages."""
        return len(self._build_stages())

    @property
    def final_steps(self) -> set[int]:
        """The indices of the stages with `is_final`."""
        return {index for index, stage in enumerate(self._build_stages()) if stage.is_final}

    def compute_step(
        self, step_index: int, contents: Contents, rng: np.random.Generator, progress: Progress
    ) -> dict[str, VersionContent]:
        """Run the stage at `step_index`, as `Learner.compute_step` specifies."""
        stage = self._build_stages()[step_index]
        are_edges_read = self._settings.reads_edges and step_index + 1 < self.step_count
        self._omits_edges = self._task.vectors_only and not are_edges_read
        with progress(stage.title, None):
            return dict(stage.run(contents, rng))

    @abstractmethod
    def _build_stages(self) -> list[Stage]:
        """Return the run's stages, in order."""

    def _get_community_settings(self, graph_name: str) -> tuple[int, float]:
        """Return a graph's number of communities, and the factor on the weights between them."""
        return DEFAULT_COMMUNITY_COUNT, 1.0

    def _normalize_vectors(self, vectors: Tensor) -> Tensor:
        """Convert a stage's output to the unit vectors that are stored."""
        return standardise_rows(vectors)

    def _build_graph(
        self, graph_name: str, vectors: Tensor, contents: Contents, rng: np.random.Generator
    ) -> Graph:
        """Build the next version of a graph from a stage's output."""
        community_count, mu = self._get_community_settings(graph_name)
        edits, previous_communities = self._get_edits(graph_name, contents), None
        if previous := contents.get(graph_name):
            previous_communities = self._to_tensor(_relabel_communities(previous))
        return build_graph(
            self._task.words,
            self._normalize_vectors(vectors),
            rng,
            neighbour_count=0 if self._omits_edges and not edits else self._settings.neighbours,
            edits=edits,
            previous_communities=previous_communities,
            community_count=community_count,
            duplicate_groups=self._duplicate_groups,
            mu=mu,
            inferred=self._compute_inferred_mask(graph_name),
            cache=self._tensor_cache,
        )

    def _get_edits(self, graph_name: str, contents: Contents) -> Edits:
        """Return the edits of a graph's previous version, or else those of its sources."""
        inputs = self._task.inputs
        if graph_name in contents:
            return contents[graph_name].graph.edits
        if graph_name in inputs:
            return inputs[graph_name].edits
        return merge_edits(self._get_edits(modality, contents) for modality in inputs)

    def _compute_inferred_mask(self, graph_name: str) -> BoolArray:
        """Return whether each word lacks any of the modalities from which a graph is computed."""
        inputs = self._task.inputs
        sources = inputs.values() if graph_name == JOINT_GRAPH else [inputs[graph_name]]
        is_inferred: BoolArray = ~np.all([source.present for source in sources], axis=0)
        return is_inferred

    def _to_tensor(self, array: NDArray[Any]) -> Tensor:
        """Return `array` on the device. The tensor is shared, and must not be modified."""
        return self._tensor_cache.upload_array(array)


def _relabel_communities(content: VersionContent) -> Int64Array:
    """Label each community by its first word, so that no stored id affects k-means' rounding."""
    _, first_indices, inverse = np.unique(
        content.graph.communities, return_index=True, return_inverse=True
    )
    return first_indices[inverse]
