"""Stochastic gradient descent on the multimodal objective (Eq. 3), over one chunk of the corpus.

This departs from Eq. 1, in which a word predicts its context: all context words of a window
predict the centre word together. They share its Huffman path or its negative samples, so a step
is three small matrix operations.
"""

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array
from wordstrata.core.constants import LINE_END_TOKEN
from wordstrata.core.jit import cached_njit
from wordstrata.embedding.skipgram.kernel_state import (
    TEXT_LOSS_SUM,
    TEXT_PREDICTION_COUNT,
    TextObjective,
    ThreadBuffers,
    VisualObjective,
)
from wordstrata.embedding.skipgram.matmul_kernels import (
    MAX_INPUT_ROWS,
    apply_gradients,
    compute_logistic_gradients,
    compute_scores,
    kernel_njit,
)
from wordstrata.embedding.skipgram.prng import sample_bernoulli, sample_integer
from wordstrata.embedding.skipgram.visual_loss import apply_visual_gradient


@kernel_njit
def _get_weight_row(vector_index: int, layout: tuple[int, int, int]) -> int:
    """Return the row of input vector 2w or output vector 2w + 1, in the replica if it is hot."""
    mapping_row_count, hot_row_count, replica_offset = layout
    row = vector_index + mapping_row_count
    return row + replica_offset if row < hot_row_count else row


@kernel_njit
def _subsample_tokens(
    tokens: NDArray[np.int32], keep_probabilities: Float32Array, rng_state: NDArray[np.uint64]
) -> int:
    """Move the retained words and the line ends to the front of `tokens`, and count them."""
    retained_count = 0
    for position in range(len(tokens)):
        token = tokens[retained_count] = tokens[position]
        is_sampled = sample_bernoulli(rng_state, keep_probabilities[max(token, 0)])
        retained_count += (token == LINE_END_TOKEN) | ((token >= 0) & is_sampled)
    return retained_count


@kernel_njit
def _collect_output_rows(
    word: int, text: TextObjective, layout: tuple[int, int, int], buffers: ThreadBuffers, slot: int
) -> int:
    """Write the outputs that predict `word`, least used first, to buffer `slot`, and count them."""
    rows, signs, output_count = buffers.output_rows[slot], buffers.output_signs[slot], 0
    for position in range(text.path_offsets[word], text.path_offsets[word + 1]):
        rows[output_count] = _get_weight_row(text.paths[position] | 1, layout)
        signs[output_count] = 1 - 2 * (text.paths[position] & 1)
        output_count += 1
    # Sample 0 is the word itself. A negative sample that equals it is discarded.
    for sample_index in range(text.negative_count + 1 if text.negative_count else 0):
        target = word
        if sample_index:
            target = sample_integer(buffers.rng_state, len(text.aliases))
            is_accepted = sample_bernoulli(buffers.rng_state, text.accept_probabilities[target])
            target = target if is_accepted else text.aliases[target]
        rows[output_count] = _get_weight_row(2 * target + 1, layout)
        signs[output_count] = -1 if sample_index else 1
        output_count += (sample_index == 0) | (target != word)
    return output_count


@kernel_njit
def _sample_visual_step(visual: VisualObjective, word: int, rng_state: NDArray[np.uint64]) -> bool:
    """Return True with the weight of the picture of `word` as the probability, if it has one."""
    if visual.picture_indices[word] < 0:
        return False
    weight = visual.picture_weights[visual.picture_indices[word]]
    # A weight of 1 consumes no random number, which keeps stored unweighted runs reproducible.
    return bool(weight >= 1 or sample_bernoulli(rng_state, weight))


@kernel_njit
def _train_window(
    weights: Float32Array,
    buffers: ThreadBuffers,
    input_count: int,
    slot: int,
    output_count: int,
    learning_rate: np.float32,
) -> np.float32:
    """Take one step, in as few equal groups of inputs as fit in registers. Return the loss."""
    loss, group_start = np.float32(0), 0
    output_rows, signs, scores = (
        buffers.output_rows[slot],
        buffers.output_signs[slot],
        buffers.scores,
    )
    for remaining_groups in range((input_count + MAX_INPUT_ROWS - 1) // MAX_INPUT_ROWS, 0, -1):
        remaining_inputs = input_count - group_start
        # The usual case is one group, which then needs no integer division.
        size = remaining_inputs if remaining_groups == 1 else remaining_inputs // remaining_groups
        input_rows = buffers.input_rows[group_start:]
        compute_scores(weights, input_rows, size, output_rows, output_count, scores)
        loss += compute_logistic_gradients(scores, size, output_count, signs, learning_rate)
        apply_gradients(
            weights, input_rows, size, output_rows, output_count, scores, buffers.scratch_rows
        )
        group_start += size
    return loss


@cached_njit(fastmath=True, error_model="numpy", _nrt=False, nogil=True)
def train_chunk(
    weights: Float32Array,
    tokens: NDArray[np.int32],
    text: TextObjective,
    visual: VisualObjective,
    buffers: ThreadBuffers,
    learning_rates: tuple[float, float],
) -> None:
    """Train on one chunk of the corpus, without the GIL and without bounds checks.

    Parameters
    ----------
    weights
        The aligned weight matrix that `ThreadBuffers` describes. Updated in place.
    tokens
        Token ids, including `RARE_TOKEN` and `LINE_END_TOKEN`. Overwritten by subsampling.
    text, visual
        The two objectives.
    buffers
        The calling thread's buffers. The losses are added to `buffers.statistics`.
    learning_rates
        The rates at the start and at the end of the chunk, which are interpolated linearly.
    """
    token_count = _subsample_tokens(tokens, text.keep_probabilities, buffers.rng_state)
    layout = visual.mapping_row_count, buffers.hot_row_count, buffers.replica_offset
    start_rate, end_rate = learning_rates
    queue_length = output_count = line_start = 0
    # Each iteration collects the outputs of the next token, so that its step can prefetch them.
    for position in range(-1, token_count):
        slot = position & 1
        learning_rate = start_rate + (end_rate - start_rate) * position / max(token_count, 1)
        next_word = max(tokens[position + 1], 0) if position + 1 < token_count else 0
        next_output_count = _collect_output_rows(next_word, text, layout, buffers, 1 - slot)
        word = tokens[position] if position >= 0 else LINE_END_TOKEN
        if word == LINE_END_TOKEN:
            output_count, line_start = next_output_count, position + 1
            continue

        radius, input_count = 1 + sample_integer(buffers.rng_state, text.window), 0
        window_start = max(line_start, position - radius)
        for context_position in range(window_start, min(token_count, position + radius + 1)):
            if tokens[context_position] == LINE_END_TOKEN:
                break
            buffers.input_rows[input_count] = _get_weight_row(2 * tokens[context_position], layout)
            input_count += context_position != position

        # Prefetch the next token's outputs, and the input row that is about to enter the window.
        for i in range(output_count):
            buffers.scratch_rows[i] = buffers.output_rows[1 - slot, min(i, next_output_count - 1)]
        entering_word = max(tokens[min(position + text.window + 1, token_count - 1)], 0)
        buffers.scratch_rows[output_count] = _get_weight_row(2 * entering_word, layout)

        buffers.statistics[TEXT_LOSS_SUM] += _train_window(
            weights, buffers, input_count, slot, output_count, np.float32(learning_rate)
        )
        buffers.statistics[TEXT_PREDICTION_COUNT] += input_count
        output_count = next_output_count

        if _sample_visual_step(visual, word, buffers.rng_state):
            buffers.visual_queue[0, queue_length] = _get_weight_row(2 * word, layout)
            buffers.visual_queue[1, queue_length] = visual.picture_indices[word]
            queue_length += 1
            if queue_length == MAX_INPUT_ROWS:
                apply_visual_gradient(weights, visual, buffers, queue_length, learning_rate)
                queue_length = 0
    if queue_length:
        apply_visual_gradient(weights, visual, buffers, queue_length, end_rate)
