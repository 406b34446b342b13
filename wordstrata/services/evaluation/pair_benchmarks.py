"""Restrict ratings and matrices to the pairs of words that the scored versions have."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Int64Array, find_row_indices
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.evaluation.pair_judgements import PairJudgements
from wordstrata.evaluation.scores import compute_fingerprint
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.benchmarks.labelled_array import MAX_MATRIX_WORDS
from wordstrata.ingest.benchmarks.loader import BenchmarkSet
from wordstrata.ingest.benchmarks.matrix_shapes import compute_cosine_distances
from wordstrata.ingest.benchmarks.ratings import PairRatings
from wordstrata.ingest.benchmarks.rdm import DissimilarityMatrix, Embedding, RdmData
from wordstrata.ingest.benchmarks.records import Benchmark, BenchmarkReport
from wordstrata.ingest.benchmarks.sources import VersionReference
from wordstrata.services.evaluation.coverage import (
    MIN_SCORED_ITEMS,
    BenchmarkCoverage,
    get_pair_rows,
)

WITHIN_CATEGORIES_SUFFIX = "_within_categories"

type CoverageFunction = Callable[[Iterable[str]], BenchmarkCoverage]
"""Matches a benchmark's words against the scored versions."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PairBenchmark:
    """One rating scale or matrix, restricted to the pairs that are scored.

    Attributes
    ----------
    name
        The benchmark's name.
    judgements
        The scored pairs, as indices into `coverage.scored_words`.
    coverage
        The benchmark's words in each version.
    total
        The number of pairs in the whole benchmark.
    basis
        The fingerprint of `judgements`.
    report
        How the benchmark was read.
    repeat_count
        The number of pairs that repeat an earlier one.
    metric_suffix
        `WITHIN_CATEGORIES_SUFFIX` if only the pairs within a category are scored.
    """

    name: str
    judgements: PairJudgements
    coverage: BenchmarkCoverage
    total: int
    basis: str
    report: BenchmarkReport
    repeat_count: int = 0
    metric_suffix: str = ""

    def validate_pair_count(self) -> None:
        """Raise InputError if too few pairs remain for a score."""
        pair_count = len(self.judgements.pairs)
        if not self.metric_suffix:
            item_name = "matrix's pairs" if self.judgements.is_distance else "rated pairs"
            self.coverage.validate_item_count(pair_count, item_name)
        elif pair_count < MIN_SCORED_ITEMS:
            raise InputError(
                f"Only {pair_count} of the scored pairs of {self.name!r} have both words in one "
                "category of `within_categories` (--within-categories), but a score needs at least "
                f"{MIN_SCORED_ITEMS}."
            )


def iter_pair_benchmarks(
    database: Database, benchmarks: BenchmarkSet, compute_coverage: CoverageFunction
) -> Iterator[PairBenchmark]:
    """Select the scored pairs of each rating scale and matrix.

    Parameters
    ----------
    database
        The store of the versions that stand for a matrix.
    benchmarks
        The loaded benchmarks.
    compute_coverage
        Determines the scored words.

    Yields
    ------
    PairBenchmark
        The rating scales and then the matrices. With `benchmarks.pair_categories`, each is followed
        by its pairs within a category. It may have too few pairs for a score.

    Raises
    ------
    NotFoundError
        If a matrix is neither a file nor a version.
    """
    scales = (
        scale
        for ratings in benchmarks.ratings
        for scale in select_scales(ratings, compute_coverage)
    )
    matrices = (_select_matrix(database, rdm, compute_coverage) for rdm in benchmarks.matrices)
    for benchmark in chain(scales, matrices):
        yield benchmark
        if benchmarks.pair_categories:
            yield select_within_categories(benchmark, benchmarks.pair_categories.data)


def select_scales(ratings: PairRatings, compute_coverage: CoverageFunction) -> list[PairBenchmark]:
    """Return each scale of `ratings`, on the pairs whose words `compute_coverage` retains."""
    coverage = compute_coverage(word for pair in ratings.pairs for word in pair)
    pair_rows = get_pair_rows(coverage.index_by_word, ratings.pairs)
    is_covered = (pair_rows >= 0).all(1)
    pairs = pair_rows[is_covered]
    return [
        PairBenchmark(
            name=name,
            judgements=PairJudgements(pairs, values[is_covered]),
            coverage=coverage,
            total=len(pair_rows),
            basis=compute_fingerprint(coverage.scored_words, pairs, values[is_covered]),
            report=ratings.reports.get(name, BenchmarkReport()),
            repeat_count=len(pair_rows) - len(set(map(frozenset, ratings.pairs))),
        )
        for name, values in ratings.scales.items()
    ]


def select_within_categories(
    benchmark: PairBenchmark, categories: Mapping[str, set[str]]
) -> PairBenchmark:
    """Return the pairs of `benchmark` whose two words share at least one of `categories`."""
    is_selected = _mark_shared_categories(
        benchmark.coverage.scored_words, benchmark.judgements.pairs, categories
    )
    return replace(
        benchmark,
        judgements=benchmark.judgements.select_pairs(is_selected),
        basis=compute_fingerprint(benchmark.basis, is_selected),
        metric_suffix=WITHIN_CATEGORIES_SUFFIX,
    )


def resolve_rdm_reference(database: Database, reference: VersionReference) -> Version:
    """Return the version that an `rdm` argument names, or raise NotFoundError."""
    try:
        return resolve_reference(database, reference.ref)
    except (InputError, NotFoundError) as error:
        raise NotFoundError(
            f"`rdm` (--rdm) {reference.ref!r} is neither a file nor a version. {error}"
        ) from None


def _mark_shared_categories(
    words: list[str], pairs: Int64Array, categories: Mapping[str, set[str]]
) -> BoolArray:
    vocabulary = Vocabulary(sorted(set().union(*categories.values())))
    # Each word has a bit for each category. The last row is that of the uncategorised words.
    memberships = np.zeros((len(vocabulary.words) + 1, -(-len(categories) // 8)), np.uint8)
    for index, members in enumerate(categories.values()):
        member_rows = [vocabulary.index_by_word[word] for word in members]
        memberships[member_rows, index // 8] |= 1 << index % 8
    rows = np.array(
        [-1 if (row := vocabulary.find_index(word)) is None else row for word in words], np.int64
    )
    is_shared = np.zeros(len(pairs), bool)
    for bits in memberships[rows].T:
        is_shared |= (bits[pairs[:, 0]] & bits[pairs[:, 1]]) > 0
    return is_shared


def _select_matrix(
    database: Database, benchmark: Benchmark[RdmData], compute_coverage: CoverageFunction
) -> PairBenchmark:
    source, report, subject_orders = benchmark.data, benchmark.report, None
    if isinstance(source, DissimilarityMatrix):
        coverage = compute_coverage(source.words)
        rows = find_row_indices(source.words, coverage.scored_words)
        matrix = source.matrix[np.ix_(rows, rows)]
        total = int(np.isfinite(source.matrix).sum()) // 2
    else:
        read_vectors: Callable[[Int64Array], NDArray[Any]]
        if isinstance(source, Embedding):
            words, read_vectors = source.words, source.vectors.__getitem__
        else:
            reader = VersionReader.open(database, resolve_rdm_reference(database, source))
            words, read_vectors, report = reader.words, reader.read_vectors, _create_report(reader)
        coverage, notes = _select_embedding_words(words, compute_coverage)
        report = replace(report, notes=report.notes + notes)
        matrix = compute_cosine_distances(
            read_vectors(find_row_indices(words, coverage.scored_words))
        )
        np.fill_diagonal(matrix, np.nan)
        total = math.comb(len(words), 2) - report.missing_cells
    pairs = np.argwhere(np.triu(np.isfinite(matrix), 1))
    if isinstance(source, DissimilarityMatrix) and source.subject_orders is not None:
        columns = _find_condensed_indices(rows[pairs], len(source.words))
        subject_orders = source.subject_orders.take(columns, axis=1)
    return PairBenchmark(
        name=benchmark.name,
        judgements=PairJudgements(
            pairs, matrix[*pairs.T], is_distance=True, subject_orders=subject_orders
        ),
        coverage=coverage,
        total=total,
        basis=compute_fingerprint(
            coverage.scored_words, matrix, *(() if subject_orders is None else subject_orders)
        ),
        report=report,
    )


def _select_embedding_words(
    words: list[str], compute_coverage: CoverageFunction
) -> tuple[BenchmarkCoverage, list[str]]:
    """Select at most `MAX_MATRIX_WORDS` of an embedding's words, and return notes on the others."""
    coverage, notes = compute_coverage(words), []
    # An embedding may have `Owl` beside `owl`, which would both match a version's `owl`.
    word_set = set(words)
    variants = {
        word
        for version in coverage.versions.values()
        for word, stored_word in version.matches.items()
        if stored_word in word_set
    }
    scored_words = [word for word in coverage.scored_words if word not in variants]
    if variant_count := len(coverage.scored_words) - len(scored_words):
        notes.append(f"Excluded {variant_count:,} other spellings of the embedding's words.")
    if len(words) > MAX_MATRIX_WORDS and scored_words:
        notes.append(f"{len(scored_words):,} of its words are in every version.")
        if len(scored_words) > MAX_MATRIX_WORDS:
            notes.append(f"Scored a fixed random sample of {MAX_MATRIX_WORDS:,} of those.")
            rng = np.random.default_rng(0)
            sample = rng.choice(len(scored_words), MAX_MATRIX_WORDS, replace=False)
            scored_words = [scored_words[index] for index in sample]
        return compute_coverage(scored_words), notes
    if variant_count:
        coverage = compute_coverage(word_set - variants)
    return coverage, notes


def _create_report(reader: VersionReader) -> BenchmarkReport:
    version = reader.version
    roles = {
        "word": (version.ref, reader.words[0]),
        "matrix": (version.ref, reader.read_vectors(np.zeros(1, np.int64))[0]),
    }
    return BenchmarkReport(
        **RoleReport.from_roles(roles).get_role_fields(),
        notes=[
            f"Converted the {version.word_count:,} vectors of {version.ref} to cosine distances."
        ],
    )


def _find_condensed_indices(pairs: Int64Array, word_count: int) -> Int64Array:
    """Return the index of each pair among the entries above a diagonal, row by row."""
    rows, columns = np.minimum(*pairs.T), np.maximum(*pairs.T)
    indices: Int64Array = rows * (2 * word_count - rows - 3) // 2 + columns - 1
    return indices
