"""The steps of a run, which are the positions of the Word view's slider."""

from dataclasses import dataclass
from itertools import groupby

from wordstrata.core.constants import EDIT_METHOD, INPUT_RUN, JOINT_GRAPH
from wordstrata.explorer.errors import InvalidArgumentError
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.graphstore.runs import RunRecord, read_start_refs


@dataclass(frozen=True)
class RunStep:
    """The state of a run after one step.

    Attributes
    ----------
    title
        The slider's label.
    ref_by_graph
        The exact reference of each graph that exists at this step.
    message
        The user's message on the versions that this step published, if any.
    """

    title: str
    ref_by_graph: dict[str, str]
    message: str | None = None


def list_run_steps(context: RequestContext, run: RunRecord) -> list[RunStep]:
    """Return the starting state of the request's `run`, if it has one, and each later state."""
    ref_by_graph = {modality: run_input.ref for modality, run_input in run.inputs.items()}
    ref_by_graph |= read_start_refs(context.database, run.name)
    start_title = f"From {run.start_ref}" if run.start_ref else "Inputs"
    steps = [RunStep(start_title, ref_by_graph)] if ref_by_graph else []

    def compute_step_key(version: QueryRow) -> object:
        """Return a key that the modalities' versions of one training iteration share."""
        is_separate_step = run.name == INPUT_RUN or version["graph"] == JOINT_GRAPH
        return version["ref"] if is_separate_step else version["iteration"]

    for _, step_versions in groupby(context.run_versions, compute_step_key):
        versions = list(step_versions)
        ref_by_graph = ref_by_graph | {version["graph"]: version["ref"] for version in versions}
        steps.append(RunStep(_format_title(versions[0]), ref_by_graph, versions[0]["message"]))
    return steps


def select_step_index(context: RequestContext, steps: list[RunStep]) -> int:
    """Select one of a run's steps.

    Parameters
    ----------
    context
        The request's context.
    steps
        The steps of its run.

    Returns
    -------
    int
        The argument `step`. Without it, the index of the step that published the version in the
        argument `run` or `at`, or else that of the last step.

    Raises
    ------
    InvalidArgumentError
        If `step` is not an index of `steps`.
    """
    if text := context.arguments.get("step", "").strip():
        if text not in map(str, range(len(steps))):
            raise InvalidArgumentError(
                f"step must be an integer from 0 to {len(steps) - 1} for the run {context.run}, "
                f"not {text!r}.",
                "step",
            )
        return int(text)
    version = (
        context.resolve_version("at") if "at" in context.arguments else context.selected_version
    )
    if version is None or version.run != context.run:
        return len(steps) - 1
    return next(
        (index for index, step in enumerate(steps) if version.ref in step.ref_by_graph.values()),
        len(steps) - 1,
    )


def _format_title(version: QueryRow) -> str:
    if version["run"] == INPUT_RUN:
        return f"Ingest of {version['ref']}"
    if version["method"] != EDIT_METHOD:
        graphs = "Joint graph" if version["graph"] == JOINT_GRAPH else "Modalities"
        return f"{graphs}, iteration {version['iteration']}"
    if len(version["parents"]) > 1:
        return f"Merge of {' and '.join(version['parents'])}"
    return f"Edit {version['iteration'] + 1}"
