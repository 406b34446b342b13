"""Map the name of each training method to its settings class and its learner.

To add a method, write one module with a `Method` subclass and a learner, and add an entry to
`METHODS`. The module lists torch, NumPy and whatever imports them in `__lazy_modules__`, because
`wordstrata --help` imports every settings class.
"""

from __future__ import annotations

__lazy_modules__ = ["pkgutil", "wordstrata.core.records"]

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wordstrata.core.constants import StartKind
from wordstrata.core.errors import InputError
from wordstrata.core.records import AlignedModality, Corpus, Labels, VisualFeatures
from wordstrata.core.validation import validate_choice
from wordstrata.embedding.base import FusionMethod, FusionTask, Learner, Method


@dataclass(frozen=True)
class MethodEntry:
    """The `module:attribute` paths of a method's classes, relative to this package.

    Paths are used instead of lazy imports so that, on Python 3.12 too, one method does not need
    the libraries of the others.

    Attributes
    ----------
    settings
        The `Method` subclass.
    learner
        The class or function that creates the learner. It takes the settings and a `FusionTask`,
        or the arguments of `create_corpus_learner`.
    incremental_learner
        The learner that adds words to a run or updates it, if the method `supports_add_words`.
    """

    settings: str
    learner: str
    incremental_learner: str | None = None


METHODS = {
    "hmsge": MethodEntry(
        "hmsge.settings:HMSGE", "hmsge.learner:HMSGELearner", "hmsge.incremental:IncrementalLearner"
    ),
    "skipgram": MethodEntry(
        "skipgram.settings:SkipGram", "skipgram.learner:SkipGramLearner.from_corpus"
    ),
    "concat": MethodEntry("baselines.concat:Concat", "baselines.concat:ConcatLearner"),
    "smooth": MethodEntry("baselines.smooth:Smooth", "baselines.smooth:SmoothLearner"),
    "svd": MethodEntry("baselines.svd:SVD", "baselines.svd:SVDLearner"),
    "cca": MethodEntry("baselines.cca:CCA", "baselines.cca:CCALearner"),
    "ctl": MethodEntry("baselines.ctl:CTL", "baselines.ctl:CTLLearner"),
    "sae": MethodEntry("baselines.sae:SAE", "baselines.sae:SAELearner"),
    "snf": MethodEntry("baselines.snf:SNF", "baselines.snf:SNFLearner"),
    "gcn": MethodEntry("baselines.gcn:GCN", "baselines.gcn:GCNLearner"),
}
METHOD_NAMES = METHODS.keys()

_EXTERNAL_ENTRIES = {
    "sklearn": MethodEntry("external.settings:SklearnMethod", "external.learner:SklearnLearner"),
    "custom": MethodEntry("external.settings:CustomMethod", "external.learner:CustomLearner"),
}
"""The methods that need a Python object, and so have no command."""


def resolve_method(method: object) -> Method:
    """Convert the `method` argument of `Workspace.train` to settings.

    Parameters
    ----------
    method
        A settings object, a scikit-learn transformer or an `IterativeMethod`.

    Returns
    -------
    Method
        `method` itself, or the `ExternalMethod` that describes it and holds a copy of it.

    Raises
    ------
    InputError
        If `method` is none of those, or its parameters cannot be recorded.
    """
    if isinstance(method, Method) and getattr(method, "name", None) in METHODS | _EXTERNAL_ENTRIES:
        return method
    settings: Method | None = _import_attribute("external.settings:describe_instance")(method)
    if settings is None:
        raise InputError(
            "`method` must be a settings object such as HMSGE() or SkipGram(), a scikit-learn "
            f"transformer such as PCA(), or an instance of an IterativeMethod, not {method!r}."
        )
    return settings


def get_method_class(name: str) -> type[Method]:
    """Return the settings class of the method `name`, or raise InputError if there is none."""
    method_class: type[Method] = _import_attribute(_get_entry(name).settings)
    return method_class


def get_fusion_method_class(name: str) -> type[FusionMethod]:
    """Return the settings class of the fusion method `name`, or raise InputError."""
    method_class = get_method_class(name)
    if not issubclass(method_class, FusionMethod):
        raise InputError(f"method must be a fusion method, but {name!r} learns from a corpus.")
    return method_class


def list_method_classes() -> list[type[Method]]:
    """Return the settings class of every method, in the order of `METHODS`."""
    return [get_method_class(name) for name in METHODS]


def create_fusion_learner(
    method: FusionMethod,
    words: list[str],
    inputs: Mapping[str, AlignedModality],
    device: str,
    *,
    start: StartKind = StartKind.INPUTS,
    labels: Labels | None = None,
    changed_words: Sequence[str] = (),
    vectors_only: bool = False,
) -> Learner:
    """Bind a fusion method to its inputs. This loads torch.

    Parameters
    ----------
    method
        The method's settings.
    words, inputs, device, start, labels, changed_words, vectors_only
        See `FusionTask`.

    Returns
    -------
    Learner
        The method's learner, or its incremental learner if `start` is `NEW_WORDS` or `UPDATE`.

    Raises
    ------
    InputError
        If `device` is unavailable, if a modality has zero variance or cannot be imputed, or if
        `start` needs an incremental learner and the method has none.
    """
    entry = _get_entry(method.name)
    is_incremental = start in (StartKind.NEW_WORDS, StartKind.UPDATE)
    learner_path = entry.incremental_learner if is_incremental else entry.learner
    if learner_path is None:
        raise InputError(f"The method {method.name} does not support `add_words` (--add-words).")
    task = FusionTask(
        words=words,
        inputs=inputs,
        device=device,
        start=start,
        labels=labels or {},
        changed_words=changed_words,
        vectors_only=vectors_only,
    )
    learner: Learner = _import_attribute(learner_path)(method, task)
    return learner


def create_corpus_learner(
    method: Method, corpus: Corpus, pictures: VisualFeatures, device: str
) -> Learner:
    """Bind a method that `learns_from_corpus` to its inputs. This loads torch.

    Parameters
    ----------
    method
        The method's settings.
    corpus
        The training text.
    pictures
        The visual vectors of the corpus's words, which are empty in a text-only run.
    device
        "auto", "cpu" or "cuda".

    Returns
    -------
    Learner
        The method's learner.

    Raises
    ------
    InputError
        If `device` is unavailable.
    """
    create_learner = _import_attribute(_get_entry(method.name).learner)
    learner: Learner = create_learner(method, corpus, pictures, device)
    return learner


def _get_entry(name: str) -> MethodEntry:
    return _EXTERNAL_ENTRIES.get(name) or METHODS[validate_choice("method", name, METHODS)]


def _import_attribute(relative_path: str) -> Any:
    return pkgutil.resolve_name(f"wordstrata.embedding.{relative_path}")
