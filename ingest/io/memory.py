"""Report a failed allocation as an error of the input that required it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Concatenate

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.input_file import InputFile


@contextmanager
def convert_memory_error(action: str) -> Iterator[None]:
    """Convert a `MemoryError` in the `with` block to an `InputError`.

    Parameters
    ----------
    action
        A verb phrase that completes "There is not enough memory to".

    Raises
    ------
    InputError
        If an allocation fails. It includes NumPy's or Arrow's message, which names the size.
    """
    try:
        yield
    except MemoryError as error:
        cause = f" {str(error).rstrip('.')}." if str(error) else ""
        raise InputError(
            f"There is not enough memory to {action}.{cause} Use fewer words or dimensions, or "
            "raise the memory limit of the process."
        ) from None


def guard_memory[S, **P, R](
    reader: Callable[Concatenate[S, P], R],
) -> Callable[Concatenate[S, P], R]:
    """Apply `convert_memory_error` to a `reader` whose first parameter is its source."""

    @wraps(reader)
    def call_reader(source: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with convert_memory_error(f"read {_describe_source(source)}"):
            return reader(source, *args, **kwargs)

    return call_reader


def _describe_source(source: object) -> str:
    path = source.path if isinstance(source, InputFile) else source
    if not isinstance(path, str | os.PathLike):
        return f"the {type(source).__name__}"
    if not Path(path).is_file():
        return str(source)
    return f"{source} ({Path(path).stat().st_size:,} bytes)"
