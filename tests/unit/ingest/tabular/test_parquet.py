"""Parquet files, which are read without pandas where their types allow it."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from support.reading import read_source
from wordstrata import InputError
from wordstrata.ingest.tabular import parquet

ROW_COUNT = 450
WORDS = [f"w{index}" for index in range(ROW_COUNT)]
MATRIX = np.random.default_rng(0).integers(1, 99, (ROW_COUNT, 3))
LISTS = MATRIX.astype(float).tolist()


def replace_last(cells, cell):
    return [*cells[:-1], cell]


COLUMNS_BY_CASE = {
    "float32": {name: MATRIX[:, index].astype("f4") / 7 for index, name in enumerate("abc")},
    "mixed": {"a": MATRIX[:, 0], "b": MATRIX[:, 1].astype("f2"), "c": MATRIX[:, 2].astype("u1")},
    "booleans": {"a": MATRIX[:, 0], "b": MATRIX[:, 1] > 50},
    "null": {"a": MATRIX[:, 0], "b": replace_last(MATRIX[:, 1].tolist(), None)},
    "nan": {"a": MATRIX[:, 0], "b": replace_last(MATRIX[:, 1].astype(float), np.nan)},
    "infinity": {"a": MATRIX[:, 0], "b": replace_last(MATRIX[:, 1].astype(float), np.inf)},
    "attributes": {"id": range(ROW_COUNT), "kind": ["x", "y"] * 225, "vector": LISTS},
    "large list": {"vector": pa.array(LISTS, pa.large_list(pa.float32()))},
    "fixed list": {"vector": pa.array(MATRIX.tolist(), pa.list_(pa.int16(), 3))},
    "null list": {"vector": replace_last(LISTS, None)},
    "null element": {"vector": replace_last(LISTS, [1, None, 2])},
    "nan element": {"vector": replace_last(LISTS, [1, np.nan, 2])},
    "ragged": {"vector": replace_last(LISTS, [1.0])},
    "shorter batch": {"vector": LISTS[:400] + [[1.0, 2.0]] * 50},
    "empty lists": {"vector": pa.array([[]] * ROW_COUNT, pa.list_(pa.float32()))},
    "null word": {"word": replace_last(WORDS, None), "vector": LISTS},
    "categorical word": {"word": pa.array(WORDS).dictionary_encode(), "vector": LISTS},
    "long": {"word": WORDS[:150] * 3, "feature": np.repeat([*"abc"], 150), "value": MATRIX[:, 0]},
}


def read_result_or_error(source, **options):
    try:
        result = read_source(source, **options)
    except InputError as error:
        return str(error).replace(str(source), "The DataFrame")
    return result.modality.compute_hash(), result.report, result.attributes, result.feature_names


@pytest.mark.parametrize("case", COLUMNS_BY_CASE)
def test_read_modality_parquet_equals_its_dataframe(tmp_path, monkeypatch, case):
    monkeypatch.setattr(parquet, "_MAX_BATCH_ROWS", 200)
    table, path = pa.table({"word": WORDS} | COLUMNS_BY_CASE[case]), tmp_path / "a.parquet"
    write_table(table, path)
    for options in ({}, {"limit": 230}, {"selected_words": ["w7", "w240", "w449"]}):
        expected = read_result_or_error(table.to_pandas(), **options)
        assert read_result_or_error(path, **options) == expected


def test_read_modality_plain_files_do_not_import_pandas(tmp_path):
    for case in ("float32", "large list", "long"):
        write_table(pa.table({"word": WORDS} | COLUMNS_BY_CASE[case]), tmp_path / f"{case}.parquet")
    np.savez(tmp_path / "a.npz", words=WORDS, vectors=MATRIX)
    (tmp_path / "a.csv").write_text("word,a,b\nowl,1,2\n")
    script = (
        "import sys; from wordstrata.ingest.registry import read_modality\n"
        "list(map(read_modality, sys.argv[1:])); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], check=True)
