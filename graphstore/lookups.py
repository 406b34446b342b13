"""Small reads of a version's content, which take one round trip and do not load NumPy."""

from collections.abc import Collection
from dataclasses import dataclass

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version


@dataclass(frozen=True)
class EditStatus:
    """Whether a version's edges satisfy one of its edits.

    Attributes
    ----------
    word, other_word
        The edited pair, sorted.
    kind
        The constraint on the pair.
    is_satisfied
        For a link, whether there is an edge in each direction. For a cut, whether there is none.
        A version without stored edges satisfies no edit.
    """

    word: str
    other_word: str
    kind: str
    is_satisfied: bool


def contains_words(database: Database, version: Version, words: Collection[str]) -> bool:
    """Return whether `version` has all of `words`, in exactly those spellings."""
    [row] = database.read_rows("count_listed_words", version_id=version.id, words=list(words))
    return bool(row["word_count"] >= len(words))


def read_words(database: Database, version: Version) -> list[str]:
    """Return the sorted words of `version`."""
    [row] = database.read_rows("read_words", version_id=version.id)
    return sorted(row["words"])


def read_isolated_words(database: Database, version: Version) -> set[str]:
    """Return the words of `version` that have no edge, if it was ingested as a graph."""
    if not version.has_given_edges:
        return set()
    [row] = database.read_rows("read_isolated_words", version_id=version.id)
    return set(row["words"])


def read_community_labels(database: Database, ref: str) -> dict[int, str]:
    """Return the label of each community of the exact reference `ref`, by id, largest first."""
    rows = database.read_rows("read_community_labels", ref=ref)
    return {row["community_id"]: row["label"] for row in rows}


def read_community_centres(database: Database, ref: str) -> dict[int, list[float]]:
    """Return the centre of each community of the version `ref`, in ascending order of id."""
    rows = database.read_rows("read_community_centres", ref=ref)
    return {row["community_id"]: row["centre"] for row in rows}


def list_edit_statuses(database: Database, version: Version) -> list[EditStatus]:
    """Return the status of each edit that `version` carries, sorted by its words."""
    if not version.edit_count:
        return []
    has_edges = version.edge_count > 0
    return [
        EditStatus(row["word"], row["other_word"], row["kind"], has_edges and row["is_satisfied"])
        for row in database.read_rows("list_edit_statuses", version_id=version.id)
    ]
