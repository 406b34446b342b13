"""Opening the stores and backups of earlier formats. The fixture files never change."""

from dataclasses import replace

import numpy as np
import pytest

from support.format_fixtures import load_store_fixture
from support.paths import DATA_DIRECTORY
from support.training import RELEASED_HMSGE
from wordstrata import GCN, HMSGE, ConflictError, GraphSettings, SkipGram
from wordstrata.graphstore.archive import Archive

DISABLED_STAGES = {"whitening": 0, "smoothing": 0, "balance": 0, "ridge": False}
FORMAT_4_DEFAULTS = HMSGE(
    first_steps=10,
    rate=0.02,
    multiscale=False,
    **DISABLED_STAGES,
    modality=GraphSettings(),
    joint=GraphSettings(alpha=0.3, steps=30, edge_term=0.04),
)
CORPUS_TEXT = "owl hawk owl harp\nbanjo cello harp banjo\nhawk owl cello\n" * 20


def load_and_check_store(workspace, neo4j_server, format_number):
    """Load a fixture, check that all of it is readable, and return its number of versions."""
    nodes = load_store_fixture(neo4j_server, format_number)["nodes"]
    ref_by_id = {node["id"]: node["ref"] for label, node in nodes if label == "GraphVersion"}
    assert sorted(workspace.log()["ref"]) == sorted(ref_by_id.values())
    vectors_by_id = {version_id: workspace.vectors(ref) for version_id, ref in ref_by_id.items()}
    for label, node in nodes:
        if label == "Meaning":
            assert vectors_by_id[node["version"]].loc[node["word"]].tolist() == node["vector"]
    assert workspace.neighbours("owl", "v1")["word"][0] == "hawk"
    assert neo4j_server.count_matches("(:WordstrataStore {format: 8})") == 1
    assert workspace.verify().problems == []
    return len(ref_by_id)


def check_skipgram_run(workspace, corpus_path):
    assert workspace.train(SkipGram(epochs=1), "more", corpus=corpus_path, from_="sg").words == 5


def check_format_4_additions(workspace):
    """Check the word attributes, and a run whose settings lack the later HM-SGE stages."""
    method = replace(FORMAT_4_DEFAULTS, dimensions=3, neighbours=2, iterations=0)
    assert not workspace.train(method, "fitted").changed
    with pytest.raises(ConflictError, match="other inputs or settings"):
        workspace.train(replace(method, smoothing=0.5), "fitted")
    released_defaults = replace(RELEASED_HMSGE, dimensions=3, neighbours=2, iterations=0)
    workspace.train(replace(released_defaults, rate=0.02, **DISABLED_STAGES), "again")
    assert workspace.diff("fitted", "again").words["change"].max() < 1e-3
    assert workspace.cypher("MATCH (w:VocabularyWord {kind: 'bird'}) RETURN w.text").size == 1


def check_format_5_additions(workspace):
    """Check the GCN's checkpoint, an unfinished run, `keep="final"` and the scores."""
    workspace.train(GCN(), "again", from_="net", device="cpu")
    assert np.allclose(workspace.vectors("again"), workspace.vectors("net-continued"), atol=1e-4)
    assert workspace.resume("cut", device="cpu").modified == []
    assert np.allclose(workspace.vectors("cut"), workspace.vectors("final"), atol=1e-4)
    assert len(workspace.query("versions.scores", run="base")) == 1


def test_store_of_format_1_gains_communities_and_resumes(workspace, neo4j_server):
    version_count = load_and_check_store(workspace, neo4j_server, 1)
    assert workspace.communities("v1")["label"].str.count(",").tolist() == [2]
    pattern = "(:GraphVersion {edits: 0})-->(:MeaningCommunity)"
    assert neo4j_server.count_matches(pattern) == version_count
    assert workspace.resume("cut").ref == "cut/joint@1"
    assert workspace.diff("base", "cut").overlap == 1


def test_store_of_format_7_replays_its_runs_and_merges_its_edits(workspace, neo4j_server):
    load_and_check_store(workspace, neo4j_server, 7)
    method = HMSGE(dimensions=3, neighbours=2, iterations=0)
    assert not workspace.train(method, "base", keep="final").changed
    assert not workspace.train(HMSGE(), "steered", from_="fixed").changed
    assert not workspace.edge_cut("banjo", "cello", at="input/text", tag="cleaned").changed
    merge = workspace.merge("fixed", "linked", tag="fixed")
    assert (merge.ref, merge.edits) == ("fixed/joint@1", 3)
    commands = workspace.describe("fixed").commands
    assert commands[-1] == "wordstrata merge fixed linked/joint@0 --tag fixed"


def test_backup_of_format_7_has_the_stored_hashes():
    archive = Archive.open(DATA_DIRECTORY / "format_7.backup")
    assert archive.modified_refs == []
    assert archive["fixed/joint@0"].graph.edits == {("hawk", "owl"): "cut"}


@pytest.mark.parametrize("source", ["store", "backup"])
@pytest.mark.parametrize("format_number", [2, 3, 4, 5])
def test_store_or_backup_of_later_format_is_readable_and_trainable(
    workspace, neo4j_server, write_file, source, format_number
):
    """Each fixture has a run, a tag and an edit. Formats 3 and 5 also have a skip-gram run."""
    if source == "store":
        load_and_check_store(workspace, neo4j_server, format_number)
    else:
        workspace.restore(DATA_DIRECTORY / f"format_{format_number}.backup")
    refs = workspace.log()["ref"].tolist()
    assert refs[:4] == ["input/text@0", "base/text@0", "base/joint@0", "fixed/joint@0"]
    assert not workspace.ingest(workspace.vectors("input/text"), "text").changed
    if format_number in (3, 5):
        check_skipgram_run(workspace, write_file("corpus.txt", CORPUS_TEXT))
    if format_number == 4:
        check_format_4_additions(workspace)
    if format_number == 5:
        check_format_5_additions(workspace)
    defaults = RELEASED_HMSGE if format_number == 5 else FORMAT_4_DEFAULTS
    base_method = replace(defaults, dimensions=3, neighbours=2, iterations=0, joint_iterations=0)
    assert not workspace.train(base_method, "base", modalities="text").changed
    assert workspace.verify().problems == []
    run = workspace.train(HMSGE(), "steered", from_="fixed")
    assert (run.edits, run.unmet) == (1, [])
