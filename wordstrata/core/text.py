"""Format user-supplied strings for messages, terminals and spreadsheet cells."""

import re
from collections.abc import Collection
from itertools import islice

# C0 and C1 controls, bidirectional overrides and lone surrogates.
_CONTROL_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_PATTERN = re.compile(r"'*[-=+@\t]")


def format_truncated_list(items: Collection[str], max_count: int = 5) -> str:
    """Format the first items of a collection for a message.

    Parameters
    ----------
    items
        The strings to list.
    max_count
        The maximum number of items to quote.

    Returns
    -------
    str
        For example, `'a', 'b' and 3 more`.
    """
    listing = ", ".join(map(repr, islice(items, max_count)))
    omitted_count = len(items) - max_count
    return f"{listing} and {omitted_count:,} more" if omitted_count > 0 else listing


def escape_control_characters(text: str) -> str:
    """Return `text` with control characters as backslash escapes, which a terminal ignores."""
    return _CONTROL_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_formula(text: str) -> str:
    """Return `text`, prefixed with an apostrophe if a spreadsheet would evaluate it."""
    return f"'{text}" if _FORMULA_PATTERN.match(text) else text


def unescape_formula(cell: str) -> str:
    """Return `cell` without the apostrophe that `escape_formula` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA_PATTERN.match(cell) else cell
