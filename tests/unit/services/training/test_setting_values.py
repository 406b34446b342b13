"""The assignments of `train --set`."""

from dataclasses import replace

import pytest

from wordstrata import GCN, HMSGE, InputError
from wordstrata.services.training.setting_values import build_method


def test_build_method_with_assignments_equals_python_settings():
    assignments = ["overrides.visual.beta=.25", "modality.mu=0.5", "block=None", "first-steps=3"]
    modality = replace(HMSGE().modality, mu=0.5)
    overrides = {"visual": replace(modality, beta=0.25)}
    assert build_method(HMSGE, None, assignments, dimensions=4) == HMSGE(
        dimensions=4, block=None, first_steps=3, modality=modality, overrides=overrides
    )
    assert build_method(GCN, None, ["edges=none"]).edges == "none"


def test_build_method_with_nested_assignment_inherits_rest_unless_preset():
    inherited = HMSGE(joint=replace(HMSGE().joint, steps=99))
    for preset, joint in ((None, inherited.joint), ("fast", HMSGE().joint)):
        method = build_method(HMSGE, preset, ["joint.mu=0.5"])
        assert method.inherit_settings(inherited).joint == replace(joint, mu=0.5)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("rate", "must have the form NAME=VALUE"),
        ("mu=1", "mu is not a setting. The settings are: neighbours, "),
        ("joint.nu=1", "joint.nu is not a setting. The settings are: joint.alpha, "),
        ("rate.x=1", "rate.x is not a setting"),
        ("joint=1", "joint is a group"),
        ("overrides.text=1", "overrides.text is a group"),
        ("overrides=1", "overrides must be a mapping"),
        ("joint.mu=2", "joint.mu must be"),
        ("rate=nan", "rate must be"),
        ("rescale=no", "rescale must be True or False"),
        ("dimensions=5", "repeats a setting"),
    ],
)
def test_build_method_with_invalid_assignment_names_setting(assignment, message):
    with pytest.raises(InputError, match=message):
        build_method(HMSGE, None, [assignment], dimensions=4)


def test_build_method_with_two_spellings_of_one_setting_raises():
    with pytest.raises(InputError, match=r"joint\.edge_term repeats a setting"):
        build_method(HMSGE, None, ["joint.edge-term=0", "joint.edge_term=0.1"])
