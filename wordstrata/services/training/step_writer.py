"""Write, publish and read back a run's steps on other threads, while training continues."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import partial
from queue import SimpleQueue
from threading import Event
from typing import Self

from wordstrata.core.progress import Advance, Progress
from wordstrata.core.records import Edges, Graph, VersionContent
from wordstrata.core.user_weights import apply_user_weights
from wordstrata.graphstore import version_writer
from wordstrata.graphstore.contents import is_same_content
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.drafts import create_drafts, fill_drafts
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.verification import VerifyingReader, list_problems
from wordstrata.graphstore.versions import Version, VersionProblem
from wordstrata.services.training.run_inputs import open_verifying_readers

_READER_THREAD_COUNT = 2
_POLL_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class StoredState:
    """The state of a run after a published step.

    Attributes
    ----------
    run
        The run, with this process's owner token and the problems found so far.
    step_count
        The number of steps up to and including that step.
    head_versions
        The latest published version of each graph.
    corrected_contents
        None if the store returned what the step had computed. Otherwise the content from which
        training continues, and the results of later steps are invalid.
    """

    run: RunRecord
    step_count: int
    head_versions: Mapping[str, Version]
    corrected_contents: dict[str, VersionContent] | None = None


class StepWriter:
    """A context manager that stores steps concurrently, and publishes them in order.

    A step is published only after the previous one has been read back unchanged. On exit, the
    steps that are not published yet are cancelled, and their drafts are deleted.

    Parameters
    ----------
    database
        The workspace's database.
    state
        The state before the first step.
    input_versions
        The version that serves as each modality.
    step_count
        The total number of steps of the run.
    """

    def __init__(
        self,
        database: Database,
        state: StoredState,
        input_versions: Mapping[str, Version],
        step_count: int,
    ) -> None:
        self._database = database
        self._state = state
        self._input_versions = input_versions
        self._step_count = step_count
        self._pending_steps: deque[_PendingStep] = deque()
        self._pool = ThreadPoolExecutor()
        self._cancel_event = Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._cancel_event.set()
        self._pool.shutdown()

    def submit_step(
        self,
        step_index: int,
        updates: Mapping[str, VersionContent],
        contents: Mapping[str, VersionContent],
        progress: Progress,
    ) -> None:
        """Start to store a step.

        Parameters
        ----------
        step_index
            The zero-based index of the step.
        updates
            The graphs that it computed.
        contents
            The latest content of every graph, including `updates`.
        progress
            Receives the stage that `wait_for_steps` opens for this step.
        """
        previous = self._pending_steps[-1].future if self._pending_steps else None
        amounts: SimpleQueue[float] = SimpleQueue()
        # The drafts are created on the calling thread, so that their ids are in the steps' order.
        draft_context = ExitStack()
        draft_ids = draft_context.enter_context(
            create_drafts(self._database, self._state.run.name, updates)
        )

        def queue_amount(amount: float) -> None:
            if self._cancel_event.is_set():
                raise CancelledError
            amounts.put(amount)

        def store_step() -> StoredState:
            with draft_context:
                fill_drafts(self._database, draft_ids, updates, queue_amount)
                # Raised here, the previous step's StoreError would prevent the drafts' deletion.
                if previous and previous.exception():
                    raise CancelledError
                state = previous.result() if previous else self._state
                if self._cancel_event.is_set() or state.corrected_contents:
                    raise CancelledError
                versions = self._publish_step(state, step_index, draft_ids, updates)
            run, corrected_contents = state.run, None
            if step_index + 1 < self._step_count:
                stored_contents, problems = read_versions(self._database, versions)
                run = run.add_problems(problems)
                if not all(
                    is_same_content(updates[name], stored_contents[name]) for name in updates
                ):
                    corrected_contents = {**contents, **stored_contents}
            return StoredState(
                run=run,
                step_count=step_index + 1,
                head_versions={**state.head_versions, **versions},
                corrected_contents=corrected_contents,
            )

        word_count = max(len(content.graph.words) for content in updates.values())
        open_stage = partial(progress, f"Storing {', '.join(updates)}", 2 * word_count)
        self._pending_steps.append(_PendingStep(self._pool.submit(store_step), amounts, open_stage))

    def check_pending_steps(self) -> None:
        """Raise the error of the first pending step that has failed, if any, without waiting."""
        for step in self._pending_steps:
            if step.future.done():
                step.future.result()

    def wait_for_steps(self, max_pending_count: int = 0) -> StoredState:
        """Wait for the oldest steps, and report their progress.

        Parameters
        ----------
        max_pending_count
            The number of steps that may remain pending.

        Returns
        -------
        StoredState
            The state after the last step that was awaited. Waiting ends early at one that has
            `corrected_contents`.

        Raises
        ------
        ConflictError
            If another process takes over or deletes the run.
        """
        while len(self._pending_steps) > max_pending_count and not self._state.corrected_contents:
            step = self._pending_steps.popleft()
            with step.open_stage() as advance:
                is_done = False
                while not is_done:
                    is_done = bool(wait([step.future], _POLL_INTERVAL_SECONDS).done)
                    while not step.amounts.empty():
                        advance(step.amounts.get())
                self._state = step.future.result()
        return self._state

    def _publish_step(
        self,
        state: StoredState,
        step_index: int,
        draft_ids: Mapping[str, int],
        updates: Mapping[str, VersionContent],
    ) -> dict[str, Version]:
        parents = {
            name: select_parent_versions(name, state.head_versions, self._input_versions)
            for name in updates
        }
        return version_writer.publish_step(
            self._database,
            state.run,
            draft_ids,
            updates,
            parents,
            skipped_step_count=step_index - state.step_count,
            is_last_step=step_index + 1 == self._step_count,
        )


@dataclass(frozen=True)
class _PendingStep:
    future: Future[StoredState]
    amounts: SimpleQueue[float]
    open_stage: Callable[[], AbstractContextManager[Advance]]


def select_parent_versions(
    graph_name: str, head_versions: Mapping[str, Version], input_versions: Mapping[str, Version]
) -> list[Version]:
    """Select the parents of a graph's next version.

    Parameters
    ----------
    graph_name
        The name of the graph.
    head_versions
        The latest version of each graph of the run.
    input_versions
        The version that serves as each modality.

    Returns
    -------
    list
        The graph's head version, or else the input of its name, or else all the head versions,
        or else all the inputs.
    """
    if parent := head_versions.get(graph_name) or input_versions.get(graph_name):
        return [parent]
    return list((head_versions or input_versions).values())


def read_versions(
    database: Database, versions: Mapping[str, Version], *, with_edges: bool = True
) -> tuple[dict[str, VersionContent], list[VersionProblem]]:
    """Return the content of `versions`, optionally `with_edges`, and how any was modified."""
    read_content = _read_training_state if with_edges else _read_without_edges
    readers = open_verifying_readers(database, versions).values()
    with ThreadPoolExecutor(_READER_THREAD_COUNT) as pool:
        contents = dict(zip(versions, pool.map(read_content, readers), strict=True))
    return contents, list_problems(readers)


def _read_without_edges(reader: VerifyingReader) -> VersionContent:
    words, vectors, edits = reader.words, reader.read_vectors(), reader.read_edits()
    edges = Edges.create_empty(len(words))
    return VersionContent(Graph(words, vectors, reader.communities, reader.inferred, edges, edits))


def _read_training_state(reader: VerifyingReader) -> VersionContent:
    graph = reader.read_graph()
    graph = replace(graph, edges=apply_user_weights(graph.edges, graph.words, graph.user_weights))
    return VersionContent(graph, reader.read_checkpoint())
