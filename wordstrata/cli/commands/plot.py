"""The `plot` commands."""

from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import (
    AtOption,
    EncodingOption,
    ForceOption,
    JsonOption,
    RefArgument,
    WordArgument,
    WorkspaceOption,
)
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace

app = typer.Typer(
    name="plot", no_args_is_help=True, help="Write a figure to a PDF, PNG or SVG file."
)

FigureFileArgument = Annotated[str, Argument(help="Output file, ending in .pdf, .png or .svg.")]


@app.command("matrix")
def plot_matrix(
    context: typer.Context,
    ref: RefArgument,
    file: FigureFileArgument,
    categories: Annotated[
        str | None,
        Option(metavar="FILE|NAME", help="Word categories. Default: the version's communities."),
    ] = None,
    force: ForceOption = False,
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plot the cosine similarity matrix, grouped by category."""
    open_workspace(context, workspace_directory).plot_matrix(
        ref, file, categories=categories, force=force, encoding=encoding
    )
    _print_output_path(file, as_json)


@app.command("neighbours")
def plot_neighbours(
    context: typer.Context,
    word: WordArgument,
    file: FigureFileArgument,
    at: AtOption,
    force: ForceOption = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plot a word's ten nearest words and the edges among them."""
    open_workspace(context, workspace_directory).plot_neighbours(word, at, file, force=force)
    _print_output_path(file, as_json)


@app.command("run")
def plot_run(
    context: typer.Context,
    run: Annotated[str, Argument(help="Name of the run.")],
    file: FigureFileArgument,
    force: ForceOption = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plot a run's loss and stored scores by iteration."""
    open_workspace(context, workspace_directory).plot_run(run, file, force=force)
    _print_output_path(file, as_json)


@app.command("scores")
def plot_scores(
    context: typer.Context,
    refs: Annotated[list[str], Argument(metavar="REF...", help="Versions with stored scores.")],
    file: FigureFileArgument,
    force: ForceOption = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plot stored scores and their intervals, by version and benchmark."""
    workspace = open_workspace(context, workspace_directory)
    notes = workspace.plot_scores(refs, path=file, force=force).notes
    print_result({"path": file, "notes": notes}, as_json, lambda _: [f"Wrote {file}.", *notes])


def _print_output_path(path: str, as_json: bool) -> None:
    print_result({"path": path}, as_json, lambda _: [f"Wrote {path}."])
