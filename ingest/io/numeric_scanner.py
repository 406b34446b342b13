"""A compiled scanner for lines of plain cells, which rejects any irregular input."""

from typing import Any

import numpy as np
from numba import njit

from wordstrata.core.jit import cached_njit

_NEWLINE, _TAB, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _LETTER_E = b'\n\t "+-0e'
_LOWER_CASE_BIT = 32
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(100)])
_MANTISSA_LIMIT = 10**17  # Below this, one more digit still fits in 64 bits.
_MAX_EXACT_MANTISSA, _MAX_EXACT_EXPONENT = 2**53, 22  # Exactly representable in float64.
_RELATIVE_ERROR_BOUND = 1e-15
_DIGEST_MASK = 2**32 - 1


@cached_njit(nogil=True)
def scan_lines(
    data: Any,
    delimiter: int,
    decimal_mark: int,
    output_columns: Any,
    numbers: Any,
    text_buffer: Any,
) -> tuple[int, int]:
    """Split lines into numbers and text cells.

    Parameters
    ----------
    data
        UTF-8 bytes, as a uint8 array that ends in a newline.
    delimiter
        The byte between cells. A space denotes a vector file, which has no quoting.
    decimal_mark
        The byte before a number's fraction.
    output_columns
        For each column, its index in a row of `numbers`, or -1 for a text column.
    numbers
        The output for numeric cells, of shape (line_count, numeric_column_count).
    text_buffer
        The uint8 output for text cells, each of which is followed by a newline.

    Returns
    -------
    line_count, text_size : int
        The number of lines and of bytes in `text_buffer`, or (0, 0) if any line is not plain.
    """
    offset = row = text_size = 0
    while offset < len(data):
        for column in range(len(output_columns)):
            if output_columns[column] < 0:
                offset, text_size = _scan_text(data, offset, delimiter, text_buffer, text_size)
            else:
                offset, numbers[row, output_columns[column]] = _scan_number(
                    data, offset, decimal_mark
                )
            if offset < 0:
                return 0, 0
            is_last_column = column == len(output_columns) - 1
            while is_last_column and delimiter == _SPACE and data[offset] == _SPACE:
                offset += 1
            if data[offset] != (_NEWLINE if is_last_column else delimiter):
                return 0, 0
            offset += 1
        row += 1
    return row, text_size


@cached_njit(nogil=True)
def deduplicate_cells(text: Any, cell_indices: Any, hash_table: Any) -> int:
    """Remove most repeated cells, so that the rows of a long table can share their strings.

    Parameters
    ----------
    text
        The text cells that `scan_lines` wrote. The retained ones are moved to its start.
    cell_indices
        The output for each cell's index among the retained ones.
    hash_table
        Integers of shape (a power of 2, 2), all -1: for each hash, the offset and the index of the
        latest cell that has it.

    Returns
    -------
    int
        The number of bytes of the retained cells.
    """
    offset = text_size = retained_count = 0
    for cell in range(len(cell_indices)):
        start, digest = text_size, 0
        while text_size == start or text[text_size - 1] != _NEWLINE:
            text[text_size], digest = text[offset], (33 * digest + text[offset]) & _DIGEST_MASK
            offset, text_size = offset + 1, text_size + 1
        slot = digest & (len(hash_table) - 1)
        match_start, match_size = hash_table[slot, 0], 0
        while (
            match_start >= 0
            and start + match_size < text_size
            and text[match_start + match_size] == text[start + match_size]
        ):
            match_size += 1
        if start + match_size == text_size:
            text_size = start
        else:
            hash_table[slot, 0], hash_table[slot, 1] = start, retained_count
            retained_count += 1
        cell_indices[cell] = hash_table[slot, 1]
    return text_size


@njit(nogil=True, inline="always")
def _scan_text(
    data: Any, offset: int, delimiter: int, text_buffer: Any, text_size: int
) -> tuple[int, int]:
    """Copy a text cell. Return the offset after it, or -1, and the new `text_size`."""
    is_quoted, start = data[offset] == _QUOTE and delimiter != _SPACE, text_size
    offset += is_quoted
    while data[offset] != _NEWLINE and data[offset] != (_QUOTE if is_quoted else delimiter):
        if data[offset] == _TAB or data[offset] == 0:
            return -1, 0
        text_buffer[text_size] = data[offset]
        offset, text_size = offset + 1, text_size + 1
    is_padded = text_size > start and (
        text_buffer[start] == _SPACE or text_buffer[text_size - 1] == _SPACE
    )
    if (
        is_padded
        or (is_quoted and data[offset] != _QUOTE)
        or (text_size == start and delimiter == _SPACE)
    ):
        return -1, 0
    text_buffer[text_size] = _NEWLINE
    return offset + is_quoted, text_size + 1


@njit(nogil=True, inline="always")
def _scan_number(data: Any, offset: int, decimal_mark: int) -> tuple[int, float]:
    """Parse a numeric cell. Return the offset after it, or -1, and its value.

    The value rounds to the same float32 as the result of Python's `float` does.
    """
    is_negative = data[offset] == _MINUS
    offset += is_negative
    start, mantissa, exponent = offset, 0, 0
    while _is_digit(data[np.uint64(offset)]):
        if mantissa >= _MANTISSA_LIMIT:
            return -1, 0.0
        mantissa, offset = 10 * mantissa + (data[np.uint64(offset)] - _ZERO), offset + 1
    if data[np.uint64(offset)] == decimal_mark:
        start, offset = start + 1, offset + 1
        while _is_digit(data[np.uint64(offset)]):
            if mantissa < _MANTISSA_LIMIT:
                mantissa, exponent = 10 * mantissa + (data[np.uint64(offset)] - _ZERO), exponent - 1
            offset += 1
    if offset == start:
        return -1, 0.0
    if data[np.uint64(offset)] | _LOWER_CASE_BIT == _LETTER_E:
        sign = -1 if data[offset + 1] == _MINUS else 1
        offset += 1 + (sign < 0 or data[offset + 1] == _PLUS)
        start, explicit_exponent = offset, 0
        while _is_digit(data[offset]) and offset < start + 4:
            explicit_exponent, offset = 10 * explicit_exponent + (data[offset] - _ZERO), offset + 1
        if offset == start:
            return -1, 0.0
        exponent += sign * explicit_exponent
    if abs(exponent) >= len(_POWERS_OF_TEN):
        return -1, 0.0
    value = (
        mantissa / _POWERS_OF_TEN[-exponent]
        if exponent <= 0
        else mantissa * _POWERS_OF_TEN[exponent]
    )
    is_rounded_twice = mantissa > _MAX_EXACT_MANTISSA or abs(exponent) > _MAX_EXACT_EXPONENT
    if is_rounded_twice and (
        np.float32(value * (1 - _RELATIVE_ERROR_BOUND))
        != np.float32(value * (1 + _RELATIVE_ERROR_BOUND))
    ):
        return -1, 0.0
    return offset, value * (1 - 2 * is_negative)


@njit(nogil=True, inline="always")
def _is_digit(byte: int) -> bool:
    return bool(np.uint8(byte - _ZERO) < 10)
