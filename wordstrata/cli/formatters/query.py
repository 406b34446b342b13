"""Format the results of the commands that query or export versions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

lazy from pandas import DataFrame

from wordstrata.cli.formatters.layout import (
    format_edit_list,
    format_records,
    format_table,
    format_titled_list,
    join_truncated,
)
from wordstrata.core.constants import EDIT_METHOD, RunStatus
from wordstrata.core.query_result import QueryResult
lazy from wordstrata.results.administration import Exported


def format_log(versions: QueryResult) -> list[str]:
    """Format `versions` as a table, with messages, marking edits, merges and unfinished runs."""
    header = ("version", "words", "edges", "dimensions", "loss", "parents", "tags", "", "")
    rows = (
        (
            *(version[key] for key in ("ref", "words", "edges", "dimensions", "loss")),
            ", ".join(version["parents"]),
            ", ".join(version["tags"]),
            _format_version_remark(version),
            (version["message"] or "").partition("\n")[0],
        )
        for version in versions.to_records()
    )
    return format_table(header, rows)


def format_query_result(result: QueryResult) -> list[str]:
    """Format all columns of `result` as a table, and any plan as the server renders it."""
    plan_lines: list[str] = result.attrs.get("plan_text", "").splitlines()
    if not plan_lines:
        return format_table(result.columns, result.rows)
    if not result.attrs["profiled"]:
        return plan_lines
    return [*format_table(result.columns, result.rows), "", *plan_lines]


def format_neighbours(neighbours: QueryResult) -> Iterator[str]:
    """Yield the query and version of `neighbours`, its rows as a table, and any pending edits."""
    word, ref = neighbours.attrs["word"], neighbours.attrs["ref"]
    modalities = neighbours.attrs.get("modalities")
    origin = f", as a new word in {', '.join(modalities)}" if modalities else ""
    yield f"{'The vector' if word is None else word} at {ref}{origin}"
    if neighbours.rows:
        records = [row | {"": _format_edit_remark(row)} for row in neighbours.to_records()]
        yield from format_records(records, "rank", "word", "cosine", "weight", "")
    else:
        yield "It has no outgoing edges."
    yield from format_pending_edits(neighbours)


def format_pending_edits(neighbours: QueryResult) -> Iterator[str]:
    """Yield a line with the pending edits of the word of `neighbours` that no row shows."""
    listed_words = set(neighbours.get_column("word"))
    descriptions = [
        "{kind} {word} (cosine {cosine:.4f})".format(**edit)
        for edit in neighbours.attrs.get("pending_edits", ())
        if edit["word"] not in listed_words
    ]
    yield from format_titled_list("Other pending edits", descriptions, len(descriptions))


def format_nearest_images(images: DataFrame) -> Iterator[str]:
    """Yield the word, version and visual modality of `images`, and then its rows as a table."""
    yield f"{images.attrs['word']} at {images.attrs['ref']}, among {images.attrs['pictures']}"
    if (own_weight := images.attrs["weight"]) is not None:
        yield f"Its own picture has weight {own_weight:.3f}."
    yield from format_records(images.to_dict("records"), "rank", "word", "cosine", "weight")


def format_communities(communities: Iterable[Mapping[Any, Any]], max_words: int) -> list[str]:
    """Format `communities` as a table that shows at most `max_words` words of each."""
    records = [
        {**community, "words": join_truncated(community["words"], max_words)}
        for community in communities
    ]
    return format_records(records, "community", "size", "words")


def format_history(history: QueryResult) -> Iterator[str]:
    """Yield the word's first neighbours in `history`, and then the changes in each version."""
    yield history.attrs["word"]
    previous_community = None
    for index, version in enumerate(history.to_records()):
        is_first = index == 0
        change = "" if version["change"] is None else f": change {version['change']:.3f}"
        inferred = " (inferred)" if version["inferred"] else ""
        yield ""
        yield f"{version['ref']}{change}{inferred}"
        for marker, words in (
            ("=", version["neighbours"] if is_first else []),
            ("+", version["gained"]),
            ("-", version["lost"]),
        ):
            if words:
                yield f"  {marker} {', '.join(words)}"
        if version["community"] != previous_community:
            relation = "in" if is_first else "moved to"
            yield f"  {relation} community {version['community']} [{version['label']}]"
        previous_community = version["community"]


def format_query_list(queries: QueryResult) -> Iterator[str]:
    """Yield the name, parameters and description of each of `queries`, and a usage example."""
    for query in queries.to_records():
        parameters = (f"[{key}]" if key in query["optional"] else key for key in query["example"])
        yield f"{query['name']}  {' '.join(parameters)}".rstrip()
        yield from (f"    {line}" for line in query["description"].splitlines())
    yield ""
    yield "For example: wordstrata query neighbours.mutual -p at=base -p word=owl"


def format_export(export: Exported) -> Iterator[str]:
    """Yield the size, version and path of `export`, and any edits that it does not satisfy."""
    yield f"Wrote the {export.words:,} words of {export.ref} to {export.path}."
    yield from format_edit_list("Pending edits, which need training", export.pending_edits)


def _format_version_remark(version: Mapping[str, Any]) -> str:
    if version["status"] == RunStatus.RUNNING:
        return "unfinished run"
    if version["method"] != EDIT_METHOD:
        return ""
    return "merge" if len(version["parents"]) > 1 else "edit"


def _format_edit_remark(neighbour: Mapping[str, Any]) -> str:
    remarks = []
    if kind := neighbour.get("edit"):
        remarks.append(f"{kind} (pending)" if neighbour["pending"] else kind)
    if (original_weight := neighbour.get("original_weight")) is not None:
        remarks.append(f"weight set (was {original_weight:.4g})")
    return ", ".join(remarks)
