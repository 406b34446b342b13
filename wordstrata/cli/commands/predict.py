"""The `predict` command."""

from typing import Annotated

import typer
from typer import Argument, Option

from wordstrata.cli.options import EncodingOption, ForceOption, JsonOption, WorkspaceOption
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace
lazy from wordstrata.cli.formatters.predict import format_prediction, select_json_fields

app = typer.Typer()


@app.command("predict")
def predict_features(
    context: typer.Context,
    modality: Annotated[
        str, Argument(help="Ingested modality to predict, or a numeric attribute of the words.")
    ],
    file: Annotated[str, Argument(help="Output file, ending in .csv.")],
    from_: Annotated[
        str,
        Option(
            "--from",
            metavar="REF",
            help="Predictors: a run, for its other inputs, or an input such as input/text.",
        ),
    ],
    words: Annotated[
        str | None,
        Option(
            metavar="all|FILE",
            help="Words to predict, unless rated: those of any predictor, or those in FILE. "
            "Default: those of REF.",
        ),
    ] = None,
    vectors: Annotated[
        bool, Option("--vectors", help="Predict from the vectors of REF instead of its inputs.")
    ] = False,
    uncertainty: Annotated[
        str | None, Option(metavar="FILE", help="Write each prediction's standard error as CSV.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seed of the cross-validation folds.")] = 0,
    force: ForceOption = False,
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Predict a modality's features for the words that lack them, with cross-validated scores."""
    prediction = open_workspace(context, workspace_directory).predict(
        modality,
        file,
        from_=from_,
        words=words,
        vectors=vectors,
        uncertainty=uncertainty,
        seed=seed,
        force=force,
        encoding=encoding,
    )
    print_result(select_json_fields(prediction), as_json, lambda _: format_prediction(prediction))
