"""The reports of `ingest` and `annotate`."""

from dataclasses import replace

import pytest

from wordstrata import Annotated, Ingested
from wordstrata.cli.formatters.ingest import MAX_REPORT_ITEMS, format_annotation, format_ingestion

TEXT_SUMMARY = {"words": 2, "overlap": 2, "unmatched": [], "matches": {}, "alias_candidates": {}}
INGESTED = Ingested(
    modality="text",
    ref="input/text@0",
    changed=True,
    created=True,
    head="input/text@0",
    previous=None,
    dry_run=False,
    words=2,
    dimensions=3,
    edges=2,
    attributes={},
    attributes_kept={},
    join={"words": 2, "shared": 2, "modalities": {"text": TEXT_SUMMARY}},
)


def format_changed_result(**changes):
    return list(format_ingestion(replace(INGESTED, **changes)))


def test_format_ingestion_without_details_is_one_line():
    assert format_changed_result() == ["Stored input/text@0: 2 words, 3 dimensions."]


def test_format_ingestion_lists_roles_with_first_row_and_missing_cells():
    lines = format_changed_result(
        roles={"word": "column 1 (cue)", "features": "columns 2 (a) to 3 (b)"},
        first_row={"word": "owl", "features": [0.5, None]},
        missing_cells=1,
    )
    assert lines[1:] == [
        "Read as:",
        "  word: column 1 (cue); first row: 'owl'",
        "  features: columns 2 (a) to 3 (b); first row: 0.5, missing",
        "Missing cells: 1",
    ]


def test_format_ingestion_from_model_names_revision_and_prompt():
    [line] = format_changed_result(model="e5", revision="main", prompt="query: ", dry_run=True)
    assert line.startswith("Would store input/text@0")
    assert line.endswith(", from e5 at revision main, with the prompt 'query: '.")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"changed": False, "head": "input/text@1"}, "input/text still points to input/text@1."),
        ({}, "Moved input/text from input/text@1 to input/text@0."),
        ({"dry_run": True}, "Would move input/text from input/text@1 to input/text@0."),
    ],
)
def test_format_ingestion_of_stored_content_describes_head(changes, expected):
    summary, head = format_changed_result(created=False, previous="input/text@1", **changes)
    assert summary.startswith("Already stored as input/text@0")
    assert head.startswith(expected)


@pytest.mark.parametrize("dry_run", [False, True])
def test_format_ingestion_truncates_lists_except_in_dry_run(dry_run):
    words = [f"w{index}" for index in range(MAX_REPORT_ITEMS + 1)]
    _, line = format_changed_result(zero_vectors=words, dry_run=dry_run)
    assert line.endswith(words[-1] if dry_run else "and 1 more")


@pytest.mark.parametrize("dry_run", [False, True])
def test_format_ingestion_lists_unambiguous_senses_only_in_dry_run(dry_run):
    alternative = {"synset": "n2", "gloss": "a club"}
    senses = [
        {"word": "bat", "synset": "n1", "gloss": "a mammal", "alternatives": [alternative]},
        {"word": "owl", "synset": "n3", "gloss": "a bird", "alternatives": []},
    ]
    lines = format_changed_result(senses=senses, dry_run=dry_run)
    assert lines[2:4] == ["  bat: n1, a mammal", "      or n2, a club"]
    assert lines[4:] == (["  owl: n3, a bird"] if dry_run else [])


def test_format_ingestion_groups_skipped_items_by_reason():
    skipped = [{"item": item, "reason": "it is empty"} for item in ("a.jpg", "b.jpg")]
    assert format_changed_result(skipped=skipped)[1:] == [
        "Skipped, as it is empty (2): a.jpg, b.jpg"
    ]


def test_format_ingestion_with_other_modality_lists_unmatched_words_of_smaller():
    visual_summary = {"words": 9, "overlap": 1, "unmatched": ["emu"], "matches": {"owl": "Owl"}}
    visual_summary["alias_candidates"] = {"bat1": ["bat"]}
    modalities = {"text": TEXT_SUMMARY, "visual": visual_summary}
    assert format_changed_result(join={"words": 10, "shared": 1, "modalities": modalities})[1:] == [
        "Joined: 10 words, of which 1 have every modality.",
        "modality  words  shared with text",
        "text          2                 2",
        "visual        9                 1",
        "Matched in visual (1): owl -> Owl",
        "In text, but not in visual (1): emu",
        "Possibly the same words in visual; to join them, use --aliases (1): bat1 -> bat",
    ]


def test_format_annotation_lists_attributes_and_unmatched_words():
    result = Annotated(
        changed=False,
        dry_run=False,
        words=2,
        attributes={"kind": 2},
        attributes_kept={},
        matches={},
        unmatched=["yak"],
        ignored=[],
        skipped=[],
        aliases={"bat1": "bat"},
        unused_aliases=[],
    )
    assert list(format_annotation(result)) == [
        "Already stored the attributes of 2 words.",
        "Aliases applied (1): bat1 -> bat",
        "Attributes (1): kind (2 words)",
        "Not yet in any modality (1): yak",
    ]
