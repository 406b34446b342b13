"""Which differences between vectors count as rounding."""

import numpy as np
import pytest
import torch

from wordstrata.services.ingestion.row_comparison import is_rounding

VECTORS = np.random.default_rng(0).standard_normal((200, 50)).astype(np.float32)
ROUNDINGS = {
    "float16": lambda vectors: vectors.astype(np.float16),
    "float16 as text": lambda vectors: vectors.astype(np.float16).astype(str),
    "five decimals": lambda vectors: np.strings.mod("%.5f", vectors),
    "six decimals of float16": lambda vectors: np.strings.mod("%.6f", vectors.astype(np.float16)),
    "bfloat16": lambda vectors: torch.from_numpy(vectors).bfloat16().float().numpy(),
    "four decimals": lambda vectors: np.strings.mod("%.4f", vectors),
    "three decimals": lambda vectors: vectors.round(3),
    "four digits": lambda vectors: np.strings.mod("%.4g", vectors),
    "six digits": lambda vectors: np.strings.mod("%g", vectors),
}


@pytest.mark.parametrize("scale", [0.05, 1, 30])
@pytest.mark.parametrize("name", ROUNDINGS)
def test_is_rounding_accepts_file_formats_in_both_directions(name, scale):
    vectors = VECTORS * np.float32(scale)
    rounded_vectors = ROUNDINGS[name](vectors).astype(np.float32)
    assert is_rounding(rounded_vectors, vectors).all()
    assert is_rounding(vectors, rounded_vectors).all()


def test_is_rounding_rejects_small_noise_at_full_precision():
    noise = np.random.default_rng(1).standard_normal(VECTORS.shape, np.float32)
    assert not is_rounding(VECTORS + np.float32(1e-3) * noise, VECTORS).any()


@pytest.mark.parametrize(
    ("vector", "stored_vector"),
    [
        ([0.501, 0.2], [0.5, 0.2]),
        ([1.003, 2, 0.5], [1, 2, 0.5]),
        ([0.001, 0.002], [0.0014, 0.0016]),
        ([10_001, 0.5], [10_000, 0.5]),
        ([10_000.5, 0.6], [10_000.5, 0.5]),
        ([1e-7, 2e-7], [2e-7, 1e-7]),
    ],
    ids=[
        "small change",
        "one value of a round row",
        "other direction",
        "count",
        "small feature beside a large one",
        "tiny norm",
    ],
)
def test_is_rounding_rejects_real_change(vector, stored_vector):
    assert not is_rounding(np.float32([vector]), np.float32([stored_vector])).any()
