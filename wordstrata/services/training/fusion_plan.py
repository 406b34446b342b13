"""Plan runs of the methods that fuse ingested modalities."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import override

from wordstrata.core.constants import (
    EXTERNAL_METHODS,
    INGEST_METHOD,
    JOINT_GRAPH,
    RunStatus,
    StartKind,
)
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.records import Labels
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import FusionMethod, Learner
from wordstrata.embedding.loop import precompute_first_step
from wordstrata.embedding.registry import create_fusion_learner, get_fusion_method_class
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import (
    get_head_versions,
    get_sibling_versions,
)
from wordstrata.graphstore.runs import RunRecord, RunStart, find_run
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.training.label_split import read_training_labels
from wordstrata.services.training.plan import (
    MatchReport,
    RunOrigin,
    TrainingPlan,
    require_checkpoint,
)
from wordstrata.services.training.request import TrainingRequest
from wordstrata.services.training.run_inputs import (
    RunInputs,
    open_verifying_readers,
    read_run_inputs,
    resolve_input_versions,
    resolve_recorded_inputs,
    select_run_inputs,
    split_entries,
)
from wordstrata.services.training.run_record import (
    RecipeSource,
    build_run_record,
    read_recipe_sources,
)
from wordstrata.services.training.update_plan import plan_update


@dataclass(frozen=True, kw_only=True)
class FusionPlan(TrainingPlan):
    """The plan of a fusion run.

    Attributes
    ----------
    method
        The run's complete settings.
    inputs
        The input versions, aligned to the run's words.
    """

    method: FusionMethod
    inputs: RunInputs

    @override
    def create_learner(self, device: str) -> Learner:
        self.method.validate_inputs(len(self.inputs.words), self.readers)
        learner = create_fusion_learner(
            self.method,
            self.inputs.words,
            self.inputs.load_modalities(device),
            device,
            start=self.record.start.kind if self.record.start else StartKind.INPUTS,
            labels=self.record.labels or {},
            changed_words=self.record.word_changes.changed if self.record.word_changes else (),
        )
        # A user's object is validated only by running it, and its failure must not take the name.
        if self.method.name in EXTERNAL_METHODS and not (
            self.record.start or self.record.step_count
        ):
            return precompute_first_step(learner, self.record.seed)
        return learner

    @override
    def build_match_report(self) -> MatchReport:
        inputs = self.inputs
        return MatchReport(
            shuffled=list(inputs.shuffle_seeds),
            inferred={modality: inputs.find_inferred_words(modality) for modality in self.readers},
            borrowed={modality: inputs.find_respelt_words(modality) for modality in self.readers},
            matches=inputs.vocabulary.matches,
            missing=inputs.vocabulary.missing_words,
        )


def plan_fusion_run(
    database: Database, method: FusionMethod, request: TrainingRequest, origin: RunOrigin | None
) -> FusionPlan:
    """Plan a new run of a fusion method.

    Parameters
    ----------
    database
        The workspace's database.
    method, request
        The arguments of the run.
    origin
        The version that `request.from_` names. The run continues a trained version. An input
        version, edited or not, serves as its modality in a run that starts from its inputs.

    Returns
    -------
    FusionPlan
        The plan. Nothing is written.

    Raises
    ------
    InputError
        If the arguments do not suit `origin` or the inputs.
    NotFoundError
        If a version that the run needs does not exist.
    ConflictError
        If `add_words` is used with inputs in which existing words have changed.
    """
    if origin and origin.run.training_method != INGEST_METHOD:
        return _plan_continuation(database, method, request, origin)
    if parameter := request.incremental_parameter:
        raise InputError(f"{parameter} needs a trained run. Name it with `from_` (--from).")
    return _plan_new_run(database, method, request, origin)


def plan_fusion_resume(database: Database, record: RunRecord) -> FusionPlan:
    """Plan the remaining steps of a stored fusion run.

    Parameters
    ----------
    database
        The workspace's database.
    record
        The stored run, which may be complete.

    Returns
    -------
    FusionPlan
        The plan. Nothing is written.

    Raises
    ------
    NotFoundError
        If an input version or a start version of the run was deleted.
    """
    inputs = read_recorded_inputs(database, record)
    if record.start and record.status == RunStatus.RUNNING:
        needs_joint = record.start.kind != StartKind.MODALITIES
        _require_graphs(record, get_head_versions(database, record.name), needs_joint=needs_joint)
    method = _decode_settings(record)
    return FusionPlan(record=record, readers=inputs.readers, method=method, inputs=inputs)


def select_training_data(
    method: FusionMethod, request: TrainingRequest, readers: dict[str, VerifyingReader]
) -> tuple[RunInputs, Labels | None]:
    """Select the words and labels of a run that starts from its inputs, stored or not.

    Parameters
    ----------
    method, request
        The arguments of the run.
    readers
        The reader of each modality, sorted by name.

    Returns
    -------
    inputs : RunInputs
        The modalities, aligned to the run's words. No vector is read.
    labels : Labels or None
        The categories of the training words, if `request` has labels.

    Raises
    ------
    InputError
        If `words`, `shuffle` or `labels` does not suit the modalities or the method.
    """
    inputs = select_run_inputs(readers, request.words, request.encoding)
    shuffle_seeds = dict.fromkeys(parse_shuffle(request.shuffle, readers), request.get_seed())
    inputs = replace(inputs, shuffle_seeds=shuffle_seeds)
    if request.labels is not None:
        hold_out = method.label_hold_out
        return inputs, read_training_labels(
            request.labels, request.encoding, inputs.words, hold_out
        )
    if method.requires_labels:
        raise InputError(
            f"The method {method.name!r} trains a classifier. Pass a file of words and their "
            "categories as `labels` (--labels)."
        )
    return inputs, None


def parse_shuffle(shuffle: str | Iterable[str] | None, modalities: Collection[str]) -> list[str]:
    """Parse the `shuffle` argument.

    Parameters
    ----------
    shuffle
        Modality names, as an iterable or a comma-separated string.
    modalities
        The run's modalities.

    Returns
    -------
    list
        The sorted names.

    Raises
    ------
    InputError
        If a name is not in `modalities`.
    """
    shuffled_modalities = split_entries(shuffle or ())
    _require_known_modalities("shuffle", shuffled_modalities, modalities)
    return sorted(shuffled_modalities)


def resolve_start_kind(
    method: FusionMethod, request: TrainingRequest, origin: RunOrigin
) -> StartKind:
    """Validate a request to continue a trained version, and return the stage at which it starts.

    Parameters
    ----------
    method, request
        The arguments of the new run.
    origin
        The trained version that `request.from_` names.

    Returns
    -------
    StartKind
        `UPDATE`, `NEW_WORDS`, `JOINT` or `MODALITIES`.

    Raises
    ------
    InputError
        If another method trained `origin`, the request overrides an inherited input, or it adds
        or updates words in a graph other than the joint one.
    """
    version, incremental_parameter = origin.version, request.incremental_parameter
    if origin.run.training_method != method.name:
        raise InputError(
            f"`from_` (--from) {version.ref} was trained by {origin.run.training_method}, not by "
            f"{method.name}. To use it as a modality, name it in `modalities` before the others, "
            f"as in --modalities text={request.from_}."
        )
    is_overridden_by_parameter = {
        "words": request.words is not None and not request.update,
        "shuffle": bool(request.shuffle),
        "labels": request.labels is not None,
        "modalities": bool(request.modalities) and not incremental_parameter,
    }
    for parameter, is_overridden in is_overridden_by_parameter.items():
        if is_overridden:
            raise InputError(
                f"`{parameter}` (--{parameter}) cannot be combined with `from_` (--from): a "
                "continued run inherits its modalities, words and labels. To change its words, use "
                "`add_words` (--add-words) or `update` (--update)."
            )
    if not incremental_parameter:
        return StartKind.JOINT if version.graph == JOINT_GRAPH else StartKind.MODALITIES
    if version.graph != JOINT_GRAPH:
        raise InputError(
            f"{incremental_parameter} needs a joint graph as `from_` (--from), not {version.ref}."
        )
    return StartKind.UPDATE if request.update else StartKind.NEW_WORDS


def _plan_new_run(
    database: Database, method: FusionMethod, request: TrainingRequest, origin: RunOrigin | None
) -> FusionPlan:
    versions = resolve_input_versions(database, request.modalities)
    if origin:
        versions = dict(sorted((versions | {origin.version.graph: origin.version}).items()))
    inputs, labels = select_training_data(
        method, request, open_verifying_readers(database, versions)
    )
    seed = request.get_seed()
    return _build_plan(database, request.name, method, seed, inputs, labels, {})


def _plan_continuation(
    database: Database, method: FusionMethod, request: TrainingRequest, origin: RunOrigin
) -> FusionPlan:
    start = RunStart(origin.version.ref, method.name, resolve_start_kind(method, request, origin))
    parent_run = origin.run
    method = method.inherit_settings(_decode_settings(parent_run))
    start_versions = get_sibling_versions(database, origin.version)
    _require_graphs(parent_run, start_versions, needs_joint=False)
    if method.requires_checkpoint:
        require_checkpoint(database, origin.version)
        # Parse it now, so that a corrupt checkpoint fails before the run is created.
        VersionReader.open(database, origin.version).read_checkpoint()
    inputs = read_recorded_inputs(database, parent_run)
    changes, selection, is_up_to_date = None, parent_run.word_selection, False
    if request.incremental_parameter:
        scope = plan_update(database, method, request, origin, inputs)
        inputs, changes, selection, is_up_to_date = scope
    seed = request.get_seed(parent_run.seed)
    plan = _build_plan(
        database, request.name, method, seed, inputs, parent_run.labels, start_versions, start
    )
    record = replace(plan.record, word_changes=changes, word_selection=selection)
    return replace(plan, record=record, is_up_to_date=is_up_to_date)


def _build_plan(
    database: Database,
    name: str,
    method: FusionMethod,
    seed: int,
    inputs: RunInputs,
    labels: Labels | None,
    start_versions: Mapping[str, Version],
    start: RunStart | None = None,
) -> FusionPlan:
    record = build_run_record(
        name,
        method,
        seed,
        read_recipe_sources(inputs.readers),
        selected_words=inputs.selected_words,
        shuffle_seeds=inputs.shuffle_seeds,
        labels=labels,
        start=start,
        start_sources={
            graph_name: RecipeSource.from_reader(VersionReader.open(database, version))
            for graph_name, version in start_versions.items()
        },
        existing_run=find_run(database, name),
    )
    return FusionPlan(
        record=record,
        readers=inputs.readers,
        start_versions=start_versions,
        method=method,
        inputs=inputs,
    )


def _decode_settings(run: RunRecord) -> FusionMethod:
    return get_fusion_method_class(run.training_method).from_dict(run.settings)


def _require_graphs(run: RunRecord, graph_names: Collection[str], *, needs_joint: bool) -> None:
    """Raise NotFoundError unless `graph_names` has every graph that further training reads."""
    method_class = get_fusion_method_class(run.training_method)
    required_names = list(run.inputs) if method_class.learns_modality_graphs else []
    if needs_joint:
        required_names.append(JOINT_GRAPH)
    if deleted_names := [name for name in required_names if name not in graph_names]:
        raise NotFoundError(
            f"The run {run.name!r} cannot be trained further: its graph "
            f"{format_truncated_list(deleted_names)} was deleted."
        )


def _require_known_modalities(
    parameter: str, names: Iterable[str], modalities: Collection[str]
) -> None:
    if unknown_names := [name for name in names if name not in modalities]:
        raise InputError(
            f"`{parameter}` (--{parameter}) names {format_truncated_list(unknown_names)}, but the "
            f"run's modalities are {format_truncated_list(modalities)}."
        )


def _get_shuffle_seeds(run: RunRecord) -> dict[str, int]:
    return {
        modality: run_input.shuffle_seed
        for modality, run_input in run.inputs.items()
        if run_input.shuffle_seed is not None
    }


def read_recorded_inputs(database: Database, run: RunRecord) -> RunInputs:
    """Return the inputs with which `run` was trained."""
    versions = resolve_recorded_inputs(database, run)
    inputs = read_run_inputs(database, versions, run.selected_words or "all")
    return replace(inputs, shuffle_seeds=_get_shuffle_seeds(run))
