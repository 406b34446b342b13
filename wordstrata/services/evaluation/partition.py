"""Select the predictors of a variance partition, and score its components on each benchmark."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np

from wordstrata.core.arrays import Int64Array
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.evaluation.commonality import MAX_PREDICTORS, partition_variance
from wordstrata.evaluation.scores import BenchmarkScore, compute_fingerprint
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import get_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.ingest.benchmarks.loader import BenchmarkSet
from wordstrata.services.evaluation.coverage import BenchmarkCoverage, compute_coverage
from wordstrata.services.evaluation.pair_benchmarks import PairBenchmark, iter_pair_benchmarks
lazy from wordstrata.services.training.fusion_plan import read_recorded_inputs

_OPTION_NAME = "`partition` (--partition)"


class Predictor(NamedTuple):
    """The vectors of one predictor.

    Attributes
    ----------
    ref
        The evaluated reference under which it is reported.
    reader
        The version that has its vectors.
    row_indices
        The row in `reader` of each word that the partition lists for `ref`.
    shuffle_seed
        The seed with which a run permuted the vectors, if it did.
    """

    ref: str
    reader: VersionReader
    row_indices: Int64Array
    shuffle_seed: int | None = None


@dataclass(frozen=True, eq=False)
class VariancePartition:
    """The predictors among which the explained variance is divided.

    Attributes
    ----------
    predictors
        The predictors, by name: a modality's name, or a reference.
    words_by_ref
        The words of each evaluated reference that can be scored.
    isolated_words
        The words of each evaluated reference that cannot, because they have no edge in a graph.
    """

    predictors: Mapping[str, Predictor]
    words_by_ref: Mapping[str, list[str]]
    isolated_words: Mapping[str, set[str]] | None = None

    @classmethod
    def from_versions(cls, database: Database, readers: Mapping[str, VersionReader]) -> Self:
        """Select several versions, or the inputs of the run of a single one.

        Parameters
        ----------
        database
            The store.
        readers
            The versions that the caller listed, by reference.

        Returns
        -------
        VariancePartition
            For a run, the inputs are as it read them, on the words that have every modality.

        Raises
        ------
        InputError
            If there are too few or too many predictors, or two references name one version.
        NotFoundError
            If an input of the run was deleted.
        """
        if len(readers) == 1:
            [(ref, reader)] = readers.items()
            partition = cls._from_run_inputs(database, ref, reader)
        else:
            _reject_duplicate_versions(readers)
            partition = cls(
                {
                    ref: Predictor(ref, reader, np.arange(len(reader.words)))
                    for ref, reader in readers.items()
                },
                {ref: reader.words for ref, reader in readers.items()},
                {ref: reader.isolated_words for ref, reader in readers.items()},
            )
        if len(partition.predictors) > MAX_PREDICTORS:
            raise InputError(
                f"{_OPTION_NAME} takes up to {MAX_PREDICTORS} versions or modalities, not "
                f"{len(partition.predictors)}."
            )
        return partition

    def score_benchmarks(
        self,
        database: Database,
        benchmarks: BenchmarkSet,
        within: Vocabulary | None,
        *,
        with_interval: bool,
    ) -> Iterator[BenchmarkScore]:
        """Partition the variance of each rating scale and matrix.

        Parameters
        ----------
        database
            The store.
        benchmarks
            The loaded benchmarks.
        within
            If not None, only the words of this vocabulary are scored.
        with_interval
            Whether to compute intervals and tests.

        Yields
        ------
        BenchmarkScore
            One score for each benchmark and component.

        Raises
        ------
        InputError
            If the predictors cover too few pairs of a benchmark.
        """

        def compute_predictor_coverage(words: Iterable[str]) -> BenchmarkCoverage:
            return compute_coverage(self.words_by_ref, words, within, (), self.isolated_words)

        for benchmark in iter_pair_benchmarks(database, benchmarks, compute_predictor_coverage):
            benchmark.validate_pair_count()
            yield from self._score_components(benchmark, with_interval=with_interval)

    @classmethod
    def _from_run_inputs(cls, database: Database, ref: str, reader: VersionReader) -> Self:
        run = get_run(database, reader.version.run)
        advice = "List the versions among which to divide the variance, such as two inputs."
        if len(run.inputs) < 2:
            raise InputError(
                f"{_OPTION_NAME} of one version needs a run that fuses several modalities, but "
                f"{ref} has {len(run.inputs)} input modalities. {advice}"
            )
        try:
            inputs = read_recorded_inputs(database, run)
        except NotFoundError as error:
            raise NotFoundError(
                f"{_OPTION_NAME} reads the run's inputs. {error} {advice}"
            ) from None
        shared_indices = inputs.vocabulary.join.find_shared_indices()
        predictors = {
            modality: Predictor(
                ref,
                input_reader,
                inputs.compute_source_indices(modality)[shared_indices],
                inputs.shuffle_seeds.get(modality),
            )
            for modality, input_reader in inputs.readers.items()
        }
        return cls(predictors, {ref: [inputs.words[index] for index in shared_indices]})

    def _score_components(
        self, benchmark: PairBenchmark, *, with_interval: bool
    ) -> Iterator[BenchmarkScore]:
        judgements, coverages = benchmark.judgements, benchmark.coverage.versions
        names, predictors = list(self.predictors), list(self.predictors.values())
        rankings = [
            judgements.rank_cosines(reader.read_vectors(rows[coverages[ref].row_indices]))
            for ref, reader, rows, _ in predictors
        ]
        # A component depends on the other predictors, so they are part of its basis.
        identities = sorted(
            f"{predictor.reader.version.hash} {predictor.shuffle_seed}" for predictor in predictors
        )
        components = partition_variance(judgements, rankings, with_interval=with_interval)
        for kind, indices, estimate in components:
            ref, component_names = predictors[indices[0]].ref, [names[index] for index in indices]
            yield BenchmarkScore(
                ref=ref,
                benchmark=benchmark.name,
                metric=_format_metric(kind, benchmark.metric_suffix, component_names),
                estimate=estimate,
                used=len(judgements.pairs),
                total=benchmark.total,
                basis=compute_fingerprint(benchmark.basis, identities),
                repeats=benchmark.repeat_count,
                missing=coverages[ref].missing_words,
                matches=coverages[ref].matches,
                report=asdict(benchmark.report),
                subject_count=len(judgements.scored_subjects) or None,
                predictors=component_names,
            )


def _format_metric(kind: str, suffix: str, names: Sequence[str]) -> str:
    metric = f"{kind}_variance{suffix}"
    return metric if kind == "total" else f"{metric}:{'+'.join(names)}"


def _reject_duplicate_versions(readers: Mapping[str, VersionReader]) -> None:
    exact_refs = [reader.version.ref for reader in readers.values()]
    if duplicates := [ref for ref in readers if exact_refs.count(readers[ref].version.ref) > 1]:
        raise InputError(
            f"{_OPTION_NAME} needs different versions, but one is named more than once among "
            f"{format_truncated_list(duplicates)}."
        )
