"""The quality of skip-gram's training, against gensim and across thread counts."""

from dataclasses import replace

import numpy as np
import pytest

from support.corpus import correlate_with_true_cosines, make_small_skipgram, write_corpus
from support.gensim_reference import load_gensim_model
from support.in_memory_skipgram import fit_skipgram
from wordstrata import InputError, SkipGram
from wordstrata.embedding.skipgram import model

REPETITIVE_TEXT = "a a a a a a a a b a a a a a a a c " * 5_000


@pytest.fixture(scope="module")
def large_corpus_path(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus") / "text.txt", 20_000)


def score_paper_preset(corpus_path, **changes):
    method = replace(SkipGram.paper(), dimensions=24, **changes)
    graph = fit_skipgram(method, corpus_path)[-1].graph
    return correlate_with_true_cosines(graph.words, graph.vectors)


@pytest.mark.parametrize("negative", [0, 5])
def test_train_epoch_with_paper_preset_scores_as_gensim(tmp_path, negative):
    reference = load_gensim_model(f"skipgram_negative_{negative}")
    reference_score = correlate_with_true_cosines(reference.index_to_key, reference.vectors)
    corpus_path = write_corpus(tmp_path / "text.txt")
    score = score_paper_preset(corpus_path, negative=negative, epochs=3, threads=1)
    assert score > reference_score - 0.015 > 0.9


@pytest.mark.parametrize("negative", [0, 5])
def test_train_epoch_with_eight_threads_scores_as_one(large_corpus_path, monkeypatch, negative):
    monkeypatch.setattr(model, "CHUNK_TOKENS", 1_024)
    serial_score, parallel_score = (
        score_paper_preset(large_corpus_path, negative=negative, epochs=2, threads=thread_count)
        for thread_count in (1, 8)
    )
    assert parallel_score > serial_score - 0.02 > 0.85


def test_train_epoch_when_weights_diverge_raises(write_file):
    method = make_small_skipgram(rate=1, window=50, sample=0)
    with pytest.raises(InputError, match=r"lower `rate` \(--rate\)"):
        fit_skipgram(method, write_file("text.txt", REPETITIVE_TEXT))


def test_train_epoch_with_defaults_on_repetitive_text_stays_finite(write_file):
    contents = fit_skipgram(SkipGram(), write_file("text.txt", REPETITIVE_TEXT))
    assert np.isfinite(contents[-1].graph.vectors).all()
