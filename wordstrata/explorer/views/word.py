"""The Word view: a word's neighbourhood in each graph of a run, at one step of that run."""

import base64
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, jsonify

from wordstrata.core.constants import INPUT_RUN, JOINT_GRAPH
from wordstrata.core.errors import NotFoundError, StoreError
from wordstrata.explorer import marks
from wordstrata.explorer.errors import UnresolvedArgumentError
from wordstrata.explorer.input_spellings import InputSpellings, read_word_details
from wordstrata.explorer.neighbourhoods import Neighbourhood, read_neighbourhood
from wordstrata.explorer.pages import render_page, require_versions
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.explorer.run_steps import list_run_steps, select_step_index
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.versions import Version
from wordstrata.rendering.neighbourhood_layout import compute_ring_layout, list_neighbourhood_edges
from wordstrata.rendering.styles import get_community_colour, get_community_shape

_RING_RADIUS = 125  # Vertical, in pixels.
_RING_ASPECT_RATIO = 1.15
_QUERY_THREAD_COUNT = 4
_NO_VERSION = Neighbourhood(error="This graph is created at a later step.")

blueprint = Blueprint("word", __name__)


@dataclass(frozen=True)
class _Panel:
    """One graph at the selected step, and at the step before it."""

    graph_name: str
    current: Neighbourhood
    previous: Neighbourhood
    new_words: set[str]
    is_shuffled: bool


@blueprint.get("/")
@blueprint.get("/word")
@require_versions
def show_page(context: RequestContext) -> str:
    """Render the page for the arguments `word`, `run`, `step`, `at`, `marks` and `marks_graph`."""
    run = get_run(context.database, context.run)
    steps = list_run_steps(context, run)
    step_index = select_step_index(context, steps)
    last_version = resolve_reference(context.database, context.run_versions[-1]["ref"])
    inputs = InputSpellings.from_store(context.database, run, last_version)
    word, word_error = _resolve_word(context, last_version)

    current_refs = steps[step_index].ref_by_graph
    previous_refs = steps[max(0, step_index - 1)].ref_by_graph
    neighbourhood_by_ref = _read_neighbourhoods(
        context,
        inputs,
        word,
        [*previous_refs.values(), *current_refs.values()],
        is_in_run=word_error is None,
    )
    graph_names = sorted(steps[-1].ref_by_graph, key=lambda name: (name == JOINT_GRAPH, name))
    panels = [
        _build_panel(
            name,
            neighbourhood_by_ref.get(current_refs.get(name), _NO_VERSION),
            neighbourhood_by_ref.get(previous_refs.get(name), _NO_VERSION),
            run,
            inputs,
        )
        for name in graph_names
    ]
    displayed_words = {row["word"] for panel in panels for row in panel.current.rows}
    details = read_word_details(context, inputs, current_refs.values(), {word, *displayed_words})
    return render_page(
        "word.html",
        context,
        word=word,
        word_error=None if displayed_words and context.run == INPUT_RUN else word_error,
        gloss=details[word]["gloss"],
        steps=steps,
        step_index=step_index,
        panels=panels,
        drawings=[_build_drawing(context, panel.current, details) for panel in panels],
        search_ref=last_version.ref,
        **_build_mark_variables(context, panels),
    )


@blueprint.get("/words")
def serve_suggestions() -> Response:
    """Return a JSON list of the words in the version `at` that contain the argument `text`."""
    context = RequestContext.from_current_request()
    connection = context.query_runner.context.connection
    if connection.remote_uri is None and connection.get_reachable_uri() is None:
        raise StoreError(
            "The workspace's Neo4j server is stopped, so there are no suggestions. Press Enter to "
            "start it and search."
        )
    version = context.resolve_version("at")
    return jsonify(context.search_words(version, context.arguments.get("text", "")))


def _resolve_word(
    context: RequestContext, version: Version
) -> tuple[str, UnresolvedArgumentError | None]:
    """Return the stored spelling of the argument `word`, or else the argument and the error."""
    try:
        return context.resolve_word(version) or context.find_example_word(version), None
    except UnresolvedArgumentError as error:
        return context.arguments["word"].strip(), error


def _read_neighbourhoods(
    context: RequestContext,
    inputs: InputSpellings,
    word: str,
    refs: Iterable[str],
    *,
    is_in_run: bool,
) -> dict[str | None, Neighbourhood]:
    """Query the neighbourhood of `word` in each distinct version of `refs`, concurrently."""

    def read_version_neighbourhood(ref: str) -> Neighbourhood:
        if ref in inputs.deleted_refs:
            return Neighbourhood(error=f"The input {ref} was deleted.")
        version = None
        try:
            version = resolve_reference(context.database, ref)
            has_run_vocabulary = version.run == context.run != INPUT_RUN
            if has_run_vocabulary or (is_in_run and ref in inputs.spellings_by_ref):
                spelling = inputs.list_rows(ref, word)[0]
            else:
                spelling = context.query_runner.resolve_word(version, word)
        except NotFoundError as error:
            return Neighbourhood(version, error=str(error))
        return read_neighbourhood(context, version, spelling)

    unique_refs = list(dict.fromkeys(refs))
    with ThreadPoolExecutor(_QUERY_THREAD_COUNT) as executor:
        neighbourhoods = executor.map(read_version_neighbourhood, unique_refs)
        return dict(zip(unique_refs, neighbourhoods, strict=True))


def _build_panel(
    graph_name: str,
    current: Neighbourhood,
    previous: Neighbourhood,
    run: RunRecord,
    inputs: InputSpellings,
) -> _Panel:
    new_words = set()
    if previous.version and previous.rows and previous is not current:
        previous_words = {row["word"] for row in previous.rows}
        new_words = {
            row["word"]
            for row in current.rows[1:]
            if previous_words.isdisjoint(inputs.list_rows(previous.version.ref, row["word"]))
        }
    is_shuffled = current.version is not None and any(
        run_input.ref == current.version.ref and run_input.shuffle_seed is not None
        for run_input in run.inputs.values()
    )
    return _Panel(graph_name, current, previous, new_words, is_shuffled)


def _build_mark_variables(context: RequestContext, panels: list[_Panel]) -> dict[str, Any]:
    """Return the template's variables for the marks, which apply to the graph `marks_graph`."""
    versions = {panel.graph_name: panel.current.version for panel in panels}
    editable_versions = {name: version for name, version in versions.items() if version}
    parsed_marks = marks.parse_marks(context.arguments.get("marks", "[]"))
    version = editable_versions.get(context.arguments.get("marks_graph", ""))
    version = version or next(reversed(editable_versions.values()), None)
    reviewed_marks = (
        marks.review_marks(context, version, parsed_marks)
        if version
        else [marks.ReviewedMark(mark, "This step has no version.") for mark in parsed_marks]
    )
    latest_marks, correction = marks.select_latest_marks(reviewed_marks), None
    if version and (valid_marks := [item.mark for item in latest_marks if not item.error]):
        correction = marks.build_correction(context, version, valid_marks)
    return {
        "editable_versions": editable_versions,
        "edited_version": version,
        "reviewed_marks": latest_marks,
        "mark_entries": [
            {"mark": mark, "resolvedMark": item.mark}
            for mark, item in zip(parsed_marks, reviewed_marks, strict=True)
        ],
        "max_mark_count": marks.MAX_MARK_COUNT,
        "correction": correction,
    }


def _build_drawing(
    context: RequestContext, neighbourhood: Neighbourhood, details_by_word: Mapping[str, QueryRow]
) -> dict[str, Any] | None:
    """Return the `GraphDrawing` of static/graph.js for one neighbourhood, if it has rows."""
    rows, version = neighbourhood.rows, neighbourhood.version
    if not (rows and version):
        return None
    position_by_word = compute_ring_layout(rows)
    kind_by_pair = {frozenset((rows[0]["word"], row["word"])): row["edit"] for row in rows[1:]}

    def build_node(row: QueryRow) -> dict[str, Any]:
        x, y = position_by_word[row["word"]]
        thumbnail = details_by_word[row["word"]]["thumbnail"]
        return {
            "id": row["word"],
            "label": row["word"],
            "x": _RING_ASPECT_RATIO * _RING_RADIUS * x,
            "y": _RING_RADIUS * y,
            "colour": get_community_colour(row["community"]),
            "shape": get_community_shape(row["community"]),
            "isCentre": row["rank"] == 0,
            "url": context.build_url("word", word=row["word"]),
            "thumbnail": thumbnail and _encode_data_url(bytes(thumbnail)),
        }

    def build_edge(source: str, target: str, cosine: float | None) -> tuple[Any, ...]:
        options = {
            "explain": {"word": source, "word2": target, "at": version.ref},
            "kind": kind_by_pair.get(frozenset((source, target))),
        }
        return source, target, cosine, options

    edges = [build_edge(*edge) for edge in list_neighbourhood_edges(rows)]
    return {"nodes": list(map(build_node, rows)), "edges": edges}


def _encode_data_url(jpeg_bytes: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg_bytes).decode()}"
