"""Write the content of one draft, in batches."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import batched
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.errors import ConflictError
from wordstrata.core.progress import Advance
from wordstrata.core.records import Graph, VersionContent
from wordstrata.core.user_weights import align_original_weights
from wordstrata.graphstore.batch_sizes import (
    MAX_BATCH_EDGES,
    MAX_BATCH_VALUES,
    MAX_BATCH_WORDS,
    MAX_CONCURRENT_BATCHES,
    clamp_batch_size,
)
from wordstrata.graphstore.checkpoints import split_checkpoint
from wordstrata.graphstore.communities import build_community_properties
from wordstrata.graphstore.database import Database, DeletedEntityError, Transaction
from wordstrata.graphstore.edge_partition import partition_edges
from wordstrata.graphstore.hashes import compute_checksums, hash_components
from wordstrata.graphstore.vector_encoding import encode_vectors

_MAX_BATCH_RETRIES = 5


class OwnershipLostError(ConflictError):
    """Another process took over or deleted the run or draft that this process was writing."""

    def __init__(
        self, message: str = "Stopped, because another process has taken over or deleted this work."
    ) -> None:
        super().__init__(message)


class DraftWriter:
    """The writer of one draft. Call `write_meanings`, and then `write_remainder`.

    Both raise `OwnershipLostError` if the draft is abandoned.

    Parameters
    ----------
    database
        The store.
    draft_id
        The id of an empty draft.
    advance
        Receives amounts that add up to twice the number of words, on any thread. An exception
        that it raises stops the write.
    """

    def __init__(self, database: Database, draft_id: int, advance: Advance) -> None:
        self._database = database
        self._draft_id = draft_id
        self._advance = advance
        self._node_ids = np.empty(0, np.int64)

    def write_meanings(self, graph: Graph, *, with_checksums: bool = True) -> None:
        """Write the `Meaning` and `MeaningCommunity` nodes.

        Parameters
        ----------
        graph
            The draft's graph. Its edges are not read, so they need not be known yet.
        with_checksums
            Whether to store each meaning's `checksum`.
        """
        self._node_ids = np.empty(len(graph.words), np.int64)
        batch_size = clamp_batch_size(MAX_BATCH_VALUES // graph.vectors.shape[1])
        for batch in _slice_batches(len(graph.words), batch_size):
            words, vectors = graph.words[batch], graph.vectors[batch]
            self._node_ids[batch] = self._write_batch(
                "create_meanings",
                words=words,
                vectors=encode_vectors(self._database, vectors),
                checksums=compute_checksums(words, vectors) if with_checksums else None,
                communities=graph.communities[batch].tolist(),
                inferred=graph.inferred[batch].tolist(),
                counts=None if graph.counts is None else graph.counts[batch].tolist(),
            )["node_ids"]
            self._advance(len(words))
        communities = build_community_properties(graph.words, graph.vectors, graph.communities)
        self._write_batch("create_communities", communities=communities)

    def write_remainder(self, content: VersionContent) -> None:
        """Write the edges, details, hashes, edits and checkpoint.

        Parameters
        ----------
        content
            The draft's content, with the words that `write_meanings` received.
        """
        graph = content.graph
        edges = graph.to_edge_list()
        self._write_edges(edges, align_original_weights(edges, graph.words, graph.user_weights))
        detail_rows = [row for row, word in enumerate(graph.words) if word in content.details]
        for rows in batched(detail_rows, MAX_BATCH_WORDS, strict=False):
            details = [content.details[graph.words[row]] for row in rows]
            node_ids = self._node_ids[list(rows)].tolist()
            self._write_batch("set_details", node_ids=node_ids, details=details)
        self._write_batch("set_hashes", hashes=hash_components(content))
        if graph.edits:
            edits = [[*pair, str(kind)] for pair, kind in graph.edits.items()]
            self._write_batch("create_edits", edits=edits)
        for chunk_parameters in split_checkpoint(content.checkpoint):
            self._write_batch("create_checkpoint_chunk", **chunk_parameters)
            self._advance(0)

    def _write_edges(self, edges: EdgeList, originals: NDArray[np.object_] | None) -> None:
        if not edges:
            self._advance(len(self._node_ids))
            return
        mean_degree = math.ceil(len(edges) / len(self._node_ids))
        batch_size = mean_degree * clamp_batch_size(MAX_BATCH_EDGES // mean_degree)
        stop_event = Event()

        def write_group(edge_indices: Int64Array) -> None:
            for batch in _slice_batches(len(edge_indices), batch_size):
                if stop_event.is_set():
                    return
                self._write_edge_batch(edges, originals, edge_indices[batch])

        if len(edges) <= batch_size:
            write_group(np.arange(len(edges)))
            return
        with ThreadPoolExecutor(MAX_CONCURRENT_BATCHES) as pool:
            try:
                for groups in partition_edges(edges.sources, edges.targets):
                    list(pool.map(write_group, groups))
                    # Locking the draft records that it is not idle.
                    self._database.execute_write(partial(self._check_active, "lock_draft"))
            finally:
                stop_event.set()

    def _write_edge_batch(
        self, edges: EdgeList, originals: NDArray[np.object_] | None, edge_indices: Int64Array
    ) -> None:
        # The draft's lock would serialise the commits. Edges do not need it, as deleting a meaning
        # deletes them, and Neo4j reuses no node id during a transaction that saw the draft active.
        edge_count = self._write_batch(
            "create_edges",
            guard_statement_name="check_draft_active",
            source_ids=self._node_ids[edges.sources[edge_indices]].tolist(),
            target_ids=self._node_ids[edges.targets[edge_indices]].tolist(),
            cosines=edges.cosines[edge_indices].tolist(),
            weights=edges.weights[edge_indices].tolist(),
            original_weights=None if originals is None else originals[edge_indices].tolist(),
        )["edge_count"]
        if edge_count != len(edge_indices):
            raise OwnershipLostError("Meaning nodes were deleted while their version was written.")
        self._advance(edge_count * len(self._node_ids) / len(edges))

    def _check_active(self, statement_name: str, transaction: Transaction) -> None:
        rows = transaction.run_statement(statement_name, version_id=self._draft_id)
        if rows != [{"is_active": True}]:
            raise OwnershipLostError

    def _write_batch(
        self, statement_name: str, *, guard_statement_name: str = "lock_draft", **parameters: Any
    ) -> dict[str, Any]:
        def run_statement(transaction: Transaction) -> dict[str, Any]:
            self._check_active(guard_statement_name, transaction)
            [row] = transaction.run_statement(
                statement_name, version_id=self._draft_id, **parameters
            )
            return row

        with self._database.batch_semaphore:
            # A concurrent deletion can remove a word between its match and the link to it.
            for _ in range(_MAX_BATCH_RETRIES):
                with suppress(DeletedEntityError):
                    return self._database.execute_write(run_statement)
            return self._database.execute_write(run_statement)


def _slice_batches(item_count: int, batch_size: int) -> Iterator[slice]:
    return (slice(start, start + batch_size) for start in range(0, item_count, batch_size))
