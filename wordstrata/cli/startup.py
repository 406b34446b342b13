"""Process-wide settings that suit a short-lived command, and that a library must not change."""

import gc
import io
import logging
import os
import sys
from importlib import import_module

import typer

from wordstrata.core.text import escape_control_characters

GC_THRESHOLD = 200_000
"""The number of allocations between collections of the youngest generation."""

_TABLE_MODULES = frozenset({"pandas", "pyarrow"})


class _WarningHandler(logging.Handler):
    """Prints each log record on standard error, with control characters escaped."""

    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(escape_control_characters(f"Warning: {record.getMessage()}"), err=True)


def configure_process() -> None:
    """Configure garbage collection, OpenMP, logging and standard output for one command."""
    # Imports allocate many objects and little garbage. At the default threshold, collection takes
    # a fifth of a short command.
    gc.set_threshold(GC_THRESHOLD)
    # By default torch's idle threads spin 100 times longer, which slows a concurrent trainer.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # Likewise NumPy's BLAS threads, which spin for 2**28 cycles after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # The driver logs a warning for each retried transaction.
    logging.getLogger("neo4j").setLevel(logging.ERROR)
    logging.getLogger("wordstrata").handlers = [_WarningHandler()]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def skip_final_collection() -> None:
    """Freeze all live objects, so that the interpreter does not collect them when it exits."""
    # triton, which timm imports, reports frozen objects as leaks.
    if "triton" not in sys.modules:
        gc.freeze()


def import_driver(*, with_numpy: bool) -> None:
    """Import the neo4j driver without the array libraries that are not loaded yet.

    The driver imports NumPy, pandas and PyArrow if they are installed, which takes half of a short
    command. Without one it rejects its types as query parameters, and no command sends a table.

    Parameters
    ----------
    with_numpy
        Whether the command may send NumPy values.
    """
    optional_modules = _TABLE_MODULES if with_numpy else _TABLE_MODULES | {"numpy"}
    hidden_modules = optional_modules - sys.modules.keys()
    # An entry of None in `sys.modules` makes the import raise ImportError.
    sys.modules.update(dict.fromkeys(hidden_modules))  # type: ignore[arg-type]
    try:
        import_module("neo4j")
    finally:
        for module_name in hidden_modules:
            del sys.modules[module_name]
