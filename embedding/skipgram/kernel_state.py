"""The arguments of the skip-gram kernel: each objective's tables, and one thread's buffers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array
from wordstrata.embedding.simd import LANE_COUNT
from wordstrata.embedding.skipgram.matmul_kernels import MAX_INPUT_ROWS, MAX_TILE_HEIGHT

MAPPING_BLOCK_ROWS = 12
"""The number of rows of model B's mapping in one matrix operation. They stay in the L1 cache."""

# The indices of `ThreadBuffers.statistics`.
TEXT_LOSS_SUM = 0
TEXT_PREDICTION_COUNT = 1
VISUAL_LOSS_SUM = 2
VISUAL_STEP_COUNT = 3
STATISTIC_COUNT = 4

# The first rows of the second and third sections of `ThreadBuffers.visual_vectors`.
GRADIENT_OFFSET = MAX_INPUT_ROWS
NEGATIVE_OFFSET = 2 * MAX_INPUT_ROWS


def allocate_aligned_matrix(row_count: int, column_count: int) -> Float32Array:
    """Allocate a zero matrix whose rows are aligned to, and padded to, whole vector registers.

    Parameters
    ----------
    row_count, column_count
        The shape before padding.

    Returns
    -------
    ndarray
        Shape (row_count, `column_count` rounded up to a multiple of `LANE_COUNT`).
    """
    padded_count = -(-column_count // LANE_COUNT) * LANE_COUNT
    memory = np.zeros(row_count * padded_count + LANE_COUNT, np.float32)
    offset = -memory.ctypes.data // memory.itemsize % LANE_COUNT
    return memory[offset : offset + row_count * padded_count].reshape(row_count, padded_count)


class TextObjective(NamedTuple):
    """The parameters of the linguistic objective (Eq. 1). Token id 0 is the most frequent word.

    Attributes
    ----------
    window
        The maximum distance of a context word: the paper's c.
    negative_count
        The number of negative samples for each window, or 0 for hierarchical softmax.
    keep_probabilities
        The probability that subsampling retains a token of each word.
    path_offsets
        The Huffman path of word w is `paths[path_offsets[w]:path_offsets[w + 1]]`.
    paths
        Each entry is twice the index of an inner node, plus the branch (0 or 1) that is taken.
    accept_probabilities, aliases
        Walker's alias tables of the noise distribution. A uniformly sampled word is accepted with
        its probability, and otherwise replaced by its alias.
    """

    window: int
    negative_count: int
    keep_probabilities: Float32Array
    path_offsets: Int64Array
    paths: NDArray[np.int32]
    accept_probabilities: Float32Array
    aliases: NDArray[np.int32]


class VisualObjective(NamedTuple):
    """The parameters of the visual objective (Eq. 4).

    Attributes
    ----------
    pictures
        The unit visual vectors v, in an aligned matrix.
    picture_indices
        The row of `pictures` for each word, or -1 for a word without a picture.
    picture_weights
        For each row of `pictures`, the probability that a token of its word takes a visual step.
    negative_count
        The number of negative pictures: the paper's k.
    margin
        The margin of the hinge loss: the paper's γ.
    weight_decay
        The L2 penalty on model B's mapping: the paper's λ.
    mapping_row_count
        The number of rows of model B's mapping M, or 0 for model A and plain skip-gram.
    """

    pictures: Float32Array
    picture_indices: NDArray[np.int32]
    picture_weights: Float32Array
    negative_count: int
    margin: float
    weight_decay: float
    mapping_row_count: int


class ThreadBuffers(NamedTuple):
    """The private working memory of one thread, as the kernel cannot allocate.

    The weight matrix holds model B's mapping, and then each word's input row and output row,
    interleaved. A thread trains a private replica of the leading, most frequently written rows.

    Attributes
    ----------
    hot_row_count
        The number of leading rows that are replicated.
    replica_offset
        The row of the weight matrix at which this thread's replica starts.
    rng_state
        The state of the pseudorandom number generator.
    input_rows
        The input rows of the context words in the current window.
    output_rows, output_signs
        The output rows that predict a centre word, and their targets as 1 or -1. Both are
        double-buffered: one row is for the current token, and the other for the next.
    scratch_rows
        Row indices for one operation: the rows to prefetch, or a block of the mapping.
    scores
        The inner products of outputs and inputs, which are then replaced by their gradients.
    visual_queue
        The tokens that await a visual step: their input rows, and below those their pictures.
    negative_pictures
        The indices of the negative pictures of a visual step.
    visual_vectors
        Vectors in the visual space: the queued words, their gradients from `GRADIENT_OFFSET`,
        and the negative pictures from `NEGATIVE_OFFSET`.
    visual_rows
        Every row index of `visual_vectors`, in order.
    statistics
        The sum of each loss and its number of terms, indexed by `TEXT_LOSS_SUM` and so on.
    """

    hot_row_count: int
    replica_offset: int
    rng_state: NDArray[np.uint64]
    input_rows: Int64Array
    output_rows: Int64Array
    output_signs: Float32Array
    scratch_rows: Int64Array
    scores: Float32Array
    visual_queue: Int64Array
    negative_pictures: Int64Array
    visual_vectors: Float32Array
    visual_rows: Int64Array
    statistics: Float64Array


def allocate_thread_buffers(
    text: TextObjective, visual: VisualObjective, hot_row_count: int, replica_offset: int
) -> ThreadBuffers:
    """Allocate the working memory of one thread.

    Parameters
    ----------
    text, visual
        The objectives, which determine the sizes of the buffers.
    hot_row_count, replica_offset
        The size and the first row of the thread's replica in the weight matrix.

    Returns
    -------
    ThreadBuffers
        Buffers whose statistics and generator state are zero.
    """
    max_path_length = int(np.diff(text.path_offsets).max())
    output_capacity = 1 + max(
        max_path_length, text.negative_count + 1, visual.negative_count, MAPPING_BLOCK_ROWS
    )
    visual_row_count = NEGATIVE_OFFSET + visual.negative_count
    return ThreadBuffers(
        hot_row_count,
        replica_offset,
        rng_state=np.zeros(1, np.uint64),
        input_rows=np.zeros(2 * text.window + 1, np.int64),
        output_rows=np.zeros((2, output_capacity), np.int64),
        output_signs=np.zeros((2, output_capacity), np.float32),
        scratch_rows=np.zeros(output_capacity, np.int64),
        scores=allocate_aligned_matrix(output_capacity + MAX_TILE_HEIGHT, LANE_COUNT),
        visual_queue=np.zeros((2, MAX_INPUT_ROWS), np.int64),
        negative_pictures=np.zeros(visual.negative_count, np.int64),
        visual_vectors=allocate_aligned_matrix(visual_row_count, visual.pictures.shape[1]),
        visual_rows=np.arange(visual_row_count),
        statistics=np.zeros(STATISTIC_COUNT),
    )
