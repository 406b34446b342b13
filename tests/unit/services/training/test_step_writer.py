"""The parents of a trained version."""

import pytest

from support.training import make_version
from wordstrata.services.training.step_writer import select_parent_versions


@pytest.mark.parametrize(
    ("graph_name", "trained_graphs", "expected_refs"),
    [
        ("text", [], ["input/text@0"]),
        ("text", ["text", "visual"], ["base/text@0"]),
        ("joint", [], ["input/text@0", "input/visual@0"]),
        ("joint", ["text", "visual"], ["base/text@0", "base/visual@0"]),
        ("joint", ["text", "visual", "joint"], ["base/joint@0"]),
    ],
)
def test_select_parent_versions_prefers_same_graph(graph_name, trained_graphs, expected_refs):
    head_versions = {name: make_version("base", name) for name in trained_graphs}
    input_versions = {name: make_version("input", name) for name in ("text", "visual")}
    parents = select_parent_versions(graph_name, head_versions, input_versions)
    assert [parent.ref for parent in parents] == expected_refs
