"""Convert torch tensors and nested lists to NumPy, without importing torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.errors import InputError


def convert_to_array(values: Any) -> NDArray[Any]:
    """Convert a tensor, or lists of numbers or tensors, or raise `InputError` if it is ragged."""
    if type(values) is np.ndarray:
        return values
    try:
        if np.ma.is_masked(values):
            return np.asarray(values.astype(float).filled(np.nan))
        return np.asarray(_detach_tensors(values))
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot convert the vectors of `source` to an array: {error}") from None


def _detach_tensors(values: Any) -> Any:
    """Copy tensors to the CPU as float64, because NumPy has no bfloat16."""
    if hasattr(values, "detach"):
        return values.detach().cpu().double().numpy()
    if isinstance(values, list | tuple) and values and not isinstance(values[0], float | int | str):
        return list(map(_detach_tensors, values))
    return values
