"""Runs that an earlier release stored keep their recipe hashes and checkpoint array names."""

from dataclasses import replace

import numpy as np
import pytest

from support.format_fixtures import load_store_fixture
from support.training import RELEASED_HMSGE
from wordstrata import GCN, HMSGE, Concat, SkipGram

SMALL_HMSGE = replace(RELEASED_HMSGE, dimensions=3, neighbours=2, iterations=0, joint_iterations=0)
SMALL_GCN = GCN(dimensions=4, iterations=1, neighbours=2, hold_out=0, dropout=0)
SKIPGRAM_SETTINGS = {"epochs": 1, "dimensions": 4, "neighbours": 2, "threads": 1}


@pytest.fixture(scope="module")
def released_workspace(module_workspace, neo4j_server):
    load_store_fixture(neo4j_server, 6)
    return module_workspace


@pytest.fixture(autouse=True)
def input_files(write_file, tmp_path, monkeypatch):
    write_file("a.txt", "owl hawk owl harp\nbanjo cello harp banjo\nhawk owl cello\n" * 20)
    instrument_lines = "".join(f"{word}\tinstrument\n" for word in ("banjo", "cello", "harp"))
    write_file("labels.tsv", f"word\tcategory\n{instrument_lines}hawk\tbird\nowl\tbird\n")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "method", "options"),
    [
        ("base", SMALL_HMSGE, {"modalities": "text"}),
        ("subset", SMALL_HMSGE, {"words": ["banjo", "cello", "harp", "hawk"]}),
        ("extended", HMSGE(), {"from_": "subset", "add_words": ["owl"]}),
        ("edited", HMSGE(), {"from_": "fixed"}),
        ("shuffled", Concat(neighbours=2), {"shuffle": "visual", "seed": 3}),
        ("net", SMALL_GCN, {"labels": "labels.tsv"}),
        ("net-continued", GCN(), {"from_": "net"}),
        ("sg", SkipGram(**SKIPGRAM_SETTINGS), {"corpus": "a.txt"}),
        (
            "grounded",
            SkipGram(**SKIPGRAM_SETTINGS, variant="b", agreement=False),
            {"corpus": "a.txt", "visual": "visual"},
        ),
    ],
)
def test_train_with_stored_recipe_changes_nothing(released_workspace, name, method, options):
    assert not released_workspace.train(method, name, **options).changed


def test_edge_cut_with_stored_edit_changes_nothing(released_workspace):
    assert not released_workspace.edge_cut("owl", "hawk", at="base", tag="fixed").changed


def test_train_from_stored_gcn_checkpoint_reproduces_stored_continuation(released_workspace):
    released_workspace.train(GCN(), "again", from_="net", device="cpu")
    expected = released_workspace.vectors("net-continued")
    assert np.allclose(released_workspace.vectors("again"), expected, atol=1e-4)


def test_train_from_stored_skipgram_checkpoint_keeps_visual_space(released_workspace):
    released_workspace.train(SkipGram(), "more", from_="grounded", corpus="a.txt")
    for ref in ("grounded", "more"):
        assert len(released_workspace.pictures("owl", ref)) == 4
