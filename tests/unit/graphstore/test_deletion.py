"""The selection of versions to delete or prune, as a pure function of the inventory."""

import pytest

from wordstrata.core.constants import EDIT_METHOD, INGEST_METHOD, RunStatus
from wordstrata.core.errors import ConflictError, NotFoundError
from wordstrata.graphstore.deletion import DeletionPlan, plan_deletion, plan_pruning
from wordstrata.graphstore.inventory import Inventory, VersionEntry, VersionGroup


def make_versions(run, graphs, iteration_count):
    return [
        VersionEntry(f"{run}/{graph}@{iteration}", graph, iteration)
        for iteration in range(iteration_count)
        for graph in graphs
    ]


def make_modality(version_count):
    versions = make_versions("input", ["text"], version_count)
    return VersionGroup("input/text", INGEST_METHOD, RunStatus.COMPLETE, versions)


def make_run(name, *, graphs=("joint",), method="hmsge", status=RunStatus.COMPLETE, **refs):
    """Return a run with iterations 0 and 1 of each of `graphs`."""
    return VersionGroup(name, method, status, make_versions(name, graphs, 2), **refs)


def make_inventory(*groups, **tags):
    """Return an inventory in which each graph's tag points to its newest version."""
    heads = {ref.partition("@")[0]: ref for group in groups for ref in group.refs}
    run_tags = {tag.removesuffix("/joint"): ref for tag, ref in heads.items()}
    return Inventory({group.name: group for group in groups}, heads | run_tags | tags)


def test_plan_pruning_without_keep_deletes_all_but_the_heads():
    inventory = make_inventory(make_modality(2), make_run("base", graphs=["text", "joint"]))
    expected_refs = ["input/text@0", "base/text@0", "base/joint@0"]
    assert plan_pruning(inventory, [], keep=None) == DeletionPlan([], expected_refs, [], [])


@pytest.mark.parametrize(
    ("patterns", "expected_refs"),
    [
        (["nightly-*"], ["nightly-1/joint@0"]),
        (["input/*", "base"], ["input/text@0", "base/joint@0"]),
        (["Base", "other-*"], []),
    ],
)
def test_plan_pruning_with_patterns_deletes_only_from_matches(patterns, expected_refs):
    inventory = make_inventory(make_modality(2), make_run("base"), make_run("nightly-1"))
    assert plan_pruning(inventory, patterns, keep=None).versions == expected_refs


@pytest.mark.parametrize("keep", [None, 0])
def test_plan_pruning_retains_edits_and_unfinished_runs(keep):
    inventory = make_inventory(
        make_run("fixed", method=EDIT_METHOD), make_run("interrupted", status=RunStatus.RUNNING)
    )
    assert plan_pruning(inventory, [], keep=keep) == DeletionPlan([], [], [], [])


def test_plan_pruning_retains_tagged_version_with_its_siblings():
    inventory = make_inventory(
        make_run("base", graphs=["text", "visual", "joint"]), v1="base/visual@0"
    )
    assert plan_pruning(inventory, [], keep=None).versions == ["base/joint@0"]


@pytest.mark.parametrize(
    ("keep", "expected_runs"), [(0, ["c", "a", "b"]), (2, ["c"]), (3, []), (9, [])]
)
def test_plan_pruning_with_keep_deletes_oldest_runs_completely(keep, expected_runs):
    plan = plan_pruning(make_inventory(*map(make_run, "cab")), [], keep=keep)
    assert plan.runs == expected_runs
    assert plan.versions == [ref for name in expected_runs for ref in make_run(name).refs]


def test_plan_pruning_with_keep_reduces_tagged_old_run_to_its_head():
    inventory = make_inventory(make_run("old"), make_run("new"), v1="old/joint@1")
    assert plan_pruning(inventory, [], keep=1) == DeletionPlan([], ["old/joint@0"], [], [])


def test_plan_pruning_retains_dependencies_of_remaining_runs_only():
    inventory = make_inventory(
        make_modality(3),
        make_run("old", dependency_refs=["input/text@0"]),
        make_run("new", dependency_refs=["input/text@1", "old/joint@1"]),
    )
    expected_refs = ["input/text@0", "old/joint@0"]
    assert plan_pruning(inventory, [], keep=1) == DeletionPlan([], expected_refs, [], [])


@pytest.mark.parametrize(("keep", "expected_iterations"), [(None, [1, 2]), (0, [1, 2]), (2, [1])])
def test_plan_pruning_retains_head_and_newest_versions_of_modality(keep, expected_iterations):
    inventory = make_inventory(make_modality(4), **{"input/text": "input/text@0"})
    expected_refs = [f"input/text@{iteration}" for iteration in expected_iterations]
    assert plan_pruning(inventory, [], keep=keep).versions == expected_refs


@pytest.fixture
def lineage():
    """`input/text`, then `base`, then the tagged run `next`."""
    return make_inventory(
        make_modality(1),
        make_run("base", dependency_refs=["input/text@0"]),
        make_run("next", parent_refs=["base/joint@1"]),
        v1="next/joint@0",
    )


@pytest.mark.parametrize(
    ("name", "error_class", "message"),
    [
        ("input/text", ConflictError, "descendants 'base'"),
        ("base", ConflictError, "descendants 'next'"),
        ("next", ConflictError, "tags 'v1'"),
        ("v1", ConflictError, "untag v1"),
        ("absent", NotFoundError, "'absent'.*'input/text', 'base', 'next'"),
    ],
)
def test_plan_deletion_without_force_is_refused(lineage, name, error_class, message):
    with pytest.raises(error_class, match=message):
        plan_deletion(lineage, [name], force=False)


def test_plan_deletion_with_force_reports_tags_and_remaining_descendants(lineage):
    assert plan_deletion(lineage, ["input/text", "next"], force=True) == DeletionPlan(
        runs=["input/text", "next"],
        versions=["input/text@0", "next/joint@0", "next/joint@1"],
        tags=["v1"],
        descendants=["base"],
    )
