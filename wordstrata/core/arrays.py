"""NumPy array types, and row operations that several layers use."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Float32Array = NDArray[np.float32]
type Float64Array = NDArray[np.float64]
type Int64Array = NDArray[np.int64]
type BoolArray = NDArray[np.bool_]

_MIN_NORM = 1e-30
_CACHE_LINE_BYTES = 64


def allocate_aligned(shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that start at a cache line, so that SIMD loads do not straddle two."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + _CACHE_LINE_BYTES, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(dtype).reshape(shape)


def normalize_rows[T: np.floating](vectors: NDArray[T]) -> NDArray[T]:
    """Scale each row to unit Euclidean norm.

    Parameters
    ----------
    vectors
        Shape (row_count, dimensions). Not modified.

    Returns
    -------
    ndarray
        An array of the same shape and dtype, in which a zero row is still zero.
    """
    norms = np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), _MIN_NORM)
    unit_vectors = allocate_aligned(vectors.shape, norms.dtype)
    np.divide(vectors, norms[:, None], out=unit_vectors)
    return unit_vectors


def standardise_rows[T: np.floating](vectors: NDArray[T]) -> NDArray[T]:
    """Return the rows of `vectors` normalised, centred on their mean, and normalised again."""
    unit_vectors = normalize_rows(vectors)
    centred: NDArray[T] = unit_vectors - unit_vectors.mean(0)
    return normalize_rows(centred)


def find_row_indices(vocabulary: Sequence[str], words: Sequence[str]) -> Int64Array:
    """Look words up in a vocabulary by exact spelling.

    Parameters
    ----------
    vocabulary
        Distinct words, one for each row of a matrix.
    words
        The words to look up.

    Returns
    -------
    ndarray
        The index of each word in `vocabulary`, or -1 where it is absent.
    """
    if vocabulary is words or vocabulary == words:
        return np.arange(len(words))
    index_by_word = {word: index for index, word in enumerate(vocabulary)}
    return np.array([index_by_word.get(word, -1) for word in words], np.int64)
