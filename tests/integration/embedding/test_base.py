"""The inheritance of settings from a stored run, and from the result of tuning."""

from dataclasses import asdict, replace
from itertools import combinations

import pytest

from support.samples import WORDS, ingest_features
from wordstrata import HMSGE, GraphSettings

PARENT = HMSGE(iterations=0, smoothing=0.1, joint=GraphSettings(steps=2))
CONTINUE_COMMAND = ("train", "hmsge", "--from", "base", "--name")


@pytest.fixture(scope="module")
def parent_workspace(module_workspace):
    """A workspace with the run `base`, to which each test adds runs with its own names."""
    ingest_features(module_workspace).train(PARENT, "base")
    return module_workspace


def get_stored_settings(workspace, run):
    return HMSGE.from_dict(workspace.log(run)["settings"].iloc[0])


def test_train_from_version_inherits_settings_in_python_and_cli(parent_workspace, run_cli):
    parent_workspace.train(replace(HMSGE(), iterations=2), "replaced", from_="base")
    assert get_stored_settings(parent_workspace, "replaced") == replace(PARENT, iterations=2)
    assert not run_cli(*CONTINUE_COMMAND, "replaced", "--iterations", 2, "--json").json["changed"]


def test_train_from_version_with_preset_inherits_no_settings(parent_workspace, run_cli):
    assert run_cli(*CONTINUE_COMMAND, "preset", "--preset", "fast").exit_code == 0
    assert get_stored_settings(parent_workspace, "preset") == HMSGE()


def test_tune_result_method_overrides_only_changed_settings(parent_workspace, write_file):
    lines = [
        f"{WORDS[second]},{WORDS[first]},{first - second}\n"
        for first, second in combinations(range(40), 2)
    ]
    result = parent_workspace.tune(write_file("ratings.csv", "".join(lines)), trials=10)
    assert result.changes
    parent = HMSGE(
        dimensions=result.method.dimensions,
        iterations=7,
        neighbours=4,
        rate=0.03,
        smoothing=0.1,
        modality=GraphSettings(beta=2),
        joint=GraphSettings(alpha=0.8, steps=3),
        overrides={"text": GraphSettings(mu=0.6)},
    )
    expected = asdict(parent)
    for path, value in result.changes.items():
        graph_name, _, field_name = path.rpartition(".")
        (expected[graph_name] if graph_name else expected)[field_name] = value
    assert asdict(result.method.inherit_settings(parent)) == expected
