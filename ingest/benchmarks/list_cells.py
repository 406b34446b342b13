"""Split the cells of a table of categories that list several words or several categories."""

import re
from collections import Counter
from collections.abc import Sequence

_BRACKETED_LIST_PATTERN = re.compile(r"\[.*\]|\{.*\}|c?\(['\"].*\)", re.DOTALL)
_QUOTED_ELEMENT_PATTERN = re.compile(r"(?<!\w)(['\"])(.*?)(?<!\\)\1(?!\w)")
_SEPARATOR_PATTERN = re.compile(r"[;|]")
_SEPARATOR_OR_COMMA_PATTERN = re.compile(r"[;|]|(?<!\d),|,(?!\d)")


def split_cell(cell: str, *, split_commas: bool = True) -> list[str]:
    """Return the elements of a list such as `['a', 'b']`, `a;b` or `a, b`, or else `[cell]`."""
    if _BRACKETED_LIST_PATTERN.fullmatch(cell):
        elements = [element for _, element in _QUOTED_ELEMENT_PATTERN.findall(cell)]
        return elements or split_cell(cell[1:-1].strip("[]{}()"))
    pattern = _SEPARATOR_OR_COMMA_PATTERN if split_commas else _SEPARATOR_PATTERN
    return list(filter(None, map(str.strip, pattern.split(cell)))) or [cell]


def split_memberships(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return each word of each of `pairs` with each of its categories.

    A category's name may contain a comma, so commas separate categories only in a cell of which
    an element also occurs in a different cell.
    """
    cells = {cell for _, cell in pairs}
    cell_counts = Counter(element for cell in cells for element in set(split_cell(cell)))
    categories_by_cell = {
        cell: split_cell(cell, split_commas=max(map(cell_counts.__getitem__, split_cell(cell))) > 1)
        for cell in cells
    }
    return [
        (word, category)
        for word_cell, category_cell in pairs
        for word in split_cell(word_cell)
        for category in categories_by_cell[category_cell]
    ]
