"""The result of predicting a modality's features."""

from dataclasses import dataclass
from pathlib import Path

lazy from pandas import DataFrame

from wordstrata.rendering.html import HtmlReprMixin


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction(HtmlReprMixin):
    """The result of `Workspace.predict`. The JSON omits `predictions` and `uncertainty`.

    Attributes
    ----------
    modality
        The name of the modality or attribute that was predicted.
    target
        The exact reference of the modality's version, or None for an attribute.
    ref
        The exact reference of `from_`.
    predictors
        The versions from which the features were predicted.
    excluded
        The reason why each other input of the run is not a predictor, by its reference.
    path, uncertainty_path
        The files to which `predictions` and `uncertainty` were written, or None.
    words
        The number of predicted words.
    rated
        The number of words that have the modality and a predictor.
    predictions
        A float32 table with a row for each predicted word and a column for each feature.
    uncertainty
        The standard error of each prediction. 1.96 of them span a nominal 95% interval.
    scores
        For each `feature`, the cross-validated `correlation`, `r2` and `rmse`, and the `coverage`
        of the intervals. Each model counts in proportion to the words that it predicts.
    summary
        The same scores over all features, and the mean `cosine` of a word's predicted and true
        features, which is NaN if there is only one feature.
    models
        For each combination of `predictors`, the numbers of predicted `words`, of `rated` training
        words, of `scored` words and of `folds`, and the keys of `summary`.
    predicted
        For each predicted `word`, the root mean square of its `uncertainty`, its `similarity` to
        the nearest rated word, whether that makes it `extrapolated`, and its row in `models`
        (`model`).
    matches
        The stored spellings of each listed word that was found under another spelling.
    missing
        The selected words that are not rated and have no usable predictor.
    note
        A limitation of the result, or None.
    """

    modality: str
    target: str | None
    ref: str
    predictors: list[str]
    excluded: dict[str, str]
    path: Path | None
    uncertainty_path: Path | None
    words: int
    rated: int
    predictions: DataFrame
    uncertainty: DataFrame
    scores: DataFrame
    summary: dict[str, float]
    models: DataFrame
    predicted: DataFrame
    matches: dict[str, list[str]]
    missing: list[str]
    note: str | None
