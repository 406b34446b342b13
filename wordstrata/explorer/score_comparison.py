"""Select the versions whose stored scores the Runs view compares, and group comparable scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.explorer.errors import InvalidArgumentError
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.graphstore.references import resolve_reference
from wordstrata.rendering.curves import Axis
from wordstrata.rendering.score_grid import ScoreColumn, build_score_grids, is_partition_metric

_MAX_DEFAULT_VERSIONS = 8
_MAX_VERSIONS = 100


@dataclass(frozen=True, kw_only=True)
class ScoreComparison:
    """The stored scores of some versions.

    Attributes
    ----------
    refs
        The exact references of the compared versions.
    selectable_refs
        `refs`, and the last scored version of each graph of each run, newest run first.
    panels
        The scores of each benchmark, metric and basis, with an axis that covers them. Those with
        a version of the page's run come first.
    notes
        What limits the comparison.
    errors
        The message for each reference in the argument `compare` that does not resolve.
    """

    refs: list[str]
    selectable_refs: list[str]
    panels: list[tuple[ScoreColumn, Axis]]
    notes: list[str]
    errors: list[str]


def compare_scores(context: RequestContext, score_rows: Sequence[QueryRow]) -> ScoreComparison:
    """Compare the versions in the argument `compare`.

    Parameters
    ----------
    context
        The request's context. `compare` is a comma-separated list of references. The default is
        the last scored version of its run and of the latest others, and of each input.
    score_rows
        The `versions.scores` rows of all runs.

    Returns
    -------
    ScoreComparison
        The comparison, without the components of variance partitions.

    Raises
    ------
    InvalidArgumentError
        If `compare` has more than 100 references.
    """
    score_rows = [row for row in score_rows if not is_partition_metric(row["metric"])]
    scored_refs = {row["ref"] for row in score_rows}
    versions = list(chain.from_iterable(context.versions_by_run.values()))
    head_by_graph = {
        (row["run"], row["graph"]): row for row in versions if row["ref"] in scored_refs
    }
    if "compare" in context.arguments:
        refs, errors = _resolve_references(context)
    else:
        refs, errors = _select_default_refs(list(head_by_graph.values()), context.run), []

    rows = [row for ref in refs for row in score_rows if row["ref"] == ref]
    basis_sizes = Counter(map(_get_panel_key, rows))
    rows.sort(key=lambda row: (row["benchmark"], row["metric"], -basis_sizes[_get_panel_key(row)]))
    grids = build_score_grids(rows)
    notes = [f"{ref} has no stored scores." for ref in refs if ref not in scored_refs]
    if split_benchmarks := [name for grid in grids for name in grid.split_benchmarks]:
        notes.append(
            f"{', '.join(split_benchmarks)}: the sets were scored on different words, so they "
            "are not comparable. Versions that are evaluated together are scored on the same words."
        )
    if len({ref.startswith(f"{INPUT_RUN}/") for ref in refs}) > 1:
        notes.append("Inputs are not centred, although centring alone often raises a score.")
    selectable_refs = {*refs, *(row["ref"] for row in head_by_graph.values())}
    run_refs = {row["ref"] for row in context.run_versions}
    columns = [column for grid in grids for column in grid.columns]
    columns.sort(key=lambda column: run_refs.isdisjoint(column.cells))
    return ScoreComparison(
        refs=refs,
        selectable_refs=[row["ref"] for row in reversed(versions) if row["ref"] in selectable_refs],
        panels=[(column, _compute_axis(column)) for column in columns],
        notes=notes,
        errors=errors,
    )


def _get_panel_key(row: QueryRow) -> tuple[str, str, str]:
    return row["benchmark"], row["metric"], row["basis"]


def _select_default_refs(heads: Sequence[QueryRow], run: str) -> list[str]:
    """Select among the last scored versions of graphs, `heads`, which are ordered oldest first."""
    head_by_name = {row["ref" if row["run"] == INPUT_RUN else "run"]: row for row in heads}
    rows = sorted(head_by_name.values(), key=lambda row: row["run"] == run)[::-1]
    return [row["ref"] for row in rows[:_MAX_DEFAULT_VERSIONS]]


def _resolve_references(context: RequestContext) -> tuple[list[str], list[str]]:
    """Return the distinct exact references in `compare`, and the messages of the invalid ones."""
    references = context.arguments["compare"].replace(",", " ").split()
    if len(references) > _MAX_VERSIONS:
        raise InvalidArgumentError(
            f"compare has {len(references):,} references, but the limit is {_MAX_VERSIONS}.",
            "compare",
        )
    refs, errors = [], []
    for reference in references:
        try:
            refs.append(resolve_reference(context.database, reference).ref)
        except (InputError, NotFoundError) as error:
            errors.append(str(error))
    return list(dict.fromkeys(refs)), errors


def _compute_axis(column: ScoreColumn) -> Axis:
    values = [
        value for cell in column.cells.values() for value in (cell.score, *(cell.interval or ()))
    ]
    return Axis.from_values([*values, *(column.noise_ceiling or ())])
