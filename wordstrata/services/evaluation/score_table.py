"""Tabulate scores, and compare each version with the first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from math import inf
from typing import Any

from wordstrata.evaluation.inference import Comparison, Estimate, compare_estimates
from wordstrata.evaluation.scores import BenchmarkScore


def tabulate_scores(
    scores: list[BenchmarkScore], exact_refs: Mapping[str, str]
) -> list[dict[str, Any]]:
    """Build the rows of `Workspace.evaluate`.

    The comparisons on one benchmark and metric form a family for Holm's correction.

    Parameters
    ----------
    scores
        The scores of all versions.
    exact_refs
        The exact reference for each `BenchmarkScore.ref`, in the caller's order.

    Returns
    -------
    list of dict
        One row for each score, ordered by version. The components of a partition come last.
    """
    position_by_ref = {ref: position for position, ref in enumerate(exact_refs)}
    scores = sorted(
        scores, key=lambda score: inf if score.predictors else position_by_ref[score.ref]
    )
    families = defaultdict(list)
    for score in scores:
        families[score.benchmark, score.metric, score.basis].append(score)
    comparisons = {
        score: columns for family in families.values() for score, columns in _compare_family(family)
    }
    return [_build_row(score, exact_refs[score.ref], comparisons[score]) for score in scores]


def _compare_family(
    family: list[BenchmarkScore],
) -> Iterator[tuple[BenchmarkScore, dict[str, Any]]]:
    """Yield each score with its comparison columns, which are empty for the first version."""
    baseline = family[0]
    for score in family:
        if score.ref == baseline.ref:
            yield score, {"versus": None, **asdict(Comparison()), "difference_centred": None}
    others = [score for score in family if score.ref != baseline.ref]
    pairs = [
        (_select_estimate(score, baseline), _select_estimate(baseline, score)) for score in others
    ]
    for score, pair, comparison in zip(others, pairs, compare_estimates(pairs), strict=True):
        is_centred = pair[0] is not score.estimate or pair[1] is not baseline.estimate
        yield (
            score,
            {"versus": baseline.ref, **asdict(comparison), "difference_centred": is_centred},
        )


def _select_estimate(score: BenchmarkScore, other: BenchmarkScore) -> Estimate:
    """Return the stronger of an input's two estimates against a learnt version, or else the raw."""
    raw, centred = score.estimate, score.centred_estimate
    if centred is None or centred.score is None or other.centred_estimate is not None:
        return raw
    return centred if raw.score is None or centred.score > raw.score else raw


def _build_row(score: BenchmarkScore, exact_ref: str, comparison: dict[str, Any]) -> dict[str, Any]:
    low, high = score.estimate.compute_interval()
    return {
        "ref": score.ref,
        "benchmark": score.benchmark,
        "metric": score.metric,
        "score": score.estimate.score,
        "used": score.used,
        "total": score.total,
        "version": exact_ref,
        "missing": score.missing,
        "matches": score.matches,
        "repeats": score.repeats,
        "labelled": score.labelled,
        "tuned": score.is_tuned,
        "low": low,
        "high": high,
        "p_value": score.estimate.p_value,
        **comparison,
        "basis": score.basis,
        "centred_score": score.centred_estimate and score.centred_estimate.score,
        "noise_ceiling_low": score.noise_ceiling[0],
        "noise_ceiling_high": score.noise_ceiling[1],
        "subjects": score.subject_count,
        "subject_scores": score.estimate.subject_scores,
        "group_score": score.group_score,
        "predictors": score.predictors,
        "note": score.estimate.note,
        "report": score.report,
    }
