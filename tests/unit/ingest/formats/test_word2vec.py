"""word2vec and GloVe files, as text and in binary."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from support.gensim_reference import (
    GENSIM_DIRECTORY,
    KeyedVectors,
    load_gensim_model,
    read_word2vec,
    write_word2vec,
)
from support.reading import read_source, read_vectors
from wordstrata import InputError
from wordstrata.ingest.io import chunk_parser, input_file
from wordstrata.ingest.io.single_quotes import has_single_quotes

GLOVE_TEXT = "café 1 0.5 -2\ncat 0 1 0.25\nowl 3 2 1\n"
VECTORS = {"café": [1, 0.5, -2], "cat": [0, 1, 0.25], "owl": [3, 2, 1]}


def create_zip(*member_names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for member_name in member_names:
            archive.writestr(member_name, GLOVE_TEXT)
    return stream.getvalue()


def create_binary_word2vec(record_end=b"", declared_count=3):
    records = (
        f"{word} ".encode() + np.array(vector, "<f4").tobytes() + record_end
        for word, vector in VECTORS.items()
    )
    return f"{declared_count} 3\n".encode() + b"".join(records)


def encode_records(name, words):
    """Return a file of the format that `name` denotes, where word i has the vector (i, 0.5)."""
    records = [
        word + b" " + np.array([index, 0.5], "<f4").tobytes() + b"\n" * (name == "newlines.bin")
        if name.endswith(".bin")
        else word + f" {index} 0.5\n".encode()
        for index, word in enumerate(words)
    ]
    return (b"" if name == "glove.txt" else b"%d 2\n" % len(words)) + b"".join(records)


RECORD_FILE_NAMES = ["glove.txt", "a.vec", "a.bin", "newlines.bin"]
EQUIVALENT_FILES = {
    "glove.txt": GLOVE_TEXT,
    "header.vec": "3 3\n" + GLOVE_TEXT,
    "bom.vec": "\ufeff3 3\n" + GLOVE_TEXT,
    "crlf.vec": ("3 3\n" + GLOVE_TEXT).replace("\n", " \r\n"),
    "carriage-returns.txt": GLOVE_TEXT.replace("\n", "\r"),
    "blank-lines.txt": "\n" + GLOVE_TEXT.replace("\n", "\n\n"),
    "no-last-newline.txt": GLOVE_TEXT.strip(),
    "tabs.txt": GLOVE_TEXT.replace(" ", "\t"),
    "aligned.txt": GLOVE_TEXT.replace(" ", "   "),
    "decimal-commas.vec": "3 3\n" + GLOVE_TEXT.replace(".", ","),
    "decomposed.txt": unicodedata.normalize("NFD", GLOVE_TEXT),
    "reordered.txt": "".join(reversed(GLOVE_TEXT.splitlines(keepends=True))),
    "a.vec.gz": gzip.compress(GLOVE_TEXT.encode()),
    "a.vec.xz": lzma.compress(GLOVE_TEXT.encode()),
    "a.vec.bz2": bz2.compress(GLOVE_TEXT.encode()),
    "a.zip": create_zip("a.txt", "__MACOSX/._a.txt"),
    "no-newlines.bin": create_binary_word2vec(),
    "newlines.bin": create_binary_word2vec(b"\n"),
    "a.bin.gz": gzip.compress(create_binary_word2vec()),
}
INVALID_FILES = {
    "count.vec": ("4 3\n" + GLOVE_TEXT, "declares 4 words, but there are 3"),
    "short.txt": (GLOVE_TEXT + "dog 0.5\n", "line 4: 'dog' has 1 values.* have 3"),
    "long.txt": (GLOVE_TEXT + "dog 0.5 1 2 3\n", "line 4: 'dog' has 4 values"),
    "conflict.txt": (
        GLOVE_TEXT + "cat 1 1 1\n",
        "'cat' has different vectors in line 2 and line 4",
    ),
    "nan.txt": (GLOVE_TEXT + "dog 1 nan 2\n", "line 4.*column 2"),
    "inf.txt": (GLOVE_TEXT + "dog 1 2 -inf\n", "line 4.*column 3"),
    "overflow.txt": (GLOVE_TEXT + "dog 1 2 1e300\n", "line 4.*column 3"),
    "cp1252.txt": (GLOVE_TEXT.encode("cp1252"), "line 1.*--encoding"),
    "utf-16.txt": (GLOVE_TEXT.encode("utf-16"), "line 1.*--encoding"),
    "empty.txt": ("", "is empty"),
    "prose.txt": ("Not Found\n", "a word and its numbers"),
    "html.bin": ("<!DOCTYPE html><html></html>", "not binary word2vec"),
    "fasttext.bin": (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText"),
    "truncated.bin": (create_binary_word2vec()[:-3], "3 words, but contains 2"),
    "text.bin": ("1 3\ncat 0.125 0.25 0.375\n", "contains text"),
    "truncated.vec.gz": (gzip.compress(GLOVE_TEXT.encode())[:-12], "Cannot read"),
    "two-members.zip": (create_zip("a.txt", "b.txt"), "'a.txt', 'b.txt'"),
    "oversized.bin": (create_binary_word2vec(declared_count=3_000_000), "over 1,000,000 words"),
    "one-line.txt": ("x" * 2_000_001, "over 2,000,000 characters"),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_read_modality_equivalent_file_returns_same_vectors(write_file, name):
    assert read_vectors(write_file(name, EQUIVALENT_FILES[name])) == VECTORS


@pytest.mark.parametrize("name", INVALID_FILES)
def test_read_modality_invalid_file_raises(write_file, name):
    content, message = INVALID_FILES[name]
    with pytest.raises(InputError, match=message):
        read_vectors(write_file(name, content))


@pytest.mark.parametrize(
    "word", ["ice cream", "\xa0", "a\x85b", "a\u2028b", "007", "nan", "#", '"']
)
@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_read_modality_irregular_word_is_preserved(write_file, header, word):
    path = write_file("a.vec", f"{header}{word} 1 0\ncat 0 1\n")
    assert read_vectors(path) == {word: [1, 0], "cat": [0, 1]}


def test_read_modality_utf16_file_with_encoding_returns_vectors(write_file):
    path = write_file("a.txt", GLOVE_TEXT.encode("utf-16"))
    assert read_vectors(path, encoding="utf-16") == VECTORS


def test_read_modality_conflicting_lines_with_keep_first_returns_first(write_file):
    assert read_vectors(write_file("a.txt", GLOVE_TEXT + "cat 1 1 1\n"), keep_first=True) == VECTORS


@pytest.mark.parametrize("name", RECORD_FILE_NAMES)
@pytest.mark.parametrize(
    ("word", "reason"),
    [
        (b"", "blank"),
        (b" ", "blank"),
        (b"\t", "blank"),
        (b"caf\xc3", "cut inside"),
        ("日本".encode()[:-1], "cut inside"),
        ("日本".encode()[:-2], "cut inside"),
        (b"zee\xbfn", "not valid UTF-8"),
    ],
)
def test_read_modality_damaged_word_is_skipped_and_reported(write_file, name, word, reason):
    path = write_file(name, encode_records(name, [b"cat", word, b"owl", b"yak"]))
    [skipped] = read_source(path).report.skipped
    assert reason in skipped["reason"]
    assert skipped["item"].split()[1] == ("3" if name == "a.vec" else "2")
    assert read_vectors(path) == {"cat": [0, 0.5], "owl": [2, 0.5], "yak": [3, 0.5]}
    assert list(read_vectors(path, limit=2)) == ["cat", "owl"]


@pytest.mark.parametrize("name", RECORD_FILE_NAMES)
@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["café"], "cp1252"),
        (["naïve"], "cp1252"),
        (["groß", "città"], "cp1252"),
        (["don’t", "it’s"], "cp1252"),
        (["сова", "я"], "cp1251"),
        (["猫", "老虎", "狗", "北京"], "gbk"),
    ],
)
def test_read_modality_other_encoding_raises_instead_of_skipping(write_file, name, words, encoding):
    words = [*(f"w{index}" for index in range(60)), *words]
    path = write_file(name, encode_records(name, [word.encode(encoding) for word in words]))
    with pytest.raises(InputError, match=r"not valid utf-8.*--encoding"):
        read_vectors(path)
    assert list(read_vectors(path, encoding=encoding)) == sorted(words)


def test_read_modality_one_invalid_word_among_valid_utf8_is_skipped(write_file):
    path = write_file("a.vec", encode_records("a.vec", ["café".encode(), b"abc\xe2", b"owl"]))
    assert read_source(path).report.skipped[0]["item"] == r"line 3 (abc\xe2)"


def test_read_modality_only_cut_words_raises_without_encoding_advice(write_file):
    path = write_file("a.vec", encode_records("a.vec", ["日本".encode()[:-1]]))
    with pytest.raises(InputError, match=r"no intact word. In line 2 .* UTF-8 character\.$"):
        read_vectors(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GLOVE_TEXT.encode("utf-16"), "NUL byte.*utf-16"),
        (gzip.compress(GLOVE_TEXT.encode()), "NUL byte.*compressed"),
        (create_binary_word2vec(), r"suffix \.bin"),
        (GLOVE_TEXT.encode("cp1252"), r"'caf\\xe9'"),
    ],
    ids=["utf-16", "gzip", "binary", "cp1252"],
)
def test_read_modality_undecodable_file_suggests_no_single_byte_encoding(
    write_file, content, message
):
    with pytest.raises(InputError, match=message) as error_info:
        read_vectors(write_file("a.txt", content))
    assert "cp1252" not in str(error_info.value).partition("a.txt")[2]


def test_read_modality_scanned_chunks_unquote_skip_and_count_distinct_words(
    write_file, monkeypatch
):
    monkeypatch.setattr(input_file, "CHUNK_SIZE", 200)
    monkeypatch.setattr(chunk_parser, "MAX_UNSCANNED_CHUNK_COUNT", 0)
    words = [f"w{index // 2}" if index != 90 else "" for index in range(200)]
    path = write_file("a.txt", encode_records("glove.txt", [f'"{w}"'.encode() for w in words]))
    expected = {f"w{index}": [2 * index + (index == 45), 0.5] for index in range(70)}
    assert read_vectors(path, limit=70, keep_first=True) == expected


@pytest.mark.parametrize("name", ["vectors.vec", "vectors.txt", "vectors.bin"])
def test_read_modality_gensim_file_equals_gensim_model(name):
    model = load_gensim_model("keyed_vectors")
    assert read_vectors(GENSIM_DIRECTORY / name) == read_vectors(model) == model.to_dict()


@pytest.mark.parametrize("name", ["vectors.vec", "vectors.txt", "vectors.bin"])
def test_write_word2vec_gensim_model_equals_gensim_bytes(tmp_path, name):
    write_word2vec(load_gensim_model("keyed_vectors"), tmp_path / name)
    assert (tmp_path / name).read_bytes() == (GENSIM_DIRECTORY / name).read_bytes()


@pytest.mark.parametrize("name", ["vectors.vec", "vectors.bin"])
def test_read_word2vec_gensim_file_equals_gensim_model(name):
    expected = load_gensim_model("keyed_vectors").to_dict()
    assert read_word2vec(GENSIM_DIRECTORY / name).to_dict() == expected


@given(
    st.lists(st.text("abcé漢-_'.,;1", min_size=1), min_size=1, max_size=20, unique=True),
    st.integers(2, 40),
    st.sampled_from(["a.vec", "a.txt", "a.bin"]),
)
def test_read_modality_any_model_in_gensim_format_round_trips(tmp_path, words, dimensions, name):
    assume(name != "a.txt" or any(map(str.isalpha, words)))  # Otherwise it may be a bare matrix.
    assume(name != "a.txt" or not has_single_quotes(words))
    vectors = np.random.default_rng(dimensions).standard_normal((len(words), dimensions))
    model = KeyedVectors(words, vectors)
    write_word2vec(model, tmp_path / name)
    assert read_vectors(tmp_path / name) == read_vectors(model) == model.to_dict()
