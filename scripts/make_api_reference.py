"""Rewrite docs/api.md from the signatures and docstrings of the names that `wordstrata` exports."""

import dataclasses
import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Callable, Iterator
from pathlib import Path

from docstring_parser import Docstring, DocstringParam, DocstringStyle, parse

import wordstrata

PAGE_PATH = Path(__file__).parents[1] / "docs/api.md"
LINE_WIDTH = 100
INTRODUCTION = """# Python API

Import every name on this page from `wordstrata`. The page is generated from the docstrings, by
`scripts/make_api_reference.py`. [Commands](commands.md) describes the command line.
"""
# The other methods of a settings class or a result are internal.
CLASSES_WITH_METHODS = ("Workspace", "EmbeddingTransformer", "IterativeMethod")
DOCUMENTED_METHODS = ("changed", "paper")
INTERNAL_MEMBERS = ("query_runner",)
TITLE_BY_MODULE_PREFIX = {
    "wordstrata.workspace": "The workspace",
    "wordstrata.services": "Without a workspace",
    "wordstrata.embedding": "Methods",
    "wordstrata.results": "Results",
    "wordstrata.core.errors": "Errors",
}


def render_page() -> str:
    """Return the Markdown text of the reference."""
    names_by_title: dict[str, list[str]] = {title: [] for title in TITLE_BY_MODULE_PREFIX.values()}
    for name in sorted(wordstrata.__all__, key=str.casefold):
        module_name = getattr(wordstrata, name).__module__
        [prefix] = filter(module_name.startswith, TITLE_BY_MODULE_PREFIX)
        names_by_title[TITLE_BY_MODULE_PREFIX[prefix]].append(name)
    blocks = [INTRODUCTION.strip()]
    for title, names in names_by_title.items():
        blocks.append(f"## {title}")
        for name in names:
            blocks += iter_entry_blocks(name, getattr(wordstrata, name))
    return "\n\n".join(filter(None, blocks)) + "\n"


def iter_entry_blocks(name: str, item: Callable[..., object] | property) -> Iterator[str]:
    """Yield the Markdown blocks of a function or property, or of a class and its methods."""
    is_class = inspect.isclass(item)
    yield f"{'####' if '.' in name else '###'} `{name}`"
    if not isinstance(item, property) and not (is_class and is_created_by_library(item)):
        call = textwrap.fill(name + format_signature(item), LINE_WIDTH, subsequent_indent="    ")
        yield f"```\n{call}\n```"
    docstring = parse_docstring(item)
    if dataclasses.is_dataclass(item):
        docstring.meta += iter_inherited_fields(item)
    yield from iter_docstring_blocks(docstring)
    for member_name, member in vars(item).items() if is_class else ():
        is_listed = name in CLASSES_WITH_METHODS or member_name in DOCUMENTED_METHODS
        is_internal = member_name.startswith("_") or member_name in INTERNAL_MEMBERS
        if is_listed and not is_internal and is_member_documented(member):
            yield from iter_entry_blocks(f"{name}.{member_name}", getattr(item, member_name))


def parse_docstring(item: object) -> Docstring:
    """Return the parsed numpydoc docstring of `item`."""
    return parse(inspect.getdoc(item), DocstringStyle.NUMPYDOC)


def iter_inherited_fields(item: type) -> Iterator[DocstringParam]:
    """Yield the entries of the fields of the dataclass `item` that only a base class documents."""
    undocumented_names = {field.name for field in dataclasses.fields(item)}
    for base_class in item.__mro__:
        for entry in parse_docstring(base_class).params:
            names = set(entry.arg_name.split(", "))
            if base_class is not item and names <= undocumented_names:
                yield entry
            undocumented_names -= names


def is_created_by_library(item: type) -> bool:
    """Return whether `item` is a result or an error, whose constructor users do not call."""
    return item.__module__.startswith(("wordstrata.results", "wordstrata.core.errors"))


def is_member_documented(member: object) -> bool:
    """Return whether `member` is a method or property with a docstring."""
    return isinstance(member, property | classmethod) or (
        inspect.isfunction(member) and bool(member.__doc__)
    )


def format_signature(item: Callable[..., object]) -> str:
    """Return the parameters of `item` with their defaults, and without annotations or `self`."""
    function = item.__init__ if dataclasses.is_dataclass(item) else item
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    text = str(inspect.Signature(parameters))
    return re.sub(r"<[^<>]*>", "...", text)  # A default whose repr is not an expression.


def iter_docstring_blocks(docstring: Docstring) -> Iterator[str]:
    """Yield the description, and a list each of parameters or attributes, results and errors."""
    yield docstring.short_description or ""
    yield docstring.long_description or ""
    items = [format_item("", item.arg_name, item.description) for item in docstring.params]
    items += [
        format_item("Returns ", item.return_name or item.type_name, item.description)
        for item in docstring.many_returns
    ]
    items += [format_item("Raises ", item.type_name, item.description) for item in docstring.raises]
    yield "\n".join(items)


def format_item(prefix: str, name: str | None, description: str | None) -> str:
    """Return one line of a Markdown list."""
    return f"- {prefix}`{name}`: {' '.join((description or '').split())}"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), "utf-8")
