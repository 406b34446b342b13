"""The weights that training uses after `edge set`."""

import numpy as np

from wordstrata.core.records import Edges
from wordstrata.core.user_weights import UserWeight, apply_user_weights

EDGES = Edges(
    np.array([[1, 2], [2, 0], [0, 1]]),
    np.zeros((3, 2), np.float32),
    np.array([[0.75, 0.25], [0.5, 0.5], [0.25, 0.25]], np.float32),
)


def compute_weights(words, weight_by_pair):
    user_weights = {tuple(pair): UserWeight(weight, 0) for pair, weight in weight_by_pair.items()}
    return apply_user_weights(EDGES, words, user_weights).weights.tolist()


def test_apply_user_weights_normalises_only_their_source_words():
    weights = compute_weights("abc", {"bc": 0, "ac": 2.25, "ba": 0, "az": 9})
    assert weights == [[0.25, 0.75], [0, 0], [0.25, 0.25]]


def test_apply_user_weights_with_repeated_word_sets_each_of_its_rows():
    assert compute_weights("baa", {"ab": 0}) == [[0.75, 0.25], [1, 0], [0, 1]]
