"""Measure by simulation the error rates of every interval, p-value and flag that is reported."""

import argparse
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

from calibration_diff import report_diff_calibration
from measurement import DATA_DIRECTORY_HELP, print_row

from support import calibration
from wordstrata.evaluation import clustering_metrics

SEED = 2027  # The tests use seed 0.
TRIAL_COUNTS = {20: 2_000, 30: 2_000, 120: 2_000, 500: 2_000, 2_000: 2_000}
MATRIX_TRIAL_COUNTS = {20: 2_000, 30: 2_000, 120: 1_000, 500: 400, 2_000: 400}
STACK_TRIAL_COUNTS = {20: 1_000, 30: 1_000, 120: 500, 500: 100}
CATEGORY_TRIAL_COUNTS = {20: 500, 30: 500, 120: 500, 500: 200, 2_000: 100}

SIMULATIONS = {
    "Ratings, 5 pairs per word": (calibration.simulate_ratings, TRIAL_COUNTS),
    "Ratings, 1.5 pairs per word": (
        partial(calibration.simulate_ratings, pairs_per_word=1.5),
        TRIAL_COUNTS,
    ),
    "RDM": (calibration.simulate_rdm, MATRIX_TRIAL_COUNTS),
    "Unrelated RDM": (partial(calibration.simulate_rdm, signal=0), {30: 2_000, 120: 1_000}),
    "2 subjects": (partial(calibration.simulate_subjects, subject_count=2), STACK_TRIAL_COUNTS),
    "3 subjects": (partial(calibration.simulate_subjects, subject_count=3), STACK_TRIAL_COUNTS),
    "10 subjects": (calibration.simulate_subjects, STACK_TRIAL_COUNTS),
    "10 unrelated subjects": (partial(calibration.simulate_subjects, signal=0), STACK_TRIAL_COUNTS),
    "Within categories": (calibration.simulate_within_categories, STACK_TRIAL_COUNTS),
    "Concreteness": (calibration.simulate_word_ratings, TRIAL_COUNTS),
    "Zero-shot": (calibration.simulate_hits, TRIAL_COUNTS),
    "Categories": (calibration.simulate_categories, CATEGORY_TRIAL_COUNTS),
}


PARTITION_SIMULATIONS = {
    "RDM": calibration.simulate_partition,
    "Ratings, 5 pairs per word": partial(calibration.simulate_partition, pairs_per_word=5),
    "10 subjects": partial(calibration.simulate_partition, subject_count=10),
}


def report_partition_calibration() -> None:
    """Print the coverage of the intervals of `evaluate --partition`, in percent."""
    for index, ((title, simulate_trial), (word_count, trial_count)) in enumerate(
        product(PARTITION_SIMULATIONS.items(), STACK_TRIAL_COUNTS.items())
    ):
        coverages = calibration.measure_partition_coverage(
            simulate_trial, word_count, trial_count, SEED
        )
        if not index:
            print_row("Benchmark", "Words", "Trials", *coverages)
        percentages = (f"{100 * coverage:.1f}" for coverage in coverages.values())
        print_row(title, word_count, trial_count, *percentages)


def report_evaluation_calibration() -> None:
    """Print the error rates of `evaluate`, in percent."""
    rate_titles = ("Coverage", "False positives", "Power", "Coverage of the difference")
    print_row("Benchmark", "Metric", "Words", "Trials", *rate_titles)
    for title, (simulate_trial, trial_counts) in SIMULATIONS.items():
        for word_count, trial_count in trial_counts.items():
            rates = calibration.measure_error_rates(simulate_trial, word_count, trial_count, SEED)
            for metric, metric_rates in rates.items():
                percentages = (f"{100 * rate:.1f}" for rate in vars(metric_rates).values())
                print_row(title, metric, word_count, trial_count, *percentages)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help=DATA_DIRECTORY_HELP)
    parser.add_argument("--only", choices=["evaluate", "partition", "diff"], help="only this table")
    arguments = parser.parse_args()
    if arguments.only in (None, "evaluate"):
        with mock.patch.object(
            clustering_metrics, "cluster_graph", calibration.cluster_graph_with_kernel
        ):
            report_evaluation_calibration()
    if arguments.only in (None, "partition"):
        report_partition_calibration()
    if arguments.only in (None, "diff"):
        report_diff_calibration(arguments.data)


if __name__ == "__main__":
    main()
