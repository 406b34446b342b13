"""Search HM-SGE's settings on a subset of the rated words, and score them on the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array
from wordstrata.core.constants import JOINT_GRAPH, KeepPolicy
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress
from wordstrata.core.query_result import QueryResult
from wordstrata.core.records import AlignedModality
from wordstrata.core.vocabulary import compute_match_key
from wordstrata.embedding.hmsge.search_space import (
    apply_changes,
    get_changed_settings,
    perturb_settings,
)
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.loop import fit_in_memory
from wordstrata.embedding.registry import create_fusion_learner
from wordstrata.embedding.validation import Range, validate_fields
from wordstrata.evaluation.inference import Estimate, compare_estimates
from wordstrata.evaluation.noise_ceiling import compute_noise_ceiling
from wordstrata.evaluation.pair_judgements import PairJudgements
from wordstrata.graphstore.provenance import TuningRecord
from wordstrata.graphstore.references import validate_name
from wordstrata.graphstore.tags import check_name_available
from wordstrata.graphstore.verification import list_problems, log_problems
from wordstrata.ingest.benchmarks.loader import load_benchmarks
from wordstrata.ingest.benchmarks.options import BenchmarkOptions
from wordstrata.ingest.benchmarks.sources import BenchmarkSources
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.ingest.tabular.column_options import ColumnKey, ColumnKeys
from wordstrata.results.training import Tuned
from wordstrata.services.context import ServiceContext
from wordstrata.services.evaluation.coverage import compute_coverage
from wordstrata.services.evaluation.pair_benchmarks import PairBenchmark, iter_pair_benchmarks
from wordstrata.services.training.request import MAX_SEED, record_tuning_sources
from wordstrata.services.training.run_inputs import (
    ModalitySelection,
    RunInputs,
    read_run_inputs,
    resolve_input_versions,
)
from wordstrata.services.training.trainer import train_run

_MIN_PAIR_COUNT = 10


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The validated options of a hyperparameter search.

    Attributes
    ----------
    trials
        The number of settings to evaluate, including the defaults.
    hold_out
        The fraction of the rated words that form the test set.
    seed
        The seed of the split, of the search and of every trial.
    """

    trials: Annotated[int, Range(1, 10_000)]
    hold_out: Annotated[float, Range(0.05, 0.95)]
    seed: Annotated[int, Range(0, MAX_SEED)]

    def __post_init__(self) -> None:
        validate_fields(self)


@dataclass(frozen=True, eq=False)
class RatingScale:
    """The pairs of one rating scale or matrix that lie in one partition of the words.

    Attributes
    ----------
    name
        The name of the benchmark.
    row_indices
        The run's row of each word of the benchmark.
    judgements
        The pairs, as indices into `row_indices`.
    total_pair_count
        The number of pairs in the whole benchmark.
    """

    name: str
    row_indices: Int64Array
    judgements: PairJudgements
    total_pair_count: int

    def score_vectors(self, vectors: Float32Array, *, with_interval: bool = False) -> Estimate:
        """Compute the score that `evaluate` gives on these pairs.

        Parameters
        ----------
        vectors
            One row for each of the run's words.
        with_interval
            Whether to model the sampling error.

        Returns
        -------
        Estimate
            Spearman's correlation, or its mean over the subjects.
        """
        predictions = self.judgements.rank_cosines(vectors[self.row_indices])
        return self.judgements.correlate_predictions(predictions, with_interval=with_interval)


@dataclass(frozen=True, eq=False)
class RatingSplit:
    """A split of rated pairs in which no word is in both partitions.

    Attributes
    ----------
    search_scales
        The pairs of which neither word is held out. They select the settings.
    test_scales
        The pairs of which both words are held out.
    held_out_words
        The held-out words, sorted.
    """

    search_scales: list[RatingScale]
    test_scales: list[RatingScale]
    held_out_words: list[str]


def tune_settings(
    context: ServiceContext,
    ratings: BenchmarkSources,
    *,
    rdm: BenchmarkSources,
    rdm_words: WordList | None,
    matrix: str | None,
    name: str | None,
    modalities: ModalitySelection | None,
    words: WordList | None,
    word_columns: ColumnKey | ColumnKeys | None,
    rating_column: ColumnKey | ColumnKeys | None,
    sheet: str | None,
    trials: int,
    hold_out: float,
    seed: int,
    device: str,
    encoding: str,
) -> Tuned:
    """Search HM-SGE's settings, and optionally train a run with the best.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    ratings, rdm, rdm_words, name, modalities, words, trials, hold_out, seed, device, encoding
        As for `Workspace.tune`. Nothing is stored if `name` is None.
    word_columns, rating_column, matrix, sheet
        As for `BenchmarkOptions`.

    Returns
    -------
    Tuned
        The best settings, their held-out scores, and the run called `name`.

    Raises
    ------
    InputError
        If an argument is invalid, or the modalities cover too few rated pairs.
    NotFoundError
        If the workspace or an input version does not exist.
    ConflictError
        If `name` is taken.
    """
    options = SearchOptions(trials=trials, hold_out=hold_out, seed=seed)
    column_options = BenchmarkOptions(
        word_columns=word_columns, rating_column=rating_column, matrix=matrix, sheet=sheet
    )
    benchmark_set = load_benchmarks(ratings, None, None, rdm, rdm_words, encoding, column_options)
    if benchmark_set.is_empty:
        raise InputError(
            "`ratings` (--ratings) or `rdm` (--rdm) must name a benchmark to tune against."
        )
    if name is not None:
        validate_name(name, "run")
    database = context.connection.get_database()
    if name is not None:
        check_name_available(database, name)
    versions = resolve_input_versions(database, modalities)
    inputs = read_run_inputs(database, versions, words, encoding)
    compute_run_coverage = partial(compute_coverage, {"run": inputs.words})
    benchmarks = list(iter_pair_benchmarks(database, benchmark_set, compute_run_coverage))
    sources = record_tuning_sources(ratings, rdm, rdm_words, words, encoding) if name else {}
    result = _search_settings(inputs, benchmarks, options, device, context.progress)
    if name is None:
        log_problems(list_problems(inputs.readers.values()))
        return result
    run = train_run(
        context,
        result.method,
        name,
        modalities={modality: version.ref for modality, version in versions.items()},
        words=inputs.selected_words or "all",
        shuffle=(),
        corpus=None,
        visual=None,
        labels=None,
        from_=None,
        add_words=None,
        seed=options.seed,
        keep=KeepPolicy.ALL,
        device=device,
        encoding=encoding,
        sources=sources,
        tuning=TuningRecord(
            trials=int(options.trials),
            benchmarks=[benchmark.name for benchmark in benchmarks],
            held_out=result.held_out,
        ),
    )
    return replace(result, run=run)


def split_ratings(
    words: list[str], benchmarks: Sequence[PairBenchmark], hold_out: float, rng: np.random.Generator
) -> RatingSplit:
    """Hold out a random fraction of the rated words, and partition the pairs accordingly.

    Parameters
    ----------
    words
        The run's words.
    benchmarks
        The pairs that the run covers. A pair with a word in each partition is dropped.
    hold_out
        The fraction of the rated words to hold out.
    rng
        The generator of the split.

    Returns
    -------
    RatingSplit
        The pairs of each partition.

    Raises
    ------
    InputError
        If a scale has fewer than 10 pairs in either partition.
    """
    # The senses of a word often share their vectors, so they go into the same partition.
    match_keys = sorted(
        {
            compute_match_key(words[row_index])
            for benchmark in benchmarks
            for row_index in _get_row_indices(benchmark).tolist()
        }
    )
    held_out_keys = set(rng.permutation(match_keys)[: round(hold_out * len(match_keys))].tolist())
    is_held_out = np.array([compute_match_key(word) in held_out_keys for word in words])
    return RatingSplit(
        search_scales=[_select_scale(benchmark, ~is_held_out) for benchmark in benchmarks],
        test_scales=[_select_scale(benchmark, is_held_out) for benchmark in benchmarks],
        held_out_words=[words[index] for index in np.flatnonzero(is_held_out)],
    )


def _search_settings(
    inputs: RunInputs,
    benchmarks: Sequence[PairBenchmark],
    options: SearchOptions,
    device: str,
    progress: Progress,
) -> Tuned:
    """Hill-climb from the defaults: each later trial perturbs the best settings so far."""
    rng = np.random.default_rng(options.seed)
    split = split_ratings(inputs.words, benchmarks, options.hold_out, rng)
    modalities = inputs.load_modalities(device)
    trial_rows, best_method, best_score = [], HMSGE(), -np.inf
    with progress("Evaluating settings", options.trials) as advance:
        for trial_index in range(options.trials):
            method = perturb_settings(best_method, rng) if trial_index else best_method
            vectors = _fit_joint_vectors(method, inputs.words, modalities, options.seed, device)
            estimates = [scale.score_vectors(vectors) for scale in split.search_scales]
            score = float(np.mean([estimate.score or 0.0 for estimate in estimates]))
            trial_rows.append([trial_index, score, get_changed_settings(method)])
            if not trial_index:
                default_vectors = vectors
            if score > best_score:
                best_method, best_score, best_vectors = method, score, vectors
            advance(1)
    comparisons = [
        _compare_with_defaults(scale, best_vectors, default_vectors) for scale in split.test_scales
    ]
    score_rows = [list(comparison.values()) for comparison in comparisons]
    changes = get_changed_settings(best_method)
    return Tuned(
        method=apply_changes(HMSGE(), changes),
        changes=changes,
        scores=QueryResult(list(comparisons[0]), score_rows).to_dataframe(),
        trials=QueryResult(["trial", "score", "changes"], trial_rows).to_dataframe(),
        held_out=split.held_out_words,
        run=None,
    )


def _fit_joint_vectors(
    method: HMSGE,
    words: list[str],
    modalities: Mapping[str, AlignedModality],
    seed: int,
    device: str,
) -> Float32Array:
    learner = create_fusion_learner(method, words, modalities, device)
    return fit_in_memory(learner, seed)[JOINT_GRAPH].graph.vectors


def _get_row_indices(benchmark: PairBenchmark) -> Int64Array:
    [coverage] = benchmark.coverage.versions.values()
    return coverage.row_indices


def _select_scale(benchmark: PairBenchmark, is_in_partition: BoolArray) -> RatingScale:
    """Restrict a benchmark to the pairs with both words in the partition."""
    row_indices, judgements = _get_row_indices(benchmark), benchmark.judgements
    is_selected = is_in_partition[row_indices][judgements.pairs].all(axis=1)
    if is_selected.sum() < _MIN_PAIR_COUNT:
        raise InputError(
            f"Tuning needs {_MIN_PAIR_COUNT} rated pairs among the held-out words and "
            f"{_MIN_PAIR_COUNT} among the others, but {benchmark.name} has {is_selected.sum()} in "
            f"one partition. The modalities cover {len(is_selected):,} of its "
            f"{benchmark.total:,} pairs."
        )
    return RatingScale(
        benchmark.name, row_indices, judgements.select_pairs(is_selected), benchmark.total
    )


def _compare_with_defaults(
    scale: RatingScale, tuned_vectors: Float32Array, default_vectors: Float32Array
) -> dict[str, Any]:
    """Return the row of `Tuned.scores` for one scale."""
    tuned_estimate = scale.score_vectors(tuned_vectors, with_interval=True)
    default_estimate = scale.score_vectors(default_vectors, with_interval=True)
    lower_bound, upper_bound = tuned_estimate.compute_interval()
    ceiling_low, ceiling_high = compute_noise_ceiling(scale.judgements)
    return {
        "benchmark": scale.name,
        "score": tuned_estimate.score,
        "low": lower_bound,
        "high": upper_bound,
        "default": default_estimate.score,
        **vars(compare_estimates([(tuned_estimate, default_estimate)])[0]),
        "used": len(scale.judgements.pairs),
        "total": scale.total_pair_count,
        "noise_ceiling_low": ceiling_low,
        "noise_ceiling_high": ceiling_high,
        "note": tuned_estimate.note,
    }
