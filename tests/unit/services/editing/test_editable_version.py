"""Validation of edits."""

import pytest

from support.samples import WORDS
from support.training import make_version
from wordstrata import InputError, NotFoundError, Workspace
from wordstrata.core.constants import EditKind
from wordstrata.services.editing.editable_version import resolve_spellings, validate_edits


def make_edits(kind, pair_count):
    return {("w00", word): kind for word in WORDS[1 : pair_count + 1]}


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ((), {}),
        (("owl",), {}),
        (("owl", "emu", "yak"), {}),
        (("owl", "emu"), {"pairs": []}),
        ((), {"pairs": [], "query": "RETURN 1"}),
    ],
)
def test_edge_link_without_exactly_one_pair_source_raises(tmp_path, words, arguments):
    with pytest.raises(InputError, match=r"exactly one.*`pairs`.*`query`"):
        Workspace(tmp_path / "absent").edge_link(*words, at="base", tag="edit", **arguments)


def test_resolve_spellings_returns_stored_spelling():
    spellings = resolve_spellings([("Owl", "ice cream")], ["ice_cream", "owl"], "base/joint@0")
    assert spellings == {"Owl": "owl", "ice cream": "ice_cream"}


def test_resolve_spellings_with_several_unknown_words_lists_them():
    with pytest.raises(NotFoundError, match="base/joint@0 lacks the words 'emu', 'yak'"):
        resolve_spellings([("emu", "owl"), ("owl", "yak")], ["owl"], "base/joint@0")


@pytest.mark.parametrize(("degree", "max_link_count"), [(0, 10), (3, 3), (10, 10), (20, 10)])
def test_validate_edits_limits_links_by_degree(degree, max_link_count):
    version = make_version("base", "joint", degree)
    validate_edits(make_edits(EditKind.LINK, max_link_count), version)
    validate_edits(make_edits(EditKind.CUT, max_link_count + 1), version)
    with pytest.raises(InputError, match=f"'w00' would have {max_link_count + 1} links"):
        validate_edits(make_edits(EditKind.LINK, max_link_count + 1), version)


def test_validate_edits_with_self_pair_raises():
    with pytest.raises(InputError, match="'owl' is paired with itself"):
        validate_edits({("owl", "owl"): EditKind.CUT}, make_version("base", "joint"))
