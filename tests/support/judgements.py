"""Load one source of judgements, as `evaluate` does."""

from wordstrata.ingest.benchmarks.loader import load_benchmarks
from wordstrata.ingest.benchmarks.options import BenchmarkOptions


def load_sources(
    ratings=None, categories=None, concreteness=None, rdm=None, rdm_words=None, **options
):
    """Call `load_benchmarks` with the keywords of `Workspace.evaluate`."""
    return load_benchmarks(
        ratings, categories, concreteness, rdm, rdm_words, "utf-8", BenchmarkOptions(**options)
    )


def load_rdm(source, words=None, **options):
    """Return the benchmark of one dissimilarity matrix."""
    [benchmark] = load_sources(rdm=source, rdm_words=words, **options).matrices
    return benchmark
