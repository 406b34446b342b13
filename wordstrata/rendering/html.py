"""Render results as HTML for notebooks, reports and the explorer, with every value escaped."""

from dataclasses import fields
from functools import cache
from typing import Any

lazy import jinja2
lazy from markupsafe import Markup

from wordstrata.core.text import escape_control_characters
lazy from wordstrata.core.vocabulary import strip_sense_tag
lazy from wordstrata.rendering import styles
lazy from wordstrata.rendering.sankey import compute_sankey_layout

_MAX_CELL_LENGTH = 500
_MAX_LISTED_NUMBERS = 30


class HtmlReprMixin:
    """A dataclass mixin with which a notebook displays the non-empty fields as a table."""

    def _repr_html_(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        tables = {name: value for name, value in values.items() if hasattr(value, "_repr_html_")}
        cells = {
            name: value
            for name, value in values.items()
            if name not in tables and value not in (None, [], {})
        }
        return render_template("result.html", title=type(self).__name__, cells=cells, tables=tables)


def create_environment(*package_names: str) -> jinja2.Environment:
    """Create a Jinja environment with this package's templates, filters and globals.

    Parameters
    ----------
    *package_names
        Further packages, whose `templates` directories are searched after this package's.

    Returns
    -------
    jinja2.Environment
        A new environment that escapes every value and rejects undefined names. It has the filters
        `format_cell`, `escape_controls`, `format_percent`, `format_weight` and `render_word`, and
        the globals `styles` and `compute_sankey_layout`.
    """
    loaders = [jinja2.PackageLoader(name) for name in ("wordstrata.rendering", *package_names)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(styles=styles, compute_sankey_layout=compute_sankey_layout)
    environment.filters.update(
        format_cell=format_cell,
        escape_controls=escape_control_characters,
        format_percent="{:.1%}".format,
        format_weight=format_weight,
        render_word=render_word,
    )
    return environment


def render_template(template_name: str, /, **context: Any) -> str:
    """Render one of this package's templates.

    Parameters
    ----------
    template_name
        The name of a file in the `templates` directory.
    **context
        The template's variables.

    Returns
    -------
    str
        The rendered text.
    """
    return _get_default_environment().get_template(template_name).render(context)


def format_cell(value: Any) -> str:
    """Format `value` for a table cell: truncated to 500 characters, with controls escaped."""
    text = _format_value(value)
    ellipsis = "…" if len(text) > _MAX_CELL_LENGTH else ""
    return escape_control_characters(text[:_MAX_CELL_LENGTH]) + ellipsis


def format_weight(weight: float | None) -> str:
    """Format an edge's `weight`, which is None if the edge is absent."""
    return "no edge" if weight is None else f"{weight:.6g}"


def render_word(word: str) -> Markup:
    """Return the HTML of `word`. A sense tag is in small type, and a line can break before it."""
    stem = strip_sense_tag(word)
    template = '{}<wbr><small class="sense-tag">{}</small>' if stem != word else "{}{}"
    return Markup(template).format(*map(escape_control_characters, (stem, word[len(stem) :])))


@cache
def _get_default_environment() -> jinja2.Environment:
    return create_environment()


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        if len(value) > _MAX_LISTED_NUMBERS and isinstance(value[0], int | float):
            return f"[{len(value):,} numbers]"
        return ", ".join(map(_format_value, value[:_MAX_CELL_LENGTH]))
    if isinstance(value, dict):
        keys = [key for key in value if value[key] is not None]
        keys.sort(key=lambda key: key != "word")
        return "{" + "; ".join(f"{key}: {_format_value(value[key])}" for key in keys) + "}"
    if isinstance(value, float):
        # At least the digits that the command line prints.
        return str(round(value, 4)).removesuffix(".0") if abs(value) >= 1 else f"{value:.4g}"
    return "" if value is None else str(value)
