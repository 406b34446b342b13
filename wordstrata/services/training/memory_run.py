"""Train a run without a workspace: the service behind `wordstrata.fit_embedding`."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import cast

lazy import pandas as pd

from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress, display_progress, ignore_progress
from wordstrata.core.records import AlignedModality, Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import FusionMethod, Method
from wordstrata.embedding.devices import resolve_device_type
from wordstrata.embedding.loop import fit_in_memory
from wordstrata.embedding.registry import create_fusion_learner, resolve_method
from wordstrata.embedding.skipgram.settings import SkipGram
from wordstrata.graphstore.references import validate_name
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.ingest.formats.corpus_source import CorpusInput, resolve_corpus
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.ingest.limits import validate_dimensions
from wordstrata.ingest.result import ReadResult
from wordstrata.services.memory_reader import MemoryReader
from wordstrata.services.source import read_source
from wordstrata.services.training.fusion_plan import select_training_data
from wordstrata.services.training.request import TrainingRequest, validate_request
lazy from wordstrata.ingest.benchmarks.sources import BenchmarkSource
lazy from wordstrata.services.training.skipgram_plan import read_skipgram_inputs

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FittedRun:
    """The result of a fusion run in memory, with what is needed to place new words in it.

    Attributes
    ----------
    method
        The run's settings.
    inputs
        The modalities, with one row for each word of `joint`.
    joint
        The words and their final joint vectors.
    """

    method: FusionMethod
    inputs: dict[str, AlignedModality]
    joint: Modality


def fit_embedding(
    method: object,
    modalities: Mapping[str, object] | None = None,
    *,
    words: WordList | None = None,
    shuffle: str | Iterable[str] = (),
    corpus: CorpusInput | None = None,
    labels: BenchmarkSource | None = None,
    seed: int = 0,
    device: str = "auto",
    encoding: str = "utf-8",
    progress: bool = False,
) -> pd.DataFrame:
    """Train a method in memory, with no workspace and no server.

    The vectors equal those of `Workspace.train` on the same sources, bit for bit.

    Parameters
    ----------
    method
        A settings object such as `HMSGE()`, a scikit-learn transformer, or an `IterativeMethod`.
    modalities
        The source of each modality, by name: anything that `Workspace.ingest` reads, or a `Source`
        with reader options. For skip-gram, at most one, in which the words are grounded.
    words, shuffle, corpus, labels, seed, device, encoding
        As for `Workspace.train`.
    progress
        Whether to report progress on standard error.

    Returns
    -------
    DataFrame
        The joint vectors as `Workspace.vectors` returns them: float32, indexed by the sorted
        words, with integer columns.

    Raises
    ------
    InputError
        If a source or an argument is invalid, or does not apply to the method.
    """
    settings = resolve_method(method)
    request = TrainingRequest(
        name="",
        words=words,
        shuffle=shuffle or None,
        corpus=None if corpus is None else resolve_corpus(corpus, encoding),
        labels=labels,
        seed=seed,
        encoding=encoding,
    )
    request = validate_request(settings, request)
    reporter = display_progress if progress else ignore_progress
    if settings.learns_from_corpus:
        joint = _fit_corpus_run(settings, modalities, request, device, reporter)
    else:
        sources = read_sources(modalities, device, encoding, reporter)
        joint = fit_sources(cast(FusionMethod, settings), sources, request, device, reporter).joint
    return build_vector_frame(joint)


def build_vector_frame(modality: Modality) -> pd.DataFrame:
    """Return a copy of `modality` as a table that is indexed by word."""
    return pd.DataFrame(modality.vectors, pd.Index(modality.words, name="word"), copy=True)


def read_sources(
    modalities: object, device: str, encoding: str, progress: Progress
) -> dict[str, ReadResult]:
    """Read the `modalities` argument of `fit_embedding`.

    Parameters
    ----------
    modalities
        The source of each modality, by name.
    device, encoding, progress
        As for `read_source`.

    Returns
    -------
    dict
        What each source holds. The names are sorted, as in a stored run.

    Raises
    ------
    InputError
        If `modalities` is not a non-empty mapping, or `device`, a name or a source is invalid.
    """
    if not (isinstance(modalities, Mapping) and modalities):
        raise InputError(
            "`modalities` must map the name of at least one modality to its source, as in "
            f"{{'text': 'text.vec'}}, not {modalities!r:.60}."
        )
    for name in modalities:
        validate_name(name, "modality")
    resolve_device_type(device)
    results = {}
    for name, source in sorted(modalities.items()):
        try:
            results[name] = read_source(source, device=device, encoding=encoding, progress=progress)
        except InputError as error:
            raise InputError(f"Cannot read `modalities[{name!r}]`. {error}") from None
    return results


def fit_sources(
    method: FusionMethod,
    sources: Mapping[str, ReadResult],
    request: TrainingRequest,
    device: str,
    progress: Progress = ignore_progress,
    *,
    with_edges: bool = False,
) -> FittedRun:
    """Align some sources, and run all the steps of a fusion method on them.

    Parameters
    ----------
    method, request
        The arguments of the run, as `validate_request` accepted them.
    sources
        The result of `read_sources`.
    device
        "auto", "cpu" or "cuda".
    progress
        The receiver of progress reports.
    with_edges
        Whether the result's inputs need their edges, even if `method` does not read them.

    Returns
    -------
    FittedRun
        The result.

    Raises
    ------
    InputError
        If the method cannot train on the sources.
    """
    inputs, labels = select_training_data(method, request, _create_readers(sources, device))
    if missing_words := inputs.vocabulary.missing_words:
        _logger.warning("No modality has %s of `words`.", format_truncated_list(missing_words))
    method.validate_inputs(len(inputs.words), inputs.readers)
    with progress("Aligning the inputs", None):
        modalities = inputs.load_modalities(device, with_edges=with_edges or method.reads_edges)
    learner = create_fusion_learner(
        method, inputs.words, modalities, device, labels=labels, vectors_only=True
    )
    graph = fit_in_memory(learner, request.get_seed(), progress)[JOINT_GRAPH].graph
    return FittedRun(method, modalities, Modality(graph.words, graph.vectors))


def _create_readers(sources: Mapping[str, ReadResult], device: str) -> dict[str, VerifyingReader]:
    readers: dict[str, VerifyingReader] = {}
    for name, source in sources.items():
        validate_dimensions(f"The modality {name!r}", source.modality.vectors.shape[1])
        readers[name] = MemoryReader.from_input(name, source.modality, device)
    return readers


def _fit_corpus_run(
    method: Method,
    modalities: Mapping[str, object] | None,
    request: TrainingRequest,
    device: str,
    progress: Progress,
) -> Modality:
    if not request.corpus or (isinstance(modalities, Mapping) and len(modalities) > 1):
        raise InputError(
            f"The method {method.name!r} learns from text, which is passed as `corpus`, and from "
            "at most one visual modality in `modalities`."
        )
    sources = {}
    if modalities is not None:
        sources = read_sources(modalities, device, request.encoding, progress)
    settings, inputs = read_skipgram_inputs(
        cast(SkipGram, method), request, None, _create_readers(sources, device), progress
    )
    learner = inputs.create_learner(settings, device)
    return fit_in_memory(learner, request.get_seed(), progress)[JOINT_GRAPH].graph
