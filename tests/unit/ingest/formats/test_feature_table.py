"""Wide feature tables in CSV, TSV and .xlsx files."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import read_source, read_vectors
from wordstrata import InputError

DATA_ROWS = "cat,0.5,1,2\nice cream,1.25,0,-3\nowl,2,4,1200.5\n"
CSV_TEXT = "word,size,fur,speed\n" + DATA_ROWS
VECTORS = {"cat": [0.5, 1, 2], "ice cream": [1.25, 0, -3], "owl": [2, 4, 1200.5]}
FRAME = pd.read_csv(io.StringIO(CSV_TEXT))
EUROPEAN_TEXT = CSV_TEXT.replace(",", ";").replace(".", ",")

EQUIVALENT_FILES = {
    "plain.csv": CSV_TEXT,
    "no-header.csv": DATA_ROWS,
    "tabs.tsv": CSV_TEXT.replace(",", "\t"),
    "table.txt": CSV_TEXT,
    "excel.csv": "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
    "european.csv": EUROPEAN_TEXT,
    "sep-line.csv": "sep=;\n" + EUROPEAN_TEXT,
    "thousands.csv": CSV_TEXT.replace("1200.5", '"1,200.5"'),
    "european-thousands.csv": EUROPEAN_TEXT.replace("1200,5", "1.200,5"),
    "padded-title.csv": "Norms of 2020,,,\n\n" + CSV_TEXT,
    "title.csv": "Norms\n" + CSV_TEXT,
    "empty-rows.csv": CSV_TEXT.replace("\n", "\n,,,\n"),
    "trailing-commas.csv": CSV_TEXT.replace("\n", ",,\n"),
    "padded.csv": CSV_TEXT.replace(",", " , "),
    "total.csv": CSV_TEXT + "Total,3.75,5,1199.5\nMean,1.25,1.67,399.83\n",
    "r-row-names.csv": '"","size","fur","speed"\n' + DATA_ROWS,
    "r-table.tsv": ("size,fur,speed\n" + DATA_ROWS).replace(",", "\t"),
    "pandas-index.csv": FRAME.to_csv(),
    "pandas-columns.csv": ",0,1,2\n" + DATA_ROWS,
    "years.csv": "animal,1990,2000,2010\n" + DATA_ROWS,
    "word-ids.csv": FRAME.assign(word_id=[7, 3, 9]).to_csv(index=False),
    "quoted.csv": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "single-quoted.csv": FRAME.to_csv(index=False, quotechar="'", quoting=csv.QUOTE_NONNUMERIC),
    "all-single-quoted.tsv": FRAME.to_csv(sep="\t", quotechar="'", quoting=csv.QUOTE_ALL),
    "word-last.csv": FRAME[["size", "fur", "speed", "word"]].to_csv(index=False),
    "data-trailing-commas.csv": "word,size,fur,speed\n" + DATA_ROWS.replace("\n", ",\n"),
    "savetxt.tsv": ("#," + CSV_TEXT).replace(",", "\t"),
    "german.csv": "Tier,Größe,Fell,Tempo\n" + DATA_ROWS,
    "japanese.csv": "単語,大きさ,毛,速さ\n" + DATA_ROWS,
    "empty-column.csv": FRAME.assign(remarks="").to_csv(index=False),
    "error-word.csv": CSV_TEXT + "#N/A,1,2,3\n",
    "labels.csv": FRAME.assign(kind=["pet", "food", "bird"]).to_csv(index=False),
}
INVALID_FILES = {
    "infinity.csv": (CSV_TEXT + "dog,inf,NA,2\n", r"row 5, column 2 \(size\).*'inf'"),
    "counts.csv": ("1,0,3\n0,2,5\n", "only numbers.*--row-words.*--word-column"),
    "counts-with-na.csv": ("1,0,3\nNA,2,5\n", "only numbers"),
    "short.csv": (CSV_TEXT + "dog,1\n", "row 5.*2 cells.*4 columns"),
    "long.csv": (CSV_TEXT + "dog,1,2,3,4\n", "row 5.*5 cells"),
    "conflict.csv": (CSV_TEXT + "cat,1,1,1\n", "row 2 and row 5"),
    "ambiguous.tsv": ("word\ta\tb\ncat\t1,234\t2\nowl\t3\t4\n", "decimals or thousands"),
    "open-quote.csv": (CSV_TEXT + '"dog,1,2,3\nfox,1,2,3\n', "row 5.*quotation mark"),
    "no-words.csv": ("0.5,1,2\n1.5,3,4\n", "only numbers"),
    "one-number.csv": ("word,size\ncat,1\nowl,2\n", "1 numeric column"),
    "text-in-first-row.csv": ("cat,many,2\nowl,1,2\nfox,3,4\n", "row 1, column 2.*'many'"),
    "header-only.csv": ("word,size,fur\n", "no rows"),
    "text.xlsx": (CSV_TEXT, r"text\.xlsx"),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_read_modality_equivalent_table_returns_same_vectors(write_file, name):
    assert read_vectors(write_file(name, EQUIVALENT_FILES[name])) == VECTORS


@pytest.mark.parametrize("name", INVALID_FILES)
def test_read_modality_invalid_table_raises(write_file, name):
    content, message = INVALID_FILES[name]
    with pytest.raises(InputError, match=message):
        read_vectors(write_file(name, content))


def test_read_modality_offset_worksheet_returns_vectors(tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1, index=False)
    assert read_vectors(tmp_path / "a.xlsx") == VECTORS


def test_read_modality_title_index_and_total_are_reported_as_ignored(write_file):
    path = write_file("a.csv", "Norms\n" + FRAME.to_csv() + ",Total,3.75,5,1199.5\n")
    assert read_source(path).report.ignored == ["row 1 (Norms)", "column 1", "row 6 (Total)"]


def test_read_modality_last_word_total_without_sums_is_retained(write_file):
    path = write_file("a.csv", CSV_TEXT + "total,1,2,3\n")
    assert read_vectors(path) == {**VECTORS, "total": [1, 2, 3]}


@pytest.mark.parametrize("header", ["word,a,b\n", ""])
def test_read_modality_words_that_resemble_values_remain_strings(write_file, header):
    words = ["null", "nan", "None", "NA", "true", "007"]
    path = write_file("a.csv", header + "".join(f"{word},1,2\n" for word in words))
    assert set(read_vectors(path)) == set(words)


@given(
    st.lists(st.text("ab é,;\"'=", min_size=1).map("x{}y".format), min_size=1, unique=True),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
    st.booleans(),
)
def test_read_modality_any_pandas_csv_round_trips(write_file, words, separators, has_index):
    delimiter, decimal_mark = separators
    vectors = np.random.default_rng(0).standard_normal((len(words), 3), np.float32)
    frame = pd.DataFrame(vectors, pd.Index(words, name="word"), ["a", "b", "c"])
    text = frame.reset_index().to_csv(sep=delimiter, decimal=decimal_mark, index=has_index)
    expected = dict(zip(words, vectors.tolist(), strict=True))
    assert read_vectors(write_file("a.csv", text)) == expected


@pytest.mark.parametrize("separator", [" ", ",", ", "])
def test_read_modality_vector_cell_without_brackets_returns_vector(write_file, separator):
    text = 'word,embedding\nowl,"0.5|-1.0|2.5e-1"\ncat,"1.0|2.0|3.0"\n'.replace("|", separator)
    assert read_vectors(write_file("a.csv", text)) == {"owl": [0.5, -1, 0.25], "cat": [1, 2, 3]}
