"""Text files that R, pandas, NumPy and MATLAB write, under suffixes that denote no format."""

import pytest

from support.reading import read_source, read_vectors
from wordstrata import InputError

VECTORS = {"ice cream": [0.5, 0.25, -1], "owl": [1.5, 0, 2]}
EQUIVALENT_TEXTS = {
    "R": '"V1" "V2" "V3"\n"ice cream" 0.5 0.25 -1\n"owl" 1.5 0 2\n',
    "R, no header": '"ice cream" 0.5 0.25 -1\n"owl" 1.5 0 2\n',
    "R, count header": '2 3\n"ice cream" 0.5 0.25 -1\n"owl" 1.5 0 2\n',
    "R, word column": '"word" "a" "b" "c"\n"1" "ice cream" 0.5 0.25 -1\n"2" "owl" 1.5 0 2\n',
    "R, row numbers": '"1" "ice cream" 0.5 0.25 -1\n"2" "owl" 1.5 0 2\n',
    "pandas": 'word 0 1 2\n"ice cream" 0.5 0.25 -1.0\nowl 1.5 0.0 2.0\n',
    "pandas, from 1": 'Term 1 2 3\n"ice cream" 0.5 0.25 -1.0\nowl 1.5 0.0 2.0\n',
    "pandas, unnamed index": ' 0 1 2\n"ice cream" 0.5 0.25 -1.0\nowl 1.5 0.0 2.0\n',
    "pandas, no index label": '0 1 2\n"ice cream" 0.5 0.25 -1.0\nowl 1.5 0.0 2.0\n',
    "pandas, names": 'label a b c\n"ice cream" 0.5 0.25 -1.0\nowl 1.5 0.0 2.0\n',
    "pandas, row numbers": ' word 0 1 2\n0 "ice cream" 0.5 0.25 -1.0\n1 owl 1.5 0.0 2.0\n',
    "pandas, no header": '"ice cream" 0.5 0.25 -1.0\nowl 1.5 0.0 2.0\n',
    "pandas, only row numbers": '0 "ice cream" 0.5 0.25 -1.0\n1 owl 1.5 0.0 2.0\n',
    "tab after the word": "ice cream\t0.5 0.25 -1\nowl\t1.5 0 2\n",
    "vertical bars": "ice cream|0.5|0.25|-1\nowl|1.5|0|2\n",
}


@pytest.mark.parametrize("name", EQUIVALENT_TEXTS)
def test_read_modality_equivalent_layout_returns_same_vectors(write_file, name):
    assert read_vectors(write_file("a.txt", EQUIVALENT_TEXTS[name])) == VECTORS


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ('" 1 0\n"the 0 1\n"a" 1 1\nowl 2 1\n', ['"', '"a"', '"the', "owl"]),
        ('"5\\" nail" 1 0\n"\\"" 0 1\n', ['"', '5" nail']),
        ("2 2\n0 0.5 0.1\n1 0.2 0.3\n", ["0", "1"]),
        ("1984 0.5 0.1\n2001 0.2 0.3\n", ["1984", "2001"]),
        ("1984 1 0\nowl 0 1\n", ["1984", "owl"]),
        ('"1984" 1 0\n"2001" 0 1\n', ["1984", "2001"]),
        ("word 0.0 1.0 2.0\nowl 0.5 0.1 0.3\n", ["owl", "word"]),
        ("cat 0 1 2\nowl 3 0 1\n", ["cat", "owl"]),
        (" 0 1\ncat 1 2\nowl 0.5 1\n", ["cat", "owl"]),
    ],
)
def test_read_modality_irregular_words_are_preserved(write_file, text, expected_words):
    assert list(read_vectors(write_file("a.txt", text))) == expected_words


def test_read_modality_sorted_vocabulary_starting_with_numerals_is_read(write_file):
    words = [*(f"0.{index}" for index in range(100, 170)), "owl"]
    assert list(read_vectors(write_file("a", "".join(f"{word} 1 2\n" for word in words)))) == words


@pytest.mark.parametrize(
    ("label", "vector"), [("entry", [0.5, 0.25, 0.75]), ("index", [4, 1, 2]), ("label", [0.5, 1])]
)
def test_read_modality_unknown_label_before_column_numbers_raises(write_file, label, vector):
    rows = [[label, *range(len(vector))], ["owl", *vector]]
    path = write_file("a.txt", "\n".join(" ".join(map(str, row)) for row in rows))
    with pytest.raises(InputError, match=rf"could be a header.*--word-column\) to '{label}'"):
        read_vectors(path)
    assert read_vectors(path, word_column=label) == {"owl": vector}


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_read_modality_long_table_ending_in_numbers_is_table(write_file, delimiter):
    rows = ["owl\tflies", "owl\tweighs 1 2", "cat\tweighs 1 2", "cat\tweighs 3 5"]
    result = read_source(write_file("a.dat", "\n".join(rows).replace("\t", delimiter)))
    assert result.feature_names == ["flies", "weighs 1 2", "weighs 3 5"]
    assert result.modality.vectors.tolist() == [[0, 1, 1], [1, 1, 0]]


def test_read_modality_vector_file_reports_roles_and_first_row(write_file):
    report = read_source(write_file("a.vec", "2 2\nowl 0.5 1\ncat 0 1\n")).report
    assert report.roles == {"word": "field 1", "features": "fields 2 to 3"}
    assert report.first_row == {"word": "owl", "features": [0.5, 1]}
