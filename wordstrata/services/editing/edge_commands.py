"""The services behind `Workspace.edge_link`, `edge_cut`, `edge_drop` and `edge_set`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wordstrata.core.constants import EditKind
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.edit_records import EditCommand, EditRecord, read_graph_history
from wordstrata.graphstore.provenance import Sources, validate_message
from wordstrata.graphstore.references import resolve_reference, validate_name
from wordstrata.graphstore.runs import get_run
from wordstrata.ingest.formats.word_pairs import (
    PairSource,
    WordPair,
    read_pairs,
    read_positional_pairs,
)
from wordstrata.ingest.formats.word_weights import (
    WeightedPairs,
    read_positional_weights,
    read_weights,
)
from wordstrata.results.training import Edited
from wordstrata.services.context import ServiceContext
from wordstrata.services.editing.editable_version import (
    EditableVersion,
    EditState,
    resolve_spellings,
    sort_pair,
)
from wordstrata.services.editing.publishing import EditPlan, retry_while_tag_moves, store_edit
from wordstrata.services.editing.three_way import find_ancestors
from wordstrata.services.ingestion.source_recorder import record_sources

_MAX_WEIGHT = 1e30  # A word's sum is still finite in float32.


def edit_edges(
    context: ServiceContext,
    kind: str,
    *words: str,
    at: str,
    tag: str,
    table: PairSource | None,
    query: str | None,
    parameters: Mapping[str, Any] | None,
    encoding: str,
    message: str | None,
) -> Edited:
    """Store a copy of a version with other links, cuts or weights.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    kind
        "link", "cut", "drop" or "set".
    table
        The argument `pairs`, or `weights` for "set".
    *words, at, tag, query, parameters, encoding, message
        As for `Workspace.edge_link`. Exactly one of `words`, `table` and `query` supplies the rows.

    Returns
    -------
    Edited
        The summary of the edit. Its `changed` is False if `tag` already had the same edit.

    Raises
    ------
    InputError
        If an argument is invalid, or no graph could satisfy the edits.
    NotFoundError
        If the version `at`, or a word in it, does not exist.
    ConflictError
        If `tag` is taken, and is not a tag or an edit that `at` names too.
    """
    command, message = EditCommand(kind), validate_message(message)
    validate_name(tag, "tag")
    if len(words) not in (0, 2) or bool(words) + (table is not None) + (query is not None) != 1:
        choices = "`weights` (--weights)" if kind == "set" else "two words, `pairs` (--pairs)"
        raise InputError(f"Pass exactly one of: {choices} or `query` (--query).")
    database = context.connection.get_database()
    resolve_reference(database, at)  # Before a large file is read.
    table_rows, sources = _read_table(command, table, encoding)

    def attempt_edit() -> Edited:
        parent = EditableVersion(database, resolve_reference(database, at))
        if query is not None:
            rows = _run_query(command, parent, query, parameters, moves_tag=at == tag)
        else:
            rows = table_rows or WeightedPairs(read_positional_pairs([words]))
        spelling_map = resolve_spellings(rows.pairs, parent.reader.words, parent.version.ref)
        pairs = [(spelling_map[word], spelling_map[other_word]) for word, other_word in rows.pairs]
        if command == EditCommand.SET:
            state = _set_weights(parent, pairs, rows.weights)
        else:
            pairs = list(map(sort_pair, pairs))
            state = _edit_pairs(command, parent, pairs, moves_tag=at == tag)
        record = EditRecord(
            kind=command,
            parent_refs=[parent.version.ref],
            origin_hash=parent.origin_hash,
            sources=sources,
        )
        plan = EditPlan(
            tag=tag,
            moves_tag=at == tag,
            parents=[parent],
            source=parent,
            state=state,
            record=record,
            message=message,
        )
        version, changed = store_edit(database, plan, context.progress)
        report = rows.create_role_report()
        return Edited(
            tag=tag,
            ref=version.ref,
            changed=changed,
            parent=parent.version.ref,
            parents=record.parent_refs,
            method=get_run(database, version.run).continuation_method,
            kind=command.value,
            pairs=list(map(list, dict.fromkeys(pairs))),
            edits=version.edit_count,
            user_weights=version.user_weight_count,
            ignored=rows.pairs.describe_ignored_columns(),
            roles=report.roles,
            first_row=report.first_row,
            matches={word: [stored] for word, stored in spelling_map.items() if word != stored},
        )

    return retry_while_tag_moves(database, tag, attempt_edit)


def _read_table(
    command: EditCommand, table: PairSource | None, encoding: str
) -> tuple[WeightedPairs | None, Sources]:
    if table is None:
        return None, {}
    has_weights = command == EditCommand.SET
    with record_sources({"weights" if has_weights else "pairs": [table]}, encoding) as get_sources:
        if has_weights:
            return read_weights(table, encoding), get_sources()
        return WeightedPairs(read_pairs(table, encoding)), get_sources()


def _run_query(
    command: EditCommand,
    parent: EditableVersion,
    query: str,
    parameters: Mapping[str, Any] | None,
    *,
    moves_tag: bool,
) -> WeightedPairs:
    query_parameters = {"version": parent.version.id, **(parameters or {})}
    result = parent.database.run_query(query, query_parameters, from_user=True)
    # When a drop is repeated at a tag, its query no longer finds the edits.
    is_replay = moves_tag and parent.record and parent.record.kind == command == EditCommand.DROP
    if not (result.rows or is_replay):
        raise InputError("There are no pairs of words: `query` (--query) returned no rows.")
    if command == EditCommand.SET:
        return read_positional_weights(result.rows, result.columns)
    return WeightedPairs(read_positional_pairs(result.rows, result.columns))


def _edit_pairs(
    command: EditCommand, parent: EditableVersion, pairs: list[WordPair], *, moves_tag: bool
) -> EditState:
    """Return the state after the sorted `pairs` are linked, cut or dropped."""
    state = parent.state
    if command != EditCommand.DROP:
        return replace(state, edits={**state.edits, **dict.fromkeys(pairs, EditKind(command))})
    dropped_pairs = set(pairs)
    unedited_pairs = dropped_pairs - state.pairs
    if unedited_pairs and moves_tag:
        unedited_pairs = _find_never_edited_pairs(parent, unedited_pairs)
    if unedited_pairs:
        listing = format_truncated_list([" and ".join(pair) for pair in sorted(unedited_pairs)])
        raise InputError(
            f"`at` (--at) {parent.version.ref} has no link, cut or user-set weight for {listing}. "
            f"`wordstrata query versions.edits -p at={parent.version.ref}` lists its edits. "
            "Nothing was stored."
        )
    return EditState(
        {pair: kind for pair, kind in state.edits.items() if pair not in dropped_pairs},
        {
            pair: item
            for pair, item in state.weights.items()
            if sort_pair(pair) not in dropped_pairs
        },
    )


def _find_never_edited_pairs(parent: EditableVersion, pairs: set[WordPair]) -> set[WordPair]:
    """Return the `pairs` that no ancestor carries. To drop any other again is a replay."""
    database = parent.database
    history = read_graph_history(database, parent.version.graph)
    for ancestor in sorted(find_ancestors(history, [parent.version]), key=lambda item: -item.id):
        if not (pairs := pairs - EditableVersion(database, ancestor).state.pairs):
            break
    return pairs


def _set_weights(parent: EditableVersion, pairs: list[WordPair], values: list[float]) -> EditState:
    """Return the state after the edge of each ordered pair gets its value as its weight."""
    version = parent.version
    weights: dict[WordPair, float] = {}
    for pair, value in zip(pairs, values, strict=True):
        if not 0 <= value <= _MAX_WEIGHT or (version.has_given_edges and not value):
            allowed = "above 0, in an ingested graph," if version.has_given_edges else "at least 0"
            raise InputError(
                f"`weights` (--weights) gives {_format_edge(pair)} the weight {value:g}. A weight "
                f"must be {allowed} and at most {_MAX_WEIGHT:g}. Nothing was stored."
            )
        if weights.setdefault(pair, value) != value:
            raise InputError(
                f"`weights` (--weights) gives {_format_edge(pair)} both {weights[pair]:g} and "
                f"{value:g}. Keep one row for each edge. Nothing was stored."
            )
    originals = parent.find_original_weights(weights)
    if absent_pairs := [pair for pair in weights if pair not in originals]:
        raise _create_absent_edge_error(parent, absent_pairs)
    if not version.has_given_edges:
        rounded_values = np.array(list(weights.values()), np.float32).tolist()
        weights = dict(zip(weights, rounded_values, strict=True))
    # An exported table has many unchanged rows, which must not conflict in a merge.
    user_weights = {**parent.state.weights, **weights}
    return replace(
        parent.state,
        weights={pair: item for pair, item in user_weights.items() if item != originals.get(pair)},
    )


def _create_absent_edge_error(parent: EditableVersion, pairs: list[WordPair]) -> InputError:
    listing = format_truncated_list(list(map(_format_edge, pairs)))
    reversed_edges = parent.find_original_weights([(target, source) for source, target in pairs])
    hint = (
        f" An edge goes from `word` to `word2`, and {_format_edge(min(reversed_edges))} is stored."
        if reversed_edges
        else ""
    )
    return InputError(
        f"`weights` (--weights) can only name stored edges, but {parent.version.ref} lacks "
        f"{listing}.{hint} To make words neighbours, use `wordstrata edge link`; for a graph of "
        "your own, use `wordstrata ingest --graph`. Nothing was stored."
    )


def _format_edge(pair: WordPair) -> str:
    return " -> ".join(pair)
