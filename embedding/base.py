"""The contracts of a training method: its settings class and its learner."""

from __future__ import annotations

__lazy_modules__ = ["numpy", "wordstrata.core.progress", "wordstrata.core.records"]

from collections.abc import Collection, Mapping, Sequence
from dataclasses import InitVar, dataclass, fields, replace
from itertools import takewhile
from typing import Annotated, Any, ClassVar, Protocol, Self

import numpy as np

from wordstrata.core.constants import StartKind
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress
from wordstrata.core.records import AlignedModality, VersionContent
from wordstrata.core.text import format_truncated_list
from wordstrata.core.validation import validate_choice
from wordstrata.embedding.validation import Range, get_field_types, validate_fields

DEFAULT_NEIGHBOUR_COUNT = 10
DEFAULT_COMMUNITY_COUNT = 25


@dataclass(frozen=True)
class OptionHelp:
    """`Annotated` metadata that makes a settings field an option of `wordstrata train NAME`.

    Attributes
    ----------
    text
        The option's help text.
    metavar
        The placeholder for its value, if the name of the type is not suitable.
    case_sensitive
        Whether the choices of a `Literal` field are matched case-sensitively.
    """

    text: str
    metavar: str | None = None
    case_sensitive: bool = True


@dataclass(frozen=True)
class MethodOption:
    """The description of one command-line option of a method.

    Attributes
    ----------
    name
        The name of the settings field.
    value_type
        `int`, `float`, `str`, `bool` or a `Literal`, without None.
    help, metavar, case_sensitive
        The attributes of the field's `OptionHelp`.
    """

    name: str
    value_type: Any
    help: str
    metavar: str | None
    case_sensitive: bool


# Validation inspects these at run time, so they are not `type` aliases.
Dimensions = Annotated[int, Range(2, 1_024)]
NeighbourCount = Annotated[int, Range(1, 200)]
NeighboursOption = Annotated[NeighbourCount, OptionHelp("Number of edges stored for each word.")]
StepCount = Annotated[int, Range(1, 1_000_000)]
LearningRate = Annotated[float, Range(1e-6, 1)]
UnitInterval = Annotated[float, Range(0, 1)]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Validated settings that record which fields are explicit, that is, passed by the caller.

    A continued run overrides only the explicit fields, including any passed with its default value.

    Raises
    ------
    InputError
        If a field has the wrong type or is out of range.
    """

    # As an InitVar, it is copied by `replace` and ignored by `asdict`, `repr` and `==`.
    _explicit_fields: InitVar[tuple[str, ...]] = ()

    def __new__(cls, **arguments: Any) -> Self:
        # `replace` passes its caller's keywords, then the other fields in declaration order.
        # `_explicit_fields` is declared first, so the keywords before it are exactly the caller's.
        settings = super().__new__(cls)
        caller_keywords = takewhile("_explicit_fields".__ne__, arguments)
        explicit_fields = {*arguments.get("_explicit_fields", ()), *caller_keywords}
        object.__setattr__(settings, "_explicit_fields", tuple(sorted(explicit_fields)))
        return settings

    def __post_init__(self, _explicit_fields: tuple[str, ...]) -> None:
        validate_fields(self)

    def get_explicit_values(self) -> dict[str, Any]:
        """Return the values of the explicit fields, by field name."""
        return {name: getattr(self, name) for name in vars(self)["_explicit_fields"]}

    def mark_all_explicit(self) -> Self:
        """Return an equal copy that overrides every inherited setting."""
        return replace(self, _explicit_fields=tuple(field.name for field in fields(self)))

    def mark_all_default(self) -> Self:
        """Return an equal copy in which no field is explicit."""
        return replace(self, _explicit_fields=())

    def merge_into(self, inherited: Self) -> Self:
        """Return a copy of `inherited` with the values of this object's explicit fields."""
        return replace(inherited, **self.get_explicit_values())


@dataclass(frozen=True, kw_only=True)
class Method(Settings):
    """The settings of a training method. The class variables declare its capabilities.

    Attributes
    ----------
    name
        The key in the registry, which is also stored with each run.
    summary
        A one-line description, shown as the help of `wordstrata train NAME`.
    learns_from_corpus
        Whether the input is a corpus. Otherwise the class is a `FusionMethod`.
    learns_modality_graphs
        Whether a run stores a graph for each modality, and computes the joint graph from those.
    requires_labels
        Whether a new run needs the words' categories.
    accepts_labels
        Whether a new run may have them, although it does not need them.
    requires_checkpoint
        Whether a continued run needs the checkpoint of the version at which it starts.
    supports_add_words
        Whether a trained run supports `add_words` and `update`.
    presets
        The names that `from_preset` accepts: "fast" is the defaults, and any other is the name of
        a class method.
    fixed_fields
        The fields that a continued run cannot change.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    learns_from_corpus: ClassVar[bool] = False
    learns_modality_graphs: ClassVar[bool] = False
    requires_labels: ClassVar[bool] = False
    accepts_labels: ClassVar[bool] = False
    requires_checkpoint: ClassVar[bool] = False
    supports_add_words: ClassVar[bool] = False
    presets: ClassVar[tuple[str, ...]] = ()
    fixed_fields: ClassVar[tuple[str, ...]] = ("dimensions",)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Construct settings from `stored`, the result of `dataclasses.asdict`."""
        return cls(**stored)

    @classmethod
    def from_preset(cls, preset: str) -> Self:
        """Construct the settings of a preset.

        Parameters
        ----------
        preset
            An element of `presets`.

        Returns
        -------
        Method
            Settings in which every field is explicit, so a continued run inherits none.

        Raises
        ------
        InputError
            If the method has no such preset.
        """
        validate_choice("preset", preset, cls.presets)
        settings: Self = cls() if preset == "fast" else getattr(cls, preset)()
        return settings.mark_all_explicit()

    @classmethod
    def get_options(cls) -> list[MethodOption]:
        """Return an option for each field that is annotated with `OptionHelp`, in field order."""
        return [
            MethodOption(name, field_type.value_type, item.text, item.metavar, item.case_sensitive)
            for name, field_type in get_field_types(cls).items()
            for item in field_type.metadata
            if isinstance(item, OptionHelp)
        ]

    def uses_edge_weights(self, graph_name: str, *, is_input: bool) -> bool:
        """Return whether a run depends on the edge weights of a version that it reads.

        Parameters
        ----------
        graph_name
            The name of the modality, or of the graph from which the run continues.
        is_input
            Whether the version is an input. Otherwise the run continues from it.

        Returns
        -------
        bool
            If False, a version with user-set weights is rejected.
        """
        return False

    def inherit_settings(self, inherited: Self) -> Self:
        """Compute the settings of a continued run.

        Parameters
        ----------
        inherited
            The settings of the run that is continued.

        Returns
        -------
        Method
            `inherited`, with the values of this object's explicit fields.

        Raises
        ------
        InputError
            If that changes one of the `fixed_fields`.
        """
        settings = self.merge_into(inherited)
        for name in self.fixed_fields:
            value, inherited_value = getattr(settings, name), getattr(inherited, name)
            if value != inherited_value:
                raise InputError(
                    f"Cannot change `{name}` from {inherited_value!r} to {value!r} in a run that "
                    "continues another. Omit it, or train without `from_` (--from)."
                )
        return settings


@dataclass(frozen=True, kw_only=True)
class FusionMethod(Method):
    """The settings of a method that combines modalities into a joint graph.

    Attributes
    ----------
    neighbours
        The number of edges stored for each word.
    min_modality_count
        Class variable: the number of modalities that a run needs.
    reads_edges
        Class variable: whether its vectors depend on the edges or the communities of any graph.
    """

    min_modality_count: ClassVar[int] = 1
    reads_edges: ClassVar[bool] = True

    neighbours: NeighboursOption = DEFAULT_NEIGHBOUR_COUNT

    @property
    def label_hold_out(self) -> float:
        """The minimum fraction of a run's words whose labels are withheld from training."""
        return 0.0

    def validate_inputs(self, word_count: int, modalities: Collection[str]) -> None:
        """Check that the settings support a run, before any vector is read.

        Parameters
        ----------
        word_count
            The number of words in the run.
        modalities
            The names of the run's modalities.

        Raises
        ------
        InputError
            If the method cannot be trained on these inputs.
        """
        if len(modalities) < self.min_modality_count:
            raise InputError(
                f"The method {self.name} needs at least {self.min_modality_count} modalities, but "
                f"the run has only {format_truncated_list(modalities)}. Add another to "
                "`modalities` (--modalities)."
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class FusionTask:
    """The data on which a fusion method is trained.

    Attributes
    ----------
    words
        The run's sorted vocabulary.
    inputs
        The modalities by name, each with one row for each word.
    device
        "auto", "cpu" or "cuda".
    start
        The stage at which the run starts.
    labels
        The categories of the training words. Empty if the run has none.
    changed_words
        In an update, the words of the previous run whose inputs have changed.
    vectors_only
        Whether only the final vectors are used, so that a graph may omit edges that no step reads.
    """

    words: list[str]
    inputs: Mapping[str, AlignedModality]
    device: str
    start: StartKind
    # Not `Labels`: `dataclass` resolves an annotation's first name, which would load NumPy.
    labels: Mapping[str, list[str]]
    changed_words: Sequence[str] = ()
    vectors_only: bool = False


class Learner(Protocol):
    """A method bound to its inputs: the interface between array code and the training loop.

    A learner keeps no trained state between steps, so a run can be resumed from stored versions.
    """

    @property
    def step_count(self) -> int:
        """The number of steps in the run."""

    @property
    def final_steps(self) -> set[int]:
        """The indices of the steps whose graphs no later step changes."""

    def compute_step(
        self,
        step_index: int,
        contents: Mapping[str, VersionContent],
        rng: np.random.Generator,
        progress: Progress,
    ) -> dict[str, VersionContent]:
        """Compute one training step.

        Parameters
        ----------
        step_index
            The zero-based index of the step.
        contents
            The latest version of every graph, by graph name. Not modified.
        rng
            The source of all of the step's randomness.
        progress
            The progress reporter.

        Returns
        -------
        dict
            The new version of each graph that the step updates, by graph name.
        """
