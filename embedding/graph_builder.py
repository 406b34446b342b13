"""Build the similarity graph that a version stores from its vectors."""

from __future__ import annotations

__lazy_modules__ = ["torch", "wordstrata.embedding.constraints"]

import math
from dataclasses import replace

import numpy as np
import torch

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array, find_row_indices
from wordstrata.core.constants import EDGE_TEMPERATURE, MAX_WORDS_WITH_EDGES
from wordstrata.core.records import Edges, Edits, Graph, Modality
from wordstrata.embedding.base import DEFAULT_COMMUNITY_COUNT, DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.constraints import apply_edit_constraints
from wordstrata.embedding.devices import (
    TensorCache,
    download_array,
    resolve_device,
    resolve_device_type,
    upload_array,
)
from wordstrata.embedding.kmeans import find_communities
from wordstrata.embedding.namespaces import (
    Array,
    compute_row_norms,
    convert_like,
    get_namespace,
    scale_to_unit_norm,
)
from wordstrata.embedding.neighbours.search import MAX_EXACT_SEARCH_ROWS, find_all_neighbours


def build_graph(
    words: list[str],
    vectors: Array,
    rng: np.random.Generator,
    *,
    neighbour_count: int,
    edits: Edits | None = None,
    previous_communities: Array | None = None,
    community_count: int = DEFAULT_COMMUNITY_COUNT,
    duplicate_groups: Int64Array | None = None,
    mu: float = 1.0,
    inferred: BoolArray | None = None,
    counts: Int64Array | None = None,
    preserve_norms: bool = False,
    cache: TensorCache | None = None,
) -> Graph:
    """Apply the edits to vectors, then compute their communities and edges.

    Parameters
    ----------
    words
        The sorted vocabulary.
    vectors
        Shape (word_count, dimensions): unit vectors, unless `preserve_norms`. Not modified.
        With a NumPy array and no edits, torch is not imported.
    rng
        The generator for the k-means initialisation.
    neighbour_count
        The number of edges for each word.
    edits
        The constraints to apply, which the graph then carries.
    previous_communities
        The community ids of the previous version, as a warm start, of the same kind as `vectors`.
    community_count
        The maximum number of communities.
    duplicate_groups
        A group id for each word. The unedited words of a group get the same community.
    mu
        The factor on the weight of an edge between two communities.
    inferred
        Whether each word lacks a modality. By default, none does.
    counts
        The corpus frequency of each word, if there is a corpus.
    preserve_norms
        Whether `vectors` have arbitrary norms, which the graph's vectors keep.
    cache
        Retains the graph's vectors on their device.

    Returns
    -------
    Graph
        The graph, on the CPU.
    """
    edits = edits or {}
    unit_vectors = scale_to_unit_norm(vectors) if preserve_norms else vectors
    if edits:
        moved = apply_edit_constraints(torch.as_tensor(unit_vectors), words, edits, neighbour_count)
        unit_vectors = get_namespace(vectors).asarray(moved)
    communities = find_communities(unit_vectors, community_count, rng, previous_communities)
    if duplicate_groups is not None:
        communities = _tie_communities(communities, duplicate_groups, words, edits)
    # Normalising and rescaling is inexact, so it is skipped if no word has moved.
    if edits and preserve_norms:
        vectors = unit_vectors * compute_row_norms(vectors)
    graph = assemble_graph(
        words,
        unit_vectors,
        communities,
        neighbour_count=neighbour_count,
        edits=edits,
        mu=mu,
        inferred=np.zeros(len(words), bool) if inferred is None else inferred,
        stored_vectors=vectors if preserve_norms else None,
        cache=cache,
    )
    return replace(graph, counts=counts)


def _tie_communities(
    communities: Array, duplicate_groups: Int64Array, words: list[str], edits: Edits
) -> Array:
    """Move each unedited word into the community of the first unedited word of its group."""
    group_ids = duplicate_groups.copy()
    edited_indices = find_row_indices(words, [word for pair in edits for word in pair])
    group_ids[edited_indices] = -1 - edited_indices
    _, first_indices, inverse = np.unique(group_ids, return_index=True, return_inverse=True)
    return communities[convert_like(first_indices[inverse], communities)]


def assemble_graph(
    words: list[str],
    unit_vectors: Array,
    communities: Array,
    *,
    neighbour_count: int,
    edits: Edits,
    mu: float,
    inferred: BoolArray,
    stored_vectors: Array | None = None,
    cache: TensorCache | None = None,
) -> Graph:
    """Compute the edges for vectors and communities that are already final.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    communities
        The community id of each word.
    edits
        The constraints that the graph carries. They are not applied.
    words, neighbour_count, mu, inferred, cache
        See `build_graph`.
    stored_vectors
        The graph's vectors, if they are multiples of `unit_vectors` with other norms.

    Returns
    -------
    Graph
        The graph, on the CPU.
    """
    # An approximate search could miss a linked pair, so a graph with edits needs an exact search.
    edges = build_edges(unit_vectors, neighbour_count, communities, mu, exact=bool(edits))
    vectors = unit_vectors if stored_vectors is None else stored_vectors
    host_vectors = cache.download_array(vectors) if cache else download_array(vectors)
    return Graph(words, host_vectors, download_array(communities), inferred, edges, edits)


def build_edges(
    unit_vectors: Array,
    k: int,
    communities: Array | None = None,
    mu: float = 1.0,
    *,
    exact: bool = False,
) -> Edges:
    """Compute the weighted edges from each word to its nearest neighbours.

    A weight is `exp(cosine / 0.1)`, times `mu` if the edge joins two communities. Each word's
    weights are then scaled to sum to 1.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    k
        The maximum number of edges for each word.
    communities
        The community id of each word. Without them, `mu` is ignored.
    mu
        The factor on the weight of an edge between two communities.
    exact
        Whether to search exactly, even if the vocabulary is large enough for an approximate search.

    Returns
    -------
    Edges
        Arrays of shape (word_count, min(k, word_count - 1)).
    """
    if k == 0 or len(unit_vectors) == 1:
        return Edges.create_empty(len(unit_vectors))
    cosines, targets, recall = find_all_neighbours(unit_vectors, k, exact=exact)
    if communities is None or mu == 1:
        weights = compute_edge_weights(cosines)
    else:
        weights = compute_edge_weights(cosines, communities[targets] != communities[:, None], mu)
    return Edges(download_array(targets), download_array(cosines), download_array(weights), recall)


def compute_edge_weights(
    cosines: Array, crosses_communities: Array | None = None, mu: float = 1.0
) -> Array:
    """Compute the weights of some words' edges, as `build_edges` defines them.

    Parameters
    ----------
    cosines
        Shape (row_count, k), with each row in descending order.
    crosses_communities
        Whether each edge joins two communities. Without it, `mu` is ignored.
    mu
        The factor on the weight of such an edge.

    Returns
    -------
    ndarray or Tensor
        The same shape, with rows that sum to 1.
    """
    logits = (cosines - cosines[:, :1]) / EDGE_TEMPERATURE
    if crosses_communities is not None:
        logits += crosses_communities * math.log(mu)
    weights = get_namespace(logits).exp(logits)
    weights /= weights.sum(1)[:, None]
    return weights


def build_input_edges(vectors: Float32Array, device: str) -> Edges:
    """Compute the edges of an ingested modality, with uncentred cosines and `mu` of 1.

    Parameters
    ----------
    vectors
        Shape (word_count, dimensions), with any norms.
    device
        "cpu", "cuda" or "auto". "auto" uses a GPU only above `MAX_EXACT_SEARCH_ROWS` words, since
        a smaller search takes about as long as importing torch.

    Returns
    -------
    Edges
        The default number of edges for each word.

    Raises
    ------
    InputError
        If `device` is unknown or unavailable.
    """
    prefers_cpu = device == "auto" and len(vectors) <= MAX_EXACT_SEARCH_ROWS
    is_on_cpu = prefers_cpu or resolve_device_type(device) == "cpu"
    matrix = vectors if is_on_cpu else upload_array(vectors, resolve_device(device))
    return build_edges(scale_to_unit_norm(matrix), DEFAULT_NEIGHBOUR_COUNT)


def compute_stored_degree(modality: Modality) -> int:
    """Return the number of nearest neighbours that `ingest` stores for each word of `modality`."""
    if modality.given_edges is not None or len(modality.words) > MAX_WORDS_WITH_EDGES:
        return 0
    return min(DEFAULT_NEIGHBOUR_COUNT, len(modality.words) - 1)


def build_stored_edges(modality: Modality, device: str) -> Edges:
    """Compute on `device` the edges to nearest neighbours that `ingest` stores for `modality`."""
    if not compute_stored_degree(modality):
        return Edges.create_empty(len(modality.words))
    return build_input_edges(modality.vectors, device)


def build_input_graph(modality: Modality) -> Graph:
    """Compute the communities of an ingested modality, in NumPy, so that no device affects them.

    Parameters
    ----------
    modality
        The ingested words, vectors and any given edges, which the graph holds unchanged.

    Returns
    -------
    Graph
        The graph, without edits. Its edge arrays have no columns: see `build_stored_edges`.
    """
    rng = np.random.default_rng(0)
    graph = build_graph(
        modality.words, modality.vectors, rng, neighbour_count=0, preserve_norms=True
    )
    return replace(graph, given_edges=modality.given_edges)
