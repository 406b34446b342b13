"""Describe words by the counts of their contexts, on which pictures and training have no effect."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.constants import LINE_END_TOKEN
from wordstrata.core.records import Corpus
from wordstrata.embedding.skipgram.visual_alignment import compute_singular_axes

_WINDOW = 10  # Wider than skip-gram's, because the topic indicates the sense.
_CONTEXT_WORD_COUNT = 20_000
_MAX_TOKENS_PER_WORD = 1_000
_BLOCK_TOKENS = 1 << 22
_DIMENSIONS = 128
_POWER_ITERATION_COUNT = 2
_SEED = 0  # A constant, so that runs with different seeds get the same vectors.


def count_contexts(corpus: Corpus, word_indices: Int64Array) -> csr_array[np.float32]:
    """Count the 20,000 most frequent words within 10 tokens of some words, on the same line.

    A context word at distance d counts 2 / d. A centre word with over 1,000 tokens is counted at
    a random sample of about 1,000 of them.

    Parameters
    ----------
    corpus
        The text.
    word_indices
        The token ids of the centre words.

    Returns
    -------
    csr_array
        One row for each centre word, and one column for each context word.
    """
    rng = np.random.default_rng(_SEED)
    row_count, column_count = len(word_indices), min(len(corpus.words), _CONTEXT_WORD_COUNT)
    # The last two entries are indexed by the negative ids, `RARE_TOKEN` and `LINE_END_TOKEN`.
    row_by_token = np.full(len(corpus.words) + 2, -1, np.int32)
    row_by_token[word_indices] = np.arange(row_count)
    keep_probabilities = _MAX_TOKENS_PER_WORD / corpus.counts[word_indices]
    distances = np.arange(1, _WINDOW + 1)
    counts = csr_array((row_count, column_count), dtype=np.float32)
    for start in range(0, corpus.length, _BLOCK_TOKENS):
        block = corpus.read_tokens(start, _BLOCK_TOKENS)
        tokens = np.pad(block, _WINDOW, constant_values=LINE_END_TOKEN)
        token_rows = row_by_token.take(tokens)
        positions = np.flatnonzero(token_rows >= 0)
        positions = positions[
            rng.random(len(positions)) < keep_probabilities[token_rows[positions]]
        ]
        # Shape (window_count, 2, _WINDOW): each side of a window, from the centre outwards.
        contexts = tokens.take(positions[:, None, None] + np.stack([-distances, distances]))
        is_counted = ~np.logical_or.accumulate(contexts == LINE_END_TOKEN, axis=2)
        is_counted &= (contexts >= 0) & (contexts < column_count)
        values = is_counted * (2 / distances).astype(np.float32)
        window_count = len(positions)
        offsets = 2 * _WINDOW * np.arange(window_count + 1, dtype=np.int32)
        windows = csr_array(
            (values.ravel(), (contexts * is_counted).ravel(), offsets), (window_count, column_count)
        )
        # A product sums each word's windows in linear time, whereas `sum_duplicates` sorts them.
        membership = csr_array(
            (np.ones(window_count, np.float32), (token_rows[positions], np.arange(window_count))),
            (row_count, window_count),
        )
        counts += membership @ windows
    return counts


def compute_context_vectors(
    context_counts: csr_array[np.float32], word_counts: Int64Array
) -> Float32Array:
    """Weight context counts by their positive pointwise mutual information, and reduce them by SVD.

    Parameters
    ----------
    context_counts
        The result of `count_contexts`.
    word_counts
        The frequency of each word of the corpus.

    Returns
    -------
    ndarray
        One row for each row of `context_counts`, with at most 128 columns.
    """
    row_count, column_count = context_counts.shape
    counts, columns = context_counts.data, context_counts.indices
    rows = np.arange(row_count, dtype=np.int32).repeat(np.diff(context_counts.indptr))
    probabilities = word_counts[:column_count] / word_counts[:column_count].sum()
    expected_counts = context_counts.sum(1)[rows] * probabilities.astype(np.float32)[columns]
    # The second factor discounts contexts that occur once, whose mutual information is inflated.
    values = np.log(counts / expected_counts).clip(0) * np.log1p(counts)
    norms = np.sqrt(np.bincount(rows, values**2, row_count)).astype(np.float32)
    matrix = context_counts.copy()
    matrix.data = np.divide(values, norms[rows], out=values, where=values > 0)
    matrix.eliminate_zeros()
    return _reduce_columns(matrix)


def _reduce_columns(matrix: csr_array[np.float32]) -> Float32Array:
    """Return U S of a truncated SVD, by randomised subspace iteration."""
    sketch_shape = matrix.shape[0], min(_DIMENSIONS, matrix.shape[0])
    basis = np.random.default_rng(_SEED).standard_normal(sketch_shape, np.float32)
    for _ in range(_POWER_ITERATION_COUNT):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis)).Q
    projection = matrix.T @ basis
    axes = compute_singular_axes(projection, _DIMENSIONS)
    components: Float32Array = basis @ axes * np.linalg.norm(projection @ axes, axis=0)
    return components
