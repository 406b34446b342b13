"""Store a source or an increment as a version of `input/<modality>`, with its word attributes."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from wordstrata.core.communities import renumber_communities
from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.progress import Progress
from wordstrata.core.records import VersionContent
from wordstrata.graphstore.attributes import (
    AttributeChanges,
    AttributeUpdate,
    preview_attribute_update,
)
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.input_versions import ModalityUpdate, get_next_iteration, lock_modality
from wordstrata.graphstore.lookups import read_isolated_words
from wordstrata.graphstore.provenance import IngestStep, validate_message
from wordstrata.graphstore.references import get_head_versions, validate_name
from wordstrata.graphstore.tags import check_tag_assignable
from wordstrata.graphstore.version_reader import DamagedVersionError
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.io.memory import convert_memory_error
from wordstrata.ingest.limits import validate_dimensions
from wordstrata.ingest.result import ReadResult
from wordstrata.results.ingestion import Ingested
from wordstrata.services.context import ServiceContext
from wordstrata.services.ingestion.attributes import (
    build_attribute_update,
    count_attribute_values,
    match_stored_spellings,
    read_vocabularies,
)
from wordstrata.services.ingestion.increment_plan import plan_increment
from wordstrata.services.ingestion.ingest_plan import IngestPlan, NewVersion, plan_ingest
from wordstrata.services.ingestion.ingest_request import (
    IngestInput,
    IngestRequest,
    read_input,
    resolve_request,
)
from wordstrata.services.ingestion.ingest_step import build_ingest_steps, list_recorded_arguments
from wordstrata.services.ingestion.join_report import build_join_report
from wordstrata.services.ingestion.modality_history import ModalityHistory
from wordstrata.services.ingestion.source_recorder import record_sources
lazy from wordstrata.embedding.devices import validate_device_name
lazy from wordstrata.embedding.graph_builder import build_input_graph, build_stored_edges


def ingest_modality(
    context: ServiceContext, modality: str | None, request: IngestRequest
) -> Ingested:
    """Read per-word features or an increment, and store the result unless a version has it.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    modality
        The modality's name.
    request
        The other arguments of `Workspace.ingest`.

    Returns
    -------
    Ingested
        The summary of what was stored, or with `dry_run` of what would be.

    Raises
    ------
    InputError
        If an argument is invalid, or the source cannot be read or added.
    ConflictError
        If the source would overwrite stored content without `replace` or `update`, or `tag` is
        taken.
    NotFoundError
        If the modality does not exist, and the increment has no word with which to create it.
    """
    if modality is None:
        raise InputError("`modality` (--modality) is required.")
    validate_name(modality, "modality")
    validate_device_name(request.device)
    if request.tag is not None:
        validate_name(request.tag, "tag")
    request = resolve_request(replace(request, message=validate_message(request.message)))
    read_options = request.source.build_read_options(request.device, context.progress)
    arguments = {} if request.dry_run else list_recorded_arguments(request)
    with ExitStack() as stack:
        get_sources = stack.enter_context(record_sources(arguments, request.source.encoding))
        ingest_input = read_input(context, request, read_options)

        def get_steps(plan: IngestPlan, history: ModalityHistory | None) -> list[IngestStep]:
            source = ingest_input.source
            return build_ingest_steps(request, read_options, source, get_sources(), plan, history)

        # An increment without words cannot create a modality, so it creates no workspace.
        creates_store = bool(ingest_input.source) and not request.dry_run
        database = context.connection.get_database_for_write(dry_run=not creates_store)
        if database and not request.dry_run:
            with context.progress(f"Locking {modality}", None):
                stack.enter_context(lock_modality(database, modality))
        return _store_modality(
            database, modality, request, ingest_input, get_steps, context.progress
        )


@convert_memory_error("store the modality")
def _store_modality(
    database: Database | None,
    name: str,
    request: IngestRequest,
    ingest_input: IngestInput,
    get_steps: Callable[[IngestPlan, ModalityHistory | None], list[IngestStep]],
    progress: Progress,
) -> Ingested:
    """Plan and apply the ingest. `database` is None if there is no workspace to write to."""
    head_versions = get_head_versions(database, INPUT_RUN) if database else {}
    old_head, tag, source = head_versions.pop(name, None), request.tag, ingest_input.source
    history = ModalityHistory.from_store(database, old_head, tag) if database and old_head else None
    plan = _create_plan(name, request, ingest_input, history)
    target = plan.target
    if isinstance(target, NewVersion):
        modality = target.content.modality
        ref = f"{INPUT_RUN}/{name}@{get_next_iteration(history.provenances if history else ())}"
        word_count, dimensions = modality.vectors.shape
        edge_count, head_words = len(modality.given_edges or ()), modality.words
        isolated_words = {name: modality.find_isolated_words()}
    else:
        assert history
        ref, word_count, dimensions = target.ref, target.word_count, target.dimensions
        edge_count = target.edge_count
        head_reader = history.open_reader(target if plan.moves_head else history.head)
        head_words, isolated_words = head_reader.words, {name: head_reader.isolated_words}
    validate_dimensions(f"The modality {name!r}", dimensions)
    other_vocabularies = read_vocabularies(database, head_versions) if database else {}

    attribute_changes = AttributeChanges()
    if database:
        for other_name, other_head in head_versions.items():
            isolated_words[other_name] = read_isolated_words(database, other_head)
        attribute_update = _build_attribute_update(source, other_vocabularies, request)
        # Conflicts are reported before the slow steps. The write transaction checks again.
        if tag:
            check_tag_assignable(database, tag, None if isinstance(target, NewVersion) else ref)
        if source and source.attributes:
            attribute_changes = preview_attribute_update(database, attribute_update)
        if not request.dry_run:
            update = ModalityUpdate(database, name, old_head, tag, attribute_update)
            if isinstance(target, NewVersion):
                version, attribute_changes = _publish_new_version(
                    target, update, history, partial(get_steps, plan, history), request, progress
                )
                ref, edge_count = version.ref, version.edge_count
            elif plan.moves_head:
                attribute_changes = update.set_head_version(target)
            elif tag or attribute_changes.values:
                attribute_changes = update.annotate_version(target)

    return Ingested(
        modality=name,
        ref=ref,
        changed=plan.moves_head,
        created=isinstance(target, NewVersion),
        head=old_head.ref if old_head and not plan.moves_head else ref,
        previous=old_head.ref if old_head else None,
        dry_run=request.dry_run,
        words=word_count,
        dimensions=dimensions,
        edges=edge_count,
        attributes=count_attribute_values(source.attributes if source else {}),
        attributes_kept=dict(attribute_changes.kept_words),
        join=build_join_report(name, head_words, other_vocabularies, isolated_words),
        **vars(plan.changes),
        **vars(plan.report),
    )


def _create_plan(
    name: str, request: IngestRequest, ingest_input: IngestInput, history: ModalityHistory | None
) -> IngestPlan:
    if ingest_input.source and not request.is_increment:
        return plan_ingest(ingest_input.source, history, replace=request.replace)
    if ingest_input.source or history:
        return plan_increment(ingest_input, request, history)
    causes = "".join(f"{item['item']} " for item in ingest_input.skipped)
    raise NotFoundError(
        f"{causes}There is no modality {name!r} to change. Check `modality` (--modality), or "
        "ingest its first words."
    )


def _build_attribute_update(
    source: ReadResult | None, vocabularies: Mapping[str, list[str]], request: IngestRequest
) -> AttributeUpdate:
    if not (source and source.attributes):
        return build_attribute_update({}, {}, replace=False)
    spelling_map = match_stored_spellings(source.modality.words, vocabularies.values())
    return build_attribute_update(source.attributes, spelling_map, replace=request.overwrites)


def _publish_new_version(
    new_version: NewVersion,
    update: ModalityUpdate,
    history: ModalityHistory | None,
    get_steps: Callable[[], list[IngestStep]],
    request: IngestRequest,
    progress: Progress,
) -> tuple[Version, AttributeChanges]:
    modality = new_version.content.modality
    word_count = len(modality.words)
    with progress("Finding communities", None):
        graph = build_input_graph(modality)
        if history:
            with suppress(DamagedVersionError):  # A damaged head must not prevent its replacement.
                head_reader = history.head_reader
                graph = renumber_communities(graph, head_reader.words, head_reader.communities)
    with progress("Hashing the source", None):
        steps = get_steps()

    with (
        progress(f"Storing {update.modality}", 2 * word_count) as advance,
        ThreadPoolExecutor(1) as pool,
    ):
        content = VersionContent(graph, details=new_version.content.details)
        get_edges = pool.submit(build_stored_edges, modality, request.device).result
        return update.publish_version(
            content, get_edges, new_version.provenance, steps, request.message, advance
        )
