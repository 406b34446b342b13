"""Format the report of `diff`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wordstrata.cli.formatters.layout import (
    format_edit_list,
    format_titled_list,
    format_word_matches,
    join_truncated,
)
lazy from wordstrata.evaluation.inference import SIGNIFICANCE_LEVEL
lazy from wordstrata.rendering.html import format_weight
lazy from wordstrata.results.diff import Diff

_MAX_EVENTS_PER_KIND = 3
_MAX_TRADED_WORDS = 4
_MAX_NEIGHBOURS = 10
_MAX_BRIEF_RERANKS = 3

# The flows of a split share their source, and those of a merge their target.
_GROUP_COLUMNS_BY_EVENT = {
    "split": ("before",),
    "merged": ("after",),
    "traded": ("before", "after"),
}


def format_diff(diff: Diff, max_words: int, *, show_communities: bool = True) -> Iterator[str]:
    """Format a diff's totals, its most changed words and its community events.

    Parameters
    ----------
    diff
        The diff. If it reports a single word, that word is shown in full, even if unchanged.
    max_words
        The maximum number of changed words to show.
    show_communities
        Whether to show splits, merges and trades.

    Yields
    ------
    str
        The lines of the report.
    """
    yield from _format_totals(diff)
    is_single_word = len(diff.words) == 1
    word_changes = diff.words if is_single_word else diff.changed
    for word_change in word_changes.head(max_words).to_dict("records"):
        yield ""
        yield from _format_word_change(word_change, in_full=is_single_word)
    if len(word_changes) > max_words:
        yield ""
        yield f"{len(word_changes) - max_words:,} more words changed."
    if show_communities and len(diff.communities):
        yield ""
        yield "Communities:"
        yield from _format_community_events(diff.communities.to_dict("records"))


def _format_totals(diff: Diff) -> Iterator[str]:
    yield f"{diff.before} -> {diff.after}"
    yield (
        f"Edges: {diff.edges_kept:,} kept, {diff.edges_added:,} added, "
        f"{diff.edges_removed:,} removed. Overlap: {diff.overlap:.1%}."
    )
    if abs(diff.shared_overlap - diff.overlap) > 1e-3:
        yield f"Overlap among the shared words: {diff.shared_overlap:.1%}."
    if diff.noise_overlap is not None:
        yield f"Overlap in the controls: {diff.noise_overlap:.1%}."
    if "beyond_noise" in diff.words:
        discovery_count = (diff.words["q_value"] < SIGNIFICANCE_LEVEL).sum()
        yield (
            f"Words changed beyond noise: {diff.words['beyond_noise'].sum():,} of "
            f"{len(diff.words):,}, where chance gives up to {SIGNIFICANCE_LEVEL:.0%}. "
            f"With q < {SIGNIFICANCE_LEVEL}: {discovery_count:,}."
        )
    yield from format_titled_list("Words added", diff.words_added)
    yield from format_titled_list("Words removed", diff.words_removed)
    yield from _format_edits(diff)
    yield from format_word_matches(diff.matches, diff.missing)
    if diff.note:
        yield diff.note


def _format_edits(diff: Diff) -> Iterator[str]:
    yield from format_edit_list("Edits added", diff.list_new_edits())
    yield from format_edit_list("Edits removed", diff.edits_removed)
    yield from format_titled_list(
        "Edits changed",
        ["{word} {word2} from {before} to {after}".format(**edit) for edit in diff.edits_changed],
    )
    yield from format_edit_list("Edits pending", diff.edits_pending)
    for title, changes in (
        ("Weights set", diff.weights_added),
        ("Weights no longer set", diff.weights_removed),
        ("Weights changed", diff.weights_changed),
    ):
        yield from format_titled_list(title, list(map(_format_weight_change, changes)))
    if diff.edits_pending or diff.weights_added:
        yield f"Edits and weights take effect in a run that is trained from {diff.after}."


def _format_weight_change(change: Mapping[str, Any]) -> str:
    before, after = format_weight(change["before"]), format_weight(change["after"])
    return f"{change['word']} -> {change['word2']} from {before} to {after}"


def _format_word_change(row: Mapping[Any, Any], *, in_full: bool) -> Iterator[str]:
    remarks = ["inferred"] if row["inferred"] else []
    if "count_before" in row and "count_after" in row:
        remarks.append(f"count {row['count_before']:,} -> {row['count_after']:,}")
    if "noise" in row:
        relation = "beyond" if row["beyond_noise"] else "within"
        remarks.append(f"{relation} noise of {row['noise']:.3f}")
        remarks.append(f"p {row['p_value']:.3g}, q {row['q_value']:.3g}")
    suffix = f" ({', '.join(remarks)})" if remarks else ""
    yield f"{row['word']}: change {row['change']:.3f}{suffix}"

    reranks = sorted(row["reranked"], key=lambda rerank: -abs(rerank["before"] - rerank["after"]))
    rerank_items = ["{word} {before}->{after}".format(**rerank) for rerank in reranks]
    for marker, items, max_items in (
        ("+", row["gained"], _MAX_NEIGHBOURS),
        ("-", row["lost"], _MAX_NEIGHBOURS),
        ("~", rerank_items, _MAX_NEIGHBOURS if in_full else _MAX_BRIEF_RERANKS),
        ("=", row["kept"] if in_full else [], _MAX_NEIGHBOURS),
    ):
        if items:
            yield f"  {marker} {join_truncated(items, max_items)}"


def _format_community_events(flows: Sequence[Mapping[Any, Any]]) -> Iterator[str]:
    for event, group_columns in _GROUP_COLUMNS_BY_EVENT.items():
        flow_groups: dict[tuple[int, ...], list[Mapping[Any, Any]]] = {}
        for flow in flows:
            if flow["event"] == event:
                group_key = tuple(flow[column] for column in group_columns)
                flow_groups.setdefault(group_key, []).append(flow)
        for group in list(flow_groups.values())[:_MAX_EVENTS_PER_KIND]:
            line = f"  {event:<7}{_join_communities(group, 'before')} -> "
            line += _join_communities(group, "after")
            if event == "traded":
                line += f": {join_truncated(group[0]['words'], _MAX_TRADED_WORDS)}"
            yield line
        if len(flow_groups) > _MAX_EVENTS_PER_KIND:
            yield f"  {event:<7}{len(flow_groups) - _MAX_EVENTS_PER_KIND:,} more"


def _join_communities(flows: Sequence[Mapping[Any, Any]], column: str) -> str:
    """Join the distinct communities in `column`, each with its label."""
    names = (f"{flow[column]} [{flow[f'{column}_label']}]" for flow in flows)
    return " + ".join(dict.fromkeys(names))
