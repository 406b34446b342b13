"""The commands that query or export stored versions."""

from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import (
    AtOption,
    DeviceOption,
    EncodingOption,
    ForceOption,
    JsonOption,
    ParametersOption,
    RefArgument,
    WordArgument,
    WorkspaceOption,
    parse_query_parameters,
)
from wordstrata.cli.output import print_notice, print_result
from wordstrata.cli.session import open_query_runner, open_workspace
from wordstrata.core.errors import InputError
from wordstrata.core.query_result import QueryResult
from wordstrata.queries import catalogue
lazy from wordstrata.cli.formatters.layout import format_word_matches
lazy from wordstrata.cli.formatters.query import (
    format_communities,
    format_export,
    format_history,
    format_log,
    format_nearest_images,
    format_neighbours,
    format_pending_edits,
    format_query_list,
    format_query_result,
)
lazy from wordstrata.ingest.formats.parameter_rows import read_parameter_rows
lazy from wordstrata.services.neighbour_search import find_neighbours

app = typer.Typer()

NeighbourCountOption = Annotated[int, Option("-k", help="Number of neighbours.")]


@app.command("log")
def list_versions(
    context: typer.Context,
    run: Annotated[
        str | None, Argument(help="List only this run. The run `input` holds the modalities.")
    ] = None,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the versions, oldest first."""
    versions = open_query_runner(context, workspace_directory).list_versions(run)
    print_result(versions, as_json, format_log)


@app.command("neighbours")
def show_neighbours(
    context: typer.Context,
    at: AtOption,
    word: Annotated[
        str | None, Argument(help="Word to look up. Omit it with --vector or --text.")
    ] = None,
    k: NeighbourCountOption = 10,
    vector: Annotated[
        str | None, Option(metavar="FILE", help="File with one vector to look up.")
    ] = None,
    text: Annotated[
        str | None, Option(metavar="PHRASE", help="Phrase to encode with the recorded text model.")
    ] = None,
    modality: Annotated[
        str | None,
        Option(metavar="NAME", help="Modality of the vector, or whose model encodes the phrase."),
    ] = None,
    own_space: Annotated[
        bool, Option("--own-space", help="The vector is in the space of the version itself.")
    ] = False,
    encoder: Annotated[
        str | None, Option(metavar="MODEL", help="New name or directory of the recorded model.")
    ] = None,
    device: DeviceOption = "auto",
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the nearest words to a word, a vector or a phrase."""
    # The workspace is opened first, because it decides whether the driver imports NumPy.
    if word is None:
        runner = open_workspace(context, workspace_directory).query_runner
    else:
        runner = open_query_runner(context, workspace_directory)
    neighbours = find_neighbours(
        runner,
        word,
        at,
        k,
        vector=vector,
        text=text,
        modality=modality,
        own_space=own_space,
        encoder=encoder,
        device=device,
        encoding=encoding,
    )
    # The JSON output has only the rows.
    if as_json and word is not None:
        if neighbours.attrs["word"] != word:
            print_notice(f"Matched {word!r} to the stored word {neighbours.attrs['word']!r}.")
        for line in format_pending_edits(neighbours):
            print_notice(line)
    print_result(neighbours, as_json, format_neighbours)


@app.command("pictures")
def show_nearest_images(
    context: typer.Context,
    word: WordArgument,
    at: AtOption,
    k: NeighbourCountOption = 10,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the concepts whose images are nearest to a word.

    The version must be the latest of a grounded skip-gram run.
    """
    images = open_workspace(context, workspace_directory).pictures(word, at, k)
    print_result(images, as_json, format_nearest_images)


@app.command("communities")
def list_communities(
    context: typer.Context,
    at: AtOption,
    limit: Annotated[
        int, Option(min=1, help="Number of words to show per community. JSON output has all words.")
    ] = 10,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the communities of a version.

    The most typical words of each community come first.
    """
    communities = open_query_runner(context, workspace_directory).list_communities(at)
    print_result(
        communities, as_json, lambda _: format_communities(communities.to_records(), limit)
    )


@app.command("history")
def show_history(
    context: typer.Context,
    word: WordArgument,
    at: Annotated[str, Option(metavar="RUN/GRAPH", help="Graph reference, such as base/visual.")],
    k: NeighbourCountOption = 10,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a word's neighbours and community in each version."""
    history = open_query_runner(context, workspace_directory).get_word_history(word, at, k)
    print_result(history, as_json, format_history)


@app.command("export")
def export_version(
    context: typer.Context,
    ref: RefArgument,
    file: Annotated[
        str, Argument(help="Output file, ending in .npz, .vec, .bin, .csv, .parquet or .graphml.")
    ],
    force: ForceOption = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the vectors or the graph of a version to a file."""
    export = open_workspace(context, workspace_directory).export(ref, file, force=force)
    print_result(export, as_json, format_export)


@app.command("query")
def run_named_query(
    context: typer.Context,
    name: Annotated[
        str | None, Argument(metavar="[PACK.NAME]", help="Query to run. Omit it to list them all.")
    ] = None,
    assignments: ParametersOption = None,
    query_directories: Annotated[
        list[str] | None,
        Option("--queries", metavar="DIR", help="Directory of more .cypher files. Repeatable."),
    ] = None,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a named query, or list the named queries."""
    if name is None:
        print_result(catalogue.list_queries(query_directories or ()), as_json, format_query_list)
        return
    query = catalogue.find_query(name, query_directories or ())
    parameters = parse_query_parameters(assignments, query.parse_parameter)
    result = open_query_runner(context, workspace_directory).run_query(query, parameters)
    for line in format_word_matches({}, result.attrs.get("missing", [])):
        print_notice(line)
    _print_query_result(result, as_json)


@app.command("cypher")
def run_cypher(
    context: typer.Context,
    text: Annotated[str, Argument(help="Cypher query.")],
    assignments: ParametersOption = None,
    rows: Annotated[
        str | None, Option(metavar="FILE", help="Table whose rows become the parameter $rows.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    write: Annotated[bool, Option("--write", help="Allow the query to modify the store.")] = False,
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a Cypher query, read-only by default. EXPLAIN and PROFILE show its plan."""
    parameters = parse_query_parameters(assignments)
    if rows is not None:
        if "rows" in parameters:
            raise InputError("--rows and -p rows=... set the same parameter. Pass only one.")
        # This loads pandas before the driver, which then accepts its types.
        parameters["rows"] = read_parameter_rows(rows, encoding)
    query_runner = open_query_runner(context, workspace_directory, for_write=write)
    result = query_runner.run_cypher(text, parameters, write=write)
    _print_query_result(result, as_json)


def _print_query_result(result: QueryResult, as_json: bool) -> None:
    is_profiled = result.attrs.get("profiled")
    value = {"rows": result, "plan": result.attrs["plan"]} if is_profiled else result
    print_result(value, as_json, lambda _: format_query_result(result))
