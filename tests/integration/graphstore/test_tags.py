"""Users' tags, and the namespace that they share with runs."""

import pytest

from wordstrata import HMSGE, ConflictError, NotFoundError
from wordstrata.graphstore.tags import check_name_available


def test_tag_moves_but_cannot_take_a_runs_name(workspace_with_inputs, neo4j_server):
    workspace = workspace_with_inputs
    workspace.train(HMSGE(dimensions=4, iterations=1), "base")
    assert workspace.tag("base/visual~1", "v1").previous is None
    moved = workspace.tag("base", "v1")
    assert (moved.previous, moved.ref) == ("base/visual@0", "base/joint@1")
    for action, message in (
        (lambda: workspace.tag("base~1", "base"), "'base' is the name of a run"),
        (lambda: workspace.untag("base"), "delete base"),
        (lambda: workspace.delete("v1"), "untag v1"),
        (lambda: workspace.train(HMSGE(), "v1"), "'v1' is taken"),
        (lambda: check_name_available(neo4j_server.database, "base"), "'base' is taken"),
    ):
        with pytest.raises(ConflictError, match=message):
            action()
    assert workspace.untag("v1").previous == "base/joint@1"
    with pytest.raises(NotFoundError, match="There is no v1"):
        workspace.neighbours("w01", "v1")
    check_name_available(neo4j_server.database, "v1")
