"""Fit one model for each set of predictors, and predict its words block by block."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array
from wordstrata.core.progress import Progress
from wordstrata.regression.cross_validation import count_folds, cross_validate
from wordstrata.regression.inputs import iter_blocks
from wordstrata.regression.products import limit_numpy_threads
from wordstrata.regression.scores import Moments
from wordstrata.services.prediction.dataset import Dataset, PredictorSet, TrainingData


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelReport:
    """The model of one set of predictors.

    Attributes
    ----------
    refs
        Its predictors.
    rows
        The rows of `Estimates` that it predicted.
    rated_count, scored_count, fold_count
        The numbers of training words, of those that have all its predictors, and of folds.
    moments
        The basis of its cross-validated scores.
    """

    refs: list[str]
    rows: Int64Array
    rated_count: int
    scored_count: int
    fold_count: int
    moments: Moments


@dataclass(frozen=True, eq=False)
class Estimates:
    """The output of all models, with one row for each predicted word.

    Attributes
    ----------
    values, errors
        The predictions and their standard errors, shape (word_count, feature_count).
    similarities
        Each word's cosine with the nearest rated word.
    is_extrapolated
        Whether that is lower than for 95% of the cross-validated words.
    reports
        The models.
    """

    values: Float32Array
    errors: Float32Array
    similarities: Float32Array
    is_extrapolated: BoolArray
    reports: list[ModelReport]


@limit_numpy_threads()
def compute_estimates(
    dataset: Dataset,
    training_data: TrainingData,
    indices_by_set: Mapping[PredictorSet, Int64Array],
    seed: int,
    progress: Progress,
) -> Estimates:
    """Cross-validate and fit each model, and predict its words.

    Parameters
    ----------
    dataset, training_data
        The words, and the vectors of the rated ones.
    indices_by_set
        The indices in `dataset` of the words to predict from each set of predictors.
    seed
        The seed of the folds and of any subsample.
    progress
        The receiver of progress reports.

    Returns
    -------
    Estimates
        The rows are in the order of `dataset.words`.
    """
    all_indices = np.sort(np.concatenate(list(indices_by_set.values())))
    shape = len(all_indices), len(dataset.target.features)
    values, errors = np.empty(shape, np.float32), np.empty(shape, np.float32)
    similarities, is_extrapolated = np.empty(shape[0], np.float32), np.empty(shape[0], bool)
    reports = []
    for predictor_set, indices in indices_by_set.items():
        rated, refs = (
            training_data.select_predictors(predictor_set),
            dataset.get_refs(predictor_set),
        )
        rows, fold_count = np.searchsorted(all_indices, indices), count_folds(rated)
        rng = np.random.default_rng(seed)
        with progress(f"Cross-validating on {', '.join(refs)}", fold_count) as advance:
            validation = cross_validate(rated, rng, advance)
        reports.append(
            ModelReport(
                refs=refs,
                rows=rows,
                rated_count=len(rated.targets),
                scored_count=len(validation.indices),
                fold_count=fold_count,
                moments=validation.moments,
            )
        )
        if not len(indices):
            continue
        with progress("Predicting", len(indices)) as advance:
            regressor = rated.fit_regressor(np.arange(len(rated.targets)), rng)
            for block in iter_blocks(len(indices), shape[1]):
                block_rows = rows[block]
                result = regressor.predict_features(
                    dataset.read_predictors(indices[block], predictor_set)
                )
                values[block_rows], similarities[block_rows] = result
                errors[block_rows] = validation.error_model.estimate_errors(*result)
                advance(len(block_rows))
        is_extrapolated[rows] = similarities[rows] < validation.min_similarity
    return Estimates(values, errors, similarities, is_extrapolated, reports)
