"""Load every benchmark of an evaluation, so that an invalid source fails before any scoring."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain

from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.categories import read_categories
from wordstrata.ingest.benchmarks.concreteness import read_concreteness
from wordstrata.ingest.benchmarks.options import BenchmarkOptions, OptionMatcher
from wordstrata.ingest.benchmarks.ratings import PairRatings, read_ratings
from wordstrata.ingest.benchmarks.rdm import RdmData, add_stacking_notes, read_rdm
from wordstrata.ingest.benchmarks.records import Benchmark
from wordstrata.ingest.benchmarks.sources import (
    BenchmarkSource,
    BenchmarkSources,
    NamedSource,
    VersionReference,
    resolve_sources,
)
from wordstrata.ingest.formats.word_list import WordList, read_words
from wordstrata.ingest.io.memory import convert_memory_error

_DEFAULT_OPTIONS = BenchmarkOptions()


@dataclass(frozen=True, eq=False)
class BenchmarkSet:
    """The benchmarks of one evaluation.

    Attributes
    ----------
    ratings
        The rated word pairs.
    categories
        The words of each category.
    concreteness
        The rating of each word.
    matrices
        The dissimilarity matrices, and the embeddings and versions that stand for one.
    pair_categories
        The categories within which pairs are also scored, if any.
    """

    ratings: list[PairRatings]
    categories: list[Benchmark[dict[str, set[str]]]]
    concreteness: list[Benchmark[dict[str, float]]]
    matrices: list[Benchmark[RdmData]]
    pair_categories: Benchmark[dict[str, set[str]]] | None = None

    @property
    def is_empty(self) -> bool:
        """Whether there is no benchmark of any kind."""
        return not (self.ratings or self.categories or self.concreteness or self.matrices)


def load_benchmarks(
    ratings: BenchmarkSources,
    categories: BenchmarkSources,
    concreteness: BenchmarkSources,
    rdm: BenchmarkSources,
    rdm_words: WordList | None,
    encoding: str,
    options: BenchmarkOptions = _DEFAULT_OPTIONS,
    within_categories: BenchmarkSource | bool | None = None,
) -> BenchmarkSet:
    """Read benchmarks, and download those that are given by name.

    Parameters
    ----------
    ratings, categories, concreteness
        The paths, names or Python objects of the benchmarks of each kind.
    rdm
        The paths or Python objects of dissimilarity matrices or embeddings, or references.
    rdm_words
        The words of the matrices' rows, in order, or None if the sources contain them.
    encoding
        The files' text encoding.
    options
        The columns, matrix and sheet to read. Each applies to every source that it fits.
    within_categories
        One source of categories, or True for the only one in `categories`.

    Returns
    -------
    BenchmarkSet
        The benchmarks, in the given order.

    Raises
    ------
    InputError
        If a source cannot be downloaded, read or parsed, or an option fits no source.
    """
    matcher = OptionMatcher(options)
    rdm_sources = resolve_sources("rdm", rdm, encoding)
    if rdm_words is not None and all(
        isinstance(source.content, VersionReference) for source in rdm_sources
    ):
        raise InputError(
            "`rdm_words` (--rdm-words) lists the words of a matrix, so it requires a file or an "
            "array in `rdm` (--rdm)."
        )
    row_words = (
        None if rdm_words is None else read_words(rdm_words, encoding, parameter="rdm_words")
    )
    category_sources = resolve_sources("categories", categories, encoding, "categories")
    concreteness_sources = resolve_sources("concreteness", concreteness, encoding, "concreteness")
    rating_sources = resolve_sources("ratings", ratings, encoding, "ratings")
    pair_category_source = _resolve_pair_categories(within_categories, category_sources, encoding)
    if pair_category_source and not (rating_sources or rdm_sources):
        raise InputError(
            "`within_categories` (--within-categories) selects pairs of words, so it requires "
            "`ratings` (--ratings) or `rdm` (--rdm)."
        )
    category_benchmarks = _read_sources(category_sources, read_categories, matcher)
    pair_categories = category_benchmarks[0] if within_categories is True else None
    if pair_category_source and not pair_categories:
        [pair_categories] = _read_sources([pair_category_source], read_categories, matcher)
    benchmarks = BenchmarkSet(
        list(chain(*_read_sources(rating_sources, read_ratings, matcher))),
        category_benchmarks,
        list(chain(*_read_sources(concreteness_sources, read_concreteness, matcher))),
        add_stacking_notes(
            _read_sources(rdm_sources, partial(read_rdm, rdm_words=row_words), matcher)
        ),
        pair_categories,
    )
    matcher.reject_unused_options()
    return benchmarks


def load_categories(
    source: BenchmarkSource, encoding: str, parameter: str = "categories"
) -> Benchmark[dict[str, set[str]]]:
    """Read the categories of a command that has no column options.

    Parameters
    ----------
    source
        One path, benchmark name or Python object.
    encoding
        A file's text encoding.
    parameter
        The name of the argument that holds `source`.

    Returns
    -------
    Benchmark
        The words of each category.

    Raises
    ------
    InputError
        If `source` is not one source of categories. An ambiguous table's error names the headings
        to use.
    """
    named_source = _resolve_one_source(parameter, source, encoding)
    return _read_sources([named_source], read_categories, OptionMatcher())[0]


def _resolve_pair_categories(
    argument: BenchmarkSource | bool | None, category_sources: list[NamedSource], encoding: str
) -> NamedSource | None:
    if argument is None or argument is False:
        return None
    if argument is not True:
        return _resolve_one_source("within_categories", argument, encoding)
    if len(category_sources) != 1:
        raise InputError(
            "`within_categories` (--within-categories) needs a file or a benchmark's name, unless "
            f"`categories` (--categories) has exactly one. That has {len(category_sources):,}."
        )
    return category_sources[0]


def _resolve_one_source(parameter: str, source: BenchmarkSource, encoding: str) -> NamedSource:
    sources = resolve_sources(parameter, source, encoding, "categories")
    if len(sources) != 1:
        raise InputError(
            f"`{parameter}` (--{parameter.replace('_', '-')}) must be one source of categories, "
            f"not {len(sources):,}."
        )
    return sources[0]


def _read_sources[T](
    sources: list[NamedSource],
    read_source: Callable[[NamedSource, OptionMatcher], T],
    matcher: OptionMatcher,
) -> list[T]:
    results = []
    for source in sources:
        with convert_memory_error(f"read {source}"):
            results.append(read_source(source, matcher))
    return results
