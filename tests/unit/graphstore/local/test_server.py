"""Tests of a local server's handle that start no process."""

import pytest

from wordstrata import InputError, Workspace
from wordstrata.graphstore.local.server import read_idle_seconds


def test_server_status_missing_workspace_creates_nothing(tmp_path):
    assert not Workspace(tmp_path / "missing").server_status().running
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("minutes", "expected_seconds"), [("", 1_800), ("0.25", 15), ("2", 120)])
def test_read_idle_seconds_valid_minutes_are_converted(monkeypatch, minutes, expected_seconds):
    monkeypatch.setenv("WORDSTRATA_IDLE_MINUTES", minutes)
    assert read_idle_seconds() == expected_seconds


@pytest.mark.parametrize("minutes", ["0.1", "nan", "soon"])
def test_read_idle_seconds_invalid_minutes_raise(monkeypatch, minutes):
    monkeypatch.setenv("WORDSTRATA_IDLE_MINUTES", minutes)
    with pytest.raises(InputError, match=f"WORDSTRATA_IDLE_MINUTES .*0.25, not '?{minutes}"):
        read_idle_seconds()
