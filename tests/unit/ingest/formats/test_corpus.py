"""Tests of corpus scanning."""

import bz2
import gzip
import lzma
import tracemalloc
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordstrata import InputError
from wordstrata.core.constants import LINE_END_TOKEN, RARE_TOKEN
from wordstrata.ingest.formats import corpus as corpus_module
from wordstrata.ingest.formats.corpus import ScannedCorpus
from wordstrata.ingest.formats.corpus_source import resolve_corpus
from wordstrata.ingest.formats.tokenizer import tokenize_chunk
from wordstrata.ingest.io import input_file

CLEAN_TEXT = "the café isn't open\nthe owl sat\n"
EQUIVALENT_FILES = {
    "prose.txt": "“The Café isn’t open!”\n\n  The owl—sat…",
    "tokens.txt": "the café isn't open .\n` the owl , sat '\n",
    "windows.txt": "\ufeff" + CLEAN_TEXT.replace("\n", " \r\n"),
    "mac.txt": CLEAN_TEXT.replace("\n", "\r"),
    "decomposed.txt": unicodedata.normalize("NFD", CLEAN_TEXT),
    "typeset.txt": "the\u00a0café isn't o\u00adpen\n\f_the_\towl--sat\n",
    "a.gz": gzip.compress(CLEAN_TEXT.encode()),
    "a.xz": lzma.compress(CLEAN_TEXT.encode()),
    "a.bz2": bz2.compress(CLEAN_TEXT.encode()),
}
TEXT = st.text(st.sampled_from("aAbİßΣé\u0301’'-._,()1 \u00a0\u00ad\t\n"), max_size=60)


def scan_files(*paths, min_count=1, tokenised=False, encoding="utf-8"):
    source = resolve_corpus(paths, encoding)
    return ScannedCorpus.from_source(source, min_count, lambda _: None, tokenised=tokenised)


def decode_tokens(corpus):
    word_by_id = dict(enumerate(corpus.words)) | {LINE_END_TOKEN: "\n", RARE_TOKEN: "?"}
    return [word_by_id[token_id] for token_id in corpus.read_tokens(0, corpus.length)]


@pytest.mark.parametrize("file_name", EQUIVALENT_FILES)
def test_from_source_equivalent_text_gives_same_tokens_and_hash(write_file, file_name):
    corpus = scan_files(write_file(file_name, EQUIVALENT_FILES[file_name]))
    expected_tokens = ["the", "café", "isn't", "open", "\n", "the", "owl", "sat", "\n"]
    assert decode_tokens(corpus) == expected_tokens
    assert corpus.hash == scan_files(write_file("clean.txt", CLEAN_TEXT)).hash


def test_from_source_several_files_are_joined_as_lines(write_file):
    first_line, second_line = CLEAN_TEXT.splitlines()
    paths = write_file("1", first_line), write_file("empty", ""), write_file("2", second_line)
    assert scan_files(*paths).hash == scan_files(write_file("joined", CLEAN_TEXT)).hash


@settings(max_examples=25)
@given(st.lists(TEXT, max_size=4), st.integers(1, 9), st.booleans())
def test_from_source_lines_give_hash_of_file(tmp_path, lines, block_size, tokenised):
    lines = ["\ufeffthe owl\rsat\r\n", *lines]
    (path := tmp_path / "a.txt").write_bytes("\n".join(lines).encode())
    expected_hash = scan_files(path, tokenised=tokenised).hash
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(input_file, "TEXT_BLOCK_SIZE", block_size)
        assert scan_files(*lines, tokenised=tokenised).hash == expected_hash


def test_from_source_keep_rare_words_extends_vocabulary_but_not_hash():
    corpus = ScannedCorpus.from_source(
        resolve_corpus(["b a b"], "utf-8"), 2, lambda _: None, tokenised=False, keep_rare_words=True
    )
    assert decode_tokens(corpus) == ["b", "a", "b", "\n"]
    assert (corpus.min_count, corpus.hash) == (2, scan_files("b a b", min_count=2).hash)


def test_from_source_tokenised_preserves_case_and_punctuation(write_file):
    tokens = ["Mars", "mars", "C++", ",", "<unk>", "dog/NN", "a\u00a0b"]
    corpus = scan_files(write_file("a", " ".join(tokens)), tokenised=True)
    assert decode_tokens(corpus) == [*tokens, "\n"]


@given(TEXT, st.integers(1, 9), st.integers(1, 3))
def test_from_source_any_block_size_matches_reference(tmp_path, text, block_size, min_count):
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    lines = [
        [word for chunk in line.split() for word in tokenize_chunk(chunk)]
        for line in text.split("\n")
    ]
    counts = Counter(word for line in lines for word in line)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(input_file, "TEXT_BLOCK_SIZE", block_size)
        corpus = scan_files(path, min_count=min_count)
    expected_lines = [
        [word if counts[word] >= min_count else "?" for word in line] + ["\n"]
        for line in lines
        if line
    ]
    assert decode_tokens(corpus) == [word for line in expected_lines for word in line]
    assert corpus.counts.tolist() == [counts[word] for word in corpus.words]
    assert corpus.counts.tolist() == sorted(corpus.counts, reverse=True)
    assert corpus.token_count == counts.total()


def test_from_source_single_long_line_uses_bounded_memory(write_file, monkeypatch):
    path = write_file("text8", "anarchism originated as a term " * 500_000)
    monkeypatch.setattr(input_file, "TEXT_BLOCK_SIZE", 1 << 16)
    scan_files(write_file("warm-up", CLEAN_TEXT))  # Imports must not count towards the peak.
    tracemalloc.start()
    try:
        corpus = scan_files(path)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (corpus.counts.tolist(), corpus.length) == ([500_000] * 5, 2_500_001)
    assert peak_bytes < path.stat().st_size / 5


def test_from_source_default_min_count_grows_with_token_count(write_file, monkeypatch):
    path = write_file("a.txt", "a " * 100 + "b " * 10 + "c " * 5 + "d")
    assert scan_files(path, min_count=None).words == ["a", "b", "c"]
    monkeypatch.setattr(corpus_module, "TOKENS_PER_MIN_COUNT", 12)
    assert scan_files(path, min_count=None).words == ["a", "b"]


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("a.txt", "fine\nfine\ncafé".encode("cp1252"), "line 3: .*--encoding"),
        ("a.txt", CLEAN_TEXT.encode("utf-16"), "line 1: .*--encoding"),
        ("a.txt", CLEAN_TEXT.encode("utf-16-le"), "line 1: .*--encoding"),
        ("a.txt", "fine\n" + "x" * 20_000_000, "line 2: .* without"),
        ("a.gz", gzip.compress(CLEAN_TEXT.encode() * 99)[:-20], "Cannot read"),
    ],
    ids=["cp1252", "utf-16", "utf-16-le", "no whitespace", "truncated"],
)
def test_from_source_invalid_text_raises_with_cause(write_file, file_name, content, message):
    with pytest.raises(InputError, match=message):
        scan_files(write_file(file_name, content))


def test_from_source_too_many_distinct_words_raises(write_file, monkeypatch):
    monkeypatch.setattr(corpus_module, "MAX_DISTINCT_WORDS", 3)
    with pytest.raises(InputError, match="over 3 distinct words"):
        scan_files(write_file("a.txt", CLEAN_TEXT))


def test_from_source_explicit_encoding_gives_same_hash(write_file):
    corpus = scan_files(write_file("a", CLEAN_TEXT.encode("utf-16")), encoding="utf-16")
    assert corpus.hash == scan_files(write_file("b", CLEAN_TEXT)).hash
