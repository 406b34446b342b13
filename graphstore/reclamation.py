"""Abandon drafts, and reclaim their space by deleting them in batches.

Other commands run between the batches, and any number of processes can delete the same draft.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any

from wordstrata.core.progress import Progress
from wordstrata.graphstore.batch_sizes import (
    MAX_BATCH_EDGES,
    MAX_BATCH_VALUES,
    clamp_batch_size,
    slice_by_size,
)
from wordstrata.graphstore.database import Database, StatementRows, Transaction

_MAX_BATCH_CHUNKS = 4
_DELETION_HEAP_FACTOR = 2  # A deleted record takes more of the server's heap than a created one.
_THREAD_COUNT = 3
# These delete words and drafts, which locked transactions read and update. Neo4j silently discards
# an update of a node that another transaction deletes.
_STORE_LOCKED_STATEMENTS = {"delete_meanings", "delete_draft"}


def abandon_drafts(
    transaction: Transaction,
    *,
    draft_ids: list[int] | None = None,
    run: str | None = None,
    graph: str | None = None,
    idle_hours: int | None = None,
) -> list[int]:
    """Mark drafts as abandoned, after which they cannot be written or published.

    Parameters
    ----------
    transaction
        A locked transaction.
    draft_ids
        Selects these drafts.
    run, graph
        Selects the drafts of `run`, or only those of its `graph`.
    idle_hours
        Selects the drafts that are already abandoned, or have had no write for this long.

    Returns
    -------
    list of int
        The ids of the selected drafts.
    """
    rows = transaction.run_statement(
        "abandon_drafts", draft_ids=draft_ids, run=run, graph=graph, idle_hours=idle_hours
    )
    return [row["draft_id"] for row in rows]


def delete_abandoned_drafts(
    database: Database,
    *,
    draft_ids: list[int] | None = None,
    run: str | None = None,
    graph: str | None = None,
) -> None:
    """Abandon drafts in one transaction, and then delete them in batches.

    Parameters
    ----------
    database
        The store.
    draft_ids, run, graph
        Select the drafts, as in `abandon_drafts`. An unpublished version belongs to no run.
    """
    abandoned_ids = database.execute_locked_write(
        lambda transaction: abandon_drafts(transaction, draft_ids=draft_ids, run=run, graph=graph)
    )
    for draft_id in abandoned_ids:
        delete_draft(database, draft_id)


def reclaim_space(
    database: Database,
    progress: Progress,
    *,
    on_complete: Callable[[], object] = lambda: None,
    between_batches: Callable[[], object] = lambda: None,
    thread_count: int = _THREAD_COUNT,
) -> None:
    """Delete abandoned drafts until none remains. It abandons none, so it stops no writer.

    Parameters
    ----------
    database
        The store.
    progress
        Receives the number of deleted drafts.
    on_complete
        Called with the store's lock when none remains, so no deletion can commit concurrently.
    between_batches
        Called after each batch, with no lock. An exception that it raises stops the work.
    thread_count
        The number of drafts to delete concurrently.
    """
    stop_event = Event()

    def find_drafts(transaction: Transaction) -> list[int]:
        if not (rows := transaction.run_statement("list_abandoned_drafts")):
            on_complete()
        return [row["draft_id"] for row in rows]

    def continue_unless_stopped() -> None:
        if stop_event.is_set():
            raise CancelledError
        between_batches()

    delete_one_draft = partial(delete_draft, database, between_batches=continue_unless_stopped)
    with ThreadPoolExecutor(thread_count) as pool:
        try:
            while draft_ids := database.execute_locked_write(find_drafts):
                with progress("Reclaiming space", len(draft_ids)) as advance:
                    for _ in pool.map(delete_one_draft, draft_ids):
                        advance(1)
        finally:
            stop_event.set()


def delete_draft(
    database: Database, draft_id: int, between_batches: Callable[[], object] = lambda: None
) -> None:
    """Delete an abandoned draft in batches: its edges, meanings and chunks, and then its node.

    Parameters
    ----------
    database
        The store.
    draft_id
        The draft, which another process may be deleting too.
    between_batches
        Called after each batch.
    """

    def run_batch(statement_name: str, **parameters: Any) -> StatementRows:
        def run_statement(transaction: Transaction) -> StatementRows:
            if statement_name in _STORE_LOCKED_STATEMENTS:
                transaction.run_statement("lock_store")
            transaction.run_statement("lock_draft", version_id=draft_id)
            return transaction.run_statement(statement_name, version_id=draft_id, **parameters)

        rows = database.execute_write(run_statement)
        between_batches()
        return rows

    [sizes] = run_batch("measure_draft")
    if any(sizes["degrees"]):
        for batch in slice_by_size(sizes["degrees"], MAX_BATCH_EDGES // _DELETION_HEAP_FACTOR):
            run_batch("delete_edges", node_ids=sizes["node_ids"][batch])
    dimensions = max([1, *sizes["dimensions"]])
    batch_size = clamp_batch_size(MAX_BATCH_VALUES // (_DELETION_HEAP_FACTOR * dimensions))
    for statement_name, limit in (
        ("delete_meanings", batch_size),
        ("delete_checkpoint_chunks", _MAX_BATCH_CHUNKS),
    ):
        while run_batch(statement_name, limit=limit)[0]["deleted_count"] == limit:
            pass
    run_batch("delete_draft")
