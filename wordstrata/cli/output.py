"""Print a result as one JSON value, or as text with control characters escaped."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any

import typer
lazy from pandas import DataFrame

from wordstrata.core.query_result import QueryResult
from wordstrata.core.text import escape_control_characters
from wordstrata.services.distributed import get_rank

CHECK_FAILED_EXIT_CODE = 3
"""The exit code of a command that ran, and whose check failed."""


def print_result[T](result: T, as_json: bool, format_lines: Callable[[T], Iterable[str]]) -> None:
    """Print a command's result on standard output. Under torchrun, only rank 0 prints.

    Parameters
    ----------
    result
        A value that `to_json_value` accepts.
    as_json
        Whether to print JSON instead of text.
    format_lines
        Formats `result` as lines of text.
    """
    if get_rank():
        return
    if as_json:
        typer.echo(json.dumps(to_json_value(result), allow_nan=False))
    else:
        typer.echo("\n".join(map(escape_control_characters, format_lines(result))))


def print_notice(message: str) -> None:
    """Print `message` on standard error, with control characters escaped."""
    typer.echo(escape_control_characters(message), err=True)


def to_json_value(value: Any) -> Any:
    """Convert a result to the types that JSON can represent.

    Parameters
    ----------
    value
        A scalar, path, list, mapping, dataclass, `QueryResult` or DataFrame.

    Returns
    -------
    object
        The same data, with tables as lists of records, and NaN and infinities as None.
    """
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, list):
        return [to_json_value(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json_value(item) for key, item in value.items()}
    if isinstance(value, QueryResult):
        return to_json_value(value.to_records())
    if is_dataclass(value):
        return {field.name: to_json_value(getattr(value, field.name)) for field in fields(value)}
    return _convert_dataframe(value)


def _convert_dataframe(frame: DataFrame) -> list[dict[str, Any]]:
    # Only float columns can hold non-finite values, and a diff's list columns are slow to traverse.
    columns = [
        to_json_value(column.tolist()) if column.dtype == float else column.tolist()
        for _, column in frame.items()
    ]
    column_names = frame.columns.tolist()
    return [dict(zip(column_names, row, strict=True)) for row in zip(*columns, strict=True)]
