"""Accumulate safely quoted POSIX shell commands."""

import csv
import io
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched, groupby
from typing import Any

from wordstrata.core.text import escape_formula

# Linux limits one argument, such as the command of `sh -c`, to 128 KiB.
_ROWS_PER_COMMAND = 500


@dataclass
class ShellScript:
    """A list of commands.

    Attributes
    ----------
    commands
        The commands, in order.
    """

    commands: list[str] = field(default_factory=list)

    def add_command(self, command: str, *arguments: str, options: Mapping[str, Any]) -> None:
        """Append the result of `format_command` for `command`, `arguments` and `options`."""
        self.commands.append(format_command(command, *arguments, options=options))

    def add_table(self, path: str, rows: Sequence[Sequence[str]]) -> str:
        """Append the commands that write a table.

        Parameters
        ----------
        path
            A .csv file, or a .yaml file that groups the first column by the second.
        rows
            The header and the rows.

        Returns
        -------
        str
            `path`.
        """
        all_lines = _format_groups(rows) if path.endswith(".yaml") else map(_format_row, rows)
        for index, lines in enumerate(batched(all_lines, _ROWS_PER_COMMAND, strict=False)):
            # With the redirection inside `sh -c`, the command also runs as a list of arguments.
            script = rf'printf "%s\n" "$@" {">>" if index else ">"} "$0"'
            self.commands.append(shlex.join(["sh", "-c", script, path, *lines]))
        return path


def format_command(command: str, *arguments: str, options: Mapping[str, Any]) -> str:
    """Format a `wordstrata` command.

    Parameters
    ----------
    command
        The subcommand, such as "edge link".
    *arguments
        Its positional arguments.
    options
        The values by Python parameter name. None and False are omitted, True is a flag, and a
        list repeats its option.

    Returns
    -------
    str
        The quoted command.
    """
    tokens = []
    for name, values in options.items():
        flag = f"--{name.rstrip('_').replace('_', '-')}"
        for value in values if isinstance(values, list) else [values]:
            if value is True:
                tokens.append(flag)
            elif value is not None and value is not False:
                tokens += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    if any(argument.startswith("-") for argument in arguments):
        return shlex.join(["wordstrata", *command.split(), *tokens, "--", *arguments])
    return shlex.join(["wordstrata", *command.split(), *arguments, *tokens])


def _format_groups(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for group, members in groupby(sorted(rows[1:], key=lambda row: row[1]), lambda row: row[1]):
        yield f"{json.dumps(group)}:"
        yield from (f"- {json.dumps(row[0])}" for row in members)


def _format_row(cells: Sequence[str]) -> str:
    # The table readers remove the escape of a formula from the first column only.
    csv.writer(stream := io.StringIO()).writerow([escape_formula(cells[0]), *cells[1:]])
    return stream.getvalue().removesuffix("\r\n")
