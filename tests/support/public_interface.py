"""Describe the public interface by introspection, for comparison with the released one."""

import dataclasses
import inspect
from annotationlib import Format

import typer

import wordstrata
from wordstrata.cli.main import app


def iter_commands(group=None, path="wordstrata"):
    """Yield the full name and the object of every command of the CLI."""
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from iter_commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def list_options(command):
    """Return every spelling of every option of a command."""
    return [
        spelling
        for parameter in command.params
        for spelling in (*parameter.opts, *parameter.secondary_opts)
        if spelling.startswith("-")
    ]


def describe_parameters(function):
    """Return each parameter as `name=default`, prefixed with its position if it has one."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    descriptions = []
    for position, parameter in enumerate(signature.parameters.values()):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        match parameter.kind:
            case parameter.VAR_POSITIONAL:
                descriptions.append("*")
            case parameter.VAR_KEYWORD:
                descriptions.append("**")
            case parameter.KEYWORD_ONLY:
                descriptions.append(parameter.name + default)
            case _:
                # A released parameter that was required may have gained a default.
                descriptions.append(f"{position}:{parameter.name}")
                descriptions.append(f"{position}:{parameter.name}{default}")
    return descriptions


def describe_public_interface():
    """Return the members of each exported class, `Workspace` method and command."""
    interface = {}
    for name in wordstrata.__all__:
        exported_class = getattr(wordstrata, name)
        is_dataclass = dataclasses.is_dataclass(exported_class)
        fields = dataclasses.fields(exported_class) if is_dataclass else ()
        interface[name] = [field.name for field in fields]
    for name, method in inspect.getmembers(wordstrata.Workspace, inspect.isroutine):
        if not name.startswith("_") or name == "__init__":
            interface[f"Workspace.{name}"] = describe_parameters(method)
    return interface | {name: list_options(command) for name, command in iter_commands()}
