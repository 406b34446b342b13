"""Tests of a server's Java command line."""

import pytest

from wordstrata.graphstore.local.java import build_java_command


@pytest.mark.parametrize(
    ("user_options", "expected_defaults"),
    [
        ([], {"-XX:+UseParallelGC", "-Xms768m"}),
        (["-XX:+UseG1GC"], {"-Xms768m"}),
        (["-XX:+UseGCOverheadLimit", "-Xmx150m"], {"-XX:+UseParallelGC"}),
        (["-XX:+UseZGC", "-XX:MaxRAMPercentage=80"], set()),
    ],
)
def test_build_java_command_user_options_replace_conflicting_defaults(
    tmp_path, user_options, expected_defaults
):
    command = build_java_command([tmp_path], user_options)
    assert {"-XX:+UseParallelGC", "-Xms768m"} & set(command) == expected_defaults
    assert command[len(command) - len(user_options) :] == user_options
