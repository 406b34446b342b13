"""Derive skip-gram's subsampling, Huffman and negative-sampling tables from the word counts."""

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.embedding.skipgram.kernel_state import TextObjective

_NOISE_EXPONENT = 0.75  # Negative samples follow the unigram distribution raised to this power.


def build_text_objective(
    counts: Int64Array, *, window: int, negative_count: int, subsampling_threshold: float
) -> TextObjective:
    """Build the tables of the linguistic objective.

    Parameters
    ----------
    counts
        The frequency of each word, in descending order.
    window
        The maximum distance of a context word.
    negative_count
        The number of negative samples, or 0 for hierarchical softmax.
    subsampling_threshold
        The paper's t. 0 disables subsampling.

    Returns
    -------
    TextObjective
        With negative sampling, every Huffman path in it is empty.
    """
    empty_paths = np.zeros(len(counts) + 1, np.int64), np.zeros(0, np.int32)
    return TextObjective(
        window,
        negative_count,
        compute_keep_probabilities(counts, subsampling_threshold),
        *(empty_paths if negative_count else build_huffman_paths(counts)),
        *build_alias_tables(counts**_NOISE_EXPONENT),
    )


def compute_keep_probabilities(counts: Int64Array, threshold: float) -> Float32Array:
    """Compute the probability that subsampling retains a token of each word.

    Parameters
    ----------
    counts
        The frequency of each word.
    threshold
        The subsampling threshold t. 0 retains every token.

    Returns
    -------
    ndarray
        min(sqrt(t / f) + t / f, 1) for each relative frequency f, as in word2vec's C program.
    """
    ratios = threshold * counts.sum() / counts if threshold else np.ones(len(counts))
    return np.minimum(np.sqrt(ratios) + ratios, 1).astype(np.float32)


def build_huffman_paths(counts: Int64Array) -> tuple[Int64Array, NDArray[np.int32]]:
    """Build the Huffman tree of hierarchical softmax, in linear time.

    Parameters
    ----------
    counts
        The frequency of each word, in descending order.

    Returns
    -------
    path_offsets : ndarray
        The start of each word's path in `paths`, followed by the length of `paths`.
    paths : ndarray
        The concatenated paths, each from leaf to root. An entry is twice the index of an inner
        node, plus the branch. Inner nodes are indexed in descending order of frequency.
    """
    word_count = len(counts)
    node_count = 2 * word_count - 1
    # The leaves and the inner nodes are two queues, each in ascending order of weight.
    weights = [*counts[::-1].tolist(), *[np.inf] * word_count]
    parent_entries = [-1] * node_count
    next_leaf, next_inner_node = 0, word_count
    for node in range(word_count, node_count):
        node_weight = 0.0
        for branch in (0, 1):
            if next_leaf < word_count and weights[next_leaf] <= weights[next_inner_node]:
                child, next_leaf = next_leaf, next_leaf + 1
            else:
                child, next_inner_node = next_inner_node, next_inner_node + 1
            node_weight += weights[child]
            parent_entries[child] = 2 * (node_count - 1 - node) + branch
        weights[node] = node_weight
    entries = np.array(parent_entries[::-1], np.int32)  # The inner nodes, followed by the words.
    levels = [entries[word_count - 1 :]]
    while (levels[-1] >= 0).any():
        levels.append(entries[np.maximum(levels[-1], 0) // 2])
    padded_paths = np.stack(levels, 1)
    is_entry = padded_paths >= 0
    return np.append(0, is_entry.sum(1).cumsum()), padded_paths[is_entry]


def build_alias_tables(weights: NDArray[np.floating]) -> tuple[Float32Array, NDArray[np.int32]]:
    """Build Walker's alias tables, which sample a discrete distribution in constant time.

    Parameters
    ----------
    weights
        The unnormalised probability of each index, in descending order.

    Returns
    -------
    accept_probabilities, aliases : ndarray
        A uniformly sampled index is accepted with its probability, and otherwise replaced by its
        alias.
    """
    probabilities = (weights * len(weights) / weights.sum()).tolist()
    aliases = list(range(len(probabilities)))
    underfull_indices = [index for index, value in enumerate(probabilities) if value < 1]
    overfull_index = len(probabilities) - len(underfull_indices) - 1
    while underfull_indices and overfull_index >= 0:
        underfull_index = underfull_indices.pop()
        aliases[underfull_index] = overfull_index
        probabilities[overfull_index] -= 1 - probabilities[underfull_index]
        if probabilities[overfull_index] < 1:
            underfull_indices.append(overfull_index)
            overfull_index -= 1
    return np.array(probabilities, np.float32), np.array(aliases, np.int32)
