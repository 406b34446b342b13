"""The report of how a modality joins the others."""

import pytest

from wordstrata.services.ingestion.join_report import build_join_report

TAGGED_SENSES = ["bat_(animal)", "bat_(baseball)"]


@pytest.mark.parametrize(
    ("words", "other_words", "expected_candidates"),
    [
        (["bat1", "bat2"], TAGGED_SENSES, {"bat1": TAGGED_SENSES, "bat2": TAGGED_SENSES}),
        (["bat1", "bat2", "owl"], ["Bat", "owl"], {"bat1": ["Bat"], "bat2": ["Bat"]}),
        (["bat_(animal)"], ["bat1", "bat2"], {"bat_(animal)": ["bat1", "bat2"]}),
        (
            ["bat.n.01", "ice_cream_2"],
            ["bat", "ice cream"],
            {"bat.n.01": ["bat"], "ice_cream_2": ["ice cream"]},
        ),
        (["mp3", "b52"], ["b", "mp", "mp3"], {}),
        (["win"], ["win", "win7"], {}),
    ],
)
def test_build_join_report_lists_numbered_senses_as_alias_candidates(
    words, other_words, expected_candidates
):
    entries = build_join_report("visual", words, {"text": other_words})["modalities"]
    assert entries["text"]["alias_candidates"] == expected_candidates
    assert entries["visual"]["alias_candidates"] == {}
