"""Format the result of `explain`."""

import json
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any, cast

from wordstrata.cli.formatters.layout import format_edit_list, format_table, format_titled_list
from wordstrata.results.explanation import (
    Explanation,
    FeatureContribution,
    ModalityExplanation,
    PairChanges,
    PairEdit,
)

_SIDES = ("before", "after")
_VALUE_KEYS = ("value_before", "value_after", "value2_before", "value2_after")


def format_explanation(explanation: Explanation) -> Iterator[str]:
    """Yield the pair's figures in each version, its named features, and any changes."""
    word, word2 = explanation.word, explanation.word2
    yield f"{word} and {word2} at {explanation.ref}"
    yield f"The rank is that of {word2} among the neighbours of {word}."
    yield ""
    yield from _format_figures(explanation)
    yield ""
    yield f"{word} is in community {explanation.community} [{explanation.label}]"
    yield f"{word2} is in community {explanation.community2} [{explanation.label2}]"
    yield from format_titled_list("Shared neighbours", explanation.shared_neighbours)
    yield from _format_edits("Edits of either word", explanation.edits)
    if explanation.note:
        yield explanation.note
    for name, modality in explanation.modalities.items():
        if modality["note"]:
            yield f"{name}: {modality['note']}"
    for modality in explanation.modalities.values():
        yield from _format_features(modality)
    if explanation.changes:
        yield from _format_changes(explanation.changes, word, word2)


def _format_figures(explanation: Explanation) -> list[str]:
    def build_row(title: str, figures: Mapping[str, Any]) -> list[Any]:
        keys = ("ref", "cosine", "rank", "reverse_rank", "words", "weight", "edit")
        return [title, *(figures[key] for key in keys), ", ".join(figures["inferred"])]

    rows = []
    for name, modality in explanation.modalities.items():
        rows.append(build_row(f"{name}, input", modality))
        if modality["learnt"]:
            rows.append(build_row(f"{name}, learnt", modality["learnt"]))
    if all(row[1] != explanation.ref for row in rows):
        rows.insert(0, build_row("joint", vars(explanation)))
    header = ("", "version", "cosine", "rank", "reverse", "words", "weight", "edit", "inferred")
    return format_table(header, rows)


def _format_features(modality: ModalityExplanation) -> Iterator[str]:
    def format_rows(features: list[FeatureContribution], key: str) -> list[str]:
        return format_table(
            ("feature", key, str(modality["word"]), str(modality["word2"])),
            map(itemgetter("feature", key, "value", "value2"), features),
        )

    name, other_contribution = modality["modality"], modality["other_contribution"]
    if other_contribution is None:
        return
    yield ""
    if modality["features"]:
        yield f"Shared features in {name}, with their contributions to the cosine:"
        yield from format_rows(modality["features"], "contribution")
        if other_contribution:
            yield f"The other features contribute {other_contribution:.4f}."
    else:
        yield f"The words share no feature in {name}."
    if modality["distinguishing_features"]:
        yield ""
        yield f"Distinguishing features in {name}, with their contributions to 1 - cosine:"
        yield from format_rows(modality["distinguishing_features"], "distance")


def _format_changes(changes: PairChanges, word: str, word2: str) -> Iterator[str]:
    def build_row(title: str, change: Mapping[str, Any], status: str = "") -> list[Any]:
        keys = ("ref", "cosine", "rank")
        return [title, *(change[f"{key}_{side}"] for key in keys for side in _SIDES), status]

    rows = [build_row("version", changes)]
    for name, modality in changes["modalities"].items():
        changed_words = " and ".join(modality["changed_words"])
        status = f"other vector for {changed_words}" if changed_words else modality["status"]
        rows.append(build_row(f"{name}, input", modality, status))
        if modality["learnt"]:
            rows.append(build_row(f"{name}, learnt", modality["learnt"]))
    yield ""
    yield f"Changes since {changes['ref_before']}:"
    header = ("", *_SIDES, "cosine before", "after", "rank before", "after", "")
    yield from format_table(header, rows)
    yield from _format_edits("Edits added", changes["edits_added"])
    yield from _format_edits("Edits removed", changes["edits_removed"])
    for name, modality in changes["modalities"].items():
        if modality["features"]:
            yield ""
            yield f"Features whose contributions changed in {name}:"
            yield from format_table(
                ("feature", "change", f"{word} before", "after", f"{word2} before", "after"),
                map(itemgetter("feature", "change", *_VALUE_KEYS), modality["features"]),
            )
    if changes["settings"]:
        yield ""
        yield from format_table(
            ("setting", *_SIDES),
            (
                [change["setting"], json.dumps(change["before"]), json.dumps(change["after"])]
                for change in changes["settings"]
            ),
        )
    if changes["note"]:
        yield changes["note"]


def _format_edits(title: str, edits: list[PairEdit]) -> Iterator[str]:
    return format_edit_list(title, cast("list[Mapping[str, str]]", edits))
