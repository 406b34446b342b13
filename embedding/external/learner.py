"""Train with a user's Python object: seed it, pass it arrays, and validate what it returns."""

import math
import random
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from threading import RLock
from typing import Any, override

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from wordstrata.core.arrays import Float32Array, find_row_indices
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.errors import InputError
from wordstrata.core.records import Checkpoint, Edges, VersionContent
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import FusionTask
from wordstrata.embedding.baselines.base import BaselineLearner
from wordstrata.embedding.devices import download_array
from wordstrata.embedding.external.interface import Step, StepResult
from wordstrata.embedding.external.settings import CustomMethod, ExternalMethod, SklearnMethod
from wordstrata.embedding.fusion_learner import Contents, Stage, mark_last_stage_final
from wordstrata.embedding.linalg import normalize_rows

_MAX_DIMENSIONS = 20_000
_SEED_LIMIT = 2**31
# The names of a custom method's arrays in stored checkpoints.
_STEP_COUNT_KEY = "step_count"
_STATE_PREFIX = "state."
_STATE_NAME_REGEX = r"[\w.-]{1,200}"

_global_generator_lock = RLock()


class ExternalLearner[MethodT: ExternalMethod](BaselineLearner[MethodT]):
    """The base class of the learners that call a user's object. See `FusionLearner`."""

    def __init__(self, settings: MethodT, task: FusionTask) -> None:
        self._instance = settings.create_instance()
        super().__init__(settings, task)

    @override
    def _normalize_vectors(self, vectors: Tensor) -> Tensor:
        # Centring would change the cosines that the user's method has computed.
        return normalize_rows(vectors)

    def _convert_vectors(self, result: object) -> Tensor:
        """Validate the vectors that the user's object returned, and copy them to the device."""
        subject, words = f"`method` {self._settings.implementation}", self._task.words
        vectors = _convert_to_array(result, f"The result of {subject}")
        if vectors.ndim != 2 or len(vectors) != len(words):
            raise InputError(
                f"{subject} must return one row for each of the {len(words):,} words, but "
                f"returned an array of shape {vectors.shape}."
            )
        if not 2 <= vectors.shape[1] <= _MAX_DIMENSIONS:
            raise InputError(
                f"{subject} returned {vectors.shape[1]:,} dimension(s). A version requires from 2 "
                f"to {_MAX_DIMENSIONS:,}."
            )
        vectors = vectors.astype(np.float32 if vectors.dtype == np.float32 else np.float64)
        magnitudes = np.abs(vectors).max(1, keepdims=True)
        for problem, is_invalid in {
            "NaN or infinite values": ~np.isfinite(magnitudes),
            "a zero vector, which has no cosine,": magnitudes == 0,
        }.items():
            if invalid_words := [words[index] for index in np.flatnonzero(is_invalid)]:
                raise InputError(
                    f"{subject} returned {problem} for {format_truncated_list(invalid_words)}."
                )
        vectors /= magnitudes  # Otherwise the squares of a float32 norm could overflow.
        return self._to_tensor(np.ascontiguousarray(vectors, np.float32))

    @contextmanager
    def _seed_global_generators(self, rng: np.random.Generator) -> Iterator[None]:
        """Seed the global generators of Python, NumPy and torch, and restore them on exit."""
        seed = int(rng.integers(_SEED_LIMIT))
        gpus = [self._device] if self._device.type == "cuda" else []
        with _global_generator_lock, torch.random.fork_rng(gpus):
            python_state, numpy_state = random.getstate(), np.random.get_state()
            random.seed(seed)
            np.random.seed(seed)
            torch.default_generator.manual_seed(seed)
            if gpus:
                torch.cuda.manual_seed(seed)
            try:
                yield
            finally:
                random.setstate(python_state)
                np.random.set_state(numpy_state)


class SklearnLearner(ExternalLearner[SklearnMethod]):
    """The learner of `SklearnMethod`, which stores only the joint graph."""

    @override
    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        transformer = self._settings.create_instance()
        parameters = transformer.get_params() if hasattr(transformer, "set_params") else {}
        for name, value in sorted(parameters.items()):
            if name.rpartition("__")[2] == "random_state" and value is None:
                transformer.set_params(**{name: int(rng.integers(_SEED_LIMIT))})
        try:
            with self._seed_global_generators(rng):
                result = self._fit_transformer(transformer, download_array(torch.cat(features, 1)))
        except (TypeError, ValueError) as error:
            needs_labels = not self._task.labels and re.search(r"\by\b", str(error))
            raise InputError(
                f"`method` {self._settings.format_call()} failed on the concatenated modalities: "
                f"{error}{' Pass word categories as `labels`.' if needs_labels else ''}"
            ) from error
        return self._convert_vectors(result)

    def _fit_transformer(self, transformer: Any, matrix: Float32Array) -> object:
        if labels := self._task.labels:
            if not hasattr(transformer, "transform"):
                raise TypeError("it has no `transform` for the words without `labels`.")
            targets = np.array([categories[0] for categories in labels.values()])
            transformer.fit(matrix[find_row_indices(self._task.words, list(labels))], targets)
        elif hasattr(transformer, "fit_transform"):
            return transformer.fit_transform(matrix)
        else:
            transformer.fit(matrix.copy())
        return transformer.transform(matrix)


class CustomLearner(ExternalLearner[CustomMethod]):
    """The learner of `CustomMethod`, which stores a step's state as the checkpoint."""

    @override
    def _build_stages(self) -> list[Stage]:
        stage = Stage(f"Training {self._settings.implementation}", self._run_iteration)
        return mark_last_stage_final([stage] * self._instance.iterations)

    def _run_iteration(self, contents: Contents, rng: np.random.Generator) -> Contents:
        # A separate generator keeps the communities independent of the method's number of draws.
        step = self._build_step(contents.get(JOINT_GRAPH), rng.spawn(1)[0])
        with self._seed_global_generators(rng):
            result = self._settings.create_instance().compute_step(step)
        if not isinstance(result, StepResult):
            result = StepResult(result)
        graph = self._build_graph(JOINT_GRAPH, self._convert_vectors(result.vectors), contents, rng)
        checkpoint = {_STEP_COUNT_KEY: np.array([step.index + 1]), **_convert_state(result.state)}
        return {JOINT_GRAPH: VersionContent(graph, checkpoint, _convert_loss(result.loss))}

    def _build_step(self, previous: VersionContent | None, rng: np.random.Generator) -> Step:
        task, checkpoint = self._task, previous.checkpoint if previous else {}
        if previous and _STEP_COUNT_KEY not in checkpoint:
            raise InputError("The run cannot be trained further: its checkpoint was deleted.")
        return Step(
            index=int(checkpoint[_STEP_COUNT_KEY][0]) if previous else 0,
            words=list(task.words),
            features={name: download_array(item).copy() for name, item in self._features.items()},
            present={name: modality.present.copy() for name, modality in task.inputs.items()},
            input_graphs={name: _build_matrix(item.edges) for name, item in task.inputs.items()},
            vectors=previous.graph.vectors.copy() if previous else None,
            graph=_build_matrix(previous.graph.edges) if previous else None,
            state={
                key.removeprefix(_STATE_PREFIX): array.copy()
                for key, array in sorted(checkpoint.items())
                if key != _STEP_COUNT_KEY
            },
            labels={word: list(categories) for word, categories in task.labels.items()},
            rng=rng,
            device=self._device.type,
        )


def _build_matrix(edges: Edges) -> csr_array[np.float32]:
    sources, ranks = np.nonzero(edges.weights)
    coordinates = sources, edges.targets[sources, ranks]
    return csr_array((edges.weights[sources, ranks], coordinates), shape=(len(edges.weights),) * 2)


def _convert_to_array(value: Any, subject: str) -> NDArray[Any]:
    """Convert a tensor, sparse matrix, DataFrame or nested list of real numbers."""
    if isinstance(value, Tensor):
        value = value.detach().cpu()
        value = value.float() if value.dtype == torch.bfloat16 else value
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind in "biuf":
            return array
    except ValueError:  # The rows have different lengths.
        pass
    raise InputError(f"{subject} must be an array of real numbers, not {value!r:.60}.")


def _convert_state(state: object) -> Checkpoint:
    if not isinstance(state, Mapping):
        raise InputError(f"`StepResult.state` must be a mapping, not {state!r:.60}.")
    checkpoint = {}
    for name, value in state.items():
        if not (isinstance(name, str) and re.fullmatch(_STATE_NAME_REGEX, name, re.ASCII)):
            raise InputError(
                f"A key of `StepResult.state` must have 1 to 200 letters, digits, `_`, `.` and "
                f"`-`, not {name!r}."
            )
        array = _convert_to_array(value, subject := f"`StepResult.state[{name!r}]`")
        if not np.isfinite(array).all():
            raise InputError(f"{subject} has NaN or infinite values.")
        checkpoint[_STATE_PREFIX + name] = array.copy()
    return checkpoint


def _convert_loss(loss: Any) -> dict[str, float]:
    if loss is None:
        return {}
    loss = loss.item() if getattr(loss, "ndim", None) == 0 else loss
    if not (isinstance(loss, Real) and math.isfinite(loss)):
        raise InputError(f"`StepResult.loss` must be a finite number, not {loss!r:.60}.")
    return {"loss": float(loss)}
