"""The default versions of the Diff view."""

import pytest

from wordstrata.explorer.views.diff import choose_default_refs


@pytest.mark.parametrize(
    ("parents_by_ref", "expected"),
    [
        ({"text@0": [], "visual@0": [], "visual@1": [], "joint@0": []}, ("visual@0", "visual@1")),
        ({"joint@0": [], "joint@1": []}, ("joint@0", "joint@1")),
        ({"visual@2": ["input/visual@0"], "joint@1": []}, ("input/visual@0", "visual@2")),
        ({"text@0": [], "visual@0": []}, ("text@0", "visual@0")),
        ({"text@0": ["base/joint@1", "input/text@4", "night/text@0"]}, ("night/text@0", "text@0")),
    ],
    ids=["last_modality", "joint_only", "single_version", "no_parent", "continued"],
)
def test_choose_default_refs_for_run_compares_last_graph(parents_by_ref, expected):
    versions = [
        {"ref": ref, "graph": ref.partition("@")[0], "parents": parents, "method": "hmsge"}
        for ref, parents in parents_by_ref.items()
    ]
    assert choose_default_refs(versions) == expected


def test_choose_default_refs_for_edit_starts_at_edited_version():
    versions = [
        {"ref": f"fixed/joint@{index}", "graph": "joint", "parents": [parent], "method": "edit"}
        for index, parent in enumerate(["base/joint@1", "fixed/joint@0"])
    ]
    assert choose_default_refs(versions) == ("base/joint@1", "fixed/joint@1")
