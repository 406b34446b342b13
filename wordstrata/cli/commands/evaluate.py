"""The `evaluate` and `tune` commands."""

from itertools import pairwise
from typing import Annotated, Any, override

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from wordstrata.cli.options import (
    DeviceOption,
    EncodingOption,
    ForceOption,
    JsonOption,
    ModalitiesOption,
    VocabularyOption,
    WorkspaceOption,
)
from wordstrata.cli.output import print_notice, print_result
from wordstrata.cli.session import open_workspace
from wordstrata.core.constants import DEFAULT_RESAMPLE_COUNT
lazy from wordstrata.cli.formatters.evaluate import format_scores, format_tuning

app = typer.Typer()

RatingsOption = Annotated[
    list[str] | None,
    Option(
        metavar="FILE|NAME",
        help="Rated word pairs: a file, semsim, men, men-lemma or simlex. Repeatable.",
    ),
]
WordColumnsOption = Annotated[
    str | None,
    Option(
        metavar="A[,B]", help="Word columns: two for ratings, one for categories or concreteness."
    ),
]
RatingColumnOption = Annotated[
    str | None, Option(metavar="A[,B...]", help="Columns of ratings, or of concreteness.")
]
SheetOption = Annotated[str | None, Option(metavar="NAME", help="Sheet of an Excel workbook.")]
RdmOption = Annotated[
    list[str] | None,
    Option(
        metavar="FILE|REF",
        help="Dissimilarity matrix, embedding or version, or subjects' matrices: one file, or a "
        "quoted pattern such as 'sub-*.csv'. Repeatable.",
    ),
]
RdmWordsOption = Annotated[
    str | None, Option(metavar="FILE", help="Words of an unlabelled matrix, in row order.")
]
MatrixOption = Annotated[
    str | None,
    Option(metavar="NAME", help="Variable that holds the matrix in a .mat or .npz file."),
]


class _EvaluateCommand(TyperCommand):
    """Gives `--within-categories` an empty value if it is last, or precedes another option."""

    @override
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        arguments = [
            f"{argument}="
            if argument == "--within-categories" and following[:1] == "-"
            else argument
            for argument, following in pairwise([*args, "--"])
        ]
        return super().parse_args(ctx, arguments)


@app.command("evaluate", cls=_EvaluateCommand)
def evaluate_versions(
    context: typer.Context,
    refs: Annotated[
        list[str],
        Argument(metavar="REF...", help="Versions to score. Each is compared with the first."),
    ],
    ratings: RatingsOption = None,
    categories: Annotated[
        list[str] | None,
        Option(metavar="FILE|NAME", help="Word categories: a file, mcrae or ap. Repeatable."),
    ] = None,
    rdm: RdmOption = None,
    rdm_words: RdmWordsOption = None,
    concreteness: Annotated[
        list[str] | None,
        Option(metavar="FILE|NAME", help="Concreteness ratings: a file or usf. Repeatable."),
    ] = None,
    word_columns: WordColumnsOption = None,
    rating_column: RatingColumnOption = None,
    category_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Column of categories.")
    ] = None,
    matrix: MatrixOption = None,
    sheet: SheetOption = None,
    zero_shot: Annotated[
        str | None,
        Option(metavar="MODALITY", help="Score labelling and retrieval of its held-out images."),
    ] = None,
    within: Annotated[
        str | None, Option(metavar="MODALITY", help="Score only the words of this modality.")
    ] = None,
    within_categories: Annotated[
        str | None,
        Option(
            metavar="[FILE|NAME]",
            help="Also score the pairs within a category. Without a value, use --categories.",
        ),
    ] = None,
    partition: Annotated[
        bool,
        Option(
            "--partition",
            help="Report the unique and shared variance of the versions, or of one run's inputs.",
        ),
    ] = False,
    history: Annotated[
        bool, Option("--history", help="Also score the earlier iterations of each graph.")
    ] = False,
    resamples: Annotated[
        int, Option(help="Number of subsamples or permutations. 0 disables intervals and tests.")
    ] = DEFAULT_RESAMPLE_COUNT,
    no_store: Annotated[bool, Option("--no-store", help="Do not store the scores.")] = False,
    csv: Annotated[str | None, Option(metavar="FILE", help="Write every row as CSV.")] = None,
    latex: Annotated[str | None, Option(metavar="FILE", help="Write a LaTeX table.")] = None,
    force: ForceOption = False,
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score versions on benchmarks, and store the scores."""
    store = not no_store
    scores = open_workspace(context, workspace_directory, for_write=store).evaluate(
        *refs,
        ratings=ratings or (),
        categories=categories or (),
        rdm=rdm or (),
        rdm_words=rdm_words,
        concreteness=concreteness or (),
        word_columns=word_columns,
        rating_column=rating_column,
        category_column=category_column,
        matrix=matrix,
        sheet=sheet,
        zero_shot=zero_shot,
        within=within,
        within_categories=True if within_categories == "" else within_categories,
        partition=partition,
        history=history,
        resamples=resamples,
        store=store,
        csv=csv,
        latex=latex,
        force=force,
        encoding=encoding,
    )
    if store and not scores["stored"].all():
        print_notice("The server rejects writes, so the scores were not stored.")
    written_paths = [path for path in (csv, latex) if path is not None]
    print_result(scores, as_json, lambda result: format_scores(result, written_paths))


@app.command("tune")
def tune_settings(
    context: typer.Context,
    ratings: RatingsOption = None,
    rdm: RdmOption = None,
    rdm_words: RdmWordsOption = None,
    name: Annotated[
        str | None, Option(metavar="RUN", help="Train a run of this name with the best settings.")
    ] = None,
    modalities: ModalitiesOption = None,
    words: VocabularyOption = None,
    word_columns: WordColumnsOption = None,
    rating_column: RatingColumnOption = None,
    matrix: MatrixOption = None,
    sheet: SheetOption = None,
    trials: Annotated[int, Option(help="Number of trials. The first uses the defaults.")] = 40,
    hold_out: Annotated[
        float,
        Option(metavar="FRACTION", help="Fraction of the rated words held out for the report."),
    ] = 0.5,
    seed: Annotated[int, Option(help="Random seed of the split, the search and training.")] = 0,
    device: DeviceOption = "auto",
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Tune the settings of HM-SGE on rated word pairs or dissimilarity matrices.

    The best settings are then scored on held-out words.
    """
    result = open_workspace(context, workspace_directory, for_write=name is not None).tune(
        ratings or (),
        rdm=rdm or (),
        rdm_words=rdm_words,
        matrix=matrix,
        name=name,
        modalities=modalities,
        words=words,
        word_columns=word_columns,
        rating_column=rating_column,
        sheet=sheet,
        trials=trials,
        hold_out=hold_out,
        seed=seed,
        device=device,
        encoding=encoding,
    )
    print_result(result, as_json, format_tuning)
