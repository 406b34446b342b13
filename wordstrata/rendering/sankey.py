"""The geometry of a Sankey diagram of the words that flow between two versions' communities."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

type FlowRecord = Mapping[str, Any]
"""A row of `Diff.flows`: `before`, `before_label`, `after`, `after_label` and `size`."""

# Lengths are in CSS pixels.
_TOTAL_NODE_HEIGHT = 420
_LABEL_HEIGHT = 15
_NODE_GAP = 4

_MAX_LINK_COUNT = 400


@dataclass(frozen=True)
class SankeyNode:
    """The bar of one community.

    Attributes
    ----------
    side
        "before" for the left column, or "after" for the right.
    community, label
        The community's id and label.
    word_count
        The number of its words in all flows, including those that have no band.
    y, height
        The top edge and the height of the bar.
    """

    side: str
    community: int
    label: str
    word_count: int
    y: float
    height: float


@dataclass(frozen=True)
class SankeyLink:
    """The band of one flow.

    Attributes
    ----------
    flow
        The record of the flow.
    before_y, after_y
        The centre line of the band, at its left and at its right end.
    width
        The thickness of the band.
    """

    flow: FlowRecord
    before_y: float
    after_y: float
    width: float


@dataclass(frozen=True)
class SankeyLayout:
    """A Sankey diagram with two columns.

    Attributes
    ----------
    nodes
        The left column and then the right, each from top to bottom.
    links
        The bands of the 400 largest flows, in the order of the flows.
    height
        The height of the taller column.
    """

    nodes: list[SankeyNode]
    links: list[SankeyLink]
    height: float


def compute_sankey_layout(flows: Sequence[FlowRecord]) -> SankeyLayout:
    """Lay out every community, and the largest flows between them.

    The earlier communities are sorted by size. Each later community is sorted by the position of
    its largest source.

    Parameters
    ----------
    flows
        The flows, in descending order of `size`.

    Returns
    -------
    SankeyLayout
        The vertical geometry of the bars and the bands.
    """
    scale = _TOTAL_NODE_HEIGHT / max(1, sum(flow["size"] for flow in flows))
    community_ranks = _rank_communities(flows)
    nodes, height = [], 0.0
    link_ys = {side: [0.0] * len(flows) for side in community_ranks}
    for side, opposite_side in (("before", "after"), ("after", "before")):
        opposite_ranks = [community_ranks[opposite_side][flow[opposite_side]] for flow in flows]
        flow_indices_by_community = defaultdict(list)
        for index, flow in enumerate(flows):
            flow_indices_by_community[flow[side]].append(index)
        slot_top = 0.0
        for community in community_ranks[side]:
            flow_indices = flow_indices_by_community[community]
            word_count = sum(flows[index]["size"] for index in flow_indices)
            label, node_height = flows[flow_indices[0]][f"{side}_label"], word_count * scale
            y = slot_top + max(0, _LABEL_HEIGHT - node_height) / 2
            nodes.append(SankeyNode(side, community, label, word_count, y, node_height))
            # Bands are stacked in the order of their other ends, which avoids crossings.
            for index in sorted(flow_indices, key=opposite_ranks.__getitem__):
                width = flows[index]["size"] * scale
                link_ys[side][index] = y + width / 2
                y += width
            slot_top += max(_LABEL_HEIGHT, node_height) + _NODE_GAP
        height = max(height, slot_top)
    links = [
        SankeyLink(flow, link_ys["before"][index], link_ys["after"][index], flow["size"] * scale)
        for index, flow in enumerate(flows[:_MAX_LINK_COUNT])
    ]
    return SankeyLayout(nodes, links, height)


def _rank_communities(flows: Sequence[FlowRecord]) -> dict[str, dict[int, int]]:
    """Return the vertical position of each community id of each side, in ascending order."""
    source_sizes: Counter[int] = Counter()
    for flow in flows:
        source_sizes[flow["before"]] += flow["size"]
    source_ranks = {source: rank for rank, (source, _) in enumerate(source_sizes.most_common())}
    target_ranks: dict[int, int] = {}
    for flow in flows:  # The first flow into a community is its largest.
        target_ranks.setdefault(flow["after"], source_ranks[flow["before"]])
    targets = sorted(target_ranks, key=target_ranks.__getitem__)
    return {"before": source_ranks, "after": {target: rank for rank, target in enumerate(targets)}}
