"""The skip-gram kernel, against finite differences and a NumPy reference."""

import numpy as np
import pytest

from wordstrata.core.arrays import normalize_rows
from wordstrata.core.constants import LINE_END_TOKEN, RARE_TOKEN
from wordstrata.embedding.simd import LANE_COUNT
from wordstrata.embedding.skipgram.kernel import train_chunk
from wordstrata.embedding.skipgram.kernel_state import (
    TEXT_LOSS_SUM,
    TEXT_PREDICTION_COUNT,
    VISUAL_LOSS_SUM,
    VISUAL_STEP_COUNT,
    VisualObjective,
    allocate_aligned_matrix,
    allocate_thread_buffers,
)
from wordstrata.embedding.skipgram.sampling_tables import build_text_objective

pytestmark = pytest.mark.simd

WORD_COUNT = 12
DIMENSIONS = 21
MARGIN = 0.2


class KernelHarness:
    """Random weights, on which every call of the kernel uses the same random samples."""

    def __init__(self, *, window=1, negative_count=0, picture_count=0, mapping_row_count=0):
        rng = np.random.default_rng(1)
        counts = np.arange(WORD_COUNT, 0, -1) ** 2
        self.text = build_text_objective(
            counts, window=window, negative_count=negative_count, subsampling_threshold=0
        )
        self.weights = allocate_aligned_matrix(mapping_row_count + 2 * WORD_COUNT, DIMENSIONS)
        self.weights[:, :DIMENSIONS] = 0.5 * rng.standard_normal((len(self.weights), DIMENSIONS))
        space_dimensions = mapping_row_count or DIMENSIONS
        self.pictures = normalize_rows(rng.standard_normal((picture_count, space_dimensions)))
        padded_pictures = allocate_aligned_matrix(picture_count, space_dimensions)
        padded_pictures[:, :space_dimensions] = self.pictures
        picture_indices = np.arange(WORD_COUNT, dtype=np.int32)
        picture_indices[picture_count:] = -1
        self.visual = VisualObjective(
            padded_pictures,
            picture_indices,
            picture_weights=np.ones(picture_count, np.float32),
            negative_count=7,
            margin=MARGIN,
            weight_decay=0.0,
            mapping_row_count=mapping_row_count,
        )

    def run_kernel(self, tokens, learning_rate=0.0, weights=None):
        """Return the updated copy of the weights, and the thread's buffers."""
        weights = (self.weights if weights is None else weights).astype(np.float32)
        buffers = allocate_thread_buffers(self.text, self.visual, hot_row_count=0, replica_offset=0)
        tokens, learning_rates = np.array(tokens, np.int32), (learning_rate, learning_rate)
        train_chunk(weights, tokens, self.text, self.visual, buffers, learning_rates)
        return weights, buffers

    def compute_gradient(self, tokens, learning_rate):
        updated_weights, _ = self.run_kernel(tokens, learning_rate)
        return (self.weights - updated_weights) / learning_rate

    def compute_text_loss(self, tokens, weights=None):
        _, buffers = self.run_kernel(tokens, weights=weights)
        return buffers.statistics[TEXT_LOSS_SUM]

    def compute_reference_loss(self, context_word, centre_word):
        """Return the negative log-probability under hierarchical softmax, in float64."""
        start, stop = self.text.path_offsets[centre_word : centre_word + 2]
        path = self.text.paths[start:stop]
        scores = self.weights[path | 1].astype(float) @ self.weights[2 * context_word]
        return np.logaddexp(0, -scores * (1 - 2 * (path & 1))).sum()


def test_allocate_aligned_matrix_aligns_and_pads_rows_to_registers(record_property):
    record_property("lane_count", LANE_COUNT)  # Checked by the rerun on a generic CPU.
    matrix = allocate_aligned_matrix(3, LANE_COUNT + 1)
    assert matrix.shape == (3, 2 * LANE_COUNT)
    assert matrix.ctypes.data % (LANE_COUNT * matrix.itemsize) == 0


def test_hierarchical_softmax_probabilities_sum_to_one():
    harness = KernelHarness()
    losses = np.array([harness.compute_reference_loss(3, word) for word in range(WORD_COUNT)])
    assert np.exp(-losses).sum() == pytest.approx(1)


@pytest.mark.parametrize("weight_scale", [1, 4], ids=["moderate", "saturated"])
def test_train_chunk_loss_is_negative_log_probability(weight_scale):
    harness = KernelHarness()
    harness.weights *= weight_scale
    for word in range(WORD_COUNT):
        expected = harness.compute_reference_loss(3, word) + harness.compute_reference_loss(word, 3)
        assert harness.compute_text_loss([3, word]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("negative_count", [0, 5, 30])
@pytest.mark.parametrize("window", [1, 5, 12])
def test_train_chunk_text_gradient_matches_finite_differences(window, negative_count):
    harness = KernelHarness(window=window, negative_count=negative_count)
    rng = np.random.default_rng(2)
    tokens = [*rng.integers(WORD_COUNT, size=40), LINE_END_TOKEN, 1, 2]
    gradient = harness.compute_gradient(tokens, learning_rate=2e-5)
    for _ in range(5):
        noise = rng.standard_normal(gradient.shape) * (gradient != 0)
        perturbation = 0.003 * (np.sign(gradient) + noise)
        forward_loss = harness.compute_text_loss(tokens, harness.weights + perturbation)
        backward_loss = harness.compute_text_loss(tokens, harness.weights - perturbation)
        expected = (forward_loss - backward_loss) / 2
        assert (gradient * perturbation).sum() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("mapping_row_count", [0, 30], ids=["model_a", "model_b"])
def test_train_chunk_visual_gradient_matches_finite_differences(mapping_row_count):
    harness = KernelHarness(picture_count=9, mapping_row_count=mapping_row_count)
    pictured_words, unpictured_word = [0, 4, 7, 4, 2], 11
    # With one word on each line, there is no linguistic gradient.
    tokens = [
        token for word in [*pictured_words, unpictured_word] for token in (word, LINE_END_TOKEN)
    ]
    learning_rate = 1e-4
    updated_weights, buffers = harness.run_kernel(tokens, learning_rate)
    negative_pictures = buffers.negative_pictures

    def evaluate_equation_4(weights):
        vectors = weights[mapping_row_count::2][pictured_words, :DIMENSIONS]
        if mapping_row_count:
            vectors = vectors @ weights[:mapping_row_count, :DIMENSIONS].T
        cosines = normalize_rows(vectors) @ harness.pictures.T
        positive_cosines = cosines[range(len(pictured_words)), pictured_words, None]
        hinge_losses = (MARGIN - positive_cosines + cosines[:, negative_pictures]).clip(0)
        return (hinge_losses * (negative_pictures != np.c_[pictured_words])).sum()

    weights = harness.weights.astype(float)
    expected_gradient = np.zeros(weights.shape)
    for index in np.ndindex(len(weights), DIMENSIONS):
        step = np.zeros(weights.shape)
        step[index] = 1e-6
        difference = evaluate_equation_4(weights + step) - evaluate_equation_4(weights - step)
        expected_gradient[index] = difference / 2e-6
    assert np.abs(expected_gradient[: mapping_row_count or None]).max() > 0.1
    gradient = (harness.weights - updated_weights) / learning_rate
    np.testing.assert_allclose(gradient, expected_gradient, atol=5e-3)
    expected_loss = evaluate_equation_4(weights)
    assert buffers.statistics[VISUAL_LOSS_SUM] == pytest.approx(expected_loss, rel=1e-4)
    assert buffers.statistics[VISUAL_STEP_COUNT] == len(pictured_words)


@pytest.mark.parametrize("weight", [0, 0.25, 1])
def test_train_chunk_takes_visual_step_with_probability_of_picture_weight(weight):
    harness = KernelHarness(picture_count=9)
    harness.visual.picture_weights[4] = weight
    _, buffers = harness.run_kernel([4, LINE_END_TOKEN] * 4_000)
    assert buffers.statistics[VISUAL_STEP_COUNT] == pytest.approx(4_000 * weight, rel=0.1)


def test_train_chunk_window_skips_rare_tokens():
    harness = KernelHarness()
    adjacent_loss = harness.compute_text_loss([1, 2])
    assert harness.compute_text_loss([1, RARE_TOKEN, RARE_TOKEN, 2]) == adjacent_loss > 0


def test_train_chunk_window_stops_at_line_end():
    assert KernelHarness().compute_text_loss([1, LINE_END_TOKEN, 2, LINE_END_TOKEN]) == 0


def test_train_chunk_counts_each_context_pair():
    _, buffers = KernelHarness().run_kernel([5] * 1_000)
    assert buffers.statistics[TEXT_PREDICTION_COUNT] == 2 * 999
