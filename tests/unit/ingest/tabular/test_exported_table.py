"""Exported files are read back with the same words, vectors and feature names."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support.reading import read_source
from wordstrata.core.records import Modality
from wordstrata.services.exporters import _FORMAT_BY_SUFFIX

SUFFIXES = [".csv", ".parquet", ".npz"]
AWKWARD_NAMES = [
    *("word", "word_", "Word", "feature", "value", "id", "image_id", "index", "subject", "Total"),
    *("Unnamed: 0", "__index_level_0__", "#", "0", "1", "2020", "1.5", "d0", "d1", "NA", "a,b"),
    *("a;b", "a\tb", "a\nb", 'say "a"', " a ", "=1+1", "-ing", "@a", "'=a", "'a", "é"),
]
# The second column identifies the rows, the last is their total, and the last word is their sum.
MODALITY = Modality(
    ["1 2 3", "cat", "owl", "sum"],
    np.array([[0, 1, 1], [1, 2, 3], [2, 3, 5], [3, 6, 9]], np.float32),
)


def write_export(path, modality, feature_names):
    reader = SimpleNamespace(
        words=modality.words,
        feature_names=feature_names,
        edit_records=[],
        version=SimpleNamespace(dimensions=modality.vectors.shape[1]),
        read_vectors=lambda: modality.vectors,
    )
    with path.open("wb") as stream:
        _FORMAT_BY_SUFFIX[path.suffix].write_version(reader, stream)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=25)
@given(st.lists(st.sampled_from(AWKWARD_NAMES), min_size=3, max_size=3, unique=True))
@example(None)
@example(["d0", "d1", "d2"])
@example(["0", "1", "2"])
@example(["word", "id", "Total"])
def test_read_export_keeps_hash_and_names(tmp_path, suffix, names):
    path = write_export(tmp_path / f"out{suffix}", MODALITY, names)
    result = read_source(path)
    assert result.feature_names == names
    assert result.modality.compute_hash() == MODALITY.compute_hash()
    assert _FORMAT_BY_SUFFIX[suffix].file_kind.matches(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_read_export_beyond_sample_rows_keeps_hash_and_names(tmp_path, suffix):
    vectors = np.random.default_rng(0).standard_normal((250, len(AWKWARD_NAMES)), np.float32)
    vectors[:, :3] = [-0.0, 1e-42, 3e14]
    modality = Modality([f"-{index:03}" for index in range(250)], vectors)
    result = read_source(write_export(tmp_path / f"out{suffix}", modality, AWKWARD_NAMES))
    assert result.feature_names == AWKWARD_NAMES
    assert np.array_equal(result.modality.vectors, vectors)


def test_export_headings_are_readable_by_pandas_and_have_no_formulas(tmp_path):
    names = ["=1+1", "a,b", "word"]
    csv_table = pd.read_csv(write_export(tmp_path / "out.csv", MODALITY, names))
    assert list(csv_table) == ["word", "'=1+1", "a,b", "word.1"]
    assert list(pd.read_parquet(write_export(tmp_path / "out.parquet", MODALITY, names))) == [
        "word_",
        *names,
    ]


def test_read_export_resaved_by_pandas_unescapes_names(tmp_path):
    path = write_export(tmp_path / "out.csv", MODALITY, ["=a", "-b", "c"])
    pd.read_csv(path).iloc[1:3].to_csv(path, index=False)
    assert read_source(path).feature_names == ["=a", "-b", "c"]


def test_read_export_with_columns_selects_them(tmp_path):
    path = write_export(tmp_path / "out.csv", MODALITY, ["=a", "id", "c"])
    assert read_source(path, columns="id,=a").feature_names == ["id", "=a"]


@pytest.mark.parametrize(
    "content", ["word,a,b\nowl,1,2\n", '"word","a","b"\n"owl",1,2\n', 'word,"a,b","c,d"\nowl,1,2\n']
)
def test_csv_file_kind_rejects_other_writers_tables(write_file, content):
    assert not _FORMAT_BY_SUFFIX[".csv"].file_kind.matches(write_file("norms.csv", content))


def test_binary_file_kinds_reject_other_writers_files(tmp_path):
    pd.DataFrame({"word": ["owl"], "a": [1.0], "b": [2.0]}).to_parquet(tmp_path / "norms.parquet")
    np.savez(tmp_path / "norms.npz", words=["owl"], vectors=[[1, 2]], features=[[3, 4]])
    for path in tmp_path.iterdir():
        assert not _FORMAT_BY_SUFFIX[path.suffix].file_kind.matches(path)


@pytest.mark.parametrize(
    "features", [["a", "a"], ["a", ""], ["a"], [1, 2], [["a", "b"]], np.array(["a", "b"], object)]
)
def test_read_npz_with_unusable_features_has_no_names(tmp_path, features):
    np.savez(tmp_path / "in.npz", words=["owl"], vectors=[[1, 2]], features=features)
    assert read_source(tmp_path / "in.npz").feature_names is None
