"""Read and replace a method's settings by scikit-learn's nested names, such as `joint__mu`."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from wordstrata.core.errors import InputError


def list_settings(settings: Any, prefix: str) -> dict[str, Any]:
    """Return the attributes of `settings`, and of the dataclasses in it, as `prefix__name`."""
    values = {}
    for name in _list_names(settings):
        values[nested_name := f"{prefix}__{name}"] = value = getattr(settings, name)
        if is_dataclass(value) and not isinstance(value, type):
            values |= list_settings(value, nested_name)
    return values


def replace_settings[T](settings: T, values: Mapping[str, Any], prefix: str) -> T:
    """Replace settings in a copy.

    Parameters
    ----------
    settings
        A dataclass instance, which may be frozen, or an object with attributes.
    values
        The new values, by names of `list_settings(settings, prefix)`.
    prefix
        The name of `settings`.

    Returns
    -------
    object
        The copy.

    Raises
    ------
    InputError
        If a name is unknown, or the settings' class rejects a value.
    """
    names = _list_names(settings)
    changes: dict[str, Any] = {}
    nested_values = defaultdict[str, dict[str, Any]](dict)
    for nested_name, value in values.items():
        name, separator, _ = nested_name.removeprefix(f"{prefix}__").partition("__")
        if name not in names:
            raise InputError(
                f"Invalid parameter {nested_name!r}. The settings of `{prefix}` are: "
                f"{', '.join(names) or 'none'}."
            )
        if separator:
            nested_values[name][nested_name] = value
        else:
            changes[name] = value
    for name, group_values in nested_values.items():
        group = changes.get(name, getattr(settings, name))
        changes[name] = replace_settings(group, group_values, f"{prefix}__{name}")
    if is_dataclass(settings) and not isinstance(settings, type):
        return replace(settings, **changes)
    vars(settings := copy.copy(settings)).update(changes)
    return settings


def _list_names(settings: Any) -> list[str]:
    if is_dataclass(settings):
        return [field.name for field in fields(settings)]
    names = dir(settings) if hasattr(settings, "__dict__") else ()
    return [
        name
        for name in names
        if not name.startswith("_")
        and (name in vars(settings) or not hasattr(getattr(type(settings), name), "__get__"))
    ]
