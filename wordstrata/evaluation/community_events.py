"""Classify the flows of words between two versions' communities as splits, merges and trades."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from wordstrata.core.arrays import Int64Array
from wordstrata.core.communities import count_flows, match_communities


def find_community_events(before: Int64Array, after: Int64Array) -> Iterator[tuple[str, int, int]]:
    """Find the flows that are part of a split, a merge or a trade.

    A community split if it supplied the majority of the words of two or more later communities.
    Communities merged if each sent the majority of its words to the same later one. Any other flow
    is a trade, unless it joins a pair of `match_communities`.

    Parameters
    ----------
    before, after
        The community id of each shared word, in the earlier and in the later version.

    Yields
    ------
    event, source, target : tuple
        "split", "merged" or "traded", in that order, with the earlier and the later community id.
    """
    flow_sizes = count_flows(before, after)
    source_sizes, target_sizes = np.bincount(before), np.bincount(after)
    target_majority_flows = [
        (source, target)
        for (source, target), size in flow_sizes.items()
        if 2 * size > target_sizes[target]
    ]
    source_majority_flows = [
        (source, target)
        for (source, target), size in flow_sizes.items()
        if 2 * size > source_sizes[source]
    ]
    split_flows = _select_flows_with_shared_end(target_majority_flows, end_index=0)
    merge_flows = _select_flows_with_shared_end(source_majority_flows, end_index=1)
    classified_flows = {*split_flows, *merge_flows, *match_communities(before, after).items()}
    trade_flows = [flow for flow in flow_sizes if flow not in classified_flows]
    for event, flows in (("split", split_flows), ("merged", merge_flows), ("traded", trade_flows)):
        yield from ((event, source, target) for source, target in flows)


def _select_flows_with_shared_end(
    flows: list[tuple[int, int]], end_index: int
) -> list[tuple[int, int]]:
    """Return the flows that share their source (0) or target (1) with another, sorted by it."""
    flow_counts = Counter(flow[end_index] for flow in flows)
    selected_flows = [flow for flow in flows if flow_counts[flow[end_index]] > 1]
    return sorted(selected_flows, key=itemgetter(end_index))
