"""Words in single quotation marks."""

import pytest

from support.reading import read_vectors
from wordstrata.ingest.formats.word_list import read_words
from wordstrata.ingest.io import chunk_parser

DELIMITERS_BY_NAME = {"a.txt": " ", "a.csv": ",", "a.tsv": "\t"}


def write_rows(write_file, name, words):
    rows = (DELIMITERS_BY_NAME[name].join([word, "0.5", "1.5\n"]) for word in words)
    return write_file(name, "".join(rows))


@pytest.mark.parametrize("name", DELIMITERS_BY_NAME)
@pytest.mark.parametrize("max_unscanned_count", [0, 10])
def test_read_modality_mostly_quoted_words_are_unquoted(
    write_file, monkeypatch, name, max_unscanned_count
):
    monkeypatch.setattr(chunk_parser, "MAX_UNSCANNED_CHUNK_COUNT", max_unscanned_count)
    expected = {f"'w{index}'": f"w{index}" for index in range(210)}
    expected |= {"'-ing'": "-ing", "'it''s'": "it's", r"'he\'s'": "he's", "'we'd'": "we'd"}
    assert set(read_vectors(write_rows(write_file, name, expected))) == set(expected.values())


@pytest.mark.parametrize("name", DELIMITERS_BY_NAME)
def test_read_modality_apostrophes_in_unquoted_file_are_preserved(write_file, name):
    words = ["'", "''", "'n'", "'s", "owls'", "rock"]
    assert list(read_vectors(write_rows(write_file, name, words))) == words


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "'n'\n", ["'n'"]),
        ("a.txt", "'cat'\t3\n'owl'\t1\n", ["cat", "owl"]),
        ("a.txt", "'cat'\n'owl'\n\"it's\"\n", ["cat", "owl", "it's"]),
        ("a.csv", "'id','word'\n1,'cat'\n2,'owl'\n", ["cat", "owl"]),
        ("a.csv", "word,gloss\n'ulama','scholars'\nqitt,'cat'\n", ["'ulama'", "qitt"]),
    ],
)
def test_read_words_removes_only_enclosing_quotes(write_file, name, text, expected):
    assert read_words(write_file(name, text)) == expected
