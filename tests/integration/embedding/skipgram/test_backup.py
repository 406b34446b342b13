"""Backups of skip-gram runs."""

from support.corpus import VISUAL_FEATURES, make_small_skipgram
from support.store import count_orphan_nodes, get_version_hashes


def test_restore_preserves_counts_and_checkpoints(
    workspace, neo4j_server, corpus_path, train_until_interrupted, tmp_path
):
    workspace.ingest(VISUAL_FEATURES, "visual")
    method = make_small_skipgram(variant="b", epochs=2)
    options = {"corpus": corpus_path, "visual": "visual", "device": "cpu"}
    workspace.train(method, "complete", **options)
    train_until_interrupted(workspace, method, "interrupted", **options)
    expected_pictures = workspace.pictures("w001", "complete")
    expected_word_changes = workspace.diff("complete~1", "complete").words
    workspace.backup(tmp_path / "backup.zip")

    workspace.delete("complete", "interrupted")
    assert neo4j_server.count_matches("(:CheckpointChunk)") == count_orphan_nodes(neo4j_server) == 0

    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as restored:
        restored.restore(tmp_path / "backup.zip")
        restored.resume("interrupted", device="cpu")
        expected_hashes = get_version_hashes(restored, "complete")
        assert get_version_hashes(restored, "interrupted") == expected_hashes
        assert restored.pictures("w001", "complete").equals(expected_pictures)
        assert restored.diff("complete~1", "complete").words.equals(expected_word_changes)
