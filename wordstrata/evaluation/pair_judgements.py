"""Judgements of word pairs, by a group or by each subject, and their correlation with cosines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Float64Array, Int64Array
from wordstrata.evaluation.correlation import (
    CorrelationEstimate,
    compute_pair_cosines,
    correlate_rankings,
)
from wordstrata.evaluation.inference import Estimate
from wordstrata.evaluation.ranking import Ranking
from wordstrata.evaluation.sampling_error import SamplingError
from wordstrata.evaluation.word_dependence import WordDependence

MIN_SUBJECT_PAIRS = 3
"""The number of pairs that a subject must have judged to be scored."""


@dataclass(frozen=True, eq=False)
class PairJudgements:
    """The similarities, or the dissimilarities, of word pairs.

    Attributes
    ----------
    pairs
        The two word indices of each pair, shape (pair_count, 2).
    values
        The finite value of each pair. For several subjects it is their mean.
    is_distance
        Whether a higher value means a less similar pair.
    subject_orders
        Each subject's `Ranking.tie_groups`, with -1 for a pair that the subject lacks, shape
        (subject_count, pair_count). None if there are no subjects' own values.
    """

    pairs: Int64Array
    values: Float64Array
    is_distance: bool = False
    subject_orders: NDArray[np.int32] | None = None

    @cached_property
    def ranking(self) -> Ranking:
        """The ranks of `values`."""
        return Ranking.from_values(self.values)

    @cached_property
    def dependence(self) -> WordDependence:
        """Which pairs share a word."""
        return WordDependence.from_observations(self.pairs)

    @cached_property
    def scored_subjects(self) -> dict[int, NDArray[np.int32]]:
        """The order of each subject who has a correlation, by index. Empty if under two have."""
        orders = {} if self.subject_orders is None else dict(enumerate(self.subject_orders))
        orders = {index: order for index, order in orders.items() if _is_scorable(order)}
        return orders if len(orders) > 1 else {}

    def select_pairs(self, is_selected: BoolArray) -> Self:
        """Return the judgements of the pairs where `is_selected` is true."""
        orders = self.subject_orders
        return replace(
            self,
            pairs=self.pairs[is_selected],
            values=self.values[is_selected],
            subject_orders=None if orders is None else orders.compress(is_selected, axis=1),
        )

    def rank_cosines(self, vectors: NDArray[np.floating]) -> Ranking:
        """Rank the pairs by the cosines of `vectors`, or by their distances if `is_distance`."""
        cosines = compute_pair_cosines(vectors, self.pairs)
        return Ranking.from_values(-cosines if self.is_distance else cosines)

    def iter_subjects(self) -> Iterator[tuple[BoolArray | slice, Ranking]]:
        """Yield, for each scored subject, the index of the judged pairs and their ranks."""
        for order in self.scored_subjects.values():
            selection = slice(None) if order.min() >= 0 else order >= 0
            yield selection, Ranking(order[selection].astype(np.intp))

    def correlate_predictions(self, predictions: Ranking, *, with_interval: bool) -> Estimate:
        """Estimate Spearman's correlation between the judgements and predictions.

        Parameters
        ----------
        predictions
            The result of `rank_cosines`.
        with_interval
            Whether to model the sampling error.

        Returns
        -------
        Estimate
            For several subjects, the mean of their correlations, with an error over both words
            and subjects. Otherwise the correlation with `values`, with an error over words.
        """
        dependence = self.dependence if with_interval else None
        if self.subject_orders is None or not self.scored_subjects or not predictions.square_sum:
            return correlate_rankings(predictions, self.ranking, dependence)
        note = dependence.describe_insufficiency() if dependence else None
        error = None
        if dependence and not note:
            error = SamplingError.from_subjects(self._iter_influences(predictions), dependence)
        if error and error.subjects:
            scores: list[float] = error.subjects.scores.tolist()
        else:
            scores = [
                predictions.select_observations(selection).correlate_ranks(ranking) or 0.0
                for selection, ranking in self.iter_subjects()
            ]
        score_by_index = dict(zip(self.scored_subjects, scores, strict=True))
        subject_scores = list(map(score_by_index.get, range(len(self.subject_orders))))
        if error is None:
            return Estimate(score=fmean(scores), note=note, subject_scores=subject_scores)
        return CorrelationEstimate(score=fmean(scores), error=error, subject_scores=subject_scores)

    def _iter_influences(self, predictions: Ranking) -> Iterator[tuple[float, Float64Array]]:
        """Yield each subject's correlation, and its influences, which are 0 for a missing pair."""
        for selection, ranking in self.iter_subjects():
            selected_predictions = predictions.select_observations(selection)
            influences = np.zeros(len(self.pairs))
            if (score := selected_predictions.correlate_ranks(ranking)) is not None:
                influences[selection] = selected_predictions.compute_influences(ranking, score)
            yield score or 0.0, influences


def _is_scorable(order: NDArray[np.int32]) -> bool:
    tie_groups = order if order.min(initial=0) >= 0 else order[order >= 0]
    return len(tie_groups) >= MIN_SUBJECT_PAIRS and bool(np.ptp(tie_groups))
