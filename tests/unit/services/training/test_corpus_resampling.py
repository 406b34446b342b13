"""Corpora in memory, and random splits of two pooled texts."""

import numpy as np

from wordstrata.ingest.formats.corpus import ScannedCorpus
from wordstrata.ingest.formats.corpus_source import resolve_corpus
from wordstrata.services.training.corpus_resampling import TokenText, resplit_texts, stack_counts


def scan_lines(lines, *, keep_rare_words):
    """Return the corpus of `lines`, with a `min_count` of 2."""
    source = resolve_corpus(lines, "utf-8")
    return ScannedCorpus.from_source(
        source, 2, lambda amount: None, tokenised=False, keep_rare_words=keep_rare_words
    )


def test_build_corpus_equals_scan():
    lines = ["owl hawk emu owl", "yak hawk cat", "cat owl"]
    expected = scan_lines(lines, keep_rare_words=False)
    corpus = TokenText.from_corpus(scan_lines(lines, keep_rare_words=True)).build_corpus(2)
    assert corpus.words == expected.words == ["owl", "cat", "hawk"]
    assert (corpus.token_count, corpus.length) == (expected.token_count, expected.length)
    np.testing.assert_array_equal(corpus.counts, expected.counts)
    np.testing.assert_array_equal(corpus.read_tokens(0, 99), expected.read_tokens(0, 99))


def test_resplit_texts_of_one_line_mixes_blocks_and_preserves_sizes():
    texts = tuple(
        TokenText([f"{prefix}{index}" for index in range(size)], np.arange(size, dtype=np.int32))
        for prefix, size in (("a", 3_200), ("b", 6_400))
    )
    first, second = resplit_texts(texts, (1, 1), np.random.default_rng(0))
    assert (len(first.token_ids), len(second.token_ids)) == (3_200, 6_400)
    assert np.all(first.counts + second.counts == 1)
    assert 0.15 < first.get_counts(texts[0].words).mean() < 0.5
    assert np.mean(np.diff(first.token_ids) == 1) > 0.98


def test_resplit_texts_restores_count_of_word_that_is_rare_in_one_text():
    rng = np.random.default_rng(0)
    texts = tuple(
        TokenText(["the", "owl"], rng.permutation(np.repeat(np.int32([0, 1]), [5_000, owl_count])))
        for owl_count in (7, 900)
    )
    [(rare_count, frequent_count)] = stack_counts(resplit_texts(texts, (5, 5), rng), ["owl"])
    assert rare_count == 7
    assert 300 < frequent_count < 700
    assert stack_counts(texts, ["owl", "emu"]).tolist() == [[7, 900], [0, 0]]
