"""Contradictory arguments, and which sources count as empty."""

import numpy as np
import pandas as pd
import pytest

from wordstrata import InputError, NotFoundError, Source, Workspace

OWL = {"owl": [1, 2]}


@pytest.fixture
def absent_workspace(tmp_path):
    """A workspace that must not be created. An empty increment raises NotFoundError in it."""
    yield Workspace(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Pass `source`"),
        ({"source": OWL, "modality": None}, "`modality` .* is required"),
        ({"source": OWL, "remove": ["emu"]}, "also pass `update`"),
        ({"source": OWL, "update": True, "replace": True}, "`update` .* Pass only one"),
        ({"remove": ["emu"], "replace": True}, "`remove` .* Pass only one"),
        ({"remove": ["emu"], "words": np.array(["a", "b"])}, "`words` .* no `source`"),
        ({"source": OWL, "query": "RETURN 1"}, "not both"),
        ({"source": OWL, "parameters": {"a": 1}}, "applies only to `query`"),
        ({"source": Source(OWL), "limit": 1}, "`limit` .* its own options"),
        ({"source": OWL, "message": 1}, "`message`"),
        ({"source": {}, "replace": True}, "no rows"),
        ({"source": OWL, "add": True, "words": []}, "is empty"),
        ({"source": np.ones((1, 2)), "add": True, "row_words": []}, "0 words"),
        ({"source": pd.DataFrame([[1, 2]]), "add": True, "row_words": []}, "row_words"),
        ({"source": pd.DataFrame(), "add": True, "row_words": ["owl"]}, "no rows"),
        ({"source": {"owl": []}, "add": True}, "0 numeric"),
    ],
)
def test_ingest_with_invalid_arguments_raises(absent_workspace, arguments, message):
    with pytest.raises(InputError, match=message):
        absent_workspace.ingest(**{"modality": "text"} | arguments)


@pytest.mark.parametrize(
    "source",
    [
        {},
        [],
        {"word": [], "size": []},
        pd.DataFrame(),
        pd.DataFrame(columns=["word", "a", "b"]),
        ([], []),
        Source(np.zeros((0, 3)), row_words=[]),
        Source(OWL, words=["emu"]),
    ],
)
def test_ingest_empty_object_is_empty_increment(absent_workspace, source):
    with pytest.raises(NotFoundError, match="no modality"):
        absent_workspace.ingest(source, "text", update=True, remove=[])


@pytest.mark.parametrize(
    ("name", "content", "error_class"),
    [
        ("a.parquet", "", NotFoundError),
        ("a.vec", "\r\n", NotFoundError),
        ("a.vec", "0 300\n", NotFoundError),
        ("a.txt", "word 0 1 2\n", NotFoundError),
        ("a.csv", '""\n', NotFoundError),
        ("a.csv", "word,0,1,2\n", NotFoundError),
        ("a.csv", ",size,speed\n", NotFoundError),
        ("a.csv", "id,embedding\n", NotFoundError),
        ("a.vec", "5 300\n", InputError),
        ("a.txt", "Access denied\n", InputError),
        ("a.csv", "owl,flies\n", InputError),
    ],
)
def test_ingest_file_without_rows_is_empty_unless_malformed(
    absent_workspace, write_file, name, content, error_class
):
    with pytest.raises(error_class, match=name):
        absent_workspace.ingest(write_file(name, content), "text", add=True)
