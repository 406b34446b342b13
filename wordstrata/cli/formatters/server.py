"""Format the report of the `server` commands."""

from collections.abc import Iterator, Mapping
from typing import Any


def format_server_status(status: Mapping[str, Any]) -> Iterator[str]:
    """Yield each value in `status`: the fields of `ServerStatus`, and optionally `password`."""
    yield "Neo4j is running." if status["running"] else "Neo4j is not running."
    for name, value in status.items():
        if name not in {"running", "reclaiming"} and value is not None:
            yield f"{name:<10}{value}"
    if status.get("reclaiming"):
        yield "Deleted versions still take space. `wordstrata server reclaim` frees it now."
    if status["browser"] and "password" not in status:
        yield "For the password, run `wordstrata server status --show-password`."
