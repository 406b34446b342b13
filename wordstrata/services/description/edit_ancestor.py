"""Read what one version of an edit changed in its parent."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from wordstrata.core.errors import NotFoundError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.edit_records import EditCommand, EditRecord
from wordstrata.graphstore.references import find_version
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.versions import Version, read_version_properties
from wordstrata.ingest.formats.word_pairs import WordPair
from wordstrata.services.editing.editable_version import EditableVersion, EditState


@dataclass(frozen=True, kw_only=True, eq=False)
class EditAncestor:
    """One version of an edit.

    Attributes
    ----------
    run, version, record
        The edit, the version, and how that was made.
    parents
        The versions of `record.parent_refs`, except those that were deleted.
    state
        All its edits and user-set weights.
    pairs
        The pairs that it linked, cut or dropped, other than those that already were.
    weights
        The weight of each edge that `edge set` changed.
    environments
        The release and the device that stored it, in a list. Both are None before format 7.
    """

    run: RunRecord
    version: Version
    record: EditRecord
    parents: list[Version]
    state: EditState
    pairs: list[WordPair]
    weights: Mapping[WordPair, float]
    environments: list[tuple[str | None, str | None]]

    @property
    def deleted_refs(self) -> list[str]:
        """The references of its parents that no longer exist."""
        existing_refs = [parent.ref for parent in self.parents]
        return [ref for ref in self.record.parent_refs if ref not in existing_refs]


def read_edit_ancestor(database: Database, run: RunRecord, version: Version) -> EditAncestor:
    """Read `version`, which is of the edit `run`, and compare it with its parent."""
    properties = read_version_properties(database, version)
    record, state = EditRecord.from_properties(properties), EditableVersion(database, version).state
    parent_refs = record.parent_refs if record else [str(run.start_ref)]
    parents = []
    for ref in parent_refs:
        with suppress(NotFoundError):
            # A newer version only reuses the reference of a parent that was deleted.
            if (parent := find_version(database, ref)) and parent.id < version.id:
                parents.append(parent)
    edited = EditableVersion(database, parents[0]) if parents else None
    inherited = edited.state if edited else EditState({}, {})
    pairs = [pair for pair, kind in state.edits.items() if inherited.edits.get(pair) != kind]
    # Before format 8, an edit has one version, which links or cuts.
    record = record or EditRecord(
        kind=EditCommand(state.edits[next(iter(pairs or state.edits))]),
        parent_refs=parent_refs,
        origin_hash=version.hash,
        sources=run.sources,
    )
    weights = dict(state.weights.items() - inherited.weights.items())
    if record.kind == EditCommand.DROP:
        pairs = sorted(inherited.pairs - state.pairs)
    elif record.kind == EditCommand.SET and edited and inherited.weights:
        user_weights = edited.reader.read_user_weights()
        reset_pairs = user_weights.keys() - state.weights.keys()
        weights |= {pair: user_weights[pair].original for pair in reset_pairs}
    return EditAncestor(
        run=run,
        version=version,
        record=record,
        parents=parents,
        state=state,
        pairs=pairs,
        weights=dict(sorted(weights.items())),
        environments=[(properties.get("software"), properties.get("device"))],
    )
