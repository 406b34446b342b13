"""Plan runs of skip-gram, which learns from a corpus and optionally a visual modality."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import override

from wordstrata.core.constants import JOINT_GRAPH, RunStatus, StartKind
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.progress import Progress
from wordstrata.core.records import Corpus, VisualFeatures
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import Learner
from wordstrata.embedding.registry import create_corpus_learner
from wordstrata.embedding.skipgram.settings import SkipGram
from wordstrata.graphstore.checkpoints import has_checkpoint
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import find_version
from wordstrata.graphstore.runs import CorpusRecord, RunRecord, RunStart, find_run
from wordstrata.graphstore.tags import check_name_available
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.formats.corpus_source import CorpusSource
from wordstrata.ingest.io.input_file import InputFile, resolve_input_files
from wordstrata.ingest.limits import MAX_WORDS
from wordstrata.services.image_matching import (
    ImageMatches,
    compute_held_out_mask,
    match_images,
    resolve_visual_modality,
)
from wordstrata.services.training.plan import (
    MatchReport,
    RunOrigin,
    TrainingPlan,
    require_checkpoint,
)
from wordstrata.services.training.request import TrainingRequest
from wordstrata.services.training.run_inputs import (
    MIN_WORD_COUNT,
    open_verifying_readers,
    resolve_recorded_inputs,
)
from wordstrata.services.training.run_record import (
    build_run_record,
    create_recipe_conflict_error,
    read_recipe_sources,
)
lazy from wordstrata.ingest.formats.corpus import ScannedCorpus


@dataclass(frozen=True)
class CorpusInputs:
    """The inputs of a skip-gram run.

    Attributes
    ----------
    corpus
        The scanned text.
    image_matches
        The corpus words that have images, or None without a visual modality.
    record
        The description of both that the run stores.
    """

    corpus: Corpus
    image_matches: ImageMatches | None
    record: CorpusRecord

    def create_learner(self, method: SkipGram, device: str) -> Learner:
        """Read the training images, and bind `method` to them and the corpus, on `device`."""
        if self.image_matches:
            visual_features = self.image_matches.read_training_images(method.hold_out)
        else:
            visual_features = VisualFeatures.create_empty()
        return create_corpus_learner(method, self.corpus, visual_features, device)


@dataclass(frozen=True, kw_only=True)
class SkipGramPlan(TrainingPlan):
    """The plan of a skip-gram run.

    Attributes
    ----------
    method
        The run's complete settings.
    inputs
        The corpus and its images, or None when resuming a run that is already complete.
    """

    method: SkipGram
    inputs: CorpusInputs | None

    @override
    def create_learner(self, device: str) -> Learner:
        assert self.inputs
        return self.inputs.create_learner(self.method, device)

    @override
    def build_match_report(self) -> MatchReport:
        if not (self.inputs and (image_matches := self.inputs.image_matches)):
            return MatchReport()
        return MatchReport(
            borrowed=dict.fromkeys(self.readers, image_matches.borrowed_spellings),
            missing=image_matches.missing_words,
        )


def plan_skipgram_run(
    database: Database,
    method: SkipGram,
    request: TrainingRequest,
    origin: RunOrigin | None,
    progress: Progress,
) -> SkipGramPlan:
    """Scan the corpus, and plan a new skip-gram run.

    Parameters
    ----------
    database
        The workspace's database.
    method, request
        The arguments of the run.
    origin
        The version that `request.from_` names, from whose checkpoint the run continues.
    progress
        The receiver of progress reports.

    Returns
    -------
    SkipGramPlan
        The plan. Nothing is written.

    Raises
    ------
    InputError
        If the arguments do not suit `origin`, the corpus or the visual modality.
    NotFoundError
        If a version or a corpus file that the run needs does not exist.
    ConflictError
        If the name belongs to a tag, or to a run with other settings.
    """
    input_versions: dict[str, Version] = {}
    start_versions, start, seed = {}, None, request.get_seed()
    if origin:
        _validate_continuation(database, method, request, origin)
        method = method.inherit_settings(method.from_dict(origin.run.settings))
        input_versions = resolve_recorded_inputs(database, origin.run)
        start_versions = {JOINT_GRAPH: origin.version}
        start = RunStart(origin.version.ref, method.name, StartKind.JOINT)
        seed = request.get_seed(origin.run.seed)
    elif request.visual is not None:
        input_versions = dict([resolve_visual_modality(database, request.visual)])
    existing_run = _find_compatible_run(database, method, request.name)
    readers = open_verifying_readers(database, input_versions)
    previous_run = origin.run if origin else None
    method, inputs = read_skipgram_inputs(method, request, previous_run, readers, progress)
    start_readers = {
        graph_name: VersionReader.open(database, version)
        for graph_name, version in start_versions.items()
    }
    record = build_run_record(
        request.name,
        method,
        seed,
        read_recipe_sources(readers),
        corpus=inputs.record,
        start=start,
        start_sources=read_recipe_sources(start_readers),
        existing_run=existing_run,
    )
    return SkipGramPlan(
        record=record, readers=readers, start_versions=start_versions, method=method, inputs=inputs
    )


def read_skipgram_inputs(
    method: SkipGram,
    request: TrainingRequest,
    previous_run: RunRecord | None,
    readers: Mapping[str, VersionReader],
    progress: Progress,
) -> tuple[SkipGram, CorpusInputs]:
    """Scan the corpus of a new run, stored or not, and complete the settings that depend on it.

    Parameters
    ----------
    method, request
        The arguments of the run.
    previous_run
        The run that it continues, if any.
    readers
        The reader of the visual modality, if there is one.
    progress
        The receiver of progress reports.

    Returns
    -------
    method : SkipGram
        The complete settings.
    inputs : CorpusInputs
        The corpus and its images.

    Raises
    ------
    InputError
        If the settings do not suit the corpus or the visual modality.
    """
    if not readers and (method.variant == "b" or method.hold_out):
        raise InputError(
            "`variant` (--variant) 'b' and `hold_out` (--hold-out) require `visual` (--visual), "
            "the name of a visual modality."
        )
    inputs = _read_inputs(method, request, previous_run, readers, progress)
    return method.resolve_defaults(inputs.corpus, grounded=bool(readers)), inputs


def plan_skipgram_resume(
    database: Database, record: RunRecord, request: TrainingRequest, progress: Progress
) -> SkipGramPlan:
    """Plan the remaining epochs of a stored skip-gram run.

    Parameters
    ----------
    database
        The workspace's database.
    record
        The stored run. If it is complete, its corpus is not read.
    request
        The arguments of `Workspace.resume`. `request.corpus` overrides the recorded paths.
    progress
        The receiver of progress reports.

    Returns
    -------
    SkipGramPlan
        The plan. Nothing is written.

    Raises
    ------
    InputError
        If the corpus differs from the run's.
    NotFoundError
        If the run's corpus, visual modality or checkpoint no longer exists.
    """
    method = SkipGram.from_dict(record.settings)
    readers = open_verifying_readers(database, resolve_recorded_inputs(database, record))
    plan = SkipGramPlan(record=record, readers=readers, method=method, inputs=None)
    if record.status != RunStatus.RUNNING:
        return plan
    if record.step_count or record.start:
        head_version = find_version(database, f"{record.name}/{JOINT_GRAPH}")
        if not head_version or not has_checkpoint(database, head_version):
            raise NotFoundError(
                f"The run {record.name!r} cannot be trained further: its checkpoint was deleted."
            )
    return replace(plan, inputs=_read_inputs(method, request, record, readers, progress))


def scan_run_corpus(
    run: RunRecord,
    progress: Progress,
    source: CorpusSource | None = None,
    *,
    keep_rare_words: bool = False,
) -> ScannedCorpus:
    """Read a stored skip-gram run's corpus again, with the run's settings.

    Parameters
    ----------
    run
        The stored run.
    progress
        The receiver of progress reports.
    source
        The text. By default, the files that `run` records.
    keep_rare_words
        Whether the result includes the words below the run's `min_count`.

    Returns
    -------
    ScannedCorpus
        The corpus, whose hash is the run's.

    Raises
    ------
    InputError
        If the text cannot be read, or differs from the run's.
    NotFoundError
        If `source` is None, and the run's files have moved or its text was a Python object.
    """
    method, source = SkipGram.from_dict(run.settings), source or _resolve_recorded_source(run)
    return _scan_corpus(method, source, run, progress, keep_rare_words=keep_rare_words)


def _validate_continuation(
    database: Database, method: SkipGram, request: TrainingRequest, origin: RunOrigin
) -> None:
    if origin.run.training_method != method.name:
        raise InputError(
            f"`from_` (--from) {origin.version.ref} was not trained by {method.name}, so "
            f"{method.name} cannot continue from it."
        )
    if request.visual is not None:
        _, visual_version = resolve_visual_modality(database, request.visual)
        if [visual_version.hash] != [run_input.hash for run_input in origin.run.inputs.values()]:
            raise InputError(
                f"A continued run inherits the visual modality of {origin.version.ref}, which is "
                f"not {request.visual!r}. Omit `visual` (--visual)."
            )
    if method.requires_checkpoint:
        require_checkpoint(database, origin.version)


def _find_compatible_run(database: Database, method: SkipGram, name: str) -> RunRecord | None:
    """Return the run called `name`, if any, and report a conflict before the slow corpus scan."""
    if not (existing_run := find_run(database, name)):
        check_name_available(database, name)
        return None
    # A setting that is None depends on the corpus, so it cannot be compared yet.
    settings = {key: value for key, value in asdict(method).items() if value is not None}
    if existing_run.method != method.name or any(
        value != existing_run.settings.get(key) for key, value in settings.items()
    ):
        raise create_recipe_conflict_error(existing_run, {"method": method.name, **settings})
    return existing_run


def _read_inputs(
    method: SkipGram,
    request: TrainingRequest,
    previous_run: RunRecord | None,
    readers: Mapping[str, VersionReader],
    progress: Progress,
) -> CorpusInputs:
    """Scan the corpus, which must equal that of any `previous_run`, and match it to the images."""
    source = request.corpus or _resolve_recorded_source(previous_run)
    corpus = _scan_corpus(method, source, previous_run, progress)
    _validate_corpus(corpus, method)
    image_matches, pictured_count, held_out_count = None, 0, 0
    if visual_reader := next(iter(readers.values()), None):
        image_matches = match_images(corpus.words, visual_reader)
        held_out_count = int(compute_held_out_mask(image_matches.words, method.hold_out).sum())
        pictured_count = len(image_matches.words) - held_out_count
        if pictured_count < MIN_WORD_COUNT:
            raise InputError(
                f"Training needs images of at least {MIN_WORD_COUNT} corpus words, but `visual` "
                f"(--visual) {visual_reader.version.ref} provides {pictured_count}. It has words "
                f"such as {format_truncated_list(visual_reader.words[:3])}."
            )
    corpus_record = CorpusRecord(
        files=source.paths,
        encoding=source.encoding,
        hash=corpus.hash,
        token_count=corpus.token_count,
        word_count=len(corpus.words),
        min_count=corpus.min_count,
        pictured_count=pictured_count,
        held_out_count=held_out_count,
    )
    return CorpusInputs(corpus, image_matches, corpus_record)


def _scan_corpus(
    method: SkipGram,
    source: CorpusSource,
    previous_run: RunRecord | None,
    progress: Progress,
    *,
    keep_rare_words: bool = False,
) -> ScannedCorpus:
    with progress("Reading the corpus", None, "words") as advance:
        corpus = ScannedCorpus.from_source(
            source,
            method.min_count,
            advance,
            tokenised=method.tokenised,
            keep_rare_words=keep_rare_words,
        )
    if previous_run and previous_run.corpus_hash not in (None, corpus.hash):
        source_name = format_truncated_list(list(map(str, source.files))) or "The iterable"
        raise InputError(
            f"{source_name} is not the text that the run {previous_run.name!r} was trained on. "
            "Pass that text as `corpus` (--corpus), or start a new run."
        )
    return corpus


def _resolve_recorded_source(run: RunRecord | None) -> CorpusSource:
    if not (run and run.corpus):
        raise InputError("Skip-gram needs text. Pass it as `corpus` (--corpus).")
    paths = run.corpus.files
    if not paths:
        raise NotFoundError(
            f"The run {run.name!r} was trained on text from a Python object, which is not stored. "
            "Pass the same text again as `corpus` (--corpus)."
        )
    if absent_paths := [path for path in paths if not InputFile.from_path(path).path.exists()]:
        raise NotFoundError(
            f"The corpus is no longer at {format_truncated_list(absent_paths)}. Pass its current "
            "location as `corpus` (--corpus)."
        )
    return CorpusSource(resolve_input_files(paths, run.corpus.encoding))


def _validate_corpus(corpus: Corpus, method: SkipGram) -> None:
    word_count = len(corpus.words)
    if word_count < MIN_WORD_COUNT:
        raise InputError(
            f"Training needs {MIN_WORD_COUNT} words that occur at least {corpus.min_count:,} "
            f"times, but the corpus has {word_count} in {corpus.token_count:,} tokens. Use more "
            "text, or a lower `min_count` (--min-count)."
        )
    # `length` counts line endings too, so this means one token on every line.
    if corpus.length >= 2 * corpus.token_count:
        raise InputError(
            "No line of `corpus` (--corpus) has two words, so no word has a context. Put a "
            "sentence or a paragraph on each line, with spaces between its words."
        )
    if min(word_count, method.vocabulary or word_count) > MAX_WORDS:
        raise InputError(
            f"The corpus has {word_count:,} words, but a version holds at most {MAX_WORDS:,}. "
            "Raise `min_count` (--min-count), or store fewer with `vocabulary` (--vocabulary)."
        )
