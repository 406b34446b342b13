"""Describe the cause of a local server's failure, for error messages."""

import re
import shutil
from contextlib import suppress

from wordstrata.graphstore.local.server_directory import (
    FATAL_PREFIX,
    STARTED_MESSAGE,
    ServerDirectory,
)

_MIN_FREE_BYTES = 16 << 20
_MAX_CAUSE_LENGTH = 300
_EXCEPTION_PATTERN = re.compile(r"\w*(?:Exception|Error): .*")


def describe_failure(directory: ServerDirectory) -> str:
    """Return one or two sentences on why the server of `directory` exited or did not start."""
    with suppress(OSError):
        # Checked first, because a full disk also prevents the cause from being logged.
        if (free_bytes := shutil.disk_usage(directory.path).free) < _MIN_FREE_BYTES:
            return (
                f"The disk of {directory.path} is full ({free_bytes:,} bytes free). "
                "Free some space."
            )
    cause = find_root_cause(directory.read_log())[:_MAX_CAUSE_LENGTH].rstrip(".")
    return f"Cause: {cause} (see {directory.log_file})."


def find_root_cause(console_log: bytes) -> str:
    """Extract the root cause of the first fatal error, or of a failed start.

    The console log is the only source: Java exits with the same status for every cause.

    Parameters
    ----------
    console_log
        The server's output since its latest start.

    Returns
    -------
    str
        The last exception of the stack trace, or the last line if there is no exception.
    """
    output, _, fatal_output = console_log.partition(FATAL_PREFIX)
    if fatal_output:
        output = fatal_output.partition(FATAL_PREFIX)[0]
    elif STARTED_MESSAGE in output:
        return "its process was stopped or killed"
    text = output.decode(errors="replace").strip() or "no output"
    return str((_EXCEPTION_PATTERN.findall(text) or text.splitlines())[-1])
