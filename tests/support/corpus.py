"""A synthetic corpus whose words have known semantic and visual vectors."""

import numpy as np

from wordstrata import SkipGram
from wordstrata.core.arrays import normalize_rows

VOCABULARY_SIZE = 240
WORDS = [f"w{index:03}" for index in range(VOCABULARY_SIZE)]
SMALL_SETTINGS = {"dimensions": 24, "epochs": 3, "threads": 1, "early_vocabulary": 100}

_rng = np.random.default_rng(0)
TRUE_VECTORS = normalize_rows(_rng.standard_normal((VOCABULARY_SIZE, 6)).astype("f4"))
VISUAL_VECTORS = TRUE_VECTORS @ _rng.standard_normal((6, 40))
VISUAL_VECTORS += _rng.standard_normal((VOCABULARY_SIZE, 40))
VISUAL_FEATURES = dict(zip(WORDS[40:], VISUAL_VECTORS[40:], strict=True))


def make_small_skipgram(**changes):
    """Return `SMALL_SETTINGS`, overridden by `changes`, as a `SkipGram`."""
    return SkipGram(**(SMALL_SETTINGS | changes))


def generate_lines(line_count=4_000, seed=0, true_vectors=TRUE_VECTORS):
    """Return lines of twelve words, sampled by their cosine with each line's random topic."""
    rng = np.random.default_rng(seed)
    topics = normalize_rows(rng.standard_normal((line_count, true_vectors.shape[1])).astype("f4"))
    weights = np.exp(7 * topics @ true_vectors.T) / np.sqrt(np.arange(VOCABULARY_SIZE) + 5)
    cumulative_weights = weights.cumsum(1)
    samples = rng.random((line_count, 12)) * cumulative_weights[:, -1:]
    return [
        " ".join(WORDS[index] for index in np.searchsorted(line_weights, line_samples))
        for line_weights, line_samples in zip(cumulative_weights, samples, strict=True)
    ]


def write_corpus(path, *arguments, **keywords):
    """Write `generate_lines(*arguments, **keywords)` to `path`, and return `path`."""
    path.write_text("\n".join(generate_lines(*arguments, **keywords)) + "\n")
    return path


def correlate_with_true_cosines(words, vectors):
    """Return the Pearson correlation between the cosines of `vectors` and of `TRUE_VECTORS`."""
    true_vectors = TRUE_VECTORS[[WORDS.index(word) for word in words]]
    unit_vectors = normalize_rows(np.asarray(vectors))
    pairs = np.triu_indices(len(unit_vectors), 1)
    true_cosines = (true_vectors @ true_vectors.T)[pairs]
    return np.corrcoef(true_cosines, (unit_vectors @ unit_vectors.T)[pairs])[0, 1]
