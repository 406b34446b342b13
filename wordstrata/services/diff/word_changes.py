"""Tabulate how the neighbours of each word differ between two versions."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array
from wordstrata.core.garbage_collection import pause_garbage_collection
from wordstrata.evaluation.edge_changes import EdgeChanges, compare_edge_lists
from wordstrata.evaluation.neighbour_change import NeighbourComparison, compare_neighbourhoods
from wordstrata.services.diff.aligned_version import AlignedVersion
from wordstrata.services.diff.scope import DiffScope


def compute_word_changes(
    scope: DiffScope, before: AlignedVersion, after: AlignedVersion
) -> pd.DataFrame:
    """Read and compare the reported words, and return the result of `tabulate_word_changes`."""
    edge_changes = compute_edge_changes(before, after, scope.query_indices)
    return tabulate_word_changes(scope, before, after, edge_changes, {})


def compute_edge_changes(
    before: AlignedVersion, after: AlignedVersion, query_indices: Int64Array
) -> EdgeChanges:
    """Read and match the edges of the shared words at `query_indices`."""
    if before.version.has_given_edges or after.version.has_given_edges:
        earlier, later = (side.read_shared_edges(query_indices) for side in (before, after))
        return compare_edge_lists(earlier, later, query_indices)
    comparison = compare_versions(before, after, query_indices)
    return EdgeChanges.from_comparison(comparison, query_indices)


def compare_versions(
    before: AlignedVersion, after: AlignedVersion, query_indices: Int64Array
) -> NeighbourComparison:
    """Read and compare the neighbourhoods of the shared words at `query_indices`."""
    k = max(0, min(before.neighbour_count, after.neighbour_count, len(after.row_indices) - 1))
    with ThreadPoolExecutor(2) as pool:
        pair = list(
            pool.map(lambda side: side.read_neighbourhoods(query_indices, k), (before, after))
        )
    return compare_neighbourhoods(pair, (before.version.recall, after.version.recall))


@pause_garbage_collection()
def tabulate_word_changes(
    scope: DiffScope,
    before: AlignedVersion,
    after: AlignedVersion,
    edge_changes: EdgeChanges,
    noise_columns: Mapping[str, NDArray[Any]],
) -> pd.DataFrame:
    """Build the rows of `Diff.words`, which are those of the query `versions.diff`.

    Parameters
    ----------
    scope
        The words to report.
    before, after
        The compared versions.
    edge_changes
        The edges of the words to report.
    noise_columns
        Further columns, with one value for each shared word.

    Returns
    -------
    DataFrame
        One row per reported word, by descending `change`.
    """
    query_indices, word_array = scope.query_indices, np.array(scope.shared_words, object)
    columns = {
        "word": word_array[query_indices],
        "change": edge_changes.changes,
        **_compare_neighbour_lists(word_array, edge_changes),
        "inferred": (before.inferred | after.inferred)[query_indices],
        "community_before": before.communities[query_indices],
        "community_after": after.communities[query_indices],
        **{name: values[query_indices] for name, values in noise_columns.items()},
    }
    word_changes = pd.DataFrame(columns).sort_values("change", ascending=False, kind="stable")
    return word_changes.reset_index(drop=True)


def _compare_neighbour_lists(
    word_array: NDArray[np.object_], edge_changes: EdgeChanges
) -> dict[str, Any]:
    """Return the columns `gained`, `lost`, `kept` and `reranked`."""
    before, after, row_count = edge_changes.before, edge_changes.after, len(edge_changes.changes)
    is_kept = after.other_ranks > 0
    is_reranked = is_kept & (after.other_ranks != after.ranks)
    rank_changes = [
        {"word": word, "before": rank_before, "after": rank_after}
        for word, rank_before, rank_after in zip(
            word_array[after.targets[is_reranked]],
            after.other_ranks[is_reranked].tolist(),
            after.ranks[is_reranked].tolist(),
            strict=True,
        )
    ]
    columns = {
        name: _split_by_row(
            word_array[edges.targets[mask]].tolist(), edges.query_rows[mask], row_count
        )
        for name, edges, mask in (
            ("gained", after, ~is_kept),
            ("lost", before, before.other_ranks == 0),
            ("kept", after, is_kept),
        )
    }
    columns["reranked"] = _split_by_row(rank_changes, after.query_rows[is_reranked], row_count)
    return columns


def _split_by_row(values: list[Any], rows: Int64Array, row_count: int) -> pd.Series[Any]:
    """Group `values` into `row_count` lists, by their ascending `rows`."""
    offsets = [0, *np.bincount(rows, minlength=row_count).cumsum().tolist()]
    return pd.Series([values[start:stop] for start, stop in pairwise(offsets)], dtype=object)
