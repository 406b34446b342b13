"""Encode the messages between ranks as JSON and tensors, without pickle.

A JSON scalar or array is encoded as itself. Every other value is an object `{type name: state}`,
and only the types in this module's allow-list are encoded or constructed.
"""

from __future__ import annotations

__lazy_modules__ = ["torch"]

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wordstrata.core.errors import WordstrataError


@dataclass(frozen=True)
class _TypeCodec:
    get_state: Callable[[Any], Any]
    restore: Callable[[Any], Any]


_codecs: dict[str, _TypeCodec] = {}


def register_codec[T](
    value_type: type[T], get_state: Callable[[T], Any], restore: Callable[[Any], T]
) -> None:
    """Add a type to the allow-list.

    Parameters
    ----------
    value_type
        The type. Its subclasses are not allowed.
    get_state
        Converts an instance to an encodable value.
    restore
        The inverse of `get_state`.
    """
    _codecs[get_qualified_name(value_type)] = _TypeCodec(get_state, restore)


def register_class[T](value_type: type[T]) -> type[T]:
    """Allow and return `value_type`, a class whose state is its instance attributes."""
    register_codec(value_type, vars, partial(_restore_instance, value_type))
    return value_type


def get_qualified_name(definition: Any) -> str:
    """Return `module.qualified_name` of `definition`, a class or a function."""
    return f"{definition.__module__}.{definition.__qualname__}"


def encode_message(message: Any) -> tuple[bytes, list[Tensor]]:
    """Encode a message.

    Parameters
    ----------
    message
        JSON values, tensors and allowed types, nested to any depth.

    Returns
    -------
    document : bytes
        The JSON text.
    tensors : list
        The distinct tensors, which `document` refers to by index.

    Raises
    ------
    TypeError
        If `message` contains a type outside the allow-list.
    """
    tensors: list[Tensor] = []
    tensor_indices: dict[int, int] = {}

    def encode_value(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return [encode_value(item) for item in value]
        if isinstance(value, Tensor):
            if tensor_indices.setdefault(id(value), len(tensors)) == len(tensors):
                tensors.append(value)
            return {"tensor": tensor_indices[id(value)]}
        base_types = (base for base in (dict, WordstrataError) if isinstance(value, base))
        name = get_qualified_name(next(base_types, type(value)))
        return {name: encode_value(_get_codec(name).get_state(value))}

    return json.dumps(encode_value(message)).encode(), tensors


def decode_message(document: bytes, tensors: Sequence[Tensor]) -> Any:
    """Decode a message.

    Parameters
    ----------
    document, tensors
        The result of `encode_message`.

    Returns
    -------
    Any
        The message.

    Raises
    ------
    TypeError
        If `document` names a type outside the allow-list.
    """

    def decode_value(node: dict[str, Any]) -> Any:
        [(name, state)] = node.items()
        return tensors[state] if name == "tensor" else _get_codec(name).restore(state)

    return json.loads(document, object_hook=decode_value)


def _get_codec(name: str) -> _TypeCodec:
    if name not in _codecs:
        raise TypeError(f"The type {name} is not registered for messages between ranks.")
    return _codecs[name]


def _restore_instance[T](value_type: type[T], attributes: dict[str, Any]) -> T:
    instance = object.__new__(value_type)
    vars(instance).update(attributes)
    return instance


def _restore_generator(state: dict[str, Any]) -> np.random.Generator:
    generator = np.random.default_rng()
    generator.bit_generator.state = state
    return generator


def _get_error_state(error: WordstrataError) -> list[Any]:
    return [list(map(get_qualified_name, type(error).__mro__)), str(error)]


def _restore_error(state: list[Any]) -> WordstrataError:
    """Return the most derived of the sender's error classes that this process has defined."""
    class_names, message = state
    error_type = WordstrataError
    while subclasses := [
        subclass
        for subclass in error_type.__subclasses__()
        if get_qualified_name(subclass) in class_names
    ]:
        error_type = subclasses[0]
    # A subclass's __init__ may take other arguments.
    return error_type.__new__(error_type, message)


register_codec(tuple, list, tuple)
register_codec(dict, lambda mapping: [list(item) for item in mapping.items()], dict)
register_codec(np.ndarray, lambda array: torch.from_numpy(array), np.asarray)
register_codec(np.random.Generator, lambda rng: rng.bit_generator.state, _restore_generator)
register_codec(WordstrataError, _get_error_state, _restore_error)
