"""Open the workspace that a command line selects."""

from dataclasses import dataclass

import typer

from wordstrata.cli.output import print_notice
from wordstrata.cli.startup import import_driver
lazy from wordstrata.services.query_runner import QueryRunner
lazy from wordstrata.workspace import Workspace


@dataclass(frozen=True)
class GlobalOptions:
    """The options that precede the command's name.

    Attributes
    ----------
    workspace_directory
        The value of `--workspace`, or None.
    """

    workspace_directory: str | None = None


def resolve_workspace_option(context: typer.Context, workspace_directory: str | None) -> str | None:
    """Return the command's `workspace_directory`, or if None the global one in `context`."""
    if workspace_directory is not None:
        return workspace_directory
    return context.ensure_object(GlobalOptions).workspace_directory


def open_workspace(
    context: typer.Context, workspace_directory: str | None, *, for_write: bool = False
) -> Workspace:
    """Open the workspace for the duration of a command.

    Parameters
    ----------
    context
        The command's context, which closes the workspace.
    workspace_directory
        The command's `--workspace` option.
    for_write
        Whether the command writes. If so, the address of a remote server is printed.

    Returns
    -------
    Workspace
        A workspace that displays progress.
    """
    import_driver(with_numpy=True)
    location = resolve_workspace_option(context, workspace_directory)
    workspace = context.with_resource(Workspace(location, progress=True))
    if for_write and workspace.remote_uri:
        print_notice(f"Writing to the Neo4j server at {workspace.remote_uri}.")
    return workspace


def open_query_runner(
    context: typer.Context, workspace_directory: str | None, *, for_write: bool = False
) -> QueryRunner:
    """Open the workspace for a command that only runs queries, without loading NumPy or pandas.

    Parameters
    ----------
    context, workspace_directory, for_write
        As for `open_workspace`.

    Returns
    -------
    QueryRunner
        The workspace's query runner.
    """
    import_driver(with_numpy=False)
    return open_workspace(context, workspace_directory, for_write=for_write).query_runner
