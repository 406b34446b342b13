"""Files and rows of aliases."""

import pandas as pd
import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.aliases import read_aliases


@pytest.mark.parametrize(
    "content",
    [
        "bat1,bat\nicecream,ice cream\n",
        "\ufeffalias;word\r\nbat1;bat\r\nicecream;ice cream\r\n",
        "old\tnew\nbat1\tbat\nicecream\tice cream\nbat1\tbat\n",
        "to,from\nbat,bat1\nice cream,icecream\n",
        "# Senses\nbat1 => bat\nicecream => ice cream",
        "bat1 → bat\n\nicecream -> ice cream",
    ],
)
def test_read_aliases_any_file_layout_returns_same_mapping(write_file, content):
    aliases = read_aliases(write_file("a.txt", content), "utf-8")
    assert aliases == {"bat1": "bat", "icecream": "ice cream"}


def test_read_aliases_two_replacements_for_one_spelling_raises():
    with pytest.raises(InputError, match="'bat' to both 'bat1' and 'bat2'"):
        read_aliases([("bat", "bat1"), ("bat", "bat2")], "utf-8")


@pytest.mark.parametrize(
    "source",
    [
        {"bat1": "bat"},
        pd.Series({"bat1": "bat"}),
        pd.DataFrame({"new": ["bat"], "old": ["bat1"]}),
        [{"to": "bat", "from": "bat1"}],
        zip(["bat1"], ["bat"], strict=True),
    ],
    ids=lambda source: type(source).__name__,
)
def test_read_aliases_object_gives_mapping_of_file(source):
    assert read_aliases(source, "utf-8") == {"bat1": "bat"}


@pytest.mark.parametrize("source", [None, {}, [], pd.DataFrame()], ids=str)
def test_read_aliases_empty_source_gives_no_alias(source):
    assert read_aliases(source, "utf-8") == {}
