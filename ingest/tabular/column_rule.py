"""The rule by which every reader assigns a role to a column.

A column has a role if an option names it, or if its heading or the table's shape leaves exactly one
candidate. Otherwise the table is rejected with the candidates and the option that selects one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.tabular.base import SampledColumns
from wordstrata.ingest.tabular.column_options import ColumnKey

_MAX_LISTED_CANDIDATES = 8
_SAMPLE_VALUE_COUNT = 3
_MAX_SAMPLE_VALUE_LENGTH = 30


@dataclass(frozen=True)
class ColumnRole:
    """A role that a reader assigns to columns.

    Attributes
    ----------
    description
        A noun phrase for error messages, such as "the ratings".
    option
        The name of the parameter that selects the columns, or None if there is none.
    heading_patterns
        The headings that identify the columns, in descending order of precedence.
    advice
        A sentence to append to an error message.
    """

    description: str
    option: str | None
    heading_patterns: tuple[re.Pattern[str], ...] = ()
    advice: str = ""

    def match_headings(self, table: SampledColumns, candidates: Sequence[int]) -> list[int]:
        """Return the `candidates` that match the first of `heading_patterns` that any matches."""
        for pattern in self.heading_patterns:
            if columns := [
                column for column in candidates if pattern.fullmatch(table.header[column])
            ]:
                return columns
        return []


def select_columns(
    table: SampledColumns,
    role: ColumnRole,
    candidates: Sequence[int],
    keys: Sequence[ColumnKey] | None = None,
    count: int = 1,
) -> list[int]:
    """Determine the columns that have a role.

    Parameters
    ----------
    table
        The table.
    role
        The role.
    candidates
        The indices of the columns whose values fit the role.
    keys
        The value of the role's option, or None to infer the columns. A key need not be a candidate.
    count
        The number of columns that have the role.

    Returns
    -------
    list of int
        The indices of the columns that `keys` name, or else of the candidates that have the role's
        heading, or else of all candidates.

    Raises
    ------
    InputError
        If these are not exactly `count` columns.
    """
    if keys is not None:
        columns = [find_column(table, key) for key in keys]
        if not len(columns) == len(set(columns)) == count:
            raise InputError(
                f"{_format_option(str(role.option))} must name {count} distinct column(s) of "
                f"{table.name}, not {format_truncated_list(list(map(str, keys))) or 'none'}."
            )
        return columns
    labelled_columns = role.match_headings(table, candidates)
    columns = labelled_columns if len(labelled_columns) >= count else list(candidates)
    if len(columns) != count:
        raise create_ambiguity_error(table, role, columns, count)
    return columns


def select_column(
    table: SampledColumns, role: ColumnRole, candidates: Sequence[int], key: ColumnKey | None = None
) -> int:
    """Return the index of the one column that has `role`, as `select_columns` determines it."""
    return select_columns(table, role, candidates, None if key is None else [key])[0]


def create_ambiguity_error(
    table: SampledColumns, role: ColumnRole, candidates: Sequence[int], count: int = 1
) -> InputError:
    """Create the error for a role whose columns cannot be inferred.

    Parameters
    ----------
    table
        The table.
    role
        The role.
    candidates
        The indices of the columns that could have the role. If there are fewer than `count`, all
        columns are listed instead.
    count
        The number of columns that have the role.

    Returns
    -------
    InputError
        An error that lists the columns with sample values, and names the role's option.
    """
    has_candidates = len(candidates) >= count
    columns = candidates if has_candidates else table.used_columns
    descriptions = [describe_sample(table, column) for column in columns[:_MAX_LISTED_CANDIDATES]]
    if len(columns) > _MAX_LISTED_CANDIDATES:
        descriptions.append(f"and {len(columns) - _MAX_LISTED_CANDIDATES:,} more")
    subject = "column contains" if count == 1 else f"{count} columns contain"
    sentences = [
        f"{table.name}: cannot determine which {subject} {role.description}.",
        f"{'Candidates' if has_candidates else 'Columns'}: {'; '.join(descriptions)}.",
    ]
    if role.option:
        key_description = "its heading or number" if count == 1 else "their headings or numbers"
        sentences.append(f"Set {_format_option(role.option)} to {key_description}.")
    return InputError(" ".join([*sentences, role.advice]).rstrip())


def describe_sample(table: SampledColumns, column: int) -> str:
    """Describe index `column` with its first distinct values, as in `column 1 (cue): 'owl'`."""
    values = list(dict.fromkeys(filter(None, table.get_sample(column))))[:_SAMPLE_VALUE_COUNT]
    listing = ", ".join(repr(value[:_MAX_SAMPLE_VALUE_LENGTH]) for value in values)
    return f"{table.describe_column(column)}: {listing or 'empty'}"


def find_column(table: SampledColumns, key: ColumnKey) -> int:
    """Find a column by its exact heading, then ignoring case, then by its one-based position.

    Parameters
    ----------
    table
        The table.
    key
        A heading or a position.

    Returns
    -------
    int
        The column's zero-based index.

    Raises
    ------
    InputError
        If `key` matches no column, or several.
    """
    name = str(key).strip()
    matches = [column for column, heading in enumerate(table.header) if heading == name] or [
        column for column, heading in enumerate(table.header) if heading.lower() == name.lower()
    ]
    if not matches and name.isdecimal() and 1 <= int(name) <= len(table.header):
        return int(name) - 1
    if len(matches) != 1:
        headings = format_truncated_list(list(filter(None, table.header)), 10)
        raise InputError(
            f"{table.name} has {'several columns' if matches else 'no column'} {name!r}. Specify a "
            f"position from 1 to {len(table.header):,}"
            + (f", or a heading: {headings}." if headings else ": the table has no header.")
        )
    return matches[0]


def _format_option(name: str) -> str:
    return f"`{name}` (--{name.replace('_', '-')})"
