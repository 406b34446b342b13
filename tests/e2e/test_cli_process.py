"""The command in its own process: the modules that it imports, its encoding and its exit code."""

import json
import os
import subprocess
import sys

import pytest

ARRAY_MODULES = {"numpy", "pandas", "pyarrow", "torch"}

# Runs `python -m wordstrata`, and prints the names of the loaded modules when it exits.
MODULE_LISTING_SCRIPT = """
import atexit, json, runpy, sys
atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr))
runpy.run_module("wordstrata", run_name="__main__")
"""


def run_and_list_modules(*arguments, **environment):
    """Run a command that must succeed, and return its output and the modules that it loaded."""
    process = subprocess.run(
        [sys.executable, "-P", "-c", MODULE_LISTING_SCRIPT, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout, set(json.loads(process.stderr.splitlines()[-1]))


@pytest.fixture(scope="module")
def two_word_workspace(module_workspace):
    module_workspace.ingest({"owl": [1, 0], "漢": [1, 1]}, "text")


@pytest.fixture
def server_environment(two_word_workspace, run_cli):
    """The variables that `run_cli` sets, which child processes inherit."""


def test_help_imports_no_array_library_or_driver():
    output, modules = run_and_list_modules("--help")
    assert "neighbours" in output
    assert modules & {*ARRAY_MODULES, "neo4j"} == set()


@pytest.mark.parametrize(
    "arguments",
    [
        ["log"],
        ["neighbours", "owl", "--at", "input/text"],
        ["query", "neighbours.top", "-p", "at=input/text", "-p", "word=owl"],
        ["cypher", "RETURN 1"],
    ],
    ids=lambda arguments: arguments[0],
)
@pytest.mark.usefixtures("server_environment")
def test_query_command_imports_driver_but_no_array_library(arguments):
    _, modules = run_and_list_modules(*arguments)
    assert "neo4j" in modules
    assert modules & ARRAY_MODULES == set()


@pytest.mark.usefixtures("server_environment")
def test_output_in_narrow_encoding_escapes_other_characters():
    arguments = ("neighbours", "owl", "--at", "input/text")
    output, _ = run_and_list_modules(*arguments, PYTHONIOENCODING="cp1252")
    assert "\\u6f22" in output


@pytest.mark.usefixtures("server_environment")
def test_error_prints_one_line_and_exits_with_1():
    command = [sys.executable, "-P", "-m", "wordstrata", "log", "nothing"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)
