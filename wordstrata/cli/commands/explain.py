"""The `explain` command."""

from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import AtOption, JsonOption, WorkspaceOption
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace
from wordstrata.cli.startup import import_driver
lazy from wordstrata.cli.formatters.explain import format_explanation

app = typer.Typer()


@app.command("explain")
def explain_pair(
    context: typer.Context,
    word: Annotated[str, Argument(help="Word among whose neighbours WORD2 is ranked.")],
    word2: Annotated[str, Argument(help="Other word.")],
    at: AtOption,
    before: Annotated[
        str | None, Option(metavar="REF", help="Also show what changed since this version.")
    ] = None,
    k: Annotated[int, Option("-k", help="Maximum number of features in each list.")] = 10,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show why two words are near: each modality's cosine, rank and named features."""
    import_driver(with_numpy=False)
    workspace = open_workspace(context, workspace_directory)
    explanation = workspace.explain(word, word2, at, before=before, k=k)
    print_result(explanation, as_json, format_explanation)
