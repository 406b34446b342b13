"""The metadata of published versions: the properties of `GraphVersion` nodes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypedDict

lazy from wordstrata.graphstore.database import Database

_NUMERIC_METADATA_NAMES = {
    "id",
    "iteration",
    "words",
    "edges",
    "dimensions",
    "edits",
    "recall",
    "seed",
    "user_weights",
}


@dataclass(frozen=True)
class Version:
    """A published version, without its content.

    Attributes
    ----------
    id
        The value of `version` on its `Meaning` nodes. It is never reused in a store.
    ref
        The exact reference, `<run>/<graph>@<iteration>`.
    run, graph, iteration
        The parts of `ref`.
    word_count, edge_count, edit_count
        The numbers of words, edges and edits.
    dimensions
        The length of each vector.
    hash
        The SHA-256 of its words and vectors.
    recall
        The recall of the neighbour search that found its edges, or None if that was exact.
    user_weight_count, user_weight_hash
        The number of edges whose weight a user set, and the SHA-256 of those weights, if any.
    has_given_edges
        Whether its edges are the user's own, from `ingest --graph`, and not nearest neighbours.
    """

    id: int
    ref: str
    run: str
    graph: str
    iteration: int
    word_count: int
    edge_count: int
    dimensions: int
    hash: str
    edit_count: int
    recall: float | None
    user_weight_count: int = 0
    user_weight_hash: str | None = None
    has_given_edges: bool = False

    @property
    def degree(self) -> int:
        """The number of nearest neighbours that are stored for each word."""
        return 0 if self.has_given_edges else self.edge_count // self.word_count

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> Self:
        """Return the version whose `GraphVersion` node has these `properties`."""
        return cls(
            id=properties["id"],
            ref=properties["ref"],
            run=properties["run"],
            graph=properties["graph"],
            iteration=properties["iteration"],
            word_count=properties["words"],
            edge_count=properties["edges"],
            dimensions=properties["dimensions"],
            hash=properties["hash"],
            edit_count=properties["edits"],
            recall=properties.get("recall"),
            user_weight_count=properties.get("user_weights") or 0,
            user_weight_hash=properties.get("user_weight_hash"),
            has_given_edges=bool(properties.get("given_edges")),
        )

    def to_properties(self) -> dict[str, Any]:
        """Return the fields under their stored property names."""
        return {
            "id": self.id,
            "ref": self.ref,
            "run": self.run,
            "graph": self.graph,
            "iteration": self.iteration,
            "words": self.word_count,
            "edges": self.edge_count,
            "dimensions": self.dimensions,
            "hash": self.hash,
            "edits": self.edit_count,
            "recall": self.recall,
            "user_weights": self.user_weight_count or None,
            "user_weight_hash": self.user_weight_hash,
            "given_edges": self.has_given_edges or None,
        }


class VersionProblem(TypedDict):
    """A difference between a version's stored content and its hashes.

    Attributes
    ----------
    ref
        The version's exact reference.
    problem
        A description of what differs.
    """

    ref: str
    problem: str


def encode_problems(problems: Sequence[VersionProblem]) -> str | None:
    """Return `problems` as the JSON text of a `modified` property, or None if there are none."""
    return json.dumps(list(problems)) if problems else None


def decode_problems(text: str | None) -> tuple[VersionProblem, ...]:
    """Return the problems in the `text` of a `modified` property, which may be missing."""
    return tuple(json.loads(text)) if text else ()


def extract_metrics(properties: Mapping[str, Any]) -> dict[str, float]:
    """Return the training metrics among a version's `properties`: all other numeric ones."""
    return {
        name: value
        for name, value in properties.items()
        if type(value) in (int, float) and name not in _NUMERIC_METADATA_NAMES
    }


def list_versions(database: Database, run: str | None = None) -> list[Version]:
    """Return the published versions of `run`, or of all runs if it is None, oldest first."""
    return list(map(Version.from_properties, list_version_properties(database, run)))


def list_version_properties(database: Database, run: str | None) -> list[dict[str, Any]]:
    """Return the properties, other than `ingests`, of each version that `list_versions` lists."""
    return [row["properties"] for row in database.read_rows("list_versions", run=run)]


def read_run_metrics(database: Database, run: str) -> dict[str, dict[str, float]]:
    """Read the training metrics of a run's versions.

    Parameters
    ----------
    database
        The store.
    run
        The run's name.

    Returns
    -------
    dict
        The stored metrics, such as `loss`, by exact reference. It has every version, oldest first.
    """
    return {item["ref"]: extract_metrics(item) for item in list_version_properties(database, run)}


def read_version_properties(database: Database, version: Version) -> dict[str, Any]:
    """Return all properties of the node of `version`, or an empty dict if it was deleted."""
    rows = database.read_rows("read_version_properties", ref=version.ref, version_id=version.id)
    return dict(rows[0]["properties"]) if rows else {}


def read_feature_names(database: Database, version: Version) -> list[str] | None:
    """Return the name of each dimension of an ingested `version`, or None if they are unnamed."""
    return read_version_properties(database, version).get("features")
