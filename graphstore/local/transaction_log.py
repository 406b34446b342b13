"""Repair a transaction log to which a failed write was appended twice.

When a write to the log fails partway, as on a full disk, Neo4j keeps the written bytes in
its buffer. An orderly shutdown appends them again, after which recovery cannot parse the log. The
supervisor prevents that shutdown, but a server without one, such as that of 0.5.0, performs it.
"""

import os
import re
from bisect import bisect_left
from pathlib import Path

_LOG_NAME_PATTERN = re.compile(r"neostore\.transaction\.db\.[0-9]+")
_SEARCH_BYTES = 16 << 20  # Four times Neo4j's largest log buffer.
_MIN_NONZERO_BYTES = 32  # More than a commit record, whose id and checksum occur only once.


def truncate_duplicated_writes(transactions_directory: Path) -> None:
    """Remove any duplicated suffix from each database's newest log. The server must be stopped.

    Only bytes that also occur earlier in the file are removed, so no committed transaction is
    lost.

    Parameters
    ----------
    transactions_directory
        Contains one directory of transaction logs for each database.
    """
    for database_directory in transactions_directory.glob("*/"):
        paths = database_directory.glob("neostore.transaction.db.*")
        if log_paths := [path for path in paths if _LOG_NAME_PATTERN.fullmatch(path.name)]:
            newest_path = max(log_paths, key=lambda path: int(path.suffix[1:]))
            with newest_path.open("r+b") as stream:
                file_size = stream.seek(0, os.SEEK_END)
                stream.seek(max(0, file_size - _SEARCH_BYTES))
                if suffix_length := measure_duplicated_suffix(stream.read()):
                    stream.truncate(file_size - suffix_length)


def measure_duplicated_suffix(content: bytes) -> int:
    """Measure the longest suffix that also occurs before it.

    Parameters
    ----------
    content
        The end of a transaction log.

    Returns
    -------
    int
        The suffix's length in bytes, or 0 if it has so few nonzero bytes that the repetition could
        be a coincidence.
    """

    def is_unique(length: int) -> bool:
        return content[-length:] not in content[:-length]

    if is_unique(_MIN_NONZERO_BYTES):  # The usual case, which takes one search.
        return 0
    length = bisect_left(range(1, len(content) // 2 + 1), True, key=is_unique)
    nonzero_count = length - content.count(0, len(content) - length)
    return length if nonzero_count >= _MIN_NONZERO_BYTES else 0
