"""Tests of the extraction of a failure's cause from the console log."""

import pytest

from wordstrata.graphstore.local.failures import find_root_cause


@pytest.mark.parametrize(
    ("console_log", "expected_cause"),
    [
        (b"", "no output"),
        (b"INFO  Started.\n", "its process was stopped or killed"),
        (b"Starting\nToo small maximum heap\n", "Too small maximum heap"),
        (
            b"INFO  Started.\nFATAL panic\nWriteError: failed\nCaused by: IOException: too large\n"
            b"FATAL panic\nLaterError: ignored\n",
            "IOException: too large",
        ),
    ],
)
def test_find_root_cause_console_log_gives_innermost_first_error(console_log, expected_cause):
    assert find_root_cause(console_log) == expected_cause
