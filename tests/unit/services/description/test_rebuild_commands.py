"""Generated options and tables are read back as the values from which they were made."""

import shlex
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordstrata import GCN, HMSGE, GraphSettings, SkipGram
from wordstrata.embedding.registry import list_method_classes
from wordstrata.graphstore.provenance import IngestStep, SourceKind, SourceRecord
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.benchmarks.loader import load_categories
from wordstrata.ingest.formats.word_list import read_words
from wordstrata.ingest.formats.word_pairs import read_pairs
from wordstrata.services.description.ancestry import Ancestry, IngestedAncestor
from wordstrata.services.description.rebuild_commands import build_commands, build_setting_options
from wordstrata.services.description.shell_script import ShellScript, format_command
from wordstrata.services.training.setting_values import build_method

SPECIAL_WORDS = [
    *("NA", "null", "1984", "007", "word", "total", "-ing", "=1+1", "'=x", "#tag", "a,b", "a;b"),
    *('5"', "it's", "$(id)", "%s", "back\\slash", "ice cream", "apollo 11", "café", "*"),
]
FRACTIONS = st.floats(0.001, 1)
GRAPH_SETTINGS = st.builds(GraphSettings, mu=FRACTIONS, bandwidth=st.none() | FRACTIONS)
HMSGE_SETTINGS = st.builds(
    replace,
    st.sampled_from([HMSGE(), HMSGE.paper()]).map(lambda method: replace(method, dimensions=9)),
    layer=st.sampled_from([None, 1]),
    rescale=st.booleans(),
    joint=GRAPH_SETTINGS,
    overrides=st.dictionaries(st.sampled_from(["text", "a-b"]), GRAPH_SETTINGS),
)


def rebuild_method(method, inherited=None):
    options = build_setting_options(method, inherited)
    rebuilt = build_method(type(method), assignments=options.pop("set"), **options)
    return rebuilt.inherit_settings(inherited) if inherited else rebuilt


def write_table(directory, rows, name="a table.csv"):
    script = ShellScript()
    script.add_table(name, rows)
    for command in script.commands:
        subprocess.run(shlex.split(command), cwd=directory, check=True)
    return directory / name


def build_input_commands(step, workspace_directory=None):
    version = Version(0, "input/text@2", "input", "text", 2, 3, 0, 2, "0", 0, None)
    ancestry = Ancestry(version, [IngestedAncestor(version=version, steps=[step])], [])
    return build_commands(ancestry, workspace_directory)[0]


@pytest.mark.parametrize("method_class", list_method_classes())
def test_build_setting_options_of_defaults_or_preset_sets_nothing(method_class):
    assert build_setting_options(method_class()) == {"preset": None, "set": []}
    for preset in set(method_class.presets) - {"fast"}:
        assert build_setting_options(method_class.from_preset(preset)) == {
            "preset": preset,
            "set": [],
        }


@given(HMSGE_SETTINGS, st.none() | HMSGE_SETTINGS)
def test_build_setting_options_of_any_hmsge_settings_round_trips(method, inherited):
    assert rebuild_method(method, inherited) == method


@pytest.mark.parametrize(
    ("method", "inherited"),
    [
        (SkipGram(epochs=3, rate=0.002), SkipGram(rate=0.05)),
        (SkipGram(epochs=1, rate=0.05), SkipGram(rate=0.05)),
        (SkipGram(centre=False, smoothing=0, propagation=0), None),
        (replace(SkipGram.paper(), centre=True, smoothing=0.5, rate=None), None),
        (GCN(edges="12", rate=1e-5), None),
    ],
)
def test_build_setting_options_of_dependent_settings_round_trips(method, inherited):
    assert rebuild_method(method, inherited) == method


def test_format_command_passes_special_text_through_shell():
    options = {"from_": "a\nb", "set": SPECIAL_WORDS, "add": True, "limit": None, "seed": 0}
    command = format_command("edge cut", "-a", "b c", options=options)
    shim = 'wordstrata() { printf "%s\\0" "$@"; }'
    output = subprocess.check_output(["/bin/sh", "-c", f"{shim}; {command}"]).decode()
    set_options = [
        token
        for word in SPECIAL_WORDS
        for token in (["--set=-ing"] if word == "-ing" else ["--set", word])
    ]
    expected = ["edge", "cut", "--from", "a\nb", *set_options, "--add", "--seed", "0"]
    assert output.split("\0")[:-1] == [*expected, "--", "-a", "b c"]


@pytest.mark.parametrize("words", [SPECIAL_WORDS, [str(number) for number in range(1_200)]])
def test_add_table_is_read_back_by_word_pair_and_label_readers(tmp_path, words):
    assert read_words(write_table(tmp_path, [("word",), *zip(words)])) == words
    pairs = list(zip(words, [*words[1:], words[0]], strict=True))
    assert list(read_pairs(write_table(tmp_path, [("word1", "word2"), *pairs]), "utf-8")) == pairs
    labels = [(word, ["1", "a, b", "bird"][index % 3]) for index, word in enumerate(words)]
    path = write_table(tmp_path, [("word", "category"), *labels], "labels.yaml")
    categories = load_categories(path, "utf-8", "labels").data
    assert {(word, name) for name in categories for word in categories[name]} == set(labels)


def test_build_commands_with_object_exports_from_workspace_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    step = IngestStep(sources={"source": [SourceRecord(SourceKind.OBJECT, "DataFrame")]})
    assert build_input_commands(step, tmp_path / "zoo") == [
        "wordstrata export input/text@2 input.text.2.npz --workspace '~/zoo'",
        "wordstrata ingest input.text.2.npz --modality text",
    ]


def test_build_commands_with_model_pins_commit_and_default_prompt():
    step = IngestStep(
        sources={"source": [SourceRecord(SourceKind.FILE, "-a.csv", "/absent/-a.csv")]},
        options={"revision": "main", "attributes": {"kind": 2}, "replace": True},
        model={"name": "org/model", "revision": "main", "commit": "c0ffee", "prompt": "query: "},
    )
    assert build_input_commands(step) == [
        "wordstrata ingest /absent/-a.csv --modality text --revision c0ffee --attributes kind=2 "
        "--encoder org/model --prompt 'query: '"
    ]
