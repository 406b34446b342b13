"""Ingests that need no database."""

import pandas as pd
import pytest

from wordstrata import InputError, Workspace

TABLE = pd.DataFrame({"word": ["bat", "Owl"], "kind": ["mammal", "bird"], "a": [1, 0], "b": [0, 1]})


@pytest.mark.parametrize("name", ["", "a b", "a/b", "joint", "input", "é", "x" * 101, "a\n"])
def test_ingest_with_invalid_modality_name_raises(tmp_path, name):
    with pytest.raises(InputError, match="reserved" if name in ("joint", "input") else "A-Z"):
        Workspace(tmp_path / "absent").ingest(TABLE, name)
    assert not (tmp_path / "absent").exists()


def test_ingest_dry_run_without_workspace_creates_nothing(tmp_path):
    assert Workspace(tmp_path / "absent").ingest(TABLE, "text", dry_run=True).words == 2
    assert not (tmp_path / "absent").exists()
