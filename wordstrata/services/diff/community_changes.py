"""Tabulate how words move between the communities of two versions."""

import pandas as pd

from wordstrata.core.query_result import QueryResult
from wordstrata.evaluation.community_events import find_community_events
from wordstrata.services.diff.aligned_version import AlignedVersion
from wordstrata.services.diff.scope import DiffScope

_FLOW_COLUMNS = ["before", "before_label", "after", "after_label", "size"]


def compute_community_changes(
    scope: DiffScope, before: AlignedVersion, after: AlignedVersion
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Group the reported words by their communities in both versions.

    Parameters
    ----------
    scope
        The words to report. Events are detected on all of its shared words.
    before, after
        The compared versions.

    Returns
    -------
    events : DataFrame
        The flows that are part of a split, merge or trade, with their `event` and `words`.
    flows : DataFrame
        Every pair of communities that has reported words in common, by descending `size`.
    """
    communities_before, communities_after = before.communities, after.communities
    words_by_flow: dict[tuple[int, int], list[str]] = {}
    for index, source, target in zip(
        scope.query_indices.tolist(),
        communities_before[scope.query_indices].tolist(),
        communities_after[scope.query_indices].tolist(),
        strict=True,
    ):
        words_by_flow.setdefault((source, target), []).append(scope.shared_words[index])

    labels_before = before.reader.read_community_labels()
    labels_after = after.reader.read_community_labels()
    sorted_flows = sorted(words_by_flow.items(), key=lambda item: (-len(item[1]), item[0]))
    row_by_flow = {
        (source, target): [source, labels_before[source], target, labels_after[target], len(words)]
        for (source, target), words in sorted_flows
    }
    event_rows = [
        [event, *row_by_flow[source, target], words_by_flow[source, target]]
        for event, source, target in find_community_events(communities_before, communities_after)
        if (source, target) in words_by_flow
    ]
    return (
        QueryResult(["event", *_FLOW_COLUMNS, "words"], event_rows).to_dataframe(),
        QueryResult(_FLOW_COLUMNS, list(row_by_flow.values())).to_dataframe(),
    )
