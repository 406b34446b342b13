"""The `ingest` and `annotate` commands."""

from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import (
    DeviceOption,
    EncodingOption,
    JsonOption,
    MessageOption,
    ParametersOption,
    WorkspaceOption,
    parse_query_parameters,
)
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace
lazy from wordstrata.cli.formatters.ingest import format_annotation, format_ingestion

app = typer.Typer()

AliasesOption = Annotated[
    str | None,
    Option(metavar="FILE", help="Table that maps spellings in PATH to the words to store."),
]
AttributesOption = Annotated[
    str | None, Option(metavar="A,NAME=B", help="Columns to store as word attributes.")
]
WordColumnOption = Annotated[
    str | None, Option(metavar="COLUMN", help="Column of words: a heading, or a number from 1.")
]
SheetOption = Annotated[str | None, Option(metavar="NAME", help="Workbook sheet to read.")]
DryRunOption = Annotated[bool, Option("--dry-run", help="Print the full report without storing.")]


@app.command("ingest")
def ingest_modality(
    context: typer.Context,
    modality: Annotated[
        str, Option(metavar="NAME", help="Name of the modality, stored as input/NAME.")
    ],
    path: Annotated[
        str | None,
        Argument(
            help="Vector file, table, edge list, word list, or directory of WORD/IMAGE files."
        ),
    ] = None,
    words: Annotated[
        str | None, Option(metavar="FILE", help="Keep only the words in FILE.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Read only the first N words.")] = None,
    aliases: AliasesOption = None,
    replace: Annotated[
        bool, Option("--replace", help="Store a new version that has only these words.")
    ] = False,
    add: Annotated[
        bool, Option("--add", help="Store a new version that adds these words to the current one.")
    ] = False,
    update: Annotated[
        bool, Option("--update", help="Like --add, and overwrite the vectors of stored words.")
    ] = False,
    remove: Annotated[
        str | None, Option(metavar="FILE", help="Store a new version without the words in FILE.")
    ] = None,
    tag: Annotated[str | None, Option(metavar="NAME", help="Tag for the stored version.")] = None,
    message: MessageOption = None,
    graph: Annotated[
        bool, Option("--graph", help="Read PATH as edges: source, target and an optional weight.")
    ] = False,
    undirected: Annotated[
        bool, Option("--undirected", help="With --graph, store each edge in both directions.")
    ] = False,
    query: Annotated[
        str | None, Option(metavar="CYPHER", help="Query that returns edges, in place of PATH.")
    ] = None,
    assignments: ParametersOption = None,
    keep_first: Annotated[
        bool, Option("--keep-first", help="If a word has several vectors, keep the first.")
    ] = False,
    average: Annotated[
        bool, Option("--average", help="If a word has several vectors, store their mean.")
    ] = False,
    sum_rows: Annotated[
        bool, Option("--sum", help="If a word has several rows of counts, store their sum.")
    ] = False,
    row_words: Annotated[
        str | None, Option(metavar="FILE", help="Words of a matrix that has none, in row order.")
    ] = None,
    word_column: WordColumnOption = None,
    columns: Annotated[
        str | None, Option(metavar="A,B..F", help="Feature columns of a wide table.")
    ] = None,
    feature_column: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Column of a long table's feature names (A,B for triples), or of edges' targets.",
        ),
    ] = None,
    value_column: Annotated[
        str | None,
        Option(metavar="COLUMN|none", help="Column of a long table's values, or of edge weights."),
    ] = None,
    attributes: AttributesOption = None,
    sheet: SheetOption = None,
    prototypes: Annotated[
        bool, Option("--prototypes", help="Use ImageNet's visual prototypes for a word list.")
    ] = False,
    glosses: Annotated[
        bool, Option("--glosses", help="Encode each word of a list with its definition.")
    ] = False,
    encoder: Annotated[
        str | None,
        Option(
            "--encoder",
            "--model",
            metavar="MODEL",
            help="Model name or directory: timm for images, sentence-transformers for a word list.",
        ),
    ] = None,
    prompt: Annotated[
        str | None,
        Option(metavar="TEXT", help="Prefix of each encoded text. Default: the model's prompt."),
    ] = None,
    revision: Annotated[
        str | None, Option(metavar="REV", help="Branch, tag or commit of a hub model.")
    ] = None,
    device: DeviceOption = "auto",
    dry_run: DryRunOption = False,
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store per-word features or a graph as a modality, or change some of its words.

    The report shows how its words overlap with those of the other modalities.
    """
    result = open_workspace(context, workspace_directory, for_write=not dry_run).ingest(
        path,
        modality,
        words=words,
        limit=limit,
        aliases=aliases,
        replace=replace,
        add=add,
        update=update,
        remove=remove,
        tag=tag,
        message=message,
        graph=graph,
        undirected=undirected,
        query=query,
        parameters=parse_query_parameters(assignments),
        keep_first=keep_first,
        average=average,
        sum=sum_rows,
        row_words=row_words,
        word_column=word_column,
        columns=columns,
        feature_column=feature_column,
        value_column=value_column,
        attributes=attributes,
        sheet=sheet,
        prototypes=prototypes,
        glosses=glosses,
        encoder=encoder,
        prompt=prompt,
        revision=revision,
        device=device,
        dry_run=dry_run,
        encoding=encoding,
    )
    print_result(result, as_json, format_ingestion)


@app.command("annotate")
def annotate_words(
    context: typer.Context,
    path: Annotated[str, Argument(help="Table of words and their attributes.")],
    attributes: AttributesOption = None,
    word_column: WordColumnOption = None,
    sheet: SheetOption = None,
    aliases: AliasesOption = None,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite stored values that differ.")
    ] = False,
    dry_run: DryRunOption = False,
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store word attributes for use in Cypher queries.

    Typical attributes are category and concreteness.
    """
    result = open_workspace(context, workspace_directory, for_write=not dry_run).annotate(
        path,
        attributes=attributes,
        word_column=word_column,
        sheet=sheet,
        aliases=aliases,
        replace=replace,
        dry_run=dry_run,
        encoding=encoding,
    )
    print_result(result, as_json, format_annotation)
