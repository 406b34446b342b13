"""Parse the numbers of a file that uses either decimal points or decimal commas."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError

_NUMERAL_PATTERN = re.compile(r"[-+−]?[.,]?\d[\d.,'’ \xa0\u202f]*([eE][-+]?\d+)?")
_AMBIGUOUS_MARK_PATTERN = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_DIGIT_GROUPS_PATTERN = re.compile(
    r"[-+−]?[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}(\1\d{3})*(?!\1)([.,]\d*)?"
)
# Spreadsheets translate their error values: #VALUE! is #WERT! in German, and #N/A is #NV.
_SPREADSHEET_ERROR = (
    r"#[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я0/_.]+[!?]|#N/?[ABDV]|#GETTING_DATA|#{3,}|Err:\d{3}"
)
_SPREADSHEET_ERROR_PATTERN = re.compile(_SPREADSHEET_ERROR)
_MISSING_VALUE_PATTERN = re.compile(
    rf"|NULL|None|(?i:n/?a|n\.a\.|<na>|[-+]?nan|{_SPREADSHEET_ERROR})"
)
_MISSING_NUMBER_WORDS = ("null", "none")  # Among labels, these are ordinary words.
_INFINITY_PATTERN = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def is_numeral(cell: str) -> bool:
    """Return whether `cell` is written as a number, with any decimal mark or digit grouping."""
    return _NUMERAL_PATTERN.fullmatch(cell) is not None


def has_digit_groups(cell: str) -> bool:
    """Return whether `cell` is one number with thousands separators, such as `1 234.5`."""
    return _DIGIT_GROUPS_PATTERN.fullmatch(cell) is not None


def is_missing_value(cell: str) -> bool:
    """Return whether `cell` is empty or a placeholder for a value, such as `NA` or `#DIV/0!`."""
    return _MISSING_VALUE_PATTERN.fullmatch(cell) is not None


def is_missing_number(cell: str) -> bool:
    """Return whether `cell` is a missing value, given that its column is numeric."""
    return is_missing_value(cell) or cell.lower() in _MISSING_NUMBER_WORDS


def is_spreadsheet_error(cell: str) -> bool:
    """Return whether `cell` is an error value such as `#N/A`, which is not a word either."""
    return _SPREADSHEET_ERROR_PATTERN.fullmatch(cell) is not None


def is_number_like(cell: str) -> bool:
    """Return whether `cell` is a numeral, a missing number or an infinity."""
    return is_numeral(cell) or is_missing_number(cell) or bool(_INFINITY_PATTERN.fullmatch(cell))


def is_text(cell: str) -> bool:
    """Return whether `cell` contains a letter, and cannot be a cell of a numeric column."""
    return any(map(str.isalpha, cell)) and not is_number_like(cell)


class NumberParser:
    """A parser for one file. The first unambiguous decimal mark applies to all later cells.

    Parameters
    ----------
    decimal_mark
        "." or ",", or None if it is not known yet.
    """

    def __init__(self, decimal_mark: str | None = None) -> None:
        self.decimal_mark = decimal_mark

    @classmethod
    def from_sample(cls, cells: Iterable[str], default_decimal_mark: str | None = None) -> Self:
        """Infer the decimal mark from a sample of a file.

        Parameters
        ----------
        cells
            Cells of the file's numeric columns.
        default_decimal_mark
            The mark that the file's format implies, which applies if `cells` are all ambiguous.

        Returns
        -------
        NumberParser
            A parser for the file.
        """
        return cls(_infer_decimal_mark(cells) or default_decimal_mark)

    def parse_cells(
        self,
        cells: Sequence[str],
        describe_cell: Callable[[int], str],
        *,
        allow_missing: bool = False,
    ) -> Float64Array:
        """Parse cells as finite numbers.

        Parameters
        ----------
        cells
            The stripped text of each cell.
        describe_cell
            Maps an index in `cells` to its location, for error messages.
        allow_missing
            Whether a missing value is returned as NaN. Otherwise it is an error.

        Returns
        -------
        ndarray of shape (len(cells),)
            The numbers.

        Raises
        ------
        InputError
            If a cell is not a finite number, or its decimal mark is ambiguous or inconsistent.
        """
        normalized_cells = cells
        if self.decimal_mark == ",":  # A point becomes invalid, which selects the slow path.
            normalized_cells = [cell.replace(".", "?").replace(",", ".") for cell in cells]
        try:
            numbers = np.array(normalized_cells, np.float64)
            if np.isfinite(numbers).all() and "_" not in "".join(cells):
                return numbers
        except ValueError:
            pass
        if allow_missing:
            indices = [index for index, cell in enumerate(cells) if not is_missing_number(cell)]
            numbers = np.full(len(cells), np.nan)
            numbers[indices] = self.parse_cells(
                [cells[index] for index in indices], lambda index: describe_cell(indices[index])
            )
            return numbers
        self.decimal_mark = self.decimal_mark or _infer_decimal_mark(cells)
        return np.array(
            [self._parse_cell(cell, describe_cell(index)) for index, cell in enumerate(cells)]
        )

    def _parse_cell(self, cell: str, location: str) -> float:
        if not is_numeral(cell):
            description = repr(cell[:40]) if cell else "an empty cell"
            raise InputError(f"{location}: expected a number, found {description}.")
        if self.decimal_mark is None and "," in cell:
            raise InputError(
                f"{location}: the comma in {cell!r} could mark decimals or thousands. Save the "
                "file with decimal points and no thousands separators."
            )
        decimal_mark, numeral = self.decimal_mark or ".", cell.replace("−", "-")
        if (match := _DIGIT_GROUPS_PATTERN.fullmatch(cell)) and match[1] != decimal_mark:
            numeral = numeral.replace(match[1], "")
        if ("," if decimal_mark == "." else ".") in numeral:
            raise InputError(
                f"{location}: {cell!r} does not use the file's decimal mark, {decimal_mark!r}."
            )
        try:
            number = float(numeral.replace(",", "."))
        except ValueError:
            number = np.nan
        if not np.isfinite(number):
            raise InputError(f"{location}: {cell[:40]!r} is not a finite number.")
        return number


def _infer_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first cell in which it cannot be a thousands separator."""
    for cell in cells:
        marks: list[str] = re.findall("[.,]", cell)
        if (
            marks
            and is_numeral(cell)
            and not _AMBIGUOUS_MARK_PATTERN.fullmatch(cell)
            and marks.count(marks[-1]) == 1
        ):
            return marks[-1]
    return None
