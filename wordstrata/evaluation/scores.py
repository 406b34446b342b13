"""The record of one version's score on one benchmark."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wordstrata.evaluation.inference import Estimate

_FINGERPRINT_LENGTH = 12


@dataclass(frozen=True, eq=False)
class BenchmarkScore:
    """One metric of one version on one benchmark.

    Attributes
    ----------
    ref
        The reference of the version, as the caller gave it.
    benchmark, metric
        The names of the benchmark and of the metric.
    estimate
        The score and its sampling error.
    used, total
        The number of the benchmark's items that were scored, and the number that it has.
    basis
        The fingerprint of the judgements that were used. Scores with the same one are comparable.
    repeats
        The number of duplicates in the benchmark: repeated pairs, or further categories of a word.
    missing
        The benchmark's words that the version lacks.
    matches
        The version's spelling of each word that it spells differently.
    centred_estimate
        For an input that is compared with a learnt version: the score of its centred vectors.
    labelled
        The number of words that were excluded because training used their categories.
    is_tuned
        Whether some of the scored judgements selected the version's settings.
    report
        How the benchmark was read: its columns' roles, its first row, and what was left out.
    noise_ceiling
        For a stack of subjects' matrices: the lower and upper bounds of the best possible score.
    subject_count
        For such a stack: the number of subjects who were scored.
    group_score
        For such a stack: the correlation with the mean matrix.
    predictors
        For a component of a variance partition: the names of the predictors that it belongs to.
    """

    ref: str
    benchmark: str
    metric: str
    estimate: Estimate
    used: int
    total: int
    basis: str
    repeats: int = 0
    missing: list[str] = field(default_factory=list)
    matches: dict[str, str] = field(default_factory=dict)
    centred_estimate: Estimate | None = None
    labelled: int = 0
    is_tuned: bool = False
    report: dict[str, Any] | None = None
    noise_ceiling: tuple[float | None, float | None] = (None, None)
    subject_count: int | None = None
    group_score: float | None = None
    predictors: list[str] | None = None


def compute_fingerprint(*parts: Any) -> str:
    """Return 12 hexadecimal digits of the SHA-256 of `parts`, which are arrays or JSON values."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else json.dumps(part).encode())
    return digest.hexdigest()[:_FINGERPRINT_LENGTH]
