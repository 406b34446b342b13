"""The `server` commands."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

from wordstrata.cli.options import JsonOption, WorkspaceOption
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace
lazy from wordstrata.cli.formatters.server import format_server_status

app = typer.Typer(
    name="server", no_args_is_help=True, help="Start, stop or inspect the workspace's Neo4j server."
)


@app.command("start")
def start_server(
    context: typer.Context,
    browser: Annotated[bool, Option("--browser", help="Also serve Neo4j Browser.")] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start the local server. Other commands start it on demand."""
    status = open_workspace(context, workspace_directory).server_start(browser=browser)
    print_result(asdict(status), as_json, format_server_status)


@app.command("stop")
def stop_server(
    context: typer.Context, workspace_directory: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """Stop the local server. It also stops automatically after 30 idle minutes."""
    status = open_workspace(context, workspace_directory).server_stop()
    print_result(asdict(status), as_json, format_server_status)


@app.command("reclaim")
def reclaim_space(
    context: typer.Context, workspace_directory: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """Free the space of deleted versions now, instead of in the background."""
    status = open_workspace(context, workspace_directory, for_write=True).server_reclaim()
    print_result(asdict(status), as_json, format_server_status)


@app.command("status")
def show_server_status(
    context: typer.Context,
    show_password: Annotated[
        bool, Option("--show-password", help="Also print the server's password.")
    ] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show whether the server is running, and its address."""
    workspace = open_workspace(context, workspace_directory)
    status = asdict(workspace.server_status())
    if show_password:
        status["password"] = workspace.server_password()
    print_result(status, as_json, format_server_status)
