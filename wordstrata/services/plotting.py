"""Plot stored versions and runs.

The `Workspace` methods that call these functions document their parameters and errors.
"""

import numpy as np

from wordstrata.core.vocabulary import Vocabulary
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.rendering import plots
from wordstrata.rendering.figure import PlotFigure, validate_image_path
from wordstrata.rendering.styles import shorten_label
from wordstrata.services.context import ServiceContext
from wordstrata.services.evaluation.coverage import find_word_rows
from wordstrata.services.query_runner import QueryRunner
lazy from wordstrata.ingest.benchmarks.loader import load_categories
lazy from wordstrata.ingest.benchmarks.sources import BenchmarkSource
lazy from wordstrata.ingest.io.input_file import FilePath

type _RowGroups = list[tuple[str, list[int]]]


def plot_matrix(
    context: ServiceContext,
    at: str,
    path: FilePath | None,
    *,
    categories: BenchmarkSource | None,
    force: bool,
    encoding: str,
) -> PlotFigure:
    """Plot the cosines of the version `at`, grouped by `categories` or else by community."""
    if path is not None:
        validate_image_path(path, force=force, inputs=[categories])
    benchmark = None if categories is None else load_categories(categories, encoding)
    database = context.connection.get_database()
    reader = VersionReader.open(database, resolve_reference(database, at))
    if benchmark:
        groups = _group_by_category(reader.words, benchmark.data)
    else:
        groups = _group_by_community(reader)
    selection = plots.select_matrix_rows(groups, reader.version.ref)
    figure = plots.plot_similarity_matrix(selection, reader.read_vectors(selection.row_indices))
    if path is not None:
        figure.save_image(path, force=force, inputs=[categories])
    return figure


def plot_neighbours(
    context: ServiceContext, word: str, at: str, path: FilePath | None, *, force: bool
) -> PlotFigure:
    """Plot the neighbourhood of `word` in the version `at`."""
    neighbourhood = QueryRunner(context).run_builtin_query("neighbours.graph", at=at, word=word)
    figure = plots.plot_neighbourhood(neighbourhood.to_records(), neighbourhood.attrs["ref"])
    if path is not None:
        figure.save_image(path, force=force)
    return figure


def plot_run(
    context: ServiceContext, run: str, path: FilePath | None, *, force: bool
) -> PlotFigure:
    """Plot the loss and the stored scores of `run` by iteration."""
    runner = QueryRunner(context)
    scores = runner.run_builtin_query("versions.scores", run=run)
    figure = plots.plot_training_curves(runner.list_versions(run).to_records(), scores.to_records())
    if path is not None:
        figure.save_image(path, force=force)
    return figure


def _group_by_category(words: list[str], categories: dict[str, set[str]]) -> _RowGroups:
    vocabulary = Vocabulary(words)
    return [
        (name, list(find_word_rows(vocabulary, sorted(members)).values()))
        for name, members in categories.items()
    ]


def _group_by_community(reader: VersionReader) -> _RowGroups:
    return [
        (shorten_label(label), np.flatnonzero(reader.communities == community).tolist())
        for community, label in sorted(reader.read_community_labels().items())
    ]
