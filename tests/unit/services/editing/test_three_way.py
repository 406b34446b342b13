"""The three-way merge, against networkx and its algebraic properties."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.services.editing.three_way import (
    compute_base_state,
    find_merge_bases,
    merge_mappings,
)

STATES = st.dictionaries(st.sampled_from("abcd"), st.sampled_from([0.0, 1.0, "link", "cut"]))
# Both sides merged `left` and `right`.
CRISS_CROSS = {
    "root": [],
    "left": ["root"],
    "right": ["root"],
    "ours": ["left", "right"],
    "theirs": ["right", "left"],
}


@given(st.lists(st.lists(st.integers(0, 99), max_size=2), min_size=2, max_size=12))
def test_find_merge_bases_returns_common_ancestors_without_common_descendant(parent_draws):
    history = {
        index: {draw % index for draw in draws if index} for index, draws in enumerate(parent_draws)
    }
    graph, (*_, ours, theirs) = nx.DiGraph(history), history
    common = {ours, *nx.descendants(graph, ours)} & {theirs, *nx.descendants(graph, theirs)}
    expected = [index for index in sorted(common) if common.isdisjoint(nx.ancestors(graph, index))]
    assert find_merge_bases(history, [ours], [theirs]) == expected


@given(STATES, STATES, STATES)
def test_merge_mappings_applies_both_sets_of_changes(base, ours, theirs):
    our_changes, their_changes = (
        {key: side.get(key) for key in "abcd" if side.get(key) != base.get(key)}
        for side in (ours, theirs)
    )
    conflicts = {
        key for key, value in our_changes.items() if their_changes.get(key, value) != value
    }
    expected = {
        key: value
        for key, value in (base | our_changes | their_changes).items()
        if value is not None and key not in conflicts
    }
    for sides in (ours, theirs), (theirs, ours):
        merged, actual_conflicts = merge_mappings(base, *sides)
        assert (merged, set(actual_conflicts)) == (expected, conflicts)


@pytest.mark.parametrize(
    ("right", "ours", "theirs", "expected"),
    [
        ({}, {}, {"pair": "link"}, ({}, [])),
        ({"pair": "cut"}, {"pair": "link"}, {"pair": "cut"}, ({}, ["pair"])),
        ({"pair": "cut"}, {}, {"pair": "cut"}, ({}, ["pair"])),
        ({"pair": "cut"}, {"pair": "cut"}, {"pair": "cut"}, ({"pair": "cut"}, [])),
    ],
)
def test_compute_base_state_after_criss_cross_merges_the_bases(right, ours, theirs, expected):
    states = {"root": {}, "left": {"pair": "link"}, "right": right}
    bases = find_merge_bases(CRISS_CROSS, ["ours"], ["theirs"])
    assert bases == ["left", "right"]
    base_state = compute_base_state(CRISS_CROSS, bases, states.get)
    assert merge_mappings(base_state, ours, theirs) == expected
