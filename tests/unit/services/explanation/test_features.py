"""The division of a cosine among features, against hand-computed values and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine as compute_cosine_distance

from wordstrata.services.explanation.features import (
    compare_features,
    compute_cosine,
    compute_mean_direction,
    decompose_cosine,
    select_distinguishing_features,
    select_shared_features,
)

NAMES = ["a", "b", "c", "d"]
VECTORS = st.lists(st.integers(-9, 9).map(float), min_size=4, max_size=4).filter(any)


@given(VECTORS, VECTORS, st.sampled_from([1e-38, 1, 1e38]))
def test_decompose_cosine_sums_to_cosine_and_distance(vector, vector2, scale):
    expected_distance = compute_cosine_distance(vector, vector2)
    vector = [scale * value for value in vector]
    features = decompose_cosine(NAMES, vector, vector2)
    assert compute_cosine(vector, vector2) == pytest.approx(1 - expected_distance)
    assert sum(row["contribution"] for row in features) == pytest.approx(1 - expected_distance)
    assert sum(row["distance"] for row in features) == pytest.approx(expected_distance)


@given(VECTORS, VECTORS, VECTORS)
def test_compare_features_with_other_names_sums_to_change_of_cosine(old, new, other):
    before = decompose_cosine(NAMES, old, other)
    after = decompose_cosine(["e", "c", "b", "a"], new, other)
    expected = compute_cosine_distance(old, other) - compute_cosine_distance(new, other)
    changes = [row["change"] for row in compare_features(before, after, 5)]
    assert sum(changes) == pytest.approx(expected)
    assert changes == sorted(changes, key=abs, reverse=True)


def test_compare_features_with_reordered_columns_finds_no_change():
    before = decompose_cosine(NAMES, [1, 2, 3, 4], [4, 3, 1, 1])
    after = decompose_cosine(NAMES[::-1], [4, 3, 2, 1], [1, 1, 3, 4])
    assert compare_features(before, after, 4) == []


def test_select_features_omits_zero_contributions_and_equal_values():
    features = decompose_cosine(NAMES, [1, 2, 2, 0], [1, 0, -4, 8])  # The norms are 3 and 9.
    shared = {row["feature"]: row["contribution"] for row in select_shared_features(features, 4)}
    assert list(shared.items()) == [("a", pytest.approx(1 / 27)), ("c", pytest.approx(-8 / 27))]
    distinguishing = select_distinguishing_features(features, 4)
    assert [row["feature"] for row in distinguishing] == ["c", "d", "b"]


def test_compute_mean_direction_weighs_vectors_equally():
    assert np.allclose(compute_mean_direction([[2, 0], [0, 6]]), [2, 2])
