"""The conversion of run records to and from stored properties, with their migrations."""

import json
from dataclasses import replace

import pytest

from support.format_fixtures import read_store_fixture
from wordstrata.core.constants import KeepPolicy
from wordstrata.graphstore.migrations import MIGRATIONS, STORE_FORMAT
from wordstrata.graphstore.runs import RunInput, RunRecord

DISABLED_STAGES = {
    "whitening": 0.0,
    "smoothing": 0.0,
    "balance": 0.0,
    "ridge": False,
    "multiscale": False,
}


def read_stored_runs(format_number):
    """Return the properties of each run by name, with None for a missing property."""
    nodes = read_store_fixture(format_number)["nodes"]
    return {
        properties["name"]: dict.fromkeys(make_record().to_properties()) | properties
        for label, properties in nodes
        if label == "TrainingRun"
    }


def make_record(**changes):
    record = RunRecord(name="base", method="svd", settings={}, seed=0, inputs={}, recipe_hash="0")
    return replace(record, **changes)


@pytest.mark.parametrize("format_number", range(1, STORE_FORMAT))
def test_to_properties_of_stored_run_reproduces_the_stored_text(format_number):
    stored_runs = read_stored_runs(format_number)
    del stored_runs["input"]  # It is never written from a record.
    assert stored_runs
    for stored in stored_runs.values():
        stored.pop("created", None)
        expected = stored | {"keep": stored["keep"] or "all"}
        assert RunRecord.from_properties(stored).to_properties() == expected


def test_to_properties_with_shuffle_seed_zero_stores_it():
    record = make_record(inputs={"text": RunInput("input/text@0", "abc", shuffle_seed=0)})
    properties = record.to_properties()
    assert properties["inputs"] == '{"text": {"ref": "input/text@0", "hash": "abc", "shuffle": 0}}'
    assert RunRecord.from_properties(properties).inputs == record.inputs


def test_to_version_properties_of_input_run_are_not_stored():
    record = RunRecord.from_properties(read_stored_runs(5)["input"])
    assert (record.settings, record.inputs, record.continuation_method) == ({}, {}, "hmsge")
    assert set(record.to_version_properties().values()) == {None}


@pytest.mark.parametrize("name", ["base", "fixed"], ids=["run", "edit"])
def test_from_properties_before_format_5_disables_later_stages(name):
    stored = read_stored_runs(4)[name]
    record = RunRecord.from_properties(stored)
    assert record.settings == json.loads(stored["settings"]) | DISABLED_STAGES
    assert record.keep == KeepPolicy.ALL


@pytest.mark.parametrize(("name", "agreement"), [("sg", True), ("grounded", False)])
def test_from_properties_before_format_7_disables_agreement_with_pictures(name, agreement):
    stored = read_stored_runs(6)[name]
    expected = json.loads(stored["settings"]) | {"agreement": agreement}
    assert RunRecord.from_properties(stored).settings == expected


def test_from_properties_before_format_7_disables_multiscale():
    stored = read_stored_runs(5)["final"]
    expected = json.loads(stored["settings"]) | {"multiscale": False}
    assert RunRecord.from_properties(stored).settings == expected


@pytest.mark.parametrize(("format_number", "name"), [(5, "net"), (6, "net")])
def test_from_properties_with_complete_settings_leaves_them_unchanged(format_number, name):
    stored = read_stored_runs(format_number)[name]
    assert RunRecord.from_properties(stored).settings == json.loads(stored["settings"])


@pytest.mark.parametrize(
    ("name", "setting", "stored_value", "expected"),
    [("base", "rescale", "no", True), ("sg", "align", None, False)],
)
def test_from_properties_with_non_boolean_flag_uses_its_truth_value(
    name, setting, stored_value, expected
):
    stored = read_stored_runs(5)[name]
    stored["settings"] = json.dumps(json.loads(stored["settings"]) | {setting: stored_value})
    record = RunRecord.from_properties(stored)
    assert record.settings[setting] is expected
    assert record.settings_text == stored["settings"]


def test_add_problems_with_duplicates_keeps_each_once():
    first, second = ({"ref": ref, "problem": "edges were changed"} for ref in ("a/b@0", "a/b@1"))
    record = make_record(modified=(first,)).add_problems([second, first, second])
    assert record.modified == (first, second)
    assert json.loads(record.to_properties()["modified"]) == [first, second]


def test_migrations_are_in_format_order():
    target_formats = [migration.target_format for migration in MIGRATIONS]
    assert target_formats == sorted(target_formats)
    assert target_formats[-1] <= STORE_FORMAT
