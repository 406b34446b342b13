"""The Cypher view: a read-only console, with the query packs as examples."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from flask import Blueprint

from wordstrata.core.errors import InputError, NotFoundError, WordstrataError
from wordstrata.explorer.console_drawing import (
    ResultDrawing,
    draw_declared_edges,
    draw_graph_elements,
)
from wordstrata.explorer.console_parameters import (
    EXAMPLE_RUN,
    ParameterMismatch,
    adapt_example,
    iter_mismatches,
)
from wordstrata.explorer.pages import render_page, require_versions
from wordstrata.explorer.request_context import QUERY_TIMEOUT_SECONDS, RequestContext
from wordstrata.graphstore.database import QuerySample
from wordstrata.graphstore.references import resolve_reference
from wordstrata.queries.catalogue import (
    Query,
    extract_parameters,
    find_query,
    load_queries,
    uses_parameter,
)

MAX_ROWS = 1_000

_PLAN_OPTION_PATTERN = re.compile(r"\s*(?:EXPLAIN|PROFILE)\s", re.IGNORECASE)
_PLAN_OPTION_BY_ACTION = {"explain": "EXPLAIN ", "profile": "PROFILE "}
_DEFAULT_EXAMPLE = {"at": EXAMPLE_RUN, "word": "owl"}
_DEFAULT_QUERY = """\
MATCH (version:GraphVersion {ref: $at})
MATCH (meaning:Meaning {version: version.id, word: $word})
MATCH (meaning)-[edge:NEAR]->(neighbour)-[edge2:NEAR]->(neighbour2)
RETURN edge, neighbour.word, edge2, neighbour2.word"""

blueprint = Blueprint("cypher", __name__)


@dataclass
class _Console:
    """The content of the form, and as much of its outcome as was computed before any error.

    `query` is the catalogue's query whose text is unchanged in the form, and `resolved_parameters`
    are the values that Neo4j received.
    """

    text: str = ""
    parameters_json: str = "{}"
    parameters: dict[str, Any] = field(default_factory=dict)
    query: Query | None = None
    resolved_parameters: dict[str, Any] = field(default_factory=dict)
    missing_words: list[str] = field(default_factory=list)
    sample: QuerySample | None = None
    drawing: ResultDrawing | None = None
    mismatches: list[ParameterMismatch] = field(default_factory=list)
    error_message: str | None = None


@blueprint.get("/cypher")
@require_versions
def show_page(context: RequestContext) -> str:
    """Render the page for the arguments `query`, `text`, `parameters` and `go` of `context`."""
    console, queries = _Console(), load_queries()
    try:
        _fill_form(context, console)
        if console.text.strip():
            _run_statement(context, console, queries)
    except WordstrataError as error:
        console.error_message = str(error)
        if isinstance(error, NotFoundError):
            mismatches = iter_mismatches(context, console.parameters)
            console.mismatches = [item for item in mismatches if not item.is_resolvable]
    return render_page(
        "cypher_console.html",
        context,
        console=console,
        queries=queries,
        operators=indent_plan(
            console.sample.result.attrs.get("plan", ()) if console.sample else ()
        ),
        format_corrected_parameters=partial(_format_corrected_parameters, console),
        max_rows=MAX_ROWS,
        timeout_seconds=QUERY_TIMEOUT_SECONDS,
    )


def indent_plan(operators: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Order a plan's operators as Neo4j prints them.

    Parameters
    ----------
    operators
        The `plan` of `extract_plan`.

    Returns
    -------
    list of dict
        The operators, each with its `depth`. An operator precedes its right input, which is one
        level deeper, and then its left input.
    """
    children_by_id = defaultdict(list)
    for operator in operators[1:]:
        children_by_id[operator["parent"]].append(operator)
    indented_operators = []
    stack = [(operator, 0) for operator in operators[:1]]
    while stack:
        operator, depth = stack.pop()
        indented_operators.append({**operator, "depth": depth})
        children = children_by_id.pop(operator["id"], [])
        stack += [(child, depth + min(index, 1)) for index, child in enumerate(children)]
    return indented_operators


def _fill_form(context: RequestContext, console: _Console) -> None:
    """Set the text and the parameters of `console`, from the request or from an example."""
    arguments = context.arguments
    text, example = _DEFAULT_QUERY, _DEFAULT_EXAMPLE
    if query_name := arguments.get("query"):
        query = find_query(query_name.strip())
        text, example = query.text, query.example
    console.text = arguments.get("text", text).replace("\r\n", "\n")
    if arguments.keys() & {"go", "text", "parameters"}:
        console.parameters_json = arguments.get("parameters", "{}")
    else:
        console.parameters_json = json.dumps(adapt_example(context, example), ensure_ascii=False)

    form_parameters = _parse_parameters(console.parameters_json)
    console.text, console.parameters = extract_parameters(console.text, form_parameters)
    if console.parameters != form_parameters:
        console.parameters_json = json.dumps(console.parameters, ensure_ascii=False)


def _run_statement(context: RequestContext, console: _Console, queries: Sequence[Query]) -> None:
    """Run the statement of `console`, and set its outcome."""
    option_match = _PLAN_OPTION_PATTERN.match(console.text)
    typed_option = option_match[0] if option_match else ""
    body = console.text.removeprefix(typed_option)
    option = _PLAN_OPTION_BY_ACTION.get(context.arguments.get("go", ""), typed_option)

    # The header of an edited text may no longer describe its parameters and its rows.
    console.query = query = next((query for query in queries if query.has_text(body)), None)
    runner, parameters = context.query_runner, console.parameters
    if query:
        parameters, attrs = runner.resolve_parameters(query, parameters)
        console.missing_words = attrs.get("missing", [])
    console.resolved_parameters = parameters
    console.sample = sample = runner.sample_cypher(
        option + body, parameters, timeout_seconds=QUERY_TIMEOUT_SECONDS, max_rows=MAX_ROWS
    )

    if sample.nodes or sample.relationships:
        console.drawing = draw_graph_elements(context, sample.nodes, sample.relationships)
    elif query and query.edge_patterns and sample.result.rows and "at" in parameters:
        version = resolve_reference(context.database, parameters["at"])
        console.drawing = draw_declared_edges(
            context, query.edge_patterns, sample.result, parameters, version
        )
    was_executed = sample.result.attrs.get("profiled", True)
    if was_executed and not sample.result.rows and not (query and query.is_builtin):
        used_values = {name: parameters[name] for name in parameters if uses_parameter(body, name)}
        console.mismatches = list(iter_mismatches(context, used_values))


def _parse_parameters(parameters_json: str) -> dict[str, Any]:
    try:
        parameters = json.loads(parameters_json)
        json.dumps(parameters, ensure_ascii=False).encode()  # Rejects lone surrogates.
    except ValueError, RecursionError:
        parameters = None
    if not isinstance(parameters, dict):
        raise InputError('parameters must be a JSON object, such as {"word": "owl", "k": 10}.')
    return parameters


def _format_corrected_parameters(console: _Console, name: str, value: str) -> str:
    """Return the parameters as JSON, resolved where possible, and with `name` set to `value`."""
    exact_values = {
        item.name: item.replacements[0] for item in console.mismatches if item.is_resolvable
    }
    return json.dumps(console.parameters | exact_values | {name: value}, ensure_ascii=False)
