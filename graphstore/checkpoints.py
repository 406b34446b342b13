"""Store a version's checkpoint arrays as .npy files, split into `CheckpointChunk` nodes."""

import io
import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from wordstrata.core.records import Checkpoint
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version

CHUNK_BYTES = 4 << 20
"""The maximum size of one chunk."""


def split_checkpoint(checkpoint: Checkpoint) -> Iterator[dict[str, Any]]:
    """Yield the parameters of `create_checkpoint_chunk` for each chunk of `checkpoint`."""
    for array_name, array in checkpoint.items():
        np.save(stream := io.BytesIO(), array, allow_pickle=False)
        chunk_count = math.ceil(stream.tell() / CHUNK_BYTES)
        stream.seek(0)
        for chunk_index in range(chunk_count):
            yield {
                "array_name": array_name,
                "chunk_index": chunk_index,
                "chunk_count": chunk_count,
                "content": stream.read(CHUNK_BYTES),
            }


def has_checkpoint(database: Database, version: Version) -> bool:
    """Return whether `version` has a checkpoint, without reading its arrays."""
    return bool(_count_chunks(database, version))


def read_checkpoint(
    database: Database, version: Version, array_names: Collection[str] | None = None
) -> Checkpoint:
    """Read a version's checkpoint, with one round trip for each chunk.

    Parameters
    ----------
    database
        The store.
    version
        A published version.
    array_names
        The arrays to read, or None for all.

    Returns
    -------
    Checkpoint
        Empty if the version has none, or if the run's next step deleted it during the read.
    """
    arrays = {}
    for array_name, chunk_count in _count_chunks(database, version).items():
        if array_names is not None and array_name not in array_names:
            continue
        stream = io.BytesIO()
        for chunk_index in range(chunk_count):
            rows = database.read_rows(
                "read_checkpoint_chunk",
                ref=version.ref,
                version_id=version.id,
                array_name=array_name,
                chunk_index=chunk_index,
            )
            if not rows:
                return {}
            stream.write(rows[0]["content"])
        stream.seek(0)
        arrays[array_name] = np.load(stream, allow_pickle=False)
    return arrays


def _count_chunks(database: Database, version: Version) -> dict[str, int]:
    """Return the number of chunks of each checkpoint array."""
    rows = database.read_rows("list_checkpoint_arrays", ref=version.ref, version_id=version.id)
    return {row["array_name"]: row["chunk_count"] for row in rows}
