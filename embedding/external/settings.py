"""The stored settings of a method that a Python object implements.

The settings only describe the object. Nothing is imported or constructed from them: a run trains
only with an object that the caller has passed.
"""

from __future__ import annotations

__lazy_modules__ = ["copy", "json", "sklearn.base", "wordstrata.embedding.external.signature"]

import copy
import json
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self, override

from sklearn.base import clone

from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_integer
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.baselines.base import Baseline
from wordstrata.embedding.external.interface import IterativeMethod
from wordstrata.embedding.external.signature import compute_signature

_MAX_ITERATIONS = 1_000
_LABEL_HOLD_OUT = 0.3

_instance_by_identity: dict[str, Any] = {}
"""The objects that this process has passed to `train` or `resume`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ExternalMethod(Baseline):
    """The description of a Python object that computes a joint graph.

    Attributes
    ----------
    implementation, parameters, code, libraries
        As in `Signature`. Equality ignores `libraries`, so an upgrade does not invalidate a run.
    """

    accepts_labels: ClassVar[bool] = True

    implementation: str
    parameters: dict  # type: ignore[type-arg]  # `validate_fields` needs a class.
    code: str | None
    libraries: str

    @classmethod
    def from_instance(cls, instance: object) -> Self:
        """Describe a copy of `instance`, or raise InputError if that cannot be copied or hashed."""
        try:
            instance = cls._copy_instance(instance)
        except (TypeError, RuntimeError) as error:
            raise InputError(f"`method` cannot be copied: {error}") from error
        signature, neighbours = compute_signature(instance), DEFAULT_NEIGHBOUR_COUNT
        if isinstance(instance, IterativeMethod):
            validate_integer("`method.iterations`", instance.iterations, 1, _MAX_ITERATIONS)
            signature.parameters.pop("neighbours", None)
            neighbours = instance.neighbours
        settings = cls(neighbours=neighbours, **asdict(signature))
        vars(settings)["_instance"] = instance
        return settings

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExternalMethod) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    @override
    def label_hold_out(self) -> float:
        return _LABEL_HOLD_OUT

    @override
    def inherit_settings(self, inherited: Self) -> Self:
        if self.implementation != inherited.implementation:
            raise InputError(
                f"The run of `from_` was trained by {inherited.implementation}, so `method` cannot "
                f"be {self.implementation}. To train on its vectors, name it in `modalities`."
            )
        return self

    def format_call(self) -> str:
        """Return text like the call that constructs the object, such as `Diffusion(rate=0.5)`."""
        values = dict(self.parameters)
        if self.neighbours != DEFAULT_NEIGHBOUR_COUNT:
            values["neighbours"] = self.neighbours
        arguments = ", ".join(f"{name}={value}" for name, value in values.items())
        return f"{self.implementation}({arguments})"

    def register_instance(self) -> None:
        """Let the equal settings of a stored run use the object, for the rest of this process."""
        _instance_by_identity[self._identity] = vars(self)["_instance"]

    def create_instance(self) -> Any:
        """Return a fresh copy of the object.

        Raises
        ------
        InputError
            If the settings were read from the store, and no equal object was registered.
        """
        instance = vars(self).get("_instance", _instance_by_identity.get(self._identity))
        if instance is None:
            raise InputError(
                f"Training needs the Python object {self.format_call()}, which is not stored. "
                "Pass it from Python, as in `workspace.resume(RUN, method=...)`. That finishes an "
                "interrupted run, and lets this process repeat a complete one."
            )
        return self._copy_instance(instance)

    @property
    def _identity(self) -> str:
        # Unlike `==`, JSON distinguishes 1 from 1.0, as scikit-learn's parameters often do.
        values = self.name, self.neighbours, self.implementation, self.parameters, self.code
        return json.dumps(values, sort_keys=True)

    @staticmethod
    def _copy_instance(instance: object) -> Any:
        return copy.deepcopy(instance)


@dataclass(frozen=True, kw_only=True, eq=False)
class SklearnMethod(ExternalMethod):
    """A scikit-learn transformer, which is fitted to the concatenated modalities."""

    name = "sklearn"
    summary = "A scikit-learn transformer."

    @staticmethod
    @override
    def _copy_instance(instance: object) -> Any:
        return clone(instance, safe=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class CustomMethod(ExternalMethod):
    """An `IterativeMethod`."""

    name = "custom"
    summary = "A user's own iterative method."
    reads_edges = True
    requires_checkpoint = True

    @override
    def uses_edge_weights(self, graph_name: str, *, is_input: bool) -> bool:
        return True


def describe_instance(instance: object) -> ExternalMethod | None:
    """Return the settings that describe `instance`, or None if it does not implement a method."""
    if isinstance(instance, IterativeMethod):
        return CustomMethod.from_instance(instance)
    # Pipeline has these methods only if its last step does.
    is_transformer = hasattr(instance, "fit_transform") or (
        hasattr(instance, "fit") and hasattr(instance, "transform")
    )
    if is_transformer and not isinstance(instance, type):
        return SklearnMethod.from_instance(instance)
    return None
