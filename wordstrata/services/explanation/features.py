"""Divide a pair's cosine among its features.

Two vectors are too little work to justify importing NumPy, which takes longer than the command.
"""

import math
from collections.abc import Sequence
from heapq import nlargest

from wordstrata.results.explanation import FeatureChange, FeatureContribution

type Vector = Sequence[float]


def compute_cosine(vector: Vector, vector2: Vector) -> float:
    """Return the cosine of two vectors, or 0 if either is zero."""
    norm_product = math.hypot(*vector) * math.hypot(*vector2)
    return max(-1.0, min(math.sumprod(vector, vector2) / (norm_product or 1), 1.0))


def compute_mean_direction(vectors: Sequence[Vector]) -> list[float]:
    """Return the mean of the normalised `vectors`, scaled by their mean norm to keep its units."""
    scale = sum(math.hypot(*vector) for vector in vectors) / len(vectors) ** 2
    return [scale * sum(values) for values in zip(*map(_normalize_vector, vectors), strict=True)]


def decompose_cosine(
    names: Sequence[str], vector: Vector, vector2: Vector
) -> list[FeatureContribution]:
    """Return the contribution of each of `names` to the cosine of `vector` and `vector2`."""
    columns = zip(
        names, vector, vector2, _normalize_vector(vector), _normalize_vector(vector2), strict=True
    )
    return [
        FeatureContribution(
            feature=name,
            contribution=unit_value * unit_value2 or 0.0,  # Replaces -0.0.
            distance=(unit_value - unit_value2) ** 2 / 2,
            value=value,
            value2=value2,
        )
        for name, value, value2, unit_value, unit_value2 in columns
    ]


def select_shared_features(
    features: Sequence[FeatureContribution], k: int
) -> list[FeatureContribution]:
    """Return the `k` `features` with the greatest non-zero contributions, ties in column order."""
    candidates = (feature for feature in features if feature["contribution"])
    return nlargest(k, candidates, key=lambda feature: feature["contribution"])


def select_distinguishing_features(
    features: Sequence[FeatureContribution], k: int
) -> list[FeatureContribution]:
    """Return the `k` `features` with the greatest distances, among those with unequal values."""
    candidates = (feature for feature in features if feature["value"] != feature["value2"])
    return nlargest(k, candidates, key=lambda feature: feature["distance"])


def compare_features(
    before: Sequence[FeatureContribution], after: Sequence[FeatureContribution], k: int
) -> list[FeatureChange]:
    """Find the features whose contributions changed most.

    Parameters
    ----------
    before, after
        All the features of a pair in two versions. They are matched by name.
    k
        The maximum number of features.

    Returns
    -------
    list
        The features whose contribution or values differ, in descending order of absolute change.
    """
    old_by_name, new_by_name = (
        {feature["feature"]: feature for feature in features} for features in (before, after)
    )
    changes = []
    for name in new_by_name | old_by_name:
        old, new = old_by_name.get(name), new_by_name.get(name)
        old_figures, new_figures = _get_figures(old), _get_figures(new)
        if not all(map(math.isclose, old_figures, new_figures, strict=True)):
            changes.append(
                FeatureChange(
                    feature=name,
                    change=new_figures[0] - old_figures[0],
                    contribution_before=old_figures[0],
                    contribution_after=new_figures[0],
                    value_before=old["value"] if old else None,
                    value_after=new["value"] if new else None,
                    value2_before=old["value2"] if old else None,
                    value2_after=new["value2"] if new else None,
                )
            )
    return nlargest(k, changes, key=lambda change: abs(change["change"]))


def _get_figures(feature: FeatureContribution | None) -> tuple[float, float, float]:
    if feature is None:
        return 0.0, 0.0, 0.0
    return feature["contribution"], feature["value"], feature["value2"]


def _normalize_vector(vector: Vector) -> list[float]:
    norm = math.hypot(*vector) or 1
    return [value / norm for value in vector]
