"""Convert a square, triangular or condensed array, or an embedding, to pairs' distances."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Float64Array, normalize_rows
from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.labelled_array import (
    MAX_MATRIX_WORDS,
    count_condensed_words,
    create_matrix_size_error,
)

MIN_PAIR_COUNT = 3

_SYMMETRY_TOLERANCE = 1e-4  # A fraction of the values' range, which allows for rounding.
_COSINE_DECIMALS = 12  # The order of summation must not break a tie.
_EMBEDDING_ADVICE = "ingest it, and pass its reference, such as input/NAME"


def is_embedding(source: str, values: NDArray[Any], word_count: int | None) -> bool:
    """Decide from its shape whether an array has one vector per word, or holds distances.

    Parameters
    ----------
    source
        The source, as error messages show it.
    values
        A square matrix, the n(n-1)/2 values above its diagonal, one such vector per subject, or an
        embedding. It has no axis of length 1.
    word_count
        The number of words, or None if it is not known.

    Returns
    -------
    bool
        Whether each row of `values` is a word's vector.

    Raises
    ------
    InputError
        If a value is infinite, or the shape has no reading or several.
    """
    if np.isinf(values).any():
        raise InputError(
            f"{source} has an infinite value. Use NaN or an empty cell for a missing one."
        )
    if values.ndim == 1 and count_condensed_words(values.size):
        return False
    if values.ndim != 2:
        raise InputError(
            f"{source} contains an array of shape {values.shape}. It must be a square matrix, the "
            "n(n-1)/2 values above its diagonal, row by row, or a stack of either."
        )
    if values.shape[0] == values.shape[1]:
        return False
    if word_count is None:
        raise create_missing_words_error(source)
    pair_count = word_count * (word_count - 1) // 2
    if pair_count in values.shape and word_count != len(values):
        return False
    _validate_embedding(source, values, word_count, pair_count)
    return True


def iter_condensed_matrices(
    source: str, values: NDArray[Any], word_count: int | None
) -> Iterator[Float64Array]:
    """Validate the matrices of an array, and yield the values above the diagonal of each.

    Parameters
    ----------
    source, values, word_count
        As for `is_embedding`. An embedding gives its cosine distances.

    Yields
    ------
    ndarray
        The n(n-1)/2 values of a matrix, row by row, with NaN for a missing pair.

    Raises
    ------
    InputError
        As `is_embedding` does, or if a matrix is too large or asymmetric, or contains similarities.
    """
    has_vectors = is_embedding(source, values, word_count)
    if has_vectors or values.shape == (len(values),) * 2:
        if len(values) > MAX_MATRIX_WORDS:
            raise create_matrix_size_error(source)
        matrix = compute_cosine_distances(values) if has_vectors else values
        yield _condense_square(source, np.asarray(matrix, np.float64))
        return
    is_transposed = values.ndim == 2 and count_condensed_words(values.shape[1]) != word_count
    for vector in np.atleast_2d(values.T if is_transposed else values):
        if len(vector) > MAX_MATRIX_WORDS * (MAX_MATRIX_WORDS - 1) // 2:
            raise create_matrix_size_error(source)
        yield np.asarray(vector, np.float64)


def is_correlatable(values: Float64Array) -> bool:
    """Return whether `values` has at least `MIN_PAIR_COUNT` numbers, which are not all equal."""
    pair_count = len(values) - np.count_nonzero(np.isnan(values))
    return bool(pair_count >= MIN_PAIR_COUNT and np.nanmin(values) < np.nanmax(values))


def compute_cosine_distances(vectors: NDArray[Any]) -> Float64Array:
    """Return the square matrix of distances between the rows, with NaN for a zero vector."""
    unit_vectors = normalize_rows(vectors.astype(np.float64))
    unit_vectors[~unit_vectors.any(1)] = np.nan
    distances: Float64Array = 1 - (unit_vectors @ unit_vectors.T).round(_COSINE_DECIMALS)
    np.fill_diagonal(distances, 0)
    return distances


def expand_condensed(values: Float64Array, word_count: int) -> Float64Array:
    """Return the symmetric matrix with `values` above its diagonal, and NaN on it."""
    matrix, is_upper = np.full((word_count, word_count), np.nan), _create_upper_mask(word_count)
    matrix[is_upper] = matrix.T[is_upper] = values
    return matrix


def create_missing_words_error(source: str) -> InputError:
    """Return the error for a `source` that does not say which word each row has."""
    return InputError(
        f"{source} has no row labels, or several lists of them. List its words, in order, in "
        "`rdm_words` (--rdm-words)."
    )


def _condense_square(source: str, matrix: Float64Array) -> Float64Array:
    """Validate a square matrix, in which one triangle may have only NaN and zeros."""
    upper_values, lower_values = _split_triangles(matrix)
    values = np.where(np.isnan(upper_values), lower_values, upper_values)
    if not is_correlatable(values):
        return values
    min_value = np.nanmin(values)
    tolerance = _SYMMETRY_TOLERANCE * (np.nanmax(values) - min_value)
    if len(asymmetric_indices := np.flatnonzero(np.abs(upper_values - lower_values) > tolerance)):
        index = asymmetric_indices[0]
        rows, columns = np.triu_indices(len(matrix), 1)
        advice = "If it contains distances in both directions, average it with its transpose."
        if np.ptp(np.nan_to_num(matrix.diagonal())) > tolerance:
            advice = (
                f"Its diagonal is not constant either. If it is an embedding, {_EMBEDDING_ADVICE}."
            )
        raise InputError(
            f"{source} is not symmetric: row {rows[index] + 1:,}, column {columns[index] + 1:,} is "
            f"{upper_values[index]:g}, but the transposed entry is {lower_values[index]:g}. "
            + advice
        )
    diagonal = matrix.diagonal()
    is_in_range = diagonal.any() and diagonal.min() >= min_value
    if is_in_range and diagonal.min() >= np.nanquantile(values, 0.99):
        raise InputError(
            f"{source} has its highest values on the diagonal, so it contains similarities. "
            "Subtract them from their maximum, and leave any cell without a value empty."
        )
    return values


def _create_upper_mask(size: int) -> BoolArray:
    return ~np.tri(size, dtype=bool)


def _split_triangles(matrix: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Return each pair's upper and lower entry. An empty triangle takes the other's values."""
    is_upper = _create_upper_mask(len(matrix))
    upper_values, lower_values = matrix[is_upper], matrix.T[is_upper]
    if not (np.abs(upper_values) > 0).any():
        return lower_values, lower_values
    return upper_values, lower_values if (np.abs(lower_values) > 0).any() else upper_values


def _validate_embedding(
    source: str, values: NDArray[Any], word_count: int, pair_count: int
) -> None:
    """Raise InputError unless the only reading of a rectangular array is one vector per word."""
    shape = f"{source} contains an array of shape {values.shape}"
    if _resembles_distances(values):
        raise InputError(
            f"{shape}, which resembles a matrix of distances with missing or extra rows or "
            "columns. It must have one row and one column for each word."
        )
    if len(values) != word_count:
        advice = " If each column is a word's vector, transpose it." * (word_count in values.shape)
        raise InputError(
            f"{shape}, which does not have one row for each of {word_count:,} words.{advice}"
        )
    if values.shape[1] == pair_count and not (values < 0).any():
        raise InputError(
            f"{shape}, so each row could be a word's vector or a subject's distances. For "
            f"subjects, stack their square matrices. For an embedding, {_EMBEDDING_ADVICE}."
        )
    if np.isnan(values).any():
        raise InputError(
            f"{shape} with missing values. A matrix of distances must be square, and an embedding "
            "must have every value."
        )


def _resembles_distances(values: NDArray[Any]) -> bool:
    """Test for a symmetric or triangular corner, or for one zero in each line of the short axis."""
    size = min(values.shape)
    if size < MIN_PAIR_COUNT:
        return False
    for corner_view in (values[:size, :size], values[-size:, -size:]):
        corner = np.nan_to_num(corner_view.astype(np.float64))
        upper_values, lower_values = _split_triangles(corner)
        tolerance = _SYMMETRY_TOLERANCE * np.ptp(upper_values)
        if (
            not np.ptp(corner.diagonal())
            and len(np.unique(upper_values)) > 2
            and np.allclose(upper_values, lower_values, atol=tolerance)
        ):
            return True
    zero_counts = (values == 0).sum(int(np.argmax(values.shape)))
    return bool((zero_counts == 1).all() and (values >= 0).all())
