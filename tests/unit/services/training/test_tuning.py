"""The split of rated pairs for tuning."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest

from wordstrata import InputError
from wordstrata.ingest.benchmarks.ratings import PairRatings
from wordstrata.services.evaluation.coverage import compute_coverage
from wordstrata.services.evaluation.pair_benchmarks import select_scales
from wordstrata.services.training.tuning import split_ratings

WORDS = [f"w{index}_({sense})" for index in range(10) for sense in "ab"]


def split_pairs(pairs):
    benchmark = PairRatings(pairs, {"similarity": np.arange(len(pairs), dtype=float)})
    scales = select_scales(benchmark, partial(compute_coverage, {"run": WORDS}))
    return split_ratings(WORDS, scales, 0.5, np.random.default_rng(0))


def test_split_ratings_separates_words_and_keeps_senses_together():
    split = split_pairs([*combinations(WORDS, 2), ("emu", WORDS[0])])
    [search_scale], [test_scale] = split.search_scales, split.test_scales
    search_words, test_words = (
        {WORDS[index] for index in scale.row_indices[scale.judgements.pairs].flat}
        for scale in (search_scale, test_scale)
    )
    assert test_words == set(split.held_out_words) == set(WORDS) - search_words
    assert (len(test_words), len({word.partition("_")[0] for word in test_words})) == (10, 5)
    assert (len(test_scale.judgements.pairs), test_scale.total_pair_count) == (45, 191)


def test_split_ratings_with_too_few_pairs_raises():
    with pytest.raises(InputError, match=r"10 rated pairs.*cover 6 of its 6 pairs"):
        split_pairs(list(combinations(WORDS[:4], 2)))
