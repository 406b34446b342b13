"""The public interface of a user's own iterative method."""

from __future__ import annotations

__lazy_modules__ = ["numpy", "numpy.typing", "scipy.sparse", "wordstrata.core.arrays"]

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from wordstrata.core.arrays import BoolArray, Float32Array
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT


@dataclass(frozen=True, kw_only=True, eq=False)
class Step:
    """The argument of `IterativeMethod.compute_step`. Its arrays are copies, which may be modified.

    Attributes
    ----------
    index
        The number of earlier iterations, including those of the run that `from_` continues.
    words
        The run's sorted words, which give the row order of every array.
    features
        Each modality's standardised unit vectors, in the order of the modalities' names. The row
        of a word that lacks the modality is imputed.
    present
        For each modality, whether each word has it.
    input_graphs
        Each modality's edge weights, shape (word_count, word_count), with a row for each source.
    vectors
        The previous version's unit vectors, with any edits applied. None if `index` is 0.
    graph
        The previous version's edge weights, like those of `input_graphs`. None if `index` is 0.
    state
        The `state` of the previous iteration's `StepResult`.
    labels
        The categories of the training words, if the run has `labels`.
    rng
        A generator that depends only on the run's seed and the iteration.
    device
        The run's device: "cpu" or "cuda".
    """

    index: int
    words: list[str]
    features: dict[str, Float32Array]
    present: dict[str, BoolArray]
    input_graphs: dict[str, csr_array[np.float32]]
    vectors: Float32Array | None
    graph: csr_array[np.float32] | None
    state: dict[str, NDArray[Any]]
    labels: dict[str, list[str]]
    rng: np.random.Generator
    device: str


@dataclass(frozen=True, eq=False)
class StepResult:
    """The result of an iteration that has more to store than vectors.

    Attributes
    ----------
    vectors
        An array or tensor of shape (word_count, dimensions).
    state
        The finite numbers, arrays or tensors that the next iteration needs, such as weights. A key
        consists of letters, digits, `_`, `.` and `-`.
    loss
        The value that the version records as `loss`.
    """

    vectors: ArrayLike
    state: Mapping[str, ArrayLike] = field(default_factory=dict)
    loss: float | None = None


class IterativeMethod(ABC):
    """The base class of a user's own fusion method, which stores a version after each iteration.

    The attributes of an instance are the method's parameters. With the class's name and code, they
    identify a run. Each iteration gets a fresh copy of the instance, so only what `compute_step`
    returns reaches the next iteration, and a resumed run equals an uninterrupted one.

    Attributes
    ----------
    iterations
        The number of iterations in a run.
    neighbours
        The number of edges stored for each word.
    """

    iterations: int = 1
    neighbours: int = DEFAULT_NEIGHBOUR_COUNT

    @abstractmethod
    def compute_step(self, step: Step) -> ArrayLike | StepResult:
        """Compute one iteration.

        Parameters
        ----------
        step
            The run's inputs, and the result of the previous iteration.

        Returns
        -------
        array, tensor or StepResult
            A finite, non-zero vector for each of `step.words`. Each is stored with unit length.
        """
