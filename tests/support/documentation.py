"""Read the pages of the manual, and extract their code examples."""

import re

import pytest

from support.paths import REPOSITORY_ROOT

PAGE_PATHS = [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]


def read_page(name):
    """Return the text of docs/`name`.md."""
    return (REPOSITORY_ROOT / "docs" / f"{name}.md").read_text("utf-8")


def list_examples(language, *, join_page=False):
    """Return a pytest parameter for each code block in `language`, or for each page's blocks."""
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    blocks_by_page = {path.stem: pattern.findall(path.read_text("utf-8")) for path in PAGE_PATHS}
    return [
        pytest.param(code, id=page_name)
        for page_name, blocks in blocks_by_page.items()
        for code in (["".join(blocks)] if join_page and blocks else blocks)
    ]
