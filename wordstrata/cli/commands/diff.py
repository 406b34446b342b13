"""The `diff` command."""

import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from wordstrata.cli.options import (
    DeviceOption,
    EncodingOption,
    ForceOption,
    JsonOption,
    WorkspaceOption,
)
from wordstrata.cli.output import CHECK_FAILED_EXIT_CODE, print_notice, print_result
from wordstrata.cli.session import open_workspace
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.validation import validate_number
lazy from wordstrata.cli.formatters.diff import format_diff
lazy from wordstrata.cli.source_options import build_source
lazy from wordstrata.results.diff import Diff
lazy from wordstrata.services.diff.source_diff import diff_embeddings

app = typer.Typer()

_READER_HELP = "With --files, for both files: as in ingest."

OperandArgument = Annotated[
    str,
    Argument(metavar="REF", help="Version reference, such as base/visual@0; with --files, a path."),
]
ReaderFileOption = Annotated[str | None, Option(metavar="FILE", help=_READER_HELP)]
ReaderTextOption = Annotated[str | None, Option(metavar="TEXT", help=_READER_HELP)]
ReaderColumnOption = Annotated[str | None, Option(metavar="COLUMN", help=_READER_HELP)]
SourceOptions = Annotated[
    list[str] | None,
    Option(
        metavar="NAME[=VALUE]",
        help="With --files, an option of ingest for only that file, such as row-words=words.txt "
        "or keep-first. Repeatable.",
    ),
]


@app.command("diff")
def diff_versions(
    context: typer.Context,
    before: OperandArgument,
    after: OperandArgument,
    files: Annotated[
        bool, Option("--files", help="Compare two files that ingest reads, with no workspace.")
    ] = False,
    word: Annotated[str | None, Option(help="Compare only this word.")] = None,
    words: Annotated[
        str | None, Option(metavar="FILE", help="Compare only the words in FILE.")
    ] = None,
    min_count: Annotated[
        int | None, Option(metavar="N", help="Exclude words with a lower count in either corpus.")
    ] = None,
    noise: Annotated[
        list[str] | None,
        Option(
            metavar="auto|REF",
            help="Test each word's change against noise. 'auto' trains the controls in memory. "
            "REF is a stored rerun of either version with another seed, and is repeatable.",
        ),
    ] = None,
    corpus: Annotated[
        list[str] | None,
        Option(
            metavar="RUN=FILE",
            help="For --noise auto, the current location of a skip-gram run's text. Repeatable.",
        ),
    ] = None,
    device: DeviceOption = "auto",
    csv: Annotated[
        str | None, Option(metavar="FILE", help="Write a CSV file with one row per word.")
    ] = None,
    html: Annotated[str | None, Option(metavar="FILE", help="Write an HTML report.")] = None,
    force: ForceOption = False,
    min_overlap: Annotated[
        float,
        Option(metavar="FRACTION", help="Exit with code 3 if the overlap is lower. From 0 to 1."),
    ] = 0,
    min_shared_overlap: Annotated[
        float,
        Option(
            metavar="FRACTION",
            help="Exit with code 3 if the overlap among the shared words is lower. Added and "
            "removed words do not affect it.",
        ),
    ] = 0,
    max_change: Annotated[
        float,
        Option(metavar="FRACTION", help="Exit with code 3 if a reported word's change is higher."),
    ] = 1,
    limit: Annotated[
        int, Option(min=0, help="Number of changed words to show. JSON output has all words.")
    ] = 10,
    before_option: SourceOptions = None,
    after_option: SourceOptions = None,
    aliases: ReaderFileOption = None,
    keep_first: Annotated[bool, Option("--keep-first", help=_READER_HELP)] = False,
    average: Annotated[bool, Option("--average", help=_READER_HELP)] = False,
    sum_rows: Annotated[bool, Option("--sum", help=_READER_HELP)] = False,
    row_words: ReaderFileOption = None,
    word_column: ReaderColumnOption = None,
    columns: ReaderColumnOption = None,
    feature_column: ReaderColumnOption = None,
    value_column: ReaderColumnOption = None,
    sheet: ReaderTextOption = None,
    graph: Annotated[bool, Option("--graph", help=_READER_HELP)] = False,
    undirected: Annotated[bool, Option("--undirected", help=_READER_HELP)] = False,
    prototypes: Annotated[bool, Option("--prototypes", help=_READER_HELP)] = False,
    glosses: Annotated[bool, Option("--glosses", help=_READER_HELP)] = False,
    encoder: ReaderTextOption = None,
    prompt: ReaderTextOption = None,
    revision: ReaderTextOption = None,
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare the edges, words and communities of two versions, or of two files.

    To measure the effect of a modality, compare with a run that was trained without it.
    """
    validate_number("--min-overlap", min_overlap, 0, 1)
    validate_number("--min-shared-overlap", min_shared_overlap, 0, 1)
    validate_number("--max-change", max_change, 0, 1)
    reader_options = {
        "aliases": aliases,
        "keep_first": keep_first,
        "average": average,
        "sum": sum_rows,
        "row_words": row_words,
        "word_column": word_column,
        "columns": columns,
        "feature_column": feature_column,
        "value_column": value_column,
        "sheet": sheet,
        "graph": graph,
        "undirected": undirected,
        "prototypes": prototypes,
        "glosses": glosses,
        "encoder": encoder,
        "prompt": prompt,
        "revision": revision,
    }
    options: dict[str, Any] = {
        "word": word,
        "words": words,
        "device": device,
        "csv": csv,
        "html": html,
        "force": force,
        "encoding": encoding,
    }
    if files:
        _reject_options(
            {"min_count": min_count, "noise": noise, "corpus": corpus},
            "does not apply to --files: it needs versions that were trained in a workspace.",
        )
        shared_options = _select_specified(reader_options | {"encoding": encoding})
        diff = diff_embeddings(
            build_source(before, shared_options, before_option or (), "--before-option"),
            build_source(after, shared_options, after_option or (), "--after-option"),
            progress=sys.stderr.isatty(),
            **options,
        )
    else:
        _reject_options(
            reader_options | {"before_option": before_option, "after_option": after_option},
            "applies only with --files.",
        )
        options["corpus"] = _parse_corpus_entries(corpus or [])
        try:
            diff = open_workspace(context, workspace_directory).diff(
                before, after, min_count=min_count, noise=noise or (), **options
            )
        except (InputError, NotFoundError) as error:
            if not (Path(before).is_file() and Path(after).is_file()):
                raise
            raise type(error)(f"{error} To compare two files, pass --files.") from None
    print_result(diff, as_json, partial(format_diff, max_words=limit))
    if failures := list(iter_failed_gates(diff, min_overlap, min_shared_overlap, max_change)):
        for failure in failures:
            print_notice(failure)
        raise typer.Exit(CHECK_FAILED_EXIT_CODE)


def iter_failed_gates(
    diff: Diff, min_overlap: float, min_shared_overlap: float, max_change: float
) -> Iterator[str]:
    """Yield a message for each of the three limits that `diff` violates."""
    if diff.overlap < min_overlap:
        yield f"The overlap is {diff.overlap:.6g}, below --min-overlap {min_overlap:g}."
    if diff.shared_overlap < min_shared_overlap:
        yield (
            f"The overlap among the shared words is {diff.shared_overlap:.6g}, below "
            f"--min-shared-overlap {min_shared_overlap:g}."
        )
    elif min_shared_overlap and _is_remainder_too_small(diff):
        yield (
            f"{len(diff.words_removed):,} words were removed, and the {len(diff.words)} shared "
            f"words are too few to check --min-shared-overlap {min_shared_overlap:g}."
        )
    if max_change < 1 and diff.words.empty:
        yield f"The versions share no word, so --max-change {max_change:g} cannot be checked."
    elif len(exceeding := diff.words[diff.words["change"] > max_change]):
        word, change = exceeding.iloc[0][["word", "change"]]
        yield (
            f"The change of {word!r} is {change:.6g}, above --max-change {max_change:g}. Words "
            f"above it: {len(exceeding):,}."
        )


def _is_remainder_too_small(diff: Diff) -> bool:
    """Test whether most words were removed, and the rest are neighbours whatever their vectors."""
    shared_words = set(diff.words["word"])
    return len(diff.words_removed) > len(shared_words) and all(
        {word, *kept} == shared_words for word, kept in diff.words[["word", "kept"]].to_numpy()
    )


def _select_specified(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `options` that the command line has."""
    return {
        name: value for name, value in options.items() if value is not None and value is not False
    }


def _reject_options(options: Mapping[str, Any], reason: str) -> None:
    for name in _select_specified(options):
        raise InputError(f"--{name.replace('_', '-')} {reason}")


def _parse_corpus_entries(entries: list[str]) -> dict[str, list[Path]]:
    paths_by_run: dict[str, list[Path]] = {}
    for entry in entries:
        run_name, _, path = entry.partition("=")
        if not (run_name and path):
            raise InputError(f"--corpus must have the form RUN=FILE, not {entry!r}.")
        paths_by_run.setdefault(run_name, []).append(Path(path))
    return paths_by_run
