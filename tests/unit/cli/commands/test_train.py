"""The `train` commands that are generated from the method registry."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import pytest
import typer

from support.public_interface import list_options
from wordstrata import HMSGE, Concat
from wordstrata.cli.commands.train import build_method, create_train_app
from wordstrata.embedding.base import OptionHelp
from wordstrata.embedding.registry import list_method_classes

COMMON_OPTIONS = "name from neighbours set seed keep tag message -m device encoding workspace json"
FUSION_OPTIONS = "modalities words shuffle"
EXPECTED_OPTIONS = {
    "hmsge": (
        f"{FUSION_OPTIONS} add-words update preset dimensions iterations joint-iterations layer"
    ),
    "skipgram": (
        "corpus visual preset tokenised variant hold-out epochs negative window sample rate "
        "dimensions min-count vocabulary threads"
    ),
    "concat": FUSION_OPTIONS,
    "svd": f"{FUSION_OPTIONS} dimensions",
    "cca": f"{FUSION_OPTIONS} dimensions shrinkage",
    "ctl": f"{FUSION_OPTIONS} dimensions mask",
    "sae": f"{FUSION_OPTIONS} dimensions steps",
    "snf": f"{FUSION_OPTIONS} dimensions iterations",
    "gcn": f"{FUSION_OPTIONS} labels edges hold-out dimensions iterations steps",
}


@dataclass(frozen=True, kw_only=True)
class UnregisteredMethod(Concat):
    name: ClassVar[str] = "unregistered"
    summary: ClassVar[str] = "A method that the CLI has no code for."
    requires_labels: ClassVar[bool] = True

    layer_count: Annotated[int, OptionHelp("Number of layers.")] = 2
    use_bias: Annotated[bool, OptionHelp("Add a bias term.")] = False
    hidden_setting: float = 0.5


@pytest.fixture(scope="module")
def train_commands():
    train_app = create_train_app([*list_method_classes(), UnregisteredMethod])
    return typer.main.get_command(train_app).commands


def get_option_names(command):
    return {spelling.removeprefix("--") for spelling in list_options(command)}


@pytest.mark.parametrize(("method_name", "options"), EXPECTED_OPTIONS.items(), ids=EXPECTED_OPTIONS)
def test_create_train_app_gives_each_method_its_options(train_commands, method_name, options):
    expected = f"{COMMON_OPTIONS} {options}".split()
    assert get_option_names(train_commands[method_name]) == set(expected)


def test_create_train_app_with_new_method_derives_its_command(train_commands):
    command = train_commands["unregistered"]
    expected = f"{COMMON_OPTIONS} {FUSION_OPTIONS} labels layer-count use-bias".split()
    assert get_option_names(command) == set(expected)
    assert command.help == UnregisteredMethod.summary


def test_build_method_without_preset_marks_only_given_options_explicit():
    method = build_method(HMSGE, dimensions=8, iterations=None)
    assert method.get_explicit_values() == {"dimensions": 8}


def test_build_method_with_preset_overrides_it_and_marks_all_explicit():
    method = build_method(HMSGE, preset="paper", dimensions=8, iterations=None)
    expected = HMSGE.from_preset("paper").get_explicit_values() | {"dimensions": 8}
    assert method.get_explicit_values() == expected


@pytest.mark.parametrize("command", ["train skipgram --name run a.txt", "resume run a.txt"])
def test_corpus_file_without_corpus_option_is_usage_error(run_cli_offline, command):
    result = run_cli_offline(*command.split())
    assert result.exit_code == 2
    assert "'a.txt'" in result.stderr
    assert "--corpus" in result.stderr
