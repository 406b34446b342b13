"""List the edge weights that a user chose, and that differ between two versions."""

from collections.abc import Collection
from typing import Any

import numpy as np

from wordstrata.core.arrays import find_row_indices
from wordstrata.core.user_weights import UserWeights
from wordstrata.evaluation.edge_changes import find_edge_positions
from wordstrata.services.diff.aligned_version import AlignedVersion
from wordstrata.services.diff.scope import DiffScope

type _Pair = tuple[str, str]
type _WeightChanges = list[dict[str, Any]]


def list_given_weight_changes(
    scope: DiffScope, before: AlignedVersion, after: AlignedVersion
) -> _WeightChanges:
    """List the edges that two ingested graphs both have, with different weights.

    Parameters
    ----------
    scope
        The words to report, one of which must be an end of the edge.
    before, after
        The compared versions.

    Returns
    -------
    list of dict
        `Diff.weights_changed`, sorted by words. It is empty unless both versions have given edges.
    """
    if not (before.version.has_given_edges and after.version.has_given_edges):
        return []
    earlier, later = before.shared_edges, after.shared_edges
    positions = find_edge_positions(later, earlier)
    is_reported = np.isin([later.sources, later.targets], scope.query_indices).any(0)
    indices = later.argsort_by_words()
    indices = indices[(is_reported & (positions >= 0))[indices]]
    indices = indices[earlier.weights[positions[indices]] != later.weights[indices]]
    return [
        _build_record((scope.shared_words[source], scope.shared_words[target]), old, new)
        for source, target, old, new in zip(
            later.sources[indices].tolist(),
            later.targets[indices].tolist(),
            earlier.weights[positions[indices]].tolist(),
            later.weights[indices].tolist(),
            strict=True,
        )
    ]


def compare_user_weights(
    scope: DiffScope,
    versions: tuple[AlignedVersion, AlignedVersion],
    user_weights: tuple[UserWeights, UserWeights],
    given_changes: _WeightChanges,
) -> dict[str, Any]:
    """Compare the weights of `edge set` in two versions.

    Parameters
    ----------
    scope
        The words to report, one of which must be an end of the edge.
    versions, user_weights
        The earlier and the later version, and their user-set weights.
    given_changes
        The result of `list_given_weight_changes`.

    Returns
    -------
    dict
        The fields `weights_added`, `weights_removed` and `weights_changed` of `Diff`. No edge is in
        more than one.
    """
    old, new = (
        {
            pair: item.weight
            for pair, item in sorted(weights.items())
            if not scope.selected_words.isdisjoint(pair)
        }
        for weights in user_weights
    )
    replaced_weights = _read_weights(versions[0], [pair for pair in new if pair not in old])
    restored_weights = _read_weights(versions[1], [pair for pair in old if pair not in new])
    changes = [
        _build_record(pair, old[pair], weight)
        for pair, weight in new.items()
        if old.get(pair, weight) != weight
    ]
    user_pairs = old.keys() | new.keys()
    changes += [change for change in given_changes if _get_pair(change) not in user_pairs]
    return {
        "weights_added": [
            _build_record(pair, weight, new[pair]) for pair, weight in replaced_weights.items()
        ],
        "weights_removed": [
            _build_record(pair, old[pair], weight) for pair, weight in restored_weights.items()
        ],
        "weights_changed": sorted(changes, key=_get_pair),
    }


def _read_weights(version: AlignedVersion, pairs: Collection[_Pair]) -> dict[_Pair, float | None]:
    """Return the stored weight of each of `pairs`, or None if `version` lacks that edge."""
    if not pairs:
        return {}
    words, edges = version.reader.words, version.edge_list
    is_candidate = np.isin(edges.sources, find_row_indices(words, [pair[0] for pair in pairs]))
    weight_by_pair = {
        (words[edges.sources[index]], words[edges.targets[index]]): float(edges.weights[index])
        for index in np.flatnonzero(is_candidate)
    }
    return {pair: weight_by_pair.get(pair) for pair in pairs}


def _build_record(pair: _Pair, before: float | None, after: float | None) -> dict[str, Any]:
    return {"word": pair[0], "word2": pair[1], "before": before, "after": after}


def _get_pair(record: dict[str, Any]) -> _Pair:
    return record["word"], record["word2"]
