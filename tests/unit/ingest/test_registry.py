"""The contract of every registered source format, and the dispatch between them."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import read_source, read_vectors
from support.source_formats import FILE_WRITERS, MATRIX, VECTORS, WIDE_FRAME, WORDS
from wordstrata import InputError
from wordstrata.ingest import registry
from wordstrata.ingest.formats import (
    feature_table,
    model_encoded,
    numpy_files,
    python_objects,
    unlabelled_matrix,
    word2vec,
)
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.matrix import read_matrix
from wordstrata.ingest.graph.reader import GRAPH_FORMAT

OPTION_EXAMPLES = {
    "word_column": "word",
    "columns": "a..c",
    "feature_column": "feature",
    "value_column": "value",
    "attributes": "a",
    "sheet": "Sheet1",
    "row_words": WORDS,
    "prototypes": True,
    "glosses": True,
    "encoder": "model",
    "prompt": "",
    "revision": "main",
    "undirected": True,
}
SOURCE_WRITERS = FILE_WRITERS | {
    "a.npy": lambda path: np.save(path, MATRIX),
    "images": lambda path: path.mkdir(),
}
FORMAT_EXAMPLES = {
    GRAPH_FORMAT: ([("owl", "hawk")], {"graph": True}),
    model_encoded.IMAGE_DIRECTORY_FORMAT: ("images", {}),
    model_encoded.PROTOTYPE_FORMAT: (WORDS, {"prototypes": True}),
    model_encoded.TERM_FORMAT: (WORDS, {"encoder": "model"}),
    numpy_files.NPY_FORMAT: ("a.npy", {"row_words": WORDS}),
    numpy_files.NPZ_FORMAT: ("a.npz", {}),
    word2vec.BINARY_FORMAT: ("a.bin", {}),
    word2vec.TEXT_FORMAT: ("a.vec", {}),
    feature_table.TABLE_FORMAT: ("a.csv", {}),
    unlabelled_matrix.UNLABELLED_MATRIX_FORMAT: (MATRIX, {"row_words": WORDS}),
    python_objects.MATRIX_FORMAT: ((WORDS, MATRIX), {}),
    python_objects.TABLE_FORMAT: (WIDE_FRAME, {}),
}
"""A source of each format, or its name in `SOURCE_WRITERS`, and the options that it requires."""


def list_rejected_options(source_format):
    """Return the options that `source_format` does not accept and that select no other format."""
    selecting_options = set()
    if source_format not in (GRAPH_FORMAT, model_encoded.IMAGE_DIRECTORY_FORMAT):
        selecting_options.add("prototypes")
    if source_format not in registry.COMPUTED_FORMATS:
        selecting_options |= {"glosses", "encoder"}
    if source_format not in (*registry.MODEL_FORMATS, word2vec.BINARY_FORMAT):
        selecting_options.add("row_words")
    if source_format is word2vec.TEXT_FORMAT:
        selecting_options.update(feature_table.TABLE_FORMAT.accepted_options)
    return sorted(OPTION_EXAMPLES.keys() - selecting_options - {*source_format.accepted_options})


@pytest.mark.parametrize(
    "source_format", registry.ALL_FORMATS, ids=lambda source_format: source_format.description
)
def test_registry_every_format_meets_contract(tmp_path, source_format):
    source, required_options = FORMAT_EXAMPLES[source_format]
    if isinstance(source, str):
        SOURCE_WRITERS[source](tmp_path / source)
        source = tmp_path / source

    assert set(source_format.accepted_options) <= OPTION_EXAMPLES.keys()
    assert all(suffix == f".{suffix[1:].lower()}" for suffix in source_format.suffixes)
    is_default = source_format in (registry.DEFAULT_FILE_FORMAT, registry.DEFAULT_OBJECT_FORMAT)
    assert is_default or source_format.suffixes or source_format.detect_source

    for name in list_rejected_options(source_format):
        with pytest.raises(InputError) as error_info:
            read_source(source, **required_options, **{name: OPTION_EXAMPLES[name]})
        flag = f"--{name.replace('_', '-')}"
        expected_start = f"`{name}` ({flag}) does not apply to {source_format.description}"
        assert str(error_info.value).startswith(expected_start)

    if source_format not in registry.COMPUTED_FORMATS:  # Their own tests check the vectors.
        modality = read_source(source, limit=3, **required_options).modality
        assert modality.words == sorted(WORDS[:3])
        assert modality.vectors.dtype == np.float32
        assert modality.vectors.tolist() == [VECTORS[word] for word in modality.words]


def test_registry_each_suffix_is_declared_once():
    suffix_counts = Counter(registry.UNSUPPORTED_SUFFIXES)
    for source_format in registry.ALL_FORMATS:
        suffix_counts.update(source_format.suffixes)
    assert set(suffix_counts.values()) == {1}


def test_read_modality_newly_registered_format_is_selected_by_suffix(write_file, monkeypatch):
    def read_identity_vectors(file, row_filter, _options):
        words = [line for _, line in file.iter_nonblank_lines()]
        return read_matrix(str(file), words, np.eye(len(words)), row_filter)

    new_format = SourceFormat(
        description="a one-hot file", read_source=read_identity_vectors, suffixes=(".onehot",)
    )
    monkeypatch.setattr(registry, "FILE_FORMATS", (*registry.FILE_FORMATS, new_format))
    assert read_vectors(write_file("a.ONEHOT", "owl\ncat\n")) == {"cat": [0, 1], "owl": [1, 0]}


def test_read_modality_column_option_selects_table_for_unknown_suffix(write_file):
    path = write_file("a.txt", "word a b c\ncat 1 2 3\nowl 4 5 6\n")
    assert read_vectors(path, columns="a,c") == {"cat": [1, 3], "owl": [4, 6]}


def test_read_modality_rejected_option_names_accepting_formats(write_file):
    with pytest.raises(InputError, match=r"--row-words\) does not apply.*\.npy file; a \.npz"):
        read_vectors(write_file("a.bin", ""), row_words=WORDS)


def test_read_modality_pickle_file_raises(write_file):
    with pytest.raises(InputError, match=r"unsupported format \.pkl.*\.parquet.*ever unpickled"):
        read_vectors(write_file("a.pkl", pickle.dumps(VECTORS)))


def test_read_modality_missing_file_raises(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_vectors(tmp_path / "absent.vec")


def test_read_modality_empty_directory_raises(tmp_path):
    with pytest.raises(InputError, match="subdirectory"):
        read_vectors(tmp_path)


@given(st.binary(max_size=60), st.sampled_from(["a.vec", "a.bin", "a.csv", "a.npz", "a.xlsx"]))
def test_read_modality_random_bytes_raises_input_error_or_returns_finite_values(
    write_file, random_bytes, name
):
    try:
        vectors = read_vectors(write_file(name, b"1 2\n" + random_bytes))
    except InputError:
        return
    assert np.isfinite(list(vectors.values())).all()
