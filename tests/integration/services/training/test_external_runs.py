"""Stored runs of a scikit-learn transformer and of a user's iterative method."""

import subprocess
import sys

import pytest
from sklearn.decomposition import PCA

from support.custom_method import Diffusion
from support.samples import find_nearest_words, ingest_features
from support.training import interrupt_after_step
from wordstrata import ConflictError, InputError
from wordstrata.embedding.external import settings

SIGNATURE_SCRIPT = """
from wordstrata import IterativeMethod
from wordstrata.embedding.registry import resolve_method

class Selection(IterativeMethod):
    names = {"text", "visual", "audio"}

    def compute_step(self, step):
        return [word in {"owl", "hawk", "banjo"} for word in step.words]

print(resolve_method(Selection()))
"""


@pytest.fixture(scope="module")
def custom_workspace(module_workspace):
    ingest_features(module_workspace).train(Diffusion(), "custom")
    return module_workspace


@pytest.fixture
def forget_instances(monkeypatch):
    """A function that leaves this process without users' objects, as a new process is."""
    return lambda: monkeypatch.setattr(settings, "_instance_by_identity", {})


def test_resolve_method_in_new_process_returns_equal_settings(capsys):
    output = subprocess.check_output([sys.executable, "-c", SIGNATURE_SCRIPT], text=True)
    exec(SIGNATURE_SCRIPT, {})
    assert output == capsys.readouterr().out


def test_train_with_transformer_is_idempotent_and_a_failure_leaves_the_name(custom_workspace):
    with pytest.raises(InputError, match=r"PCA\(n_components=500\) failed .* n_components=500"):
        custom_workspace.train(PCA(500), "pca")
    assert custom_workspace.train(PCA(4), "pca").versions == ["pca/joint@0"]
    assert not custom_workspace.train(PCA(n_components=4), "pca").changed
    with pytest.raises(ConflictError, match="other inputs or settings"):
        custom_workspace.train(PCA(4, whiten=True), "pca")


def test_resume_with_the_same_object_equals_the_uninterrupted_run(
    custom_workspace, forget_instances
):
    with interrupt_after_step(2):
        custom_workspace.train(Diffusion(), "resumed")
    forget_instances()
    with pytest.raises(InputError, match=r"Diffusion\(iterations=3, rate=0.5\), which is not"):
        custom_workspace.resume("resumed")
    with pytest.raises(InputError, match=r"but it is Diffusion\(iterations=3, rate=0.1\)"):
        custom_workspace.resume("resumed", method=Diffusion(rate=0.1))
    assert len(custom_workspace.resume("resumed", method=Diffusion()).versions) == 3
    assert custom_workspace.vectors("resumed").equals(custom_workspace.vectors("custom"))


def test_train_from_an_edit_continues_the_state_and_satisfies_the_edit(custom_workspace):
    custom_workspace.edge_link("w01", "w59", at="custom", tag="linked")
    custom_workspace.train(Diffusion(iterations=1), "further", from_="linked")
    assert "w59" in find_nearest_words(custom_workspace.vectors("further"))["w01"]
    versions = custom_workspace.log().set_index("ref")
    assert versions.loc["further/joint@0", "loss"] > 0


def test_commands_without_the_class_describe_and_back_up_the_run(
    custom_workspace, forget_instances, run_cli
):
    forget_instances()
    for arguments in (["log"], ["backup", "store.zip"]):
        assert run_cli(*arguments).exit_code == 0
    description = run_cli("describe", "custom", "--json").json
    assert "Diffusion" in description["methods"]
    assert "rate = 0.5" in description["methods"]
    assert "Diffusion(iterations=3, rate=0.5)" in description["notes"][0]
    assert not any("train" in command for command in description["commands"])
