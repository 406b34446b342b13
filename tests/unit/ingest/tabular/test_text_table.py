"""Headers, quotation marks, notes and vector cells in text tables."""

import numpy as np
import pandas as pd
import pytest

from support.reading import read_source, read_vectors
from wordstrata import InputError
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.tabular.text_table import TextTable

GROUPED_ROWS = "Vogel;Eule\nVogel;Falke\nTier;Hund\nTier;Katze\n"
VECTOR_FORMATS = [
    lambda vector: vector.tolist(),
    lambda vector: tuple(vector.tolist()),
    lambda vector: str(list(vector)),
    str,
    repr,
    lambda vector: f"tensor({vector.tolist()}, device='cuda:0')",
]


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("category,exemplar\nbird,owl\nfish,cod\n", True),
        ("Kategorie;Wort\n" + GROUPED_ROWS, True),
        ("luokka;sana\n" + GROUPED_ROWS, True),
        ("分类;词\n" + GROUPED_ROWS, True),
        ("Sana,Luokka\nowl,bird\ncod,fish\noak,tree\n", True),
        ("Eläin,0,1,2\nowl,0.5,0.1,0.2\ncod,0.3,0.1,0.2\noak,0.1,0.4,0.2\nemu,0.1,0.9,0.2\n", True),
        (GROUPED_ROWS, False),
        ("owl,bird\ncod,fish\noak,tree\nemu,bird\n", False),
        ("cue,tool\nsaw,tool\nowl,bird\n", False),
        ("owl,NA,NA\ncod,1,2\noak,3,4\n", False),
    ],
)
def test_from_file_detects_header_by_headings_or_shape(write_file, text, has_header):
    assert TextTable.from_file(InputFile(write_file("a.csv", text))).has_header == has_header


@pytest.mark.parametrize("feature", ['"big', '"big" eyes', '"', '"a ""b'])
def test_read_modality_tsv_with_bare_quotation_marks_keeps_its_rows(write_file, feature):
    result = read_source(write_file("a.tsv", f'owl\t{feature}\t3\nowl\tnight\t30\ncat\t5"\t2\n'))
    assert result.feature_names == [feature, '5"', "night"]
    assert result.modality.vectors.tolist() == [[0, 2, 0], [3, 0, 30]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'owl,eyes,1\nowl,"big,3\nowl,night,30\ncat,5",2\n'),
        ("a.tsv", 'owl\t1\teyes\nowl\t3\t"big\nowl\t30\tnight\ncat\t2\t5"\n'),
        ("a.csv", 'owl,1,eyes\nowl,3,"big\ncat,2,fur\n'),
    ],
)
def test_read_modality_quotation_mark_that_merges_rows_raises(write_file, name, text):
    with pytest.raises(InputError, match="row 2: a quotation mark"):
        read_vectors(write_file(name, text))


@pytest.mark.parametrize("delimiter", [" ", "\t"])
def test_read_modality_r_table_with_escaped_quotation_marks_returns_words(write_file, delimiter):
    text = '"V1"|"V2"\n"5\\" nail"|1|0\n"6\\""|0|1\n"owl"|1|1\n'.replace("|", delimiter)
    assert list(read_vectors(write_file("a.tsv", text))) == ['5" nail', '6"', "owl"]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("position", [1, 3])
def test_read_modality_quoted_multiline_cell_is_one_cell(write_file, delimiter, position):
    frame = pd.DataFrame({"word": ["cat", "emu", "owl"], "a": [1, 2, 3], "b": [4, 5, 6]})
    notes = ['small, "furry"\nand, at times, loud', 'a "b"', "c"]
    frame.insert(position, "note", notes)
    result = read_source(write_file("a.csv", frame.to_csv(sep=delimiter, index=False)))
    assert list(result.attributes["note"].values.values()) == notes


@pytest.mark.parametrize("row_index", [5, 198, 220])
@pytest.mark.parametrize("padding", ["", ","])
@pytest.mark.parametrize("header", ["word,a,b", "word,feature,value"])
def test_read_modality_note_in_unheaded_column_is_ignored(write_file, row_index, padding, header):
    lines = [f"w{index},{index % 7},2" for index in range(230)]
    if "feature" in header:
        lines = [f"w{index // 5},f{index % 5},{index}" for index in range(230)]
    expected = read_vectors(write_file("a.csv", "\n".join([header, *lines])))
    lines = [
        line + (",check this" if index == row_index else padding)
        for index, line in enumerate(lines)
    ]
    path = write_file("b.csv", "\n".join([header + padding, *lines]))
    assert read_vectors(path) == expected
    [description] = read_source(path).report.ignored
    assert description.startswith("column 4")


def test_read_modality_unquoted_comma_in_last_text_cell_raises(write_file):
    path = write_file("a.csv", "word,feature\nowl,eyes\nowl,big, brown\ncat,eyes\ncat,fur\n")
    with pytest.raises(InputError, match=r"row 3.*3 cells"):
        read_vectors(path)


@pytest.mark.parametrize("format_vector", VECTOR_FORMATS)
@pytest.mark.parametrize(("dimensions", "has_header"), [(2, False), (300, True)])
def test_read_modality_vector_cells_return_vectors(
    write_file, format_vector, dimensions, has_header
):
    matrix = np.arange(3 * dimensions, dtype=np.float32).reshape(3, -1) / 8 - 1
    frame = pd.DataFrame({"word": ["cat", "emu", "owl"], "v": list(map(format_vector, matrix))})
    path = write_file("a.csv", frame.to_csv(index=False, header=has_header))
    assert read_source(path).modality.vectors.tolist() == matrix.tolist()
    if has_header:
        assert read_source(pd.read_csv(path)).modality.vectors.tolist() == matrix.tolist()


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.arange(2_000) / 8, "row 2.*abbreviated"),
        ([1e-5, 2, 3], "row 3.*vector of 3"),
        ([1, float("nan")], "row 2.*finite"),
    ],
)
def test_read_modality_invalid_vector_cell_raises(write_file, cell, message):
    frame = pd.DataFrame({"word": ["cat", "owl"], "v": [cell, [1, 2]]})
    with pytest.raises(InputError, match=message):
        read_vectors(write_file("a.csv", frame.to_csv(index=False)))
