"""Cache image features on disk, by image content, model and device."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.core.errors import InputError
from wordstrata.core.filesystem import get_cache_directory

_LOCK_TIMEOUT_SECONDS = 60
_STORED_DTYPE = "<f4"


class FeatureCache:
    """One model's feature vectors, by the SHA-256 of the image file.

    Parameters
    ----------
    connection
        A database with the table `features`, as `open_feature_cache` creates it.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __contains__(self, content_hash: bytes) -> bool:
        cursor = self._connection.execute("SELECT 1 FROM features WHERE key = ?", [content_hash])
        return cursor.fetchone() is not None

    def __getitem__(self, content_hash: bytes) -> Float32Array:
        [[value]] = self._connection.execute(
            "SELECT value FROM features WHERE key = ?", [content_hash]
        )
        return np.frombuffer(value, _STORED_DTYPE)

    def add_features(self, features_by_hash: Mapping[bytes, Float32Array]) -> None:
        """Store `features_by_hash` in one transaction, without replacing existing entries."""
        rows = [
            (content_hash, features.astype(_STORED_DTYPE).tobytes())
            for content_hash, features in features_by_hash.items()
        ]
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)


@contextmanager
def open_feature_cache(cache_key: str) -> Iterator[FeatureCache]:
    """Open a model's cache file, and create it if it is missing.

    Parameters
    ----------
    cache_key
        The encoder's `cache_key`.

    Yields
    ------
    FeatureCache
        The cache, which is closed on exit.

    Raises
    ------
    InputError
        If the file cannot be created, read or written.
    """
    path = get_cache_directory() / "pictures" / f"{cache_key[:32]}.sqlite"
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)) as connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)"
            )
            yield FeatureCache(connection)
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Cannot use the cache {path}: {error}. Delete it, or set WORDSTRATA_CACHE to another "
            "directory."
        ) from None
