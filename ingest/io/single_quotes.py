"""Remove the single quotation marks with which MATLAB, Weka, SQL and Python enclose words."""

import re
from collections.abc import Sequence

from wordstrata.ingest.io.number_parser import is_text

_ESCAPED_QUOTE_PATTERN = re.compile(r"\\'|''")
_DOUBLE_QUOTED_PATTERN = re.compile(r'"[^"]*"')


def has_single_quotes(lines: Sequence[str], delimiter: str = "\n") -> bool:
    """Return whether the first text cell is single-quoted in most `lines`, and in at least two.

    Words such as `'n'` occur in files without quoting, and so do quoted glosses after the words.
    By default, a line is one cell.
    """
    quoted_count = sum(_is_first_text_quoted(line, delimiter) for line in lines if "'" in line)
    return quoted_count > max(1, len(lines) / 2)


def strip_single_quotes(cell: str) -> str:
    """Return `cell` without enclosing single quotation marks, and unescape those within them."""
    if len(cell) > 1 and cell[0] == cell[-1] == "'":
        return _ESCAPED_QUOTE_PATTERN.sub("'", cell[1:-1])
    if "'" in cell and _DOUBLE_QUOTED_PATTERN.fullmatch(cell):  # Python's `repr` writes "it's".
        return cell[1:-1]
    return cell


def _is_first_text_quoted(line: str, delimiter: str) -> bool:
    for cell in map(str.strip, _DOUBLE_QUOTED_PATTERN.sub("text", line).split(delimiter)):
        if len(cell) > 2 and cell[0] == cell[-1] == "'":
            return True
        if is_text(cell):
            return False
    return False
