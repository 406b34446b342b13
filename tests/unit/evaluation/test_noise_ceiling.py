"""The scores and the noise ceiling of a stack of subjects' matrices."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import rankdata, spearmanr

from support.paths import REPOSITORY_ROOT
from support.rsa import create_judgements, score_matrix
from wordstrata.evaluation.noise_ceiling import compute_noise_ceiling

RSATOOLBOX = json.loads((REPOSITORY_ROOT / "tests" / "data" / "rsatoolbox.json").read_text())


@pytest.mark.parametrize("case", ["complete", "incomplete"])
def test_scores_and_noise_ceiling_match_rsatoolbox(case):
    expected, stack = RSATOOLBOX[case], np.array(RSATOOLBOX["stack"], float)
    stack[:, expected["missing"]] = np.nan
    judgements = create_judgements(stack)
    estimate = score_matrix(np.array(RSATOOLBOX["vectors"]), judgements, 0)
    assert estimate.subject_scores == pytest.approx(expected["subject_scores"])
    assert estimate.score == pytest.approx(np.mean(expected["subject_scores"]))
    assert compute_noise_ceiling(judgements) == pytest.approx(expected["noise_ceiling"])


@pytest.mark.parametrize("resample_count", [0, 100])
def test_subjects_with_different_missing_pairs_are_scored_on_their_own(resample_count):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(25, 4))
    stack = pdist(vectors, "cosine") + rng.normal(size=(4, 300))
    stack[rng.random(stack.shape) < [[0], [0.2], [0.6], [1]]] = np.nan
    judgements = create_judgements(stack)

    def correlate_rows(values, row):
        return spearmanr(values, row, nan_policy="omit").statistic

    scores = [correlate_rows(pdist(vectors, "cosine"), row) for row in stack[:3]]
    estimate = score_matrix(vectors, judgements, resample_count)
    assert estimate.subject_scores == pytest.approx([*scores, None])
    assert estimate.score == pytest.approx(np.mean(scores))

    ranks = np.ma.masked_invalid(rankdata(stack[:3], axis=1, nan_policy="omit"))
    quantiles = (ranks - 0.5) / ranks.count(1)[:, None]
    bounds = [
        [
            correlate_rows(quantiles[rows].mean(0).round(12).filled(np.nan), stack[index])
            for rows in (np.arange(3) != index, slice(None))
        ]
        for index in range(3)
    ]
    assert compute_noise_ceiling(judgements) == pytest.approx(np.mean(bounds, axis=0))


def test_compute_noise_ceiling_of_subjects_without_common_pairs_has_no_lower_bound():
    stack = np.where([np.arange(10) < 5, np.arange(10) >= 5], np.arange(10.0), np.nan)
    assert compute_noise_ceiling(create_judgements(stack)) == (None, pytest.approx(1))


def test_compute_noise_ceiling_of_one_matrix_is_undefined():
    assert compute_noise_ceiling(create_judgements(np.arange(10.0))) == (None, None)


def test_interval_of_subjects_who_disagree_is_wider_than_that_of_identical_subjects():
    vectors, other_vectors = np.random.default_rng(0).normal(size=(2, 80, 4))
    distances, other_distances = pdist(vectors, "cosine"), pdist(other_vectors, "cosine")
    mixed = score_matrix(vectors, create_judgements([distances, other_distances] * 2))
    identical = score_matrix(vectors, create_judgements([distances + other_distances] * 4))
    assert mixed.p_value > 0.05 > 0.001 > identical.p_value
