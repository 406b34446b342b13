"""Publish a version of an edit, and move its tag to it by a compare-and-set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wordstrata.core.constants import INGEST_METHOD
from wordstrata.core.errors import ConflictError
from wordstrata.core.progress import Advance
from wordstrata.core.records import VersionContent
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.drafts import create_drafts, fill_drafts
from wordstrata.graphstore.reclamation import abandon_drafts, delete_abandoned_drafts
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.tags import read_tagged_ref
from wordstrata.graphstore.version_writer import build_version, create_run, publish_version
from wordstrata.graphstore.versions import Version, encode_problems, read_version_properties


@dataclass(frozen=True, kw_only=True)
class EditTarget:
    """The position in the history at which an edited version is published.

    Attributes
    ----------
    run
        The run that holds it. It is created unless it already holds the first parent.
    parents
        The version that was edited, or the two that were merged.
    moved_tag
        The tag that points to the first parent, and moves to the new version, if any.
    input_versions, start_versions
        For a new run, as in `begin_run`.
    """

    run: RunRecord
    parents: Sequence[Version]
    moved_tag: str | None
    input_versions: Mapping[str, Version] = field(default_factory=dict)
    start_versions: Mapping[str, Version] = field(default_factory=dict)

    @property
    def iteration(self) -> int:
        """The iteration of the new version, which is 0 in a new run."""
        return self.parents[0].iteration + 1 if self.parents[0].run == self.run.name else 0


def publish_edit(
    database: Database,
    target: EditTarget,
    content: VersionContent,
    source: Version,
    properties: Mapping[str, Any],
    advance: Advance,
) -> Version:
    """Store a version of an edit. The version, its tags and any new run appear atomically.

    Parameters
    ----------
    database
        The store.
    target
        The version's run, parents and tag.
    content
        The edited content. Its `metrics` are not stored, because they describe a training step.
    source
        The parent whose vectors `content` has.
    properties
        Further properties of the version, such as its message.
    advance
        Receives amounts that add up to twice the number of words.

    Returns
    -------
    Version
        The new version.

    Raises
    ------
    ConflictError
        If the name of a new run is taken, the tag was moved, or a needed version was deleted.
    """
    run, graph_name = target.run, source.graph
    properties = {**run.to_version_properties(), **properties}
    if run.training_method == INGEST_METHOD:
        # An edit of an input keeps the provenance of its vectors, such as `model` and `features`.
        properties = {
            name: value
            for name, value in read_version_properties(database, source).items()
            if not name.endswith("_hash")
        } | properties
    with create_drafts(database, run.name, [graph_name]) as draft_ids:
        fill_drafts(database, draft_ids, {graph_name: content}, advance)
        version = build_version(
            draft_ids[graph_name], run.name, graph_name, target.iteration, content.graph
        )
        abandoned_ids = database.execute_locked_write(
            lambda transaction: _publish_draft(transaction, target, version, properties)
        )
    if abandoned_ids:
        delete_abandoned_drafts(database, draft_ids=abandoned_ids)
    return version


def _publish_draft(
    transaction: Transaction, target: EditTarget, version: Version, properties: Mapping[str, Any]
) -> list[int]:
    """Publish `version`, and return the ids of the run's other drafts, which it abandons."""
    run, parents = target.run, list(target.parents)
    for parent in parents:
        if not transaction.run_statement(
            "read_version_properties", ref=parent.ref, version_id=parent.id
        ):
            raise ConflictError(f"{parent.ref} was deleted by another process.")
    tags = list(dict.fromkeys(filter(None, [target.moved_tag, run.name])))
    for tag in tags:
        is_moved = tag == target.moved_tag or target.iteration > 0
        if is_moved and read_tagged_ref(transaction, tag) != parents[0].ref:
            raise ConflictError(f"Another process moved {tag!r} from {parents[0].ref}.")
    if target.iteration:
        run_properties = {"steps": target.iteration + 1, "modified": encode_problems(run.modified)}
        transaction.run_statement("update_run", name=run.name, properties=run_properties)
    else:
        create_run(transaction, run, target.input_versions, target.start_versions)
    publish_version(transaction, version, parents, properties)
    for parent in parents[1:]:
        transaction.run_statement("mark_merged_parent", ref=version.ref, parent_ref=parent.ref)
    for tag in tags:
        transaction.run_statement("set_tag", name=tag, ref=version.ref)
    # Those drafts are of interrupted calls, or of concurrent ones that can no longer be published.
    # Abandoning them any earlier would let two writers stop each other indefinitely.
    return abandon_drafts(transaction, run=run.name)
