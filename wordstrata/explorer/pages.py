"""Render the explorer's HTML pages."""

import json
from collections.abc import Callable, Mapping
from functools import cache, wraps
from typing import Any

from flask import current_app, request, url_for
from jinja2 import Environment

from wordstrata.core.errors import NotFoundError, WordstrataError
from wordstrata.core.text import escape_control_characters
from wordstrata.explorer.page_state import (
    RUN_INDEPENDENT_ARGUMENTS,
    TRANSIENT_ARGUMENTS,
    PageState,
)
from wordstrata.explorer.request_context import RecordedQuery, RequestContext
from wordstrata.rendering.html import create_environment, format_cell

_EDITABLE_ARGUMENTS = ("word", "run", "step", "at", "anchor", "before", "after")


def require_versions(view: Callable[[RequestContext], str]) -> Callable[[], str]:
    """Decorate a view that needs a workspace with at least one version.

    Parameters
    ----------
    view
        A function that renders a page from the request's context.

    Returns
    -------
    callable
        A Flask view function. It renders instructions instead if the workspace is empty or does
        not exist.
    """

    @wraps(view)
    def handle_request() -> str:
        context = RequestContext.from_current_request()
        try:
            has_versions = bool(context.versions_by_run)
        except NotFoundError:
            has_versions = False
        return view(context) if has_versions else render_page("empty.html", context)

    return handle_request


def render_page(template_name: str, context: RequestContext, /, **variables: Any) -> str:
    """Render the page of the current view.

    Parameters
    ----------
    template_name
        A template that extends base.html.
    context
        The request's context, which the template receives as `context`.
    **variables
        The template's other variables.

    Returns
    -------
    str
        The HTML document.
    """
    return _render_document(template_name, context, context.recorded_queries, **variables)


def render_fragment(template_name: str, /, **variables: Any) -> str:
    """Return the HTML of the template `template_name`, with its `variables` escaped."""
    return _get_environment().get_template(template_name).render(variables)


def render_error_page(error: WordstrataError) -> str:
    """Return a page that shows `error`, with a form to correct the request's arguments."""
    state = PageState(request.args.to_dict())
    field_names = [name for name in _EDITABLE_ARGUMENTS if name in state.arguments]
    return _render_document("error.html", state, {}, error=error, field_names=field_names)


def format_full_cell(value: Any) -> str | None:
    """Return the complete text of `value`, or None if `format_cell` does not abbreviate it."""
    text = format_cell(value)
    if isinstance(value, str):
        return value if text.endswith("…") and text != value else None
    if isinstance(value, list | dict) and (text.endswith("…") or " numbers]" in text):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None


def escape_shell_controls(script: str) -> str:
    """Make a script safe to paste into a terminal, which would interpret its control characters.

    Parameters
    ----------
    script
        Shell commands whose arguments were quoted by `shlex.quote`.

    Returns
    -------
    str
        Equivalent commands, in which `printf` produces each control character but the newline.
    """

    def escape_character(character: str) -> str:
        if character == "\n" or escape_control_characters(character) == character:
            return character
        escapes = "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))
        return f"""'"$(printf '{escapes}')"'"""

    return script if script.isprintable() else "".join(map(escape_character, script))


def _render_document(
    template_name: str,
    context: PageState,
    queries: Mapping[str, RecordedQuery],
    /,
    **variables: Any,
) -> str:
    return render_fragment(
        template_name,
        context=context,
        recorded_queries=queries,
        views=current_app.blueprints,
        current_view=request.blueprint,
        **variables,
    )


@cache
def _get_environment() -> Environment:
    environment = create_environment("wordstrata.explorer")
    environment.globals.update(
        url_for=url_for,
        request=request,
        transient_arguments=TRANSIENT_ARGUMENTS,
        run_independent_arguments=RUN_INDEPENDENT_ARGUMENTS,
    )
    environment.filters.update(
        format_full_cell=format_full_cell, escape_shell_controls=escape_shell_controls
    )
    return environment
