"""Add edges to a stored graph, and remove words from it."""

from collections.abc import Collection

import numpy as np

from wordstrata.core.arrays import Float64Array, Int64Array, find_row_indices
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.errors import ConflictError, InputError
from wordstrata.core.records import Modality
from wordstrata.ingest.graph.diffusion import embed_graph
from wordstrata.ingest.limits import validate_edge_count, validate_word_count

_WEIGHT_TOLERANCE = 1e-6  # Relative. It allows for a weight that was saved as float32.


def merge_graphs(stored: Modality, added: Modality, *, overwrite: bool, ref: str) -> Modality:
    """Compute the union of two graphs.

    Parameters
    ----------
    stored, added
        The stored version, and the words and edges to add.
    overwrite
        Whether an added edge may change the weight of a stored one.
    ref
        The stored version's reference, for error messages.

    Returns
    -------
    Modality
        What ingesting all the words and edges at once would give. A weight that differs only by
        rounding keeps its stored value.

    Raises
    ------
    InputError
        If only one of the two has given edges, or the union exceeds a size limit.
    ConflictError
        If a stored edge has another weight in `added`, and `overwrite` is False.
    """
    if stored.given_edges is None or added.given_edges is None:
        raise InputError(
            f"Cannot add vectors to {ref}, which is a graph. To add edges, pass `graph` (--graph)."
            if stored.given_edges
            else f"Cannot add a graph to {ref}, which has vectors. Choose another `modality` "
            "(--modality)."
        )
    words = sorted({*stored.words, *added.words})
    validate_word_count(ref, len(words))
    stored_keys = _compute_pair_keys(stored.given_edges, stored.words, words)
    added_keys = _compute_pair_keys(added.given_edges, added.words, words)
    stored_weights, added_weights = stored.given_edges.weights.copy(), added.given_edges.weights
    stored_indices, added_indices = _find_changed_weights(
        stored_keys, stored_weights, added_keys, added_weights
    )
    if len(added_indices) and not overwrite:
        source, target = divmod(int(added_keys[added_indices[0]]), len(words))
        raise ConflictError(
            f"{ref} already has {len(added_indices):,} of these edges with other weights, such as "
            f"that from {words[source]!r} to {words[target]!r}. To overwrite them, pass `update` "
            "(--update) in place of `add` (--add)."
        )
    stored_weights[stored_indices] = added_weights[added_indices]
    keys, first_indices = np.unique(np.append(stored_keys, added_keys), return_index=True)
    validate_edge_count(ref, len(keys))
    sources, targets = np.divmod(keys, len(words))
    return embed_graph(
        words, sources, targets, np.append(stored_weights, added_weights)[first_indices]
    )


def contains_graph(stored: Modality, added: Modality) -> bool:
    """Return whether `stored` has every word, edge and weight of `added`, and both are graphs."""
    stored_edges, added_edges = stored.given_edges, added.given_edges
    if stored_edges is None or added_edges is None or not {*added.words} <= {*stored.words}:
        return False
    stored_keys = _compute_pair_keys(stored_edges, stored.words, stored.words)
    added_keys = _compute_pair_keys(added_edges, added.words, stored.words)
    changed_indices, _ = _find_changed_weights(
        stored_keys, stored_edges.weights, added_keys, added_edges.weights
    )
    return not len(changed_indices) and bool(np.isin(added_keys, stored_keys).all())


def remove_graph_words(stored: Modality, words: Collection[str]) -> Modality:
    """Remove words and their edges from a graph.

    Parameters
    ----------
    stored
        A modality with given edges.
    words
        The words to remove, in its spelling.

    Returns
    -------
    Modality
        The other words, including any that lose all their edges, embedded anew.

    Raises
    ------
    InputError
        If no edge would remain.
    """
    edges = stored.given_edges
    assert edges is not None
    kept_words = sorted(set(stored.words).difference(words))
    row_indices = find_row_indices(kept_words, stored.words)
    sources, targets = row_indices[edges.sources], row_indices[edges.targets]
    is_kept = (sources >= 0) & (targets >= 0)
    if not is_kept.any():
        raise InputError("`remove` (--remove) would leave the graph without an edge.")
    return embed_graph(kept_words, sources[is_kept], targets[is_kept], edges.weights[is_kept])


def _compute_pair_keys(edges: EdgeList, words: list[str], all_words: list[str]) -> Int64Array:
    """Return `source * len(all_words) + target` of each edge, with indices into `all_words`."""
    row_indices = find_row_indices(all_words, words)
    return row_indices[edges.sources] * len(all_words) + row_indices[edges.targets]


def _find_changed_weights(
    stored_keys: Int64Array,
    stored_weights: Float64Array,
    added_keys: Int64Array,
    added_weights: Float64Array,
) -> tuple[Int64Array, Int64Array]:
    """Return the stored and the added index of each shared edge whose weights differ."""
    _, stored_indices, added_indices = np.intersect1d(stored_keys, added_keys, return_indices=True)
    is_changed = ~np.isclose(
        added_weights[added_indices], stored_weights[stored_indices], _WEIGHT_TOLERANCE, 0
    )
    return stored_indices[is_changed], added_indices[is_changed]
