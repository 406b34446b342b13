"""The standard error of a statistic over a sample of words and, optionally, of subjects.

Words and subjects are crossed random factors. The variance over words, of the subjects' mean, and
the variance over subjects, on the same words, both contain the interaction of the two factors and
the measurement noise. That term is subtracted once.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.evaluation.word_dependence import WordDependence

_MAX_SAMPLED_PAIR_COUNT = 20_000


class SubjectTerms(NamedTuple):
    """A statistic of each subject, and a summary of its influence values. A row is a subject.

    Attributes
    ----------
    scores
        The statistic.
    word_sums
        The sum of the influences of each word's pairs.
    sampled_influences
        The influences of a fixed sample of the pairs, scaled so that their sum of squares
        estimates that of all pairs.
    """

    scores: Float64Array
    word_sums: Float64Array
    sampled_influences: Float64Array


@dataclass(frozen=True, eq=False)
class SamplingError:
    """The linear approximation of a statistic's error.

    Attributes
    ----------
    influences
        The derivative of the statistic with respect to each observation's weight.
    dependence
        Which observations share a word.
    subjects
        The terms of each subject, if the statistic is a mean over subjects.
    """

    influences: Float64Array
    dependence: WordDependence
    subjects: SubjectTerms | None = None

    @classmethod
    def from_subjects(
        cls, subjects: Iterable[tuple[float, Float64Array]], dependence: WordDependence
    ) -> Self:
        """Model the error of a mean over subjects, with one subject's influences in memory.

        Parameters
        ----------
        subjects
            The statistic and the influences of each of at least two subjects.
        dependence
            The dependence of the observations, which are distinct pairs.

        Returns
        -------
        SamplingError
            The error of the mean.
        """
        pair_count = len(dependence.item_indices)
        sample_size = min(pair_count, _MAX_SAMPLED_PAIR_COUNT)
        sample = np.random.default_rng(0).choice(pair_count, sample_size, replace=False)
        sample_scale = math.sqrt(pair_count / sample_size)
        influence_sums, rows = np.zeros(pair_count), []
        for score, influences in subjects:
            influence_sums += influences
            word_sums = dependence.sum_influences_by_word(influences)
            rows.append((score, word_sums, sample_scale * influences[sample]))
        terms = SubjectTerms(*map(np.array, zip(*rows, strict=True)))
        return cls(influence_sums / len(rows), dependence, terms)

    @classmethod
    def from_weighted_sum(cls, errors: Sequence[Self], weights: Iterable[float]) -> Self:
        """Return the error of the sum of `weights` times statistics of the same observations."""
        influences, weighted_terms = np.zeros_like(errors[0].influences), []
        for error, weight in zip(errors, weights, strict=True):
            if weight:
                influences += weight * error.influences
            if error.subjects is not None:
                weighted_terms.append([weight * array for array in error.subjects])
        sums = [np.sum(arrays, axis=0) for arrays in zip(*weighted_terms, strict=True)]
        return cls(influences, errors[0].dependence, SubjectTerms(*sums) if sums else None)

    def estimate_standard_error(self) -> tuple[float, float]:
        """Return the standard error, which is positive, and its degrees of freedom."""
        word_error, word_degrees = self.dependence.estimate_standard_error(self.influences)
        if self.subjects is None:
            return word_error, word_degrees
        subject_count = len(self.subjects.scores)
        subject_variance, word_sum_variance, pair_variance = (
            float(array.var(0, ddof=1).sum()) / subject_count for array in self.subjects
        )
        interaction_variance = max(word_sum_variance - pair_variance, pair_variance)
        # Each factor's own variance is non-negative.
        double_count = min(interaction_variance, subject_variance, word_error**2)
        variance = word_error**2 + subject_variance - double_count
        # With Satterthwaite's degrees of freedom, two subjects give 10% false positives.
        return math.sqrt(variance), min(word_degrees, subject_count - 1)

    def list_independent_terms(self, subject_count: int) -> Float64Array:
        """Return a term for each word and subject, whose sum of squares approximates the variance.

        The inner product of two statistics' terms approximates their covariance. Noise that is
        independent between pairs is counted twice.

        Parameters
        ----------
        subject_count
            The number of subjects' terms, which are 0 if the statistic does not depend on them.

        Returns
        -------
        ndarray
            The terms of the words, and then those of the subjects.
        """
        subject_terms = np.zeros(subject_count)
        if self.subjects is not None:
            deviations = self.subjects.scores - self.subjects.scores.mean()
            subject_terms = deviations / math.sqrt(subject_count * (subject_count - 1))
        return np.append(self.dependence.sum_influences_by_word(self.influences), subject_terms)
