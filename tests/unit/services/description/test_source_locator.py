"""The path by which a command names a recorded file."""

from dataclasses import replace

import pytest

from wordstrata.services.description.source_locator import SourceLocator
from wordstrata.services.ingestion.source_recorder import record_sources


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The record of ~/data/all, which was passed as "all". The working directory is ~/other."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("data", "other"):
        (tmp_path / name).mkdir()
    (tmp_path / "data" / "all").write_text("owl\n")
    monkeypatch.chdir(tmp_path / "data")
    with record_sources({"words": ["all"]}, "utf-8") as get_sources:
        [record] = get_sources()["words"]
    monkeypatch.chdir(tmp_path / "other")
    return record


@pytest.mark.parametrize(
    ("directory", "is_relative", "expected"),
    [
        ("data", False, "~/data/all"),
        ("other", False, "~/data/all"),
        ("data", True, "./all"),
        ("other", True, "../data/all"),
        ("..", True, "~/data/all"),
    ],
)
def test_find_path_names_recorded_file_without_home(
    source, tmp_path, monkeypatch, directory, is_relative, expected
):
    (tmp_path / "other" / "all").write_text("cat\n")
    monkeypatch.chdir(tmp_path / directory)
    assert SourceLocator(is_relative=is_relative).find_path(source) == expected


def test_find_path_of_moved_file_searches_working_directory(source, tmp_path):
    (tmp_path / "data" / "all").rename("all")
    assert SourceLocator().find_path(replace(source, path=source.location)) == "~/other/all"


def test_find_unhashed_path_of_absent_file_omits_directory(source, tmp_path):
    locator = SourceLocator()
    assert locator.find_unhashed_path(str(tmp_path / "data" / "all")) == "~/data/all"
    assert locator.find_unhashed_path("/absent/ann/a.txt") == "a.txt"
    assert locator.notes == ["a.txt was not found. The commands need it in the working directory."]


def test_find_path_of_changed_file_returns_none(source, tmp_path):
    (tmp_path / "data" / "all").write_text("cat\n")
    assert SourceLocator().find_path(source) is None


def test_find_path_of_absent_file_accepts_one_content_for_each_location(source, tmp_path):
    (tmp_path / "data" / "all").unlink()
    locator = SourceLocator()
    assert locator.find_path(source) == "~/data/all"
    assert locator.find_path(replace(source, sha256="0")) is None
    assert locator.find_path(replace(source, sha256="0", location="~/b/all")) == "~/b/all"
    assert "was not found at ~/data/all" in locator.notes[0]
