"""The matching of a benchmark's words against several versions."""

import pytest

from wordstrata import InputError
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.services.evaluation.coverage import compute_coverage, get_pair_rows

WORDS_BY_REF = {"a": ["Owl", "bat", "cat", "emu"], "b": ["bat", "cat", "owl"]}
BENCHMARK_WORDS = ["owl", "emu", "cat", "bat", "owl"]


def test_compute_coverage_scores_words_of_every_version():
    coverage = compute_coverage(WORDS_BY_REF, BENCHMARK_WORDS)
    assert coverage.index_by_word == {"bat": 0, "cat": 1, "owl": 2}
    first, second = coverage.versions.values()
    assert (first.row_indices.tolist(), second.row_indices.tolist()) == ([1, 2, 0], [0, 1, 2])
    assert (first.missing_words, second.missing_words) == ([], ["emu"])
    assert (first.matches, second.matches) == ({"owl": "Owl"}, {})


def test_compute_coverage_within_vocabulary_scores_only_its_words():
    coverage = compute_coverage(WORDS_BY_REF, BENCHMARK_WORDS, Vocabulary(["bat_(animal)", "owl"]))
    assert (coverage.scored_words, coverage.excluded_count) == (["bat", "owl"], 0)


def test_compute_coverage_with_excluded_words_counts_only_shared_ones():
    coverage = compute_coverage(WORDS_BY_REF, BENCHMARK_WORDS, excluded_words=["Cat", "emu"])
    assert (coverage.scored_words, coverage.excluded_count) == (["bat", "owl"], 1)


@pytest.mark.parametrize(
    ("excluded_words", "expected_message"),
    [([], "Only 2 of the pairs .* Not found: 'emu'"), (["cat"], "labels of 1 .*--hold-out")],
)
def test_validate_item_count_below_minimum_raises(excluded_words, expected_message):
    coverage = compute_coverage(WORDS_BY_REF, BENCHMARK_WORDS, excluded_words=excluded_words)
    coverage.validate_item_count(3, "pairs")
    with pytest.raises(InputError, match=expected_message):
        coverage.validate_item_count(2, "pairs")


def test_get_pair_rows_with_unknown_word_returns_minus_one():
    rows = get_pair_rows({"bat": 0, "owl": 4}, [("owl", "bat"), ("yak", "owl")])
    assert rows.tolist() == [[4, 0], [-1, 4]]
