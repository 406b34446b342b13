"""Format the reports of `evaluate` and `tune`."""

from collections.abc import Iterable, Iterator

lazy from pandas import DataFrame

from wordstrata.cli.formatters.ingest import format_roles
from wordstrata.cli.formatters.layout import (
    format_mapping_items,
    format_records,
    format_table,
    format_titled_list,
)
from wordstrata.ingest.benchmarks.records import BenchmarkReport
lazy from wordstrata.results.training import Tuned

_HEADING_BY_DIFFERENCE_COLUMN = {
    "difference": "difference",
    "difference_low": "low",
    "difference_high": "high",
    "difference_p": "p",
}


def format_scores(scores: DataFrame, written_paths: Iterable[str] = ()) -> Iterator[str]:
    """Yield the tables of `scores`, then their coverage and notes, and then `written_paths`."""
    is_component = scores["predictors"].notna()
    yield from _format_score_table(scores[~is_component], "ref", "benchmark", "metric")
    yield from _format_noise_ceilings(scores)
    comparisons = scores[scores["versus"].notna()]
    if len(comparisons):
        yield ""
        yield f"Compared with {comparisons['versus'].iloc[0]}:"
        yield from _format_differences(comparisons, "ref", "benchmark", "metric")
        yield from _format_comparison_notes(comparisons)
    if is_component.any():
        yield ""
        yield "Explained variance, as a fraction of that of the judgements' ranks:"
        yield from _format_score_table(scores[is_component], "benchmark", "metric")
    # Several metrics of one benchmark have the same coverage.
    yield from dict.fromkeys(_format_coverage(scores))
    yield from _format_notes(scores)
    yield from _format_reports(scores)
    yield from (f"Wrote {path}." for path in written_paths)


def format_tuning(result: Tuned) -> Iterator[str]:
    """Yield the best settings in `result`, and their scores on the held-out words."""
    trial_scores = result.trials["score"]
    yield (
        f"Ran {len(trial_scores):,} trials. On the tuning words, the best settings scored "
        f"{trial_scores.max():.4f} and the defaults {trial_scores[0]:.4f}."
    )
    yield from (f"  {name} = {value}" for name, value in result.changes.items())
    yield ""
    yield f"On the {len(result.held_out):,} held-out words:"
    yield from _format_differences(result.scores, "benchmark", "used", "score", "default")
    for score in result.scores.dropna(subset="noise_ceiling_low").to_dict("records"):
        yield (
            f"Noise ceiling of {score['benchmark']}: {score['noise_ceiling_low']:.4f} to "
            f"{score['noise_ceiling_high']:.4f}"
        )
    yield from _format_notes(result.scores)
    if result.run:
        yield (
            f"Trained {result.run.name}. Its scores on the full ratings are biased upward, as "
            "those include the tuning words."
        )
    else:
        yield "To train a run with these settings, add --name RUN."


def _format_score_table(scores: DataFrame, *key_columns: str) -> list[str]:
    optional_columns = ("low", "high", "p_value", "centred_score")
    statistics = [name for name in optional_columns if scores[name].notna().any()]
    columns = (*key_columns, "score", *statistics, "used", "total")
    return format_records(scores.to_dict("records"), *columns)


def _format_noise_ceilings(scores: DataFrame) -> Iterator[str]:
    ceilings = scores.dropna(subset="noise_ceiling_high")
    if len(ceilings):
        yield ""
        yield "Noise ceilings. On these benchmarks, a score is the mean over the subjects:"
        columns = ["benchmark", "metric", "subjects", "noise_ceiling_low", "noise_ceiling_high"]
        rows = ceilings[columns].drop_duplicates().astype(object).to_numpy().tolist()
        yield from format_table((*columns[:3], "low", "high"), rows)


def _format_comparison_notes(comparisons: DataFrame) -> Iterator[str]:
    if comparisons["difference_centred"].any():
        yield "Where an input's centred_score is above its score, the difference uses the former."
    if (comparisons["difference_p"] > comparisons["difference_p_uncorrected"]).any():
        yield "The p-values and intervals have Holm's correction for the number of versions."


def _format_notes(scores: DataFrame) -> Iterator[str]:
    """Yield the reason for each missing score or interval."""
    notes = scores[["benchmark", "note"]].dropna().drop_duplicates()
    yield from (f"{benchmark}: {note}" for benchmark, note in notes.to_numpy())


def _format_reports(scores: DataFrame) -> Iterator[str]:
    """Yield how each benchmark was read."""
    reports = scores.dropna(subset="report").drop_duplicates("benchmark")
    has_subjects = reports["subjects"].notna()
    for benchmark, report_fields, is_stack in zip(
        reports["benchmark"], reports["report"], has_subjects, strict=True
    ):
        report = BenchmarkReport(**report_fields)
        yield from ("", f"Benchmark {benchmark}", *format_roles(report), *report.notes)
        if report.averaged and not is_stack:
            yield f"Repeats averaged: {report.averaged:,}"


def _format_coverage(scores: DataFrame) -> Iterator[str]:
    for score in scores.to_dict("records"):
        ref, benchmark = score["ref"], score["benchmark"]
        # A partition of a run's inputs also lacks the words that the run inferred.
        is_of_inputs = score["predictors"] and ref not in score["predictors"]
        title = f"Not in every input of {ref}" if is_of_inputs else f"Not in {ref}"
        yield from format_titled_list(title, score["missing"])
        yield from format_titled_list(f"Matched in {ref}", format_mapping_items(score["matches"]))
        if score["repeats"]:
            yield f"Duplicates in {benchmark}, all counted: {score['repeats']:,}"
        if score["labelled"]:
            yield f"Words with training labels, excluded from {benchmark}: {score['labelled']:,}"
        if score["tuned"]:
            yield f"The score of {ref} is biased upward: `tune` chose its settings on {benchmark}."
    if scores["ref"].nunique() > 1 and (scores["used"] < scores["total"]).any():
        yield "Every version is scored on the items that all versions cover."


def _format_differences(scores: DataFrame, *columns: str) -> list[str]:
    # The object dtype keeps integer columns from being converted to floats.
    selection = scores[[*columns, *_HEADING_BY_DIFFERENCE_COLUMN]].astype(object)
    header = (*columns, *_HEADING_BY_DIFFERENCE_COLUMN.values())
    return format_table(header, selection.to_numpy().tolist())
