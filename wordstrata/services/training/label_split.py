"""Split word categories into training labels and held-out words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from wordstrata.core.errors import InputError
from wordstrata.core.records import Labels
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.ingest.benchmarks.loader import load_categories
from wordstrata.ingest.benchmarks.sources import BenchmarkSource
from wordstrata.services.evaluation.coverage import find_word_rows

_MIN_CATEGORY_COUNT = 2


def read_training_labels(
    source: BenchmarkSource, encoding: str, words: list[str], hold_out: float
) -> Labels:
    """Read word categories, and return those that a classifier trains on.

    Parameters
    ----------
    source
        A file or Python object of words and their categories, or the name of a published benchmark.
    encoding
        The text encoding of the file.
    words
        The run's words.
    hold_out
        The minimum fraction of `words` that get no label. The split does not depend on the
        run's seed.

    Returns
    -------
    Labels
        The sorted categories of each training word, sorted by word.

    Raises
    ------
    InputError
        If the source is malformed, or the training words have fewer than two categories.
    """
    benchmark = load_categories(source, encoding, "labels")
    vocabulary = Vocabulary(words)
    categories_by_word = defaultdict(set)
    for category, members in benchmark.data.items():
        for row_index in find_word_rows(vocabulary, members).values():
            categories_by_word[words[row_index]].add(category)

    max_word_count = len(words) - math.ceil(round(hold_out * len(words), 6))
    training_words = _sample_stratified_words(categories_by_word, max_word_count)
    labels = {word: sorted(categories_by_word[word]) for word in training_words}
    category_count = len({category for categories in labels.values() for category in categories})
    if category_count < _MIN_CATEGORY_COUNT:
        raise InputError(
            f"A classifier needs {_MIN_CATEGORY_COUNT} categories, but `labels` (--labels) "
            f"has {category_count} for the {len(labels):,} words of the run that it labels and "
            "that are not held out."
        )
    return labels


def _sample_stratified_words(
    categories_by_word: Mapping[str, Iterable[str]], max_word_count: int
) -> list[str]:
    """Return a sorted sample to which each category contributes in proportion to its size."""
    strata = defaultdict(list)
    for word in sorted(categories_by_word):
        strata[min(categories_by_word[word])].append(word)
    rng = np.random.default_rng(0)
    quantile_by_word = {
        word: (rank + 0.5) / len(stratum)
        for stratum in strata.values()
        for word, rank in zip(stratum, rng.permutation(len(stratum)).tolist(), strict=True)
    }
    return sorted(sorted(quantile_by_word, key=quantile_by_word.__getitem__)[:max_word_count])
