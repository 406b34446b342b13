"""The rows of `evaluate`: which scores are compared, and which comparisons form a family."""

import numpy as np
import pytest

from wordstrata.evaluation.proportion import estimate_proportion
from wordstrata.evaluation.scores import BenchmarkScore
from wordstrata.services.evaluation.score_table import tabulate_scores


def make_score(ref, percentage, centred_percentage=None, benchmark="men"):
    raw, centred = (
        hit_count and estimate_proportion(np.arange(100) < hit_count, with_interval=True)
        for hit_count in (percentage, centred_percentage)
    )
    return BenchmarkScore(
        ref, benchmark, "metric", raw, 100, 100, "basis", centred_estimate=centred
    )


def build_rows(*scores):
    return tabulate_scores(list(scores), {score.ref: f"{score.ref}@0" for score in scores})


@pytest.mark.parametrize(
    ("first", "second", "expected_difference", "is_centred"),
    [
        pytest.param((40, 55), (60,), 0.05, True, id="centred_input_is_stronger"),
        pytest.param((50, 45), (60,), 0.1, False, id="raw_input_is_stronger"),
        pytest.param((60,), (40, 55), -0.05, True, id="input_is_second"),
        pytest.param((40, 55), (30, 70), -0.1, False, id="two_inputs"),
    ],
)
def test_tabulate_scores_compares_run_with_stronger_input_score(
    first, second, expected_difference, is_centred
):
    baseline_row, row = build_rows(make_score("a", *first), make_score("b", *second))
    assert (baseline_row["score"], row["score"]) == (first[0] / 100, second[0] / 100)
    assert (baseline_row["versus"], row["versus"]) == (None, "a")
    assert row["difference"] == pytest.approx(expected_difference)
    assert row["difference_centred"] is is_centred


def test_tabulate_scores_corrects_within_each_benchmark():
    rows = build_rows(
        *(make_score(ref, percentage) for ref, percentage in (("a", 50), ("b", 60), ("c", 52))),
        *(
            make_score(ref, percentage, benchmark="ap")
            for ref, percentage in (("a", 50), ("b", 60))
        ),
    )
    factors = {
        (row["ref"], row["benchmark"]): row["difference_p"] / row["difference_p_uncorrected"]
        for row in rows
        if row["versus"]
    }
    assert factors == pytest.approx({("b", "men"): 2, ("c", "men"): 1, ("b", "ap"): 1})
