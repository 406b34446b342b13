"""The lineage layout of the Runs view."""

import random

import networkx as nx
import pytest

from wordstrata.explorer.lineage_rows import build_lineage_rows


def build_log(parents_by_ref):
    """Return `versions_by_run`. A run whose name starts with "edit" is an edit."""
    versions_by_run = {}
    for ref, parents in parents_by_ref.items():
        run = ref.partition("/")[0]
        method = "edit" if run.startswith("edit") else "hmsge"
        row = {"ref": ref, "run": run, "method": method, "parents": parents}
        versions_by_run.setdefault(run, []).append(row)
    return versions_by_run


def test_build_lineage_rows_with_merge_has_two_lanes_and_one_row_per_run():
    parents_by_ref = {
        "input/text@0": [],
        "base/text@0": ["input/text@0"],
        "base/joint@0": ["base/text@0"],
        "unrelated/joint@0": ["base/joint@0"],
        "edit/joint@0": ["base/joint@0"],
        "edit2/joint@0": ["base/joint@0"],
        "edit/joint@1": ["edit/joint@0", "edit2/joint@0"],
    }
    rows = build_lineage_rows(build_log(parents_by_ref), "edit")
    assert [(row.name, row.lane, row.parent_lanes, row.passing_lanes) for row in rows] == [
        ("edit/joint@1", 0, [0, 1], []),
        ("edit2/joint@0", 1, [1], [0]),
        ("edit/joint@0", 0, [1], [1]),
        ("base", 1, [], []),
    ]
    assert [parent["ref"] for parent in rows[-1].parents] == ["input/text@0"]


def test_build_lineage_rows_with_years_of_updates_uses_one_lane():
    parents_by_ref = {f"n{day}/joint@0": [f"n{day - 1}/joint@0"] for day in range(2_000)}
    rows = build_lineage_rows(build_log(parents_by_ref), "n1999")
    assert [(row.name, row.lane) for row in rows] == [(f"n{day}", 0) for day in range(2_000)][::-1]


@pytest.mark.parametrize("seed", range(10))
def test_build_lineage_rows_for_random_merges_draws_exactly_the_parent_edges(seed):
    generator = random.Random(seed)
    refs = [f"edit{index}/joint@0" for index in range(25)]
    parents_by_ref = {
        ref: generator.sample(refs[:index], min(index, generator.randint(1, 2)))
        for index, ref in enumerate(refs)
    }
    rows = build_lineage_rows(build_log(parents_by_ref), "edit24")
    ancestors = nx.descendants(nx.DiGraph(parents_by_ref), refs[-1])
    assert {row.name for row in rows} == {refs[-1], *ancestors}
    for index, row in enumerate(rows):
        line_ends = [
            next(lower for lower in rows[index + 1 :] if lane not in lower.passing_lanes)
            for lane in row.parent_lanes
        ]
        assert [end.name for end in line_ends] == parents_by_ref[row.name]
        assert [end.lane for end in line_ends] == row.parent_lanes
