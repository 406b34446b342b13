"""The p-values, q-values and thresholds of `diff --noise`."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import false_discovery_control

from support.diff_simulation import (
    diff_corpora,
    generate_documents,
    split_documents,
    swap_contexts,
)
from wordstrata import SkipGram
from wordstrata.evaluation.control_changes import ControlChanges
from wordstrata.evaluation.noise_model import NoiseModel, compute_noise_columns


def simulate_diff(word_count, control_count, corpus_count, rng, changed_count=0):
    """Return the columns and counts of a diff whose noise falls with a word's lowest count."""
    counts = np.exp(rng.uniform(1.6, 8, (word_count, corpus_count))).astype(np.int64)
    log_counts = np.log(counts.min(1, initial=3_000))
    logits = 2 - 0.4 * log_counts + 0.4 * rng.standard_normal(word_count)
    logits = logits + (0.8 - 0.06 * log_counts) * rng.standard_normal(
        (control_count + 1, word_count)
    )
    logits[0, :changed_count] += 6
    changes, *control_changes = expit(logits).round(6)
    word_indices = np.arange(word_count)
    controls = [ControlChanges(word_indices, row, 1 - row, counts) for row in control_changes]
    model = NoiseModel.from_controls(controls, counts)
    return {"change": changes, **compute_noise_columns(changes, [model])}, counts


@pytest.mark.parametrize("corpus_count", [0, 2])
@pytest.mark.parametrize(("word_count", "control_count"), [(30, 1), (30, 12), (500, 1), (500, 3)])
def test_compute_noise_columns_without_change_is_calibrated(
    word_count, control_count, corpus_count
):
    rng = np.random.default_rng(0)
    diffs = [simulate_diff(word_count, control_count, corpus_count, rng)[0] for _ in range(60)]
    assert 0 < np.mean([columns["beyond_noise"] for columns in diffs]) < 0.05
    assert np.mean([columns["q_value"].min() < 0.05 for columns in diffs]) <= 0.1


def test_compute_noise_columns_is_calibrated_in_each_frequency_band():
    columns, counts = simulate_diff(10_000, 3, 2, np.random.default_rng(0))
    bands = np.digitize(counts.min(1), [10, 30, 200])
    assert all(0.02 < columns["beyond_noise"][bands == band].mean() < 0.06 for band in range(4))
    assert np.all(np.diff([columns["noise"][bands == band].mean() for band in range(4)]) < 0)


def test_compute_noise_columns_finds_changed_words_with_consistent_columns():
    columns, _ = simulate_diff(2_000, 3, 2, np.random.default_rng(0), changed_count=5)
    assert columns["q_value"][:5].max() < 0.05
    np.testing.assert_array_equal(columns["beyond_noise"], columns["change"] > columns["noise"])
    np.testing.assert_array_equal(columns["beyond_noise"], columns["p_value"] < 0.05)
    np.testing.assert_allclose(columns["q_value"], false_discovery_control(columns["p_value"]))


def test_compute_thresholds_inverts_compute_p_values():
    rng, counts = np.random.default_rng(0), np.empty((100, 0), np.int64)
    controls = [
        ControlChanges(np.arange(100), row, row, counts) for row in rng.beta(2, 9, (3, 100))
    ]
    model = NoiseModel.from_controls(controls, counts)
    np.testing.assert_allclose(model.compute_p_values(model.compute_thresholds()), 0.05)


def test_compute_noise_columns_with_constant_controls_ignores_rounding_errors():
    zeros, counts = np.zeros(30), np.empty((30, 0), np.int64)
    model = NoiseModel.from_controls([ControlChanges(np.arange(30), zeros, zeros, counts)], counts)
    columns = compute_noise_columns(np.array([0, 2e-6, 0.3] * 10), [model])
    assert columns["beyond_noise"].tolist() == [False, False, True] * 10


@pytest.mark.parametrize("by_line", [False, True])
def test_resplit_controls_flag_swapped_words_and_few_others(by_line):
    rng = np.random.default_rng(0)
    words, documents = generate_documents(400, 700, rng)
    first, second = split_documents(words, documents, rng, by_line=by_line)
    method = SkipGram(dimensions=16, epochs=2, threads=1)
    table = diff_corpora(method, (first, swap_contexts(second, words[10:12])), rng)
    assert table.loc[words[10:12], "beyond_noise"].all()
    assert table.drop(words[10:12])["beyond_noise"].mean() <= 0.06
