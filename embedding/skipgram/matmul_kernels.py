"""The three SIMD operations of a skip-gram step, on rows that are scattered over one matrix.

They can be called only from compiled code, and have no bounds checks. Each is specialised for
every `input_count` up to `MAX_INPUT_ROWS`, so that the inputs stay in registers. They share these
parameters:

weights
    A float32 matrix whose row length is a multiple of `LANE_COUNT`.
input_rows, input_count
    The input vectors are `weights[input_rows[:input_count]]`.
output_rows, output_count
    The output vectors are `weights[output_rows[:output_count]]`.
scores
    A matrix of `LANE_COUNT` columns, with a row for each output and a column for each input.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from wordstrata.embedding.simd import (
    LANE_COUNT,
    REGISTER_COUNT,
    ArrayArgument,
    SimdAccumulator,
    SimdVector,
    define_intrinsic,
    emit_loop,
    emit_prefetch,
    to_ir_index,
)

MAX_INPUT_ROWS = min(10, REGISTER_COUNT // 2 - 2)
"""The largest `input_count`. `apply_gradients` needs two registers for each input."""

MAX_TILE_HEIGHT = 3
"""The number of outputs in one pass of `compute_scores`. `scores` needs as many spare rows."""

kernel_njit = njit(fastmath=True, error_model="numpy", _nrt=False)
"""The decorator for the kernel's subroutines. None allocates, so reference counting is disabled."""

_SATURATION_SCORE = 16.0  # Beyond this magnitude, the logistic function is 0 or 1 in float32.


@intrinsic
def compute_scores(
    _typing_context: Any,
    weights: Any,
    input_rows: Any,
    input_count: Any,
    output_rows: Any,
    output_count: Any,
    scores: Any,
) -> Any:
    """Set `scores[j, i]` to the inner product of output j and input i (the logits of Eq. 2).

    The module docstring describes the parameters.
    """
    argument_types = weights, input_rows, input_count, output_rows, output_count, scores
    return define_intrinsic(_emit_scores, types.void, *argument_types)


@intrinsic
def compute_logistic_gradients(
    _typing_context: Any,
    scores: Any,
    input_count: Any,
    output_count: Any,
    signs: Any,
    learning_rate: Any,
) -> Any:
    """Replace each score s with `learning_rate` times the derivative of log σ(sign · s).

    Parameters
    ----------
    scores, input_count, output_count
        See the module docstring.
    signs
        The binary target of each output, as 1 or -1.
    learning_rate
        A float32.

    Returns
    -------
    float32
        The logistic loss, -log σ(sign · s), summed over all inputs and outputs.
    """
    argument_types = scores, input_count, output_count, signs, learning_rate
    return define_intrinsic(_emit_logistic_gradients, types.float32, *argument_types)


@intrinsic
def apply_gradients(
    _typing_context: Any,
    weights: Any,
    input_rows: Any,
    input_count: Any,
    output_rows: Any,
    output_count: Any,
    gradients: Any,
    prefetch_rows: Any,
) -> Any:
    """Add `gradients @ inputs` to the outputs, and `gradients.T @ outputs` to the inputs.

    Parameters
    ----------
    weights, input_rows, input_count, output_rows, output_count
        See the module docstring.
    gradients
        The gradient of each score times the learning rate, in the layout of `scores`.
    prefetch_rows
        `output_count + 1` rows of `weights`, which are prefetched for the next step.
    """
    argument_types = weights, input_rows, input_count, output_rows, output_count, gradients
    return define_intrinsic(_emit_gradient_update, types.void, *argument_types, prefetch_rows)


def _emit_input_count_switch(builder: Any, input_count: Any) -> Iterator[int]:
    """Emit a switch on `input_count`. The caller's `for` body emits the case of each value."""
    end_block = builder.append_basic_block()
    switch = builder.switch(input_count, end_block)
    for case_value in range(1, MAX_INPUT_ROWS + 1):
        case_block = builder.append_basic_block()
        switch.add_case(input_count.type(case_value), case_block)
        builder.position_at_end(case_block)
        yield case_value
        builder.branch(end_block)
    builder.position_at_end(end_block)


def _load_columns(builder: Any, row_address: Any, column: Any) -> SimdVector:
    return SimdVector.from_address(builder, builder.gep(row_address, [column]))


def _emit_scores(
    builder: Any,
    weights: ArrayArgument,
    input_rows: ArrayArgument,
    input_count: Any,
    output_rows: ArrayArgument,
    output_count: Any,
    scores: ArrayArgument,
) -> None:
    last_position = builder.sub(output_count, to_ir_index(1))

    def get_output_address(position: Any) -> Any:
        # The last tile repeats the last output, and writes the excess to the spare rows.
        is_valid = builder.icmp_signed("<", position, output_count)
        clamped_position = builder.select(is_valid, position, last_position)
        return weights.get_row_address(output_rows[clamped_position])

    for static_count in _emit_input_count_switch(builder, input_count):
        tile_height = min(MAX_TILE_HEIGHT, (REGISTER_COUNT - 1) // (static_count + 1))
        input_addresses = [weights.get_row_address(input_rows[i]) for i in range(static_count)]
        for tile_start in emit_loop(builder, output_count, tile_height):
            positions = [builder.add(tile_start, to_ir_index(j)) for j in range(tile_height)]
            output_addresses = [get_output_address(position) for position in positions]
            accumulators = [[SimdAccumulator(builder) for _ in input_addresses] for _ in positions]
            for column in emit_loop(builder, weights.shape[1], LANE_COUNT):
                outputs = [_load_columns(builder, address, column) for address in output_addresses]
                for i, input_address in enumerate(input_addresses):
                    input_values = _load_columns(builder, input_address, column)
                    for row_accumulators, output_values in zip(accumulators, outputs, strict=True):
                        row_accumulators[i].add_term(input_values * output_values)
            for position, row_accumulators in zip(positions, accumulators, strict=True):
                lane_sums = [accumulator.load_sum() for accumulator in row_accumulators]
                SimdVector.sum_horizontally(lane_sums).store_at(scores.get_row_address(position))


def _emit_logistic_gradients(
    builder: Any,
    scores: ArrayArgument,
    input_count: Any,
    output_count: Any,
    signs: ArrayArgument,
    learning_rate: Any,
) -> Any:
    loss = SimdAccumulator(builder)
    for position in emit_loop(builder, output_count):
        sign = SimdVector.from_scalar(builder, signs[position])
        logit = SimdVector.from_address(builder, scores.get_row_address(position)) * sign
        negative_part = logit.select_if_less(0, logit, 0)
        magnitude = logit - negative_part * 2
        magnitude = magnitude.select_if_less(_SATURATION_SCORE, magnitude, _SATURATION_SCORE)
        # exp(-|x|) is exp(-|x| / 16) squared four times, so the polynomial spans only [-1, 0].
        exponential = (magnitude * (-1 / _SATURATION_SCORE)).approximate_function(np.exp, -1, 0)
        for _ in range(int(np.log2(_SATURATION_SCORE))):
            exponential *= exponential
        # -log σ(x) = log(1 + exp(-|x|)) - min(x, 0), and the derivative of log σ(x) is σ(-x).
        loss.add_term(exponential.approximate_function(np.log1p, 0, 1) - negative_part)
        derivative = logit.select_if_less(0, 1, exponential) / (exponential + 1)
        gradient = derivative * sign * SimdVector.from_scalar(builder, learning_rate)
        gradient.store_at(scores.get_row_address(position))
    # Only the first `input_count` lanes belong to an input.
    lane_indices = SimdVector.from_constants(builder, range(LANE_COUNT))
    lane_limit = SimdVector.from_scalar(builder, builder.sitofp(input_count, learning_rate.type))
    masked_loss = (lane_indices - lane_limit).select_if_less(0, loss.load_sum(), 0)
    total_loss = SimdVector.sum_horizontally([masked_loss])
    return builder.extract_element(total_loss.value, cgutils.int32_t(0))


def _emit_gradient_update(
    builder: Any,
    weights: ArrayArgument,
    input_rows: ArrayArgument,
    input_count: Any,
    output_rows: ArrayArgument,
    output_count: Any,
    gradients: ArrayArgument,
    prefetch_rows: ArrayArgument,
) -> None:
    def prefetch_columns(position: Any, column: Any) -> None:
        row_address = weights.get_row_address(prefetch_rows[position])
        emit_prefetch(builder, builder.gep(row_address, [column]))

    def broadcast_gradient(position: Any, input_position: int) -> SimdVector:
        address = builder.gep(gradients.get_row_address(position), [to_ir_index(input_position)])
        return SimdVector.from_scalar(builder, builder.load(address))

    for static_count in _emit_input_count_switch(builder, input_count):
        input_addresses = [weights.get_row_address(input_rows[i]) for i in range(static_count)]
        for column in emit_loop(builder, weights.shape[1], LANE_COUNT):
            inputs = [_load_columns(builder, address, column) for address in input_addresses]
            input_updates = [SimdAccumulator(builder) for _ in input_addresses]
            prefetch_columns(output_count, column)
            for position in emit_loop(builder, output_count):
                prefetch_columns(position, column)
                address = builder.gep(weights.get_row_address(output_rows[position]), [column])
                output_values = updated_values = SimdVector.from_address(builder, address)
                for i, input_update in enumerate(input_updates):
                    gradient = broadcast_gradient(position, i)
                    input_update.add_term(gradient * output_values)
                    updated_values += gradient * inputs[i]
                updated_values.store_at(address)
            # Each input is reloaded, because a word may occur twice in a window.
            for input_address, input_update in zip(input_addresses, input_updates, strict=True):
                input_values = _load_columns(builder, input_address, column)
                updated_values = input_values + input_update.load_sum()
                updated_values.store_at(builder.gep(input_address, [column]))
