"""Files of word pairs, as editors and spreadsheets save them."""

import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.word_pairs import read_pairs


@pytest.mark.parametrize(
    "content",
    [
        "owl,ice cream\r\nnull,007\r\n",
        "\ufeffword1\tword2\nowl\tice cream\n\nnull\t007",
        'My links;;\n;;\n"";source;target\n1;owl;ice cream\n2;null;007\n',
        "why,word,word2\nboth cold,owl,ice cream\n,null,007\n",
        "# Links\nWort1;Wort2\n\u202aowl\u202c;ice cream\nnull;007\n",
    ],
    ids=["crlf", "bom-and-tabs", "title-and-index", "extra-column", "comment-and-marks"],
)
def test_read_pairs_any_dialect_returns_same_pairs(write_file, content):
    assert read_pairs(write_file("pairs.csv", content)) == [("owl", "ice cream"), ("null", "007")]


@pytest.mark.parametrize("line", ["owl", "owl ice cream"])
def test_read_pairs_row_without_two_words_reports_row_number(write_file, line):
    with pytest.raises(InputError, match="row 2: expected two words"):
        read_pairs(write_file("pairs.txt", f"owl hawk 0.5\n{line}\n"))
