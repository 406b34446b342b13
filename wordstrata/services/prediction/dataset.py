"""Align the predictors with the target, and group the unrated words by their predictors."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary_join import join_vocabularies
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.regression.cross_validation import MIN_GROUP_COUNT, RatedWords
from wordstrata.regression.inputs import Predictors
from wordstrata.services.prediction.target import Target
lazy from wordstrata.services.image_matching import compute_held_out_mask

_MIN_PREFERRED_GROUP_COUNT = 30

type PredictorSet = tuple[int, ...]
"""Indices into `Dataset.readers`."""


class Dataset:
    """The words of the predictors and of the target.

    Parameters
    ----------
    readers
        The predictors.
    target
        The values to predict.
    hold_out
        If not None, only the rated words in this held-out fraction are used.

    Attributes
    ----------
    readers, target
        The arguments.
    words
        The sorted union of their words.
    presence
        Whether each word has each predictor, shape (word_count, predictor_count).
    is_rated
        Whether each word has the target.
    """

    def __init__(
        self, readers: Sequence[VersionReader], target: Target, hold_out: float | None
    ) -> None:
        self.readers, self.target = readers, target
        join = join_vocabularies(
            {str(index): reader.words for index, reader in enumerate([*readers, target.reader])},
            {str(index): reader.isolated_words for index, reader in enumerate(readers)}
            | {str(len(readers)): target.isolated_words},
        )
        self.words = join.words
        *self._predictor_rows, self._target_rows = (
            np.where(join.compute_presence(name), row_indices, -1)
            for name, row_indices in join.row_indices.items()
        )
        self.presence: BoolArray = np.column_stack(self._predictor_rows) >= 0
        self.is_rated: BoolArray = self._target_rows >= 0
        indices = np.flatnonzero(self.is_rated & self.presence.any(axis=1))
        if hold_out is not None:
            indices = indices[compute_held_out_mask(self.get_words(indices), hold_out)]
        self._rated_indices = indices
        self._is_hold_out = hold_out is not None

    def get_words(self, indices: Int64Array) -> list[str]:
        """Return the words at `indices`."""
        return [self.words[index] for index in indices.tolist()]

    def get_refs(self, predictor_set: PredictorSet) -> list[str]:
        """Return the exact reference of each predictor in `predictor_set`."""
        return [self.readers[index].version.ref for index in predictor_set]

    def read_predictors(self, indices: Int64Array, predictor_set: PredictorSet) -> Predictors:
        """Read the vectors of the words at `indices`, in each predictor of `predictor_set`."""
        matrices = []
        for index in predictor_set:
            reader, rows = self.readers[index], self._predictor_rows[index][indices]
            matrix = np.zeros((len(rows), reader.version.dimensions), np.float32)
            matrix[rows >= 0] = reader.read_vectors(rows[rows >= 0])
            matrices.append(matrix)
        return Predictors(matrices)

    def read_rated_words(self) -> TrainingData:
        """Read the rated words that have a predictor.

        Raises
        ------
        InputError
            If there are fewer than `MIN_GROUP_COUNT`.
        """
        indices, predictor_set = self._rated_indices, tuple(range(len(self.readers)))
        if len(indices) < MIN_GROUP_COUNT:
            kind = "rated words that the run held out" if self._is_hold_out else "rated words"
            raise InputError(
                f"Prediction needs at least {MIN_GROUP_COUNT} {kind} in "
                f"{' or '.join(self.get_refs(predictor_set))}, but there are {len(indices)}."
            )
        return TrainingData(
            self.get_words(indices),
            self.read_predictors(indices, predictor_set),
            self.target.reader.read_vectors(self._target_rows[indices]),
        )


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The rated words, with their vectors in every predictor and their target values."""

    words: list[str]
    predictors: Predictors
    targets: Float32Array

    def select_predictors(self, predictor_set: PredictorSet) -> RatedWords:
        """Return the words that have any predictor of `predictor_set`, with only those vectors."""
        predictors = Predictors([self.predictors.matrices[index] for index in predictor_set])
        has_predictor = predictors.compute_presence().any(axis=1)
        if has_predictor.all():
            return RatedWords.from_words(self.words, predictors, self.targets)
        return RatedWords.from_words(
            list(compress(self.words, has_predictor)),
            predictors.select_rows(has_predictor),
            self.targets[has_predictor],
        )

    def reduce_predictors(self, predictor_set: PredictorSet) -> PredictorSet:
        """Drop the rarest predictors, until enough rated words have all the others to be scored.

        Returns
        -------
        tuple
            The remaining predictors. It is empty if none has `MIN_GROUP_COUNT` distinct words.
        """
        word_counts = self.predictors.compute_presence().sum(axis=0)
        remaining = [index for index in predictor_set if word_counts[index] >= MIN_GROUP_COUNT]
        while remaining:
            rated = self.select_predictors(tuple(remaining))
            preferred_count = min(
                _MIN_PREFERRED_GROUP_COUNT, int(word_counts[remaining].max()) // 2
            )
            required_count = max(MIN_GROUP_COUNT, preferred_count if len(remaining) > 1 else 0)
            if rated.count_complete_groups() >= required_count:
                break
            remaining.remove(min(remaining, key=word_counts.__getitem__))
        return tuple(remaining)

    def group_words(self, presence: BoolArray) -> dict[PredictorSet, Int64Array]:
        """Return the rows of `presence` that each set of predictors predicts, most words first."""
        patterns, pattern_ids = np.unique(presence, axis=0, return_inverse=True)
        ids_by_set = defaultdict(list)
        for pattern_id, pattern in enumerate(patterns):
            if predictor_set := self.reduce_predictors(tuple(np.flatnonzero(pattern).tolist())):
                ids_by_set[predictor_set].append(pattern_id)
        groups = {key: np.flatnonzero(np.isin(pattern_ids, ids)) for key, ids in ids_by_set.items()}
        return dict(sorted(groups.items(), key=lambda item: -len(item[1])))
