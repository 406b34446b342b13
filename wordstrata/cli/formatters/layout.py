"""Format the tables, lists and counts from which the reports are built."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from wordstrata.cli.output import to_json_value
from wordstrata.core.text import escape_control_characters

DEFAULT_MAX_ITEMS = 8


def format_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Align rows in columns, without truncating or wrapping them.

    Parameters
    ----------
    header
        The column names.
    rows
        The values of each row. A column that holds any number is right-aligned.

    Returns
    -------
    list of str
        The header and the rows, or the single line `No rows.`
    """
    rows = list(rows)
    if not rows:
        return ["No rows."]
    cell_rows = [
        [escape_control_characters(_format_cell(value)) for value in row] for row in (header, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cell_rows, strict=True)]
    is_numeric = [
        any(type(value) in (int, float) for value in column) for column in zip(*rows, strict=True)
    ]
    return [
        "  ".join(map(_pad_cell, cells, widths, is_numeric, strict=True)).rstrip(" ")
        for cells in cell_rows
    ]


def format_records(records: Iterable[Mapping[Any, Any]], *keys: str) -> list[str]:
    """Format the values of `keys` in each of `records` as a table, with `keys` as the header."""
    return format_table(keys, ([record[key] for key in keys] for record in records))


def join_truncated(items: Sequence[str], max_items: int = DEFAULT_MAX_ITEMS) -> str:
    """Join the first `max_items` of `items`, unquoted, and count the rest: `a, b and 3 more`."""
    listing = ", ".join(items[:max_items])
    omitted_count = len(items) - max_items
    return f"{listing} and {omitted_count:,} more" if omitted_count > 0 else listing


def format_titled_list(
    title: str, items: Sequence[str], max_items: int = DEFAULT_MAX_ITEMS
) -> Iterator[str]:
    """Format a list on one line.

    Parameters
    ----------
    title
        What the items are.
    items
        The strings to list.
    max_items
        The maximum number of items to show.

    Yields
    ------
    str
        `Title (count): a, b`, or nothing if `items` is empty.
    """
    if items:
        yield f"{title} ({len(items):,}): {join_truncated(items, max_items)}"


def format_mapping_items(mapping: Mapping[str, str]) -> list[str]:
    """Return `key -> value` for each item of `mapping`."""
    return [f"{key} -> {value}" for key, value in mapping.items()]


def format_word_matches(
    matches: Mapping[str, list[str]], missing_words: list[str], max_items: int = DEFAULT_MAX_ITEMS
) -> Iterator[str]:
    """Report how a word list matched a vocabulary.

    Parameters
    ----------
    matches
        The stored spellings of each listed word that was found under another spelling.
    missing_words
        The listed words that were not found.
    max_items
        The maximum number of words to show on a line.

    Yields
    ------
    str
        A line for each of `matches` and `missing_words` that is not empty.
    """
    spellings = {word: " + ".join(stored_words) for word, stored_words in matches.items()}
    yield from format_titled_list(
        "Listed words found under another spelling", format_mapping_items(spellings), max_items
    )
    yield from format_titled_list("Listed words not found", missing_words, max_items)


def format_edit_list(title: str, edits: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """Yield `edits` as a list under `title`, each in the form `kind word word2`."""
    yield from format_titled_list(title, ["{kind} {word} {word2}".format(**edit) for edit in edits])


def format_version_count(version_count: int) -> str:
    """Return `version_count` with the noun in the singular or plural: `1 version`."""
    return "1 version" if version_count == 1 else f"{version_count:,} versions"


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return f"{value:.4f}" if abs(value) >= 1e-3 else f"{value:.4g}"
    if isinstance(value, list | dict | bool):
        return json.dumps(to_json_value(value), ensure_ascii=False)
    return "" if value is None else str(value)


def _pad_cell(cell: str, width: int, align_right: bool) -> str:
    # `str.ljust` counts characters, but an East Asian character occupies two terminal cells.
    padding = " " * (width - cell_len(cell))
    return padding + cell if align_right else cell + padding
