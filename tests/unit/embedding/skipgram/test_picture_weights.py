"""The weight of each picture, and its effect on training."""

import pickle

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from support.corpus import TRUE_VECTORS, VISUAL_VECTORS, WORDS, make_small_skipgram, write_corpus
from support.in_memory_skipgram import scan_corpus
from wordstrata.core.arrays import normalize_rows
from wordstrata.core.constants import JOINT_GRAPH, LINE_END_TOKEN
from wordstrata.core.progress import ignore_progress
from wordstrata.core.records import VisualFeatures
from wordstrata.embedding.loop import fit_in_memory, run_step
from wordstrata.embedding.registry import create_corpus_learner
from wordstrata.embedding.skipgram import context_vectors, visual_alignment
from wordstrata.embedding.skipgram.checkpoint import decode_picture_weights
from wordstrata.embedding.skipgram.picture_weights import compute_picture_weights

ALL_INDICES = np.arange(len(WORDS))
IS_WRONG = ALL_INDICES % 10 == 5


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return scan_corpus(write_corpus(tmp_path_factory.mktemp("corpus") / "text.txt"))


@pytest.fixture(scope="module")
def true_rows(corpus):
    """The row of `TRUE_VECTORS` for each token id."""
    return np.array([WORDS.index(word) for word in corpus.words])


@pytest.fixture(scope="module")
def pictures(true_rows):
    """Each token id's picture. For `IS_WRONG`, that of a word with an orthogonal meaning."""
    unrelated_rows = np.abs(TRUE_VECTORS[true_rows] @ TRUE_VECTORS.T).argmin(1)
    return VISUAL_VECTORS[np.where(IS_WRONG, unrelated_rows, true_rows)].astype(np.float32)


def create_learner(corpus, pictures, **changes):
    features = VisualFeatures(ALL_INDICES, pictures, {})
    return create_corpus_learner(make_small_skipgram(**changes), corpus, features, "cpu")


def test_count_contexts_equals_nested_loops(tmp_path):
    corpus = scan_corpus(write_corpus(tmp_path / "text.txt", 100))
    word_indices, tokens = np.array([0, 3, 17]), corpus.read_tokens(0, corpus.length)
    expected = np.zeros((3, len(corpus.words)))
    for line in np.split(tokens, np.flatnonzero(tokens == LINE_END_TOKEN)):
        for row, position in zip(*np.nonzero(line == word_indices[:, None]), strict=True):
            for context_position, context in enumerate(line):
                if context >= 0 and 0 < (distance := abs(context_position - position)) <= 10:
                    expected[row, context] += 2 / distance
    counts = context_vectors.count_contexts(corpus, word_indices)
    np.testing.assert_allclose(counts.toarray(), expected, rtol=1e-5)


def test_count_contexts_in_several_blocks_loses_only_pairs_across_blocks(corpus, monkeypatch):
    expected = context_vectors.count_contexts(corpus, ALL_INDICES).toarray()
    monkeypatch.setattr(context_vectors, "_BLOCK_TOKENS", 13 * 500)  # A line has 13 token ids.
    counts = context_vectors.count_contexts(corpus, ALL_INDICES)
    np.testing.assert_allclose(counts.toarray(), expected, rtol=1e-4)


@pytest.mark.parametrize("max_samples", [8, 100])
def test_predict_left_out_pictures_equals_refitting_without_each_picture(monkeypatch, max_samples):
    monkeypatch.setattr(visual_alignment, "MAX_REGRESSION_SAMPLES", max_samples)
    vectors, targets = TRUE_VECTORS[:12], normalize_rows(VISUAL_VECTORS[:12].astype(np.float32))
    predictions = visual_alignment.predict_left_out_pictures(vectors, targets)
    for index, prediction in enumerate(predictions):
        rows = [row for row in range(min(max_samples, 12)) if row != index]
        # For unit vectors, 3 (cosine - 1) is -1.5 times the squared distance.
        model = KernelRidge(alpha=1, kernel="rbf", gamma=1.5).fit(vectors[rows], targets[rows])
        np.testing.assert_allclose(prediction, model.predict(vectors[[index]])[0], atol=1e-5)


def test_compute_picture_weights_separates_wrong_pictures(corpus, pictures):
    weights = compute_picture_weights(corpus, ALL_INDICES, pictures)
    assert weights[~IS_WRONG].min() == 1
    assert np.median(weights[IS_WRONG]) < 0.5


@pytest.mark.parametrize("picture_count", [3, 5, 20, 240])
def test_compute_picture_weights_of_unpredictable_pictures_are_one(corpus, picture_count):
    noise = np.random.default_rng(0).standard_normal((picture_count, 40), np.float32)
    assert (compute_picture_weights(corpus, ALL_INDICES[:picture_count], noise) == 1).all()


def test_compute_picture_weights_of_correct_but_noisy_pictures_are_one(corpus, true_rows):
    pictures = VISUAL_VECTORS[true_rows]
    noise = 3 * pictures.std() * np.random.default_rng(0).standard_normal(pictures.shape)
    weights = compute_picture_weights(corpus, ALL_INDICES, (pictures + noise).astype(np.float32))
    assert (weights == 1).mean() > 0.97


def test_compute_picture_weights_of_equal_pictures_are_one(corpus):
    assert (compute_picture_weights(corpus, ALL_INDICES[:5], np.ones((5, 4), "f4")) == 1).all()


def test_compute_picture_weights_of_word_without_contexts_is_one(tmp_path, pictures):
    path = write_corpus(tmp_path / "text.txt")
    path.write_text(path.read_text() + "isolated\n" * 5)
    corpus = scan_corpus(path)
    assert corpus.words[-1] == "isolated"
    vectors = np.vstack([pictures, -pictures[:1]])
    assert compute_picture_weights(corpus, np.arange(len(vectors)), vectors)[-1] == 1


@pytest.mark.parametrize("changes", [{}, {"variant": "b"}, {"negative": 0}], ids=str)
def test_train_with_agreement_keeps_words_with_wrong_pictures_nearer_their_meaning(
    corpus, true_rows, pictures, changes
):
    wrong_words = np.array(corpus.words)[IS_WRONG]
    true_cosines = TRUE_VECTORS[true_rows[IS_WRONG]] @ TRUE_VECTORS.T

    def correlate_wrong_words(agreement):
        learner = create_learner(corpus, pictures, agreement=agreement, **changes)
        graph = fit_in_memory(learner, 0)[JOINT_GRAPH].graph
        cosines = graph.vectors[np.isin(graph.words, wrong_words)] @ graph.vectors.T
        return np.corrcoef(cosines.ravel(), true_cosines[wrong_words.argsort()].ravel())[0, 1]

    assert correlate_wrong_words(True) > correlate_wrong_words(False) + 0.05


def test_compute_step_stores_weights_that_depend_on_neither_seed_nor_epoch(corpus, pictures):
    first, second = (
        fit_in_memory(create_learner(corpus, pictures, epochs=epochs), seed)[JOINT_GRAPH]
        for epochs, seed in [(1, 0), (2, 1)]
    )
    weights = decode_picture_weights(first.checkpoint)
    assert list(weights) == corpus.words
    assert weights == decode_picture_weights(second.checkpoint)


def test_compute_step_in_continued_run_follows_changed_agreement(corpus, pictures):
    contents = {}
    for agreement in (False, True, False):
        learner = create_learner(corpus, pictures, agreement=agreement)
        contents = run_step(learner, 0, contents, 0, ignore_progress)
        assert bool(decode_picture_weights(contents[JOINT_GRAPH].checkpoint)) == agreement


@pytest.mark.parametrize("variant", ["a", "b"])
def test_compute_step_modifies_no_array_of_previous_step(corpus, pictures, variant):
    learner = create_learner(corpus, pictures, variant=variant)
    contents = run_step(learner, 0, {}, 0, ignore_progress)
    expected = pickle.dumps(contents)
    run_step(learner, 1, contents, 0, ignore_progress)
    assert pickle.dumps(contents) == expected
