"""Plan an increment: an ingest that adds, updates or removes some words of a modality's head."""

import logging
from dataclasses import replace

from wordstrata.core.errors import ConflictError, InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.input_versions import InputProvenance
from wordstrata.graphstore.verification import list_problems, log_problems
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.result import ReadResult
from wordstrata.services.ingestion.ingest_plan import (
    IngestPlan,
    NewVersion,
    build_provenance,
    plan_head_move,
    plan_replay,
)
from wordstrata.services.ingestion.ingest_request import IngestInput, IngestRequest
from wordstrata.services.ingestion.merge import WordChanges, merge_source, read_stored_modality
from wordstrata.services.ingestion.modality_history import ModalityHistory, hash_words
from wordstrata.services.ingestion.removal import drop_words, match_removed_words

_logger = logging.getLogger(__name__)


def plan_increment(
    increment: IngestInput, request: IngestRequest, history: ModalityHistory | None
) -> IngestPlan:
    """Compare an increment with the stored versions of its modality.

    Parameters
    ----------
    increment
        The words to add or update, and those to remove.
    request
        The arguments of the ingest.
    history
        The stored versions. None for a new modality, which needs a source.

    Returns
    -------
    IngestPlan
        The plan. Nothing is written.

    Raises
    ------
    ConflictError
        If the source would overwrite a stored vector, and `request` does not allow that.
    InputError
        If the source is not in the vector space of the head, or the removal is ambiguous or
        leaves no word.
    """
    source = increment.source
    if not history:
        assert source
        provenance = replace(
            build_provenance(source), added_words_hash=hash_words(source.modality.words)
        )
        changes = WordChanges(added=source.modality.words)
        return IngestPlan(NewVersion(source, provenance), source.report, changes=changes)
    listed_words, removal_report = list[str](), IngestReport()
    if increment.removal:
        listed_words, removal_report = match_removed_words(
            increment.removal,
            history.head_reader.words,
            history.removed_words,
            source.modality.words if source else (),
        )
    plan = _plan_changes(source, listed_words, request, history)
    report = replace(
        plan.report,
        matches=plan.report.matches | removal_report.matches,
        missing=[*plan.report.missing, *removal_report.missing],
        skipped=[*plan.report.skipped, *increment.skipped],
    )
    return replace(plan, report=report)


def _plan_changes(
    source: ReadResult | None,
    listed_words: list[str],
    request: IngestRequest,
    history: ModalityHistory,
) -> IngestPlan:
    removed_words = sorted(set(listed_words).intersection(history.head_reader.words))
    if version := _find_tagged_result(source, listed_words, request, history):
        return _plan_no_change(source, history, version)
    if not source:
        if not removed_words:
            return _plan_no_change(None, history, history.head)
        return _plan_new_head(None, removed_words, request, history)
    if version := _find_earlier_result(source, request, history):
        plan = _plan_no_change(source, history, version)
        if not removed_words:
            return plan
        removal_plan = _plan_new_head(None, removed_words, request, history)
        changes = replace(plan.changes, removed=removed_words)
        return replace(removal_plan, report=plan.report, changes=changes)
    try:
        return _plan_new_head(source, removed_words, request, history)
    except ConflictError, InputError:
        # A replay must succeed even if a later `replace` made the head incompatible with it.
        if not removed_words and (version := history.find_add_result(source)):
            return _plan_no_change(source, history, version)
        raise


def _find_tagged_result(
    source: ReadResult | None,
    listed_words: list[str],
    request: IngestRequest,
    history: ModalityHistory,
) -> Version | None:
    """Return the version of the requested tag, if it precedes the head and has the increment."""
    version = history.tagged_version
    if (
        not version
        or version not in history.provenances
        or version.iteration >= history.head.iteration
        or request.replace
        or (source and not history.contains_source(version, source))
    ):
        return None
    tagged_words = history.open_reader(version).words if listed_words else ()
    return version if set(listed_words).isdisjoint(tagged_words) else None


def _find_earlier_result(
    source: ReadResult, request: IngestRequest, history: ModalityHistory
) -> Version | None:
    """Return the version to report if the source is not to be applied, or else None."""
    head = history.head
    if history.contains_source(head, source):
        if request.overwrites and history.find_metadata_changes(head, source, InputProvenance()):
            return None
        return history.find_add_result(source) or head
    if request.overwrites or history.tag:
        return None
    # A replayed `add` must not undo the increments that followed it.
    version = history.find_add_result(source)
    if version and version.hash in history.ancestor_hashes:
        return version
    content_hash = source.modality.compute_hash()
    is_replay = any(
        step.options.get("add") and step.content_hash == content_hash for step in history.head_steps
    )
    return head if is_replay and history.is_same_space(head, source) else None


def _plan_no_change(
    source: ReadResult | None, history: ModalityHistory, version: Version
) -> IngestPlan:
    """Keep the head, and report the source's words that it lacks."""
    if not source:
        return IngestPlan(version, IngestReport(), moves_head=False)
    # An increment never changes the head's feature names or column order, or its model's name.
    plan = plan_replay(source, InputProvenance(), history, version, counts_rounding=True)
    absent_words = sorted(set(source.modality.words).difference(history.head_reader.words))
    if history.tag or not absent_words:
        return plan
    reason = "they were removed after this source was added; `update` (--update) adds them again"
    _logger.warning("Skipped %s, as %s.", format_truncated_list(absent_words), reason)
    skipped = [*plan.report.skipped, *({"item": word, "reason": reason} for word in absent_words)]
    return replace(plan, report=replace(plan.report, skipped=skipped))


def _plan_new_head(
    source: ReadResult | None,
    removed_words: list[str],
    request: IngestRequest,
    history: ModalityHistory,
) -> IngestPlan:
    """Apply the increment to the head in memory, and plan to move the head to the result."""
    head, reader = history.head, history.head_reader
    provenance = history.provenances[head]
    if source:
        content, changes = merge_source(source, reader, provenance, overwrite=request.overwrites)
        # merge_source has validated the source's model, so its fingerprint holds for all the words.
        if source.report.fingerprint and not provenance.model_fingerprint:
            provenance = build_provenance(source)
    else:
        modality, details = read_stored_modality(reader), reader.read_details()
        content = ReadResult(modality, IngestReport(), provenance.features, details=details)
        changes = WordChanges()
    if removed_words:
        content = drop_words(content, removed_words, f"{head.run}/{head.graph}")
    problems = list_problems([reader])
    log_problems(problems)
    provenance = replace(
        provenance,
        features=content.feature_names,
        added_words_hash=hash_words(source.modality.words) if source else None,
        modified=tuple(problems),
    )
    min_iteration = 0 if request.replace else head.iteration + 1
    plan = plan_head_move(content, provenance, history, min_iteration)
    return replace(plan, changes=replace(changes, removed=removed_words))
