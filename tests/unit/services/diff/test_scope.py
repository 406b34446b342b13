"""The selection of the words that a diff compares."""

import pytest

from wordstrata import InputError, NotFoundError
from wordstrata.services.diff.scope import VersionVocabulary, select_diff_scope

BEFORE = VersionVocabulary("a@0", ["bat", "cat", "emu"], {"bat": 9, "cat": 2, "emu": 9})
AFTER = VersionVocabulary("b@0", ["bat", "cat", "owl"], {"bat": 9, "cat": 9, "owl": 9})


def test_select_diff_scope_without_options_selects_all_words():
    scope = select_diff_scope(BEFORE, AFTER)
    assert (scope.shared_words, scope.query_indices.tolist()) == (["bat", "cat"], [0, 1])
    assert (scope.added_words, scope.removed_words) == (["owl"], ["emu"])
    assert (scope.has_word_list, scope.has_rare_words) == (False, False)


def test_select_diff_scope_with_word_list_keeps_all_shared_words_as_neighbours():
    scope = select_diff_scope(BEFORE, AFTER, words=["Cat", "owl", "yak"])
    assert (scope.shared_words, scope.query_indices.tolist()) == (["bat", "cat"], [1])
    assert (scope.added_words, scope.removed_words) == (["owl"], [])
    assert (scope.matches, scope.missing_words) == ({"Cat": ["cat"]}, ["yak"])


def test_select_diff_scope_with_word_and_word_list_selects_both():
    scope = select_diff_scope(BEFORE, AFTER, word="BAT", words=["cat"])
    assert scope.selected_words == {"bat", "cat"}


def test_select_diff_scope_with_min_count_excludes_words_rare_in_either_version():
    scope = select_diff_scope(BEFORE, AFTER, min_count=5)
    assert scope.shared_words == ["bat"]
    assert (scope.added_words, scope.removed_words) == (["owl"], ["emu"])
    assert scope.has_rare_words


@pytest.mark.parametrize(
    ("options", "error_class", "expected_message"),
    [
        ({"word": "emu"}, NotFoundError, "b@0 has no word 'emu'"),
        ({"word": "owl"}, NotFoundError, "'owl' is in b@0, but not in a@0"),
        ({"word": "cat", "min_count": 5}, NotFoundError, "'cat' is below `min_count`"),
        ({"words": ["owl", "emu"]}, NotFoundError, "No word of `words`"),
        ({"min_count": 0}, InputError, "must be an integer of at least 1"),
        ({"min_count": 10}, InputError, "No word has a count of at least 10"),
    ],
)
def test_select_diff_scope_with_invalid_options_raises(options, error_class, expected_message):
    with pytest.raises(error_class, match=expected_message):
        select_diff_scope(BEFORE, AFTER, **options)


def test_select_diff_scope_with_min_count_but_no_counts_raises():
    version = VersionVocabulary("a@0", ["bat", "cat"], {})
    with pytest.raises(InputError, match="has word counts"):
        select_diff_scope(version, version, min_count=2)
