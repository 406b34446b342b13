"""A resumed run equals an uninterrupted one."""

import numpy as np
import pytest

from support.samples import WORDS, ingest_features, make_features
from support.store import get_version_hashes
from support.training import SMALL_GCN, interrupt_after_step, write_labels
from wordstrata import HMSGE, SAE, ConflictError

METHOD = HMSGE(dimensions=8, iterations=1)
ARGUMENTS = {"words": WORDS[:40], "device": "cpu"}
# After the first fit, after the last modality iteration, and after the concatenation.
STEP_NUMBERS = [1, 2, 3]


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with the run `complete`, and copies of it interrupted at each of STEP_NUMBERS.

    The head of `text` was replaced afterwards.
    """
    workspace = ingest_features(module_workspace)
    workspace.train(METHOD, "complete", **ARGUMENTS)
    for step_number in STEP_NUMBERS:
        with interrupt_after_step(step_number):
            workspace.train(METHOD, f"interrupted{step_number}", **ARGUMENTS)
    workspace.ingest(make_features()["visual"], "text", replace=True)
    return workspace


@pytest.mark.parametrize("step_number", STEP_NUMBERS)
def test_resume_hmsge_equals_uninterrupted_run(shared_workspace, step_number):
    name = f"interrupted{step_number}"
    with pytest.raises(ConflictError, match=f"wordstrata resume {name}"):
        shared_workspace.train(METHOD, name, modalities="text=input/text@0,visual", **ARGUMENTS)
    assert shared_workspace.resume(name, device="cpu").changed
    expected_hashes = get_version_hashes(shared_workspace, "complete")
    assert get_version_hashes(shared_workspace, name) == expected_hashes


@pytest.mark.parametrize("method", [SMALL_GCN, SAE(steps=5)], ids=["gcn", "sae"])
def test_resume_baseline_without_labels_file_equals_uninterrupted_run(
    shared_workspace, tmp_path, method
):
    labels_path = write_labels(tmp_path / "labels.csv")
    arguments = {
        "modalities": "text=input/text@0,visual",
        "labels": labels_path if method.requires_labels else None,
    }
    complete_name, interrupted_name = f"{method.name}-complete", f"{method.name}-interrupted"
    shared_workspace.train(method, complete_name, **arguments)
    with interrupt_after_step(1):
        shared_workspace.train(method, interrupted_name, **arguments)
    labels_path.unlink()
    assert shared_workspace.resume(interrupted_name).changed
    assert np.array_equal(
        shared_workspace.vectors(interrupted_name), shared_workspace.vectors(complete_name)
    )
