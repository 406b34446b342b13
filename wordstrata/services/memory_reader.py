"""Serve arrays through the interface of a stored version, without importing the Neo4j driver."""

from collections.abc import Callable
from functools import cache, partial
from typing import Self, override

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import Edges, Edits, Graph, Modality
from wordstrata.core.user_weights import UserWeights
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.versions import Version
lazy from wordstrata.core.communities import summarise_communities
lazy from wordstrata.embedding.graph_builder import build_stored_edges, compute_stored_degree
lazy from wordstrata.graphstore.version_writer import build_version


class MemoryReader(VerifyingReader):
    """A reader of a modality that is not stored. It has the members that training and a diff use.

    Parameters
    ----------
    version
        The metadata that the modality would be stored with.
    modality
        The content. Only the reader of a `Graph` has communities, which a diff needs.
    get_edges
        Returns the edges to each word's nearest neighbours.
    """

    def __init__(
        self, version: Version, modality: Modality, get_edges: Callable[[], Edges]
    ) -> None:
        self.version, self.words = version, modality.words
        self.isolated_words = modality.find_isolated_words()
        self._modality, self._get_edges = modality, get_edges
        self._graph = modality if isinstance(modality, Graph) else None
        if self._graph:
            self.communities, self.inferred = self._graph.communities, self._graph.inferred

    @classmethod
    def from_graph(cls, version: Version, graph: Graph) -> Self:
        """Return a reader that serves `graph` in place of the stored `version`."""
        version = build_version(version.id, version.run, version.graph, version.iteration, graph)
        return cls(version, graph, lambda: graph.edges)

    @classmethod
    def from_input(cls, name: str, modality: Modality, device: str) -> Self:
        """Return a reader of what `ingest` would store, which finds its edges only on demand."""
        word_count, dimensions = modality.vectors.shape
        given_edges = modality.given_edges
        version = Version(
            id=0,
            ref=name,
            run=INPUT_RUN,
            graph=name,
            iteration=0,
            word_count=word_count,
            edge_count=len(given_edges or ()) + word_count * compute_stored_degree(modality),
            dimensions=dimensions,
            hash="",
            edit_count=0,
            recall=None,  # The search for stored edges is always exact.
            has_given_edges=given_edges is not None,
        )
        return cls(version, modality, cache(partial(build_stored_edges, modality, device)))

    @override
    def read_vectors(self, row_indices: Int64Array | None = None) -> Float32Array:
        vectors = self._modality.vectors
        if row_indices is None or np.array_equal(row_indices, np.arange(len(vectors))):
            return vectors
        return vectors[row_indices]

    @override
    def read_edges(self) -> Edges:
        return self._get_edges()

    @override
    def read_targets(self, *, ranked: bool = True) -> Int64Array:
        return self._get_edges().targets

    @override
    def read_given_edges(self) -> EdgeList | None:
        return self._modality.given_edges

    @override
    def read_edits(self) -> Edits:
        return self._graph.edits if self._graph else {}

    @override
    def read_user_weights(self) -> UserWeights:
        return self._graph.user_weights if self._graph else {}

    @override
    def read_counts(self) -> Int64Array | None:
        return self._graph.counts if self._graph else None

    @override
    def read_community_labels(self) -> dict[int, str]:
        summaries = summarise_communities(self.words, self._modality.vectors, self.communities)
        return {summary.id: summary.label for summary in summaries}
