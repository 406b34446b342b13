"""The report of `demo`."""

from pathlib import Path

import pandas as pd

from support.sample_results import DIFF, RUN
from wordstrata.cli.formatters.demo import format_demo
from wordstrata.demo.pipeline import DemoResult

RESULT = DemoResult(
    workspace=Path("/data/my demo"),
    run=RUN,
    neighbours={"owl": {"input/text": ["bat", "emu"], "base": ["emu"]}},
    communities=pd.DataFrame([{"community": 0, "size": 2, "words": ["emu", "owl"]}]),
    diff=DIFF,
)


def test_format_demo_starts_with_run_and_names_each_word_once():
    lines = list(format_demo(RESULT, "wordstrata"))
    assert lines[0].startswith("Trained base")
    assert lines[5:7] == ["owl   input/text  bat, emu", "      base        emu"]


def test_format_demo_suggests_commands_for_program_and_quoted_workspace():
    lines = list(format_demo(RESULT, "/opt/wordstrata"))
    assert "  export WORDSTRATA_WORKSPACE='/data/my demo'" in lines
    assert "  /opt/wordstrata history owl --at base/visual" in lines
