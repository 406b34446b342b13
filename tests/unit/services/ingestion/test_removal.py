"""Matching a list of words to remove."""

import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.word_list import read_word_list
from wordstrata.services.ingestion.removal import match_removed_words

WORDS = ["Mars", "bat_(animal)", "bat_(baseball)", "café", "crane", "crane_(bird)", "mars"]


@pytest.mark.parametrize(
    ("listed_word", "expected_words"),
    [
        ("Mars", ["Mars"]),
        ("CAFE\u0301", ["café"]),
        ("bat", ["bat_(animal)", "bat_(baseball)"]),
        ("bat (animal)", ["bat_(animal)"]),
        ("crane", ["crane"]),
        ("crane_(bird)", ["crane_(bird)"]),
        ("crane_(machine)", []),
        ("gnu", []),
    ],
)
def test_match_removed_words_follows_spelling_rules_and_is_idempotent(listed_word, expected_words):
    word_list = read_word_list([listed_word])
    words, report = match_removed_words(word_list, WORDS, (), ())
    assert (words, bool(report.missing)) == (expected_words, not expected_words)
    replayed_words, report = match_removed_words(word_list, set(WORDS) - set(words), words, ())
    assert (replayed_words, report.matches, len(report.missing)) == (words, {}, 1)


@pytest.mark.parametrize(
    ("listed_word", "message"),
    [("MARS", "any of 'Mars', 'mars'"), ("Owl", "'owl', which `source`")],
)
def test_match_removed_words_with_ambiguous_word_raises(listed_word, message):
    with pytest.raises(InputError, match=message):
        match_removed_words(read_word_list([listed_word]), WORDS, (), ["owl"])
