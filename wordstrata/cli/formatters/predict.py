"""Format the report of `predict`."""

from collections.abc import Iterator
from typing import Any

from wordstrata.cli.formatters.layout import format_records, format_titled_list, format_word_matches
lazy from wordstrata.results.prediction import Prediction

_FILE_FIELDS = ("predictions", "uncertainty")
_MAX_LISTED_FEATURES = 10


def select_json_fields(prediction: Prediction) -> dict[str, Any]:
    """Return the fields of `prediction`, except the two tables that are written to files."""
    return {name: value for name, value in vars(prediction).items() if name not in _FILE_FIELDS}


def format_prediction(prediction: Prediction) -> Iterator[str]:
    """Yield a summary of `prediction`, its scores by model and by feature, and its files."""
    feature_count = len(prediction.scores)
    yield (
        f"Predicted {prediction.modality} from {', '.join(prediction.predictors)}. Words: "
        f"{prediction.words:,}. Features: {feature_count:,}. Rated words: {prediction.rated:,}."
    )
    for ref, reason in prediction.excluded.items():
        yield f"Not a predictor: {ref} {reason}."
    yield from format_word_matches(prediction.matches, [])
    yield from format_titled_list("Words without a predictor", prediction.missing)
    yield ""
    yield "Cross-validated scores over all features:"
    models = prediction.models.assign(predictors=prediction.models["predictors"].map(", ".join))
    yield from format_records(models.to_dict("records"), *models.columns)
    yield ""
    scores = prediction.scores
    if feature_count > _MAX_LISTED_FEATURES:
        half_count = _MAX_LISTED_FEATURES // 2
        yield f"The {half_count} best and the {half_count} worst features (--json has all):"
        scores = scores.sort_values("r2", ascending=False).dropna(subset="r2")
        scores = scores.drop(scores.index[half_count:-half_count])
    yield from format_records(scores.to_dict("records"), *scores.columns)
    yield ""
    if prediction.note:
        yield f"Note: {prediction.note}"
    for path in filter(None, (prediction.path, prediction.uncertainty_path)):
        yield f"Wrote {path}."
