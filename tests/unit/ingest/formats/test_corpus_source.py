"""Corpora as paths and as Python objects."""

import io
import sqlite3
from contextlib import closing
from itertools import count

import numpy as np
import pandas as pd
import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.corpus import ScannedCorpus
from wordstrata.ingest.formats.corpus_source import resolve_corpus
from wordstrata.ingest.io import input_file

LINES = ["Owls", "The café isn't open.", "", "and/or see example.com"]
OBJECT_FACTORIES = {
    "lines": lambda: LINES,
    "generator": lambda: (f"{line}\n" for line in LINES),
    "token lists": lambda: [line.split() for line in LINES],
    "token iterators": lambda: (iter(line.split()) for line in LINES),
    "array": lambda: np.array(LINES),
    "Series": lambda: pd.Series([line or None for line in LINES]),
    "Series of token lists": lambda: pd.Series(LINES).str.split(),
    "DataFrame": lambda: pd.DataFrame({"text": LINES}),
    "open file": lambda: io.StringIO("\n".join(LINES)),
}


def compute_hash(corpus):
    source = resolve_corpus(corpus, "utf-8")
    return ScannedCorpus.from_source(source, 1, lambda _: None, tokenised=False).hash


@pytest.mark.parametrize("name", OBJECT_FACTORIES)
def test_resolve_corpus_python_object_gives_hash_of_file(write_file, name):
    path = write_file("a.txt", "\n".join(LINES))
    assert compute_hash(OBJECT_FACTORIES[name]()) == compute_hash(path)


def test_resolve_corpus_iterable_is_consumed_in_calling_thread(monkeypatch):
    monkeypatch.setattr(input_file, "TEXT_BLOCK_SIZE", 4)
    with closing(sqlite3.connect(":memory:")) as connection:
        cursor = connection.execute("VALUES ('an owl'), ('a cat'), ('a yak')")
        assert compute_hash(cursor) == compute_hash(["an owl", "a cat", "a yak"])


def test_resolve_corpus_infinite_generator_is_streamed(monkeypatch):
    monkeypatch.setattr(input_file, "TEXT_BLOCK_SIZE", 20)
    source = resolve_corpus((f"line {index}" for index in count()), "utf-8")
    assert next(source.iter_text_blocks()) == "line 0\nline 1\nline 2\n"


@pytest.mark.parametrize("convert", [list, iter, pd.Series])
def test_resolve_corpus_strings_that_name_files_are_paths(write_file, convert):
    paths = [str(write_file(name, "an owl")) for name in ("part one", "b.txt")]
    assert resolve_corpus(convert(paths), "utf-8").paths == paths


@pytest.mark.parametrize(
    "corpus",
    [
        "no such text",
        ["absent"],
        ["absent.txt", "absent too.txt.gz"],
        ["./my texts/part one"],
        ["present one", "present too"],
    ],
)
def test_resolve_corpus_mistyped_path_raises(write_file, monkeypatch, corpus):
    monkeypatch.chdir(write_file("present one", "an owl").parent)
    with pytest.raises(InputError, match="No such file"):
        resolve_corpus(corpus, "utf-8")


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([], "is empty"),
        (3, "unsupported type int"),
        ({"an owl", "a cat"}, "is a set"),
        (pd.DataFrame({"id": [1], "text": ["an owl"]}), "only the column of text"),
        ([b"an owl"], "Item 1"),
        (["an owl", 3], "Item 2"),
        ([["an", "owl"], ["a", None]], "Item 2"),
        (["an owl", "a \0"], "Item 2 .* NUL"),
    ],
)
def test_resolve_corpus_invalid_object_raises(corpus, message):
    with pytest.raises(InputError, match=message):
        compute_hash(corpus)
