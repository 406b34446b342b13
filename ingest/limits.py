"""Limits on the size of a modality and on its words."""

import re
from collections.abc import Sequence

from wordstrata.core.errors import InputError

MAX_WORDS = 1_000_000
MAX_DIMENSIONS = 20_000
MAX_EDGES = 5_000_000
"""The limit on the edges of a graph, in which an undirected edge counts twice."""
MAX_WORD_LENGTH = 1_000
MAX_CELLS = 1_000_000_000
"""The limit on words times features in a long table, whose dense matrix can dwarf its file."""
MAX_MISSING_FRACTION = 0.25
"""The limit on the fraction of a table's values that are imputed."""

_INVALID_CHARACTER_PATTERN = re.compile("[\0\r\n\ud800-\udfff]")


def validate_word_count(source_name: str, word_count: int) -> None:
    """Raise `InputError`, naming `source_name`, if `word_count` exceeds `MAX_WORDS`."""
    if word_count > MAX_WORDS:
        raise InputError(
            f"{source_name} has over {MAX_WORDS:,} words, the maximum for a modality. Select a "
            "subset with `words` (--words), or the first N with `limit` (--limit)."
        )


def validate_edge_count(source_name: str, edge_count: int) -> None:
    """Raise `InputError`, naming `source_name`, if `edge_count` exceeds `MAX_EDGES`."""
    if edge_count > MAX_EDGES:
        raise InputError(
            f"{source_name} has {edge_count:,} directed edges, and the maximum for a modality is "
            f"{MAX_EDGES:,}. Remove the weakest, or select fewer words with `words` (--words)."
        )


def validate_dimensions(source_name: str, dimensions: int, min_dimensions: int = 2) -> None:
    """Validate the length of a source's vectors.

    Parameters
    ----------
    source_name
        The source, as the error message shows it.
    dimensions
        The number of values per word.
    min_dimensions
        The inclusive lower bound.

    Raises
    ------
    InputError
        If `dimensions` is below `min_dimensions` or above `MAX_DIMENSIONS`.
    """
    if not min_dimensions <= dimensions <= MAX_DIMENSIONS:
        raise InputError(
            f"{source_name} has {dimensions:,} dimension(s). A modality requires from 2 to "
            f"{MAX_DIMENSIONS:,}."
        )


def validate_matrix_size(source_name: str, word_count: int, feature_count: int) -> None:
    """Validate the shape of the dense matrix that a long table expands to.

    Parameters
    ----------
    source_name
        The source, as the error message shows it.
    word_count, feature_count
        The numbers of rows and columns.

    Raises
    ------
    InputError
        If the shape exceeds `MAX_WORDS`, `MAX_DIMENSIONS` or `MAX_CELLS`.
    """
    validate_word_count(source_name, word_count)
    if feature_count > MAX_DIMENSIONS or word_count * feature_count > MAX_CELLS:
        raise InputError(
            f"{source_name} has at least {word_count:,} words and {feature_count:,} features. The "
            f"limits are {MAX_DIMENSIONS:,} features and {MAX_CELLS:,} words times features. "
            "Select fewer words with `words` (--words), or check `feature_column` "
            "(--feature-column)."
        )


def validate_missing_fraction(
    source_name: str, missing_count: int, cell_count: int, advice: str
) -> None:
    """Validate that few enough of a table's values are missing to impute them.

    Parameters
    ----------
    source_name
        The source, as the error message shows it.
    missing_count, cell_count
        The numbers of missing values and of all values.
    advice
        A sentence to append to the error message.

    Raises
    ------
    InputError
        If their ratio exceeds `MAX_MISSING_FRACTION`.
    """
    if missing_count > MAX_MISSING_FRACTION * cell_count:
        raise InputError(
            f"{source_name}: {missing_count:,} of {cell_count:,} values are missing, and at most "
            f"{MAX_MISSING_FRACTION:.0%} are imputed. {advice}"
        )


def validate_words(
    source_name: str, row_unit: str, row_numbers: Sequence[int], words: Sequence[str]
) -> None:
    """Validate that each word can be stored.

    Parameters
    ----------
    source_name
        The source, as the error message shows it.
    row_unit
        What `row_numbers` count, such as "line" or "row".
    row_numbers
        Each word's one-based position in the source.
    words
        The words to validate.

    Raises
    ------
    InputError
        If a word is empty, exceeds `MAX_WORD_LENGTH`, or contains NUL, a line break or a surrogate.
    """
    has_valid_lengths = all(words) and max(map(len, words), default=0) <= MAX_WORD_LENGTH
    if has_valid_lengths and not _INVALID_CHARACTER_PATTERN.search("".join(words)):
        return
    for row_number, word in zip(row_numbers, words, strict=True):
        if not 0 < len(word) <= MAX_WORD_LENGTH or _INVALID_CHARACTER_PATTERN.search(word):
            raise InputError(
                f"{source_name}, {row_unit} {row_number:,}: a word must be one line of 1 to "
                f"{MAX_WORD_LENGTH:,} characters, not {word[:40]!r}."
            )
