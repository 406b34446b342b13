"""Build rows like those of `evaluate`, for the tests of tables and figures."""


def make_score_row(ref, score, **fields):
    """Return a row of the benchmark "ratings", whose interval is `score` ± 0.05."""
    interval = {} if score is None else {"low": score - 0.05, "high": score + 0.05}
    return {
        "ref": ref,
        "benchmark": "ratings",
        "metric": "spearman",
        "score": score,
        "used": 1_200,
        "basis": "full",
        **interval,
        **fields,
    }
