"""The Typer application and the entry point of the `wordstrata` command."""

import sys
from typing import Annotated
lazy from importlib import metadata

import typer

from wordstrata.cli import startup
from wordstrata.cli.commands import (
    demo,
    describe,
    diff,
    evaluate,
    explain,
    explore,
    ingest,
    plot,
    predict,
    query,
    server,
    train,
    versions,
)
from wordstrata.cli.options import WorkspaceOption
from wordstrata.cli.session import GlobalOptions
from wordstrata.core.errors import WordstrataError
from wordstrata.core.text import escape_control_characters

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(demo.app)
app.add_typer(ingest.app)
app.add_typer(train.app)
app.add_typer(evaluate.app)
app.add_typer(predict.app)
app.add_typer(query.app)
app.add_typer(explain.app)
app.add_typer(describe.app)
app.add_typer(diff.app)
app.add_typer(explore.app)
app.add_typer(plot.app)
app.add_typer(versions.app)
app.add_typer(server.app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(metadata.version("wordstrata"))
        raise typer.Exit


@app.callback()
def _set_global_options(
    context: typer.Context,
    workspace_directory: WorkspaceOption = None,
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Version control for word meaning, kept in Neo4j. To get started, run `wordstrata demo`."""
    context.obj = GlobalOptions(workspace_directory)


def main() -> None:
    """Run the command in `sys.argv`.

    Raises
    ------
    SystemExit
        Always: with the command's exit code, or with the message of a `WordstrataError`.
    """
    startup.configure_process()
    try:
        app()
    except WordstrataError as error:
        lines = f"Error: {error}".split("\n")
        sys.exit("\n".join(map(escape_control_characters, lines)))
    finally:
        startup.skip_final_collection()
