"""Summarise a graph's communities, and match them between versions."""

from dataclasses import dataclass, replace

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array, find_row_indices, normalize_rows
from wordstrata.core.records import Graph

_LABEL_WORD_COUNT = 3


@dataclass(frozen=True)
class Community:
    """The summary of one community.

    Attributes
    ----------
    id
        The community's id within its version.
    size
        The number of words.
    label
        The words nearest to `centre`, separated by commas.
    centre
        The normalised mean of the words' unit vectors.
    """

    id: int
    size: int
    label: str
    centre: list[float]


def summarise_communities(
    words: list[str], vectors: Float32Array, communities: Int64Array
) -> list[Community]:
    """Compute the size, label and centre of each community.

    Parameters
    ----------
    words
        The graph's words.
    vectors
        Shape (word_count, dimensions).
    communities
        The community id of each word.

    Returns
    -------
    list of Community
        In ascending order of id.
    """

    def summarise_community(community_id: int) -> Community:
        member_indices = np.flatnonzero(communities == community_id)
        unit_vectors = normalize_rows(vectors[member_indices])
        mean = unit_vectors.mean(0, keepdims=True)
        # The mean of opposite vectors is zero, and cannot be normalised.
        [centre] = normalize_rows(mean) if mean.any() else unit_vectors[:1]
        order = np.argsort(-(unit_vectors @ centre).round(6), kind="stable")
        label = ", ".join(words[index] for index in member_indices[order[:_LABEL_WORD_COUNT]])
        return Community(community_id, len(member_indices), label, centre.tolist())

    return [summarise_community(community_id) for community_id in np.unique(communities).tolist()]


def count_flows(before: Int64Array, after: Int64Array) -> dict[tuple[int, int], int]:
    """Count the words that each pair of an earlier and a later community has in common.

    Parameters
    ----------
    before, after
        The community ids of the same words in two versions.

    Returns
    -------
    dict
        The non-zero count of each (earlier id, later id), in descending order of count.
    """
    id_count = after.max(initial=0) + 1
    pair_codes, counts = np.unique(before * id_count + after, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return {divmod(int(pair_codes[index]), int(id_count)): int(counts[index]) for index in order}


def match_communities(before: Int64Array, after: Int64Array) -> dict[int, int]:
    """Match communities one to one, greedily by the number of words that they share.

    Parameters
    ----------
    before, after
        The community ids of the same words in two versions.

    Returns
    -------
    dict
        The later id of each earlier community that has a match.
    """
    matches: dict[int, int] = {}
    for earlier_id, later_id in count_flows(before, after):
        if earlier_id not in matches and later_id not in matches.values():
            matches[earlier_id] = later_id
    return matches


def renumber_communities(
    graph: Graph, parent_words: list[str], parent_communities: Int64Array
) -> Graph:
    """Give a graph's communities the ids of their matches in its parent version.

    Parameters
    ----------
    graph
        The graph to renumber.
    parent_words, parent_communities
        The parent version's words, and the community id of each.

    Returns
    -------
    Graph
        A copy, in which an unmatched community has an id above all of the parent's.
    """
    parent_indices = find_row_indices(parent_words, graph.words)
    is_shared = parent_indices >= 0
    matches = match_communities(
        parent_communities[parent_indices[is_shared]], graph.communities[is_shared]
    )
    new_ids = np.full(graph.communities.max() + 1, -1)
    new_ids[list(matches.values())] = list(matches)
    unmatched_ids = [old_id for old_id in np.unique(graph.communities) if new_ids[old_id] < 0]
    new_ids[unmatched_ids] = parent_communities.max() + 1 + np.arange(len(unmatched_ids))
    return replace(graph, communities=new_ids[graph.communities])
