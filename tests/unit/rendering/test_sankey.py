"""The geometry of the Sankey diagram."""

from wordstrata.rendering.sankey import compute_sankey_layout


def test_compute_sankey_layout_stacks_links_within_their_nodes():
    flows = [
        {"before": before, "before_label": "", "after": after, "after_label": "", "size": size}
        for before, after, size in [(5, 8, 3), (4, 7, 2), (5, 7, 1)]
    ]
    layout = compute_sankey_layout(flows)
    assert [(node.side, node.community, node.y, node.height) for node in layout.nodes] == [
        ("before", 5, 0, 280),
        ("before", 4, 284, 140),
        ("after", 8, 0, 210),
        ("after", 7, 214, 210),
    ]
    assert [(link.before_y, link.after_y, link.width) for link in layout.links] == [
        (105, 105, 210),
        (354, 354, 140),
        (245, 249, 70),
    ]
    assert layout.height == 428


def test_compute_sankey_layout_with_over_400_flows_counts_all_words():
    labels = {"before_label": "", "after_label": ""}
    flows = [
        {"before": before, "after": after, "size": 30 - after, **labels}
        for after in range(25)
        for before in range(25)
    ]
    layout = compute_sankey_layout(flows)
    assert [node.word_count for node in layout.nodes] == [450] * 25 + [*range(750, 125, -25)]
    assert [link.flow for link in layout.links] == flows[:400]
