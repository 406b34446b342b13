"""Support for code that runs on both NumPy arrays and torch tensors.

With arrays, such code does not import torch, which takes longer than most graphs do to build.
"""

from __future__ import annotations

__lazy_modules__ = ["torch", "wordstrata.embedding.linalg"]

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from wordstrata.core.arrays import normalize_rows
from wordstrata.embedding.linalg import normalize_rows as normalize_tensor_rows

type Array = Any
"""A NumPy array, or a torch tensor on any device. A function returns the kind that it receives."""


def get_namespace(array: Array) -> Any:
    """Return the module whose functions accept `array`: `numpy` or `torch`."""
    return np if isinstance(array, np.ndarray) else torch


def convert_like(values: NDArray[Any], template: Array) -> Array:
    """Return `values` as the same kind of array as `template`, on its device."""
    return get_namespace(template).asarray(values, device=template.device)


def take_columns(matrix: Array, columns: Array) -> Array:
    """Return `matrix[i, columns[i, j]]` for every i and j."""
    if isinstance(matrix, np.ndarray):
        return np.take_along_axis(matrix, columns, 1)
    return matrix.gather(1, columns)


def compute_row_norms(matrix: Array) -> Array:
    """Return the Euclidean norm of each row, shape (row_count, 1)."""
    if isinstance(matrix, np.ndarray):
        return np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return matrix.norm(dim=1, keepdim=True)


def scale_to_unit_norm(matrix: Array) -> Array:
    """Return `matrix` with each row divided by its norm. A zero row stays zero."""
    return (normalize_rows if isinstance(matrix, np.ndarray) else normalize_tensor_rows)(matrix)
