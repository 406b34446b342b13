"""The `describe` command."""

from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import JsonOption, WorkspaceOption
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace
lazy from wordstrata.cli.formatters.describe import format_description

app = typer.Typer()


@app.command("describe")
def describe_run(
    context: typer.Context,
    run: Annotated[str, Argument(metavar="RUN", help="Run, edit, tag or version reference.")],
    relative: Annotated[
        bool, Option("--relative", help="Name files relative to the working directory.")
    ] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report how a run was made, for a paper.

    It prints a methods paragraph, its citations, and the commands that rebuild the run.
    """
    description = open_workspace(context, workspace_directory).describe(run, relative=relative)
    print_result(description, as_json, format_description)
