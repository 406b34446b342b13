"""`EmbeddingTransformer` behaves as a scikit-learn transformer, and agrees with `fit_embedding`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

from support.custom_method import Diffusion
from support.samples import WORDS, make_features
from support.training import MINIMAL_HMSGE, SMALL_GCN
from wordstrata import HMSGE, SVD, EmbeddingTransformer, InputError, SkipGram, fit_embedding

FRAMES = {name: pd.DataFrame(rows).T.add_prefix(name) for name, rows in make_features().items()}
GROUPED_TABLE = pd.concat(FRAMES, axis=1)
TABLE = GROUPED_TABLE.droplevel(0, axis=1)
SLICES = {"text": slice(20), "visual": slice(20, None)}
CLUSTERS = np.arange(60) // 12
IS_NEW = np.arange(60) % 12 == 5


@pytest.fixture(scope="module")
def expected_vectors():
    return fit_embedding(MINIMAL_HMSGE, FRAMES, seed=2)


@pytest.fixture(scope="module")
def fitted_transformer():
    return EmbeddingTransformer(MINIMAL_HMSGE).fit(GROUPED_TABLE[~IS_NEW])


@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_check_estimator_passes_every_check():
    transformer = EmbeddingTransformer(SVD(dimensions=2))
    estimator_checks.check_estimator(transformer, on_skip=None)
    for check in (
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
    ):
        check("EmbeddingTransformer", transformer)


@pytest.mark.parametrize(
    ("X", "modalities"),
    [
        (FRAMES, None),
        (GROUPED_TABLE, None),
        (TABLE.to_numpy(), SLICES),
        (TABLE, {"visual": make_column_selector("^vis"), "text": list(FRAMES["text"])}),
        (TABLE, {"text": slice("text0", "text19"), "visual": np.arange(40) >= 20}),
    ],
    ids=["mapping", "MultiIndex", "array", "names", "mask"],
)
def test_fit_transform_for_each_kind_of_input_equals_fit_embedding(X, modalities, expected_vectors):
    transformer = EmbeddingTransformer(MINIMAL_HMSGE, modalities=modalities, seed=2)
    np.testing.assert_array_equal(transformer.fit_transform(X), expected_vectors)
    np.testing.assert_array_equal(transformer.transform(X), expected_vectors)


def test_fit_transform_with_unsorted_words_keeps_the_order_of_the_rows(expected_vectors):
    transformer = EmbeddingTransformer(MINIMAL_HMSGE, seed=2).set_output(transform="pandas")
    vectors = transformer.fit_transform(GROUPED_TABLE[::-1])
    assert list(vectors.index) == WORDS[::-1]
    np.testing.assert_array_equal(vectors, expected_vectors[::-1])
    pd.testing.assert_frame_equal(transformer.embedding_, expected_vectors)


def test_fit_with_gcn_uses_y_as_labels():
    labels = {word: f"k{cluster}" for word, cluster in zip(WORDS, CLUSTERS, strict=True)}
    vectors = EmbeddingTransformer(SMALL_GCN).fit_transform(GROUPED_TABLE, CLUSTERS)
    np.testing.assert_array_equal(vectors, fit_embedding(SMALL_GCN, FRAMES, labels=labels))


def test_transform_after_pickling_keeps_known_words_and_places_new_ones(fitted_transformer):
    vectors = pickle.loads(pickle.dumps(fitted_transformer)).transform(GROUPED_TABLE)
    np.testing.assert_array_equal(vectors[~IS_NEW], fitted_transformer.embedding_)
    nearest_indices = (vectors[IS_NEW] @ vectors[~IS_NEW].T).argmax(1)
    assert CLUSTERS[~IS_NEW][nearest_indices].tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_array_equal(fitted_transformer.transform(FRAMES), vectors)


def test_transform_with_rounded_rows_without_words_returns_fitted_vectors(fitted_transformer):
    rows = GROUPED_TABLE[~IS_NEW].to_numpy() * (1 + 1e-6)
    np.testing.assert_array_equal(fitted_transformer.transform(rows), fitted_transformer.embedding_)


def test_transform_with_changed_or_empty_rows_places_or_zeroes_them(fitted_transformer, caplog):
    rows = GROUPED_TABLE.loc[["w59", "w00"]].set_axis(["w01", "unicorn"])
    rows.loc["unicorn"] = np.nan
    moved_vector, empty_vector = fitted_transformer.transform(rows)
    assert (fitted_transformer.embedding_ @ moved_vector).idxmax() == "w59"
    assert not empty_vector.any()
    assert "'unicorn'" in caplog.text


def test_transform_with_reordered_column_groups_raises_input_error(fitted_transformer):
    with pytest.raises(InputError, match="in the same order"):
        fitted_transformer.transform(GROUPED_TABLE[["visual", "text"]])


def test_transform_with_reordered_features_aligns_them_by_name():
    transformer = EmbeddingTransformer(SVD(dimensions=8)).fit({"text": FRAMES["text"][~IS_NEW]})
    new_rows = FRAMES["text"][IS_NEW]
    expected = transformer.transform({"text": new_rows})
    assert transformer.transform({"text": new_rows.iloc[:, ::-1]}).equals(expected)
    with pytest.raises(InputError, match="differ in the features 'text0'"):
        transformer.transform({"text": new_rows.iloc[:, 1:]})


def test_grid_search_over_nested_settings_classifies_new_words():
    embed = EmbeddingTransformer(MINIMAL_HMSGE, modalities=SLICES)
    pipeline = Pipeline([("embed", embed), ("classify", KNeighborsClassifier(1))])
    grid = {"embed__method__dimensions": [2, 8], "embed__method__joint__mu": [0.5]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TABLE.to_numpy(), CLUSTERS)
    best_transformer = search.best_estimator_["embed"]
    assert search.best_score_ > 0.9
    assert best_transformer.embedding_.shape == (60, 16)
    assert best_transformer.method.joint.mu == 0.5
    assert embed.method is MINIMAL_HMSGE


@pytest.mark.parametrize(
    ("method", "name"), [(None, "dimensions"), (PCA(), "n_components"), (Diffusion(), "iterations")]
)
def test_set_params_with_nested_name_survives_clone(method, name):
    transformer = clone(EmbeddingTransformer(method)).set_params(**{f"method__{name}": 7})
    assert clone(transformer).get_params()[f"method__{name}"] == 7
    with pytest.raises(ValueError, match="Invalid parameter"):
        transformer.set_params(method__colour=1)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"modalities": {"text": [0, 40]}}, TABLE, r"`modalities\['text'\]` must select"),
        ({"modalities": {"text": ["colour"]}}, TABLE, "colour"),
        ({"modalities": {"text": [0]}}, TABLE, "has 1 dimension"),
        ({"modalities": SLICES}, FRAMES, "must not be a mapping"),
        ({}, TABLE, "Row 0 of `X` has NaN in only some columns"),
        ({"method": SkipGram()}, FRAMES, "needs a corpus"),
        ({"method": HMSGE(), "seed": -1}, FRAMES, "`seed`"),
    ],
)
def test_fit_with_invalid_argument_raises_input_error_that_is_a_value_error(options, X, message):
    with pytest.raises(InputError, match=message) as error_info:
        EmbeddingTransformer(**options).fit(X)
    assert isinstance(error_info.value, ValueError)
