"""The Cypher view's parameters: examples that fit the workspace, and corrections of mistakes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.explorer.errors import InvalidArgumentError, UnresolvedArgumentError
from wordstrata.explorer.request_context import RequestContext
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.query_runner import REFERENCE_PARAMETERS, WORD_PARAMETERS

EXAMPLE_RUN = "base"
"""The run that the packs' examples refer to."""

_EXAMPLE_EDIT = "fixed"
_EXAMPLE_NEIGHBOUR_COUNT = 5


@dataclass(frozen=True)
class ParameterMismatch:
    """A parameter whose value is not an exact reference or a stored spelling.

    Attributes
    ----------
    name
        The parameter's name.
    message
        What the value resolves to, or why it does not resolve.
    replacements
        Values that do exist.
    is_resolvable
        Whether a built-in query accepts the value.
    """

    name: str
    message: str
    replacements: list[str]
    is_resolvable: bool


def adapt_example(context: RequestContext, example: Mapping[str, Any]) -> dict[str, Any]:
    """Replace the versions, words and vector of `example` with those of the page's state."""
    versions = {
        name: _adapt_reference(context, example[name])
        for name in REFERENCE_PARAMETERS
        if isinstance(example.get(name), str)
    }
    version = versions.get("at") or versions.get("after") or context.resolve_version("at")
    word = None
    with suppress(NotFoundError):
        word = context.resolve_word(version)
    word = word or context.find_example_word(version)
    neighbourhood = context.query_runner.run_resolved_query(
        "neighbours.graph", at=version.ref, word=word, k=_EXAMPLE_NEIGHBOUR_COUNT
    )
    words = neighbourhood.get_column("word") or [word]
    values: dict[str, Any] = {"word": word, "word2": words[-1], "words": words, "text": word[:3]}
    values |= {name: adapted_version.ref for name, adapted_version in versions.items()}
    if example.get("run") == EXAMPLE_RUN:
        values["run"] = context.run
    if "vector" in example:
        vector = VersionReader.open(context.database, version).read_vectors(np.array([0]))[0]
        values["vector"] = vector.astype(float).round(4).tolist()
    return {name: values.get(name, value) for name, value in example.items()}


def iter_mismatches(
    context: RequestContext, parameters: Mapping[str, Any]
) -> Iterator[ParameterMismatch]:
    """Check the references and words among a query's parameters, by their conventional names.

    Parameters
    ----------
    context
        The request's context. Its version is used for the words if no parameter selects one.
    parameters
        The parameters. Only strings are checked.

    Yields
    ------
    ParameterMismatch
        Each mismatch. The words are checked only if every reference resolves.
    """
    arguments = {name: value for name, value in parameters.items() if isinstance(value, str)}
    resolver = RequestContext(context.query_runner, arguments)
    versions = {}
    try:
        for name in filter(resolver.arguments.__contains__, REFERENCE_PARAMETERS):
            versions[name] = resolver.resolve_version(name)
            if (ref := versions[name].ref) != arguments[name]:
                message = f"The exact reference of {arguments[name]!r} is {ref}."
                yield ParameterMismatch(name, message, [ref], is_resolvable=True)
        for name in filter(resolver.arguments.__contains__, WORD_PARAMETERS):
            version = versions.get("at") or versions.get("after") or context.resolve_version("at")
            if (word := resolver.resolve_word(version, name)) and word != arguments[name]:
                message = f"{version.ref} stores {arguments[name]!r} as {word!r}."
                yield ParameterMismatch(name, message, [word], is_resolvable=True)
    except (InvalidArgumentError, UnresolvedArgumentError) as error:
        suggestions = error.suggestions if isinstance(error, UnresolvedArgumentError) else []
        yield ParameterMismatch(error.argument, str(error), suggestions, is_resolvable=False)


def _adapt_reference(context: RequestContext, reference: str) -> Version:
    """Return the version of the page's run that corresponds to an example's `reference`."""
    selected_version = context.resolve_version("at")
    if reference == EXAMPLE_RUN or (reference == _EXAMPLE_EDIT and selected_version.edit_count):
        return selected_version
    if reference == _EXAMPLE_EDIT:
        all_rows = (row for rows in context.versions_by_run.values() for row in rows)
        reference = [selected_version.ref, *(row["ref"] for row in all_rows if row["edits"])][-1]
    elif reference.startswith(f"{EXAMPLE_RUN}/"):
        reference = context.run + reference.removeprefix(EXAMPLE_RUN)
    try:
        return resolve_reference(context.database, reference)
    except InputError, NotFoundError:
        return selected_version
