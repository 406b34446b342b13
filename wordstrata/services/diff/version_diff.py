"""Compare two stored versions, with their edits and the noise of their runs."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from wordstrata.core.arrays import find_row_indices
from wordstrata.evaluation.edge_changes import EdgeChanges
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import list_edit_statuses
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.queries.catalogue import load_builtin_query
from wordstrata.results.diff import Diff
from wordstrata.services.context import ServiceContext
from wordstrata.services.diff.aligned_version import AlignedVersion
from wordstrata.services.diff.comparison import align_graphs, build_diff
from wordstrata.services.diff.confounds import describe_confound
from wordstrata.services.diff.edit_changes import compare_edits
from wordstrata.services.diff.noise import NoiseEstimate, NoiseRequest, estimate_noise
from wordstrata.services.diff.output_files import DiffFiles
from wordstrata.services.diff.scope import DiffScope
from wordstrata.services.diff.weight_changes import compare_user_weights
from wordstrata.services.diff.word_changes import (
    compare_versions,
    compute_word_changes,
    tabulate_word_changes,
)
lazy from wordstrata.ingest.formats.corpus_source import CorpusInput
lazy from wordstrata.ingest.formats.word_list import WordList, read_words

# Up to this many words, the query `versions.diff` is faster than reading every vector.
_MAX_QUERIED_WORDS = 10


def diff_versions(
    context: ServiceContext,
    before: str,
    after: str,
    *,
    word: str | None,
    words: WordList | None,
    min_count: int | None,
    noise: str | Iterable[str],
    csv: FilePath | None,
    html: FilePath | None,
    force: bool,
    encoding: str,
    corpus: Mapping[str, CorpusInput] | None = None,
    device: str = "auto",
) -> Diff:
    """Compare two versions, and write the requested files.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    before, after, word, min_count
        As for `compute_diff`.
    words
        The words to report, as a list or a file.
    noise
        "auto", or one or more references to reruns of either version with other seeds.
    csv, html
        The paths of the CSV file and the HTML report to write, or None.
    force
        Whether those may replace a file of another kind, or the file `words`.
    encoding
        The encoding of the files of `words` and `corpus`.
    corpus, device
        See `NoiseRequest`.

    Returns
    -------
    Diff
        The differences.

    Raises
    ------
    InputError
        If an output path is rejected or `words` cannot be read, or as `compute_diff` does.
    NotFoundError
        As `compute_diff` does.
    """
    files = DiffFiles.from_arguments(csv, html, force=force, inputs=[words])
    listed_words = None if words is None else read_words(words, encoding)
    noise_request = NoiseRequest(
        refs=[noise] if isinstance(noise, str) else list(noise),
        corpus={} if corpus is None else corpus,
        encoding=encoding,
        device=device,
        progress=context.progress,
    )
    diff = compute_diff(
        context.connection.get_database(),
        before,
        after,
        word=word,
        words=listed_words,
        noise=noise_request,
        min_count=min_count,
    )
    files.write_diff(diff)
    return diff


def compute_diff(
    database: Database,
    before: str,
    after: str,
    *,
    word: str | None = None,
    words: list[str] | None = None,
    noise: NoiseRequest | None = None,
    min_count: int | None = None,
) -> Diff:
    """Compare two stored versions.

    Parameters
    ----------
    database
        The database that holds the versions.
    before, after
        References to the versions.
    word
        A word to report, which both versions must have.
    words
        More words to report. If this and `word` are None, all words are reported.
    noise
        The controls from which each word's noise is estimated, if any.
    min_count
        Exclude the words whose corpus count is lower in either version.

    Returns
    -------
    Diff
        The differences.

    Raises
    ------
    InputError
        If `min_count` does not apply, or as `estimate_noise` does.
    NotFoundError
        If a reference or `word` is unknown, no word of `words` is in both versions, or as
        `estimate_noise` does.
    """
    with ThreadPoolExecutor(2) as pool:
        old_reader, new_reader = pool.map(partial(_open_reader, database), (before, after))
    scope, earlier, later = align_graphs(
        old_reader, new_reader, word=word, words=words, min_count=min_count
    )
    versions = old_reader.version, new_reader.version
    if not (noise and (noise.refs or noise.corpus)):
        estimate, word_changes = NoiseEstimate(), _compare_words(database, scope, earlier, later)
    elif graph_refs := [version.ref for version in versions if version.has_given_edges]:
        note = f"No word is tested against noise: {graph_refs[0]} was ingested as a graph."
        estimate = NoiseEstimate(note=note)
        word_changes = compute_word_changes(scope, earlier, later)
    else:
        # A q-value depends on every shared word, whichever words are reported.
        comparison = compare_versions(earlier, later, np.arange(len(scope.shared_words)))
        estimate = estimate_noise(database, noise, scope, versions, (earlier, later), comparison)
        edge_changes = EdgeChanges.from_comparison(comparison, scope.query_indices)
        word_changes = tabulate_word_changes(scope, earlier, later, edge_changes, estimate.columns)
    for column, aligned in (("count_before", earlier), ("count_after", later)):
        if aligned.counts is not None:
            reported_words = word_changes["word"].tolist()
            word_changes[column] = aligned.counts[
                find_row_indices(scope.shared_words, reported_words)
            ]
    diff = build_diff(scope, earlier, later, word_changes)
    edit_statuses = list_edit_statuses(database, new_reader.version)
    user_weights = old_reader.read_user_weights(), new_reader.read_user_weights()
    return replace(
        diff,
        noise_overlap=estimate.overlap,
        note=" ".join(filter(None, [describe_confound(database, *versions), estimate.note]))
        or None,
        **compare_edits(old_reader.read_edits(), edit_statuses, scope.selected_words),
        **compare_user_weights(scope, (earlier, later), user_weights, diff.weights_changed),
    )


def _open_reader(database: Database, ref: str) -> VersionReader:
    return VersionReader.open(database, resolve_reference(database, ref))


def _compare_words(
    database: Database, scope: DiffScope, before: AlignedVersion, after: AlignedVersion
) -> pd.DataFrame:
    """Return the result of `compute_word_changes`, by a query where that is faster."""
    is_short_list = scope.has_word_list and len(scope.query_indices) <= _MAX_QUERIED_WORDS
    has_given_edges = before.version.has_given_edges or after.version.has_given_edges
    if not is_short_list or scope.has_rare_words or has_given_edges:
        return compute_word_changes(scope, before, after)
    parameters = {
        "before": before.version.ref,
        "after": after.version.ref,
        "words": [scope.shared_words[index] for index in scope.query_indices],
    }
    result = database.run_query(load_builtin_query("versions.diff").text, parameters)
    return result.to_dataframe()
