"""The numbers and labels that a source of a dissimilarity matrix stores, and their size limits."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from wordstrata.core.errors import InputError

MAX_MATRIX_WORDS = 3_000
MAX_VALUE_COUNT = 300_000_000
"""The size of the largest array, which is a stack of matrices or an embedding."""
MAX_CELL_COUNT = (MAX_MATRIX_WORDS + 1) ** 2
"""The size of the largest matrix with one row and one column of labels."""


class CellLimitError(InputError):
    """A table has over `MAX_CELL_COUNT` cells."""


class LabelledArray(NamedTuple):
    """One array, or a stack of them, as a source stores it.

    Attributes
    ----------
    layers
        The numeric array, or each array of a stack, with NaN for a missing value.
    words
        The labels, or an empty list if the source has none.
    values_location
        The columns or the variable that held the values.
    words_location
        The same, for the labels.
    layer_words
        The labels of each layer, if each has its own.
    averaged_count
        The number of repeated values that were merged into a mean while reading.
    notes
        A sentence for each assumption that was made.
    """

    layers: list[NDArray[Any]]
    words: list[str]
    values_location: str
    words_location: str = "the row or column headings"
    layer_words: list[list[str]] | None = None
    averaged_count: int = 0
    notes: tuple[str, ...] = ()


def create_matrix_size_error(source: str) -> InputError:
    """Return the error for a `source` whose matrix has over `MAX_MATRIX_WORDS` rows."""
    return InputError(
        f"{source} is larger than a matrix of {MAX_MATRIX_WORDS:,} words, which is the maximum."
    )


def count_condensed_words(value_count: int) -> int | None:
    """Return the n for which n(n-1)/2 equals `value_count`, or None if there is none."""
    word_count = (1 + math.isqrt(1 + 8 * value_count)) // 2
    return word_count if word_count * (word_count - 1) == 2 * value_count else None
