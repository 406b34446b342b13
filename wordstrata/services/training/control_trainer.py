"""Repeat the training of stored versions in memory, with other seeds and optionally other text."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from wordstrata.core.constants import EDIT_METHOD, INGEST_METHOD, JOINT_GRAPH, StartKind
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Advance, Progress
from wordstrata.core.records import VersionContent, VisualFeatures
from wordstrata.core.user_weights import apply_user_weights
from wordstrata.embedding.base import Learner
from wordstrata.embedding.loop import run_step
from wordstrata.embedding.registry import (
    create_corpus_learner,
    create_fusion_learner,
    get_fusion_method_class,
)
from wordstrata.embedding.skipgram.settings import SkipGram
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import get_sibling_versions, resolve_reference
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.image_matching import match_images
from wordstrata.services.memory_reader import MemoryReader
from wordstrata.services.training.corpus_resampling import TokenText
from wordstrata.services.training.run_inputs import (
    MIN_WORD_COUNT,
    RunInputs,
    join_inputs,
    list_shared_words,
    open_verifying_readers,
    resolve_recorded_inputs,
    select_run_vocabulary,
)


@dataclass
class _RunState:
    """A run in progress: its remaining steps, and each graph's latest content and update count."""

    steps: Iterator[dict[str, VersionContent]]
    contents: dict[str, VersionContent] = field(default_factory=dict)
    update_counts: Counter[str] = field(default_factory=Counter)


@dataclass(kw_only=True, eq=False)
class ControlTrainer:
    """The trainer of one control, which repeats a version's run and the runs on which that depends.

    Attributes
    ----------
    database
        The workspace's database, which is only read.
    control_index
        The number of the control, from which every seed is derived.
    texts
        The text that replaces each corpus, by corpus hash.
    fixed_input_ids
        The ids of the trained versions that are read from the store where they are inputs.
    device
        The name of the torch device, or "auto".
    progress
        The receiver of each step's progress reports.
    advance
        Receives amounts that add up to 1 for each run that is completed.
    """

    database: Database
    control_index: int
    texts: Mapping[str, TokenText]
    fixed_input_ids: Collection[int]
    device: str
    progress: Progress
    advance: Advance
    _state_by_run: dict[str, _RunState] = field(default_factory=dict, init=False)

    def train_version(self, version: Version) -> VersionContent:
        """Train the counterpart of a stored version.

        Parameters
        ----------
        version
            A trained version, or an edit of one.

        Returns
        -------
        VersionContent
            The same graph at the same iteration, with the same edits and user-set weights.

        Raises
        ------
        NotFoundError
            If a version from which `version` was computed was deleted.
        InputError
            If a text of `texts` is too short to train on.
        """
        run = get_run(self.database, version.run)
        if run.method == EDIT_METHOD:
            return self._apply_edits(version, run)
        state = self._state_by_run.get(run.name)
        if not state or state.update_counts[version.graph] > version.iteration + 1:
            state = self._state_by_run[run.name] = _RunState(self._iter_steps(run))
        while state.update_counts[version.graph] <= version.iteration:
            updates = next(state.steps)
            state.contents |= updates
            state.update_counts.update(updates.keys())
        return state.contents[version.graph]

    def _apply_edits(self, version: Version, run: RunRecord) -> VersionContent:
        assert run.start
        content = self.train_version(resolve_reference(self.database, run.start.ref))
        words = set(content.graph.words)
        reader, graph = VersionReader.open(self.database, version), content.graph
        edits = {pair: kind for pair, kind in reader.read_edits().items() if words.issuperset(pair)}
        user_weights = {
            pair: item
            for pair, item in reader.read_user_weights().items()
            if words.issuperset(pair)
        }
        return replace(content, graph=replace(graph, edits=edits, user_weights=user_weights))

    def _iter_steps(self, run: RunRecord) -> Iterator[dict[str, VersionContent]]:
        contents: dict[str, VersionContent] = {}
        if run.start:
            origin = resolve_reference(self.database, run.start.ref)
            for name, start_version in get_sibling_versions(self.database, origin).items():
                content = self.train_version(start_version)
                graph = content.graph
                edges = apply_user_weights(graph.edges, graph.words, graph.user_weights)
                contents[name] = replace(content, graph=replace(graph, edges=edges))
        versions = resolve_recorded_inputs(self.database, run)
        stored_readers = open_verifying_readers(self.database, versions)
        readers = {name: self._replace_input(reader) for name, reader in stored_readers.items()}
        if run.corpus:
            learner = self._create_corpus_learner(run, readers)
        else:
            is_update = run.start and run.start.kind == StartKind.UPDATE
            keeps_words = JOINT_GRAPH in contents and not is_update
            existing_words = contents[JOINT_GRAPH].graph.words if keeps_words else []
            learner = self._create_fusion_learner(run, stored_readers, readers, existing_words)
        seed = self._derive_seed(run.seed, *run.name.encode())
        for step_index in range(learner.step_count):
            updates = run_step(learner, step_index, contents, seed, self.progress)
            contents |= updates
            self.advance(1 / learner.step_count)
            yield updates

    def _replace_input(self, reader: VerifyingReader) -> VerifyingReader:
        version = reader.version
        is_ingested = get_run(self.database, version.run).training_method == INGEST_METHOD
        if is_ingested or version.id in self.fixed_input_ids:
            return reader
        return MemoryReader.from_graph(version, self.train_version(version).graph)

    def _create_corpus_learner(
        self, run: RunRecord, readers: Mapping[str, VerifyingReader]
    ) -> Learner:
        assert run.corpus
        # Only one thread is deterministic.
        method = replace(SkipGram.from_dict(run.settings), threads=1)
        corpus = self.texts[run.corpus.hash].build_corpus(run.corpus.min_count)
        image_matches = [match_images(corpus.words, reader) for reader in readers.values()]
        word_counts = [len(corpus.words), *(len(matches.words) for matches in image_matches)]
        if min(word_counts) < MIN_WORD_COUNT:
            raise InputError(
                f"A control of the run {run.name!r} has fewer than {MIN_WORD_COUNT} words, or "
                "words with pictures. Use more text, or omit `noise` (--noise)."
            )
        pictures = VisualFeatures.create_empty()
        if image_matches:
            pictures = image_matches[0].read_training_images(method.hold_out)
        return create_corpus_learner(method, corpus, pictures, self.device)

    def _create_fusion_learner(
        self,
        run: RunRecord,
        stored_readers: Mapping[str, VerifyingReader],
        readers: dict[str, VerifyingReader],
        existing_words: list[str],
    ) -> Learner:
        # Other text gives other vocabularies, so a run on the shared words selects them anew.
        shared_words = list_shared_words(stored_readers)
        selection = "shared" if run.selected_words == shared_words else run.selected_words or "all"
        vocabulary = select_run_vocabulary(
            join_inputs(readers), selection, required_words=existing_words
        )
        shuffle_seeds = {
            name: self._derive_seed(run_input.shuffle_seed)
            for name, run_input in run.inputs.items()
            if run_input.shuffle_seed is not None
        }
        inputs = RunInputs(readers, vocabulary, shuffle_seeds)
        words = set(inputs.words)
        return create_fusion_learner(
            get_fusion_method_class(run.method).from_dict(run.settings),
            inputs.words,
            inputs.load_modalities(self.device),
            self.device,
            start=run.start.kind if run.start else StartKind.INPUTS,
            labels={word: labels for word, labels in (run.labels or {}).items() if word in words},
            changed_words=run.word_changes.changed if run.word_changes else (),
        )

    def _derive_seed(self, *keys: int) -> int:
        return int(np.random.default_rng([self.control_index, *keys]).integers(2**63))
