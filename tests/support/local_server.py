"""Inspect and clean up the local Neo4j servers that tests start."""

import time

import psutil

from wordstrata.graphstore.local.server import LocalServer

OUTBOUND_SETTINGS = [
    "client.allow_telemetry",
    "dbms.fleet_manager.enabled",
    "dbms.usage_report.enabled",
    "server.fleet_discovery.enabled",
]
"""The Neo4j settings that enable outbound network traffic."""

TWO_WORD_VECTORS = {"owl": [1, 0], "cat": [1, 1]}

_TIMEOUT_SECONDS = 120


def wait_until(condition):
    """Poll `condition` until it is true, and fail after a timeout."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"Timed out after {_TIMEOUT_SECONDS} seconds."
        time.sleep(0.05)


def kill_server(workspace_directory):
    """Kill a workspace's server, which is faster than an orderly stop, and wait for its exit."""
    server = LocalServer(workspace_directory)
    if process := server.find_process():
        process.kill()
    server.stop()


def count_meanings(workspace):
    """Return the number of `Meaning` nodes, including those of unpublished versions."""
    return workspace.cypher("MATCH (m:Meaning) RETURN count(m) AS count")["count"][0]


def list_local_addresses(process, *, listening_only=False):
    """Return the type, host and port of each TCP and UDP socket of `process`."""
    return {
        (connection.type, connection.laddr.ip.removeprefix("::ffff:"), connection.laddr.port)
        for connection in process.net_connections("inet")
        if connection.status == psutil.CONN_LISTEN or not listening_only
    }
