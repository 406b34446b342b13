"""The process-wide settings of a command."""

import gc
import logging
import os
import sys

import pytest

from wordstrata.cli import startup


@pytest.fixture(autouse=True)
def restored_process_settings(monkeypatch):
    gc_thresholds, driver_log_level = gc.get_threshold(), logging.getLogger("neo4j").level
    monkeypatch.setattr(logging.getLogger("wordstrata"), "handlers", [])
    monkeypatch.setattr(os, "environ", {})
    yield
    gc.unfreeze()
    gc.set_threshold(*gc_thresholds)
    logging.getLogger("neo4j").setLevel(driver_log_level)


def test_configure_process_raises_collection_threshold():
    gc.set_threshold(700)
    startup.configure_process()
    assert gc.get_threshold()[0] == startup.GC_THRESHOLD


@pytest.mark.parametrize(
    ("environment", "expected"), [({}, "3000"), ({"GOMP_SPINCOUNT": "7"}, "7")]
)
def test_configure_process_sets_spin_count_unless_user_did(environment, expected):
    os.environ.update(environment)
    startup.configure_process()
    assert os.environ["GOMP_SPINCOUNT"] == expected


def test_configure_process_twice_prints_each_warning_once_and_escaped(capsys):
    startup.configure_process()
    startup.configure_process()
    logging.getLogger("wordstrata.graphstore").warning("%s changed", "\x1b[2Jowl")
    assert capsys.readouterr().err == "Warning: \\x1b[2Jowl changed\n"


def test_skip_final_collection_without_triton_freezes_objects(monkeypatch):
    monkeypatch.delitem(sys.modules, "triton", raising=False)
    startup.skip_final_collection()
    assert gc.get_freeze_count() > 0


def test_skip_final_collection_with_triton_freezes_nothing(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", object())
    freeze_count = gc.get_freeze_count()
    startup.skip_final_collection()
    assert gc.get_freeze_count() <= freeze_count


def test_import_driver_hides_only_unloaded_modules_and_only_temporarily(monkeypatch):
    loaded_numpy, modules_during_import = object(), {}
    monkeypatch.setitem(sys.modules, "numpy", loaded_numpy)
    monkeypatch.delitem(sys.modules, "pandas", raising=False)
    monkeypatch.setattr(
        startup, "import_module", lambda _: modules_during_import.update(sys.modules)
    )
    startup.import_driver(with_numpy=False)
    assert modules_during_import["pandas"] is None
    assert modules_during_import["numpy"] is sys.modules["numpy"] is loaded_numpy
    assert "pandas" not in sys.modules
