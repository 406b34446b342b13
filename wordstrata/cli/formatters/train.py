"""Format the report of `train` and `resume`."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from wordstrata.cli.formatters.layout import (
    format_edit_list,
    format_mapping_items,
    format_records,
    format_titled_list,
    format_version_count,
    format_word_matches,
    join_truncated,
)
lazy from wordstrata.results.training import Run

_MAX_CORPUS_FILES = 3


def format_run(run: Run) -> Iterator[str]:
    """Yield a summary of `run`, followed by its edits, imputed words and corpus statistics."""
    yield _format_summary(run)
    if run.update:
        yield from _format_update(run.update)
    if run.tag:
        yield f"Tag: {run.tag}."
    if run.edits:
        yield f"Edits satisfied: {run.edits - len(run.unmet):,} of {run.edits:,}."
    yield from format_edit_list("Unsatisfied edits", run.unmet)
    for modality in run.inputs:
        yield from format_titled_list(f"Inferred in {modality}", run.inferred.get(modality, []))
        yield from format_titled_list(
            f"Matched in {modality}", format_mapping_items(run.borrowed.get(modality, {}))
        )
    if run.labelled:
        yield f"Words with training labels, excluded from category scores: {run.labelled:,}."
    if run.corpus:
        yield from _format_corpus_statistics(run, run.corpus)
    else:
        yield from format_word_matches(run.matches, run.missing)


def _format_summary(run: Run) -> str:
    sources = [
        f"{ref} (shuffled)" if modality in run.shuffled else ref
        for modality, ref in run.inputs.items()
    ]
    if run.corpus:
        file_names = [PurePath(path).name for path in run.corpus["files"]]
        sources.insert(0, join_truncated(file_names, _MAX_CORPUS_FILES) or "text from Python")
    if not run.versions:
        return (
            f"Nothing to train: {run.start} is up to date, with {run.words:,} words. {run.name} "
            "now refers to it."
        )
    verb = "Trained" if run.changed else "Already trained"
    start = f" from {run.start}" if run.start else ""
    return (
        f"{verb} {run.name}{start} on {', '.join(sources)}: {run.words:,} words, "
        f"{format_version_count(len(run.versions))}, ending at {run.ref}."
    )


def _format_update(update: Mapping[str, Any]) -> Iterator[str]:
    for key in ("added", "changed", "removed"):
        yield from format_titled_list(key.capitalize(), update[key])
    if update["retrained"]:
        yield (
            "Most words differ, so all were trained anew. Their vectors are not comparable with "
            "the earlier ones."
        )


def _format_corpus_statistics(run: Run, corpus: Mapping[str, Any]) -> Iterator[str]:
    yield (
        f"Tokens: {corpus['tokens']:,}. Words with a count of at least {corpus['min_count']:,}: "
        f"{corpus['words']:,}."
    )
    is_grounded = bool(run.inputs)
    if is_grounded:
        held_out = f", and {corpus['held_out']:,} more held out" if corpus["held_out"] else ""
        yield f"Words with images: {corpus['pictured']:,}{held_out}."
    yield from format_titled_list("Words with images that are rare or absent", run.missing)
    loss_columns = ["loss", "visual_loss"] if is_grounded else ["loss"]
    epochs = [{**epoch, "words/s": round(epoch["words_per_second"])} for epoch in run.epochs]
    yield from format_records(epochs, "ref", *loss_columns, "words/s")
