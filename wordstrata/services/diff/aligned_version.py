"""A version, indexed by the words that it shares with the other version of a diff."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array, find_row_indices
from wordstrata.core.edge_list import EdgeList
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.evaluation.edge_changes import reindex_edges
from wordstrata.evaluation.neighbour_change import (
    Neighbourhoods,
    reindex_targets,
    search_neighbours,
)
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
lazy from wordstrata.embedding.neighbours.cpu_search import search_rows

# NumPy compares this many pairs of words in about the time that the search kernel takes to load.
_MIN_KERNEL_PAIR_COUNT = 1 << 26


@dataclass(frozen=True, eq=False)
class AlignedVersion:
    """A version whose word indices are those of a list of shared words.

    Attributes
    ----------
    reader
        The reader of the version.
    row_indices
        The version's row of each shared word.
    """

    reader: VersionReader
    row_indices: Int64Array

    @classmethod
    def from_reader(cls, reader: VersionReader, shared_words: list[str]) -> Self:
        """Align the version of `reader` with `shared_words`, without reading the database."""
        return cls(reader, find_row_indices(reader.words, shared_words))

    @property
    def version(self) -> Version:
        """The version's metadata."""
        return self.reader.version

    @property
    def communities(self) -> Int64Array:
        """The community of each shared word."""
        return self.reader.communities[self.row_indices]

    @property
    def inferred(self) -> BoolArray:
        """Whether each shared word's vector was inferred."""
        return self.reader.inferred[self.row_indices]

    @property
    def neighbour_count(self) -> int:
        """The stored edges per word, or the default if the version stores no edges."""
        return self.version.degree or DEFAULT_NEIGHBOUR_COUNT

    @cached_property
    def counts(self) -> Int64Array | None:
        """The corpus frequency of each shared word, if the version was trained on a corpus."""
        counts = self.reader.read_counts()
        return None if counts is None else counts[self.row_indices]

    @cached_property
    def stored_neighbours(self) -> Int64Array:
        """The stored neighbours of each shared word, read from the database on first access.

        The shape is (shared words, degree). A neighbour that is not a shared word is -1.
        """
        return self._read_stored_neighbours(ranked=True)

    @cached_property
    def edge_list(self) -> EdgeList:
        """All stored edges, between the rows of `reader`, which are read on first access."""
        return self.reader.read_edge_list()

    @cached_property
    def shared_edges(self) -> EdgeList:
        """The stored edges between shared words."""
        return reindex_edges(self.edge_list, self.row_indices, len(self.reader.words))

    def count_outgoing_edges(self, words: list[str]) -> int:
        """Return the number of edges from `words`, which need not be shared."""
        if not self.version.has_given_edges:
            return self.neighbour_count * len(words)
        row_indices = find_row_indices(self.reader.words, words)
        return int(np.isin(self.edge_list.sources, row_indices).sum())

    def read_shared_edges(self, query_indices: Int64Array) -> EdgeList:
        """Return the given edges, or else those from `query_indices` to their nearest words."""
        if self.version.has_given_edges:
            return self.shared_edges
        k = max(0, min(self.neighbour_count, len(self.row_indices) - 1))
        return self.read_neighbourhoods(query_indices, k).to_edge_list()

    def read_neighbourhoods(self, query_indices: Int64Array, k: int) -> Neighbourhoods:
        """Read the vectors, and find the nearest shared words of some shared words.

        Parameters
        ----------
        query_indices
            The shared words whose neighbours are needed.
        k
            The number of neighbours per word.

        Returns
        -------
        Neighbourhoods
            The neighbours, from the stored edges where those suffice and otherwise by search.
            An approximate version's may be unordered: `compare_neighbourhoods` ranks them.
        """
        vectors = self.reader.read_vectors(self.row_indices)
        if self.version.recall is not None and self.version.degree == k:
            stored_neighbours = self._read_stored_neighbours(ranked=False)
        else:
            stored_neighbours = self.stored_neighbours
        return Neighbourhoods.from_vectors(
            vectors, stored_neighbours, query_indices, k, _search_rows
        )

    def _read_stored_neighbours(self, *, ranked: bool) -> Int64Array:
        if not self.version.degree:
            return np.empty((len(self.row_indices), 0), np.int64)
        return reindex_targets(self.reader.read_targets(ranked=ranked), self.row_indices)


def _search_rows(unit_vectors: Float32Array, query_indices: Int64Array, k: int) -> Int64Array:
    """Implement `NeighbourSearch`, with the compiled kernel if the search is large."""
    if len(query_indices) * len(unit_vectors) < _MIN_KERNEL_PAIR_COUNT:
        return search_neighbours(unit_vectors, query_indices, k)
    return search_rows(unit_vectors, k, query_indices, exact=True)[1]
