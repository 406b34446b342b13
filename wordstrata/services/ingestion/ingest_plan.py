"""Decide whether an ingest creates a version, moves the modality's head, or changes nothing.

Only `replace` moves the head to an earlier version. `increment_plan` plans the increments.
"""

import dataclasses
from dataclasses import dataclass, field

from wordstrata.core.errors import ConflictError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.input_versions import InputProvenance
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.result import ReadResult
from wordstrata.services.ingestion.merge import WordChanges, find_mismatched_features
from wordstrata.services.ingestion.modality_history import ModalityHistory
from wordstrata.services.ingestion.model_identity import format_prompt_hint, has_other_fingerprint


@dataclass(frozen=True)
class NewVersion:
    """A version that an ingest is to create.

    Attributes
    ----------
    content
        Its words, vectors and details. After an increment, they include those of the head.
    provenance
        Its model and feature names.
    """

    content: ReadResult
    provenance: InputProvenance


@dataclass(frozen=True)
class IngestPlan:
    """The effect of an ingest on its modality.

    Attributes
    ----------
    target
        The version to create, or the stored version that already has the content.
    report
        The reader's report, with anything that is not stored in `skipped`.
    moves_head
        Whether `input/<modality>` is to point to another version.
    changes
        The words that an increment changes.
    """

    target: NewVersion | Version
    report: IngestReport
    moves_head: bool = True
    changes: WordChanges = field(default_factory=WordChanges)


def plan_ingest(
    source: ReadResult, history: ModalityHistory | None, *, replace: bool
) -> IngestPlan:
    """Compare the whole content of a modality with its stored versions.

    Parameters
    ----------
    source
        The content that was read.
    history
        The stored versions, or None for a new modality.
    replace
        Whether the source may replace the head.

    Returns
    -------
    IngestPlan
        The plan. Nothing is written.

    Raises
    ------
    ConflictError
        If the source would overwrite stored content, and `replace` is False.
    """
    provenance = build_provenance(source)
    if not history:
        return IngestPlan(NewVersion(source, provenance), source.report)
    if replace:
        return plan_head_move(source, provenance, history, min_iteration=0)
    if version := next(history.find_equal_versions(source), None):
        return plan_replay(source, provenance, history, version)
    if version := history.find_rounded_version(source):
        return plan_replay(source, provenance, history, version, counts_rounding=True)
    # The version of a replayed source may have been pruned after an increment.
    if history.has_pruned_versions and (
        history.contains_source(history.head, source)
        or (
            history.is_same_space(history.head, source)
            and source.modality.compute_hash() in history.ancestor_hashes
        )
    ):
        return plan_replay(source, provenance, history, history.head)
    raise _create_conflict_error(source, history)


def build_provenance(source: ReadResult) -> InputProvenance:
    """Return the provenance of a version that has only the content of `source`."""
    report = source.report
    return InputProvenance(
        model=report.model,
        features=source.feature_names,
        model_fingerprint=report.fingerprint,
        model_prompt=report.prompt,
        model_revision=report.revision,
    )


def plan_head_move(
    content: ReadResult, provenance: InputProvenance, history: ModalityHistory, min_iteration: int
) -> IngestPlan:
    """Plan to move the head to a version with the given content and metadata.

    Parameters
    ----------
    content, provenance
        What the head is to have.
    history
        The stored versions.
    min_iteration
        The earliest stored version that may be reused.

    Returns
    -------
    IngestPlan
        The plan, which creates a version if no intact one can be reused.
    """
    fingerprint = provenance.model_fingerprint
    for version in history.find_equal_versions(content, min_iteration):
        if (
            not has_other_fingerprint(history.provenances[version], fingerprint)
            and history.is_intact(version)
            and not history.find_metadata_changes(version, content, provenance)
        ):
            return IngestPlan(version, content.report, moves_head=version != history.head)
    return IngestPlan(NewVersion(content, provenance), content.report)


def plan_replay(
    source: ReadResult,
    provenance: InputProvenance,
    history: ModalityHistory,
    version: Version,
    *,
    counts_rounding: bool = False,
) -> IngestPlan:
    """Plan to keep the head, because a source was ingested before.

    Parameters
    ----------
    source, provenance
        The source, and the provenance that a new version of it would have.
    history
        The stored versions.
    version
        The version that holds the source.
    counts_rounding
        Whether to count the vectors that differ from those of `version` by rounding.

    Returns
    -------
    IngestPlan
        The plan. It reports as skipped the metadata that only `replace` would store.
    """
    reason = f"it differs from {version.ref}, and `replace` (--replace) was not passed"
    skipped_items = [
        {"item": change, "reason": reason}
        for change in history.find_metadata_changes(version, source, provenance)
    ]
    report = dataclasses.replace(source.report, skipped=[*source.report.skipped, *skipped_items])
    rounded_count = history.count_rounded_words(version, source) if counts_rounding else 0
    changes = WordChanges(rounded=rounded_count or 0)
    return IngestPlan(version, report, moves_head=False, changes=changes)


def _create_conflict_error(source: ReadResult, history: ModalityHistory) -> ConflictError:
    head, head_provenance = history.head, history.provenances[history.head]
    difference = "other words or vectors"
    if mismatched_names := find_mismatched_features(source, head_provenance):
        listing = format_truncated_list(mismatched_names)
        difference = f"other feature names (only one of the two has {listing})"
    elif has_other_fingerprint(head_provenance, source.report.fingerprint):
        difference = "the vectors of another model or prompt"
    return ConflictError(
        f"The modality {head.graph!r} is already stored as {head.ref}, with {difference}."
        f"{format_prompt_hint(source, head_provenance)} Pass `replace` (--replace) to store the "
        "source as a new version, `add` (--add) to add its new words, or `update` (--update) to "
        "also overwrite stored ones, or choose another `modality` (--modality)."
    )
