"""Tests of loading several benchmarks, with options that apply to some of them."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from support.judgements import load_sources
from wordstrata import InputError
from wordstrata.ingest.benchmarks.loader import load_categories

RATINGS = pd.DataFrame(
    {
        "x": ["owl", "cat"],
        "y": ["hawk", "dog"],
        "z": ["emu", "rat"],
        "use": [1.5, 2],
        "look": [3, 4],
    }
)
CONCRETENESS = "text,gloss2,first,second\nowl,emu,1.5,2.5\ncat,rat,3.5,4.5\n"


def test_load_benchmarks_no_source_is_empty():
    assert load_sources([], (), iter([])).is_empty


def test_load_benchmarks_file_is_named_after_its_stem(write_file):
    path = write_file("pets.yaml", "pet: [cat]\n")
    [benchmark] = load_sources(categories=[path, path]).categories
    assert (benchmark.name, benchmark.data) == ("pets", {"pet": {"cat"}})


@pytest.mark.parametrize(
    ("relative_paths", "expected_names"),
    [
        (
            ["a/ratings.csv", "b/c/ratings.csv", "a/pilot.csv"],
            ["a/ratings", "b/c/ratings", "pilot"],
        ),
        (["ratings.csv", "ratings.txt"], ["ratings.csv", "ratings.txt"]),
    ],
)
def test_load_benchmarks_equal_stems_get_distinct_names(tmp_path, relative_paths, expected_names):
    paths = [tmp_path / relative_path for relative_path in relative_paths]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("owl,hawk,1\n")
    names = [name for ratings in load_sources(paths).ratings for name in ratings.scales]
    assert names == expected_names


@pytest.mark.parametrize("name", ["V1/sub-*", "V1/sub-*/rdm"])
def test_load_benchmarks_pattern_name_starts_with_its_directory(tmp_path, name):
    words = ["owl", "hawk", "cat"]
    for subject_number in "12":
        path = tmp_path / f"{name.replace('*', subject_number)}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame([[0, 1, 2], [1, 0, 3], [2, 3, 0]], words, words).to_csv(path)
    [benchmark] = load_sources(rdm=tmp_path / f"{name}.csv").matrices
    assert benchmark.name == name


def test_load_benchmarks_objects_beside_paths_are_named_after_parameter(write_file):
    rows = [("owl", "hawk", 1), ("cat", "dog", 2)]
    frame = pd.DataFrame(rows)
    frame.attrs["name"] = "pilot"
    sources = [iter(rows), write_file("a.txt", "owl hawk 1\n"), pd.DataFrame(rows), frame]
    names = [name for ratings in load_sources(sources).ratings for name in ratings.scales]
    assert names == ["ratings", "a", "ratings_2", "pilot"]


def test_load_benchmarks_rdm_words_without_rdm_raises():
    with pytest.raises(InputError, match=r"--rdm-words.*\(--rdm\)"):
        load_sources(rdm_words=["owl"])


def test_load_benchmarks_options_apply_to_each_source_that_they_fit(write_file):
    benchmarks = load_sources(
        [RATINGS, write_file("plain.txt", "owl hawk 1.5\ncat dog 2.5\n")],
        write_file("kinds.csv", "word,coarse,fine\nowl,animal,bird\ncat,animal,pet\n"),
        write_file("norms.csv", CONCRETENESS),
        word_columns="x, z,text",
        rating_column=["look", "second"],
        category_column="fine",
    )
    selected, plain = benchmarks.ratings
    assert selected.pairs == [("owl", "emu"), ("cat", "rat")]
    assert {name: list(values) for name, values in selected.scales.items()} == {
        "ratings:look": [3, 4]
    }
    assert list(plain.scales["plain"]) == [1.5, 2.5]
    assert benchmarks.categories[0].data == {"bird": {"owl"}, "pet": {"cat"}}
    assert benchmarks.concreteness[0].data == {"owl": 2.5, "cat": 4.5}


@pytest.mark.parametrize(
    "options",
    [
        {"word_columns": "word1,typo"},
        {"word_columns": "word1"},
        {"word_columns": [1, 2, 3]},
        {"rating_column": "rating,typo"},
        {"rating_column": "word1"},
        {"rating_column": 9},
        {"category_column": "word1"},
        {"matrix": "rdm"},
        {"sheet": "Sheet1"},
    ],
    ids=str,
)
def test_load_benchmarks_option_that_fits_no_source_raises(write_file, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}` .* fits no source"):
        load_sources(write_file("a.csv", "word1,word2,rating\nowl,hawk,1\n"), **options)


@pytest.fixture
def workbook_path(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"note": ["pilot"]}).to_excel(writer, sheet_name="about")
        RATINGS[["x", "y", "use"]].to_excel(writer, sheet_name="pairs")
    return tmp_path / "book.xlsx"


def test_load_benchmarks_sheet_applies_only_to_workbook(workbook_path, write_file):
    benchmarks = load_sources([workbook_path, write_file("a.txt", "owl cat 1")], sheet="pairs")
    assert list(benchmarks.ratings[0].scales["book"]) == [1.5, 2]


def test_load_categories_several_sheets_advises_no_option(workbook_path):
    with pytest.raises(InputError, match=r"'about', 'pairs'\. Save one of them"):
        load_categories(workbook_path, "utf-8")


@pytest.mark.parametrize("parameter", ["ratings", "categories", "concreteness", "rdm"])
@pytest.mark.parametrize(
    "source",
    [
        3,
        b"owl",
        [1, 2],
        [None],
        {},
        {"a": None},
        [[]],
        [{}],
        pd.DataFrame(),
        np.zeros((2, 2, 2, 2)),
    ],
    ids=lambda source: type(source).__name__,
)
def test_load_benchmarks_invalid_object_raises_input_error(parameter, source):
    with pytest.raises(InputError):
        load_sources(**{parameter: source})


def test_load_benchmarks_report_is_json():
    benchmarks = load_sources(
        concreteness={"owl": np.float32(1.5)}, rdm=np.array([1.0, 2, 4]), rdm_words=list("abc")
    )
    reports = [asdict(item.report) for item in (*benchmarks.concreteness, *benchmarks.matrices)]
    first_rows = [
        report["first_row"] for report in json.loads(json.dumps(reports, allow_nan=False))
    ]
    assert first_rows == [{"word": "owl", "rating": 1.5}, {"word": "a", "matrix": [None, 1, 2]}]
