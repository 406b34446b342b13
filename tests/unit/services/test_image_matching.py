"""The selection of held-out words."""

import numpy as np

from wordstrata.services.image_matching import compute_held_out_mask

WORDS = [f"word{index}" for index in range(2_000)]


def test_compute_held_out_mask_smaller_fraction_selects_subset():
    smaller_mask, larger_mask = (compute_held_out_mask(WORDS, fraction) for fraction in (0.1, 0.5))
    np.testing.assert_allclose([smaller_mask.mean(), larger_mask.mean()], [0.1, 0.5], atol=0.03)
    assert larger_mask[smaller_mask].all()


def test_compute_held_out_mask_ignores_order_case_and_sense_tags():
    variants = [f"{word.upper()}_(sense)" for word in reversed(WORDS)]
    expected_mask = compute_held_out_mask(WORDS, 0.5)[::-1]
    assert np.array_equal(compute_held_out_mask(variants, 0.5), expected_mask)
