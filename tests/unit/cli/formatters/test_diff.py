"""The text report of `diff`, and its lists of edits in HTML."""

import re
from dataclasses import replace

import pandas as pd

from support.sample_results import CHANGED_ROW, DIFF, UNCHANGED_ROW
from wordstrata.cli.formatters.diff import format_diff

_NEW_LINK = {"word": "<b>", "word2": "owl", "kind": "link"}
EDIT_DIFF = replace(
    DIFF,
    words=pd.DataFrame([UNCHANGED_ROW] * 2),
    edits_added=[_NEW_LINK, {"word": "bat", "word2": "cat", "kind": "cut"}],
    edits_removed=[{"word": "emu", "word2": "owl", "kind": "cut"}],
    edits_changed=[{"word": "bat", "word2": "cat", "before": "link", "after": "cut"}],
    edits_pending=[_NEW_LINK],
    weights_added=[{"word": "owl", "word2": "emu", "before": 0.125, "after": 2.0}],
    weights_removed=[{"word": "emu", "word2": "owl", "before": 0.5, "after": None}],
    weights_changed=[{"word": "bat", "word2": "cat", "before": 0.0, "after": 1.0}],
)


def make_events(*events):
    """Return the `communities` table of the (event, before, after) tuples `events`."""
    table = pd.DataFrame(events, columns=["event", "before", "after"])
    return table.assign(before_label="x", after_label="y", words=[["bat"]] * len(table))


def test_format_diff_shows_only_changed_words():
    assert list(format_diff(DIFF, 10)) == [
        "a@0 -> b@0",
        "Edges: 3 kept, 1 added, 1 removed. Overlap: 75.0%.",
        "",
        "bat: change 0.500",
        "  + cat",
        "  - yak",
    ]


def test_format_diff_beyond_max_words_counts_the_rest():
    diff = replace(DIFF, words=pd.DataFrame([CHANGED_ROW] * 3))
    assert list(format_diff(diff, 1))[-1] == "2 more words changed."


def test_format_diff_of_single_word_shows_kept_neighbours_and_largest_rerank_first():
    reranks = [{"word": "cat", "before": 1, "after": 2}, {"word": "owl", "before": 5, "after": 1}]
    diff = replace(DIFF, words=pd.DataFrame([UNCHANGED_ROW | {"reranked": reranks}]))
    assert list(format_diff(diff, 10))[3:] == [
        "emu: change 0.000",
        "  ~ owl 5->1, cat 1->2",
        "  = owl",
    ]


def test_format_diff_with_noise_and_counts_annotates_words():
    columns = {"count_before": 1_000, "count_after": 7, "noise": 0.1, "beyond_noise": True}
    columns |= {"p_value": 0.00012345, "q_value": 0.2}
    words = pd.DataFrame([CHANGED_ROW | columns | {"inferred": True}])
    lines = list(format_diff(replace(DIFF, words=words, noise_overlap=0.9, shared_overlap=1), 10))
    assert "Overlap among the shared words: 100.0%." in lines
    assert lines[3:7] == [
        "Overlap in the controls: 90.0%.",
        "Words changed beyond noise: 1 of 1, where chance gives up to 5%. With q < 0.05: 0.",
        "",
        "bat: change 0.500 (inferred, count 1,000 -> 7, beyond noise of 0.100, p 0.000123, q 0.2)",
    ]


def test_format_diff_groups_and_truncates_community_events():
    events = make_events(
        *(("split", 0, after) for after in (0, 7)),
        *(("merged", before, 1) for before in (1, 2)),
        *(("traded", 3, after) for after in (4, 5, 6, 8, 9)),
    )
    diff = replace(DIFF, communities=events)
    assert list(format_diff(diff, 10))[-7:] == [
        "Communities:",
        "  split  0 [x] -> 0 [y] + 7 [y]",
        "  merged 1 [x] + 2 [x] -> 1 [y]",
        "  traded 3 [x] -> 4 [y]: bat",
        "  traded 3 [x] -> 5 [y]: bat",
        "  traded 3 [x] -> 6 [y]: bat",
        "  traded 2 more",
    ]
    assert "Communities:" not in format_diff(diff, 10, show_communities=False)


def test_format_diff_lists_each_edit_and_weight_once():
    assert list(format_diff(EDIT_DIFF, 10))[2:-1] == [
        "Edits added (1): link <b> owl",
        "Edits removed (1): cut emu owl",
        "Edits changed (1): bat cat from link to cut",
        "Edits pending (1): link <b> owl",
        "Weights set (1): owl -> emu from 0.125 to 2",
        "Weights no longer set (1): emu -> owl from 0.5 to no edge",
        "Weights changed (1): bat -> cat from 0 to 1",
    ]


def test_diff_repr_html_with_only_edits_lists_them_escaped():
    html = EDIT_DIFF._repr_html_()
    assert re.findall("<li>(.*)</li>", html) == [
        "link &lt;b&gt; and owl",
        "cut emu and owl",
        "bat and cat: from link to cut",
        "link &lt;b&gt; and owl",
        "owl → emu: from 0.125 to 2",
        "emu → owl: from 0.5 to no edge",
        "bat → cat: from 0 to 1",
    ]
    assert "No word changed" not in html


def test_diff_repr_html_with_many_added_words_lists_first_1000():
    html = replace(DIFF, words_added=[f"<{index}>" for index in range(1001)])._repr_html_()
    assert "&lt;998&gt;, &lt;999&gt;</p></details>" in html
