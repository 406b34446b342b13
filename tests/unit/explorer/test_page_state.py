"""The arguments that links carry, and the commands and cells that pages show."""

import shlex

import pytest

from support.explorer_client import create_client, parse_arguments
from wordstrata import Workspace
from wordstrata.explorer.page_state import PageState
from wordstrata.explorer.pages import format_full_cell
from wordstrata.explorer.request_context import RequestContext

STATE = {"run": "base", "word": "a&b c", "marks": "[]", "step": "0", "zoom": "2"}


@pytest.mark.parametrize(
    ("overrides", "expected_arguments"),
    [
        ({}, STATE),
        ({"run": "base", "step": 1}, STATE | {"step": "1"}),
        ({"zoom": None, "marks": ""}, {"run": "base", "word": "a&b c", "step": "0"}),
        ({"run": "other"}, {"run": "other", "word": "a&b c", "marks": "[]"}),
        ({"query": "versions.log"}, STATE | {"query": "versions.log"}),
    ],
)
def test_build_url_carries_state(absent_workspace, overrides, expected_arguments):
    state = PageState(STATE | {"token": "secret", "text": "RETURN 1", "explain_word": "owl"})
    with create_client(absent_workspace).application.test_request_context():
        assert parse_arguments(state.build_url("map", **overrides)) == expected_arguments


def test_format_command_quotes_workspace_directory(tmp_path):
    directory = tmp_path / "it's a $workspace"
    context = RequestContext(Workspace(directory).query_runner, {})
    command = context.format_command("edge cut", at="-base")
    assert shlex.split(command)[1:] == ["edge", "cut", "--at=-base", "--workspace", str(directory)]


@pytest.mark.parametrize(
    ("value", "expected_text"),
    [
        ("short…", None),
        ([1, 2], None),
        ("x" * 501, "x" * 501),
        ({"vector": [0.123456] * 31}, f'{{"vector": {[0.123456] * 31}}}'),
    ],
    ids=range(4),
)
def test_format_full_cell_expands_only_abbreviated_values(value, expected_text):
    assert format_full_cell(value) == expected_text
