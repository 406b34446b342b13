"""A loaded benchmark, and the report of how its source was read."""

from dataclasses import dataclass, field

from wordstrata.core.ingest_report import RoleReport


@dataclass(frozen=True, kw_only=True)
class BenchmarkReport(RoleReport):
    """How a source of judgements was interpreted.

    `missing_cells` counts the rows, or the pairs of a matrix, that a missing value excluded.

    Attributes
    ----------
    averaged
        The number of repeats that were merged into a mean: the ratings beyond the first of each
        pair or word, or the matrices beyond the first of a stack.
    notes
        A sentence for each conversion that was applied, and for each assumption that was made.
    """

    averaged: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Benchmark[T]:
    """The judgements of one benchmark.

    Attributes
    ----------
    name
        The name under which its scores are reported and stored.
    data
        The judgements.
    report
        How they were read.
    """

    name: str
    data: T
    report: BenchmarkReport
