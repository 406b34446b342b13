"""The services behind `Workspace.train` and `Workspace.resume`."""

from collections.abc import Iterable
from dataclasses import replace

from wordstrata.core.constants import KeepPolicy, RunStatus
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress
from wordstrata.core.validation import validate_choice
from wordstrata.embedding.base import Learner
from wordstrata.embedding.registry import resolve_method
from wordstrata.graphstore import empty_runs, version_writer
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.provenance import Sources, TuningRecord, validate_message
from wordstrata.graphstore.references import validate_name
from wordstrata.graphstore.runs import RunRecord, find_run, get_run
from wordstrata.ingest.formats.corpus_source import CorpusInput, resolve_corpus
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.results.training import Run
from wordstrata.services.context import ServiceContext
from wordstrata.services.ingestion.source_recorder import record_sources
from wordstrata.services.training.plan import TrainingPlan
from wordstrata.services.training.planner import plan_resume, plan_run
from wordstrata.services.training.request import (
    TrainingRequest,
    classify_selection,
    validate_request,
)
from wordstrata.services.training.run_inputs import ModalitySelection
from wordstrata.services.training.run_names import advance_tag, is_replay, read_movable_tag
from wordstrata.services.training.run_record import inherit_provenance
from wordstrata.services.training.run_summary import summarise_run
from wordstrata.services.training.stored_loop import run_stored_loop
lazy from wordstrata.embedding.devices import resolve_device_type, validate_device_name
lazy from wordstrata.ingest.benchmarks.sources import BenchmarkSource


def train_run(
    context: ServiceContext,
    method: object,
    name: str,
    *,
    modalities: ModalitySelection | None,
    words: WordList | None,
    shuffle: str | Iterable[str],
    corpus: CorpusInput | None,
    visual: str | None,
    labels: BenchmarkSource | None,
    from_: str | None,
    add_words: WordList | None,
    seed: int | None,
    keep: str,
    device: str,
    encoding: str,
    update: bool = False,
    tag: str | None = None,
    message: str | None = None,
    sources: Sources | None = None,
    tuning: TuningRecord | None = None,
) -> Run:
    """Train a run and store its versions, unless an equal run of that name is stored.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    method, name, modalities, words, shuffle, corpus, visual, labels, from_, add_words, update, seed
        The definition of the run, as for `Workspace.train`.
    keep, device, encoding, tag, message
        As for `Workspace.train`.
    sources
        The sources to record in place of those of the arguments, if the caller has read them.
    tuning
        The search that chose the settings of `method`, if any.

    Returns
    -------
    Run
        The summary of the run. Its `changed` is False if nothing was trained.

    Raises
    ------
    InputError
        If an argument is invalid, or the method cannot train on the inputs.
    NotFoundError
        If the workspace, or a version or file that the run needs, does not exist.
    ConflictError
        If `name` belongs to a tag or to a different or unfinished run, `tag` to a run, or another
        process takes over the run or moves the tag.
    """
    validate_name(name, "run")
    if tag is not None:
        validate_name(tag, "tag")
        if tag == name:
            raise InputError(f"`tag` (--tag) must differ from `name` (--name), {name!r}.")
    message = validate_message(message)
    settings = resolve_method(method)
    validate_device_name(device)
    keep_policy = validate_choice("`keep` (--keep)", keep, KeepPolicy)
    request = TrainingRequest(
        name=name,
        modalities=modalities,
        words=words,
        shuffle=shuffle or None,
        corpus=None if corpus is None else resolve_corpus(corpus, encoding),
        visual=visual,
        labels=labels,
        from_=from_,
        add_words=add_words,
        update=update,
        seed=seed,
        encoding=encoding,
    )
    request = validate_request(settings, request)
    # Only a new text-only run reads nothing from the store, so only it may create the workspace.
    is_text_only = bool(request.corpus) and not (visual or from_)
    database = context.connection.get_database(create=is_text_only)
    tagged_ref = None if tag is None else read_movable_tag(database, tag)
    learner = None
    with record_sources(request.list_sources(), encoding) as get_sources:
        plan = plan_run(database, settings, request, context.progress)
        record = replace(plan.record, keep=keep_policy, tuning=tuning, message=message)
        existing_run = find_run(database, name)
        if not (existing_run and is_replay(database, existing_run, record)):
            # The learner is created before the run, so that rejected inputs leave the name free.
            if not plan.is_up_to_date:
                learner = _create_learner(plan, device, context.progress)
                record = replace(record, device=resolve_device_type(device))
            # `tune` passes the words that it selected, and not its own argument.
            if not (record.start or record.corpus or tuning):
                record = replace(record, word_selection=classify_selection(words))
            record = replace(record, sources=get_sources() if sources is None else sources)
            if existing_run:
                empty_runs.delete_empty_run(database, name)
            _store_run(database, record, plan, learner, context.progress)
    if tag is not None:
        advance_tag(database, tag, name, tagged_ref)
    return summarise_run(database, plan, changed=learner is not None, tag=tag)


def resume_run(
    context: ServiceContext,
    run: str,
    *,
    corpus: CorpusInput | None,
    device: str,
    encoding: str,
    method: object = None,
) -> Run:
    """Take over an interrupted run, and finish it from its last stored versions.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    run, corpus, device, encoding, method
        As for `Workspace.resume`.

    Returns
    -------
    Run
        The summary of the run. Its `changed` is False if the run was already complete.

    Raises
    ------
    InputError
        If an argument is invalid, or `corpus` is not the run's.
    NotFoundError
        If the run, or a version or file that it needs, does not exist.
    ConflictError
        If another process takes over the run.
    """
    validate_name(run, "run")
    validate_device_name(device)
    corpus_source = None if corpus is None else resolve_corpus(corpus, encoding)
    request = TrainingRequest(name=run, corpus=corpus_source)
    database = context.connection.get_database()
    plan = plan_resume(database, get_run(database, run), request, context.progress, method)
    is_unfinished = plan.record.status == RunStatus.RUNNING
    if is_unfinished:
        learner = _create_learner(plan, device, context.progress)
        record = version_writer.take_over_run(database, run)
        record = replace(record, device=resolve_device_type(device))
        run_stored_loop(database, record, learner, plan, context.progress)
    return summarise_run(database, plan, changed=is_unfinished)


def _store_run(
    database: Database,
    record: RunRecord,
    plan: TrainingPlan,
    learner: Learner | None,
    progress: Progress,
) -> None:
    """Create the run of `record`, and train it. Without a `learner`, it gets no version."""
    source_versions = [*plan.input_versions.values(), *plan.start_versions.values()]
    source_names = dict.fromkeys(version.run for version in source_versions)
    record = inherit_provenance(record, [get_run(database, name) for name in source_names])
    record = version_writer.begin_run(database, record, plan.input_versions, plan.start_versions)
    if learner:
        run_stored_loop(database, record, learner, plan, progress)
    else:
        empty_runs.complete_empty_run(database, record)


def _create_learner(plan: TrainingPlan, device: str, progress: Progress) -> Learner:
    with progress("Reading the inputs", None):
        return plan.create_learner(device)
