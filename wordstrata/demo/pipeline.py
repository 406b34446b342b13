"""Ingest the sample nouns, train a run and query it, using only the public API."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

lazy import pandas as pd

from wordstrata.core.constants import INPUT_RUN, RunStatus
from wordstrata.core.errors import ConflictError
from wordstrata.workspace import Workspace
lazy from wordstrata.embedding.hmsge.settings import HMSGE
lazy from wordstrata.results.diff import Diff
lazy from wordstrata.results.training import Run

_RUN_NAME = "demo"
_MODALITIES = ("text", "visual")
_EXAMPLE_WORDS = ("owl", "jellyfish", "eggplant")
_NEIGHBOUR_COUNT = 6
_SLOW_MODULES = ("torch", "pandas", "numba", "scipy.sparse")


@dataclass(frozen=True, eq=False)
class DemoResult:
    """The results of the demo. The field names are the keys of `wordstrata demo --json`.

    Attributes
    ----------
    workspace
        The workspace directory, or None for a remote server.
    run
        The trained run.
    neighbours
        For each example word, its nearest words in each input and in the run.
    communities
        The communities of the run's final version.
    diff
        The difference between the first and last versions of the run's visual graph.
    """

    workspace: Path | None
    run: Run
    neighbours: dict[str, dict[str, list[str]]]
    communities: pd.DataFrame
    diff: Diff


def run_demo(workspace: Workspace) -> DemoResult:
    """Ingest the sample modalities, train the run `demo`, and query it.

    Parameters
    ----------
    workspace
        An empty workspace, or one in which the demo was completed or interrupted.

    Returns
    -------
    DemoResult
        The run, and examples of its neighbours, communities and changes.

    Raises
    ------
    ConflictError
        If the workspace holds other data under the demo's modality names or run name.
    """
    if not workspace.remote_uri:
        _start_server(workspace)
    _ingest_samples(workspace)
    run = _train_or_resume_run(workspace)
    refs = [*(f"{INPUT_RUN}/{modality}" for modality in _MODALITIES), _RUN_NAME]
    return DemoResult(
        workspace=workspace.server_status().workspace,
        run=run,
        neighbours={
            word: {
                ref: workspace.neighbours(word, ref, _NEIGHBOUR_COUNT)["word"].tolist()
                for ref in refs
            }
            for word in _EXAMPLE_WORDS
        },
        communities=workspace.communities(_RUN_NAME),
        diff=workspace.diff(f"{_RUN_NAME}/visual@0", f"{_RUN_NAME}/visual"),
    )


def _start_server(workspace: Workspace) -> None:
    """Start the local server, and meanwhile import the libraries that the demo needs."""
    with ThreadPoolExecutor(1) as pool:
        pool.map(import_module, _SLOW_MODULES)  # A failed import fails again where it is used.
        workspace.server_start()


def _ingest_samples(workspace: Workspace) -> None:
    for modality in _MODALITIES:
        try:
            workspace.ingest(Path(__file__).with_name(f"{modality}.npz"), modality)
        except ConflictError:
            raise ConflictError(
                f"The workspace holds other data as {INPUT_RUN}/{modality}. Run the demo in a new "
                "directory with --workspace."
            ) from None


def _train_or_resume_run(workspace: Workspace) -> Run:
    try:
        return workspace.train(HMSGE(), _RUN_NAME, modalities=_MODALITIES)
    except ConflictError:
        if RunStatus.COMPLETE in workspace.log(_RUN_NAME)["status"].tolist():
            raise
        return workspace.resume(_RUN_NAME)
