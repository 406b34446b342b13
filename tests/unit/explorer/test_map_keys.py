"""The keys of the Map view."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.explorer.map_keys import MAX_CATEGORY_COUNT, build_change_key, build_value_key


def tabulate_entries(key):
    return [(entry.label, entry.rows.tolist()) for entry in key.entries]


@pytest.mark.parametrize(
    ("values", "expected_entries"),
    [
        ([2, None, 0.5, math.inf, 2], [("2", [0, 4]), ("0.5", [2]), ("no value", [1, 3])]),
        ([*range(13), 123_456], [("12 to 123456", [12, 13]), ("10 to 11", [10, 11])]),
        (["b", "a", None, "b"], [("b", [0, 3]), ("a", [1]), ("no value", [2])]),
        ([True, False, True], [("True", [0, 2]), ("False", [1])]),
        ([1, "a"], [("1", [0]), ("a", [1])]),
        ([["a", "b", "a"], ["b"], []], [("b", [0, 1]), ("a", [0]), ("no value", [2])]),
        ([None, math.nan], [("no value", [0, 1])]),
    ],
)
def test_build_value_key_groups_rows(values, expected_entries):
    entries = tabulate_entries(build_value_key("name", values))
    assert entries[: len(expected_entries)] == expected_entries


@given(st.lists(st.none() | st.floats(-1e9, 1e9) | st.integers(0, 3), min_size=1))
def test_build_value_key_with_numbers_partitions_rows_in_descending_order(values):
    key = build_value_key("name", values)
    assert sorted(row for entry in key.entries for row in entry.rows) == list(range(len(values)))
    assert len({entry.colour for entry in key.entries}) == len(key.entries)
    bins = [key.scores[entry.rows] for entry in key.entries if entry.id != "missing"]
    assert all(higher.min() > lower.max() for higher, lower in pairwise(bins))


def test_build_value_key_with_many_categories_joins_the_rarest():
    values = [f"v{index:03}" for index in range(MAX_CATEGORY_COUNT + 2)]
    key = build_value_key("name", values)
    assert tabulate_entries(key)[-1] == ("2 rarer values", [len(values) - 2, len(values) - 1])
    assert [entry.z_index for entry in key.entries[25:29]] == [0, 0, -1, -1]


def test_assign_entries_with_several_values_prefers_selected_then_commonest():
    key = build_value_key("name", [["a", "b"], ["b"]])
    assert key.assign_entries(None).tolist() == [0, 0]
    assert key.assign_entries("value:a").tolist() == [1, 0]


def test_build_change_key_separates_unchanged_and_new_words():
    key = build_change_key(np.array([0, 1e-6, 0.05, 0.11, 1, np.nan]), "new")
    assert tabulate_entries(key) == [
        ("0.5 to 1", [4]),
        ("0.1 to 0.2", [3]),
        ("0 to 0.05", [1, 2]),
        ("unchanged", [0]),
        ("new", [5]),
    ]
    assert all(upper.z_index > lower.z_index for upper, lower in pairwise(key.entries))
