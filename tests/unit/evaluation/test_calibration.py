"""Seeded, small versions of benchmarks/calibration.py."""

from functools import partial

import pytest

from support import calibration
from wordstrata.evaluation import clustering_metrics


@pytest.mark.parametrize(
    ("simulate_trial", "word_count", "trial_count", "min_power"),
    [
        pytest.param(calibration.simulate_ratings, 60, 200, 0.1, id="ratings"),
        pytest.param(calibration.simulate_rdm, 60, 100, 0.4, id="rdm"),
        pytest.param(partial(calibration.simulate_rdm, signal=0), 30, 100, 0, id="unrelated_rdm"),
        pytest.param(
            partial(calibration.simulate_subjects, subject_count=4), 40, 50, 0, id="subjects"
        ),
        pytest.param(calibration.simulate_within_categories, 60, 100, 0.1, id="within_categories"),
        pytest.param(calibration.simulate_word_ratings, 120, 200, 0.3, id="word_ratings"),
        pytest.param(calibration.simulate_hits, 120, 300, 0.3, id="hits"),
        pytest.param(
            partial(calibration.simulate_categories, resample_count=30),
            120,
            60,
            0.3,
            id="categories",
        ),
    ],
)
def test_interval_and_paired_test_are_calibrated(
    simulate_trial, word_count, trial_count, min_power, monkeypatch
):
    monkeypatch.setattr(clustering_metrics, "cluster_graph", calibration.cluster_graph_with_kernel)
    for rates in calibration.measure_error_rates(simulate_trial, word_count, trial_count).values():
        assert rates.false_positive_rate <= 0.06
        assert rates.coverage >= 0.94
        assert rates.power >= min_power


def test_partition_intervals_are_calibrated():
    coverages = calibration.measure_partition_coverage(calibration.simulate_partition, 30, 50)
    assert min(coverages.values()) >= 0.92
