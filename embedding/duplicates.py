"""Find the words that no input modality distinguishes."""

from collections.abc import Iterable

import numpy as np

from wordstrata.core.arrays import BoolArray, Int64Array
from wordstrata.core.records import AlignedModality

_MIN_DUPLICATE_COSINE = 1 - 1e-6  # Allows for float32 rounding.


def find_duplicate_groups(inputs: Iterable[AlignedModality]) -> Int64Array | None:
    """Group the words that have the same modalities, and the same direction in each of them.

    Parameters
    ----------
    inputs
        The modalities of a run.

    Returns
    -------
    ndarray or None
        The group id of each word, or None if every group has one word.
    """
    inputs = list(inputs)
    duplicate_masks = [modality.edges.cosines >= _MIN_DUPLICATE_COSINE for modality in inputs]
    if any(
        modality.present.all() and not mask.any()
        for modality, mask in zip(inputs, duplicate_masks, strict=True)
    ):
        return None
    group_ids = [_label_groups(*pair) for pair in zip(inputs, duplicate_masks, strict=True)]
    groups: Int64Array = np.unique(group_ids, axis=1, return_inverse=True)[1]
    return groups if groups.max() + 1 < len(groups) else None


def _label_groups(modality: AlignedModality, is_duplicate_edge: BoolArray) -> Int64Array:
    """Return each word's component under the duplicate edges, or -1 if it lacks the modality."""
    labels = np.arange(len(modality.present))
    sources, targets = is_duplicate_edge.nonzero()[0], modality.edges.targets[is_duplicate_edge]
    # Label propagation needs few passes on near-cliques, and saves importing SciPy.
    while (labels[sources] != labels[targets]).any():
        np.minimum.at(labels, sources, labels[targets])
        np.minimum.at(labels, targets, labels[sources])
    return np.where(modality.present, labels, -1)
