"""The edges of a graph whose words differ in degree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Float64Array, Int64Array


@dataclass(frozen=True, eq=False)
class EdgeList:
    """Directed edges in ascending order of source, with each word's edges in order of rank.

    Given edges rank by descending weight, then by descending cosine, and then by target. Every
    array has one element for each edge.

    Attributes
    ----------
    sources, targets
        The row indices of the edges' words. No pair is repeated, and no edge is a self-loop.
    cosines
        The cosine similarity of the two words' vectors.
    weights
        For given edges, the user's positive weights, which are not normalised.
    """

    sources: Int64Array
    targets: Int64Array
    cosines: Float32Array
    weights: Float64Array

    @classmethod
    def from_unranked(
        cls, sources: Int64Array, targets: Int64Array, cosines: Float32Array, weights: Float64Array
    ) -> Self:
        """Construct given edges from `sources`, `targets`, `cosines` and `weights` in any order."""
        order = np.lexsort((targets, -cosines, -weights, sources))
        return cls(sources[order], targets[order], cosines[order], weights[order])

    def __len__(self) -> int:
        return len(self.sources)

    def compute_connected_mask(self, row_indices: Int64Array) -> BoolArray:
        """Return whether each of `row_indices` is the source or the target of an edge."""
        return np.isin(row_indices, np.append(self.sources, self.targets))

    def compute_ranks(self) -> Int64Array:
        """Return the one-based rank of each edge among those of its source."""
        return np.arange(1, len(self) + 1) - np.searchsorted(self.sources, self.sources)

    def argsort_by_words(self) -> Int64Array:
        """Return the indices that sort the edges by source and then by target."""
        return (self.sources << 32 | self.targets).argsort(stable=True)
