"""The Jinja environment, table cells and the notebook mixin."""

from dataclasses import dataclass

import pytest
from jinja2 import TemplateNotFound

from wordstrata.rendering.html import HtmlReprMixin, create_environment, format_cell, render_word


@dataclass
class ExampleResult(HtmlReprMixin):
    words: list[str]
    note: str | None


def test_repr_html_escapes_values_and_omits_empty_fields():
    html = ExampleResult(["<b>"], note=None)._repr_html_()
    assert "<th>words</th><td>&lt;b&gt;</td>" in html
    assert "<th>note</th>" not in html


def test_render_word_escapes_stem_and_separates_sense_tag():
    assert render_word("<b>\n") == r"&lt;b&gt;\n"
    assert render_word("<b>_(a&b)") == '&lt;b&gt;<wbr><small class="sense-tag">_(a&amp;b)</small>'


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, ""),
        (1 / 3, "0.3333"),
        ([12345.678, 4.71312, -10.0], "12345.678, 4.7131, -10"),
        (["a", "b\n"], r"a, b\n"),
        (list(range(31)), "[31 numbers]"),
        ({"rank": 1, "cosine": None, "word": "owl"}, "{word: owl; rank: 1}"),
        pytest.param("x" * 501, "x" * 500 + "…", id="long_text"),
    ],
)
def test_format_cell_returns_compact_text(value, expected):
    assert format_cell(value) == expected


def test_create_environment_adds_templates_of_named_packages_only(tmp_path, monkeypatch):
    template_directory = tmp_path / "example_views" / "templates"
    template_directory.mkdir(parents=True)
    (template_directory.parent / "__init__.py").touch()
    (template_directory / "page.html").write_text(
        '{% import "diff_macros.html" as diff_macros %}{{ words|format_cell }}'
    )
    monkeypatch.syspath_prepend(tmp_path)
    template = create_environment("example_views").get_template("page.html")
    assert template.render(words=["<b>", "owl"]) == "&lt;b&gt;, owl"
    with pytest.raises(TemplateNotFound):
        create_environment().get_template("page.html")
