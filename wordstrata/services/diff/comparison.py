"""Compare two graphs, whether they are stored versions or in memory."""

from dataclasses import dataclass

import pandas as pd

from wordstrata.evaluation.edge_changes import find_edge_positions
from wordstrata.evaluation.neighbour_change import find_column_positions
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.results.diff import Diff
from wordstrata.services.diff.aligned_version import AlignedVersion
from wordstrata.services.diff.community_changes import compute_community_changes
from wordstrata.services.diff.scope import DiffScope, VersionVocabulary, select_diff_scope
from wordstrata.services.diff.weight_changes import list_given_weight_changes


@dataclass(frozen=True)
class _EdgeCounts:
    """The number of directed edges in both versions, in the earlier and in the later."""

    kept: int
    before: int
    after: int

    @property
    def overlap(self) -> float:
        """The Dice coefficient of the two edge sets."""
        return 2 * self.kept / max(1, self.before + self.after)


def align_graphs(
    before: VersionReader,
    after: VersionReader,
    *,
    word: str | None,
    words: list[str] | None,
    min_count: int | None = None,
) -> tuple[DiffScope, AlignedVersion, AlignedVersion]:
    """Select the words of a diff, and index both graphs by the shared ones.

    Parameters
    ----------
    before, after
        The graphs.
    word, words, min_count
        As for `select_diff_scope`, whose errors this raises.

    Returns
    -------
    scope : DiffScope
        The words to compare and to report.
    before, after : AlignedVersion
        The graphs.
    """
    scope = select_diff_scope(
        _read_vocabulary(before),
        _read_vocabulary(after),
        word=word,
        words=words,
        min_count=min_count,
    )
    earlier, later = (
        AlignedVersion.from_reader(reader, scope.shared_words) for reader in (before, after)
    )
    return scope, earlier, later


def build_diff(
    scope: DiffScope, before: AlignedVersion, after: AlignedVersion, word_changes: pd.DataFrame
) -> Diff:
    """Count the edges and compare the communities of two graphs.

    Parameters
    ----------
    scope, before, after
        The result of `align_graphs`.
    word_changes
        The rows of the reported words.

    Returns
    -------
    Diff
        The differences, without edits, user-set weights, noise or a note.
    """
    kept_count, lost_count, gained_count = (
        sum(map(len, word_changes[name].to_numpy())) for name in ("kept", "lost", "gained")
    )
    shared_counts = _EdgeCounts(kept_count, kept_count + lost_count, kept_count + gained_count)
    edge_counts = _count_edges(scope, before, after, shared_counts)
    community_events, flows = compute_community_changes(scope, before, after)
    return Diff(
        before=before.version.ref,
        after=after.version.ref,
        edges_added=edge_counts.after - edge_counts.kept,
        edges_removed=edge_counts.before - edge_counts.kept,
        edges_kept=edge_counts.kept,
        overlap=edge_counts.overlap,
        shared_overlap=shared_counts.overlap,
        noise_overlap=None,
        words=word_changes,
        words_added=scope.added_words,
        words_removed=scope.removed_words,
        communities=community_events,
        flows=flows,
        weights_changed=list_given_weight_changes(scope, before, after),
        matches=scope.matches,
        missing=scope.missing_words,
        note=None,
    )


def _read_vocabulary(reader: VersionReader) -> VersionVocabulary:
    counts = reader.read_counts()
    count_by_word = {} if counts is None else dict(zip(reader.words, counts.tolist(), strict=True))
    return VersionVocabulary(reader.version.ref, reader.words, count_by_word)


def _count_edges(
    scope: DiffScope, before: AlignedVersion, after: AlignedVersion, shared_counts: _EdgeCounts
) -> _EdgeCounts:
    """Count the stored edges if both whole graphs are exact, or else the compared neighbours."""
    has_exact_edges = all(
        aligned.version.edge_count and aligned.version.recall is None for aligned in (before, after)
    )
    if not has_exact_edges or scope.has_word_list or scope.has_rare_words:
        return _EdgeCounts(
            shared_counts.kept,
            shared_counts.before + before.count_outgoing_edges(scope.removed_words),
            shared_counts.after + after.count_outgoing_edges(scope.added_words),
        )
    if before.version.has_given_edges or after.version.has_given_edges:
        is_kept = find_edge_positions(after.shared_edges, before.shared_edges) >= 0
    else:
        positions = find_column_positions(after.stored_neighbours, before.stored_neighbours)
        is_kept = (positions >= 0) & (after.stored_neighbours >= 0)
    return _EdgeCounts(int(is_kept.sum()), before.version.edge_count, after.version.edge_count)
