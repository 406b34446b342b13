"""The scores of a trained run, against SciPy and the synthetic clusters."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from support.samples import WORDS, compute_cosines
from support.synthetic import CLUSTER_SIZE
from wordstrata import InputError


def test_evaluate_with_different_vocabularies_uses_common_pairs(trained_workspace, write_file):
    rng = np.random.default_rng(0)
    rated_pairs = [(i, j, int(rng.integers(5))) for i in range(12) for j in range(i + 1, 30)]
    lines = [f"W{i:02} w{j:02} {rating}" for i, j, rating in rated_pairs] + ["emu w01 3"]
    ratings_path = write_file("ratings.txt", "\n".join(lines))
    scores = trained_workspace.evaluate("base", "input/visual", ratings=ratings_path, store=False)

    # input/visual lacks the word at index 0.
    rows, columns, ratings = np.array([pair for pair in rated_pairs if pair[0] != 0]).T
    cosines = compute_cosines(trained_workspace.vectors("base"))[rows, columns]
    assert scores["score"][0] == pytest.approx(spearmanr(cosines, ratings).statistic)
    assert (scores["used"].tolist(), scores["total"][0]) == ([len(ratings)] * 2, len(lines))
    assert scores["missing"].tolist() == [["emu"], ["W00", "emu"]]


def test_evaluate_without_covered_pairs_names_missing_words(trained_workspace, write_file):
    with pytest.raises(InputError, match="'emu'"):
        trained_workspace.evaluate("base", ratings=write_file("ratings.txt", "emu w01 3"))


def test_evaluate_with_true_categories_ranks_run_above_input(trained_workspace, write_file):
    lines = [f"{word},category{index // CLUSTER_SIZE}\n" for index, word in enumerate(WORDS)]
    categories_path = write_file("categories.csv", "".join(lines))
    scores = trained_workspace.evaluate(
        "input/visual", "base", categories=categories_path, store=False
    )
    input_score, run_score = scores.query("metric == 'f_score'")["score"]
    assert run_score > max(input_score, 0.8)
