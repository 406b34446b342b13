"""The `demo` command."""

import os
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import typer

from wordstrata.cli.options import JsonOption, WorkspaceOption
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace, resolve_workspace_option
lazy from wordstrata.cli.formatters.demo import format_demo
lazy from wordstrata.demo.pipeline import run_demo

app = typer.Typer()

_DEFAULT_DIRECTORY = "wordstrata-demo"


@app.command("demo")
def show_demo(
    context: typer.Context, workspace_directory: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """Train and query a run on about 1,000 sample nouns.

    The default workspace is ./wordstrata-demo.
    """
    # Always a directory, so that the demo never writes to the server in NEO4J_URI.
    demo_directory = (
        resolve_workspace_option(context, workspace_directory)
        or os.environ.get("WORDSTRATA_WORKSPACE")
        or _DEFAULT_DIRECTORY
    )
    result = run_demo(open_workspace(context, demo_directory))
    print_result(result, as_json, partial(format_demo, program=_find_program()))


def _find_program() -> str:
    """Return `wordstrata` if it is on the PATH, and otherwise this program's quoted path."""
    if shutil.which("wordstrata"):
        return "wordstrata"
    return shlex.quote(str(Path(sys.argv[0]).absolute()))
