"""Exchange vectors with the server as binary values, or as lists where it has none.

Either way, the stored property is a list of float32 values.
"""

import struct
from typing import Any

import numpy as np
from neo4j.vector import Vector

from wordstrata.core.arrays import Float32Array
from wordstrata.graphstore.database import Database

_MIN_BINARY_PROTOCOL_VERSION = (6, 0)
_MAX_BINARY_DIMENSIONS = 4096  # Neo4j's limit for a VECTOR.
_WIRE_DTYPE = np.dtype(">f4")


def supports_binary_vectors(database: Database, dimensions: int) -> bool:
    """Return whether the server of `database` has a VECTOR type with `dimensions`."""
    is_recent_server = database.protocol_version >= _MIN_BINARY_PROTOCOL_VERSION
    return is_recent_server and dimensions <= _MAX_BINARY_DIMENSIONS


def encode_vectors(database: Database, vectors: Float32Array) -> list[Any]:
    """Return the rows of `vectors` as parameter values for the server of `database`."""
    if supports_binary_vectors(database, vectors.shape[1]):
        return [Vector.from_bytes(row.tobytes(), "f32") for row in vectors.astype(_WIRE_DTYPE)]
    return list(vectors.tolist())


def decode_vectors(values: list[Any], dimensions: int) -> Float32Array:
    """Convert the vectors that a statement returned to an array.

    Parameters
    ----------
    values
        Binary vectors, or lists of numbers.
    dimensions
        The length of each.

    Returns
    -------
    Float32Array
        Shape (len(values), dimensions).

    Raises
    ------
    struct.error, TypeError, OverflowError
        If a list has another length, or a value that is not a float32 number.
    """
    pack_list = struct.Struct(f">{dimensions}f").pack  # Twice as fast as NumPy on lists.
    rows = [value.raw() if isinstance(value, Vector) else pack_list(*value) for value in values]
    return np.frombuffer(b"".join(rows), _WIRE_DTYPE).reshape(-1, dimensions).astype(np.float32)
