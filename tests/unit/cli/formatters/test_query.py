"""The reports of the query commands."""

from wordstrata.cli.formatters.query import (
    format_communities,
    format_history,
    format_log,
    format_neighbours,
    format_query_list,
)
from wordstrata.core.query_result import QueryResult


def test_format_log_marks_edits_merges_and_unfinished_runs():
    columns = ["ref", "words", "edges", "dimensions", "loss", "parents", "tags", "status", "method"]
    rows = [
        ["a@0", 2, 2, 8, 0.5, ["x@0", "y@0"], ["v1"], "complete", "hmsge"],
        ["b@0", 2, 2, 8, None, [], [], "complete", "edit"],
        ["c@0", 2, 2, 8, None, [], [], "running", "hmsge"],
    ]
    rows = [[*row, None] for row in rows]
    rows.append(["d@0", 2, 2, 8, None, ["a@0", "b@0"], [], "complete", "edit", "Join\nboth"])
    _, complete, edit, unfinished, merge = format_log(QueryResult([*columns, "message"], rows))
    assert merge.split()[-2:] == ["merge", "Join"]
    assert complete.endswith("0.5000  x@0, y@0  v1")
    assert edit.endswith(" edit")
    assert unfinished.endswith(" unfinished run")


def test_format_neighbours_names_word_and_version():
    columns, attrs = ["word", "rank", "cosine", "weight"], {"word": "owl", "ref": "a@0"}
    assert list(format_neighbours(QueryResult(columns, [["bat", 1, 0.5, None]], attrs))) == [
        "owl at a@0",
        "rank  word  cosine  weight",
        "   1  bat   0.5000",
    ]


def test_format_communities_truncates_words():
    communities = [{"community": 4, "size": 3, "words": ["bat", "emu", "owl"]}]
    assert format_communities(communities, 1)[1].endswith("3  bat and 2 more")


def test_format_history_shows_community_only_when_it_changes():
    columns = ["ref", "change", "inferred", "neighbours", "gained", "lost", "community", "label"]
    rows = [
        ["a@0", None, True, ["bat", "emu"], [], [], 0, "birds"],
        ["a@1", 0.25, False, ["bat", "cat"], ["cat"], ["emu"], 0, "birds"],
        ["a@2", 0.0, False, ["bat", "cat"], [], [], 1, "pets"],
    ]
    assert list(format_history(QueryResult(columns, rows, {"word": "owl"}))) == [
        "owl",
        "",
        "a@0 (inferred)",
        "  = bat, emu",
        "  in community 0 [birds]",
        "",
        "a@1: change 0.250",
        "  + cat",
        "  - emu",
        "",
        "a@2: change 0.000",
        "  moved to community 1 [pets]",
    ]


def test_format_query_list_brackets_optional_parameters():
    rows = [["pack.top", "First.\nSecond.", {"word": "owl", "k": 10}, ["k"]]]
    lines = format_query_list(QueryResult(["name", "description", "example", "optional"], rows))
    assert list(lines)[:3] == ["pack.top  word [k]", "    First.", "    Second."]
