"""A failed allocation while a modality is stored."""

import numpy as np
import pytest

from wordstrata import InputError
from wordstrata.services.ingestion import merge


def test_ingest_allocation_failure_after_reading_reports_size(workspace, monkeypatch):
    workspace.ingest({word: ["a", "b"] for word in ("cat", "emu", "fox")}, "norms")
    monkeypatch.setattr(merge, "align_columns", lambda *_: np.empty(1 << 50))
    with pytest.raises(InputError, match=r"not enough memory to store .* 8\.00 PiB"):
        workspace.ingest({"owl": ["c"]}, "norms", add=True)
    assert len(workspace.vectors("input/norms")) == 3
