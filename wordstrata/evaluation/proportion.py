"""The fraction of words for which a task succeeds, with its interval and paired test."""

import math
from dataclasses import dataclass
from typing import Self, override

lazy from scipy.special import betaincinv

from wordstrata.core.arrays import BoolArray
from wordstrata.evaluation.inference import (
    SIGNIFICANCE_LEVEL,
    Estimate,
    StudentT,
    describe_small_sample,
)

# Counts are discrete, so the uncorrected test's error rate exceeds 5% at some sample sizes.
_VARIANCE_INFLATION = 1.1


@dataclass(frozen=True, eq=False, kw_only=True)
class ProportionEstimate(Estimate):
    """A binomial proportion.

    Attributes
    ----------
    hits
        Whether the task succeeded for each word.
    """

    hits: BoolArray

    @override
    def compute_interval(self) -> tuple[float, float]:
        """Return the Clopper-Pearson interval, whose coverage is at least 95% at any proportion."""
        hit_count, miss_count = int(self.hits.sum()), int((~self.hits).sum())
        tail = SIGNIFICANCE_LEVEL / 2
        low = betaincinv(hit_count, miss_count + 1, tail) if hit_count else 0
        high = betaincinv(hit_count + 1, miss_count, 1 - tail) if miss_count else 1
        return float(low), float(high)

    @override
    def model_difference(self, baseline: Self) -> StudentT:
        """Return Bonett and Price's adjusted Wald distribution for paired proportions."""
        adjusted_count = len(self.hits) + 2
        gain = (int((self.hits & ~baseline.hits).sum()) + 1) / adjusted_count
        loss = (int((baseline.hits & ~self.hits).sum()) + 1) / adjusted_count
        variance = _VARIANCE_INFLATION * (gain + loss - (gain - loss) ** 2) / adjusted_count
        return StudentT(gain - loss, math.sqrt(variance), len(self.hits) - 1)


def estimate_proportion(hits: BoolArray, *, with_interval: bool) -> Estimate:
    """Estimate the fraction of the words that are hits.

    Parameters
    ----------
    hits
        One flag for each word.
    with_interval
        Whether to model the sampling error.

    Returns
    -------
    Estimate
        A score from 0 to 1.
    """
    score = float(hits.mean())
    if not with_interval:
        return Estimate(score=score)
    if note := describe_small_sample(len(hits)):
        return Estimate(score=score, note=note)
    return ProportionEstimate(score=score, hits=hits)
