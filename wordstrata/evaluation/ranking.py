"""The ranks of a variable, and Spearman's correlation of two with its influence values."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Float64Array
from wordstrata.core.sorting import compute_dense_ranks


@dataclass(frozen=True, eq=False)
class Ranking:
    """The order of a variable's observations. A subset is ranked without sorting again.

    Attributes
    ----------
    tie_groups
        A non-negative integer for each observation, which increases with its value.
    """

    tie_groups: NDArray[np.signedinteger]

    @classmethod
    def from_values(cls, values: Float64Array) -> Self:
        """Rank `values`, which must be finite."""
        return cls(compute_dense_ranks(values))

    @cached_property
    def centred_ranks(self) -> Float64Array:
        """Twice each average rank minus twice their mean, which is an integer."""
        return self._expand_groups(self._group_ranks)

    @cached_property
    def square_sum(self) -> float:
        """The sum of the squares of `centred_ranks`, which is 0 for a constant."""
        return float((self._group_sizes * self._group_ranks) @ self._group_ranks)

    def select_observations(self, selection: BoolArray | slice) -> Ranking:
        """Rank the observations that the mask `selection` marks, or all for `slice(None)`."""
        return self if isinstance(selection, slice) else Ranking(self.tie_groups[selection])

    def correlate_ranks(self, other: Ranking) -> float | None:
        """Return Spearman's correlation with `other`, or None if either variable is constant."""
        if not (norm_product := math.sqrt(self.square_sum * other.square_sum)):
            return None
        return min(max(float(self.centred_ranks @ other.centred_ranks) / norm_product, -1.0), 1.0)

    def compute_influences(self, other: Ranking, correlation: float) -> Float64Array:
        """Differentiate the correlation with respect to each observation's weight.

        Parameters
        ----------
        other
            The other variable.
        correlation
            The result of `correlate_ranks`.

        Returns
        -------
        ndarray
            One value for each observation. They sum to 0.
        """
        norm_product = math.sqrt(self.square_sum * other.square_sum)
        influences = self.centred_ranks * other.centred_ranks
        # An observation's weight affects its own term, and the ranks of all other observations.
        for ranking, weights in ((self, other.centred_ranks), (other, self.centred_ranks)):
            group_terms = _compute_signed_sums(np.bincount(ranking.tie_groups, weights))
            group_terms -= correlation * norm_product * ranking._group_norm_influences
            influences += ranking._expand_groups(group_terms)
        influences /= norm_product
        return influences

    def _expand_groups(self, group_values: Float64Array) -> Float64Array:
        # The indices are in range, and the default mode's bounds check doubles the time.
        return group_values.take(self.tie_groups, mode="wrap")

    @cached_property
    def _group_sizes(self) -> Float64Array:
        return np.bincount(self.tie_groups).astype(np.float64)

    @cached_property
    def _group_ranks(self) -> Float64Array:
        return _compute_signed_sums(-self._group_sizes)

    @cached_property
    def _group_norm_influences(self) -> Float64Array:
        """The derivative of the logarithm of the norm of `centred_ranks`, for each tie group."""
        return (len(self.tie_groups) ** 2 - self._group_sizes**2) / (2 * self.square_sum)


def _compute_signed_sums(group_sums: Float64Array) -> Float64Array:
    """Return, for each tie group, the sum over the higher groups minus that over the lower."""
    signed_sums: Float64Array = group_sums.cumsum()
    total = signed_sums[-1]
    signed_sums *= -2
    signed_sums += group_sums
    signed_sums += total
    return signed_sums
