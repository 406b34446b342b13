"""The reports of the commands that manage versions."""

from pathlib import Path

import pytest

from wordstrata import Backup, Edited, Merged, Removal, Tagged, Verified
from wordstrata.cli.formatters.versions import (
    format_backup,
    format_edit,
    format_merge,
    format_removal,
    format_restore,
    format_tag_change,
    format_verification,
)


def test_format_edit_lists_pairs_ignored_columns_and_next_command():
    edit = Edited(
        tag="fixed",
        ref="fixed/joint@0",
        changed=True,
        parent="base/joint@1",
        method="hmsge",
        kind="link",
        pairs=[["bat", "owl"]],
        edits=1,
        ignored=["column 3 (weight)"],
        matches={},
    )
    summary, ignored_columns, *_, next_step = format_edit(edit)
    assert summary == "Stored fixed, an edit of base/joint@1: link bat and owl."
    assert ignored_columns == "Ignored columns (1): column 3 (weight)"
    assert "`wordstrata train hmsge --from fixed --name NEW`" in next_step


def test_format_merge_separates_resolved_and_omitted_conflicts():
    merge = Merged(
        tag="main",
        ref="main-edits/joint@0",
        changed=True,
        parent="a/joint@0",
        parents=["a/joint@0", "b/joint@1"],
        method="hmsge",
        kind="merge",
        pairs=[],
        edits=2,
        ancestors=["base/joint@1"],
        vectors="b/joint@1",
        conflicts=[
            {"word": None, "word2": None, "omitted": False},
            {"word": "bat", "word2": "owl", "omitted": True},
        ],
    )
    summary, _, resolved, omitted, _ = format_merge(merge)
    assert summary.startswith(
        "Moved main to main-edits/joint@0, a merge of a/joint@0 and b/joint@1"
    )
    assert resolved == "Resolved conflicts (1): all vectors"
    assert omitted == "Omitted, for lack of a word or edge (1): bat and owl"


@pytest.mark.parametrize(
    ("ref", "previous", "expected"),
    [
        ("a@0", None, "v1 points to a@0."),
        ("a@0", "a@0", "v1 points to a@0."),
        ("b@0", "a@0", "Moved v1 from a@0 to b@0."),
        (None, "a@0", "Removed the tag v1 from a@0."),
    ],
)
def test_format_tag_change_describes_each_case(ref, previous, expected):
    assert list(format_tag_change(Tagged(tag="v1", ref=ref, previous=previous))) == [expected]


def test_format_removal_lists_versions_runs_tags_and_descendants():
    removal = Removal(runs=["a"], versions=["a@0", "a@1"], tags=["v1"], descendants=["b"])
    assert list(format_removal(removal)) == [
        "Deleted 2 versions: a@0, a@1",
        "Deleted entirely (1): a",
        "Deleted tags (1): v1",
        "Derived runs that remain (1): b",
    ]


def test_format_removal_of_empty_dry_run_is_one_line():
    removal = Removal(runs=[], versions=[], tags=[], descendants=[])
    assert list(format_removal(removal, dry_run=True)) == ["Would delete 0 versions."]


@pytest.mark.parametrize(
    ("format_lines", "expected"),
    [
        (format_backup, "Wrote 3 versions (a, b) to all.zip."),
        (format_restore, "Restored 3 versions (a, b) from all.zip."),
    ],
)
def test_backup_formatters_list_runs_and_modified_versions(format_lines, expected):
    backup = Backup(path=Path("all.zip"), runs=["a", "b"], versions=3, modified=["a@0"])
    assert list(format_lines(backup)) == [
        expected,
        "Modified in place, and copied as stored (1): a@0",
    ]


def test_format_verification_lists_problems_before_totals():
    verification = Verified(versions=2, problems=[{"ref": "a@0", "problem": "edges changed"}])
    assert list(format_verification(verification)) == [
        "a@0: edges changed.",
        "Checked 2 versions: 1 modified in place.",
    ]
