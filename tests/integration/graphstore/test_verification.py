"""Changes in place: `verify` detects them, and training, edits and backups report them."""

import pytest

from support.modifications import NEGATE_VECTOR, SCALE_WEIGHT, modify_version
from support.patching import run_after_call
from support.samples import WORDS, make_features
from wordstrata import GCN, HMSGE, SVD, ConflictError, NotFoundError, StoreError
from wordstrata.graphstore import version_writer

JOINT_ONLY_HMSGE = HMSGE(dimensions=4, layer=2, joint_iterations=0)
REMOVE_FORMAT_6_HASHES = """MATCH (n:GraphVersion|Meaning)
REMOVE n.edge_hash, n.weight_hash, n.edit_hash, n.checkpoint_hash, n.checksum"""
EXPECTED_PROBLEM_BY_CLAUSE = {
    NEGATE_VECTOR: "words or vectors",
    "SET m.vector = [1.0]": "vectors",
    "SET m.vector = 'text'": "vectors",
    "SET m.vector = [x IN m.vector | 0.0 / 0]": "vectors",
    "SET m.word = 'zebra'": "words or vectors",
    "SET m.word = 7": "words",
    "DETACH DELETE m": "words",
    "CREATE (:Meaning {version: m.version, word: 'zebra'})": "words",
    SCALE_WEIGHT: "weights",
    "SET e.weight = 'text'": "weights",
    "SET e.weight = [1, 2]": "weights",
    "REMOVE e.weight": "weights",
    "SET e.cosine = e.cosine + 0.001": "edges",
    "DELETE e": "edges",
    "CREATE (m)-[:NEAR {cosine: 0.1, weight: 0.1}]->(n)": "edges",
    "CREATE (m)-[copy:NEAR]->(m) SET copy = properties(e) DELETE e": "edges",
    "CREATE (m)-[:EDIT {kind: 'cut'}]->(n)": "edits",
}


def list_refs(problems):
    return [problem["ref"] for problem in problems]


@pytest.mark.parametrize(
    "has_hashes", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["format 6", "format 5"]
)
def test_verify_after_each_kind_of_change_reports_only_changed_versions(
    workspace, neo4j_server, has_hashes
):
    workspace.ingest(make_features()["text"], "text", words=WORDS[:24])
    method = HMSGE(dimensions=4, layer=2, joint_iterations=len(EXPECTED_PROBLEM_BY_CLAUSE))
    workspace.train(method, "base", device="cpu")
    if not has_hashes:
        neo4j_server.run_query(REMOVE_FORMAT_6_HASHES)
    assert workspace.verify().problems == []

    # Each clause changes its own version. The input and the first two versions remain intact.
    all_refs = workspace.log()["ref"].tolist()
    intact_refs, changed_refs = all_refs[:3], all_refs[3:]
    for ref, clause in zip(changed_refs, EXPECTED_PROBLEM_BY_CLAUSE, strict=True):
        modify_version(workspace, ref, clause)
    result = workspace.verify()
    assert (result.versions, list_refs(result.problems)) == (len(all_refs), changed_refs)
    for problem, clause in zip(result.problems, EXPECTED_PROBLEM_BY_CLAUSE, strict=True):
        assert EXPECTED_PROBLEM_BY_CLAUSE[clause] in problem["problem"], clause

    # A VocabularyWord node is shared, so a change to it affects every version.
    modify_version(workspace, intact_refs[-1], "MATCH (m)-[:OF]->(w) SET w.text = 'zebra'")
    problems = workspace.verify(*intact_refs).problems
    assert list_refs(problems) == intact_refs
    assert all("VocabularyWord" in problem["problem"] for problem in problems)


def test_verify_with_extreme_values_reports_no_problem(workspace):
    vectors = {"a": [-0.0, 1e-45, 1], "b": [1e15, -0.0, 1], "c": [1, 1, 0], "d": [1, 1, 0]}
    workspace.ingest(vectors, "text")
    workspace.ingest({"alone": [1, 2]}, "single")
    assert workspace.verify().problems == []
    with pytest.raises(NotFoundError, match="input/audio"):
        workspace.verify("input/audio")


def test_verify_after_changed_checkpoint_and_edit_reports_both(workspace_with_inputs, write_file):
    workspace = workspace_with_inputs
    labels = "".join(f"{word},c{index // 12}\n" for index, word in enumerate(WORDS))
    labels_path = write_file("labels.csv", labels)
    workspace.train(GCN(dimensions=4, iterations=2), "net", labels=labels_path, device="cpu")
    workspace.edge_cut("w01", "w02", at="net", tag="fixed")
    assert workspace.verify().problems == []
    workspace.cypher("MATCH ()-[e:EDIT]->() SET e.kind = 'link'", write=True)
    workspace.cypher(
        """MATCH (:GraphVersion {ref: 'net/joint@1'})-->(target {array: '0.bias'})
        MATCH (source:CheckpointChunk {array: '1.bias'}) SET target.bytes = source.bytes""",
        write=True,
    )
    assert workspace.verify().problems == [
        {"ref": "net/joint@1", "problem": "the checkpoint's weights were changed"},
        {"ref": "fixed/joint@0", "problem": "edits were changed"},
    ]


def test_train_after_change_between_steps_reports_it(workspace):
    workspace.ingest(make_features()["text"], "text")
    with run_after_call(
        version_writer,
        "publish_step",
        1,
        lambda: modify_version(workspace, "base/text@0", SCALE_WEIGHT),
    ):
        run = workspace.train(HMSGE(dimensions=4, iterations=0, joint_iterations=0), "base")
    assert list_refs(run.modified) == ["base/text@0"]


def test_train_from_edit_of_changed_input_reports_it(workspace_with_inputs, caplog):
    workspace = workspace_with_inputs
    modify_version(workspace, "input/visual@0", NEGATE_VECTOR)
    workspace.edge_cut("w01", "w02", at="input/visual", tag="fixed")
    assert "input/visual@0 was modified in place" in caplog.text
    run = workspace.train(JOINT_ONLY_HMSGE, "steered", from_="fixed", device="cpu")
    assert list_refs(run.modified) == ["input/visual@0"]


def test_train_on_word_subset_reports_only_changes_to_it(workspace_with_inputs, neo4j_server):
    def train_on_words(name, words):
        run = workspace_with_inputs.train(JOINT_ONLY_HMSGE, name, words=words, device="cpu")
        return list_refs(run.modified)

    modify_version(workspace_with_inputs, "input/text@0", NEGATE_VECTOR)
    assert train_on_words("changed", WORDS[:20]) == ["input/text@0"]
    assert train_on_words("unchanged", WORDS[20:]) == []
    neo4j_server.run_query(REMOVE_FORMAT_6_HASHES)
    assert train_on_words("without-checksums", WORDS[:20]) == ["input/text@0"]


def test_restore_of_changed_version_keeps_change_detectable(
    workspace_with_inputs, neo4j_server, tmp_path
):
    workspace = workspace_with_inputs
    modify_version(workspace, "input/text@0", NEGATE_VECTOR)
    modify_version(workspace, "input/visual@0", SCALE_WEIGHT)
    expected_vectors = workspace.vectors("input/text")
    backup = workspace.backup(tmp_path / "all.zip")
    assert backup.modified == ["input/text@0", "input/visual@0"]
    neo4j_server.run_query("MATCH (n:!WordstrataStore) DETACH DELETE n")
    assert workspace.restore(backup.path) == backup
    assert workspace.vectors("input/text").equals(expected_vectors)
    assert list_refs(workspace.verify().problems) == backup.modified
    run = workspace.train(JOINT_ONLY_HMSGE, "base", words=WORDS[:20], device="cpu")
    assert list_refs(run.modified) == ["input/text@0"]


def test_ingest_add_to_changed_head_propagates_problem(workspace_with_inputs, caplog):
    workspace = workspace_with_inputs
    modify_version(workspace, "input/visual@0", NEGATE_VECTOR)
    for word in ("w00", "w99"):
        workspace.ingest({word: make_features()["visual"]["w01"]}, "visual", add=True)
    assert "input/visual@0 was modified in place" in caplog.text
    workspace.prune()
    assert list_refs(workspace.train(SVD(dimensions=4), "base").modified) == ["input/visual@0"]


def test_ingest_replace_over_changed_head_repairs_it(workspace, tmp_path):
    vectors = make_features()["text"]
    workspace.ingest(vectors, "text")
    modify_version(workspace, "input/text@0", NEGATE_VECTOR)
    workspace.train(SVD(dimensions=4), "base")
    assert workspace.ingest(vectors, "text", replace=True).ref == "input/text@1"
    with pytest.raises(ConflictError, match="other inputs"):
        workspace.train(SVD(dimensions=4), "base")
    modify_version(workspace, "input/text@1", "DETACH DELETE m")
    assert workspace.ingest(vectors, "text", replace=True).ref == "input/text@2"
    assert workspace.verify("input/text").problems == []
    with pytest.raises(StoreError, match="`prune` it first"):
        workspace.backup(tmp_path / "all.zip")
    workspace.prune()
    assert workspace.backup(tmp_path / "all.zip").modified == ["input/text@0"]
