"""Compare two sources as if they had been ingested, without a workspace."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import starmap

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.progress import Progress, display_progress, ignore_progress
from wordstrata.core.records import Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.devices import validate_device_name
from wordstrata.embedding.graph_builder import build_input_graph
from wordstrata.embedding.neighbours.search import preload_search
from wordstrata.ingest.formats.word_list import WordList, read_words
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.ingest.io.memory import convert_memory_error
from wordstrata.ingest.limits import validate_dimensions
from wordstrata.services.diff.output_files import DiffFiles
from wordstrata.services.memory_reader import MemoryReader
from wordstrata.services.source import Source, read_source
lazy from wordstrata.results.diff import Diff
lazy from wordstrata.services.diff.comparison import align_graphs, build_diff
lazy from wordstrata.services.diff.word_changes import compute_word_changes

# These options of `ingest` have another meaning in `diff`.
_ROW_OPTION_PATTERN = re.compile(r"\(--(limit|words)\)")

_logger = logging.getLogger(__name__)


def diff_embeddings(
    before: object,
    after: object,
    *,
    word: str | None = None,
    words: WordList | None = None,
    csv: FilePath | None = None,
    html: FilePath | None = None,
    force: bool = False,
    device: str = "auto",
    encoding: str = "utf-8",
    progress: bool = False,
) -> Diff:
    """Compare the neighbourhoods and communities of two embeddings, without a workspace.

    The result is that of ingesting them as two modalities and calling `Workspace.diff`. Rows and
    cells that a reader leaves out or imputes are reported as warnings of the logger `wordstrata`.

    Parameters
    ----------
    before, after
        Anything that `Workspace.ingest` reads. They may differ in format, dimensions and words.
        To pass options to a reader, use a `Source`, as in `Source("a.npy", row_words="a.txt")`.
    word, words
        One word, or a file or list of words, to which the report is restricted.
    csv, html
        Output files for the table of words, and for a report.
    force
        Whether an output file may replace a file of another kind.
    device
        As for `Workspace.ingest`: where a pretrained model runs. "cuda" also finds the edges there.
    encoding
        The encoding of `words`, and of a text file that is not in a `Source`.
    progress
        Whether to report progress on standard error.

    Returns
    -------
    Diff
        The differences. Its `before` and `after` are the two paths, or those words for objects.

    Raises
    ------
    InputError
        If a source is invalid or ambiguous, or an output file cannot be written.
    NotFoundError
        If `word`, or every word of `words`, is missing from either source.
    """
    validate_device_name(device)
    sources = {
        parameter: data if isinstance(data, Source) else Source(data, encoding=encoding)
        for parameter, data in (("before", before), ("after", after))
    }
    input_paths = [
        path
        for source in sources.values()
        for path in (source.data, source.words, source.aliases, source.row_words)
    ]
    files = DiffFiles.from_arguments(csv, html, force=force, inputs=[words, *input_paths])
    listed_words = None if words is None else read_words(words, encoding)
    report_progress = display_progress if progress else ignore_progress
    modalities = [_read_modality(*item, device, report_progress) for item in sources.items()]
    with report_progress("Comparing", None), convert_memory_error("compare the sources"):
        readers = _create_readers(list(starmap(_get_name, sources.items())), modalities, device)
        aligned_pair = align_graphs(*readers, word=word, words=listed_words)
        diff = build_diff(*aligned_pair, compute_word_changes(*aligned_pair))
    files.write_diff(diff)
    return diff


def _create_readers(
    names: Sequence[str], modalities: Sequence[Modality], device: str
) -> list[MemoryReader]:
    """Find the communities of each of `modalities`, and on `device` its edges, as `ingest` does."""
    matrices = [modality.vectors for modality in modalities if modality.given_edges is None]
    with ThreadPoolExecutor(len(modalities) + 1) as pool:
        # The first search on a machine compiles its kernel on one core, for seconds. k-means and
        # the slowest import of a diff use that time.
        loaded = pool.submit(preload_search, matrices)
        readers = [
            MemoryReader.from_input(name, graph, device)
            for name, graph in zip(names, pool.map(build_input_graph, modalities), strict=True)
        ]
        import_module("pandas")
        loaded.result()
        list(pool.map(MemoryReader.read_edges, readers))  # Each reader retains its edges.
    return readers


def _get_name(parameter: str, source: Source) -> str:
    return str(source.data) if isinstance(source.data, str | os.PathLike) else parameter


def _read_modality(parameter: str, source: Source, device: str, progress: Progress) -> Modality:
    """Read the argument `parameter`, and name it in any error."""
    try:
        result = read_source(source, device=device, progress=progress)
        validate_dimensions("It", result.modality.vectors.shape[1])
    except InputError as error:
        message = f"In `{parameter}`: {error}"
        if match := _ROW_OPTION_PATTERN.search(message):
            message += (
                f" In a diff, pass that as `Source(..., {match[1]}=...)` "
                f"(--{parameter}-option {match[1]}=...)."
            )
        raise InputError(message) from None
    for warning in _iter_reader_warnings(result.report):
        _logger.warning("In %s, %s.", _get_name(parameter, source), warning)
    return result.modality


def _iter_reader_warnings(report: IngestReport) -> Iterator[str]:
    """Describe the content that a reader left out or imputed, although no option requested that."""
    skipped_items = [f"{item['item']} ({item['reason']})" for item in report.skipped]
    for description, items in (
        ("these words have a zero vector, and count as missing", report.zero_vectors),
        ("these are not features, and were ignored", report.ignored),
        ("these were skipped", skipped_items),
    ):
        if items:
            yield f"{description}: {format_truncated_list(items)}"
    for description, count in (
        ("missing cells", report.missing_cells),
        ("dropped edges from a word to itself", report.self_loops),
        ("dropped edges of weight 0", report.zero_weights),
    ):
        if count:
            yield f"the number of {description} is {count:,}"
