"""Train the controls of `noise="auto"`: runs with other seeds, or on re-splits of two corpora."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import process_cpu_count
from threading import Event, Lock

import numpy as np

from wordstrata.core.constants import EDIT_METHOD
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.progress import Advance, Progress
from wordstrata.core.records import Graph
from wordstrata.evaluation.noise_model import compute_control_count
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import RunRecord
from wordstrata.ingest.formats.corpus_source import CorpusSource
from wordstrata.services.diff.reruns import LineagePair
from wordstrata.services.training.control_trainer import ControlTrainer
from wordstrata.services.training.corpus_resampling import TokenText, resplit_texts
from wordstrata.services.training.lineage import Lineage
from wordstrata.services.training.skipgram_plan import scan_run_corpus

# A version has no training noise if this many reruns are equal.
_DETERMINISM_CHECK_COUNT = 3


@dataclass(kw_only=True, eq=False)
class AutoControls:
    """The trainer of a diff's controls. It stores nothing, and scans each corpus once.

    Attributes
    ----------
    database
        The database that holds the versions.
    lineages
        The compared versions.
    word_count
        The number of compared words.
    sources
        The text of skip-gram runs, by run name. Any other run's recorded files are read.
    device
        The name of the torch device, or "auto".
    progress
        The receiver of progress reports.
    """

    database: Database
    lineages: LineagePair
    word_count: int
    sources: Mapping[str, CorpusSource]
    device: str
    progress: Progress
    _text_by_hash: dict[str, TokenText] = field(default_factory=dict, init=False)

    def train_reruns[T](self, lineage: Lineage, measure: Callable[[Graph], T]) -> list[T]:
        """Repeat a version's training with other seeds.

        Parameters
        ----------
        lineage
            One of `lineages`.
        measure
            Reduces a rerun's graph to the value to return.

        Returns
        -------
        list
            The value for each rerun. Empty if the version does not depend on a seed.
        """
        if not lineage.is_trained:
            return []
        texts = self._read_texts([lineage])

        def train_rerun(trainer: ControlTrainer) -> tuple[str, T]:
            graph = trainer.train_version(lineage.version).graph
            return graph.compute_hash(), measure(graph)

        hashes, values = set(), []
        with self._run_controls([lineage], lambda _: texts, train_rerun) as results:
            for graph_hash, value in results:
                hashes.add(graph_hash)
                values.append(value)
                # The original is not compared, as another device may have rounded it differently.
                if len(values) == _DETERMINISM_CHECK_COUNT and len(hashes) == 1:
                    return []
        return values

    def train_resplits[T](
        self,
        corpus_runs: Sequence[RunRecord],
        measure: Callable[[list[Graph], list[TokenText]], T],
    ) -> list[T]:
        """Repeat both versions' training on random splits of their pooled text.

        Parameters
        ----------
        corpus_runs
            For each version, the run on the corpus on which only it depends.
        measure
            Reduces the two graphs of a split, and their two texts, to the value to return.

        Returns
        -------
        list
            The value for each split.
        """
        texts = self._read_texts(self.lineages)
        # Sorted, so that the order of the compared versions does not affect the result.
        first, second = sorted(
            (run.corpus for run in corpus_runs if run.corpus), key=lambda corpus: corpus.hash
        )

        def resplit_corpora(control_index: int) -> dict[str, TokenText]:
            halves = resplit_texts(
                (texts[first.hash], texts[second.hash]),
                (first.min_count, second.min_count),
                np.random.default_rng(control_index),
            )
            return texts | dict(zip((first.hash, second.hash), halves, strict=True))

        def train_pair(trainer: ControlTrainer) -> T:
            graphs = [trainer.train_version(lineage.version).graph for lineage in self.lineages]
            return measure(graphs, [trainer.texts[run.corpus_hash or ""] for run in corpus_runs])

        with self._run_controls(self.lineages, resplit_corpora, train_pair) as results:
            return list(results)

    def read_text(self, run: RunRecord) -> TokenText:
        """Return the text of a skip-gram run, which is scanned on first use.

        Parameters
        ----------
        run
            A run of `lineages` that has a corpus.

        Returns
        -------
        TokenText
            The text, with every word.

        Raises
        ------
        NotFoundError
            If `sources` lacks the text, and its files have moved or it had none.
        InputError
            If the text cannot be read, or is not the run's.
        """
        assert run.corpus
        if run.corpus.hash not in self._text_by_hash:
            self._text_by_hash[run.corpus.hash] = self._scan_text(run)
        return self._text_by_hash[run.corpus.hash]

    def _scan_text(self, run: RunRecord) -> TokenText:
        assert run.corpus
        source_names = [
            ancestor.run.name
            for lineage in self.lineages
            for ancestor in lineage.iter_ancestors()
            if ancestor.run.name in self.sources and ancestor.run.corpus_hash == run.corpus_hash
        ]
        source = self.sources[source_names[0]] if source_names else None
        advice = f"corpus={{{run.name!r}: TEXT}} (--corpus {run.name}=FILE)"
        try:
            corpus = scan_run_corpus(run, self.progress, source, keep_rare_words=True)
        except NotFoundError:
            files = run.corpus.files
            reason = f"is no longer at {', '.join(files)}" if files else "was passed from Python"
            raise NotFoundError(
                f"noise='auto' (--noise auto) needs the text of the run {run.name!r}, which "
                f"{reason}. Pass it as {advice}."
            ) from None
        except InputError as error:
            reason = str(error).partition(" Pass that text")[0]
            raise InputError(f"{reason} Pass the run's text as {advice}.") from None
        return TokenText.from_corpus(corpus)

    def _find_fixed_input_ids(self) -> set[int]:
        """Return the ids of the inputs that both versions read, whose noise neither adds."""
        first_ids, second_ids = (
            {
                parent.version.id
                for ancestor in lineage.iter_ancestors()
                for parent in ancestor.inputs.values()
            }
            for lineage in self.lineages
        )
        return first_ids & second_ids

    def _list_repeated_runs(self, lineages: Sequence[Lineage]) -> list[RunRecord]:
        """Return the runs that a control of `lineages` trains."""
        fixed_input_ids, pending = self._find_fixed_input_ids(), list(lineages)
        run_by_name = {}
        while pending:
            lineage = pending.pop()
            if not lineage.is_trained:
                continue
            if lineage.run.start and not lineage.start:
                raise NotFoundError(
                    f"noise='auto' (--noise auto) repeats the training of {lineage.version.ref}, "
                    f"which starts from {lineage.run.start.ref}. That version was deleted."
                )
            if lineage.run.method != EDIT_METHOD:
                run_by_name[lineage.run.name] = lineage.run
            pending += filter(None, [lineage.start])
            pending += (
                parent
                for parent in lineage.inputs.values()
                if parent.version.id not in fixed_input_ids
            )
        return list(run_by_name.values())

    def _read_texts(self, lineages: Sequence[Lineage]) -> dict[str, TokenText]:
        runs = self._list_repeated_runs(lineages)
        return {run.corpus.hash: self.read_text(run) for run in runs if run.corpus}

    @contextmanager
    def _run_controls[T](
        self,
        lineages: Sequence[Lineage],
        build_texts: Callable[[int], Mapping[str, TokenText]],
        train_control: Callable[[ControlTrainer], T],
    ) -> Iterator[Iterator[T]]:
        """Yield an iterator over each control's result. Leaving the context cancels the rest."""
        runs = self._list_repeated_runs(lineages)
        has_corpus = any(run.corpus for run in runs)
        control_count = compute_control_count(self.word_count, has_corpus=has_corpus)
        refs = " and ".join(lineage.version.ref for lineage in lineages)
        cancelled, lock = Event(), Lock()

        def raise_if_cancelled(_amount: float) -> None:
            if cancelled.is_set():
                raise CancelledError

        @contextmanager
        def watch_step(title: str, total: int | None, unit: str = "") -> Iterator[Advance]:
            yield raise_if_cancelled

        with self.progress(
            f"Training {control_count} controls of {refs}", control_count
        ) as advance:

            def advance_by_runs(run_fraction: float) -> None:
                with lock:
                    advance(run_fraction / len(runs))

            def run_control(control_index: int) -> T:
                trainer = ControlTrainer(
                    database=self.database,
                    control_index=control_index,
                    texts=build_texts(control_index),
                    fixed_input_ids=self._find_fixed_input_ids(),
                    device=self.device,
                    progress=watch_step,
                    advance=advance_by_runs,
                )
                return train_control(trainer)

            if not has_corpus:
                yield map(run_control, range(control_count))
                return
            # Skip-gram is deterministic only with one thread, so its controls run concurrently.
            with ThreadPoolExecutor(process_cpu_count()) as pool:
                try:
                    yield pool.map(run_control, range(control_count))
                finally:
                    cancelled.set()
                    pool.shutdown(cancel_futures=True)
