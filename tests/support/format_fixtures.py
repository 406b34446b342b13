"""Load the stores of earlier formats that are kept in tests/data."""

import json

from support.paths import DATA_DIRECTORY

_CREATE_STORE = """
UNWIND $nodes AS entry CREATE (node:$(entry[0])) SET node = entry[1]
WITH collect(node) AS nodes
UNWIND $links AS link
WITH nodes[link[0]] AS source, nodes[link[2]] AS target, link
CREATE (source)-[relationship:$(link[1])]->(target) SET relationship = link[3]
"""


def read_store_fixture(format_number):
    """Return `nodes` as [label, properties], and `links` as [source, type, target, properties]."""
    fixture = json.loads((DATA_DIRECTORY / f"format_{format_number}.json").read_text())
    for _, properties in fixture["nodes"]:
        if "bytes" in properties:
            properties["bytes"] = bytes(properties["bytes"])
    return fixture


def load_store_fixture(neo4j_server, format_number):
    """Write the fixture of `format_number` into an empty database, and return the fixture."""
    fixture = read_store_fixture(format_number)
    neo4j_server.run_query(_CREATE_STORE, **fixture)
    return fixture
