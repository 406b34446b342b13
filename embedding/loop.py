"""Run a learner's steps with reproducible seeds."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from wordstrata.core.progress import Progress, ignore_progress
from wordstrata.core.records import VersionContent
from wordstrata.embedding.base import Learner


def run_step(
    learner: Learner,
    step_index: int,
    contents: Mapping[str, VersionContent],
    seed: int,
    progress: Progress,
) -> dict[str, VersionContent]:
    """Run one training step with a generator seeded by `[seed, step_index]`.

    The generator does not depend on earlier steps, so a resumed run equals an uninterrupted one.

    Parameters
    ----------
    learner
        The method, bound to its inputs.
    step_index
        The zero-based index of the step.
    contents
        The latest version of every graph, by graph name.
    seed
        The run's seed.
    progress
        The progress reporter.

    Returns
    -------
    dict
        The new version of each graph that the step updates, by graph name.
    """
    rng = np.random.default_rng([seed, step_index])
    return learner.compute_step(step_index, contents, rng, progress)


def train_in_memory(
    learner: Learner, seed: int, progress: Progress = ignore_progress
) -> Iterator[dict[str, VersionContent]]:
    """Run all steps without storing them.

    Parameters
    ----------
    learner
        The method, bound to its inputs.
    seed
        The run's seed. A stored run with the same seed has the same vectors.
    progress
        The progress reporter.

    Yields
    ------
    dict
        After each step, the latest version of every graph, by graph name.
    """
    contents: dict[str, VersionContent] = {}
    for step_index in range(learner.step_count):
        contents = contents | run_step(learner, step_index, contents, seed, progress)
        yield contents


def fit_in_memory(
    learner: Learner, seed: int, progress: Progress = ignore_progress
) -> dict[str, VersionContent]:
    """Return the last item of `train_in_memory`, which has the same parameters."""
    return deque(train_in_memory(learner, seed, progress), maxlen=1)[0]


def precompute_first_step(learner: Learner, seed: int) -> Learner:
    """Run the first step of a run that has no start versions, so that its errors are raised now.

    Parameters
    ----------
    learner
        The method, bound to its inputs.
    seed
        The run's seed.

    Returns
    -------
    Learner
        An equivalent of `learner` for that seed, whose first step returns the computed result.
    """
    return _PrecomputedLearner(learner, run_step(learner, 0, {}, seed, ignore_progress))


@dataclass(frozen=True)
class _PrecomputedLearner:
    learner: Learner
    first_updates: dict[str, VersionContent]

    @property
    def step_count(self) -> int:
        return self.learner.step_count

    @property
    def final_steps(self) -> set[int]:
        return self.learner.final_steps

    def compute_step(
        self,
        step_index: int,
        contents: Mapping[str, VersionContent],
        rng: np.random.Generator,
        progress: Progress,
    ) -> dict[str, VersionContent]:
        if step_index == 0:
            return self.first_updates
        return self.learner.compute_step(step_index, contents, rng, progress)
