"""Simulate `diff --noise` on arrays, for the calibration benchmark and its quick tests."""

from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from support.in_memory import generate_words
from wordstrata.core.arrays import find_row_indices, normalize_rows
from wordstrata.core.constants import JOINT_GRAPH, LINE_END_TOKEN
from wordstrata.core.records import VisualFeatures
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.loop import fit_in_memory
from wordstrata.embedding.registry import create_corpus_learner
from wordstrata.evaluation.control_changes import (
    compare_rerun,
    compare_resplit,
    find_neighbourhoods,
)
from wordstrata.evaluation.neighbour_change import compare_neighbourhoods
from wordstrata.evaluation.noise_model import (
    NoiseModel,
    compute_control_count,
    compute_noise_columns,
)
from wordstrata.services.training.corpus_resampling import TokenText, resplit_texts, stack_counts

MIN_COUNT = 5
LINES_PER_DOCUMENT = 10

_LINE_LENGTH = 12
_TOPIC_DIMENSIONS = 6


def generate_documents(word_count, document_count, rng):
    """Return words, and documents as lists of lines of token ids. A document has one topic."""
    word_vectors = normalize_rows(rng.standard_normal((word_count, _TOPIC_DIMENSIONS)))
    documents = []
    for document_topic in rng.standard_normal((document_count, _TOPIC_DIMENSIONS)):
        offsets = 0.5 * rng.standard_normal((LINES_PER_DOCUMENT, _TOPIC_DIMENSIONS))
        weights = np.exp(7 * normalize_rows(document_topic + offsets) @ word_vectors.T)
        cumulative_weights = (weights / (np.arange(word_count) + 20)).cumsum(1)
        samples = rng.random((LINES_PER_DOCUMENT, _LINE_LENGTH)) * cumulative_weights[:, -1:]
        documents.append(list(map(np.searchsorted, cumulative_weights, samples, strict=True)))
    return generate_words(word_count), documents


def split_documents(words, documents, rng, *, by_line):
    """Assign each document, or each line, to one of two texts at random, preserving the order."""
    units = [[line] for line in chain.from_iterable(documents)] if by_line else documents
    lines_by_side = [], []
    for unit, side in zip(units, rng.integers(2, size=len(units)), strict=True):
        lines_by_side[side].extend(np.append(line, LINE_END_TOKEN) for line in unit)
    return tuple(
        TokenText(words, np.concatenate(lines).astype(np.int32)) for lines in lines_by_side
    )


def swap_contexts(text, swapped_words):
    """Return `text` with the first two of `swapped_words` exchanged, the next two, and so on."""
    first_words, second_words = swapped_words[::2], swapped_words[1::2]
    replacements = dict(zip(first_words + second_words, second_words + first_words, strict=True))
    return TokenText([replacements.get(word, word) for word in text.words], text.token_ids)


def fit_text(method, text, seed):
    """Return the last graph of a skip-gram run on `text`."""
    corpus, pictures = text.build_corpus(MIN_COUNT), VisualFeatures.create_empty()
    learner = create_corpus_learner(method, corpus, pictures, "cpu")
    return fit_in_memory(learner, int(seed))[JOINT_GRAPH].graph


def diff_corpora(method, texts, rng):
    """Return the noise columns, and the lower `count`, of runs on two texts, indexed by word."""

    def fit_pair(pair):
        return [fit_text(method, text, rng.integers(2**63)) for text in pair]

    graphs = fit_pair(texts)
    words = sorted(set(graphs[0].words) & set(graphs[1].words))
    controls = []
    for _ in range(compute_control_count(len(words), has_corpus=True)):
        halves = resplit_texts(texts, (MIN_COUNT, MIN_COUNT), rng)
        get_counts = partial(stack_counts, halves)
        controls.append(
            compare_resplit(
                fit_pair(halves), get_counts, words, k=DEFAULT_NEIGHBOUR_COUNT, min_count=0
            )
        )
    counts = stack_counts(texts, words)
    pair = [find_neighbourhoods(graph, words, DEFAULT_NEIGHBOUR_COUNT) for graph in graphs]
    table = _tabulate_noise(words, pair, [NoiseModel.from_controls(controls, counts)])
    return table.assign(count=counts.min(1))


def diff_with_reruns(graphs, reruns_by_side):
    """Return the noise columns of two graphs, each with its list of reruns, indexed by word."""
    words, models = graphs[0].words, []
    pair = [find_neighbourhoods(graph, words, DEFAULT_NEIGHBOUR_COUNT) for graph in graphs]
    for graph, original, reruns in zip(graphs, pair, reruns_by_side, strict=True):
        counts = np.empty((len(words), 0), np.int64)
        if graph.counts is not None:
            counts = graph.counts[find_row_indices(graph.words, words), None]
        if controls := [compare_rerun(original, None, words, counts, rerun) for rerun in reruns]:
            models.append(NoiseModel.from_controls(controls, counts))
    table = _tabulate_noise(words, pair, models)
    return table if graphs[0].counts is None else table.assign(count=graphs[0].counts)


def _tabulate_noise(words, pair, models):
    changes = compare_neighbourhoods(pair).rounded_changes
    return pd.DataFrame({"change": changes, **compute_noise_columns(changes, models)}, words)
