"""The conversion of results to JSON, and their printing."""

import math
from pathlib import Path

import pandas as pd

from wordstrata import Exported
from wordstrata.cli.output import print_result, to_json_value
from wordstrata.core.query_result import QueryResult


def test_to_json_value_of_dataclass_has_its_fields():
    export = Exported(ref="a@0", path=Path("a.npz"), words=2, dimensions=3)
    assert to_json_value(export) == {
        "ref": "a@0",
        "path": "a.npz",
        "words": 2,
        "dimensions": 3,
        "pending_edits": [],
    }


def test_to_json_value_of_query_result_replaces_non_finite_values():
    result = QueryResult(["word", "values"], [["owl", [0.5, math.nan, {"limit": math.inf}]]])
    assert to_json_value(result) == [{"word": "owl", "values": [0.5, None, {"limit": None}]}]


def test_to_json_value_of_dataframe_has_builtin_types():
    frame = pd.DataFrame({"rank": [1, 2], "weight": [0.5, math.nan], "lost": [["owl"], []]})
    records = to_json_value(frame)
    assert records == [
        {"rank": 1, "weight": 0.5, "lost": ["owl"]},
        {"rank": 2, "weight": None, "lost": []},
    ]
    assert type(records[0]["rank"]) is int


def test_print_result_as_text_escapes_each_line(capsys):
    print_result(["a\nb", "\x1b[2J"], False, list)
    assert capsys.readouterr().out == "a\\nb\n\\x1b[2J\n"


def test_print_result_on_nonzero_rank_prints_nothing(capsys, monkeypatch):
    for name, value in {"TORCHELASTIC_RUN_ID": "job", "WORLD_SIZE": "2", "RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    print_result(["owl"], True, list)
    assert capsys.readouterr().out == ""
