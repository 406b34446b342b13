"""Score stored versions on each kind of benchmark of human judgements."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from wordstrata.core.arrays import Float32Array, normalize_rows
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.evaluation.correlation import estimate_spearman
from wordstrata.evaluation.entropy import compute_entropies
from wordstrata.evaluation.inference import Estimate
from wordstrata.evaluation.noise_ceiling import compute_noise_ceiling
from wordstrata.evaluation.ranking import Ranking
from wordstrata.evaluation.rsa import add_p_value
from wordstrata.evaluation.scores import BenchmarkScore, compute_fingerprint
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.provenance import TuningRecord
from wordstrata.graphstore.runs import list_labelled_words
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.ingest.benchmarks.loader import BenchmarkSet
from wordstrata.ingest.benchmarks.records import Benchmark
from wordstrata.services.evaluation.coverage import BenchmarkCoverage, compute_coverage
from wordstrata.services.evaluation.pair_benchmarks import PairBenchmark, iter_pair_benchmarks
from wordstrata.services.evaluation.tuning_bias import has_tuning_bias
from wordstrata.services.image_search import find_visual_space
lazy from wordstrata.evaluation.clustering_metrics import score_categories

type _CreateScore = Callable[..., BenchmarkScore]


@dataclass(frozen=True, kw_only=True)
class BenchmarkScorer:
    """Scores several versions on the benchmark words that all of them have.

    Attributes
    ----------
    database
        The database that holds the versions' runs.
    readers
        The versions to score, by reference.
    input_means
        The mean unit vector of each version that is also scored centred, by reference.
    tuning_records
        The searches on which each version depends, by reference.
    within
        If not None, only the words of this vocabulary are scored.
    resample_count
        The number of subsamples and permutations, or 0 for no intervals or tests.
    """

    database: Database
    readers: Mapping[str, VersionReader]
    input_means: Mapping[str, Float32Array]
    tuning_records: Mapping[str, list[TuningRecord]]
    within: Vocabulary | None
    resample_count: int

    def score_benchmarks(self, benchmarks: BenchmarkSet) -> Iterator[BenchmarkScore]:
        """Score every version on every benchmark.

        Parameters
        ----------
        benchmarks
            The loaded benchmarks.

        Yields
        ------
        BenchmarkScore
            One score for each benchmark, version and metric.

        Raises
        ------
        InputError
            If the versions cover too few items of a benchmark.
        """
        matrix_scores: list[BenchmarkScore] = []
        for benchmark in iter_pair_benchmarks(self.database, benchmarks, self._compute_coverage):
            if benchmark.judgements.is_distance:
                matrix_scores += self._score_pairs(benchmark, "rsa_spearman")
            else:
                yield from self._score_pairs(benchmark, "spearman")
        for categories in benchmarks.categories:
            yield from self._score_categories(categories)
        for concreteness in benchmarks.concreteness:
            yield from self._score_concreteness(concreteness)
        yield from matrix_scores

    def _score_pairs(self, benchmark: PairBenchmark, metric: str) -> Iterator[BenchmarkScore]:
        benchmark.validate_pair_count()
        judgements = benchmark.judgements
        # A permutation of the words would move pairs out of their categories.
        permutation_count = 0 if benchmark.metric_suffix else self.resample_count

        def correlate_cosines(vectors: Float32Array, predictions: Ranking) -> Estimate:
            estimate = judgements.correlate_predictions(
                predictions, with_interval=self.resample_count > 0
            )
            if judgements.is_distance:
                return add_p_value(estimate, vectors, judgements, permutation_count)
            return estimate

        for ref, vectors, create_score in self._iter_versions(
            benchmark.coverage,
            benchmark=benchmark.name,
            metric=metric + benchmark.metric_suffix,
            used=len(judgements.pairs),
            total=benchmark.total,
            basis=benchmark.basis,
            repeats=benchmark.repeat_count,
            report=asdict(benchmark.report),
            noise_ceiling=compute_noise_ceiling(judgements),
            subject_count=len(judgements.scored_subjects) or None,
        ):
            centred_estimate, group_score = None, None
            if (centred := self._centre_vectors(ref, vectors)) is not None:
                centred_estimate = correlate_cosines(centred, judgements.rank_cosines(centred))
            predictions = judgements.rank_cosines(vectors)
            if judgements.scored_subjects:
                group_score = predictions.correlate_ranks(judgements.ranking)
            yield create_score(
                estimate=correlate_cosines(vectors, predictions),
                centred_estimate=centred_estimate,
                group_score=group_score,
                is_tuned=has_tuning_bias(self.tuning_records[ref], benchmark, ref),
            )

    def _score_categories(
        self, benchmark: Benchmark[dict[str, set[str]]]
    ) -> Iterator[BenchmarkScore]:
        categories = benchmark.data
        words = set().union(*categories.values())
        run_names = (reader.version.run for reader in self.readers.values())
        coverage = self._compute_coverage(words, list_labelled_words(self.database, run_names))
        index_by_word = coverage.index_by_word
        coverage.validate_item_count(len(index_by_word), "categorised words")
        member_indices = sorted(
            sorted(index_by_word[word] for word in members if word in index_by_word)
            for members in categories.values()
        )
        estimate_metrics = partial(
            score_categories, categories=member_indices, resample_count=self.resample_count
        )
        for ref, vectors, create_score in self._iter_versions(
            coverage,
            benchmark=benchmark.name,
            used=len(index_by_word),
            total=len(words),
            basis=compute_fingerprint(coverage.scored_words, member_indices),
            repeats=sum(map(len, categories.values())) - len(words),
            report=asdict(benchmark.report),
        ):
            centred = self._centre_vectors(ref, vectors)
            centred_estimates = {} if centred is None else estimate_metrics(centred)
            for metric, estimate in estimate_metrics(vectors).items():
                yield create_score(
                    metric=metric, estimate=estimate, centred_estimate=centred_estimates.get(metric)
                )

    def _score_concreteness(
        self, benchmark: Benchmark[dict[str, float]]
    ) -> Iterator[BenchmarkScore]:
        coverage = self._compute_coverage(benchmark.data)
        coverage.validate_item_count(len(coverage.scored_words), "rated words")
        ratings = np.array([benchmark.data[word] for word in coverage.scored_words])
        word_indices = np.arange(len(ratings))[:, None]
        for ref, vectors, create_score in self._iter_versions(
            coverage,
            benchmark=benchmark.name,
            used=len(ratings),
            total=len(benchmark.data),
            basis=compute_fingerprint(coverage.scored_words, ratings),
            report=asdict(benchmark.report),
        ):
            vectors_by_metric = {"entropy_spearman": vectors}
            if (visual_space := find_visual_space(self.readers[ref])) and len(visual_space.mapping):
                vectors_by_metric["mapped_entropy_spearman"] = visual_space.project_words(vectors)
            for metric, metric_vectors in vectors_by_metric.items():
                estimate = estimate_spearman(
                    compute_entropies(metric_vectors),
                    ratings,
                    word_indices,
                    with_interval=self.resample_count > 0,
                )
                yield create_score(metric=metric, estimate=estimate)

    def _centre_vectors(self, ref: str, vectors: Float32Array) -> Float32Array | None:
        """Return the centred vectors of an input beside a learnt version, or else None."""
        return normalize_rows(vectors) - self.input_means[ref] if ref in self.input_means else None

    def _compute_coverage(
        self, benchmark_words: Iterable[str], excluded_words: Collection[str] = ()
    ) -> BenchmarkCoverage:
        words_by_ref = {ref: reader.words for ref, reader in self.readers.items()}
        isolated_words = {ref: reader.isolated_words for ref, reader in self.readers.items()}
        return compute_coverage(
            words_by_ref, benchmark_words, self.within, excluded_words, isolated_words
        )

    def _iter_versions(
        self, coverage: BenchmarkCoverage, **score_fields: Any
    ) -> Iterator[tuple[str, Float32Array, _CreateScore]]:
        """Yield each version's reference, its scored vectors, and a constructor of its scores."""
        for ref, reader in self.readers.items():
            version_coverage = coverage.versions[ref]
            create_score = partial(
                BenchmarkScore,
                ref=ref,
                missing=version_coverage.missing_words,
                matches=version_coverage.matches,
                labelled=coverage.excluded_count,
                **score_fields,
            )
            yield ref, reader.read_vectors(version_coverage.row_indices), create_score
