"""Compare a source's vectors with stored ones, up to the rounding of a file format or a model."""

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array
from wordstrata.ingest.result import ReadResult

# In float32, a model's output varies less than this with the batch, the threads or the device.
_NORM_TOLERANCE = 1e-3
# Twice the error of float16, which is rounded again when it is written as text.
_VALUE_RELATIVE_TOLERANCE = 1e-3
_VALUE_ABSOLUTE_TOLERANCE = 1e-5  # Twice the error of five decimals.
_COARSE_DECIMALS = (4, 3)
_BFLOAT16_RELATIVE_ERROR = 2**-8
_BFLOAT16_DROPPED_BITS = 0xFFFF
_COARSE_NORM_TOLERANCE = 0.014  # A cosine of 0.9999.
_BATCH_VALUE_COUNT = 1 << 20


def compare_rows(
    vectors: Float32Array, stored_vectors: Float32Array, source: ReadResult
) -> tuple[BoolArray, int]:
    """Compare a source's vectors with stored ones, row by row.

    Parameters
    ----------
    vectors, stored_vectors
        Matrices of the same shape.
    source
        The source of `vectors`.

    Returns
    -------
    is_equal : BoolArray
        Whether each pair of rows is equal: by `is_within_tolerance` if a model computed the
        source's vectors, and otherwise by `is_rounding`.
    rounded_count : int
        The number of those pairs that are not exactly equal.
    """
    is_close = is_within_tolerance if source.report.model else is_rounding
    is_equal = np.asarray((vectors == stored_vectors).all(axis=1))
    unequal_rows = np.flatnonzero(~is_equal)
    batch_size = max(1, _BATCH_VALUE_COUNT // vectors.shape[1])
    for rows in np.split(unequal_rows, range(batch_size, len(unequal_rows), batch_size)):
        is_equal[rows] = is_close(vectors[rows], stored_vectors[rows])
    return is_equal, int(is_equal[unequal_rows].sum())


def is_within_tolerance(vectors: Float32Array, stored_vectors: Float32Array) -> BoolArray:
    """Return whether each row of `vectors` is within 0.1% of the norm of `stored_vectors`' row."""
    tolerances = _NORM_TOLERANCE * np.linalg.norm(stored_vectors, axis=1)
    return np.asarray(np.linalg.norm(vectors - stored_vectors, axis=1) <= tolerances)


def is_rounding(vectors: Float32Array, stored_vectors: Float32Array) -> BoolArray:
    """Test whether rows differ only by the precision with which they were saved.

    The error of float16 or of five decimals is always tolerated. The larger error of bfloat16 or
    of three or four decimals is tolerated if one row has that precision, and most values differ.

    Parameters
    ----------
    vectors, stored_vectors
        Matrices of the same shape.

    Returns
    -------
    BoolArray
        Whether each pair of rows is within the tolerance in every value, and as a whole. Two
        integers must be equal, because they may be counts.
    """
    differences = np.abs(vectors - stored_vectors)
    are_integers = (vectors == np.rint(vectors)) & (stored_vectors == np.rint(stored_vectors))
    tolerances = _VALUE_ABSOLUTE_TOLERANCE + _VALUE_RELATIVE_TOLERANCE * np.abs(stored_vectors)
    is_close = (differences <= tolerances).all(axis=1) & is_within_tolerance(
        vectors, stored_vectors
    )
    tolerances += np.maximum(
        _compute_coarse_errors(vectors), _compute_coarse_errors(stored_vectors)
    )
    max_distances = _COARSE_NORM_TOLERANCE * np.linalg.norm(stored_vectors, axis=1)
    is_coarse = (
        (differences <= tolerances).all(axis=1)
        & (np.linalg.norm(differences, axis=1) <= max_distances)
        & (2 * np.count_nonzero(differences, axis=1) > np.count_nonzero(stored_vectors, axis=1))
    )
    return np.asarray((is_close | is_coarse) & ~(are_integers & (differences > 0)).any(axis=1))


def _compute_coarse_errors(vectors: Float32Array) -> Float32Array:
    """Return each value's largest rounding error, if its row is bfloat16 or has few decimals."""
    errors = np.zeros_like(vectors)
    for decimals in _COARSE_DECIMALS:
        is_rounded = np.isclose(vectors.round(decimals), vectors, rtol=1e-6, atol=0).all(axis=1)
        errors[is_rounded] = 0.5 * 10.0**-decimals
    is_bfloat16 = ~(vectors.view(np.uint32) & _BFLOAT16_DROPPED_BITS).any(axis=1)
    errors[is_bfloat16] += _BFLOAT16_RELATIVE_ERROR * np.abs(vectors[is_bfloat16])
    return errors
