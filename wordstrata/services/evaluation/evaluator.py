"""Evaluate versions on benchmarks, compare them with each other, and store the scores."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.query_result import QueryResult
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.evaluation.inference import validate_resample_count
from wordstrata.graphstore.database import Database, ReadOnlyError
from wordstrata.graphstore.references import list_refs_up_to, resolve_reference
from wordstrata.graphstore.scores import ScoreRecord, write_scores
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.benchmarks.loader import load_benchmarks
from wordstrata.ingest.benchmarks.options import BenchmarkOptions
from wordstrata.ingest.benchmarks.sources import BenchmarkSource, BenchmarkSources, VersionReference
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.ingest.tabular.column_options import ColumnKey, ColumnKeys
from wordstrata.services.context import ServiceContext
from wordstrata.services.evaluation.benchmark_scorer import BenchmarkScorer
from wordstrata.services.evaluation.centring import compute_input_means
from wordstrata.services.evaluation.pair_benchmarks import resolve_rdm_reference
from wordstrata.services.evaluation.partition import VariancePartition
from wordstrata.services.evaluation.score_table import tabulate_scores
from wordstrata.services.evaluation.tuning_bias import read_tuning_records
from wordstrata.services.evaluation.zero_shot import score_zero_shot
from wordstrata.services.image_matching import resolve_visual_modality
from wordstrata.services.score_files import ScoreFiles

_SCORE_PROPERTIES = (
    "score",
    "used",
    "total",
    "noise_ceiling_low",
    "noise_ceiling_high",
    "subjects",
    "predictors",
)
_INFERENCE_PROPERTIES = ("low", "high", "p_value")


def evaluate_versions(
    context: ServiceContext,
    *refs: str | Iterable[str],
    ratings: BenchmarkSources,
    categories: BenchmarkSources,
    concreteness: BenchmarkSources,
    rdm: BenchmarkSources,
    rdm_words: WordList | None,
    word_columns: ColumnKey | ColumnKeys | None,
    rating_column: ColumnKey | ColumnKeys | None,
    category_column: ColumnKey | None,
    matrix: str | None,
    sheet: str | None,
    zero_shot: str | None,
    within: str | None,
    within_categories: BenchmarkSource | bool | None,
    partition: bool,
    csv: FilePath | None,
    latex: FilePath | None,
    force: bool,
    history: bool,
    resamples: int,
    store: bool,
    encoding: str,
) -> pd.DataFrame:
    """Score versions on the words that all of them have, and compare each with the first.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    *refs
        References to the versions, or iterables of references.
    ratings, categories, concreteness
        Benchmark files or objects, or the names of published benchmarks.
    rdm
        Representational dissimilarity matrices, stacks of them, embeddings or references.
    rdm_words
        The words of a matrix without labels, in row order.
    word_columns, rating_column, category_column, matrix, sheet
        As for `BenchmarkOptions`.
    zero_shot
        The visual modality whose held-out images are labelled and retrieved.
    within
        A modality or version to whose words the benchmarks are restricted.
    within_categories
        Categories within which the pairs are also scored, or True for those of `categories`.
    partition
        Whether to divide the explained variance among the versions, or among one run's inputs.
    csv, latex, force
        As for `ScoreFiles.from_paths`.
    history
        Whether to score the earlier iterations of each graph too.
    resamples
        The number of subsamples or permutations, or 0 for no intervals or tests.
    store
        Whether to store the scores.
    encoding
        The encoding of the files.

    Returns
    -------
    DataFrame
        One row for each version, benchmark and metric. `stored` is false if `store` is, or if the
        server rejects writes.

    Raises
    ------
    InputError
        If no version or benchmark is named, a benchmark cannot be read, or too few of its items
        are covered.
    NotFoundError
        If a reference or modality is unknown.
    """
    ref_list = [ref for group in refs for ref in ([group] if isinstance(group, str) else group)]
    resample_count = validate_resample_count(resamples)
    score_files = ScoreFiles.from_paths(
        csv=csv,
        latex=latex,
        force=force,
        inputs=[ratings, categories, concreteness, rdm, rdm_words, within_categories],
    )
    options = BenchmarkOptions(
        word_columns=word_columns,
        rating_column=rating_column,
        category_column=category_column,
        matrix=matrix,
        sheet=sheet,
    )
    benchmarks = load_benchmarks(
        ratings, categories, concreteness, rdm, rdm_words, encoding, options, within_categories
    )
    if not ref_list:
        raise InputError("`refs` is empty. Name at least one version to evaluate.")
    if benchmarks.is_empty and not zero_shot:
        raise InputError(
            "No benchmark is named. Pass `ratings` (--ratings), `categories` (--categories), `rdm` "
            "(--rdm), `concreteness` (--concreteness) or `zero_shot` (--zero-shot)."
        )
    if partition and not (benchmarks.ratings or benchmarks.matrices):
        raise InputError(
            "`partition` (--partition) requires `ratings` (--ratings) or `rdm` (--rdm)."
        )

    database = context.connection.get_database()
    for benchmark in benchmarks.matrices:
        if isinstance(benchmark.data, VersionReference):
            resolve_rdm_reference(database, benchmark.data)
    ref_groups = [list_refs_up_to(database, ref) if history else [ref] for ref in ref_list]
    readers = {
        ref: VersionReader.open(database, resolve_reference(database, ref))
        for group in ref_groups
        for ref in group
    }
    versions = {ref: reader.version for ref, reader in readers.items()}
    variance_partition = None
    if partition:
        listed_readers = {group[-1]: readers[group[-1]] for group in ref_groups}
        variance_partition = VariancePartition.from_versions(database, listed_readers)
    scorer = BenchmarkScorer(
        database=database,
        readers=readers,
        input_means={} if benchmarks.is_empty else compute_input_means(database, readers),
        tuning_records=read_tuning_records(database, versions),
        within=None if within is None else Vocabulary(_open_modality(database, within).words),
        resample_count=resample_count,
    )
    visual_reader = None if zero_shot is None else _open_modality(database, zero_shot)
    with context.progress("Scoring", None):
        scores = list(scorer.score_benchmarks(benchmarks))
        if visual_reader is not None:
            scores += score_zero_shot(
                database, readers, visual_reader, with_interval=resample_count > 0
            )
        if variance_partition is not None:
            scores += variance_partition.score_benchmarks(
                database, benchmarks, scorer.within, with_interval=resample_count > 0
            )

    rows = tabulate_scores(scores, {ref: version.ref for ref, version in versions.items()})
    # Without resamples, the intervals that an earlier call stored are kept.
    property_names = _SCORE_PROPERTIES + (_INFERENCE_PROPERTIES if resample_count else ())
    is_stored = store and _try_store_scores(database, rows, versions, property_names)
    values = [[*row.values(), is_stored] for row in rows]
    frame = QueryResult([*rows[0], "stored"], values).to_dataframe()
    score_files.write_scores(frame)
    return frame


def _open_modality(database: Database, name_or_ref: str) -> VersionReader:
    _, version = resolve_visual_modality(database, name_or_ref)
    return VersionReader.open(database, version)


def _try_store_scores(
    database: Database,
    rows: list[dict[str, Any]],
    versions: Mapping[str, Version],
    property_names: Iterable[str],
) -> bool:
    """Store the scores, and return False if the server rejects writes."""
    records = [
        ScoreRecord(
            version=versions[row["ref"]],
            benchmark=row["benchmark"],
            metric=row["metric"],
            basis=row["basis"],
            statistics={name: row[name] for name in property_names},
        )
        for row in rows
    ]
    try:
        write_scores(database, records)
    except ReadOnlyError:
        return False
    return True
