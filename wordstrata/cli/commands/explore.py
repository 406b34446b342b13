"""The `explore` command."""

import sys
from contextlib import suppress
from typing import Annotated
lazy import webbrowser

import typer
from typer import Option

from wordstrata.cli.options import JsonOption, WorkspaceOption
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace

app = typer.Typer()


@app.command("explore")
def serve_explorer(
    context: typer.Context,
    port: Annotated[
        int | None, Option(help="Port to listen on. Default: 7480, or a free port if it is in use.")
    ] = None,
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the web explorer until Ctrl-C."""
    workspace = open_workspace(context, workspace_directory)
    with workspace.explore(port) as explorer, suppress(KeyboardInterrupt):
        lines = [f"The explorer is at {explorer.url}", "Press Ctrl-C to stop it."]
        print_result({"url": explorer.url}, as_json, lambda _: lines)
        if sys.stdout.isatty() and not no_open:
            webbrowser.open(explorer.create_single_use_url())
        explorer.wait_until_closed()
