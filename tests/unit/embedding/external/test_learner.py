"""What a user's method receives, and what is made of its result."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import SpectralEmbedding
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, normalize
from sklearn.random_projection import GaussianRandomProjection

from support.custom_method import Diffusion
from support.samples import WORDS, compute_cluster_auc, compute_cosines, make_features
from wordstrata import InputError, IterativeMethod, StepResult, fit_embedding

SOURCES = {name: pd.DataFrame(rows).T.loc[WORDS[1:]] for name, rows in make_features().items()}
UNIT_ROWS = [normalize(frame.to_numpy()) for frame in SOURCES.values()]
CONCATENATION = np.hstack([normalize(rows - rows.mean(0)) for rows in UNIT_ROWS])
ONES = np.ones((len(CONCATENATION), 2))


class Delegate(IterativeMethod):
    def __init__(self, function, iterations=1):
        self.function, self.iterations = function, iterations

    def compute_step(self, step):
        return self.function(step)


@pytest.mark.parametrize(
    "transformer",
    [PCA(5), SpectralEmbedding(4, n_neighbors=30, random_state=3), FunctionTransformer(np.abs)],
    ids=["fit and transform", "only fit_transform", "uncentred"],
)
def test_fit_embedding_with_transformer_keeps_its_cosines_on_the_concatenation(transformer):
    vectors = fit_embedding(transformer, SOURCES)
    assert not hasattr(transformer, "n_features_in_")
    expected = compute_cosines(transformer.fit_transform(CONCATENATION))
    np.testing.assert_allclose(compute_cosines(vectors), expected, atol=1e-4)


@pytest.mark.parametrize("method", [make_pipeline(GaussianRandomProjection(4)), Diffusion()])
def test_fit_embedding_with_random_method_depends_only_on_the_seed(method):
    def draw_global_samples():
        return np.random.get_state()[1:3][1], torch.get_rng_state().tolist()

    first = fit_embedding(method, SOURCES)
    np.random.rand(), torch.rand(1)
    global_state = draw_global_samples()
    assert fit_embedding(method, SOURCES).equals(first)
    assert not fit_embedding(method, SOURCES, seed=1).equals(first)
    assert draw_global_samples() == global_state


def test_fit_embedding_with_supervised_transformer_needs_labels():
    with pytest.raises(InputError, match="Pass word categories as `labels`"):
        fit_embedding(LinearDiscriminantAnalysis(), SOURCES)
    labels = {word: f"k{index // 12}" for index, word in enumerate(WORDS)}
    method = make_pipeline(PCA(8), LinearDiscriminantAnalysis())
    vectors = fit_embedding(method, make_features(), labels=labels)
    assert vectors.shape == (60, 4)
    assert compute_cluster_auc(vectors) > 0.99


def test_compute_step_receives_the_previous_version_and_state():
    def check_step(step):
        text = step.features["text"]
        assert step.present["visual"].tolist() == [False] + [True] * 59
        assert np.diff(step.input_graphs["visual"].indptr).tolist() == [0] + [10] * 59
        if step.index:
            np.testing.assert_allclose(step.vectors, text, atol=1e-6)
            nearest_indices = compute_cosines(text).argmax(1)
            assert step.graph.argmax(1).tolist() == nearest_indices.tolist()
            assert step.state == {"total": 10 * step.index}
        result = StepResult(torch.tensor(1e30 * text), {"total": step.state.get("total", 0) + 10})
        text[:] = 0
        return result

    assert list(fit_embedding(Delegate(check_step, 3), make_features()).index) == WORDS


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "must be an array of real numbers, not None"),
        (ONES[1:], r"one row for each of the 59 words, .* \(58, 2\)"),
        (ONES[:, :1], "returned 1 dimension"),
        (np.vstack([ONES[1:], [0, np.nan]]), "NaN or infinite values for 'w59'"),
        (np.vstack([[0, 0], ONES[1:]]), "a zero vector, which has no cosine, for 'w01'"),
        (StepResult(ONES, {"../weights": 1}), "A key of `StepResult.state`"),
        (StepResult(ONES, {"model": PCA()}), r"state\['model'\]` must be an array"),
        (StepResult(ONES, {"best": np.inf}), "has NaN or infinite values"),
        (StepResult(ONES, loss=np.nan), "`StepResult.loss` must be a finite number"),
    ],
)
def test_fit_embedding_with_invalid_result_raises_input_error(result, message):
    with pytest.raises(InputError, match=message):
        fit_embedding(Delegate(lambda _: result), SOURCES)
