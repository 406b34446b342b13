"""Fit a regressor, and measure its errors by nested cross-validation over groups of words."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.progress import Advance
from wordstrata.core.vocabulary import compute_match_key
from wordstrata.regression.inputs import Predictors
from wordstrata.regression.regressor import Regressor
from wordstrata.regression.scores import Moments
from wordstrata.regression.uncertainty import ErrorModel

MIN_GROUP_COUNT = 6
"""The number of distinct rated words that cross-validation needs."""

_MAX_DUPLICATE_COUNT = 10  # More words with one vector are a category, not copies of a word.
_MAX_TEN_FOLD_WORDS = 1_000
_SIMILARITY_QUANTILE = 0.05


@dataclass(frozen=True, eq=False)
class RatedWords:
    """The words whose features are known.

    Attributes
    ----------
    predictors, targets
        Their vectors and their features. Each word has at least one predictor.
    duplicate_ids
        Equal for words that have identical predictors. They are averaged for training.
    group_ids
        Equal for duplicates, and for the senses and spellings of a word. They share a fold.
    """

    predictors: Predictors
    targets: Float32Array
    duplicate_ids: Int64Array
    group_ids: Int64Array

    @classmethod
    def from_words(
        cls, words: Sequence[str], predictors: Predictors, targets: Float32Array
    ) -> RatedWords:
        """Return `words` with their `predictors` and `targets`, and find their groups."""
        duplicate_ids = _find_first_indices(
            blake2b(b"".join(row.tobytes() for row in rows)).digest()
            for rows in zip(*predictors.matrices, strict=True)
        )
        indices = np.arange(len(words))
        is_category = np.bincount(duplicate_ids)[duplicate_ids] > _MAX_DUPLICATE_COUNT
        duplicate_ids[is_category] = indices[is_category]
        sense_ids = _find_first_indices(map(compute_match_key, words))
        edges = np.tile(indices, 2), np.concatenate([duplicate_ids, sense_ids])
        graph = coo_array((np.ones(2 * len(words)), edges), shape=(len(words), len(words)))
        group_ids = connected_components(graph, directed=False)[1].astype(np.int64)
        return cls(predictors, targets, duplicate_ids, group_ids)

    def find_complete_indices(self) -> Int64Array:
        """Return the indices of the words that have every predictor."""
        return np.flatnonzero(self.predictors.compute_presence().all(axis=1))

    def count_complete_groups(self) -> int:
        """Return the number of groups in which a word has every predictor."""
        return len(np.unique(self.group_ids[self.find_complete_indices()]))

    def fit_regressor(self, indices: Int64Array, rng: np.random.Generator) -> Regressor:
        """Fit a regressor on the words at `indices`, which must include their duplicates."""
        duplicate_ids = self.duplicate_ids[indices]
        rows = rng.permutation(np.unique(duplicate_ids))
        targets = self.targets[rows]
        for position in np.flatnonzero(np.bincount(duplicate_ids)[rows] > 1):
            targets[position] = self.targets[indices[duplicate_ids == rows[position]]].mean(axis=0)
        return Regressor(self.predictors.select_rows(rows), targets, rng)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The errors on rated words that were held out.

    Attributes
    ----------
    indices
        The scored words: those that have every predictor.
    predictions
        Their out-of-fold predictions.
    moments
        The basis of the scores.
    error_model
        The model of the standard errors.
    min_similarity
        The similarity to the training words that 95% of the scored words reach.
    """

    indices: Int64Array
    predictions: Float32Array
    moments: Moments
    error_model: ErrorModel
    min_similarity: float


def count_folds(rated: RatedWords) -> int:
    """Return the number of folds: 10, or 5 for over 1,000 words, and at most one per group."""
    fold_count = 10 if len(rated.targets) <= _MAX_TEN_FOLD_WORDS else 5
    return min(fold_count, rated.count_complete_groups())


def assign_folds(rated: RatedWords, rng: np.random.Generator) -> Int64Array:
    """Return each word's fold, or -1 if no word of its group is scored."""
    scored_groups = rng.permutation(np.unique(rated.group_ids[rated.find_complete_indices()]))
    fold_by_group = np.full(rated.group_ids.max() + 1, -1)
    fold_by_group[scored_groups] = np.arange(len(scored_groups)) % count_folds(rated)
    return fold_by_group[rated.group_ids]


def cross_validate(
    rated: RatedWords, rng: np.random.Generator, advance: Advance = lambda amount: None
) -> CrossValidation:
    """Predict each fold with a regressor that is fitted and tuned on the other words.

    Parameters
    ----------
    rated
        The words, with at least `MIN_GROUP_COUNT` complete groups.
    rng
        The source of the folds.
    advance
        Receives 1 for each fold.

    Returns
    -------
    CrossValidation
        The out-of-fold predictions and their errors.
    """
    folds = assign_folds(rated, rng)
    indices = rng.permutation(rated.find_complete_indices())
    targets = rated.targets[indices]
    predictions, similarities = np.empty_like(targets), np.empty(len(indices), np.float32)
    for fold in range(folds.max() + 1):
        regressor = rated.fit_regressor(np.flatnonzero(folds != fold), rng)
        is_held_out = folds[indices] == fold
        predictions[is_held_out], similarities[is_held_out] = regressor.predict_features(
            rated.predictors.select_rows(indices[is_held_out])
        )
        advance(1)
    error_model = ErrorModel(predictions, similarities, targets)
    moments = Moments.from_predictions(predictions, similarities, targets, error_model)
    min_similarity = float(np.quantile(similarities, _SIMILARITY_QUANTILE))
    return CrossValidation(indices, predictions, moments, error_model, min_similarity)


def _find_first_indices(keys: Iterable[Hashable]) -> Int64Array:
    """Return, for each of `keys`, the index of its first occurrence."""
    index_by_key: dict[Hashable, int] = {}
    return np.array(
        [index_by_key.setdefault(key, index) for index, key in enumerate(keys)], np.int64
    )
