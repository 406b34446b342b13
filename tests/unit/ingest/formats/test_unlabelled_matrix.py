"""Matrices without words, and `row_words`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from support.reading import read_source, read_vectors
from wordstrata import InputError

WORDS = ["owl", "cat", "yak"]
MATRIX = np.array([[0.5, 0.25, 2], [-1.5, 1, 0], [3, 0.75, 1]])
FRAME = pd.DataFrame(MATRIX)
VECTORS = dict(zip(WORDS, MATRIX.tolist(), strict=True))
FILE_WRITERS = {
    "numpy.txt": lambda path: np.savetxt(path, MATRIX),
    "comment.txt": lambda path: np.savetxt(path, MATRIX, header="a b c"),
    "comment.csv": lambda path: np.savetxt(path, MATRIX, delimiter=",", header="a,b,c"),
    "short.dat": lambda path: np.savetxt(path, MATRIX, "%g"),
    "matlab.txt": lambda path: np.savetxt(path, MATRIX, "%16.7e", ""),
    "numpy.csv": lambda path: np.savetxt(path, MATRIX, "%g", ","),
    "numpy.tsv.gz": lambda path: np.savetxt(path, MATRIX, "%g", "\t"),
    "tabs.txt": lambda path: np.savetxt(path, MATRIX, "%g", "\t"),
    "pandas.csv": FRAME.to_csv,
    "pandas.txt": lambda path: FRAME.to_csv(path, sep=" ", index=False),
    "no-index.csv": lambda path: FRAME.to_csv(path, index=False),
    "german.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", index=False, header=False),
    "pandas.parquet": lambda path: FRAME.rename(columns=str).to_parquet(path),
    "r.txt": lambda path: path.write_text(
        '"V1" "V2" "V3"\n"1" 0.5 0.25 2\n"2" -1.5 1 0\n"3" 3 0.75 1\n'
    ),
}


@pytest.mark.parametrize("name", FILE_WRITERS)
def test_read_modality_matrix_file_requires_row_words(tmp_path, name):
    FILE_WRITERS[name](path := tmp_path / name)
    with pytest.raises(InputError, match="--row-words"):
        read_vectors(path)
    assert read_vectors(path, row_words=WORDS) == VECTORS


@pytest.mark.parametrize("text", ["1 0 3\n0 2 5\n", "0 0.5 0.1\n1 0.2 0.3\n", "7 1 0\n9 0 1\n"])
def test_read_modality_leading_integers_are_words_only_with_word_column(write_file, text):
    path = write_file("a.txt", text)
    with pytest.raises(InputError, match=r"--row-words.*--word-column\) to 1"):
        read_vectors(path)
    assert set(read_vectors(path, word_column=1)) == {line[0] for line in text.splitlines()}
    assert len(read_vectors(path, row_words=WORDS[:2])["owl"]) == 3


@pytest.mark.parametrize(
    "convert", [np.array, np.ndarray.tolist, iter, pd.DataFrame, sparse.coo_array]
)
def test_read_modality_matrix_object_with_row_words_returns_vectors(convert):
    assert read_vectors(convert(MATRIX), row_words=pd.Series(WORDS)) == VECTORS


@pytest.mark.parametrize("matrix_name", ["a.npy", "a.txt"])
def test_read_modality_word_column_selects_column_of_row_words(write_file, tmp_path, matrix_name):
    (np.save if matrix_name == "a.npy" else np.savetxt)(path := tmp_path / matrix_name, MATRIX)
    words_path = write_file("words.csv", "german,english\nEule,owl\nKatze,cat\nJak,yak\n")
    with pytest.raises(InputError, match=r"german.*english.*--word-column"):
        read_vectors(path, row_words=words_path)
    assert read_vectors(path, row_words=words_path, word_column="english") == VECTORS
    report = read_source(path, row_words=words_path, word_column="english").report
    assert report.roles["word"].endswith("words.csv, column 2 (english)")


@pytest.mark.parametrize("limit", [None, 1])
@pytest.mark.parametrize("words", [WORDS[:2], ["word", *WORDS]])
@pytest.mark.parametrize("name", ["numpy.txt", "no-index.csv"])
def test_read_modality_other_number_of_row_words_raises(tmp_path, name, words, limit):
    FILE_WRITERS[name](path := tmp_path / name)
    with pytest.raises(InputError, match=f"rows of numbers, but .* {len(words)} words"):
        read_vectors(path, row_words=words, limit=limit)


def test_read_modality_first_row_of_consecutive_integers_is_data_if_counts_agree(write_file):
    vectors = read_vectors(write_file("a.txt", "1 2 3\n4 5 6\n"), row_words=WORDS[:2])
    assert vectors == {"owl": [1, 2, 3], "cat": [4, 5, 6]}


@pytest.mark.parametrize("labels", [[0, 1, 2], ["a.jpg", "b.jpg", "c.jpg"]])
def test_read_modality_column_of_row_labels_requires_columns(tmp_path, labels):
    FRAME.set_axis(labels).to_csv(path := tmp_path / "a.csv", header=False)
    with pytest.raises(InputError, match="--columns"):
        read_vectors(path, row_words=WORDS)
    assert read_vectors(path, row_words=WORDS, columns="2..4") == VECTORS


def test_read_modality_invalid_cell_in_first_column_is_not_taken_for_words(write_file):
    with pytest.raises(InputError, match="column 1: expected a number, found 'about 2'"):
        read_vectors(write_file("a.csv", "0.5,1\nabout 2,3\n1.5,4\n"), row_words=WORDS)
