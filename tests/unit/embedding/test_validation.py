"""The validation and conversion of every method's settings fields."""

import json
from dataclasses import asdict, fields
from types import MappingProxyType

import numpy as np
import pytest

from wordstrata import HMSGE, GraphSettings, InputError
from wordstrata.embedding.registry import list_method_classes

ALL_FIELDS = [
    pytest.param(settings_class, field.name, id=f"{settings_class.__name__}.{field.name}")
    for settings_class in (*list_method_classes(), GraphSettings)
    for field in fields(settings_class)
]


def serialise_settings(settings):
    return json.dumps(asdict(settings), sort_keys=True)


@pytest.mark.parametrize(("settings_class", "name"), ALL_FIELDS)
def test_constructor_with_invalid_type_raises_input_error(settings_class, name):
    default = getattr(settings_class(), name)
    invalid_values = [float("nan"), float("inf"), [1], {"alpha": 0.5}, np.ones(2), b"1", 1j]
    if name != "edges":
        invalid_values += ["false", "1"]
    if not isinstance(default, bool):
        invalid_values += [True, np.True_]
    if default is not None and name != "block":
        invalid_values.append(None)
    for value in invalid_values:
        with pytest.raises(InputError, match=rf"^{name}\S* must be"):
            settings_class(**{name: value})


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("dimensions", 1, "an integer from 2 to 1,024"),
        ("rate", float("nan"), "a number from 1e-06 to 1"),
        ("neighbours", 2.5, "an integer from 1 to 200"),
        ("block", "big", "an integer from 8 to 25,000"),
    ],
)
def test_constructor_with_invalid_number_names_field_range_and_value(name, value, expected):
    with pytest.raises(InputError, match=f"^{name} must be {expected}, not {value!r}"):
        HMSGE(**{name: value})


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"visual": {"beta": 0.2}}, r"overrides\['visual'\] must be a GraphSettings"),
        ({1: GraphSettings()}, "overrides must be a mapping from str to GraphSettings"),
    ],
)
def test_constructor_with_invalid_overrides_raises_input_error(overrides, message):
    with pytest.raises(InputError, match=message):
        HMSGE(overrides=overrides)


def test_constructor_with_overrides_view_copies_it_into_a_dict():
    overrides = {"visual": GraphSettings()}
    method = HMSGE(overrides=MappingProxyType(overrides))
    overrides.clear()
    assert asdict(method)["overrides"] == {"visual": asdict(GraphSettings())}


@pytest.mark.parametrize("method_class", list_method_classes())
def test_asdict_with_numpy_scalars_gives_identical_json(method_class):
    values = {
        name: np.array([value])[0]
        for name, value in asdict(method_class()).items()
        if isinstance(value, int | float | str)
    }
    assert serialise_settings(method_class(**values)) == serialise_settings(method_class())


def test_asdict_with_equal_values_of_other_types_gives_identical_json():
    converted = HMSGE(iterations=1.0, balance=1, ridge=1, rescale=0)
    assert serialise_settings(converted) == serialise_settings(HMSGE())
