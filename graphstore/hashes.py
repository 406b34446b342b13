"""The hashes that are stored with a version, from which changes in place are detected."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import Checkpoint, Edges, Edits, VersionContent


def hash_components(content: VersionContent) -> dict[str, str | None]:
    """Return the hash properties of a version's `content`, other than `hash` of its vectors."""
    edges = content.graph.given_edges or content.graph.edges
    return {
        "edge_hash": hash_edges(edges),
        "weight_hash": hash_weights(edges),
        "edit_hash": hash_edits(content.graph.edits),
        "checkpoint_hash": hash_checkpoint(content.checkpoint),
    }


def hash_edges(edges: Edges | EdgeList) -> str:
    """Return the SHA-256 of the words and cosines of `edges`, in any order for each word."""
    digest = hashlib.sha256()
    if isinstance(edges, EdgeList):
        digest.update(_sort_by_target(edges, edges.sources, "<i8"))
    digest.update(_sort_by_target(edges, edges.targets, "<i8"))
    digest.update(_sort_by_target(edges, edges.cosines, "<f4"))
    return digest.hexdigest()


def hash_weights(edges: Edges | EdgeList) -> str:
    """Return the SHA-256 of the weights of `edges`, in any order for each word."""
    dtype = "<f8" if isinstance(edges, EdgeList) else "<f4"
    return hashlib.sha256(_sort_by_target(edges, edges.weights, dtype)).hexdigest()


def hash_edits(edits: Edits) -> str | None:
    """Return the SHA-256 of `edits`, or None if there are none."""
    return hashlib.sha256(json.dumps(sorted(edits.items())).encode()).hexdigest() if edits else None


def hash_checkpoint(checkpoint: Checkpoint) -> str | None:
    """Return the SHA-256 of the names, types, shapes and values in `checkpoint`; None if empty."""
    digest = hashlib.sha256()
    for name, array in sorted(checkpoint.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest() if checkpoint else None


def compute_checksums(words: Sequence[str], vectors: Float32Array) -> list[int]:
    """Return the CRC-32 of each of `words` with its row of `vectors`, to verify partial reads."""
    rows = np.ascontiguousarray(vectors, "<f4")
    return [
        zlib.crc32(row, zlib.crc32(word.encode())) for word, row in zip(words, rows, strict=True)
    ]


def _sort_by_target(edges: Edges | EdgeList, values: NDArray[Any], dtype: str) -> bytes:
    if isinstance(edges, EdgeList):
        return values[edges.argsort_by_words()].astype(dtype).tobytes()
    return np.take_along_axis(values, edges.targets.argsort(1), 1).astype(dtype).tobytes()
