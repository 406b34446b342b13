"""Validation of numeric and enumerated arguments."""

import numpy as np
import pytest

from wordstrata import InputError
from wordstrata.core.constants import KeepPolicy
from wordstrata.core.validation import validate_choice, validate_integer, validate_number


@pytest.mark.parametrize("value", [1, 5, np.int64(3), np.uint8(3)])
def test_validate_integer_within_bounds_returns_builtin_integer(value):
    result = validate_integer("k", value, 1, 5)
    assert (result, type(result)) == (value, int)


@pytest.mark.parametrize("value", [0, 6, 2.0, True, "3", None, 10**400])
def test_validate_integer_with_invalid_value_names_parameter_and_range(value):
    with pytest.raises(InputError, match="k must be an integer from 1 to 5"):
        validate_integer("k", value, 1, 5)


@pytest.mark.parametrize("value", [-0.1, 1.1, float("nan"), np.float32("nan"), False, "0.5"])
def test_validate_number_with_invalid_value_names_parameter_and_range(value):
    with pytest.raises(InputError, match="hold_out must be a number from 0 to 1"):
        validate_number("hold_out", value, 0, 1)


def test_validate_choice_with_enumeration_returns_member():
    assert validate_choice("keep", "final", KeepPolicy) is KeepPolicy.FINAL


@pytest.mark.parametrize("value", ["last", ["all"], None])
def test_validate_choice_with_invalid_value_lists_choices(value):
    with pytest.raises(InputError, match="keep must be 'all' or 'final', not"):
        validate_choice("keep", value, KeepPolicy)
