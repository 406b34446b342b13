"""The record of the command that made each version of an edit, and the history of a graph."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Self

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.provenance import Sources, parse_sources
from wordstrata.graphstore.versions import Version


class EditCommand(StrEnum):
    """A command that stores a version of an edit."""

    LINK = "link"
    CUT = "cut"
    DROP = "drop"
    SET = "set"
    MERGE = "merge"


@dataclass(frozen=True, kw_only=True)
class EditRecord:
    """How one version of an edit was made. It is stored as JSON text, and is in no hash.

    Attributes
    ----------
    kind
        The command.
    parent_refs
        The exact reference of the edited version, or of the two merged ones in the given order.
    origin_hash
        The hash of the ingested or trained version whose vectors it has. Its own `hash` differs
        if it has user-set weights on given edges.
    sources
        The file or Python object that supplied the pairs or the weights.
    preferred_side
        For a merge with conflicts, "ours" or "theirs".
    conflict_count
        The number of conflicts that `preferred_side` resolved.
    """

    kind: EditCommand
    parent_refs: list[str]
    origin_hash: str
    sources: Sources = field(default_factory=dict)
    preferred_side: str | None = None
    conflict_count: int = 0

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> Self | None:
        """Return the record in a version's `properties`. An edit from before format 8 has none."""
        if not (text := properties.get("edit")):
            return None
        stored = json.loads(text)
        parsed = {"kind": EditCommand(stored["kind"]), "sources": parse_sources(stored["sources"])}
        return cls(**stored | parsed)

    def to_properties(self) -> dict[str, Any]:
        """Return the record as a property of its version."""
        return {"edit": json.dumps(asdict(self))}


def read_graph_history(database: Database, graph_name: str) -> dict[Version, list[Version]]:
    """Return all runs' versions of `graph_name`, oldest first, each with its parents among them."""
    rows = database.read_rows("list_graph_history", graph=graph_name)
    versions = [Version.from_properties(row["properties"]) for row in rows]
    version_by_id = {version.id: version for version in versions}
    return {
        version: [version_by_id[id_] for id_ in row["parent_ids"] if id_ in version_by_id]
        for version, row in zip(versions, rows, strict=True)
    }
