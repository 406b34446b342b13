"""Detect a score on the judgements that selected the scored version's settings."""

from collections.abc import Iterable, Mapping

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.provenance import TuningRecord
from wordstrata.graphstore.runs import has_tuned_run
from wordstrata.graphstore.versions import Version
from wordstrata.services.evaluation.pair_benchmarks import PairBenchmark
from wordstrata.services.training.lineage import read_lineage


def read_tuning_records(
    database: Database, versions: Mapping[str, Version]
) -> dict[str, list[TuningRecord]]:
    """Return, for each reference of `versions`, the searches of its run and of its ancestors."""
    if not has_tuned_run(database):
        return {ref: [] for ref in versions}
    return {
        ref: [
            ancestor.run.tuning
            for ancestor in read_lineage(database, version).iter_ancestors()
            if ancestor.run.tuning
        ]
        for ref, version in versions.items()
    }


def has_tuning_bias(records: Iterable[TuningRecord], benchmark: PairBenchmark, ref: str) -> bool:
    """Return whether `benchmark` is scored on a word that one of the searches of `ref` used.

    Parameters
    ----------
    records
        The searches. Each identifies its benchmarks by name.
    benchmark
        The scored pairs.
    ref
        The reference of the scored version.
    """
    coverage = benchmark.coverage
    matches = coverage.versions[ref].matches
    return any(
        benchmark.name in record.benchmarks
        and not {matches.get(word, word) for word in coverage.scored_words} <= set(record.held_out)
        for record in records
    )
