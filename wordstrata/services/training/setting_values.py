"""Build a method's settings from dotted names such as `joint.mu`, and find the names that do so."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, Literal, get_origin

from wordstrata.core.errors import InputError
from wordstrata.embedding.base import Method, Settings
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.validation import FieldType, get_field_types

_CONSTANT_BY_TEXT = {"true": True, "false": False, "none": None, "null": None}
_MISSING = object()
_GROUP_MESSAGE = "--set {0} is a group. Use {0}.SETTING=VALUE."
_REPEATED_SETTING_MESSAGE = "--set {} repeats a setting. Specify it only once."


def build_method(
    method_class: type[Method],
    preset: str | None = None,
    assignments: Iterable[str] | None = None,
    **settings: Any,
) -> Method:
    """Build a method's settings from the options of its command.

    Parameters
    ----------
    method_class
        The settings class.
    preset
        One of `method_class.presets`, or None. A preset makes every field explicit, so a continued
        run inherits none.
    assignments
        Strings of the form `NAME=VALUE`, in which a nested setting has a dotted name.
    **settings
        The value of each field's option, or None where the option was not given.

    Returns
    -------
    Method
        The settings.

    Raises
    ------
    InputError
        If an assignment is malformed, a name is unknown or has two values, or a value is invalid.
    """
    text_by_name: dict[str, str] = {}
    for assignment in assignments or ():
        name, separator, text = assignment.partition("=")
        if not (name and separator):
            raise InputError(f"--set must have the form NAME=VALUE, not {assignment!r}.")
        if name in text_by_name:
            raise InputError(_REPEATED_SETTING_MESSAGE.format(name))
        text_by_name[name] = text
    method = method_class() if preset is None else method_class.from_preset(preset)
    changes = {name: value for name, value in settings.items() if value is not None}
    return _apply_assignments(method, text_by_name, "", changes, is_preset=preset is not None)


def flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the scalars in the nested `settings` by their dotted names, each after `prefix`."""
    values: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            values |= flatten_settings(value, f"{prefix}{name}.")
        else:
            values[f"{prefix}{name}"] = value
    return values


def format_setting_value(value: Any) -> str:
    """Return `value` as the text of an assignment, from which it is parsed without loss."""
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value)


def find_setting_changes(
    method: Method, preset: str | None = None, inherited: Method | None = None
) -> dict[str, Any]:
    """Find the assignments with which `build_method` gives a run the settings of `method`.

    Parameters
    ----------
    method
        The complete settings.
    preset
        The preset to which the assignments apply.
    inherited
        The settings of the run that is continued, if any.

    Returns
    -------
    dict
        The values by dotted name. An empty dict as a value clears a mapping.
    """
    expected_values = flatten_settings(asdict(method))
    changes: dict[str, Any] = {}
    # An assignment can change other settings: `epochs` the inherited `rate`, for example.
    while True:
        assignments = [f"{name}={format_setting_value(value)}" for name, value in changes.items()]
        candidate = build_method(type(method), preset, assignments)
        if inherited:
            candidate = candidate.inherit_settings(inherited)
        values = flatten_settings(asdict(candidate))
        new_changes: dict[str, Any] = {
            name.partition(".")[0]: {} for name in values if name not in expected_values
        }
        new_changes |= {
            name: value
            for name, value in expected_values.items()
            if values.get(name, _MISSING) != value
        }
        if new_changes.keys() <= changes.keys():
            return changes
        changes |= new_changes


def _apply_assignments[T: Settings](
    settings: T,
    text_by_name: Mapping[str, str],
    prefix: str,
    changes: dict[str, Any],
    *,
    is_preset: bool,
) -> T:
    """Apply the assignments and `changes` in one `replace`, which validates them together."""
    field_types = get_field_types(type(settings))
    nested_texts: dict[str, dict[str, str]] = {}
    for dotted_name, text in text_by_name.items():
        name, separator, remainder = dotted_name.partition(".")
        if (name := name.replace("-", "_")) not in field_types:
            raise InputError(
                f"--set {prefix}{dotted_name} is not a setting. The settings are: "
                f"{', '.join(prefix + field_name for field_name in field_types)}."
            )
        is_nested = isinstance(getattr(settings, name), Settings | Mapping)
        if is_nested and separator:
            nested_texts.setdefault(name, {})[remainder] = text
        elif separator:
            raise InputError(f"--set {prefix}{dotted_name} is not a setting. Use {prefix}{name}.")
        elif isinstance(getattr(settings, name), Settings):
            raise InputError(_GROUP_MESSAGE.format(prefix + name))
        elif name in changes:
            raise InputError(_REPEATED_SETTING_MESSAGE.format(prefix + dotted_name))
        else:
            changes[name] = _parse_value(text, field_types[name])

    def apply_to_group(group: Settings, texts: Mapping[str, str], name: str) -> Settings:
        group = group.mark_all_explicit() if is_preset else group
        return _apply_assignments(group, texts, f"{prefix}{name}.", {}, is_preset=is_preset)

    for name, texts in nested_texts.items():
        if isinstance(group := getattr(settings, name), Settings):
            changes[name] = apply_to_group(group, texts, name)
    if isinstance(settings, HMSGE) and "overrides" in nested_texts:
        texts_by_modality: dict[str, dict[str, str]] = {}
        for dotted_name, text in nested_texts["overrides"].items():
            modality, _, name = dotted_name.partition(".")
            if not name:
                raise InputError(_GROUP_MESSAGE.format(f"overrides.{modality}"))
            texts_by_modality.setdefault(modality, {})[name] = text
        base = replace(settings, **changes)
        changes["overrides"] = dict(base.overrides) | {
            modality: apply_to_group(
                base.get_graph_settings(modality), texts, f"overrides.{modality}"
            )
            for modality, texts in texts_by_modality.items()
        }
    try:
        return replace(settings, **changes)
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None


def _parse_value(text: str, field_type: FieldType) -> Any:
    """Convert `text` if possible. The settings class rejects a value of the wrong type."""
    is_string = field_type.value_type is str or get_origin(field_type.value_type) is Literal
    if is_string and not field_type.is_optional:
        return text
    if text.lower() in _CONSTANT_BY_TEXT:
        return _CONSTANT_BY_TEXT[text.lower()]
    for parse in () if is_string else (int, float, json.loads):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
