"""Concatenate the standardised modalities."""

from dataclasses import dataclass

from wordstrata.embedding.baselines.base import Baseline, BaselineLearner


@dataclass(frozen=True, kw_only=True)
class Concat(Baseline):
    """Concatenation of the modalities, with equal weights (Kiela and Bottou)."""

    name = "concat"
    summary = "Concatenation of the modalities (Kiela and Bottou)."


class ConcatLearner(BaselineLearner[Concat]):
    """The learner of `Concat`, which is the default fusion of `BaselineLearner`."""
