"""Measure a pair in a version, in each input of its run, and in the run's modality graphs."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from wordstrata.core.constants import INGEST_METHOD
from wordstrata.core.errors import NotFoundError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import find_version_by_hash, get_sibling_versions
from wordstrata.graphstore.runs import RunInput, RunRecord, get_run
from wordstrata.graphstore.versions import Version
from wordstrata.results.explanation import PairFigures
from wordstrata.services.explanation.figures import MeasuredPair, build_figures, measure_pair
from wordstrata.services.explanation.input_rows import InputRowFinder, InputRows, WordPair

_MAX_CONCURRENT_SCANS = 6


@dataclass(frozen=True)
class MeasuredModality:
    """A pair in one modality of a run.

    Attributes
    ----------
    run_input
        The run's record of the input.
    rows
        The input's rows that the run used, or None if the input was deleted.
    measured_input
        The pair in the input.
    learnt_figures
        The pair in the run's graph of the modality, if that exists.
    """

    run_input: RunInput
    rows: InputRows | None
    measured_input: MeasuredPair
    learnt_figures: PairFigures | None


@dataclass(frozen=True)
class MeasuredRun:
    """A pair in a version and its run.

    Attributes
    ----------
    version, run
        The version and its run.
    pair
        The words, in the version's spelling.
    figures
        The pair in `version`.
    modalities
        The pair in each modality, by name.
    has_pruned_graphs
        Whether the other graphs' versions of the same iteration no longer exist.
    """

    version: Version
    run: RunRecord
    pair: WordPair
    figures: PairFigures
    modalities: dict[str, MeasuredModality]
    has_pruned_graphs: bool = False


def measure_run(database: Database, version: Version, pair: WordPair) -> MeasuredRun:
    """Measure a pair in a version and in the versions from which it was computed.

    Parameters
    ----------
    database, version
        The store and the version. An input version, edited or not, is its own only modality.
    pair
        Two distinct words, in the version's spelling.

    Returns
    -------
    MeasuredRun
        The measurements.
    """
    run, pair_rows = get_run(database, version.run), InputRows([[word] for word in pair])
    if run.training_method == INGEST_METHOD:
        measured = measure_pair(database, version, pair_rows)
        modality = MeasuredModality(RunInput(version.ref, version.hash), pair_rows, measured, None)
        return MeasuredRun(version, run, pair, measured.figures, {version.graph: modality})

    try:
        graph_versions, has_pruned_graphs = get_sibling_versions(database, version), False
    except NotFoundError:
        graph_versions, has_pruned_graphs = {version.graph: version}, True
    input_versions = {
        modality: input_version
        for modality, run_input in run.inputs.items()
        if (input_version := find_version_by_hash(database, run_input.ref, run_input.hash))
    }
    finder = InputRowFinder(database, run, version, input_versions, pair)
    # Neo4j runs a query on one thread, so the versions are scanned concurrently.
    with ThreadPoolExecutor(_MAX_CONCURRENT_SCANS) as pool:
        graph_futures = {
            graph: pool.submit(measure_pair, database, graph_version, pair_rows)
            for graph, graph_version in graph_versions.items()
        }
        rows_by_modality: dict[str, InputRows] = {}
        input_futures: dict[str, Future[MeasuredPair]] = {}
        for name, input_version in input_versions.items():
            rows = rows_by_modality[name] = finder.find_rows(name)
            input_futures[name] = pool.submit(measure_pair, database, input_version, rows)
    modalities = {
        name: MeasuredModality(
            run_input,
            rows_by_modality.get(name),
            input_futures[name].result()
            if name in input_futures
            else MeasuredPair(build_figures(run_input.ref, None, None)),
            graph_futures[name].result().figures if name in graph_futures else None,
        )
        for name, run_input in run.inputs.items()
    }
    figures = graph_futures[version.graph].result().figures
    return MeasuredRun(version, run, pair, figures, modalities, has_pruned_graphs)
