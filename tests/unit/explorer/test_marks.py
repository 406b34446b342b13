"""The parsing of marks, and the files that apply them."""

import json

import pytest
from hypothesis import example, given, strategies

from wordstrata import InputError
from wordstrata.explorer.marks import MAX_MARK_COUNT, build_pairs_file, parse_marks
from wordstrata.ingest.formats.word_pairs import read_pairs

WORDS = strategies.text("aé1 ,;:\"'=-+@#\\\t", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(strategies.lists(strategies.tuples(WORDS, WORDS), min_size=1, max_size=4))
@example([("word", "word2"), ("source", "target")])
@example([("1", "2"), ("nan", "null")])
@example([("a;b", "c;d"), ("e: 1,5", "f 2,5")])
def test_build_pairs_file_round_trips_through_reader(tmp_path, pairs):
    file = build_pairs_file("link", pairs)
    (tmp_path / file.name).write_bytes(file.content)
    assert read_pairs(tmp_path / file.name) == pairs


@pytest.mark.parametrize(("word", "suffix"), [("a, b", ".csv"), ("=1", ".json"), ("-a", ".json")])
def test_build_pairs_file_writes_no_formula_to_csv(word, suffix):
    assert build_pairs_file("cut", [("owl", word)]).name.endswith(suffix)


@pytest.mark.parametrize(
    "text",
    [
        "[",
        "{}",
        '[["drop", "a", "b"]]',
        '[["link", "a", 1]]',
        '[["link", "a"]]',
        json.dumps([["cut", "a", "b"]] * (MAX_MARK_COUNT + 1)),
    ],
    ids=range(6),
)
def test_parse_marks_with_invalid_structure_raises(text):
    with pytest.raises(InputError, match="marks must be a JSON array"):
        parse_marks(text)
