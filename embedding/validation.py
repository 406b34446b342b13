"""Validate the fields of a settings dataclass against their annotations."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_choice, validate_integer, validate_number


@dataclass(frozen=True)
class Range:
    """`Annotated` metadata that every numeric field declares: `Annotated[int, Range(1, 200)]`.

    Attributes
    ----------
    minimum, maximum
        Inclusive bounds.
    """

    minimum: float
    maximum: float


@dataclass(frozen=True)
class FieldType:
    """A parsed field annotation.

    Attributes
    ----------
    value_type
        The annotation without `Annotated` and without `| None`.
    is_optional
        Whether None is a valid value.
    metadata
        The `Annotated` metadata.
    """

    value_type: Any
    is_optional: bool = False
    metadata: tuple[Any, ...] = ()


def get_field_types(settings_class: type) -> Mapping[str, FieldType]:
    """Return the parsed annotation of each field of the dataclass `settings_class`, in order."""
    return _parse_field_types(settings_class)


def validate_fields(settings: Any, field_names: Collection[str] | None = None) -> None:
    """Validate a dataclass's fields and convert them to built-in types, in `__post_init__`.

    The conversion makes equal settings serialise to identical JSON, which is stored and hashed.

    Parameters
    ----------
    settings
        The dataclass instance, which may be frozen. Its fields are overwritten.
    field_names
        The fields to validate. By default, all.

    Raises
    ------
    InputError
        If a value has the wrong type or is out of range.
    """
    for name, field_type in get_field_types(type(settings)).items():
        if field_names is None or name in field_names:
            value = _convert_value(name, getattr(settings, name), field_type)
            object.__setattr__(settings, name, value)


@cache
def _parse_field_types(settings_class: type) -> dict[str, FieldType]:
    annotations = get_type_hints(settings_class, include_extras=True)
    return {
        field.name: _parse_annotation(annotations[field.name]) for field in fields(settings_class)
    }


def _parse_annotation(annotation: Any) -> FieldType:
    metadata: list[Any] = []
    if get_origin(annotation) is Annotated:
        annotation, *metadata = get_args(annotation)
    if is_optional := NoneType in get_args(annotation):
        [annotation] = (member for member in get_args(annotation) if member is not NoneType)
    return FieldType(annotation, is_optional, tuple(metadata))


def _convert_value(name: str, value: Any, field_type: FieldType) -> Any:
    if getattr(value, "ndim", None) == 0:  # A NumPy scalar, or a 0-d array or tensor.
        value = value.item()
    if value is None and field_type.is_optional:
        return None
    value_type = field_type.value_type
    if value_type in (int, float):
        return _convert_number(name, value, field_type)
    if get_origin(value_type) is Literal:
        return validate_choice(name, value, get_args(value_type))
    if get_origin(value_type) is Mapping:
        key_type, item_type = get_args(value_type)
        if isinstance(value, Mapping) and all(isinstance(key, key_type) for key in value):
            return {
                key: _convert_value(f"{name}[{key!r}]", item, FieldType(item_type))
                for key, item in value.items()
            }
        expected = f"a mapping from {key_type.__name__} to {item_type.__name__}"
    elif value_type is bool:
        if isinstance(value, int) and value in (0, 1):
            return bool(value)
        expected = "True or False"
    elif isinstance(value, value_type):
        return value
    else:
        expected = f"a {value_type.__name__}"
    raise InputError(f"{name} must be {expected}, not {value!r}.")


def _convert_number(name: str, value: Any, field_type: FieldType) -> float:
    [bounds] = (item for item in field_type.metadata if isinstance(item, Range))
    if field_type.value_type is float:
        return validate_number(name, value, bounds.minimum, bounds.maximum)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return validate_integer(name, value, int(bounds.minimum), bounds.maximum)
