"""The stored form of a version's communities."""

from typing import Any

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.communities import summarise_communities


def build_community_properties(
    words: list[str], vectors: Float32Array, communities: Int64Array
) -> list[dict[str, Any]]:
    """Compute the properties of a version's `MeaningCommunity` nodes.

    Parameters
    ----------
    words
        The version's words.
    vectors
        Shape (word_count, dimensions).
    communities
        The community id of each word.

    Returns
    -------
    list of dict
        The `id`, `size`, `label` and `centre` of each community.
    """
    return [
        {"id": summary.id, "size": summary.size, "label": summary.label, "centre": summary.centre}
        for summary in summarise_communities(words, vectors, communities)
    ]
