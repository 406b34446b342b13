"""The words of a version, and their positions on the layout of an anchor version."""

from dataclasses import dataclass
from functools import cached_property
from typing import override

import numpy as np

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.explorer.map_cache import cache_across_requests
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import read_community_centres
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.graphstore.word_values import read_typicalities
from wordstrata.rendering.graph_layout import (
    MAX_NEIGHBOUR_COUNT,
    compute_force_layout,
    normalize_layout,
    project_to_plane,
    transfer_layout,
)
lazy from wordstrata.embedding.graph_builder import build_input_edges

MAX_MAP_WORDS = 250_000


class _CachingReader(VersionReader):
    """A reader whose edges and vectors serve both the layout and the movement between steps."""

    @override
    def read_targets(self, *, ranked: bool = True) -> Int64Array:
        return self._ranked_targets if ranked else np.sort(self._ranked_targets)

    @override
    def read_vectors(self, row_indices: Int64Array | None = None) -> Float32Array:
        vectors = _read_all_vectors(self)
        return vectors.copy() if row_indices is None else vectors[row_indices]

    @cached_property
    def _ranked_targets(self) -> Int64Array:
        return super().read_targets()


@dataclass(frozen=True, eq=False)
class MapGraph:
    """The content of a version that a map needs. Its rows are those of `reader.words`.

    Attributes
    ----------
    reader
        The version's reader.
    targets
        The rows of each word's nearest neighbours, shape (word_count, degree).
    typicalities
        Each word's cosine with the centre of its community.
    ranked_rows
        All rows: the most typical word of each community, then the second of each, and so on.
    """

    reader: VersionReader
    targets: Int64Array
    typicalities: Float64Array
    ranked_rows: Int64Array


@cache_across_requests(16)
def read_map_graph(database: Database, version: Version) -> MapGraph:
    """Read a version for a map.

    Parameters
    ----------
    database
        The store.
    version
        The version. If it stores no nearest neighbours, they are computed from its vectors.

    Returns
    -------
    MapGraph
        The content, which is cached.

    Raises
    ------
    InputError
        If `version` has more than `MAX_MAP_WORDS` words.
    """
    if version.word_count > MAX_MAP_WORDS:
        raise InputError(
            f"A map has at most {MAX_MAP_WORDS:,} words, and {version.ref} has "
            f"{version.word_count:,}. Ingest or train a part of them with `words` (--words)."
        )
    reader = _CachingReader.open(database, version)
    if version.degree:
        targets = reader.read_targets()[:, :MAX_NEIGHBOUR_COUNT]
    elif version.word_count > 1:
        targets = build_input_edges(reader.read_vectors(), "auto").targets
    else:
        targets = np.zeros((1, 1), np.int64)
    typicality_by_word = read_typicalities(database, version)
    typicalities = np.array([typicality_by_word.get(word, np.nan) for word in reader.words])
    return MapGraph(reader, targets, typicalities, _rank_rows(reader.communities, typicalities))


@cache_across_requests(16)
def compute_positions(database: Database, version: Version, anchor: Version) -> Float32Array:
    """Position the words of a version on the layout of another.

    Parameters
    ----------
    database
        The store.
    version, anchor
        The version whose words are positioned, and the one that has the layout.

    Returns
    -------
    Float32Array
        Shape (2, word_count), in the units of `normalize_layout`. NaN for a word if `anchor` has
        neither it nor any of its neighbours. The array is cached, and must not be modified.

    Raises
    ------
    InputError
        As `read_map_graph` does.
    """
    graph, anchor_graph = read_map_graph(database, version), read_map_graph(database, anchor)
    anchor_rows = find_row_indices(anchor_graph.reader.words, graph.reader.words)
    anchor_positions = _compute_layout(database, anchor)
    positions = transfer_layout(anchor_positions, anchor_graph.targets, anchor_rows, graph.targets)
    return positions.astype(np.float32)


@cache_across_requests(2)  # The two versions of a movement. Consecutive steps have one in common.
def _read_all_vectors(reader: VersionReader) -> Float32Array:
    return VersionReader.read_vectors(reader)


@cache_across_requests(8)
def _compute_layout(database: Database, version: Version) -> Float32Array:
    graph = read_map_graph(database, version)
    centre_by_community = read_community_centres(database, version.ref)
    centre_positions = project_to_plane(np.array(list(centre_by_community.values()), np.float32))
    centre_indices = np.searchsorted(list(centre_by_community), graph.reader.communities)
    return normalize_layout(compute_force_layout(graph.targets, centre_positions[centre_indices]))


def _rank_rows(communities: Int64Array, typicalities: Float64Array) -> Int64Array:
    """Sort the rows by their rank in their community, and then by descending community size."""
    rows = np.lexsort((-typicalities, communities))
    sorted_communities = communities[rows]
    ranks = np.arange(len(rows)) - np.searchsorted(sorted_communities, sorted_communities)
    return rows[np.lexsort((-np.bincount(communities)[sorted_communities], ranks))]
