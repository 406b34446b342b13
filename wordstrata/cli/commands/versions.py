"""The commands that edit, merge, tag, delete, back up and verify versions."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import (
    AtOption,
    EncodingOption,
    ForceOption,
    JsonOption,
    MessageOption,
    ParametersOption,
    RefArgument,
    WorkspaceOption,
    parse_query_parameters,
)
from wordstrata.cli.output import CHECK_FAILED_EXIT_CODE, print_result
from wordstrata.cli.session import open_workspace
lazy from wordstrata.cli.formatters.versions import (
    format_backup,
    format_edit,
    format_merge,
    format_removal,
    format_restore,
    format_tag_change,
    format_verification,
)

app = typer.Typer()
edge_app = typer.Typer(
    name="edge", no_args_is_help=True, help="Edit the links, cuts and weights that training uses."
)
app.add_typer(edge_app)

TagArgument = Annotated[str, Argument(help="Name of the tag.")]
EditTagOption = Annotated[
    str,
    Option(metavar="NAME", help="Name of the new version. If it is that of --at, it moves."),
]


def _create_pair_command(method_name: str) -> Callable[..., None]:
    """Return the function of `edge link`, `cut` or `drop`, which have the same options."""

    def edit_pairs(
        context: typer.Context,
        at: AtOption,
        tag: EditTagOption,
        words: Annotated[
            list[str] | None, Argument(metavar="[WORD WORD]", help="One pair of words.")
        ] = None,
        pairs: Annotated[
            str | None, Option(metavar="FILE", help="File with a pair of words in each row.")
        ] = None,
        query: Annotated[
            str | None, Option(metavar="CYPHER", help="Query that returns a pair of words per row.")
        ] = None,
        assignments: ParametersOption = None,
        encoding: EncodingOption = "utf-8",
        message: MessageOption = None,
        workspace_directory: WorkspaceOption = None,
        as_json: JsonOption = False,
    ) -> None:
        workspace = open_workspace(context, workspace_directory, for_write=True)
        edit = getattr(workspace, method_name)(
            *words or (),
            at=at,
            tag=tag,
            pairs=pairs,
            query=query,
            parameters=parse_query_parameters(assignments),
            encoding=encoding,
            message=message,
        )
        print_result(edit, as_json, format_edit)

    return edit_pairs


edge_app.command("link", help="Store an edit that requires word pairs to be neighbours.")(
    _create_pair_command("edge_link")
)
edge_app.command("cut", help="Store an edit that forbids word pairs to be neighbours.")(
    _create_pair_command("edge_cut")
)
edge_app.command("drop", help="Revert the links, cuts and user-set weights of word pairs.")(
    _create_pair_command("edge_drop")
)


@edge_app.command("set")
def set_weights(
    context: typer.Context,
    at: AtOption,
    tag: EditTagOption,
    weights: Annotated[
        str | None, Option(metavar="FILE", help="File with word,word2,weight in each row.")
    ] = None,
    query: Annotated[
        str | None,
        Option(metavar="CYPHER", help="Query that returns two words and a weight per row."),
    ] = None,
    assignments: ParametersOption = None,
    encoding: EncodingOption = "utf-8",
    message: MessageOption = None,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store your own weights for a version's edges, which training then uses."""
    edit = open_workspace(context, workspace_directory, for_write=True).edge_set(
        weights,
        at=at,
        tag=tag,
        query=query,
        parameters=parse_query_parameters(assignments),
        encoding=encoding,
        message=message,
    )
    print_result(edit, as_json, format_edit)


@app.command("merge")
def merge_versions(
    context: typer.Context,
    ref: Annotated[str, Argument(metavar="REF", help="Our version.")],
    ref2: Annotated[str, Argument(metavar="REF", help="Their version.")],
    tag: Annotated[
        str,
        Option(metavar="NAME", help="Name of the merged version. If it is either REF, it moves."),
    ],
    ours: Annotated[bool, Option("--ours", help="Resolve conflicts as the first REF.")] = False,
    theirs: Annotated[
        bool, Option("--theirs", help="Resolve conflicts as the second REF.")
    ] = False,
    message: MessageOption = None,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Join two lines of edits, from their common ancestor."""
    workspace = open_workspace(context, workspace_directory, for_write=True)
    merge = workspace.merge(ref, ref2, tag=tag, ours=ours, theirs=theirs, message=message)
    print_result(merge, as_json, format_merge)


@app.command("tag")
def set_tag(
    context: typer.Context,
    ref: RefArgument,
    name: TagArgument,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Tag a version, or move an existing tag to it."""
    change = open_workspace(context, workspace_directory, for_write=True).tag(ref, name)
    print_result(change, as_json, format_tag_change)


@app.command("untag")
def remove_tag(
    context: typer.Context,
    name: TagArgument,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a tag. The tagged version is not deleted."""
    change = open_workspace(context, workspace_directory, for_write=True).untag(name)
    print_result(change, as_json, format_tag_change)


@app.command("delete")
def delete_runs(
    context: typer.Context,
    names: Annotated[
        list[str], Argument(metavar="RUN...", help="Runs, edits or input/MODALITY to delete.")
    ],
    force: Annotated[
        bool, Option("--force", help="Also delete runs that are tagged or have derived runs.")
    ] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete runs and all of their versions."""
    workspace = open_workspace(context, workspace_directory, for_write=True)
    print_result(workspace.delete(*names, force=force), as_json, format_removal)


@app.command("prune")
def prune_versions(
    context: typer.Context,
    patterns: Annotated[
        list[str] | None,
        Argument(metavar="[PATTERN]...", help="Names to prune, such as 'nightly-*' or 'input/*'."),
    ] = None,
    keep: Annotated[
        int | None,
        Option(metavar="N", help="Keep all versions of the N newest runs, and delete older runs."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be deleted.")] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete earlier iterations and replaced inputs. Tagged versions are kept."""
    workspace = open_workspace(context, workspace_directory, for_write=not dry_run)
    removal = workspace.prune(*patterns or (), keep=keep, dry_run=dry_run)
    print_result(removal, as_json, partial(format_removal, dry_run=dry_run))


@app.command("backup")
def write_backup(
    context: typer.Context,
    file: Annotated[str, Argument(help="Backup file to write.")],
    force: ForceOption = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the entire workspace to one portable file."""
    backup = open_workspace(context, workspace_directory).backup(file, force=force)
    print_result(backup, as_json, format_backup)


@app.command("restore")
def restore_backup(
    context: typer.Context,
    file: Annotated[str, Argument(help="Backup file to read.")],
    allow_modified: Annotated[
        bool,
        Option(
            "--allow-modified",
            help="Accept a backup from before 0.6.0 whose vectors were modified in place.",
        ),
    ] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Restore a backup into an empty workspace."""
    workspace = open_workspace(context, workspace_directory, for_write=True)
    print_result(workspace.restore(file, allow_modified=allow_modified), as_json, format_restore)


@app.command("verify")
def verify_versions(
    context: typer.Context,
    refs: Annotated[
        list[str] | None, Argument(metavar="[REF]...", help="Versions to check. Default: all.")
    ] = None,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find versions that were modified in place.

    Words, vectors, edges and weights are checked. The exit code is 3 if any were modified.
    """
    verification = open_workspace(context, workspace_directory).verify(*refs or ())
    print_result(verification, as_json, format_verification)
    if verification.problems:
        raise typer.Exit(CHECK_FAILED_EXIT_CODE)
