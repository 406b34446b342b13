"""Select the versions that serve as predictors, so that none contains the target's values."""

from dataclasses import dataclass, field

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError
from wordstrata.graphstore.runs import RunInput
from wordstrata.graphstore.versions import Version
from wordstrata.services.training.lineage import Lineage


@dataclass(frozen=True)
class Sources:
    """The predictors that a reference denotes.

    Attributes
    ----------
    versions
        The predictors.
    excluded
        The reason why each other input of the run is not one, by its reference.
    hold_out
        For a skip-gram run that was grounded in the target, the fraction of the rated words that
        it held out. Only those may be used.
    """

    versions: list[Version] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    hold_out: float | None = None


def select_sources(lineage: Lineage, target: Version | None, *, vectors: bool) -> Sources:
    """Select the predictors of a version.

    Parameters
    ----------
    lineage
        The lineage of the version that `from_` names.
    target
        The version to predict, or None for an attribute.
    vectors
        Whether the only predictor is the version itself, even if it belongs to a fusion run.

    Returns
    -------
    Sources
        The inputs of a fusion run, or else the version itself.

    Raises
    ------
    InputError
        If every candidate is the target, or was trained on it.
    """
    version, run = lineage.version, lineage.run
    is_independent = not _depends_on_target(lineage, target)
    if lineage.is_trained and not run.corpus and not vectors:
        sources = Sources()
        _collect_inputs(lineage, target, sources)
        if is_independent and len(lineage.inputs) < len(run.inputs):
            return Sources([version], sources.excluded)
        if sources.versions:
            return sources
        reasons = "; ".join(f"{ref} {reason}" for ref, reason in sources.excluded.items())
        raise InputError(
            f"`from_` (--from) {version.ref} has no input that can be a predictor: {reasons}. Name "
            "another modality, such as input/text, or a run that has one."
        )
    if is_independent:
        return Sources([version])
    assert target
    if not lineage.is_trained:
        raise InputError(
            f"`from_` (--from) {version.ref} holds the values of {target.graph!r} itself. Name "
            "another modality, or a run that has one."
        )
    if hold_out := _get_hold_out(lineage, target):
        return Sources([version], hold_out=hold_out)
    advice = (
        "Use a run without `visual` (--visual), or with `hold_out` (--hold-out)."
        if run.corpus
        else "Omit `vectors` (--vectors) to predict from the run's other inputs."
    )
    raise InputError(
        f"`from_` (--from) {version.ref} was trained on {target.graph!r}, or on a deleted run that "
        f"may have been. Its vectors contain the values to predict, which would inflate the "
        f"scores. {advice}"
    )


def _collect_inputs(lineage: Lineage, target: Version | None, sources: Sources) -> None:
    """Add the inputs of a fusion run to `sources`. A modality's graph has only that modality."""
    names, graph = list(lineage.run.inputs), lineage.version.graph
    if graph in names and not _input_depends_on_target(lineage, graph, target):
        names = [graph]
    for name in names:
        run_input, parent = lineage.run.inputs[name], lineage.inputs.get(name)
        if _is_target(run_input, target):
            sources.excluded[run_input.ref] = "is the modality to predict"
        elif parent is None:
            sources.excluded[run_input.ref] = "was deleted"
        elif run_input.shuffle_seed is not None:
            sources.excluded[run_input.ref] = "was shuffled"
        elif not _depends_on_target(parent, target):
            if parent.version not in sources.versions:
                sources.versions.append(parent.version)
        else:
            sources.excluded[run_input.ref] = "derives from the modality to predict"
            if parent.is_trained and not parent.run.corpus:
                _collect_inputs(parent, target, sources)


def _is_target(source: Version | RunInput, target: Version | None) -> bool:
    """Return whether `source` is any version of the target modality, or a copy of `target`."""
    return target is not None and (
        source.hash == target.hash or source.ref.startswith(f"{INPUT_RUN}/{target.graph}@")
    )


def _depends_on_target(lineage: Lineage, target: Version | None) -> bool:
    if target is None:
        return False
    if not lineage.is_trained:
        # An edit of an input has the modality's name as its graph.
        return lineage.version.graph == target.graph or _is_target(lineage.version, target)
    return any(_input_depends_on_target(lineage, name, target) for name in lineage.run.inputs) or (
        lineage.start is not None and _depends_on_target(lineage.start, target)
    )


def _input_depends_on_target(lineage: Lineage, name: str, target: Version | None) -> bool:
    if parent := lineage.inputs.get(name):
        return _depends_on_target(parent, target)
    # The inputs of a deleted run are unknown.
    run_input = lineage.run.inputs[name]
    is_learnt = not run_input.ref.startswith(f"{INPUT_RUN}/")
    return target is not None and (is_learnt or _is_target(run_input, target))


def _get_hold_out(lineage: Lineage, target: Version) -> float:
    """Return the fraction of the target's words that a corpus run and its ancestors held out."""
    run = lineage.run
    if not run.corpus or not all(_is_target(source, target) for source in run.inputs.values()):
        return 0
    hold_out = float(run.settings.get("hold_out") or 0)
    if lineage.start and _depends_on_target(lineage.start, target):
        return min(hold_out, _get_hold_out(lineage.start, target))
    return hold_out
