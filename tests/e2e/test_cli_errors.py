"""How commands report invalid input, and which workspace they select."""

import pytest

from support.samples import write_features


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("ingest absent.vec --modality text", "No such file"),
        ("ingest text.vec --modality text --encoding klingon", "klingon"),
        ("train hmsge --name base --dimensions 0", "dimensions must be"),
        ("neighbours owl --at base", "There is no base"),
        ("neighbours owl --at base -k 0", "k must be"),
        ("log nothing", "no run 'nothing'"),
        ("evaluate base", "--ratings"),
        ("cypher x -p k", "key=value"),
        ("query neighbours.tp", "Did you mean 'neighbours.top'"),
        ("query neighbours.top -p word=owl", "needs 'at'. For example"),
        ("query versions.log -p rnu=base", "no parameter 'rnu'"),
        ("diff a b --min-overlap 90", "--min-overlap must be a number from 0 to 1"),
        ("edge link owl --at base --tag v1", "two words, `pairs` (--pairs) or `query` (--query)"),
        ("delete base", "no run or modality"),
        ("prune --keep -1", "keep must be"),
        ("backup all.zip", "nothing to back up"),
        ("restore text.vec", "not a Wordstrata backup"),
        ("server stop", "only its own servers"),
    ],
)
@pytest.mark.usefixtures("module_workspace")
def test_command_with_invalid_input_exits_with_message_and_no_output(
    run_cli, tmp_path, command, expected_message
):
    write_features(tmp_path)
    result = run_cli(*command.split(), "--json")
    assert expected_message in result.exit_code
    assert result.stdout == ""


@pytest.mark.parametrize(
    "command",
    ["log --workspace zoo", "--workspace zoo diff a b", "--workspace other log --workspace zoo"],
)
def test_workspace_option_overrides_neo4j_uri_and_read_creates_nothing(run_cli, tmp_path, command):
    assert f"no workspace in {tmp_path / 'zoo'}" in run_cli(*command.split()).exit_code
    assert not any(tmp_path.iterdir())
