"""The validation, defaults and inheritance of skip-gram's settings."""

from types import SimpleNamespace

import pytest

from wordstrata import InputError, SkipGram


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"epochs": 0}, "epochs.*not 0"),
        ({"threads": 0}, "threads.*not 0"),
        ({"variant": "c"}, "variant.*not 'c'"),
        ({"rate": float("nan")}, "rate.*not nan"),
        ({"centre": False}, "centre=False requires smoothing=0"),
    ],
)
def test_skipgram_with_invalid_field_raises(fields, message):
    with pytest.raises(InputError, match=message):
        SkipGram(**fields)


@pytest.mark.parametrize(
    ("token_count", "expected_window"), [(3_999_999, 5), (4_000_000, 3), (16_000_000, 2)]
)
def test_resolve_defaults_narrows_window_for_larger_corpus(token_count, expected_window):
    corpus = SimpleNamespace(token_count=token_count, words=["a", "b", "c"], min_count=5)
    assert SkipGram().resolve_defaults(corpus, grounded=False).window == expected_window
    assert SkipGram(window=7).resolve_defaults(corpus, grounded=False).window == 7


@pytest.mark.parametrize(
    ("agreement", "grounded", "expected"),
    [(True, True, 0.7), (False, True, 0.8), (True, False, 0.4)],
)
def test_resolve_defaults_smoothing_depends_on_pictures_and_agreement(
    agreement, grounded, expected
):
    corpus = SimpleNamespace(token_count=100, words=["a", "b", "c"], min_count=5)
    settings = SkipGram(agreement=agreement).resolve_defaults(corpus, grounded=grounded)
    assert settings.smoothing == expected


@pytest.mark.parametrize(
    ("negative", "inherited_negative", "objective"),
    [(0, 5, "negative sampling"), (5, 0, "hierarchical softmax")],
)
def test_inherit_settings_with_other_objective_raises(negative, inherited_negative, objective):
    with pytest.raises(InputError, match=f"negative={negative} .* {objective}"):
        SkipGram(negative=negative).inherit_settings(SkipGram(negative=inherited_negative))
