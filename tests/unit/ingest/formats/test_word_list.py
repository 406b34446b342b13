"""Word lists in text files, tables and Python objects."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from support.reading import read_vectors
from wordstrata import InputError
from wordstrata.ingest.formats.word_list import read_word_list, read_words

WORDS = ["cat", "ice cream", "owl"]
AMBIGUOUS_TERMS = ["route 66", "catch 22", "apollo 11"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffcat \r\n\r\nice cream\r\nowl"),
        ("a.txt", '"cat"\n"ice cream"\n"owl"\n'),
        ("a.txt", '"x"\n"1" "cat"\n"2" "ice cream"\n"3" "owl"\n'),
        ("a.txt", "cat\t1\nice cream\t7\nowl\t3\n"),
        ("a.txt", "word count\ncat 1\nice cream 7\nowl 3\n"),
        ("a.txt", "id\tword\n7\tcat\n8\tice cream\n9\towl\n"),
        ("a.txt", "'cat'\n'ice cream'\n'owl'\n"),
        ("a.csv", ",Norms,Norms\nword,mean,sd\ncat,1,2\nice cream,3,4\nowl,5,6\n"),
        ("a.csv", ",a,a\n,mean,sd\nword,,\ncat,1,2\nice cream,3,4\nowl,5,6\n"),
        ("a.csv", "word,size\n,cm\ncat,\nice cream,3\nowl,5\n"),
        ("a.csv", "word\ncat\nice cream\nowl\n"),
        ("a.csv", "cat\nice cream\nowl\n"),
        ("a.csv", "word,size,fur,speed\ncat,0.5,1,2\nice cream,1.25,0,-3\nowl,2,4,1200.5\n"),
    ],
)
def test_read_words_lines_or_table_returns_words(write_file, name, content):
    assert read_words(write_file(name, content)) == WORDS


@pytest.mark.parametrize(
    "source",
    [
        iter(WORDS),
        np.array(WORDS),
        np.array(WORDS, object)[:, None],
        pd.Index(WORDS),
        pd.Series(WORDS, name="label"),
        pd.Series([3, 2, 1], WORDS),
        pd.DataFrame(WORDS),
        pd.DataFrame({"category": ["pet", "food", "bird"], "word": WORDS}),
        pd.DataFrame({"size": [0.5, 1, 2]}, WORDS),
        Counter(WORDS),
        Counter(WORDS).most_common(),
        [{"word": word, "size": 1} for word in WORDS],
        io.StringIO("\n".join(WORDS)),
    ],
)
def test_read_words_python_object_returns_words(source):
    assert read_words(source) == WORDS


def test_read_words_npy_and_parquet_files_return_words(tmp_path):
    np.save(tmp_path / "a.npy", WORDS)
    pd.DataFrame({"word": WORDS}).to_parquet(tmp_path / "a.parquet")
    assert read_words(tmp_path / "a.npy") == read_words(tmp_path / "a.parquet") == WORDS


def test_read_words_row_words_mapping_to_indices_is_sorted_by_index():
    assert read_words({"owl": 2, "cat": 0, "ice cream": 1}, parameter="row_words") == WORDS


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (3, "`row_words` must be a path"),
        (set(WORDS), "not a set"),
        (["owl", None], "None, which is not a string"),
        ([], "is empty"),
        (pd.DataFrame({"a": WORDS, "b": WORDS}), "the heading `word`"),
    ],
)
def test_read_words_invalid_object_raises(source, message):
    with pytest.raises(InputError, match=message):
        read_words(source, parameter="row_words")


@pytest.mark.parametrize("parameter", ["words", "row_words"])
@pytest.mark.parametrize(
    "terms",
    [
        ["apollo 11"],
        ["apollo 11", "route 66"],
        ["apollo 11", "route 66", "catch 22"],
        ["apollo 13", "apollo 12", "apollo 11"],
        ["route 66", "catch 22", "owl"],
        ["12 monkeys", "3 musketeers", "101 dalmatians"],
    ],
)
def test_read_words_terms_with_numbers_are_preserved(write_file, terms, parameter):
    assert read_words(write_file("a.txt", "\n".join(terms)), parameter=parameter) == terms


@pytest.mark.parametrize(
    "content",
    [
        "a 9\nb 7\nc 7\nd 2\ne 1\n",
        "a 0\nb 1\nc 2\nd 3\ne 4\n",
        "      9 a\n      7 b\n      7 c\n      2 d\n      1 e\n",
    ],
)
def test_read_words_vocabulary_drops_numbers(write_file, content):
    assert read_words(write_file("a.txt", content)) == list("abcde")


def test_read_words_word2vec_vocabulary_drops_counts(write_file):
    assert read_words(write_file("a.txt", "</s> 0\nthe 9\n1984 2\n")) == ["</s>", "the", "1984"]


def test_read_words_ambiguous_list_is_resolved_by_known_words_or_raises(write_file):
    path = write_file("a.txt", "\n".join(AMBIGUOUS_TERMS))
    assert read_words(path, known_words=["route", "Route_66"]) == AMBIGUOUS_TERMS
    assert read_words(path, known_words=["route"]) == ["route", "catch", "apollo"]
    with pytest.raises(InputError, match=r"could be terms.*\.csv"):
        read_words(path)
    assert read_words(path.rename(path.with_suffix(".csv"))) == AMBIGUOUS_TERMS


@pytest.mark.parametrize("expected_word", ["route_66", "route"])
def test_read_modality_ambiguous_list_is_resolved_by_source(write_file, expected_word):
    content = read_word_list(write_file("a.txt", "\n".join(AMBIGUOUS_TERMS)))
    source = {"route": [1, 0], expected_word: [0, 1], "owl": [1, 1]}
    vectors = read_vectors(
        source, selected_words=content.words, fallback_words=content.fallback_words
    )
    assert list(vectors) == [expected_word]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "word,index\nowl,2\ncat,0\ndog,1\n", ["cat", "dog", "owl"]),
        ("a.tsv", "owl\t2\ncat\t0\ndog\t1\n", ["cat", "dog", "owl"]),
        ("a.txt", "owl 3\ncat 1\ndog 2\n", ["cat", "dog", "owl"]),
        ("a.tsv", "owl\t3\ncat\t2\ndog\t1\n", ["owl", "cat", "dog"]),
        ("a.csv", "word,count\nowl,2\ncat,0\ndog,1\n", ["owl", "cat", "dog"]),
        ("a.csv", ",word\n2,owl\n0,cat\n1,dog\n", ["owl", "cat", "dog"]),
    ],
)
def test_read_words_row_words_are_sorted_only_by_row_indices(write_file, name, text, expected):
    assert read_words(write_file(name, text), parameter="row_words") == expected


def test_read_words_series_of_row_indices_is_sorted():
    source = pd.Series({"owl": 2, "cat": 0, "dog": 1})
    assert read_words(source, parameter="row_words") == ["cat", "dog", "owl"]


def test_read_words_unsorted_indices_before_row_words_raises(write_file):
    with pytest.raises(InputError, match="could be the row indices"):
        read_words(write_file("a.csv", "id,word\n2,owl\n0,cat\n1,dog\n"), parameter="row_words")


@pytest.mark.parametrize("header", [",mean,sd\n", ",a,a\n,mean,sd\nword,,\n"])
def test_read_words_first_word_like_heading_without_values_is_retained(write_file, header):
    path = write_file("a.csv", header + "name,,\ncat,1,2\nemu,3,4\nowl,5,6\n")
    assert read_words(path) == ["name", "cat", "emu", "owl"]


def test_read_words_text_in_first_row_of_numbers_raises(write_file):
    path = write_file("a.csv", "word,size\nlabel,in cm\ncat,1\nemu,3\nowl,5\n")
    with pytest.raises(InputError, match=r"row 2 \('label'\).*second row of headings"):
        read_words(path)


def test_read_words_title_above_heading_of_one_column_raises(write_file):
    with pytest.raises(InputError, match="'Pilot study' could be a title above the heading 'word'"):
        read_words(write_file("a.csv", "Pilot study\nword\nowl\ncat\n"))
    words = read_words(write_file("b.csv", "word\nice cream\nword\nowl\n"))
    assert words[0] == "ice cream"
