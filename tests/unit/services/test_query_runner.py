"""The parts of `QueryRunner` that need no database."""

import pytest

from wordstrata import InputError, NotFoundError, Workspace
from wordstrata.services.neighbour_search import find_neighbours


@pytest.fixture
def query_runner(tmp_path):
    """A runner for a workspace that does not exist."""
    return Workspace(tmp_path / "absent").query_runner


def test_run_named_query_without_name_lists_queries_without_connecting(query_runner):
    assert "neighbours.top" in query_runner.run_named_query().get_column("name")


def test_run_cypher_without_workspace_raises_and_creates_nothing(query_runner, tmp_path):
    with pytest.raises(NotFoundError, match="no workspace"):
        query_runner.run_cypher("RETURN 1")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("k", [0, 2.5, "3", None])
def test_find_neighbours_with_invalid_k_raises(query_runner, k):
    with pytest.raises(InputError, match=f"k must be an integer .* not {k!r}"):
        find_neighbours(query_runner, "owl", "base", k)


@pytest.mark.parametrize(
    ("word", "at", "options", "message"),
    [
        (None, "base", {}, "exactly one of"),
        ("owl", "base", {"text": "a bird"}, "exactly one of"),
        ("owl", None, {}, "`at` .* must name a version"),
        ("owl", "base", {"modality": "text"}, "`modality` .* applies only"),
        (None, "base", {"text": "a bird", "own_space": True}, "`own_space` .* applies only"),
        (None, "base", {"vector": [1, 0], "encoder": "model"}, "`encoder` .* applies only"),
    ],
)
def test_find_neighbours_with_conflicting_arguments_raises(
    query_runner, word, at, options, message
):
    with pytest.raises(InputError, match=message):
        find_neighbours(query_runner, word, at, 10, **options)
