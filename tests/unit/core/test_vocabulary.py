"""The rules by which a spelling matches a vocabulary's entry."""

import pytest

from wordstrata import NotFoundError
from wordstrata.core.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Mars", "mars"),
        ("B", "B"),
        ("b", "b"),
        ("us", None),
        ("ice cream", "ice_cream"),
        ("mars_(planet)", "mars"),
        ("bat", None),
    ],
)
def test_find_index_prefers_exact_spelling_then_unambiguous_match(word, expected):
    words = ["B", "US", "Us", "b", "bat_(animal)", "ice_cream", "mars"]
    index = Vocabulary(words).find_index(word)
    assert (None if index is None else words[index]) == expected


def test_select_words_with_untagged_word_selects_every_sense():
    selection = Vocabulary(["bat_(animal)", "bat_(baseball)", "owl"]).select_words(["bat", "emu"])
    assert (selection.indices, selection.missing) == ([0, 1], ["emu"])


@pytest.mark.parametrize(("word", "suggestion"), [("bat", r"bat_\(animal\)"), ("hawks", "hawk")])
def test_resolve_word_with_unknown_word_suggests_similar_word(word, suggestion):
    with pytest.raises(NotFoundError, match=f"base has no word '{word}'.*'{suggestion}'"):
        Vocabulary(["bat_(animal)", "hawk"]).resolve_word(word, "base")
