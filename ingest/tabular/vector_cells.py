"""Parse a cell that contains a whole vector, as `DataFrame.to_csv` writes lists and arrays."""

import re

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.ingest.io.number_parser import has_digit_groups

_NUMBERS = r"(?:[-+.,\d\seE]|nan|inf|np\.\w+\([^()]*\))*+"
_FLOAT = r"[-+]?\d*\.\d++(?:[eE][-+]?\d++)?"
_NUMBER = rf"(?:{_FLOAT}|[-+]?\d++\.?(?:[eE][-+]?\d++)?)"
_VECTOR_PATTERN = re.compile(
    rf"(?:array\(|tensor\()?\[\[?(?P<list>{_NUMBERS})\]\]?(?:(?:,\s+\w+=.*)?\))?"
    rf"|\((?P<tuple>(?=[^,]+, ){_NUMBERS})\)"
    rf"|(?P<bare>{_NUMBER}(?:,? +{_NUMBER})++|{_FLOAT}(?:,{_FLOAT})++)",
    re.DOTALL,
)
_SCALAR_TYPE_PATTERN = re.compile(r"np\.\w+\(|\)")


def is_vector_cell(cell: str) -> bool:
    """Return whether `cell` is a list, tuple, array or tensor of numbers, or has no brackets."""
    may_be_bare = (" " in cell or cell.count(".") > 1) and not has_digit_groups(cell)
    return (may_be_bare or cell.endswith(("]", ")"))) and len(split_vector_cell(cell)) > 1


def split_vector_cell(cell: str) -> list[str]:
    """Return the text of each element of the vector in `cell`, or [] if it is not a vector."""
    if not (match := _VECTOR_PATTERN.fullmatch(cell)):
        return []
    elements = match["list"] or match["tuple"] or match["bare"] or ""
    return _SCALAR_TYPE_PATTERN.sub("", elements).replace(",", " ").split()


def parse_vector_cell(cell: str, length: int, location: str) -> Float64Array:
    """Parse the vector in a cell.

    Parameters
    ----------
    cell
        The cell's text, such as `[0.5, 0.1]`, `[0.5 0.1]` or `tensor([0.5, 0.1])`.
    length
        The expected number of values.
    location
        The cell, as error messages show it.

    Returns
    -------
    ndarray of shape (length,)
        The values.

    Raises
    ------
    InputError
        If `cell` is abbreviated with an ellipsis, or does not have `length` finite numbers.
    """
    elements = split_vector_cell(cell)
    if "..." in elements:
        raise InputError(
            f"{location}: the vector is abbreviated with '...', so the file lacks most of its "
            "values. Convert each array with `tolist()` before saving, or save as Parquet."
        )
    try:
        vector = np.array(elements, np.float64)
    except ValueError:
        vector = np.empty(0)
    if len(vector) != length or not np.isfinite(vector).all():
        raise InputError(
            f"{location}: expected a vector of {length:,} finite numbers, found {cell[:40]!r}."
        )
    return vector
