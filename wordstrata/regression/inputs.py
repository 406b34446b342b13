"""The predictors of a set of words, and their scaling and division into blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Float64Array, Int64Array

_MAX_BLOCK_ROWS = 2_048
_MAX_BLOCK_VALUES = 2_000_000
_MAX_SCALE_VARIATION = 0.3
_MIN_RELATIVE_DEVIATION = 1e-6


@dataclass(frozen=True, eq=False)
class Predictors:
    """The vectors of some words in several modalities.

    Attributes
    ----------
    matrices
        For each modality, shape (word_count, dimensions). A word that lacks it has a zero row.
    """

    matrices: list[Float32Array]

    def __len__(self) -> int:
        return len(self.matrices[0])

    @property
    def dimensions(self) -> int:
        """The number of columns of all modalities."""
        return sum(matrix.shape[1] for matrix in self.matrices)

    def select_rows(self, rows: Int64Array | BoolArray | slice) -> Predictors:
        """Return the predictors of the words at `rows`."""
        return Predictors([matrix[rows] for matrix in self.matrices])

    def compute_presence(self) -> BoolArray:
        """Return whether each word has each modality, shape (word_count, modality_count)."""
        return np.column_stack([matrix.any(axis=1) for matrix in self.matrices])


def centre_rows(matrix: Float32Array, mean: Float32Array) -> Float32Array:
    """Subtract `mean` from the non-zero rows of `matrix`. A missing word's row stays zero."""
    centred = matrix - mean
    centred[~matrix.any(axis=1)] = 0
    return centred


def compute_column_moments(matrix: Float32Array) -> tuple[Float32Array, Float64Array]:
    """Return each column's mean and deviation over the non-zero rows, 0 for a constant one."""
    vectors = matrix[matrix.any(axis=1)]
    row_count = max(len(vectors), 1)
    mean = (vectors.sum(axis=0, dtype=np.float64) / row_count).astype(np.float32)
    vectors -= mean
    deviations = np.sqrt(np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64) / row_count)
    return mean, np.where(deviations > _MIN_RELATIVE_DEVIATION * np.abs(mean), deviations, 0)


def iter_column_scales(deviations: Float64Array) -> Iterator[Float32Array]:
    """Yield factors that give centred columns with these `deviations` a total variance of 1.

    The first is uniform. If the columns differ in scale, a second standardises them.
    """
    is_varying = deviations > 0
    yield (is_varying / (np.linalg.norm(deviations) or 1)).astype(np.float32)
    varying = deviations[is_varying]
    if len(varying) and varying.std() > _MAX_SCALE_VARIATION * varying.mean():
        scale = is_varying / np.where(is_varying, deviations, 1) / np.sqrt(len(varying))
        yield scale.astype(np.float32)


def get_block_size(column_count: int) -> int:
    """Return the number of rows of `column_count` values that are processed at once."""
    return max(1, min(_MAX_BLOCK_ROWS, _MAX_BLOCK_VALUES // column_count))


def iter_blocks(row_count: int, column_count: int = 1) -> Iterator[slice]:
    """Yield consecutive slices of `row_count` rows, each of `get_block_size(column_count)`."""
    block_size = get_block_size(column_count)
    for start in range(0, row_count, block_size):
        yield slice(start, min(start + block_size, row_count))
