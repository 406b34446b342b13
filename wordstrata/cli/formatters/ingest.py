"""Format the reports of `ingest` and `annotate`. A dry run's lists are not truncated."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from wordstrata.cli.formatters.layout import (
    format_mapping_items,
    format_table,
    format_titled_list,
    format_word_matches,
)
from wordstrata.core.constants import INPUT_RUN
lazy from wordstrata.core.ingest_report import MAX_REPORTED_VALUES, RoleReport
lazy from wordstrata.results.ingestion import Annotated, Ingested

MAX_REPORT_ITEMS = 25


def format_ingestion(result: Ingested) -> Iterator[str]:
    """Yield the version that `result` stored, the rows that it changed or skipped, and its join."""
    max_items = _get_max_items(result)
    format_list = partial(format_titled_list, max_items=max_items)
    yield from _format_stored_version(result)
    yield from format_list("Added", result.added)
    yield from format_list("Updated", result.updated)
    yield from format_list("Removed", result.removed)
    yield from format_roles(result)
    if result.pictures:
        yield (
            f"Images: {result.pictures['used']:,}, of which {result.pictures['encoded']:,} were "
            "not in the cache."
        )
    items = "Edges" if "target" in result.roles else "Words"
    for title, count in (
        ("Stored vectors kept, as they differ only by rounding", result.rounded),
        ("Duplicate rows dropped", result.repeats),
        (f"{items} averaged over several rows", result.averaged),
        (f"{items} summed over several rows", result.summed),
        ("Excluded by --words or --limit", result.passed_over),
        ("Self-loops dropped", result.self_loops),
        ("Edges of weight 0 dropped", result.zero_weights),
        ("Words without an edge", result.isolated),
    ):
        if count:
            yield f"{title}: {count:,}"
    yield from format_list("Zero vectors, treated as missing", result.zero_vectors)
    yield from format_list("Ignored, as not features", result.ignored)
    yield from format_list(
        "Similar spellings, stored as separate words",
        [" / ".join(spellings) for spellings in result.lookalikes],
    )
    yield from _format_table_details(result, max_items)
    yield from format_word_matches(result.matches, result.missing, max_items)
    yield from format_list("Encoded without a gloss", result.unglossed)
    yield from _format_senses(result.senses, max_items, show_unambiguous=result.dry_run)
    if len(result.join["modalities"]) > 1:
        yield from _format_join(result.modality, result.join, max_items)


def format_annotation(result: Annotated) -> Iterator[str]:
    """Yield the attributes that `result` stored, and the words that it skipped or respelt."""
    max_items = _get_max_items(result)
    verb = _get_store_verb(result) if result.changed else "Already stored"
    yield f"{verb} the attributes of {result.words:,} words."
    yield from format_roles(result)
    yield from format_titled_list("Ignored", result.ignored, max_items)
    yield from _format_table_details(result, max_items)
    yield from format_titled_list(
        "Stored words matched to another spelling", format_mapping_items(result.matches), max_items
    )
    yield from format_titled_list("Not yet in any modality", result.unmatched)


def format_roles(report: RoleReport) -> Iterator[str]:
    """Yield each role in `report` with its columns and first value, and any missing cells."""
    if report.roles:
        yield "Read as:"
    for role, columns in report.roles.items():
        yield f"  {role}: {columns}; first row: {_format_first_value(report.first_row.get(role))}"
    if report.missing_cells:
        yield f"Missing cells: {report.missing_cells:,}"


def _format_first_value(value: Any) -> str:
    if isinstance(value, list):
        suffix = " ..." if len(value) == MAX_REPORTED_VALUES else ""
        return ", ".join(map(_format_first_value, value)) + suffix
    if isinstance(value, float):
        return f"{value:g}"
    return "missing" if value is None else f"{value!r:.60}"


def _get_max_items(result: Ingested | Annotated) -> int:
    return sys.maxsize if result.dry_run else MAX_REPORT_ITEMS


def _get_store_verb(result: Ingested | Annotated) -> str:
    return "Would store" if result.dry_run else "Stored"


def _format_stored_version(result: Ingested) -> Iterator[str]:
    verb = _get_store_verb(result) if result.created else "Already stored as"
    model = f", from {result.model}" if result.model else ""
    revision = f" at revision {result.revision}" if result.revision else ""
    prompt = f", with the prompt {result.prompt!r}" if result.prompt else ""
    edges = f"{result.edges:,} edges, " if "target" in result.roles else ""
    yield (
        f"{verb} {result.ref}: {result.words:,} words, {edges}{result.dimensions:,} dimensions"
        f"{model}{revision}{prompt}."
    )
    head_name = f"{INPUT_RUN}/{result.modality}"
    if result.changed and not result.created:
        verb = "Would move" if result.dry_run else "Moved"
        yield (
            f"{verb} {head_name} from {result.previous} to {result.ref}. {result.previous} "
            "remains stored."
        )
    elif result.head != result.ref:
        yield f"{head_name} still points to {result.head}."
    if not (result.edges or result.dry_run):
        yield "It has no stored edges, so its neighbours are computed from the vectors."


def _format_table_details(result: Ingested | Annotated, max_items: int) -> Iterator[str]:
    """Yield the skipped items, aliases and attributes, which both commands report."""
    format_list = partial(format_titled_list, max_items=max_items)
    skipped_by_reason: dict[str, list[str]] = {}
    for skipped in result.skipped:
        skipped_by_reason.setdefault(skipped["reason"], []).append(skipped["item"])
    for reason, items in skipped_by_reason.items():
        yield from format_list(f"Skipped, as {reason}", items)
    yield from format_list("Aliases applied", format_mapping_items(result.aliases))
    yield from format_list("Unused aliases", result.unused_aliases)
    yield from format_list(
        "Attributes", [f"{name} ({count:,} words)" for name, count in result.attributes.items()]
    )
    for name, words in result.attributes_kept.items():
        title = f"Stored {name} kept; to overwrite it, use --attributes and --replace"
        yield from format_list(title, words)


def _format_senses(
    senses: Sequence[Mapping[str, Any]], max_items: int, *, show_unambiguous: bool
) -> Iterator[str]:
    listed_senses = [sense for sense in senses if show_unambiguous or sense["alternatives"]]
    if listed_senses:
        yield "Senses. To select another, tag the word, as in bat_(animal), or add a synset column:"
    for sense in listed_senses[:max_items]:
        yield f"  {sense['word']}: {sense['synset']}, {sense['gloss']:.90}"
        for alternative in sense["alternatives"]:
            yield f"      or {alternative['synset']}, {alternative['gloss']:.80}"
    if (omitted_count := len(listed_senses) - max_items) > 0:
        yield f"  and {omitted_count:,} more words with alternatives. --dry-run lists all of them."


def _format_join(modality: str, join: Mapping[str, Any], max_items: int) -> Iterator[str]:
    summaries = join["modalities"]
    yield f"Joined: {join['words']:,} words, of which {join['shared']:,} have every modality."
    rows = [(name, summary["words"], summary["overlap"]) for name, summary in summaries.items()]
    yield from format_table(("modality", "words", f"shared with {modality}"), rows)
    for name, summary in summaries.items():
        is_smaller = summaries[modality]["words"] <= summary["words"]
        smaller, larger = (modality, name) if is_smaller else (name, modality)
        yield from format_titled_list(
            f"Matched in {name}", format_mapping_items(summary["matches"]), max_items
        )
        yield from format_titled_list(
            f"In {smaller}, but not in {larger}", summary["unmatched"], max_items
        )
        yield from format_titled_list(
            f"Possibly the same words in {name}; to join them, use --aliases",
            [
                f"{word} -> {' or '.join(spellings)}"
                for word, spellings in summary["alias_candidates"].items()
            ],
            max_items,
        )
