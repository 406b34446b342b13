"""Build a `Source` from reader options that are given as `NAME=VALUE` on the command line."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_choice
from wordstrata.services.source import Source


def build_source(
    path: str, shared_options: Mapping[str, Any], assignments: Iterable[str], option_name: str
) -> Source:
    """Combine the reader options of one file with those of all files.

    Parameters
    ----------
    path
        The file.
    shared_options
        Keyword arguments of `Source`.
    assignments
        Options of `ingest` without their dashes: `NAME=VALUE`, or `NAME` for a flag. They take
        precedence over `shared_options`.
    option_name
        The option that supplied `assignments`, for error messages.

    Returns
    -------
    Source
        The file with its options.

    Raises
    ------
    InputError
        If a name is unknown, a flag has a value, or another option has no valid value.
    """
    field_by_name = {item.name.replace("_", "-"): item for item in fields(Source) if item.kw_only}
    options = dict(shared_options)
    for assignment in assignments:
        name, separator, text = assignment.partition("=")
        name = name.removeprefix("--").replace("_", "-")
        item = field_by_name[validate_choice(f"The name in {option_name}", name, field_by_name)]
        is_flag = item.default is False
        if is_flag == bool(separator):
            expected_form = name if is_flag else f"{name}=VALUE"
            raise InputError(
                f"{option_name} must have the form {expected_form}, not {assignment!r}."
            )
        if is_flag:
            options[item.name] = True
        else:  # The reader rejects a `limit` that remains text.
            options[item.name] = int(text) if name == "limit" and text.isdecimal() else text
    return Source(path, **options)
