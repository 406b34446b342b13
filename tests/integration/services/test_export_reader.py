"""An export does not overwrite the files from which the exported version was computed."""

import pytest

from wordstrata import Concat, InputError

SOURCE_TEXT = "3 2\nowl 1 0\nhawk 1 1\nbanjo 0 1\n"


def test_export_over_ingested_file_requires_force(workspace, write_file):
    path = write_file("text.vec", SOURCE_TEXT)
    workspace.ingest(path, "text")
    workspace.ingest({"eagle": [2, 1]}, "text", add=True)
    workspace.train(Concat(), "base")
    for ref in ("input/text", "base"):
        with pytest.raises(InputError, match=r"text\.vec is also an input"):
            workspace.export(ref, path)
    assert path.read_text() == SOURCE_TEXT
    workspace.export("base", path, force=True)
    assert path.read_text().startswith("4 2\n")
