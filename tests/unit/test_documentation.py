"""The manual covers every command, option and query, and its links resolve."""

import dataclasses
import re
import runpy

import pytest

import wordstrata
from support.documentation import PAGE_PATHS, read_page
from support.paths import REPOSITORY_ROOT
from support.public_interface import iter_commands, list_options

COMMANDS = dict(iter_commands())
OPTION_PATTERN = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
LINKING_PATHS = [*PAGE_PATHS, REPOSITORY_ROOT / "CHANGELOG.md"]


def list_anchors(page_path):
    """Return the anchor that GitHub generates for each heading of a Markdown page."""
    headings = re.findall(r"^#+ (.*)", page_path.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", COMMANDS)
def test_command_reference_names_command_and_options_in_its_section(name):
    sections = re.split(r"^(?=#+ )", read_page("commands"), flags=re.MULTILINE)
    [common_section] = [text for text in sections if text.startswith("## Options of every command")]
    command_sections = [text for text in sections if re.search(rf"`{name}\b", text)]
    assert command_sections
    documented_options = OPTION_PATTERN.findall(common_section + "".join(command_sections))
    assert set(list_options(COMMANDS[name])) - set(documented_options) == set()


def test_api_reference_equals_generated_page():
    script = runpy.run_path(REPOSITORY_ROOT / "scripts/make_api_reference.py")
    assert read_page("api") == script["render_page"](), "Run scripts/make_api_reference.py."


def test_api_reference_describes_every_field_including_inherited_ones():
    script = runpy.run_path(REPOSITORY_ROOT / "scripts/make_api_reference.py")
    for name in wordstrata.__all__:
        if dataclasses.is_dataclass(item := getattr(wordstrata, name)):
            entry = "\n".join(script["iter_entry_blocks"](name, item))
            described_names = ", ".join(re.findall(r"^- `(.*?)`", entry, re.MULTILINE)).split(", ")
            assert {field.name for field in dataclasses.fields(item)} <= set(described_names), name


def test_query_reference_names_every_query(tmp_path):
    names = wordstrata.Workspace(tmp_path).query()["name"]
    assert [name for name in names if f"`{name}`" not in read_page("queries")] == []


@pytest.mark.parametrize("page_path", LINKING_PATHS, ids=lambda path: path.stem)
def test_page_links_resolve_to_file_and_heading(page_path):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page_path.read_text("utf-8")):
        target_path = page_path.parent / target if target else page_path
        assert target_path.exists()
        assert not anchor or anchor in list_anchors(target_path), f"{target}#{anchor}"
