"""Store the picture weights in a checkpoint. Importing this loads neither Numba nor torch."""

import json

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.core.records import Checkpoint

PICTURE_WEIGHTS_KEY = "picture_weights"
"""The stored name of the weight of each picture that a run is trained on."""

PICTURED_WORDS_KEY = "pictured_words"
"""The stored name of their words: the bytes of a JSON list."""


def encode_picture_weights(words: list[str], weights: Float32Array) -> Checkpoint:
    """Return the checkpoint arrays that hold the `weights` of the pictures of `words`."""
    word_bytes = np.frombuffer(json.dumps(words).encode(), np.uint8)
    return {PICTURED_WORDS_KEY: word_bytes, PICTURE_WEIGHTS_KEY: weights}


def decode_picture_weights(checkpoint: Checkpoint) -> dict[str, float]:
    """Return each picture's weight by its word, or nothing for a run without `agreement`."""
    if PICTURE_WEIGHTS_KEY not in checkpoint:
        return {}
    words = json.loads(checkpoint[PICTURED_WORDS_KEY].tobytes())
    return dict(zip(words, checkpoint[PICTURE_WEIGHTS_KEY].tolist(), strict=True))
