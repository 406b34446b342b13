"""The gradient step on the visual hinge loss (Eq. 4), for a small batch of words.

The loss of a word with vector z and picture v is the sum of max(0, γ - cos(z, v) + cos(z, v'))
over k negative pictures v'. In model A, z is the word's input vector u. In model B, z = M u.
"""

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.embedding.skipgram.kernel_state import (
    GRADIENT_OFFSET,
    MAPPING_BLOCK_ROWS,
    NEGATIVE_OFFSET,
    VISUAL_LOSS_SUM,
    VISUAL_STEP_COUNT,
    ThreadBuffers,
    VisualObjective,
)
from wordstrata.embedding.skipgram.matmul_kernels import (
    apply_gradients,
    compute_scores,
    kernel_njit,
)
from wordstrata.embedding.skipgram.prng import sample_integer


@kernel_njit
def apply_visual_gradient(
    weights: Float32Array,
    visual: VisualObjective,
    buffers: ThreadBuffers,
    word_count: int,
    learning_rate: float,
) -> None:
    """Update the queued words, which share their negative pictures, and model B's mapping.

    Parameters
    ----------
    weights
        The weight matrix. Updated in place.
    visual
        The visual objective.
    buffers
        The calling thread's buffers. Its `visual_queue` is consumed.
    word_count
        The number of queued words, at most `MAX_INPUT_ROWS`.
    learning_rate
        The step size.
    """
    input_rows, vectors, scores = buffers.visual_queue[0], buffers.visual_vectors, buffers.scores
    block_rows, mapping_row_count = buffers.scratch_rows, visual.mapping_row_count
    for j in range(visual.negative_count):
        buffers.negative_pictures[j] = sample_integer(buffers.rng_state, len(visual.pictures))
        _copy_vector(vectors[NEGATIVE_OFFSET + j], visual.pictures[buffers.negative_pictures[j]])

    # Forward pass: z = M u in model B, and z = u in model A.
    for block_start in range(0, mapping_row_count, MAPPING_BLOCK_ROWS):
        block_size = _collect_mapping_rows(visual, buffers, block_start)
        compute_scores(weights, input_rows, word_count, block_rows, block_size, scores)
        for i in range(word_count):
            for j in range(block_size):
                vectors[i, block_start + j] = scores[j, i]
    for i in range(0 if mapping_row_count else word_count):
        _copy_vector(vectors[i], weights[input_rows[i]])

    # Only the words that violate the margin are kept, at the front of `input_rows`.
    word_rows, negative_rows = buffers.visual_rows, buffers.visual_rows[NEGATIVE_OFFSET:]
    compute_scores(vectors, word_rows, word_count, negative_rows, visual.negative_count, scores)
    active_count = 0
    for i in range(word_count):
        if _compute_hinge_gradient(i, visual, buffers, vectors[GRADIENT_OFFSET + active_count]):
            input_rows[active_count] = input_rows[i]
            active_count += 1
    buffers.statistics[VISUAL_STEP_COUNT] += word_count

    # Backward pass: into u in model A, and into both u and M in model B.
    step_size = np.float32(learning_rate)
    for i in range(0 if mapping_row_count else active_count):
        _add_scaled_vector(weights[input_rows[i]], step_size, vectors[GRADIENT_OFFSET + i])
    for block_start in range(0, mapping_row_count if active_count else 0, MAPPING_BLOCK_ROWS):
        block_size = _collect_mapping_rows(visual, buffers, block_start)
        for j in range(block_size):
            for i in range(active_count):
                scores[j, i] = step_size * vectors[GRADIENT_OFFSET + i, block_start + j]
        apply_gradients(
            weights, input_rows, active_count, block_rows, block_size, scores, block_rows
        )


@kernel_njit
def _collect_mapping_rows(visual: VisualObjective, buffers: ThreadBuffers, block_start: int) -> int:
    """Write the rows of a block of the mapping's replica to `scratch_rows`, and count them."""
    block_size = min(MAPPING_BLOCK_ROWS, visual.mapping_row_count - block_start)
    for j in range(block_size):
        buffers.scratch_rows[j] = buffers.replica_offset + block_start + j
    return block_size


@kernel_njit
def _compute_hinge_gradient(
    queue_index: int, visual: VisualObjective, buffers: ThreadBuffers, gradient: Float32Array
) -> bool:
    """Return whether a queued word violates the margin. If so, write Eq. 4's `gradient` in z."""
    word_vector = buffers.visual_vectors[queue_index]
    picture_index = buffers.visual_queue[1, queue_index]
    norm = np.float32(max(np.sqrt(_compute_dot_product(word_vector, word_vector)), 1e-12))
    positive_score = _compute_dot_product(word_vector, visual.pictures[picture_index])
    # The true gradient is proportional to 1 / norm, and would explode for a newly initialised
    # vector. So the factor is clipped at 1.
    scale = np.float32(1 / max(float(norm), 1.0))
    gap_sum = violation_count = np.float32(0)
    for j in range(visual.negative_count):
        cosine_gap = (positive_score - buffers.scores[j, queue_index]) / norm
        if cosine_gap < visual.margin and buffers.negative_pictures[j] != picture_index:
            if not violation_count:
                gradient[:] = 0
            _add_scaled_vector(gradient, -scale, buffers.visual_vectors[NEGATIVE_OFFSET + j])
            buffers.statistics[VISUAL_LOSS_SUM] += visual.margin - cosine_gap
            gap_sum += cosine_gap
            violation_count += np.float32(1)
    if violation_count:
        _add_scaled_vector(gradient, scale * violation_count, visual.pictures[picture_index])
        _add_scaled_vector(gradient, -scale * gap_sum / norm, word_vector)
    return bool(violation_count)


@kernel_njit
def _compute_dot_product(left: Float32Array, right: Float32Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel_njit
def _add_scaled_vector(target: Float32Array, factor: np.float32, source: Float32Array) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel_njit
def _copy_vector(target: Float32Array, source: Float32Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]
