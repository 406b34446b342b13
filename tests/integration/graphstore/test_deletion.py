"""Deleting and pruning. The selection rules are tested in tests/unit."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from support.local_server import wait_until
from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import WORDS, make_features
from support.store import count_orphan_nodes
from wordstrata import HMSGE, SVD, ConflictError, NotFoundError, WordstrataError
from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore import batch_sizes, reclamation, version_writer
from wordstrata.graphstore.connection import Connection
from wordstrata.graphstore.database import Transaction

# Two steps, which publish one version of each modality and then one of the joint graph.
TWO_STEP_HMSGE = HMSGE(dimensions=4, iterations=0, joint_iterations=0)


def list_refs(workspace):
    return workspace.log()["ref"].tolist()


def ingest_shifted_text(workspace, offset):
    """Store a new version of `text` with 12 words."""
    vectors = make_features()["text"]
    workspace.ingest({word: vectors[word] + offset for word in WORDS[::5]}, "text", replace=True)


def interrupt_training(workspace, function_name, *arguments, **keywords):
    """Train until the first call of `version_writer.<function_name>` has returned."""
    with (
        run_after_call(version_writer, function_name, 1, raise_interrupt),
        pytest.raises(SimulatedInterrupt),
    ):
        workspace.train(*arguments, **keywords)


def test_delete_removes_all_nodes_and_frees_the_name(
    workspace_with_inputs, neo4j_server, monkeypatch
):
    def count_elements():
        return neo4j_server.count_matches(), neo4j_server.count_matches("()-->()")

    workspace = workspace_with_inputs
    expected_counts = count_elements()
    workspace.train(TWO_STEP_HMSGE, "base")
    workspace.edge_link("w01", "w40", at="base", tag="fixed")
    workspace.train(TWO_STEP_HMSGE, "next", from_="fixed")
    monkeypatch.setattr(batch_sizes, "MAX_BATCH_WORDS", 25)
    assert len(workspace.delete("base", "fixed", "next").versions) == 5
    assert count_elements() == expected_counts
    assert workspace.train(SVD(dimensions=4), "base").changed


def test_delete_of_ancestor_or_tagged_run_needs_force(workspace_with_inputs, neo4j_server):
    workspace = workspace_with_inputs
    workspace.train(TWO_STEP_HMSGE, "base")
    workspace.train(TWO_STEP_HMSGE, "next", from_="base")
    workspace.tag("next", "v1")
    expected_refs, expected_vectors = list_refs(workspace), workspace.vectors("next")
    for name, message in (
        ("base", "descendants 'next'"),
        ("input/text", "descendants 'base', 'next'"),
        ("next", "tags 'v1'"),
    ):
        with pytest.raises(ConflictError, match=message):
            workspace.delete(name)
    assert list_refs(workspace) == expected_refs
    assert workspace.delete("base", force=True).descendants == ["next"]
    assert workspace.vectors("v1").equals(expected_vectors)
    with pytest.raises(NotFoundError, match="was deleted"):
        workspace.train(TWO_STEP_HMSGE, "last", from_="next")
    assert workspace.delete("next", force=True).tags == ["v1"]
    assert not count_orphan_nodes(neo4j_server)


def test_resume_after_input_reference_was_reused_is_refused(workspace):
    ingest_shifted_text(workspace, 0)
    interrupt_training(workspace, "publish_step", TWO_STEP_HMSGE, "interrupted")
    workspace.delete("input/text", force=True)
    assert workspace.ingest(make_features()["visual"], "text").ref == "input/text@0"
    with pytest.raises(NotFoundError, match="input/text@0, which was deleted"):
        workspace.resume("interrupted")


def test_resume_after_start_version_was_deleted_is_refused(workspace):
    ingest_shifted_text(workspace, 0)
    workspace.train(TWO_STEP_HMSGE, "base")
    workspace.edge_link("w00", "w40", at="base", tag="fixed")
    interrupt_training(workspace, "begin_run", TWO_STEP_HMSGE, "interrupted", from_="fixed")
    workspace.delete("fixed", force=True)
    with pytest.raises(NotFoundError, match="'joint' was deleted"):
        workspace.resume("interrupted")


def test_delete_during_training_stops_the_trainer(workspace):
    ingest_shifted_text(workspace, 0)
    with (
        run_after_call(version_writer, "publish_step", 1, lambda: workspace.delete("base")),
        pytest.raises(WordstrataError, match="deleted"),
    ):
        workspace.train(TWO_STEP_HMSGE, "base")
    assert workspace.train(TWO_STEP_HMSGE, "base").changed


def test_interrupted_delete_hides_all_versions_until_prune_finishes_it(workspace, neo4j_server):
    ingest_shifted_text(workspace, 0)
    workspace.train(TWO_STEP_HMSGE, "base")
    with (
        run_after_call(reclamation, "clamp_batch_size", 1, raise_interrupt),
        pytest.raises(SimulatedInterrupt),
    ):
        workspace.delete("base")
    assert list_refs(workspace) == ["input/text@0"]
    assert count_orphan_nodes(neo4j_server) > 0
    workspace.prune()
    assert not count_orphan_nodes(neo4j_server)


def test_concurrent_reclamations_delete_shared_words_except_those_with_user_data(
    workspace_with_inputs, neo4j_server, monkeypatch
):
    workspace, database = workspace_with_inputs, neo4j_server.database
    neo4j_server.run_query(
        "MATCH (a:VocabularyWord {text: 'w01'}), (b:VocabularyWord {text: 'w02'}),"
        " (c:VocabularyWord {text: 'w03'}) SET a.kind = 'bird', b:Starred CREATE (c)-[:LIKE]->(a)"
    )
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "request_reclamation", lambda self: True)
        workspace.delete("input/text", "input/visual")
    assert list_refs(workspace) == []
    assert count_orphan_nodes(neo4j_server) > 0

    monkeypatch.setattr(batch_sizes, "MAX_BATCH_WORDS", 20)
    with ThreadPoolExecutor() as pool:
        list(pool.map(reclamation.reclaim_space, [database] * 3, [ignore_progress] * 3))
    assert not count_orphan_nodes(neo4j_server)
    words = neo4j_server.run_query("MATCH (w:VocabularyWord) RETURN w.text ORDER BY w.text")
    assert words == [["w01"], ["w02"], ["w03"]]


def test_annotate_during_the_deletion_of_its_word_stores_the_attribute(
    workspace, neo4j_server, monkeypatch
):
    workspace.ingest({"cat": [1, 0], "owl": [1, 1]}, "text")
    table = pd.DataFrame({"word": ["owl"], "kind": ["bird"]})
    run_statement, futures = Transaction.run_statement, []

    def annotate_before_commit(transaction, statement_name, **parameters):
        rows = run_statement(transaction, statement_name, **parameters)
        if statement_name == "delete_meanings" and not futures:
            futures.append(pool.submit(workspace.annotate, table))
            wait_until(neo4j_server.has_blocked_transaction)
        return rows

    monkeypatch.setattr(Transaction, "run_statement", annotate_before_commit)
    with ThreadPoolExecutor(1) as pool:
        workspace.delete("input/text")
    assert futures[0].result().changed
    words = neo4j_server.run_query("MATCH (word:VocabularyWord) RETURN properties(word)")
    assert words == [[{"text": "owl", "kind": "bird"}]]


def test_prune_deletes_draft_only_after_an_idle_hour(workspace, neo4j_server):
    ingest_shifted_text(workspace, 0)
    neo4j_server.database.execute_locked_write(
        lambda transaction: transaction.run_statement("create_draft", run="killed", graph="text")
    )
    workspace.prune()
    assert count_orphan_nodes(neo4j_server) == 1
    neo4j_server.run_query("MATCH (d:DraftVersion) SET d.touched = d.touched - duration('PT61M')")
    workspace.server_reclaim()
    assert neo4j_server.count_matches("(:DraftVersion)") == 1
    workspace.prune()
    assert not count_orphan_nodes(neo4j_server)


def test_prune_retains_heads_tags_and_lineage(workspace_with_inputs, neo4j_server):
    workspace = workspace_with_inputs
    method = HMSGE(dimensions=4)
    workspace.train(method, "base")
    workspace.tag("base/visual@1", "v1")
    interrupt_training(workspace, "publish_step", TWO_STEP_HMSGE, "interrupted")
    for scale in (2, 3):
        workspace.ingest({"owl": [1, scale], "cat": [0, 1]}, "text", replace=True)
    refs_before = list_refs(workspace)
    plan = workspace.prune(dry_run=True)
    assert (workspace.prune("other-*").versions, list_refs(workspace)) == ([], refs_before)
    assert workspace.prune() == plan
    deleted_refs = sorted(set(refs_before) - set(list_refs(workspace)))
    assert deleted_refs == sorted(plan.versions)
    assert deleted_refs == ["base/joint@0", "base/text@0", "base/visual@0", "input/text@1"]
    assert "input/text@0" in workspace.query("versions.lineage", at="base")["ref"].tolist()
    assert workspace.train(TWO_STEP_HMSGE, "next", from_="v1").changed
    assert workspace.resume("interrupted").changed
    assert not count_orphan_nodes(neo4j_server)


def test_prune_with_keep_counts_from_the_newest(workspace):
    for offset in range(4):
        ingest_shifted_text(workspace, offset)
    for name in "cab":
        workspace.train(SVD(dimensions=4), name)
    assert workspace.prune(keep=2).runs == ["c"]
    assert workspace.log("input")["ref"].tolist() == ["input/text@2", "input/text@3"]


@pytest.mark.parametrize(
    "is_chained",
    [pytest.param(False, marks=pytest.mark.slow), True],
    ids=["independent", "chained"],
)
def test_prune_after_each_nightly_run_bounds_store_size(workspace, neo4j_server, is_chained):
    ingest_shifted_text(workspace, 0)
    workspace.train(TWO_STEP_HMSGE, "nightly-0")
    workspace.train(TWO_STEP_HMSGE, "nightly-best")
    workspace.tag("nightly-best", "v1")
    meaning_counts = []
    for night in range(1, 7):
        ingest_shifted_text(workspace, night)
        start = f"nightly-{night - 1}" if is_chained else None
        workspace.train(TWO_STEP_HMSGE, f"nightly-{night}", from_=start)
        workspace.prune("nightly-*", "input/*", keep=2)
        meaning_counts.append(neo4j_server.count_matches("(:Meaning)"))
    assert meaning_counts[-1] == meaning_counts[-2] == meaning_counts[-3]
    assert len(workspace.log("nightly-5")) == (1 if is_chained else 2)
    assert workspace.train(TWO_STEP_HMSGE, "more", from_="v1").changed


def test_prune_of_head_leaves_edited_iteration_resolvable(workspace):
    ingest_shifted_text(workspace, 0)
    workspace.train(HMSGE(dimensions=4, layer=2, joint_iterations=1), "base")
    workspace.edge_link("w00", "w05", at="base~1", tag="fixed")
    assert workspace.prune(keep=0).versions == ["base/joint@1"]
    for reference in ("base/joint@0", "fixed~1"):
        assert workspace.neighbours("w00", reference).attrs["ref"] == "base/joint@0"


def test_prune_lists_versions_oldest_first(workspace):
    ingest_shifted_text(workspace, 0)
    workspace.train(HMSGE(dimensions=4, layer=2, joint_iterations=7), "base")
    expected_refs = [f"base/joint@{iteration}" for iteration in range(7)]
    assert workspace.prune(dry_run=True).versions == expected_refs
