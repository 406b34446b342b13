"""The Runs view: a run's scores beside those of others, its lineage, provenance and edits."""

from flask import Blueprint

from wordstrata.core.constants import EDIT_METHOD, INPUT_RUN
from wordstrata.explorer.lineage_rows import build_lineage_rows
from wordstrata.explorer.pages import render_page, require_versions
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.explorer.score_comparison import compare_scores
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.versions import list_versions
from wordstrata.rendering.curves import group_curve_points
from wordstrata.rendering.styles import assign_graph_styles
from wordstrata.services.description.edit_ancestor import EditAncestor, read_edit_ancestor
lazy from wordstrata.services.description.describer import describe_run

_MAX_OPERATION_COUNT = 10
_VERSION_COLUMNS = (
    "words", "edges", "dimensions", "loss", "visual_loss", "edits", "user_weights", "parents",
    "tags", "source",
)  # fmt: skip

blueprint = Blueprint("runs", __name__)


@blueprint.get("/runs")
@require_versions
def show_page(context: RequestContext) -> str:
    """Render the page for the arguments `run`, `compare` and `describe` of `context`."""
    run, versions = get_run(context.database, context.run), context.run_versions
    version = context.selected_version or resolve_reference(context.database, versions[-1]["ref"])
    ref = version.ref
    version_row = next(row for row in versions if row["ref"] == ref)
    context.record_query("versions.log", run=run.name)
    context.record_query("versions.lineage", at=ref)
    all_scores = context.run_query("versions.scores", run=None)
    run_refs = {row["ref"] for row in versions}
    scores = [row for row in all_scores if row["ref"] in run_refs]
    lineage = build_lineage_rows(context.versions_by_run, run.name)
    # The run's own graphs come first, so that they have the styles of `plot run`.
    styled_versions = [*versions, *(parent for row in lineage for parent in row.parents)]
    styled_versions += [row.version for row in lineage]
    head_by_graph = {row["graph"]: row for row in [*versions, version_row]}
    is_described = "describe" in context.arguments
    return render_page(
        "runs.html",
        context,
        run=run,
        version=version,
        version_row=version_row,
        versions=versions,
        version_columns=_select_version_columns(run, versions),
        scores=scores,
        comparison=compare_scores(context, all_scores),
        curve_panels=[
            panel
            for panel in group_curve_points(versions, scores)
            if any(len(points) > 1 for points in panel.points_by_graph.values())
        ],
        lineage=lineage,
        style_by_graph=assign_graph_styles(row["graph"] for row in styled_versions),
        operations=_read_operations(context, run, ref),
        edits_by_ref={
            head["ref"]: context.run_query("versions.edits", at=head["ref"])
            for head in head_by_graph.values()
            if head["edits"]
        },
        description=describe_run(context.query_runner.context, ref) if is_described else None,
    )


def _select_version_columns(run: RunRecord, versions: list[QueryRow]) -> list[str]:
    """Return the columns that have a value. All versions of a training run have one message."""
    has_own_messages = run.method == EDIT_METHOD or run.name == INPUT_RUN
    columns = [*_VERSION_COLUMNS, "message"] if has_own_messages else _VERSION_COLUMNS
    return [column for column in columns if any(row[column] for row in versions)]


def _read_operations(context: RequestContext, run: RunRecord, ref: str) -> list[EditAncestor]:
    """Read what the version `ref` of an edit and the versions before it changed, newest first."""
    if run.method != EDIT_METHOD:
        return []
    versions = list_versions(context.database, run.name)
    versions = versions[: [version.ref for version in versions].index(ref) + 1]
    return [
        read_edit_ancestor(context.database, run, version)
        for version in reversed(versions[-_MAX_OPERATION_COUNT:])
    ]
