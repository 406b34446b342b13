"""Validate numeric and enumerated arguments."""

import math
from collections.abc import Iterable
from numbers import Integral, Real

from wordstrata.core.errors import InputError


def validate_integer(name: str, value: object, minimum: int, maximum: float = math.inf) -> int:
    """Validate an integer argument.

    Parameters
    ----------
    name
        The parameter's name, as the error message shows it.
    value
        The argument: a Python or NumPy integer, and not a boolean.
    minimum, maximum
        Inclusive bounds.

    Returns
    -------
    int
        `value` as a built-in integer.

    Raises
    ------
    InputError
        If `value` is not an integer within the bounds.
    """
    if isinstance(value, Integral) and _is_in_range(value, minimum, maximum):
        return int(value)
    raise InputError(f"{name} must be an integer {format_range(minimum, maximum)}, not {value!r}.")


def validate_number(name: str, value: object, minimum: float, maximum: float = math.inf) -> float:
    """Validate a real-valued argument.

    Parameters
    ----------
    name
        The parameter's name, as the error message shows it.
    value
        The argument: a Python or NumPy real number, and not a boolean.
    minimum, maximum
        Inclusive bounds.

    Returns
    -------
    float
        `value` as a built-in float.

    Raises
    ------
    InputError
        If `value` is NaN, or is not a number within the bounds.
    """
    if isinstance(value, Real) and _is_in_range(value, minimum, maximum):
        return float(value)
    raise InputError(f"{name} must be a number {format_range(minimum, maximum)}, not {value!r}.")


def validate_choice[T: str](name: str, value: object, choices: Iterable[T]) -> T:
    """Validate a string argument that has a fixed set of values.

    Parameters
    ----------
    name
        The parameter's name, as the error message shows it.
    value
        The argument.
    choices
        The valid strings, or a `StrEnum` class.

    Returns
    -------
    str
        The element of `choices` that equals `value`.

    Raises
    ------
    InputError
        If there is no such element.
    """
    choice_by_value: dict[str, T] = {choice: choice for choice in choices}
    if isinstance(value, str) and value in choice_by_value:
        return choice_by_value[value]
    raise InputError(f"{name} must be {' or '.join(map(repr, choice_by_value))}, not {value!r}.")


def format_range(minimum: float, maximum: float) -> str:
    """Return `from MINIMUM to MAXIMUM`, or `of at least MINIMUM` if `maximum` is infinite."""
    return f"of at least {minimum:,}" if maximum == math.inf else f"from {minimum:,} to {maximum:,}"


def _is_in_range(value: Real, minimum: float, maximum: float) -> bool:
    # Both comparisons are false for NaN.
    return not isinstance(value, bool) and value <= maximum and not value < minimum
