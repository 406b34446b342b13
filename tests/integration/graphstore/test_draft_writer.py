"""Drafts are written completely, or not at all, beside concurrent deletions."""

from concurrent.futures import ThreadPoolExecutor

import neo4j
import numpy as np
import pytest

from support.local_server import wait_until
from support.patching import run_after_call
from support.samples import make_features
from support.store import count_orphan_nodes
from wordstrata import ConflictError
from wordstrata.core.records import Edges, Graph
from wordstrata.graphstore import batch_sizes, draft_writer
from wordstrata.graphstore.drafts import create_drafts
from wordstrata.graphstore.reclamation import delete_abandoned_drafts


def test_ingest_recreates_word_that_is_deleted_concurrently(workspace, neo4j_server):
    workspace.ingest({"cat": [1, 0], "dog": [1, 1]}, "text")
    neo4j_server.run_query("CREATE (:VocabularyWord {text: 'owl'})")
    with (
        ThreadPoolExecutor(1) as pool,
        neo4j_server.database.open_session(neo4j.WRITE_ACCESS) as session,
        session.begin_transaction() as transaction,
    ):
        transaction.run("MATCH (word:VocabularyWord {text: 'owl'}) DELETE word").consume()
        future = pool.submit(workspace.ingest, {"cat": [1, 0], "owl": [0, 1]}, "visual")
        wait_until(neo4j_server.has_blocked_transaction)
    assert future.result().words == 2
    assert neo4j_server.count_matches("(:Meaning)-[:OF]->(:VocabularyWord {text: 'owl'})") == 1


def test_batch_that_waits_for_the_deletion_of_its_draft_writes_nothing(workspace, neo4j_server):
    workspace.ingest({"cat": [1, 0], "dog": [1, 1]}, "text")
    database, empty = neo4j_server.database, np.zeros((1, 0), np.float32)
    edges = Edges(empty.astype(np.int64), empty, empty)
    graph = Graph(["owl"], np.ones((1, 2), np.float32), np.zeros(1, int), np.zeros(1, bool), edges)
    with (
        create_drafts(database, "run", ["joint"]) as draft_ids,
        ThreadPoolExecutor(1) as pool,
        database.open_session(neo4j.WRITE_ACCESS) as session,
        session.begin_transaction() as transaction,
    ):
        transaction.run("MATCH (draft:DraftVersion) DELETE draft").consume()
        writer = draft_writer.DraftWriter(database, draft_ids["joint"], lambda amount: None)
        future = pool.submit(writer.write_meanings, graph)
        wait_until(neo4j_server.has_blocked_transaction)
    assert isinstance(future.exception(), ConflictError)
    assert not count_orphan_nodes(neo4j_server)


def test_ingest_whose_draft_is_deleted_between_edge_batches_stores_nothing(
    workspace, neo4j_server, monkeypatch
):
    def delete_draft():
        delete_abandoned_drafts(neo4j_server.database, run="input")

    monkeypatch.setattr(batch_sizes, "MAX_BATCH_WORDS", 20)
    with (
        run_after_call(draft_writer.DraftWriter, "_write_edge_batch", 1, delete_draft),
        pytest.raises(ConflictError, match="deleted"),
    ):
        workspace.ingest(make_features()["text"], "text")
    assert not count_orphan_nodes(neo4j_server)
    assert not neo4j_server.count_matches("()-[:NEAR]->()")
