"""The formatting of tables and lists."""

import math

import pytest

from wordstrata.cli.formatters.layout import (
    format_table,
    format_titled_list,
    format_version_count,
    format_word_matches,
    join_truncated,
)


def test_format_table_aligns_numbers_right_and_wide_characters_by_width():
    assert format_table(("word", "n"), [("漢字", 5), ("a", 100), ("b", None)]) == [
        "word    n",
        "漢字    5",
        "a     100",
        "b",
    ]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0.123456, "0.1235"),
        (0.0000123456, "1.235e-05"),
        (math.nan, ""),
        (True, "true"),
        (["é", math.inf], '["é", null]'),
        ("\x1b", "\\x1b"),
    ],
)
def test_format_table_formats_cell_by_type(value, expected):
    assert format_table([""], [[value]])[1] == expected


def test_format_table_without_rows_says_so():
    assert format_table(("word",), []) == ["No rows."]


@pytest.mark.parametrize(("max_items", "expected"), [(3, "a, b, c"), (1, "a and 2 more")])
def test_join_truncated_counts_omitted_items(max_items, expected):
    assert join_truncated(["a", "b", "c"], max_items) == expected


def test_format_titled_list_without_items_yields_nothing():
    assert list(format_titled_list("Words", [])) == []


def test_format_word_matches_lists_respelt_and_missing_words():
    assert list(format_word_matches({"bat": ["bat_(animal)", "bat_(club)"]}, ["yak"])) == [
        "Listed words found under another spelling (1): bat -> bat_(animal) + bat_(club)",
        "Listed words not found (1): yak",
    ]


@pytest.mark.parametrize(
    ("count", "expected"), [(0, "0 versions"), (1, "1 version"), (1_000, "1,000 versions")]
)
def test_format_version_count_inflects_noun(count, expected):
    assert format_version_count(count) == expected
