"""Create drafts: version content that is stored under an id, and has no reference yet."""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from threading import Event

from wordstrata.core.errors import StoreError
from wordstrata.core.progress import Advance
from wordstrata.core.records import VersionContent
from wordstrata.graphstore.batch_sizes import MAX_CONCURRENT_BATCHES
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.draft_writer import DraftWriter
from wordstrata.graphstore.reclamation import delete_abandoned_drafts


@contextmanager
def create_drafts(
    database: Database, run: str, graph_names: Collection[str]
) -> Iterator[dict[str, int]]:
    """Create empty drafts, for the body of the `with` statement to write and publish.

    The drafts are deleted if the body raises an exception.

    Parameters
    ----------
    database
        The store.
    run
        The name of the run that owns the drafts.
    graph_names
        The graph of each draft.

    Yields
    ------
    dict
        The id of each draft, by graph name.
    """

    def create_nodes(transaction: Transaction) -> dict[str, int]:
        return {
            name: transaction.run_statement("create_draft", run=run, graph=name)[0]["draft_id"]
            for name in graph_names
        }

    draft_ids = database.execute_locked_write(create_nodes)
    try:
        yield draft_ids
    except BaseException as error:
        # After a server failure, the next `resume` or `ingest` deletes the drafts.
        if not isinstance(error, StoreError):
            with suppress(StoreError):
                delete_abandoned_drafts(database, draft_ids=list(draft_ids.values()))
        raise


def fill_drafts(
    database: Database,
    draft_ids: Mapping[str, int],
    contents: Mapping[str, VersionContent],
    advance: Advance,
    without_checksums: Collection[str] = (),
) -> None:
    """Write the contents of empty drafts concurrently.

    Parameters
    ----------
    database
        The store.
    draft_ids, contents
        The id and the content of each draft, by graph name.
    advance
        Receives amounts that add up to twice the mean number of words in a graph, on any thread.
        An exception that it raises stops the write.
    without_checksums
        The graphs whose vectors differ from their version's hash, which new checksums would hide.

    Raises
    ------
    OwnershipLostError
        If another process abandons a draft while it is being written.
    """
    stop_event = Event()

    def advance_unless_stopped(amount: float) -> None:
        if stop_event.is_set():
            raise CancelledError
        advance(amount / len(contents))

    def write_draft(graph_name: str, draft_id: int) -> None:
        advance_unless_stopped(0)
        content = contents[graph_name]
        writer = DraftWriter(database, draft_id, advance_unless_stopped)
        writer.write_meanings(content.graph, with_checksums=graph_name not in without_checksums)
        writer.write_remainder(content)

    with ThreadPoolExecutor(MAX_CONCURRENT_BATCHES) as pool:
        try:
            for future in as_completed(
                [pool.submit(write_draft, *item) for item in draft_ids.items()]
            ):
                future.result()
        finally:
            stop_event.set()
