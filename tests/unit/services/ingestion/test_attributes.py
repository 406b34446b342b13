"""Which attribute values an update writes."""

import pytest

from wordstrata import ConflictError, Workspace
from wordstrata.ingest.result import WordAttribute
from wordstrata.services.ingestion.attributes import build_attribute_update, match_stored_spellings


def build_update(*, is_requested, replace):
    attributes = {"kind": WordAttribute({"bat": "club", "Owl": "bird"}, is_requested)}
    return build_attribute_update(attributes, {"owl": "Owl"}, replace=replace)


def test_match_stored_spellings_maps_variants_and_prefers_exact_match():
    spelling_map = match_stored_spellings(["Owl", "b", "bat"], [["B", "b", "bat_(animal)", "owl"]])
    assert spelling_map == {"b": "b", "bat_(animal)": "bat", "owl": "Owl"}


def test_compute_changes_omits_stored_values():
    update = build_update(is_requested=True, replace=False)
    changes = update.compute_changes({"bat": {"kind": "club"}, "owl": {"legs": 2}})
    assert changes.values == {"owl": {"kind": "bird"}, "Owl": {"kind": "bird"}}
    assert not changes.kept_words


@pytest.mark.parametrize(
    ("word", "is_requested", "replace", "is_overwritten"),
    [
        ("bat", True, True, True),
        ("bat", False, True, False),
        ("bat", False, False, False),
        ("owl", True, True, True),
        ("owl", True, False, False),
    ],
)
def test_compute_changes_overwrites_only_requested_attribute_with_replace(
    word, is_requested, replace, is_overwritten
):
    update = build_update(is_requested=is_requested, replace=replace)
    changes = update.compute_changes({word: {"kind": "other"}})
    assert (word in changes.values) == is_overwritten
    assert changes.kept_words == ({} if is_overwritten else {"kind": [word]})


def test_compute_changes_with_requested_conflict_raises():
    update = build_update(is_requested=True, replace=False)
    with pytest.raises(ConflictError, match="'bat' already has the kind 'mammal', not 'club'"):
        update.compute_changes({"bat": {"kind": "mammal"}})


def test_compute_changes_on_retry_is_independent_of_earlier_call():
    update = build_update(is_requested=False, replace=False)
    update.compute_changes({"bat": {"kind": "mammal"}})
    changes = update.compute_changes({})
    assert (changes.values["bat"], changes.kept_words) == ({"kind": "club"}, {})


def test_annotate_dry_run_without_workspace_creates_nothing(tmp_path):
    result = Workspace(tmp_path / "absent").annotate([{"word": "owl", "legs": 2}], dry_run=True)
    assert (result.changed, result.attributes, result.unmatched) == (True, {"legs": 1}, ["owl"])
    assert not (tmp_path / "absent").exists()
