"""A run that continues from a version inherits everything that the request omits."""

import pytest

from support.samples import ingest_features, make_features
from support.store import get_version_hashes
from support.training import interrupt_after_step
from wordstrata import HMSGE, ConflictError, InputError, NotFoundError


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with the runs `base` and `control`, after which `text` was replaced.

    `control` has a shuffled `visual`. Each test adds runs under its own names.
    """
    workspace = ingest_features(module_workspace)
    workspace.train(HMSGE(dimensions=16, iterations=2), "base", seed=4, device="cpu")
    control_method = HMSGE(dimensions=16, iterations=0, joint_iterations=0)
    workspace.train(control_method, "control", shuffle=["visual"], seed=4, device="cpu")
    workspace.ingest(make_features()["visual"], "text", replace=True)
    return workspace


def test_train_from_modality_graph_inherits_inputs_settings_and_seed(shared_workspace):
    method = HMSGE(iterations=1)
    run = shared_workspace.train(method, "next", from_="base/visual@1")
    assert run.inputs["text"] == "input/text@0"
    log = shared_workspace.log("next").set_index("ref")
    assert log["parents"]["next/text@0"] == ["base/text@1"]
    settings = log["settings"].iloc[0]
    assert (settings["dimensions"], settings["iterations"], log["seed"].iloc[0]) == (16, 1, 4)
    assert not shared_workspace.train(method, "next", from_="base/visual@1").changed
    with pytest.raises(ConflictError, match="other inputs or settings"):
        shared_workspace.train(method, "next", from_="base/visual@0")


def test_train_from_joint_graph_reuses_modality_graphs(shared_workspace):
    assert shared_workspace.train(HMSGE(), "more", from_="base").versions == ["more/joint@0"]
    assert shared_workspace.neighbours("w01", "more/text").attrs["ref"] == "base/text@2"
    assert shared_workspace.neighbours("w01", "more~1").attrs["ref"] == "base/joint@1"
    assert shared_workspace.neighbours("w01", "more~2").attrs["ref"] == "base/joint@0"
    with pytest.raises(NotFoundError, match="no base/text~3"):  # An input is not a start version.
        shared_workspace.neighbours("w01", "base/text~3")


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        (HMSGE(dimensions=48), {}, "Cannot change `dimensions`"),
        (HMSGE(), {"words": "shared"}, "`words`.*`from_`"),
        (HMSGE(), {"shuffle": "text"}, "`shuffle`.*`from_`"),
    ],
)
def test_train_from_version_with_fixed_value_changed_raises(
    shared_workspace, method, arguments, message
):
    with pytest.raises(InputError, match=message):
        shared_workspace.train(method, "rejected", from_="base", **arguments)


def test_train_with_shuffle_permutes_only_that_modality(shared_workspace):
    assert shared_workspace.diff("base/text@0", "control/text@0").overlap == 1
    assert shared_workspace.diff("base/visual@0", "control/visual@0").overlap < 0.4


def test_resume_continuation_of_shuffled_run_inherits_shuffle(shared_workspace):
    shared_workspace.edge_link("w01", "w40", at="control/visual", tag="fixed")
    method, arguments = HMSGE(iterations=1), {"from_": "fixed", "seed": 2, "device": "cpu"}
    with interrupt_after_step(1):
        shared_workspace.train(method, "interrupted", **arguments)
    shared_workspace.train(method, "complete", **arguments)
    assert shared_workspace.resume("interrupted", device="cpu").shuffled == ["visual"]
    expected_hashes = get_version_hashes(shared_workspace, "complete")
    assert get_version_hashes(shared_workspace, "interrupted") == expected_hashes
    assert shared_workspace.log("interrupted")["inputs"][0]["visual"]["shuffle"] == 4
    with pytest.raises(NotFoundError, match="--from fixed"):
        shared_workspace.resume("fixed")
