"""The commands of `describe` rebuild a version in an empty store, and its paragraph is true."""

import hashlib
import json
import shlex
import subprocess
import zipfile
from contextlib import chdir
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

from support.format_fixtures import load_store_fixture
from support.ratings import write_ratings
from support.samples import WORDS, make_features, write_features
from wordstrata import GCN, HMSGE, SVD, Concat, GraphSettings, NotFoundError, SkipGram

SMALL_HMSGE = HMSGE(dimensions=4, neighbours=3, iterations=0)
CORPUS_TEXT = "w01 w02 w01 w03\nw20 w21 w22 w20\nw02 w01 w21\n" * 20
SERVER_PREFIX = "# On the original server, run: "


def hash_file(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.fixture
def rebuild_version(workspace, neo4j_server, run_cli, tmp_path):
    """A function that rebuilds a reference in the emptied store, from another directory."""
    write_features(tmp_path)

    (tmp_path / "other").mkdir()

    def run_commands(description):
        for command in description.commands:
            if command.startswith(SERVER_PREFIX):
                assert run_cli(*shlex.split(command.removeprefix(SERVER_PREFIX))[1:]).exit_code == 0
        neo4j_server.delete_all()
        for command in description.commands:
            if command.startswith("wordstrata "):
                assert run_cli(*shlex.split(command)[1:]).exit_code == 0, command
            else:
                subprocess.run(["/bin/sh", "-c", command], check=True)

    def rebuild_and_describe(ref):
        description = workspace.describe(ref)
        with chdir("other"):
            run_commands(description)
        assert workspace.describe(ref).hash == description.hash
        return description

    return rebuild_and_describe


def test_describe_with_input_chain_edit_and_added_words_rebuilds_hash(workspace, rebuild_version):
    text = pd.DataFrame(make_features()["text"]).T
    text[:40].mul(2).to_csv("old.csv")
    visual = pd.DataFrame(make_features()["visual"]).T
    visual.iloc[3, 2] = None
    visual.to_csv("visual.csv")
    text[:30].to_csv("first $part.csv")
    text[30:40].to_csv("second's.csv")
    Path("words.txt").write_text("\n".join(WORDS[:36]))
    workspace.ingest("old.csv", "text")
    workspace.ingest("first $part.csv", "text", replace=True)
    workspace.ingest("second's.csv", "text", add=True)
    workspace.ingest("visual.csv", "visual", limit=50)
    method = replace(SMALL_HMSGE, overrides={"visual": GraphSettings(beta=0.25)}, rescale=True)
    workspace.train(method, "base", words="words.txt", seed=7, keep="final")
    workspace.edge_cut(pairs=[("w01", "w02"), ("w03", "w04")], at="base", tag="fixed")
    workspace.train(HMSGE(joint=GraphSettings(mu=0.5), block=16), "steered", from_="fixed")
    workspace.ingest("text.vec", "text", add=True, replace=True, limit=45)
    workspace.train(HMSGE(), "grown", from_="steered", add_words="shared")
    workspace.tag("grown", "v1")
    workspace.prune()

    description = rebuild_version("v1")
    assert description.notes == []
    file_names = ["first $part.csv", "second's.csv", "text.vec", "visual.csv", "words.txt"]
    expected_hashes = {name: hash_file(name) for name in file_names}
    hashes = {source["name"]: source["sha256"] for source in description.sources}
    assert hashes == expected_hashes | {"list": None}
    for phrase in (
        f"words.txt (SHA-256 {expected_hashes['words.txt']})",
        "1 missing value was replaced by the feature's mean",
        "only the first 50 words were read",
        '1 word lacked "visual"',
        "2 word pairs (w01–w02 and w03–w04) not to be neighbours",
        "except for block = 16 and joint (mu = 0.5)",
        "further departed from the published method as follows: the loss was computed within",
        "added 9 words to steered/joint@0",
        "The random seed was 7",
        f"Wordstrata {metadata.version('wordstrata')}",
    ):
        assert phrase in description.methods
    assert description.methods.count(" lacked ") == 1  # No added word lacks a modality.
    assert description.citations[0].startswith("Mariella Dimiccoli, Herwig Wendt and Pau Batlle")
    assert len(description.citations) == description.bibtex.count("@") == 2


def test_describe_of_restored_merge_rebuilds_its_edits_and_weights(
    workspace, neo4j_server, run_cli, rebuild_version
):
    def read_state():
        return neo4j_server.run_query(
            """MATCH (version:GraphVersion) WHERE version.edit IS NOT NULL
            RETURN version.ref AS ref, version.edit_hash, version.weight_hash ORDER BY ref"""
        )

    workspace.ingest("text.vec", "text", limit=8)
    workspace.ingest(modality="text", remove=["w07"])
    workspace.edge_link(pairs=[("w01", "w02"), ("w03", "w04")], at="input/text", tag="left")
    workspace.edge_cut("w01", "w02", at="input/text", tag="right")
    workspace.edge_set({("w01", "w05"): 0.1, ("w05", "w01"): 3}, at="right", tag="right")
    workspace.edge_drop("w03", "w04", at="left", tag="left")
    workspace.merge("right", "left", tag="left", theirs=True, message="Joined")
    expected_state, expected_log = read_state(), workspace.log()
    workspace.backup("all.backup")
    neo4j_server.delete_all()
    assert run_cli("restore", "all.backup").exit_code == 0
    assert workspace.log().equals(expected_log)
    assert workspace.verify("left").problems == []

    description = rebuild_version("left")
    assert read_state() == expected_state
    for phrase in (
        "Then 1 word was removed",
        "set the weights of 2 edges",
        "reverted the edits of 1 word pair (w03–w04)",
        "left/text@1 was preferred in 1 conflict",
    ):
        assert phrase in description.methods


def test_describe_with_corpus_labels_and_shuffle_rebuilds_hash(workspace, rebuild_version):
    with zipfile.ZipFile("corpus.zip", "w") as archive:
        archive.writestr("a.txt", CORPUS_TEXT)
    workspace.ingest("visual.csv", "visual")
    workspace.edge_link("w01", "w20", at="input/visual", tag="linked")
    method = SkipGram(dimensions=4, epochs=1, neighbours=2, threads=1, variant="b", margin=0.7)
    workspace.train(method, "sg", corpus="corpus.zip/a.txt", visual="visual")
    labels = {word: ["a, b", '"c"'][index % 2] for index, word in enumerate(WORDS[1:30])}
    workspace.train(
        GCN(dimensions=4, iterations=1, steps=2, dropout=0.25),
        "net",
        modalities="text=sg,visual=linked",
        words=WORDS[1:30],
        shuffle="text",
        labels=pd.Series(labels),
    )

    description = rebuild_version("net")
    assert f"corpus.zip/a.txt (SHA-256 {hash_file('corpus.zip')}), with 220 tokens" in (
        description.methods
    )
    assert 'the vectors of "text" were permuted' in description.methods
    assert "the labels of 20 words in 2 categories" in description.methods
    first_names = [citation.split()[0] for citation in description.citations]
    assert first_names == ["Mariella", "Thomas", "Angeliki", "Tomas", "The"]


def test_describe_with_tuning_object_and_changed_file_exports_inputs(workspace, rebuild_version):
    workspace.ingest(make_features()["text"], "text")
    workspace.ingest("visual.csv", "visual")
    ratings_path = write_ratings(Path.cwd())
    held_out = workspace.tune(ratings_path, name="best", words="shared", trials=1).held_out
    Path("visual.csv").write_text(Path("visual.csv").read_text().replace("w01", "w99"))

    description = rebuild_version("best")
    assert description.tuning["best"]["held_out"] == held_out
    assert f"(SHA-256 {hash_file(ratings_path)}). The search used no pair" in description.methods
    assert f"{len(held_out)} held-out words ({held_out[0]}, " in description.methods
    assert "read from a Python dict" in description.methods
    assert "the 59 words that had every modality" in description.methods
    assert "The file visual.csv has changed since it was read." in description.notes


def test_describe_with_replaced_ancestor_copies_result(workspace, rebuild_version):
    workspace.ingest("text.vec", "text", limit=20)
    workspace.train(Concat(), "base")
    workspace.edge_cut("w01", "w02", at="base", tag="fixed")
    workspace.delete("base", force=True)
    workspace.train(SVD(dimensions=2), "base")

    description = rebuild_version("fixed")
    assert "The origin of base/joint@0 is no longer on record." in description.methods
    assert "principal components" not in description.methods
    assert "only copy its vectors" in description.notes[0]


def test_describe_after_replay_and_restore_is_equal_and_omits_home(
    workspace, neo4j_server, run_cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_features(tmp_path)
    workspace.ingest(tmp_path / "text.vec", "text", limit=20)
    workspace.train(Concat(), "base", device="cpu")
    expected = run_cli("describe", "base", "--json").json
    assert expected["commands"][0] == "wordstrata ingest '~/text.vec' --modality text --limit 20"
    relative_commands = run_cli("describe", "base", "--relative", "--json").json["commands"]
    assert relative_commands[0].startswith("wordstrata ingest text.vec ")
    assert str(tmp_path) not in json.dumps(expected)
    assert not workspace.ingest(workspace.vectors("input/text"), "text").changed
    workspace.backup("all.backup")
    neo4j_server.delete_all()
    assert run_cli("restore", "all.backup").exit_code == 0

    assert run_cli("describe", "base", "--json").json == expected
    assert set(expected["commands"]) <= set(run_cli("describe", "base").stdout.splitlines())
    ingested, trained = run_cli("log", "--json").json
    assert (ingested["source"], ingested["source_sha256"]) == ("text.vec", hash_file("text.vec"))
    assert (trained["software"], trained["device"]) == (metadata.version("wordstrata"), "cpu")
    with pytest.raises(NotFoundError, match="There is no absent"):
        workspace.describe("absent")


@pytest.mark.parametrize("format_number", [3, 6])
def test_describe_of_earlier_format_states_what_was_not_recorded(
    workspace, neo4j_server, format_number
):
    load_store_fixture(neo4j_server, format_number)
    log = workspace.log().query("status == 'complete'").drop_duplicates("run", keep="last")
    for ref in log["ref"]:
        description = workspace.describe(ref)
        assert description.methods.endswith("Its version was not recorded.")
        assert "SHA-256" not in description.methods
        assert description.notes


def test_describe_of_run_on_earlier_format_input_rebuilds_hash(
    workspace, neo4j_server, rebuild_version
):
    load_store_fixture(neo4j_server, 6)
    Path("more.vec").write_text("lute 1 2 4\n")
    workspace.ingest("more.vec", "text", add=True)
    workspace.train(Concat(), "new", modalities="old=input/text@0,text")

    description = rebuild_version("new")
    assert "read from a source that was not recorded" in description.methods
    assert description.commands[-2].endswith("more.vec --modality text --add --tag text-v1")
    assert "The hash may differ." in description.notes[-1]
