"""The service behind `Workspace.merge`."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache, partial
from typing import Any, NamedTuple

from wordstrata.core.errors import ConflictError, InputError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.edit_records import EditCommand, EditRecord, read_graph_history
from wordstrata.graphstore.provenance import validate_message
from wordstrata.graphstore.references import resolve_reference, validate_name
from wordstrata.graphstore.runs import get_run
from wordstrata.graphstore.versions import Version
from wordstrata.results.training import Merged
from wordstrata.services.context import ServiceContext
from wordstrata.services.editing.editable_version import EditableVersion, EditState
from wordstrata.services.editing.publishing import EditPlan, retry_while_tag_moves, store_edit
from wordstrata.services.editing.three_way import (
    compute_base_state,
    find_merge_bases,
    merge_mappings,
)

_MAX_LISTED_CONFLICTS = 100


class _Subject(StrEnum):
    EDIT = "edit"
    WEIGHT = "weight"
    VECTORS = "vectors"


class _Key(NamedTuple):
    """One value that is merged: a pair's link or cut, an edge's weight, or all the vectors."""

    subject: _Subject
    pair: tuple[str, str]


type _Values = Mapping[_Key, Any]

_VECTORS_KEY = _Key(_Subject.VECTORS, ("", ""))


def merge_versions(
    context: ServiceContext,
    ref: str,
    ref2: str,
    *,
    tag: str,
    ours: bool,
    theirs: bool,
    message: str | None,
) -> Merged:
    """Store a version with the changes that two versions made since their common ancestor.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    ref, ref2, tag, ours, theirs, message
        As for `Workspace.merge`.

    Returns
    -------
    Merged
        The summary of the merge. Its `changed` is False if `tag` already had it.

    Raises
    ------
    InputError
        If an argument is invalid, the versions have no common ancestor, or no graph could satisfy
        the merged edits.
    NotFoundError
        If a version does not exist.
    ConflictError
        If the changes conflict and no side is preferred, or `tag` is taken.
    """
    validate_name(tag, "tag")
    if ours and theirs:
        raise InputError("Pass at most one of `ours` (--ours) and `theirs` (--theirs).")
    preferred_side = "ours" if ours else "theirs" if theirs else None
    message, database = validate_message(message), context.connection.get_database()
    attempt = partial(_attempt_merge, context, (ref, ref2), tag, preferred_side, message)
    return retry_while_tag_moves(database, tag, attempt)


def _attempt_merge(
    context: ServiceContext,
    refs: tuple[str, str],
    tag: str,
    preferred_side: str | None,
    message: str | None,
) -> Merged:
    database = context.connection.get_database()
    versions = [resolve_reference(database, ref) for ref in refs]
    if versions[0] == versions[1] and tag not in refs:
        raise InputError(
            f"`ref` and `ref2` are both {versions[0].ref}, so there is nothing to merge. To name "
            "that version, use `wordstrata tag`."
        )
    open_version = cache(partial(EditableVersion, database))
    bases, base_values = _read_bases(database, versions, open_version)
    sides = dict(zip(("ours", "theirs"), map(open_version, versions), strict=True))
    side_values = {name: _list_values(side) for name, side in sides.items()}
    values, conflicts = merge_mappings(base_values, *side_values.values())
    preferred_values = side_values[preferred_side or "ours"]
    values |= {key: preferred_values[key] for key in conflicts if key in preferred_values}

    # The version at a moving tag is the first parent, so that `tag~1` is its previous version.
    parents = list(sides.values())[:: -1 if tag == refs[1] else 1]
    source = next(parent for parent in parents if parent.origin_hash == values[_VECTORS_KEY])
    # Without the vectors, it is unknown which words and edges the result would have.
    is_undecided = _VECTORS_KEY in conflicts and not preferred_side
    omitted_keys = set() if is_undecided else _find_inapplicable_keys(values, source)
    conflicts = sorted({*conflicts, *omitted_keys})
    conflict_rows = [_describe_conflict(key, side_values, omitted_keys) for key in conflicts]
    if conflicts and not preferred_side:
        raise ConflictError(_format_conflicts(conflict_rows, versions, bases, source.version))
    values = {key: values[key] for key in values.keys() - omitted_keys}

    if tag in refs and bases == [parents[1].version]:
        del parents[1]  # The tag already has every change of the other side.
    record = EditRecord(
        kind=EditCommand.MERGE,
        parent_refs=[version.ref for version in versions],
        origin_hash=source.origin_hash,
        preferred_side=preferred_side if conflicts else None,
        conflict_count=len(conflicts),
    )
    plan = EditPlan(
        tag=tag,
        moves_tag=tag in refs,
        parents=parents,
        source=source,
        state=EditState(
            _select_pairs(values, _Subject.EDIT), _select_pairs(values, _Subject.WEIGHT)
        ),
        record=record,
        message=message,
    )
    version, changed = store_edit(database, plan, context.progress)
    changed_keys = dict(values.items() ^ _list_values(parents[0]).items()).keys() - {_VECTORS_KEY}
    return Merged(
        tag=tag,
        ref=version.ref,
        changed=changed,
        parent=parents[0].version.ref,
        parents=record.parent_refs,
        method=get_run(database, version.run).continuation_method,
        kind=EditCommand.MERGE.value,
        pairs=list(map(list, sorted({key.pair for key in changed_keys}))),
        edits=version.edit_count,
        user_weights=version.user_weight_count,
        ancestors=[base.ref for base in bases],
        vectors=source.version.ref,
        conflicts=conflict_rows,
    )


def _read_bases(
    database: Database, versions: list[Version], open_version: Callable[[Version], EditableVersion]
) -> tuple[list[Version], _Values]:
    """Return the nearest common ancestors of the two `versions`, and their combined values."""
    ours, theirs = versions
    if ours.graph != theirs.graph:
        raise InputError(
            f"`ref` and `ref2` must be versions of one graph, but {ours.ref} is of {ours.graph!r} "
            f"and {theirs.ref} of {theirs.graph!r}."
        )
    history = read_graph_history(database, ours.graph)
    if ours not in history or theirs not in history:
        raise ConflictError(f"{ours.ref} or {theirs.ref} was deleted by another process.")
    if not (bases := find_merge_bases(history, [ours], [theirs])):
        raise InputError(
            f"`ref` {ours.ref} and `ref2` {theirs.ref} have no common ancestor, so they cannot be "
            "merged. To copy edits between unrelated runs, pass their pairs to `wordstrata edge`."
        )
    return bases, compute_base_state(history, bases, lambda base: _list_values(open_version(base)))


def _list_values(version: EditableVersion) -> _Values:
    state = version.state
    return {
        _VECTORS_KEY: version.origin_hash,
        **{_Key(_Subject.EDIT, pair): kind for pair, kind in state.edits.items()},
        **{_Key(_Subject.WEIGHT, pair): weight for pair, weight in state.weights.items()},
    }


def _select_pairs(values: _Values, subject: _Subject) -> dict[tuple[str, str], Any]:
    return {key.pair: value for key, value in values.items() if key.subject == subject}


def _find_inapplicable_keys(values: _Values, source: EditableVersion) -> set[_Key]:
    """Return the edits of words, and the weights of edges, that `source` lacks."""
    words = set(source.reader.words)
    edited_pairs = _select_pairs(values, _Subject.EDIT)
    new_pairs = _select_pairs(values, _Subject.WEIGHT).keys() - source.state.weights.keys()
    absent_pairs = new_pairs - source.find_original_weights(new_pairs).keys()
    return {
        *(_Key(_Subject.EDIT, pair) for pair in edited_pairs if not words.issuperset(pair)),
        *(_Key(_Subject.WEIGHT, pair) for pair in absent_pairs),
    }


def _describe_conflict(
    key: _Key, side_values: Mapping[str, _Values], omitted_keys: set[_Key]
) -> dict[str, Any]:
    return {
        "subject": key.subject.value,
        "word": key.pair[0] or None,
        "word2": key.pair[1] or None,
        **{name: values.get(key) for name, values in side_values.items()},
        "omitted": key in omitted_keys,
    }


def _format_conflicts(
    rows: list[dict[str, Any]], versions: list[Version], bases: list[Version], source: Version
) -> str:
    def format_row(row: Mapping[str, Any]) -> str:
        if row["subject"] == _Subject.VECTORS:
            return "  all vectors: both sides were trained or ingested again"
        is_weight = row["subject"] == _Subject.WEIGHT
        ours, theirs = (
            "none" if value is None else f"weight {value:g}" if is_weight else value
            for value in (row["ours"], row["theirs"])
        )
        absence = f", but {source.ref} lacks {'the edge' if is_weight else 'a word'}"
        return (
            f"  {row['word']} {'->' if is_weight else 'and'} {row['word2']}: ours {ours}, theirs "
            f"{theirs}{absence * row['omitted']}"
        )

    rows = sorted(rows, key=lambda row: row["subject"] != _Subject.VECTORS)
    lines = list(map(format_row, rows[:_MAX_LISTED_CONFLICTS]))
    if omitted_count := len(rows) - len(lines):
        lines.append(f"  and {omitted_count:,} more, which `wordstrata diff` lists")
    heading = (
        f"Nothing was stored: {versions[0].ref} (ours) and {versions[1].ref} (theirs) have "
        f"{len(rows):,} conflict{'s' * (len(rows) > 1)} since "
        f"{' and '.join(base.ref for base in bases)}:"
    )
    advice = (
        "Pass `ours=True` (--ours) or `theirs=True` (--theirs) to take that side in every "
        "conflict, or edit one side until they agree."
    )
    return "\n".join([heading, *lines, advice])
