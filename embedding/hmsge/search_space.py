"""The HM-SGE settings that `tune` varies, and the random perturbation between its trials."""

from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from wordstrata.embedding.hmsge.settings import HMSGE

# Inclusive bounds. A range with a positive minimum is searched on a logarithmic scale.
_SEARCH_RANGES = {
    "dimensions": (16, 160),
    "rate": (0.002, 0.04),
    "whitening": (0, 0.9),
    "smoothing": (0, 0.9),
    "balance": (0, 2.0),
    "modality.alpha": (0.1, 0.9),
    "modality.beta": (0.05, 3.0),
    "modality.mu": (0.6, 1.0),
    "modality.edge_term": (0.005, 0.15),
    "joint.alpha": (0.05, 0.9),
    "joint.mu": (0.6, 1.0),
    "joint.edge_term": (0.005, 0.15),
}
_PERTURBED_SETTING_COUNT = 3
_PERTURBATION_STD = 0.25  # As a fraction of the range.


def perturb_settings(method: HMSGE, rng: np.random.Generator) -> HMSGE:
    """Add Gaussian noise to three randomly selected settings.

    Parameters
    ----------
    method
        The settings to start from.
    rng
        The generator for the selection and the noise.

    Returns
    -------
    HMSGE
        A copy in which the new values are clipped to their search ranges, and rounded to integers
        or to two significant digits.
    """
    for path in rng.choice(list(_SEARCH_RANGES), _PERTURBED_SETTING_COUNT, replace=False).tolist():
        minimum, maximum = _SEARCH_RANGES[path]
        value, noise = attrgetter(path)(method), _PERTURBATION_STD * rng.normal()
        perturbed = value * (maximum / minimum) ** noise if minimum else value + maximum * noise
        clipped = np.clip(perturbed, minimum, maximum)
        rounded = round(clipped) if isinstance(value, int) else float(f"{clipped:.2g}")
        method = apply_changes(method, {path: rounded})
    return method


def apply_changes(method: HMSGE, changes: Mapping[str, Any]) -> HMSGE:
    """Replace settings by attribute path.

    Parameters
    ----------
    method
        The settings to start from.
    changes
        The new values, by field name or by a nested path such as "joint.mu".

    Returns
    -------
    HMSGE
        A copy in which the changed fields are explicit.
    """
    for path, value in changes.items():
        parent_name, _, field_name = path.rpartition(".")
        replacement = {field_name: value}
        if parent_name:
            replacement = {parent_name: replace(getattr(method, parent_name), **replacement)}
        method = replace(method, **replacement)
    return method


def get_changed_settings(method: HMSGE) -> dict[str, float]:
    """Return the searched settings of `method` that differ from the defaults, by attribute path."""
    defaults = HMSGE()
    values = {path: attrgetter(path)(method) for path in _SEARCH_RANGES}
    return {path: value for path, value in values.items() if value != attrgetter(path)(defaults)}
