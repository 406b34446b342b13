"""Describe a Python object by text that changes with its parameters and its code.

The text is equal in every process that constructs the object in the same way. It is stored and
compared, and never evaluated.
"""

import dis
import hashlib
import inspect
import math
import os
import sys
import types
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from functools import cached_property, partial, partialmethod
from itertools import takewhile
from pathlib import PurePath
from pickle import PicklingError
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np

from wordstrata.core.errors import InputError
from wordstrata.embedding.external.credentials import hide_credentials, hide_url_passwords
from wordstrata.embedding.external.interface import IterativeMethod

_HASH_LENGTH = 16
_MAX_TEXT_LENGTH = 2_000
_LITERAL_TYPES = (type(None), str, bytes, int, float, complex, range, slice)
_LAZY_IMPORT_TYPES = getattr(types, "LazyImportType", ())  # New in Python 3.15.
_PACKAGE_DIRECTORY_NAMES = {"site-packages", "dist-packages"}
# These depend on line breaks, and on whether a module was imported in the same compilation unit.
_IGNORED_OPERATIONS = {"NOP", "PUSH_NULL", "EXTENDED_ARG"}


@dataclass(frozen=True)
class Signature:
    """The description of an object.

    Attributes
    ----------
    implementation
        The name of its class, which is qualified if the class belongs to an installed library.
    parameters
        Each parameter's value as a JSON number, boolean or null, or else as text like its `repr`.
        A library's estimator omits those that have their defaults. Credentials are hidden.
    code
        The hash of the class's methods and of the functions that they call. None for a library.
    libraries
        The versions of the libraries whose classes and functions it names.
    """

    implementation: str
    parameters: dict[str, Any]
    code: str | None
    libraries: str


def compute_signature(instance: object) -> Signature:
    """Describe `instance`, or raise InputError if a parameter's value cannot be identified."""
    formatter, parameters = _Formatter(), {}
    implementation = formatter.format_name(type(instance))
    for name, value in hide_credentials(formatter.list_parameters(instance)).items():
        try:
            parameters[name] = formatter.encode_parameter(value)
        except (PicklingError, TypeError) as error:
            raise InputError(
                f"The parameter `{name}` of `method` cannot be recorded: {error} Use a number, a "
                "string, an array, a function, an estimator or a collection of those."
            ) from None
    versions = {name: getattr(sys.modules[name], "__version__", "") for name in formatter.packages}
    return Signature(
        implementation,
        parameters,
        None if _is_library_member(type(instance)) else _hash_code(type(instance)),
        ", ".join(f"{name} {version}" for name, version in sorted(versions.items()) if version),
    )


@dataclass
class _Formatter:
    """Formats values, and collects the top-level packages of the library members that it names."""

    packages: set[str] = field(default_factory=set)
    _active_ids: set[int] = field(default_factory=set)

    def format_name(self, definition: Any) -> str:
        """Return the name of a class or function. A user's module is omitted, as it can be main."""
        if not _is_library_member(definition):
            return str(definition.__name__)
        package, *modules = definition.__module__.split(".")
        self.packages.add(package)
        public_modules = takewhile(lambda name: not name.startswith("_"), modules)
        return ".".join([package, *public_modules, definition.__name__])

    def list_parameters(self, instance: Any) -> dict[str, Any]:
        """Return the values that configure `instance`, sorted by name."""
        values = {
            name: value
            for base in reversed(_list_user_classes(type(instance)))
            for name, value in vars(base).items()
            if not name.startswith("_")
            and (isinstance(value, partial) or not hasattr(value, "__get__"))
        }
        if not hasattr(instance, "get_params"):
            field_names = [item.name for item in fields(instance)] if is_dataclass(instance) else []
            values |= {name: getattr(instance, name) for name in field_names}
            return dict(sorted((values | getattr(instance, "__dict__", {})).items()))
        values |= instance.get_params(deep=False)
        if _is_library_member(type(instance)):
            # A parameter that a later release of the library adds must not change the signature.
            for name, parameter in inspect.signature(type(instance)).parameters.items():
                value, default = values.get(name), parameter.default
                if type(value) is type(default) and repr(value) == repr(default):
                    values.pop(name, None)
        # `clone` keeps the learnt attributes of a FrozenEstimator's estimator.
        values |= {name: value for name, value in vars(instance).items() if _is_learnt(name)}
        return dict(sorted(values.items()))

    def encode_parameter(self, value: Any) -> Any:
        """Return `value` if it is a JSON number, boolean or null, or else its truncated text."""
        value = value.item() if isinstance(value, np.generic) else value
        is_finite_float = type(value) is float and math.isfinite(value)
        if value is None or type(value) in (bool, int) or is_finite_float:
            return value
        if len(text := self.format_value(value)) <= _MAX_TEXT_LENGTH:
            return text
        return f"{text[:_MAX_TEXT_LENGTH]}... <{_hash_text(text)}>"

    def format_value(self, value: Any) -> str:
        """Return text like `repr(value)`, without addresses and with hashes of large values."""
        if id(value) in self._active_ids:
            return "..."
        self._active_ids.add(id(value))
        try:
            return self._format_acyclic_value(
                value.item() if isinstance(value, np.generic) else value
            )
        finally:
            self._active_ids.remove(id(value))

    def _format_acyclic_value(self, value: Any) -> str:
        match value:
            case Enum():
                return f"{type(value).__name__}.{value.name}"
            case str():
                return repr(hide_url_passwords(value))
            case _ if isinstance(value, _LITERAL_TYPES):
                return repr(value)
            case os.PathLike():
                return repr(os.fspath(value))
            case ModuleType():
                return value.__name__
            case list():
                return f"[{', '.join(map(self.format_value, value))}]"
            case tuple():
                return f"({', '.join(map(self.format_value, value))}{',' * (len(value) == 1)})"
            case Set():
                return f"{{{', '.join(sorted(map(self.format_value, value)))}}}"
            case Mapping():
                pairs = hide_credentials(value).items()
                items = (
                    f"{self.format_value(key)}: {self.format_value(item)}" for key, item in pairs
                )
                return f"{{{', '.join(sorted(items))}}}"
            case partial():
                return f"partial{self.format_value((value.func, *value.args, value.keywords))}"
            case MethodType():
                return f"{self.format_value(value.__self__)}.{value.__name__}"
        return self._format_object(value)

    def _format_object(self, value: Any) -> str:
        if callable(value) and _is_library_member(value):
            return self.format_name(value)
        if isinstance(value, type):
            return f"<{value.__name__} {_hash_code(value)}>"
        if isinstance(function := inspect.unwrap(value), FunctionType):
            # A function has no attributes: its defaults and outer variables are its parameters.
            variables = function.__defaults__, function.__kwdefaults__, _get_variables(function)
            digest = _hash_text(_hash_code(function) + self.format_value(variables))
            return f"<{function.__name__.strip('<>')} {digest}>"
        if hasattr(value, "get_params") or not _is_library_member(type(value)):
            items = hide_credentials(self.list_parameters(value)).items()
            arguments = ", ".join(f"{name}={self.format_value(item)}" for name, item in items)
            return f"{self.format_value(type(value))}({arguments})"
        # The pickle of a tensor contains an address.
        if hasattr(value, "detach"):
            return self.format_value(value.detach().cpu().numpy())
        if hasattr(value, "state_dict"):
            digest = _hash_text(repr(value) + self.format_value(value.state_dict()))
        else:
            digest = joblib.hash(value, "sha1")[:_HASH_LENGTH]
        return f"<{type(value).__name__} {digest}>"


def _is_learnt(attribute_name: str) -> bool:
    return attribute_name.endswith("_") and not attribute_name.startswith("_")


def _is_library_member(definition: Any) -> bool:
    """Return whether a class or function is identified by its name in an installed package."""
    if isinstance(definition, type) and IterativeMethod in definition.__mro__[1:]:
        return False
    module = sys.modules.get(getattr(definition, "__module__", None) or "")
    if not (module and _is_library_module(module)):
        return False
    # A class that `exec` defines claims the module `builtins`. An extension type has no line.
    is_extension_type = isinstance(definition, type) and "__firstlineno__" not in vars(definition)
    is_exported = getattr(module, getattr(definition, "__name__", ""), None) is definition
    return is_exported or is_extension_type


def _is_library_module(module: ModuleType) -> bool:
    path = PurePath(getattr(module, "__file__", None) or "")
    package = module.__name__.partition(".")[0]
    return package != "__main__" and (
        package == "wordstrata"
        or package in sys.stdlib_module_names
        or not _PACKAGE_DIRECTORY_NAMES.isdisjoint(path.parts)
    )


def _list_user_classes(definition: type) -> list[type]:
    return [base for base in definition.__mro__ if not _is_library_member(base)]


def _hash_code(definition: type | FunctionType) -> str:
    """Hash the bytecode of a class or function, and of the user's other ones that it names."""
    definitions, texts = [definition], list[str]()
    for item in definitions:  # The loop appends to the list.
        if isinstance(item, type):
            members = [
                _get_function(member)
                for base in _list_user_classes(item)
                for name, member in sorted(vars(base).items())
                if name == "__call__" or not name.startswith("__")
            ]
        else:
            texts += _iter_instructions(item.__code__)
            defaults = [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
            texts += [repr(value) for value in defaults if isinstance(value, _LITERAL_TYPES)]
            variables = _get_variables(item).values()
            members = [*variables, *_iter_module_members(item, variables)]
        for member in map(inspect.unwrap, filter(callable, members)):
            if _is_library_member(member):
                texts.append(member.__name__)
            elif isinstance(member, type | FunctionType) and member not in definitions:
                definitions.append(member)
    return _hash_text("\n".join(texts))


def _get_function(member: Any) -> Any:
    """Return the function that a class's descriptor wraps, or else `member`."""
    if isinstance(member, cached_property | partialmethod):
        return member.func
    return getattr(member, "fget", None) or getattr(member, "__func__", member)


def _iter_module_members(function: FunctionType, variables: Iterable[Any]) -> Iterator[Any]:
    """Yield the attributes that `function` names, of the user's modules among `variables`."""
    names = sorted({name for code in _list_codes(function) for name in code.co_names})
    for module in variables:
        if isinstance(module, ModuleType) and not _is_library_module(module):
            yield from (getattr(module, name) for name in names if name in vars(module))


def _list_codes(function: FunctionType) -> list[CodeType]:
    """Return the code of `function` and of everything nested in it."""
    codes = [function.__code__]
    for code in codes:  # The loop appends to the list.
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return codes


def _iter_instructions(code: CodeType) -> Iterator[str]:
    """Yield the instructions, which comments, docstrings and the file's layout do not affect."""
    instructions = [
        item for item in dis.get_instructions(code) if item.opname not in _IGNORED_OPERATIONS
    ]
    offsets = [item.offset for item in instructions]
    for instruction in instructions:
        argument = instruction.argval
        if isinstance(argument, CodeType):
            yield from _iter_instructions(argument)
        elif instruction.opcode in dis.hasjrel:
            yield f"{instruction.opname} {np.searchsorted(offsets, argument)}"
        else:
            yield f"{instruction.opname} {_Formatter().format_value(argument)}"


def _get_variables(function: FunctionType) -> dict[str, Any]:
    """Return the global and enclosing variables that `function` reads."""
    values: dict[str, Any] = {}
    for code in _list_codes(function):
        names = [item.argval for item in dis.get_instructions(code) if item.opname == "LOAD_GLOBAL"]
        values |= {
            name: function.__globals__[name] for name in names if name in function.__globals__
        }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable is unassigned.
            values[name] = cell.cell_contents
    return {
        name: value.resolve() if isinstance(value, _LAZY_IMPORT_TYPES) else value
        for name, value in values.items()
    }


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:_HASH_LENGTH]
