"""The versions that a map's slider plays, and how far each word changed between two versions."""

from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import BoolArray, Float64Array, Int64Array
from wordstrata.evaluation.edge_changes import MatchedEdges
from wordstrata.explorer.map_cache import cache_across_requests
from wordstrata.explorer.map_layout import MAX_MAP_WORDS, read_map_graph
from wordstrata.explorer.request_context import RequestContext
from wordstrata.explorer.run_steps import list_run_steps, select_step_index
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import find_version_by_hash, resolve_reference
from wordstrata.graphstore.runs import get_run, read_start_refs
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.diff.comparison import align_graphs
from wordstrata.services.diff.word_changes import compute_edge_changes


@dataclass(frozen=True)
class Timeline:
    """The stored versions of one graph of a run, from the version at which it starts.

    Attributes
    ----------
    run
        The run's name.
    refs
        The exact references, oldest first.
    """

    run: str
    refs: list[str]


@dataclass(frozen=True, eq=False)
class ChangedEdges:
    """The edges that only one of two versions has, by source and then by rank.

    Attributes
    ----------
    sources, targets
        The rows, in the later version, of each edge's word and of its neighbour.
    """

    sources: Int64Array
    targets: Int64Array

    def list_targets(self, row: int) -> list[int]:
        """Return the targets of the edges from `row`, nearest first."""
        start, stop = np.searchsorted(self.sources, [row, row + 1])
        return [int(target) for target in self.targets[start:stop]]

    def count_targets(self, source_mask: BoolArray, max_count: int) -> dict[int, int]:
        """Return the edge counts of the `max_count` commonest targets of the masked sources."""
        rows, counts = np.unique(self.targets[source_mask[self.sources]], return_counts=True)
        order = np.argsort(-counts, kind="stable")[:max_count]
        return dict(zip(rows[order].tolist(), counts[order].tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Movement:
    """The part of a diff that a map shows, by the rows of the later version.

    Attributes
    ----------
    changes
        The diff's `change`, or NaN for a word that the earlier version lacks.
    gained, lost
        The edges of the diff's columns with these names.
    """

    changes: Float64Array
    gained: ChangedEdges
    lost: ChangedEdges

    def rank_communities(self, communities: Int64Array, max_count: int) -> dict[int, float]:
        """Return the `max_count` highest positive means of `changes`, by community id."""
        is_compared = ~np.isnan(self.changes)
        community_ids = communities[is_compared]
        totals = np.bincount(community_ids, self.changes[is_compared])
        means = totals / np.bincount(community_ids).clip(1)
        order = np.argsort(-means, kind="stable")[:max_count].tolist()
        return {community: float(means[community]) for community in order if means[community] > 0}


def resolve_mapped_version(context: RequestContext) -> Version:
    """Return the version in the argument `at`, or else the last one of the run's `step`."""
    if "step" not in context.arguments or context.selected_version:
        return context.resolve_version("at")
    steps = list_run_steps(context, get_run(context.database, context.run))
    step_refs = steps[select_step_index(context, steps)].ref_by_graph.values()
    refs = [ref for ref in _list_stored_refs(context) if ref in step_refs]
    return resolve_reference(context.database, refs[-1]) if refs else context.resolve_version("at")


def find_timeline(context: RequestContext, version: Version) -> Timeline:
    """Find the timeline that contains a version.

    Parameters
    ----------
    context
        The request's context.
    version
        The version.

    Returns
    -------
    Timeline
        That of the argument `run`, if the run starts from `version` and changes its graph.
        Otherwise that of the version's own run.
    """
    if (run := context.arguments.get("run")) != version.run and run in context.versions_by_run:
        timeline = _read_timeline(context, run, version.graph)
        if version.ref in timeline.refs[:-1]:
            return timeline
    return _read_timeline(context, version.run, version.graph)


@cache_across_requests(16)
def compute_movement(database: Database, before: Version, after: Version) -> Movement:
    """Return the changes of the words of `after` since `before`, as `diff` computes them."""
    scope, earlier, later = align_graphs(
        read_map_graph(database, before).reader
        if before.word_count <= MAX_MAP_WORDS
        else VersionReader.open(database, before),
        read_map_graph(database, after).reader,
        word=None,
        words=None,
    )
    edge_changes = compute_edge_changes(earlier, later, scope.query_indices)
    rows = later.row_indices
    changes = np.full(after.word_count, np.nan)
    changes[rows] = edge_changes.changes
    gained, lost = (
        _select_unmatched_edges(edges, rows) for edges in (edge_changes.after, edge_changes.before)
    )
    return Movement(changes, gained, lost)


def _select_unmatched_edges(edges: MatchedEdges, rows: Int64Array) -> ChangedEdges:
    """Return the `edges` that the other version lacks. `rows` has the row of each shared word."""
    is_unmatched = edges.other_ranks == 0
    return ChangedEdges(rows[edges.query_rows[is_unmatched]], rows[edges.targets[is_unmatched]])


def _list_stored_refs(context: RequestContext) -> list[str]:
    return [row["ref"] for rows in context.versions_by_run.values() for row in rows]


def _read_timeline(context: RequestContext, run_name: str, graph_name: str) -> Timeline:
    run = get_run(context.database, run_name)
    start_ref = read_start_refs(context.database, run_name).get(graph_name)
    if not start_ref and (run_input := run.inputs.get(graph_name)):
        start = find_version_by_hash(context.database, run_input.ref, run_input.hash)
        start_ref = start.ref if start else None
    refs = [row["ref"] for row in context.versions_by_run[run_name] if row["graph"] == graph_name]
    return Timeline(run_name, [start_ref, *refs] if start_ref else refs)
