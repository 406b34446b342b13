"""The selection of the scored pairs of ratings, matrices and embeddings."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from wordstrata import InputError
from wordstrata.ingest.benchmarks.loader import load_benchmarks
from wordstrata.services.evaluation import pair_benchmarks
from wordstrata.services.evaluation.coverage import compute_coverage

WORDS = ["owl", "hawk", "bat_(animal)", "cat", "dog", "emu"]
RATINGS = [(*pair, index) for index, pair in enumerate(combinations(WORDS, 2))]


def select_pairs(words=WORDS, ratings=None, categories=None, rdm=None, within_categories=None):
    benchmarks = load_benchmarks(
        ratings, categories, None, rdm, None, "utf-8", within_categories=within_categories
    )
    compute_version_coverage = partial(compute_coverage, {"base": words})
    return list(pair_benchmarks.iter_pair_benchmarks(None, benchmarks, compute_version_coverage))


def list_pairs(benchmark):
    words = benchmark.coverage.scored_words
    return [tuple(words[index] for index in pair) for pair in benchmark.judgements.pairs]


def test_within_categories_selects_each_pair_that_shares_any_category_once():
    categories = [("Owl", "bird"), ("hawk", "bird"), ("cat", "pet"), ("dog", "pet")]
    categories += [(f"yak{index}", f"kind{index}") for index in range(10)] * 2
    categories += [(word, "winged") for word in ("Owl", "hawk", "bat")]
    frame = pd.DataFrame(categories, columns=["word", "category"])
    plain, within = select_pairs(ratings=RATINGS, within_categories=frame)
    bat_pairs = [("owl", "bat_(animal)"), ("hawk", "bat_(animal)")]
    assert list_pairs(within) == [("owl", "hawk"), *bat_pairs, ("cat", "dog")]
    assert within.judgements.values.tolist() == [0, 1, 5, 12]
    assert within.basis != plain.basis
    assert select_pairs(WORDS, RATINGS, frame, within_categories=True)[1].basis == within.basis


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ratings": RATINGS, "within_categories": True}, "has exactly one. That has 0"),
        ({"within_categories": {"bird": ["owl", "emu"]}}, "requires `ratings`"),
        ({"ratings": RATINGS, "within_categories": {"bird": ["owl", "emu"]}}, "Only 1 of"),
    ],
)
def test_within_categories_with_invalid_argument_raises(arguments, message):
    with pytest.raises(InputError, match=message):
        select_pairs(**arguments)[1].validate_pair_count()


def test_stack_keeps_each_subject_aligned_with_covered_pairs():
    stack = np.array(list(map(squareform, np.random.default_rng(0).random((3, 15)))))
    [benchmark] = select_pairs(WORDS[:1] + WORDS[2:], rdm=(WORDS, stack))
    rows, columns = np.vectorize(WORDS.index)(list_pairs(benchmark)).T
    orders = benchmark.judgements.subject_orders
    assert (orders.argsort() == stack[:, rows, columns].argsort()).all()
    assert (len(rows), benchmark.total) == (10, 15)
    assert (
        benchmark.basis != select_pairs(WORDS[:1] + WORDS[2:], rdm=(WORDS, stack.mean(0)))[0].basis
    )


def test_embedding_excludes_zero_vectors_and_other_spellings():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(7, 3)), [*WORDS, "Owl"])
    frame.loc["emu"] = 0
    [benchmark] = select_pairs(rdm=frame)
    expected = pdist(frame.loc[sorted(WORDS[:5])], "cosine")
    np.testing.assert_allclose(benchmark.judgements.values, expected)


def test_embedding_with_too_many_shared_words_is_sampled(monkeypatch):
    monkeypatch.setattr(pair_benchmarks, "MAX_MATRIX_WORDS", 4)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(7, 3)), [*WORDS, "yak"])
    [benchmark] = select_pairs(rdm=frame)
    expected = pdist(frame.loc[benchmark.coverage.scored_words], "cosine")
    np.testing.assert_allclose(benchmark.judgements.values, expected)
    assert (len(expected), benchmark.total) == (6, 21)
    assert "random sample of 4" in benchmark.report.notes[-1]
