"""Store and read benchmark scores as `VersionScore` nodes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version


@dataclass(frozen=True, kw_only=True)
class ScoreRecord:
    """One version's score on one benchmark.

    Attributes
    ----------
    version
        The version that was scored.
    benchmark, metric
        The names of the benchmark and the metric.
    basis
        The hash of the judgements on which the score was measured.
    statistics
        The score, its confidence interval and its coverage, by property name. A value of None
        removes a stored property, and a property that is not listed keeps its stored value.
    """

    version: Version
    benchmark: str
    metric: str
    basis: str
    statistics: Mapping[str, Any]


def write_scores(database: Database, scores: Iterable[ScoreRecord]) -> None:
    """Store scores in one transaction.

    Parameters
    ----------
    database
        The store.
    scores
        Each replaces any stored score with the same version, benchmark, metric and basis.

    Raises
    ------
    ReadOnlyError
        If the user or the database does not allow writes.
    """
    entries = [
        {
            "version_id": score.version.id,
            "benchmark": score.benchmark,
            "metric": score.metric,
            "basis": score.basis,
            "statistics": dict(score.statistics),
        }
        for score in scores
    ]
    database.execute_locked_write(
        lambda transaction: transaction.run_statement("write_scores", scores=entries)
    )


def read_scores(database: Database, versions: Iterable[Version]) -> list[dict[str, Any]]:
    """Return the stored properties of each score of `versions`, and its `version_id`.

    `created` is in milliseconds since the epoch. The scores of one `write_scores` call share it.
    """
    rows = database.read_rows("read_scores", version_ids=[version.id for version in versions])
    return [row["properties"] for row in rows]
