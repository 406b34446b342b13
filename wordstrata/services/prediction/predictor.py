"""The `predict` use case."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from wordstrata.core.arrays import Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.filesystem import validate_output_paths
from wordstrata.core.validation import validate_integer
from wordstrata.core.vocabulary import Vocabulary, WordSelection
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.formats.word_list import WordList, read_words
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.regression.cross_validation import MIN_GROUP_COUNT
from wordstrata.regression.scores import Moments
from wordstrata.results.prediction import Prediction
from wordstrata.services.context import ServiceContext
from wordstrata.services.prediction.dataset import Dataset, PredictorSet, TrainingData
from wordstrata.services.prediction.models import Estimates, compute_estimates
from wordstrata.services.prediction.output_files import PREDICTION_FILE, write_prediction_files
from wordstrata.services.prediction.sources import Sources, select_sources
from wordstrata.services.prediction.target import (
    find_target_version,
    read_attribute_target,
    read_modality_target,
)
from wordstrata.services.training.lineage import read_lineage

_MAX_EXTRAPOLATED_FRACTION = 0.25
_MIN_EXTRAPOLATED_COUNT = 5


def predict_features(
    context: ServiceContext,
    modality: str,
    path: FilePath | None,
    *,
    from_: str,
    words: WordList | None = None,
    vectors: bool = False,
    uncertainty: FilePath | None = None,
    seed: int = 0,
    force: bool = False,
    encoding: str = "utf-8",
) -> Prediction:
    """Predict a modality's features for the words that lack them. The store is only read.

    Parameters
    ----------
    context
        The workspace's connection.
    modality, path, from_, words, vectors, uncertainty, seed, force, encoding
        As for `Workspace.predict`.

    Returns
    -------
    Prediction
        The predictions, their standard errors and the cross-validated scores.

    Raises
    ------
    InputError
        If an argument is invalid, every predictor contains the values to predict, or too few
        words are rated.
    NotFoundError
        If `modality` or `from_` does not exist.
    """
    seed = validate_integer("`seed` (--seed)", seed, 0)
    path, uncertainty_path = validate_output_paths(
        {
            "`path` (FILE)": (path, PREDICTION_FILE),
            "`uncertainty` (--uncertainty)": (uncertainty, PREDICTION_FILE),
        },
        force=force,
        inputs=[words],
        required_suffix=".csv",
    )
    database = context.connection.get_database()
    target_version = find_target_version(database, modality)
    version = resolve_reference(database, from_)
    sources = select_sources(read_lineage(database, version), target_version, vectors=vectors)
    readers = [VersionReader.open(database, source) for source in sources.versions]
    if target_version:
        target = read_modality_target(database, target_version)
    else:
        predictor_words = chain.from_iterable(reader.words for reader in readers)
        target = read_attribute_target(database, modality, predictor_words)
    dataset = Dataset(readers, target, sources.hold_out)
    selection = _select_words(database, dataset, version, words, encoding)
    selected_indices = np.array(selection.indices, np.int64)
    unrated_indices = selected_indices[~dataset.is_rated[selected_indices]]

    training_data = dataset.read_rated_words()
    indices_by_set = _group_words(dataset, training_data, unrated_indices)
    predicted_indices = np.sort(np.concatenate(list(indices_by_set.values())))
    estimates = compute_estimates(dataset, training_data, indices_by_set, seed, context.progress)

    reports = estimates.reports
    moments = Moments.from_mixture(
        [report.moments for report in reports], [len(report.rows) or 1 for report in reports]
    )
    index = pd.Index(dataset.get_words(predicted_indices), name="word", dtype=str)
    prediction = Prediction(
        modality=target_version.graph if target_version else modality,
        target=target_version.ref if target_version else None,
        ref=version.ref,
        predictors=sorted({ref for report in reports for ref in report.refs}),
        excluded=sources.excluded,
        path=path,
        uncertainty_path=uncertainty_path,
        words=len(index),
        rated=len(training_data.words),
        predictions=pd.DataFrame(estimates.values, index, target.features, copy=False),
        uncertainty=pd.DataFrame(estimates.errors, index, target.features, copy=False),
        scores=pd.DataFrame({"feature": target.features, **moments.compute_feature_scores()}),
        summary=moments.compute_mean_scores(),
        models=_tabulate_models(estimates),
        predicted=_tabulate_words(index, estimates),
        matches=selection.matches,
        missing=[
            *selection.missing,
            *dataset.get_words(np.setdiff1d(unrated_indices, predicted_indices)),
        ],
        note=" ".join(_iter_notes(version, sources, estimates)) or None,
    )
    write_prediction_files(prediction)
    return prediction


def _select_words(
    database: Database, dataset: Dataset, version: Version, words: WordList | None, encoding: str
) -> WordSelection:
    """Match `words`, or by default those of `version`, against the words of `dataset`."""
    is_only_predictor = [reader.version for reader in dataset.readers] == [version]
    if (isinstance(words, str) and words == "all") or (words is None and is_only_predictor):
        return WordSelection(list(range(len(dataset.words))), {}, [])
    vocabulary = Vocabulary(dataset.words)
    if words is not None:
        return vocabulary.select_words(read_words(words, encoding, known_words=dataset.words))
    selection = vocabulary.select_words(VersionReader.open(database, version).words)
    return WordSelection(selection.indices, {}, selection.missing)


def _group_words(
    dataset: Dataset, training_data: TrainingData, indices: Int64Array
) -> dict[PredictorSet, Int64Array]:
    """Return the words of each model. With no word to predict, one model is still scored."""
    if rows_by_set := training_data.group_words(dataset.presence[indices]):
        return {predictor_set: indices[rows] for predictor_set, rows in rows_by_set.items()}
    all_predictors = tuple(range(len(dataset.readers)))
    if predictor_set := training_data.reduce_predictors(all_predictors):
        return {predictor_set: indices[:0]}
    raise InputError(
        f"Prediction needs at least {MIN_GROUP_COUNT} rated words in one of "
        f"{', '.join(dataset.get_refs(all_predictors))}, but there are fewer. The senses of a "
        "word, and words with identical vectors, count as one."
    )


def _tabulate_models(estimates: Estimates) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "predictors": report.refs,
            "words": len(report.rows),
            "rated": report.rated_count,
            "scored": report.scored_count,
            "folds": report.fold_count,
            **report.moments.compute_mean_scores(),
        }
        for report in estimates.reports
    )


def _tabulate_words(index: pd.Index[str], estimates: Estimates) -> pd.DataFrame:
    model_indices = np.empty(len(index), np.int64)
    for model_index, report in enumerate(estimates.reports):
        model_indices[report.rows] = model_index
    errors = estimates.errors
    return pd.DataFrame(
        {
            "word": index,
            "uncertainty": np.sqrt(
                np.einsum("ij,ij->i", errors, errors, dtype=float) / errors.shape[1]
            ),
            "similarity": estimates.similarities.astype(float),
            "extrapolated": estimates.is_extrapolated,
            "model": model_indices,
        }
    )


def _iter_notes(version: Version, sources: Sources, estimates: Estimates) -> Iterator[str]:
    word_count, extrapolated_count = len(estimates.values), int(estimates.is_extrapolated.sum())
    if not word_count:
        yield (
            "No word was predicted: each selected word is rated or has no predictor. `words` "
            "(--words) 'all' selects every word of the predictors."
        )
    if sources.hold_out is not None:
        yield (
            f"{version.ref} was trained on this modality, so only the rated words that it held out "
            "were used."
        )
    if extrapolated_count >= max(_MAX_EXTRAPOLATED_FRACTION * word_count, _MIN_EXTRAPOLATED_COUNT):
        yield (
            f"{extrapolated_count:,} of the {word_count:,} predicted words are less similar to the "
            "rated words than 95% of those are to each other, so the scores and the uncertainty "
            "may be optimistic for them. They are marked `extrapolated`."
        )
