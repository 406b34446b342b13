"""Tests of the word lists that pretrained models encode."""

import numpy as np
import pandas as pd
import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.term_list import read_term_list
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import ColumnOptions


def read_terms(source, **filter_options):
    return read_term_list(source, ColumnOptions(), RowFilter(**filter_options), "utf-8")


def test_read_term_list_duplicates_are_counted_and_dropped():
    terms = read_terms(["owl", "emu", "owl"])
    assert (terms.words, terms.report.repeats) == (["emu", "owl"], 1)


def test_read_term_list_column_without_heading_is_recognised_as_synsets(write_file):
    terms = read_terms(write_file("a.txt", "bat\tn02139199\npeach\tn07751004\n"))
    assert terms.synsets == {"bat": "n02139199", "peach": "n07751004"}


@pytest.mark.parametrize("convert", [list, iter, np.array, pd.Series, pd.DataFrame])
def test_read_term_list_python_object_returns_terms(convert):
    terms = read_terms(convert(["route 66", "apollo 11"]))
    assert terms.words == ["apollo 11", "route 66"]
    assert terms.report.first_row == {"word": "route 66"}


def test_read_term_list_rows_with_missing_gloss_returns_other_glosses():
    terms = read_terms([{"gloss": "a bird", "word": "owl"}, {"gloss": "#N/A", "word": "emu"}])
    assert terms.glosses == {"owl": "a bird"}
    assert terms.report.roles == {"word": "column 2 (word)", "gloss": "column 1 (gloss)"}


def test_read_term_list_word_with_two_glosses_raises(write_file):
    with pytest.raises(InputError, match=r"row 3: 'bat' has a second value in column 2 \(gloss\)"):
        read_terms(write_file("a.csv", "word,gloss\nbat,a mammal\nbat,a club\n"))


def test_read_term_list_no_selected_word_raises():
    with pytest.raises(InputError, match="--words"):
        read_terms(["owl"], selected_words=["emu"])
