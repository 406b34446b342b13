"""Import the packages of the optional extra `models`."""

import shlex
import sys
from importlib import import_module, metadata
from typing import Any

from wordstrata.core.errors import InputError


def import_optional(module_name: str) -> Any:
    """Import `module_name`, or raise InputError with the command that installs it."""
    try:
        return import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Pretrained models require {error.name}, from the extra `models`. "
            f"{format_install_advice()}"
        ) from None


def format_install_advice() -> str:
    """Return a sentence with the pip command that installs the extra's requirements."""
    # Unlike `wordstrata[models]`, the requirements work for a checkout, a wheel and a git URL.
    entries = (entry.partition(";") for entry in metadata.requires("wordstrata") or ())
    requirements = [name.strip() for name, _, marker in entries if '"models"' in marker]
    return f"Run: {shlex.join([sys.executable, '-m', 'pip', 'install', *requirements])}"
