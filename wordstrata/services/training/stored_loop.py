"""The training loop whose state is the store: compute a step, publish it, and read it back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from wordstrata.core.communities import renumber_communities
from wordstrata.core.constants import KeepPolicy
from wordstrata.core.progress import Advance, Progress
from wordstrata.core.records import Graph, VersionContent
from wordstrata.embedding.base import Learner
from wordstrata.embedding.loop import run_step
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import get_head_versions
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.verification import list_problems
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.services.training.plan import TrainingPlan
from wordstrata.services.training.step_writer import StepWriter, StoredState, read_versions


def run_stored_loop(
    database: Database, run: RunRecord, learner: Learner, plan: TrainingPlan, progress: Progress
) -> None:
    """Execute and publish the remaining steps of a run.

    Every published step is computed from the content that the store holds, so a resumed run equals
    an uninterrupted one. A step starts while the previous one is still being stored, and is
    repeated if that is read back with other values. The result of a step that `run.keep` does not
    store stays in memory.

    Parameters
    ----------
    database
        The workspace's database.
    run
        The stored run, with this process's owner token.
    learner
        The learner that `plan` created.
    plan
        The plan of the run.
    progress
        The receiver of progress reports.

    Raises
    ------
    ConflictError
        If another process takes over or deletes the run.
    """
    head_versions = get_head_versions(database, run.name)
    # `update` and `add_words` use only the vectors, communities and edits of a graph.
    contents, problems = read_versions(database, head_versions, with_edges=not run.word_changes)
    run = run.add_problems([*list_problems(plan.readers.values()), *problems])
    state = StoredState(run=run, step_count=run.step_count, head_versions=head_versions)
    step_count = learner.step_count
    stored_steps = learner.final_steps if run.keep == KeepPolicy.FINAL else range(step_count)
    while state.step_count < step_count:
        with StepWriter(database, state, plan.input_versions, step_count) as writer:
            for step_index in range(state.step_count, step_count):
                step_progress = _prefix_titles(progress, f"{step_index + 1}/{step_count}")
                checked_progress = _check_on_advance(step_progress, writer.check_pending_steps)
                try:
                    updates = run_step(learner, step_index, contents, run.seed, checked_progress)
                except BaseException:
                    writer.wait_for_steps()  # A failure or an interrupt loses no finished step.
                    raise
                updates = _align_community_ids(updates, contents, plan.readers)
                contents = contents | updates
                if step_index in stored_steps:
                    writer.submit_step(step_index, updates, contents, step_progress)
                    if writer.wait_for_steps(max_pending_count=1).corrected_contents:
                        break
            state = writer.wait_for_steps()
        contents = state.corrected_contents or contents
        state = replace(state, corrected_contents=None)


def _align_community_ids(
    updates: Mapping[str, VersionContent],
    contents: Mapping[str, VersionContent],
    input_readers: Mapping[str, VersionReader],
) -> dict[str, VersionContent]:
    """Number each updated graph's communities after those of its parent graph."""
    parent_graphs: dict[str, Graph | VersionReader] = dict(input_readers)
    parent_graphs |= {graph_name: content.graph for graph_name, content in contents.items()}
    # The first joint graph has neither a previous version nor an input of its name.
    fallback_graph = contents[min(contents)].graph if contents else None
    aligned_updates = dict(updates)
    for graph_name, content in updates.items():
        if parent_graph := parent_graphs.get(graph_name, fallback_graph):
            graph = renumber_communities(
                content.graph, parent_graph.words, parent_graph.communities
            )
            aligned_updates[graph_name] = replace(content, graph=graph)
    return aligned_updates


def _check_on_advance(progress: Progress, check: Callable[[], None]) -> Progress:
    """Call `check` at each progress report, so that its exception ends a long step early."""

    @contextmanager
    def open_stage(title: str, total: int | None, /, unit: str = "") -> Iterator[Advance]:
        with progress(title, total, unit) as advance:

            def check_and_advance(amount: float) -> None:
                check()
                advance(amount)

            yield check_and_advance

    return open_stage


def _prefix_titles(progress: Progress, prefix: str) -> Progress:
    def open_stage(
        title: str, total: int | None, /, unit: str = ""
    ) -> AbstractContextManager[Advance]:
        return progress(f"{prefix} {title}", total, unit)

    return open_stage
