"""Read the stored nodes and relationships that a query's result refers to, for a drawing."""

from collections.abc import Collection, Iterable, Sequence

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.serialization import Node, Relationship, convert_relationship
from wordstrata.graphstore.versions import Version

type WordPair = tuple[str, str, str, bool]
"""A source word, a target word, a relationship type, and whether the direction must match."""


def read_pair_relationships(
    database: Database, version: Version, pairs: Iterable[WordPair]
) -> list[Relationship]:
    """Read the relationships that a version stores between pairs of words.

    Parameters
    ----------
    database
        The store.
    version
        The version.
    pairs
        The pairs, in stored spellings. One without a matching relationship contributes nothing.

    Returns
    -------
    list of Relationship
        The distinct relationships.
    """
    keys = ("source", "target", "type", "is_directed")
    rows = database.read_rows(
        "read_pair_relationships",
        version_id=version.id,
        pairs=[dict(zip(keys, pair, strict=True)) for pair in pairs],
    )
    return [convert_relationship(row["relationship"]) for row in rows]


def read_nodes(
    database: Database, element_ids: Collection[str], property_names: Sequence[str]
) -> dict[str, Node]:
    """Read some properties of nodes.

    Parameters
    ----------
    database
        The store.
    element_ids
        The nodes. An id that no stored node has is ignored.
    property_names
        The properties to read.

    Returns
    -------
    dict
        Each node by element id, with its `version_ref` and `edit_kinds`.
    """
    rows = database.read_rows(
        "read_node_summaries", element_ids=list(element_ids), names=list(property_names)
    )
    return {
        row["element_id"]: Node(
            frozenset(row["labels"]),
            dict(zip(property_names, row["values"], strict=True)),
            row["ref"],
            dict(row["edits"]),
        )
        for row in rows
    }
