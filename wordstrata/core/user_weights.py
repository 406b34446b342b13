"""The edge weights that a user set with `edge set`, and their use in training."""

from __future__ import annotations

__lazy_modules__ = [
    "numpy",
    "numpy.typing",
    "wordstrata.core.arrays",
    "wordstrata.core.edge_list",
    "wordstrata.core.records",
]

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import Edges


class UserWeight(NamedTuple):
    """The weight that a user set on one edge.

    Attributes
    ----------
    weight
        The edge's stored weight.
    original
        The weight that it replaced, which `edge drop` restores.
    """

    weight: float
    original: float


type UserWeights = Mapping[tuple[str, str], UserWeight]
"""The user-set weights of a version, by the source and the target of their edge."""


def hash_user_weights(user_weights: UserWeights) -> str | None:
    """Return the SHA-256 of `user_weights`, or None if there are none."""
    text = json.dumps(sorted(user_weights.items()))
    return hashlib.sha256(text.encode()).hexdigest() if user_weights else None


def find_edges(
    edges: EdgeList, words: Sequence[str], pairs: Iterable[tuple[str, str]]
) -> tuple[Int64Array, Int64Array]:
    """Find the edges that join some ordered pairs of words.

    Parameters
    ----------
    edges
        The edges to search.
    words
        The word of each row index, in any order. A word may have several rows.
    pairs
        Distinct pairs of a source and a target, which need not be in `words`.

    Returns
    -------
    edge_indices : Int64Array
        The ascending indices in `edges` of every edge that joins a pair.
    pair_indices : Int64Array
        The index in `pairs` of each of those edges.
    """
    id_by_word = {word: index for index, word in enumerate(words)}
    word_ids = np.array([id_by_word[word] for word in words], np.int64)
    edge_keys = word_ids[edges.sources] * len(words) + word_ids[edges.targets]
    pair_keys = np.array(
        [
            id_by_word[source] * len(words) + id_by_word[target]
            if source in id_by_word and target in id_by_word
            else -1
            for source, target in pairs
        ],
        np.int64,
    )
    edge_indices = np.flatnonzero(np.isin(edge_keys, pair_keys))
    order = pair_keys.argsort()
    return edge_indices, order[np.searchsorted(pair_keys, edge_keys[edge_indices], sorter=order)]


def align_original_weights(
    edges: EdgeList, words: Sequence[str], user_weights: UserWeights
) -> NDArray[np.object_] | None:
    """Return the original weight of each of `edges`, or None for one that is not user-set.

    The result is None if `user_weights`, whose pairs are in `words`, is empty.
    """
    if not user_weights:
        return None
    edge_indices, pair_indices = find_edges(edges, words, user_weights)
    originals = np.full(len(edges), None, object)
    originals[edge_indices] = np.array([item.original for item in user_weights.values()])[
        pair_indices
    ]
    return originals


def apply_user_weights(edges: Edges, words: Sequence[str], user_weights: UserWeights) -> Edges:
    """Compute the edges that training uses.

    Parameters
    ----------
    edges
        A version's stored edges, or those that were recomputed for some of its words.
    words
        The version's spelling of the word of each row of `edges`.
    user_weights
        The version's user-set weights. One whose edge is not in `edges` is skipped.

    Returns
    -------
    Edges
        A copy with those weights. The weights of each word that has one are scaled to sum to 1,
        as the methods assume, unless they are all 0.
    """
    if not user_weights:
        return edges
    edge_indices, pair_indices = find_edges(edges.to_edge_list(), words, user_weights)
    weights = edges.weights.astype(np.float64)
    values = np.array([item.weight for item in user_weights.values()])
    weights.flat[edge_indices] = values[pair_indices]
    rows = np.unique(np.unravel_index(edge_indices, weights.shape)[0])
    totals = weights[rows].sum(1, keepdims=True)
    weights[rows] /= np.where(totals > 0, totals, 1)
    return replace(edges, weights=weights.astype(np.float32))
