"""`EmbeddingTransformer`, which follows scikit-learn's conventions for estimators."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.progress import ignore_progress
from wordstrata.core.records import Modality
from wordstrata.embedding.base import FusionMethod
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.registry import resolve_method
from wordstrata.graphstore.references import validate_name
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.services.training.memory_run import build_vector_frame, fit_sources, read_sources
from wordstrata.services.training.request import TrainingRequest, validate_request
from wordstrata.services.training.run_inputs import MIN_WORD_COUNT
from wordstrata.services.transformer.embedder import embed_samples
from wordstrata.services.transformer.nested_settings import list_settings, replace_settings
from wordstrata.services.transformer.samples import (
    Samples,
    is_source_mapping,
    join_sources,
    resolve_column_groups,
    split_matrix,
)


class EstimatorInputError(InputError, ValueError):
    """An invalid argument of an estimator, which scikit-learn expects to be a `ValueError`."""


@contextmanager
def _convert_errors(error_type: type[Exception] = InputError) -> Iterator[None]:
    try:
        yield
    except error_type as error:
        raise EstimatorInputError(str(error)) from error.__cause__


class EmbeddingTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that fuses modalities, as `fit_embedding` does.

    `X` is a matrix or a mapping. A matrix is an array, a sparse matrix or a DataFrame, with a row
    for each word and a group of columns for each modality. A row lacks a modality whose columns are
    all NaN or all zero, and an index of distinct strings gives the rows' words. A mapping is the
    `modalities` of `fit_embedding`, and its rows are the sorted words of all its sources.

    Parameters
    ----------
    method
        A fusion method, as for `fit_embedding`. None is `HMSGE()`. Its settings are nested
        parameters, such as `method__dimensions` and `method__joint__mu`.
    modalities
        For a matrix: the columns of each modality, as a slice, a mask, a list of positions or
        names, or a function of `X` that returns one. By default, the top level of a column
        `MultiIndex`, or else one modality with every column.
    words
        The words to train on, as for `fit_embedding`. For a matrix, the default is "all".
    seed, device
        As for `fit_embedding`.

    Attributes
    ----------
    embedding_ : DataFrame
        The result of `fit_embedding` for the `X` of `fit`.
    n_features_in_, feature_names_in_
        For a matrix: the number of its columns, and their names if they are strings.
    """

    def __init__(
        self,
        method: object = None,
        *,
        modalities: Mapping[str, Any] | None = None,
        words: WordList | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.method = method
        self.modalities = modalities
        self.words = words
        self.seed = seed
        self.device = device

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the method.

        Parameters
        ----------
        X
            A matrix or a mapping.
        y
            Ignored, unless the method requires labels, as the GCN does. Then it is the category of
            each row of a matrix, or the `labels` of `fit_embedding` for a mapping.

        Returns
        -------
        EmbeddingTransformer
            This object.

        Raises
        ------
        InputError
            If `X`, `y` or a parameter is invalid. It is also a `ValueError`.
        """
        self._fit_samples(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Float32Array | pd.DataFrame:
        """Return `fit(X, y).transform(X)`, reading the sources of a mapping only once."""
        return self._embed_samples(self._fit_samples(X, y)(), X)

    def transform(self, X: Any) -> Float32Array | pd.DataFrame:
        """Compute the joint vectors of known and new words. The fitted state does not change.

        Parameters
        ----------
        X
            A matrix with the fitted columns, or a mapping with some of the fitted modalities.

        Returns
        -------
        ndarray or DataFrame
            A float32 row for each row of `X`, which for a mapping is indexed by word. A fitted row
            gets its fitted vector. Any other is placed as `add_words` places a new word, and one
            without any modality is zero.

        Raises
        ------
        InputError
            If `X` is invalid, or has other modalities or features than were fitted.
        """
        check_is_fitted(self)
        with _convert_errors():
            if is_source_mapping(X):
                sources = read_sources(X, self.device, "utf-8", ignore_progress)
                samples = join_sources(sources, self._feature_names)
            elif self._column_groups:
                matrix = self._validate_matrix(X, reset=False)
                samples = split_matrix(matrix, getattr(X, "index", None), self._column_groups)
            else:
                raise InputError("`X` must be a mapping of modalities, as it was in `fit`.")
        return self._embed_samples(samples, X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name, and if `deep`, the settings of `method` too."""
        parameters: dict[str, Any] = super().get_params(deep)
        if deep and not hasattr(self.method, "get_params"):
            parameters |= list_settings(self._get_method(), "method")
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Set `parameters` and return this object. A nested setting replaces `method` by a copy."""
        settings = {}
        if not hasattr(parameters.get("method", self.method), "set_params"):
            names = [name for name in parameters if name.startswith("method__")]
            settings = {name: parameters.pop(name) for name in names}
        super().set_params(**parameters)
        if settings:
            with _convert_errors():
                self.method = replace_settings(self._get_method(), settings, "method")
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = getattr(self.method, "requires_labels", False)
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "embedding_")

    @property
    def _n_features_out(self) -> int:
        return len(self.embedding_.columns)

    def _get_method(self) -> object:
        return HMSGE() if self.method is None else self.method

    @_convert_errors()
    def _fit_samples(self, X: Any, y: Any) -> Callable[[], Samples]:
        """Train the method, and return a function that gives the rows of `X`."""
        for name in ("embedding_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        method = resolve_method(self._get_method())
        if not isinstance(method, FusionMethod):
            raise InputError(f"`method` must fuse modalities, but {method.name!r} needs a corpus.")
        labels, words = y if method.requires_labels else None, self.words
        self._column_groups: dict[str, Int64Array] = {}
        samples: Samples | None = None
        if is_source_mapping(X):
            if self.modalities is not None:
                raise InputError("`modalities` selects columns, so `X` must not be a mapping.")
            sources = read_sources(X, self.device, "utf-8", ignore_progress)
            self._feature_names = {name: item.feature_names for name, item in sources.items()}
        else:
            samples = self._fit_columns(X)
            sources, words = samples.to_sources(), "all" if words is None else words
            labels = None if labels is None else _build_labels(samples, labels)
        request = TrainingRequest(name="", words=words, labels=labels, seed=self.seed)
        request = validate_request(method, request)
        self._run = fit_sources(method, sources, request, self.device, with_edges=True)
        self._has_words = samples is None or samples.words is not None
        self.embedding_ = build_vector_frame(self._run.joint)
        return lambda: samples or join_sources(sources, self._feature_names)

    def _fit_columns(self, X: Any) -> Samples:
        matrix = self._validate_matrix(
            X, reset=True, ensure_min_samples=MIN_WORD_COUNT, ensure_min_features=2
        )
        groups = self._column_groups = resolve_column_groups(self.modalities, X, matrix.shape[1])
        for name in groups:
            validate_name(name, "modality")
        column_names = getattr(self, "feature_names_in_", None)
        self._feature_names = {
            name: None if column_names is None else column_names[positions].tolist()
            for name, positions in groups.items()
        }
        return split_matrix(matrix, getattr(X, "index", None), groups)

    @_convert_errors(ValueError)
    def _validate_matrix(self, X: Any, *, reset: bool, **options: Any) -> Any:
        # scikit-learn compares only column labels that are strings.
        columns = X.columns if isinstance(getattr(X, "columns", None), pd.MultiIndex) else None
        if reset:
            self._multi_index = columns
        elif not (
            columns is None or self._multi_index is None or columns.equals(self._multi_index)
        ):
            raise ValueError("The columns of `X` must be those of `fit`, in the same order.")
        options |= {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": "allow-nan"}
        return validate_data(self, X, reset=reset, **options)

    @_convert_errors()
    def _embed_samples(self, samples: Samples, X: Any) -> Float32Array | pd.DataFrame:
        by_word = is_source_mapping(X) or (self._has_words and samples.words is not None)
        vectors = embed_samples(self._run, samples, self.device, by_word=by_word)
        if is_source_mapping(X):
            return build_vector_frame(Modality(samples.list_names(), vectors))
        return vectors


@_convert_errors(ValueError)
def _build_labels(samples: Samples, y: Any) -> pd.DataFrame:
    """Return the category of each sample, except where it is missing."""
    categories = column_or_1d(y)
    if len(categories) != len(samples):
        raise ValueError(f"`y` has {len(categories):,} categories for {len(samples):,} rows.")
    labels = pd.DataFrame({"word": samples.list_names(), "category": categories}).dropna()
    return labels.assign(category="category " + labels["category"].astype(str))
