"""Plot stored scores, or the result of `evaluate`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

lazy import pandas as pd

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.scores import read_scores
from wordstrata.rendering.figure import PlotFigure, validate_image_path
from wordstrata.rendering.score_grid import ScoreRow, build_score_grids, is_partition_metric
from wordstrata.rendering.score_plot import plot_score_grids
from wordstrata.services.context import ServiceContext
lazy from wordstrata.ingest.io.input_file import FilePath
lazy from wordstrata.services.score_files import list_score_rows

_NAME_COLUMNS = ("ref", "benchmark", "metric")
_NUMERIC_COLUMNS = (
    "score", "low", "high", "used", "subjects", "centred_score", "difference_p",
    "noise_ceiling_low", "noise_ceiling_high",
)  # fmt: skip


def plot_scores(
    context: ServiceContext, *arguments: object, path: FilePath | None, force: bool
) -> PlotFigure:
    """Plot scores by model and benchmark. `Workspace.plot_scores` documents the parameters."""
    sources, path = _split_arguments(arguments, path)
    if path is not None:
        validate_image_path(path, force=force)
    refs = list(dict.fromkeys(source for source in sources if isinstance(source, str)))
    frames = [source for source in sources if not isinstance(source, str)]
    if bool(refs) == bool(frames):
        raise InputError(
            "`refs` (REF...) must be either one or more references, or DataFrames that `evaluate` "
            "returned."
        )
    if frames:
        rows, notes = _read_frames(frames)
    else:
        rows, notes = _read_stored_scores(context.connection.get_database(), refs)
    figure = plot_score_grids(build_score_grids(rows, refs), notes)
    if path is not None:
        figure.save_image(path, force=force)
    return figure


def select_comparable_scores(rows: Iterable[ScoreRow]) -> list[ScoreRow]:
    """Select, for each benchmark and metric, the bases on which most versions can be compared.

    Parameters
    ----------
    rows
        Stored scores, each with `ref`, `benchmark`, `metric`, `basis` and `created`.

    Returns
    -------
    list
        The rows of the basis that the most versions share, and of equals the most recent. Further
        bases are added in the same order, for the versions that would otherwise have no score.
    """
    groups: dict[tuple[str, str], dict[str, list[ScoreRow]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for row in rows:
        groups[row["benchmark"], row["metric"]][row["basis"]].append(row)
    selected_rows = []
    for rows_by_basis in groups.values():
        covered_refs: set[str] = set()
        previous_priority = None
        for basis_rows in sorted(rows_by_basis.values(), key=_get_priority, reverse=True):
            refs, priority = {row["ref"] for row in basis_rows}, _get_priority(basis_rows)
            # Equal priorities mean that one command scored two benchmarks with the same name.
            if not refs <= covered_refs or priority == previous_priority:
                selected_rows += basis_rows
                covered_refs |= refs
                previous_priority = priority
    return selected_rows


def _get_priority(basis_rows: Sequence[ScoreRow]) -> tuple[int, int]:
    return len(basis_rows), min(row["created"] or 0 for row in basis_rows)


def _split_arguments(
    arguments: Sequence[object], path: FilePath | None
) -> tuple[list[str | pd.DataFrame], FilePath | None]:
    """Return the flattened references and frames, and the path, which may be the last argument."""
    match arguments:
        case [*leading, None]:
            arguments = leading
        # No reference contains a full stop.
        case [*leading, str() | os.PathLike() as last] if path is None and (
            not isinstance(last, str)
            or "." in last
            or any(isinstance(argument, pd.DataFrame) for argument in leading)
        ):
            arguments, path = leading, last
    return list(_flatten_sources(arguments)), path


def _flatten_sources(arguments: Iterable[object]) -> Iterator[str | pd.DataFrame]:
    for argument in arguments:
        # The references of the CLI are recognised without importing pandas.
        if isinstance(argument, list):
            yield from _flatten_sources(argument)
        elif isinstance(argument, str) or isinstance(argument, pd.DataFrame):  # noqa: SIM101
            yield argument
        elif isinstance(argument, Iterable):
            yield from _flatten_sources(argument)
        else:
            raise InputError(
                f"`refs` must contain references or DataFrames of scores, not {argument!r:.60}."
            )


def _read_frames(frames: Sequence[pd.DataFrame]) -> tuple[list[ScoreRow], list[str]]:
    """Validate tables of scores, and return their rows and the figure's notes."""
    rows: list[ScoreRow] = []
    for frame in frames:
        if missing_columns := [name for name in (*_NAME_COLUMNS, "score") if name not in frame]:
            raise InputError(
                f"The DataFrame in `refs` has no column {format_truncated_list(missing_columns)}. "
                "Pass the result of `evaluate`, or some of its rows."
            )
        columns: dict[str, Any] = {name: frame[name].map(str) for name in _NAME_COLUMNS}
        for name in frame.columns.intersection(list(_NUMERIC_COLUMNS)):
            try:
                columns[name] = pd.to_numeric(frame[name])
            except (TypeError, ValueError) as error:
                raise InputError(f"The column {name!r} must be numeric: {error}.") from None
        rows += list_score_rows(frame.assign(**columns))
    if not rows:
        raise InputError("The DataFrame in `refs` has no rows.")
    if any(row.get("basis") is None for row in rows):
        return rows, ["The scores have no basis, so they may have been scored on different words."]
    return rows, []


def _read_stored_scores(
    database: Database, refs: Sequence[str]
) -> tuple[list[ScoreRow], list[str]]:
    """Return the comparable stored scores of `refs`, and the figure's notes."""
    versions = {ref: resolve_reference(database, ref) for ref in refs}
    stored_rows = [
        {**properties, "ref": ref}
        for properties in read_scores(database, versions.values())
        if not is_partition_metric(properties["metric"])
        for ref, version in versions.items()
        if version.id == properties["version_id"]
    ]
    scored_refs = {row["ref"] for row in stored_rows}
    if unscored_refs := [ref for ref in refs if ref not in scored_refs]:
        raise InputError(
            f"There are no stored scores for {format_truncated_list(unscored_refs)}. Store them "
            f"with `wordstrata evaluate {' '.join(refs)} --ratings FILE`, or in Python pass the "
            "result of `evaluate` to `plot_scores`."
        )
    rows = select_comparable_scores(stored_rows)
    notes = []
    if len({version.run == INPUT_RUN for version in versions.values()}) > 1:
        notes.append("Inputs are not centred, although centring alone often raises a score.")
    return rows, notes
