"""The limits on a modality's size."""

import numpy as np
import pandas as pd
import pytest

from support.reading import read_source, read_vectors
from wordstrata import InputError
from wordstrata.ingest import limits


@pytest.fixture
def file_over_word_limit(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORDS", 2)
    return write_file("a.txt", "café 1 0.5 -2\ncat 0 1 0.25\nowl 3 2 1\n")


def test_read_modality_over_word_limit_raises(file_over_word_limit):
    with pytest.raises(InputError, match=r"over 2 words.*--words"):
        read_vectors(file_over_word_limit)


def test_read_modality_over_word_limit_with_word_list_returns_matches(file_over_word_limit):
    result = read_source(file_over_word_limit, selected_words=["Owl", "cat", "emu"])
    assert result.modality.words == ["cat", "owl"]
    assert (result.report.matches, result.report.missing) == ({"Owl": ["owl"]}, ["emu"])


def test_read_modality_parquet_over_word_limit_raises_before_reading_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORDS", 2)
    frame = pd.DataFrame({"word": ["cat", "emu", "owl"], "a": np.nan, "b": 1.0})
    frame.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="over 2 words"):
        read_vectors(tmp_path / "a.parquet")


def test_read_modality_long_table_over_cell_limit_raises(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 99)
    with pytest.raises(InputError, match="99 words times features"):
        read_vectors((f"w{index}", f"f{index}") for index in range(10))
