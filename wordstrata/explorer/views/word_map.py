"""The Map view: all words of a version, drawn on the 2D layout of an anchor version."""

import base64
import io
import zlib
from bisect import bisect_left
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from flask import Blueprint, Response, jsonify, url_for
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.filesystem import write_csv
from wordstrata.core.text import escape_control_characters, escape_formula
from wordstrata.explorer import map_keys
from wordstrata.explorer.errors import UnresolvedArgumentError
from wordstrata.explorer.map_cache import cache_across_requests
from wordstrata.explorer.map_layout import MAX_MAP_WORDS, compute_positions, read_map_graph
from wordstrata.explorer.map_movement import (
    Movement,
    compute_movement,
    find_timeline,
    resolve_mapped_version,
)
from wordstrata.explorer.map_selection import SELECTION_ARGUMENTS, select_words
from wordstrata.explorer.neighbourhoods import Neighbourhood, read_neighbourhood
from wordstrata.explorer.pages import render_page, require_versions
from wordstrata.explorer.request_context import RequestContext
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import list_edit_statuses
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.versions import Version
from wordstrata.graphstore.word_values import list_attribute_names, read_attribute_values

PAGE_ROW_COUNT = 100

_PREVIOUS_STEP = "~1"  # A value of `since`. It is not a valid reference by itself.
_ATTRIBUTE_PREFIX = "attribute:"
_MAX_TRAIL_COUNT = 25
_SUMMARY_ROW_COUNT = 5

blueprint = Blueprint("map", __name__)


@dataclass(frozen=True)
class _AttributeSource:
    """The cache key of attributes, which versions with the same words share until a write."""

    database: Database
    bookmarks: frozenset[str]
    words: tuple[str, ...]
    version: Version = field(compare=False)


class _MapQuery:
    """The resolved arguments of one request, other than `word` and `page`."""

    def __init__(self, context: RequestContext) -> None:
        self.context, self.database = context, context.database
        self.version = resolve_mapped_version(context)
        self.anchor = context.resolve_version("anchor", self.version.ref)
        self.graph = read_map_graph(self.database, self.version)
        self.words = self.graph.reader.words
        self.positions = compute_positions(self.database, self.version, self.anchor)
        self.timeline = find_timeline(context, self.version)
        self.attribute_source = _AttributeSource(
            self.database, self.database.get_bookmarks(), tuple(self.words), self.version
        )
        self.attribute_names = _list_attribute_names(self.attribute_source)
        self.colour = context.arguments.get("colour", "community")
        self.warnings: list[str] = []
        self.movement: Movement | None = None
        self.community_labels = self.graph.reader.read_community_labels()
        community_key = map_keys.build_community_key(
            self.graph.reader.communities, self.community_labels
        )
        if not (key := self._build_key()):
            self.colour = "community"
        self.key = key or community_key
        self.selection = select_words(context, self.version, self.anchor, community_key, self.key)

    @property
    def since(self) -> str:
        """The argument `since`. By default, the anchor if that is another version."""
        default = _PREVIOUS_STEP if self.anchor == self.version else self.anchor.ref
        return self.context.arguments.get("since", default).strip()

    @cached_property
    def baseline(self) -> Version | None:
        """The version since which movement is measured. None at the first step of a timeline."""
        if self.since != _PREVIOUS_STEP:
            return self.context.resolve_version("since", self.since)
        index = self.timeline.refs.index(self.version.ref)
        return resolve_reference(self.database, self.timeline.refs[index - 1]) if index else None

    @property
    def has_counts(self) -> bool:
        """Whether the version's run was trained on a corpus."""
        return self.context.versions_by_run[self.version.run][0]["corpus"] is not None

    @cached_property
    def listed_rows(self) -> Int64Array:
        """The selected rows, by descending numeric value or else typicality, and then by word."""
        rows = np.flatnonzero(self.selection.mask)
        scores = self.graph.typicalities if self.key.scores is None else self.key.scores
        return rows[np.argsort(-scores[rows], kind="stable")]

    def _build_key(self) -> map_keys.MapKey | None:
        """Return the key of `colour`, or None for that of the communities."""
        reader, name = self.graph.reader, self.colour.removeprefix(_ATTRIBUTE_PREFIX)
        match self.colour:
            case "community":
                return None
            case "movement":
                return self._build_movement_key()
            case "typicality":
                return map_keys.build_value_key(name, self.graph.typicalities.tolist())
            case "inferred":
                return map_keys.build_value_key(name, reader.inferred.tolist())
            case "count" if (counts := reader.read_counts()) is not None:
                return map_keys.build_value_key(name, counts.tolist())
            case _ if name in self.attribute_names:
                self.colour = _ATTRIBUTE_PREFIX + name
                return _build_attribute_key(self.attribute_source, name)
        self.warnings.append(
            f"No word of {self.version.ref} has the attribute {name!r}, so the colours are those "
            "of the communities."
        )
        return None

    def _build_movement_key(self) -> map_keys.MapKey:
        if not (baseline := self.baseline):
            return map_keys.build_change_key(np.full(len(self.words), np.nan), "no earlier step")
        self.context.record_query("versions.diff", before=baseline.ref, after=self.version.ref)
        self.movement = compute_movement(self.database, baseline, self.version)
        return map_keys.build_change_key(self.movement.changes, f"not in {baseline.ref}")


@dataclass(frozen=True)
class _FoundWord:
    """The word in the argument `word`: its row and neighbours, or the reason why it has none."""

    row: int | None = None
    neighbourhood: Neighbourhood | None = None
    error: UnresolvedArgumentError | None = None


@blueprint.get("/map")
@require_versions
def show_page(context: RequestContext) -> str:
    """Render the page for the arguments of `context`, which docs/explorer.md lists."""
    query = _MapQuery(context)
    version, found_word = query.version, _find_word(query)
    context.record_query("communities.list", at=version.ref)
    page_count = max(1, -(-len(query.listed_rows) // PAGE_ROW_COUNT))
    page_text = context.arguments.get("page", "")
    page = int(page_text) if page_text in map(str, range(1, page_count + 1)) else 1
    first_index = (page - 1) * PAGE_ROW_COUNT
    page_rows = query.listed_rows[first_index : first_index + PAGE_ROW_COUNT].tolist()
    edit_statuses = list_edit_statuses(query.database, version)
    return render_page(
        "word_map.html",
        context,
        query=query,
        found_word=found_word,
        page=page,
        page_count=page_count,
        first_rank=first_index + 1,
        page_rows=page_rows,
        summary_row_count=_SUMMARY_ROW_COUNT,
        omitted_word_count=int(np.isnan(query.positions[0]).sum()),
        pending_edit_count=sum(not status.is_satisfied for status in edit_statuses),
        cleared_selection=dict.fromkeys([*SELECTION_ARGUMENTS, "page"]),
        format_number=map_keys.format_number,
        map_state=_build_map_state(query, found_word, page_rows),
    )


@blueprint.get("/map/points")
def serve_points() -> Response:
    """Return the `MapPoints` of static/word_map.js, for the arguments `at` and `anchor`."""
    context = RequestContext.from_current_request()
    version = context.resolve_version("at")
    anchor = context.resolve_version("anchor", version.ref)
    graph = read_map_graph(context.database, version)
    x, y = compute_positions(context.database, version, anchor)
    return jsonify(
        words=graph.reader.words,
        x=_encode_array(x),
        y=_encode_array(y),
        rankedIndices=_encode_array(graph.ranked_rows.astype(np.uint32)),
        communityCount=len(np.unique(graph.reader.communities)),
    )


@blueprint.get("/map/words.csv")
def serve_word_table() -> Response:
    """Return all pages of the list that `show_page` shows for the same arguments, as CSV."""
    query = _MapQuery(RequestContext.from_current_request())
    rows = query.listed_rows
    columns: dict[str, list[Any]] = {
        "word": [query.words[row] for row in rows],
        "community": query.graph.reader.communities[rows].tolist(),
        "typicality": query.graph.typicalities[rows].tolist(),
        **dict(zip("xy", query.positions[:, rows].astype(float).round(6).tolist(), strict=True)),
    }
    if query.colour not in ("community", "typicality"):
        name = query.colour if query.key.name in columns else query.key.name
        columns[name] = [query.key.values[row] for row in rows]
    cells = zip(*(map(_format_csv_cell, column) for column in columns.values()), strict=True)
    write_csv(stream := io.BytesIO(), list(map(escape_formula, columns)), cells)
    return Response(stream.getvalue(), mimetype="text/csv")


@blueprint.get("/map/words.txt")
def serve_word_list() -> Response:
    """Return the words of `serve_word_table`, one on each line."""
    query = _MapQuery(RequestContext.from_current_request())
    # In a spreadsheet, a pasted tab or newline would start a cell that could be a formula.
    words = (escape_control_characters(query.words[row]) for row in query.listed_rows)
    lines = (f"{escape_formula(word)}\n" for word in words)
    return Response("".join(lines), mimetype="text/plain")


@cache_across_requests(16)
def _list_attribute_names(source: _AttributeSource) -> list[str]:
    return list_attribute_names(source.database, source.version)


@cache_across_requests(8)
def _build_attribute_key(source: _AttributeSource, name: str) -> map_keys.MapKey:
    value_by_word = read_attribute_values(source.database, source.version, name)
    return map_keys.build_value_key(name, list(map(value_by_word.get, source.words)))


def _find_word(query: _MapQuery) -> _FoundWord:
    try:
        word = query.context.resolve_word(query.version)
    except UnresolvedArgumentError as error:
        return _FoundWord(error=error)
    if word is None:
        return _FoundWord()
    neighbourhood = read_neighbourhood(query.context, query.version, word)
    return _FoundWord(bisect_left(query.words, word), neighbourhood)


def _build_map_state(
    query: _MapQuery, found_word: _FoundWord, page_rows: list[int]
) -> dict[str, Any]:
    """Return the `MapState` of static/word_map.js."""
    version, anchor, arguments = query.version, query.anchor, query.context.arguments
    neighbours = found_word.neighbourhood.rows[1:] if found_word.neighbourhood else []
    focus = [anchor.ref, *map(arguments.get, ("word", "community", "category", "lasso"))]
    moved_rows = [row for row in page_rows if query.movement and query.movement.changes[row] > 0]
    return {
        # The ids distinguish a version from a deleted one that had the same reference.
        "pointsUrl": url_for(
            ".serve_points", at=version.ref, anchor=anchor.ref, ids=f"{version.id}-{anchor.id}"
        ),
        "fields": {"at": version.ref, "anchor": anchor.ref, "since": query.since},
        "colour": query.colour,
        "timeline": asdict(query.timeline),
        "entryIndices": _encode_array(query.key.assign_entries(arguments.get("category"))),
        "selectionMask": _encode_array(query.selection.mask) if query.selection.titles else None,
        "wordIndex": -1 if found_word.row is None else found_word.row,
        "neighbourIndices": [bisect_left(query.words, row["word"]) for row in neighbours],
        "trails": _list_trails(query, moved_rows[:_MAX_TRAIL_COUNT]),
        "focusHash": f"{zlib.crc32(ascii(focus).encode()):x}",
    }


def _list_trails(query: _MapQuery, rows: list[int]) -> list[tuple[int, float, float]]:
    """Return each of `rows` with its position in the baseline, which must have its word."""
    if not (rows and query.baseline) or query.baseline.word_count > MAX_MAP_WORDS:
        return []
    words = read_map_graph(query.database, query.baseline).reader.words
    positions: Float32Array = compute_positions(query.database, query.baseline, query.anchor)
    starts = positions[:, [bisect_left(words, query.words[row]) for row in rows]].T.tolist()
    return [(row, x, y) for row, (x, y) in zip(rows, starts, strict=True) if not np.isnan(x)]


def _encode_array(array: NDArray[Any]) -> str:
    return base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()


def _format_csv_cell(value: object) -> object:
    match value:
        case None:
            return ""
        case float() if np.isnan(value):
            return ""
        case int() | float():
            return value
        case list():
            return escape_formula("; ".join(map(str, value)))
    return escape_formula(str(value))
