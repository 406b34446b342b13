"""Read a few words of a version, and rank a pair of them on the server. No NumPy is loaded."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from wordstrata.core.errors import StoreError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version


@dataclass(frozen=True)
class Meaning:
    """One word in one version.

    Attributes
    ----------
    word, vector
        Its spelling and its vector.
    inferred
        Whether the vector was inferred because the word lacks a modality.
    community, label
        The id and the label of its community. They are None for a vector that is not stored.
    weight_by_neighbour
        The weight of each of its stored edges, in order of rank.
    edit_by_word
        The kind of each of its edits, by the other word.
    """

    word: str
    vector: list[float]
    inferred: bool = False
    community: int | None = None
    label: str | None = None
    weight_by_neighbour: dict[str, float] = field(default_factory=dict)
    edit_by_word: dict[str, str] = field(default_factory=dict)


class PairRanks(NamedTuple):
    """The one-based ranks of two words among each other's neighbours.

    Attributes
    ----------
    rank, reverse_rank
        The rank of the second word for the first, and the reverse, among the candidates.
    version_rank
        The rank of the second word for the first, among all words of the version.
    """

    rank: int
    reverse_rank: int
    version_rank: int


def read_meanings(database: Database, version: Version, words: Iterable[str]) -> dict[str, Meaning]:
    """Read some words of a version.

    Parameters
    ----------
    database, version
        The store and the version.
    words
        The words, in the version's spelling.

    Returns
    -------
    dict
        The meaning of each of `words` that the version has.

    Raises
    ------
    StoreError
        If a vector does not have the version's dimensions.
    """
    rows = database.read_rows(
        "read_word_meanings", ref=version.ref, version_id=version.id, words=list(words)
    )
    for row in rows:
        if not isinstance(row["vector"], list) or len(row["vector"]) != version.dimensions:
            raise StoreError(
                f"The vector of {row['word']!r} in {version.ref} no longer has "
                f"{version.dimensions:,} dimensions. It was modified outside Wordstrata."
            )
    return {
        row["word"]: Meaning(
            word=row["word"],
            vector=row["vector"],
            inferred=bool(row["inferred"]),
            community=row["community"],
            label=row["label"],
            weight_by_neighbour=dict(row["edges"]),
            edit_by_word=dict(row["edits"]),
        )
        for row in rows
    }


def rank_pair(
    database: Database,
    version: Version,
    first: Meaning,
    second: Meaning,
    candidates: Collection[str] | None = None,
) -> PairRanks:
    """Rank each word of a pair among the other's neighbours.

    The order is that of the query `neighbours.top`: the stored edges, and then the other words by
    descending cosine and by spelling. The version is scanned only if an edge is missing.

    Parameters
    ----------
    database, version
        The store and the version.
    first, second
        Two distinct meanings. One that the version does not store is ranked by its `vector`.
    candidates
        The distinct stored words among which to rank, or None for all.

    Returns
    -------
    PairRanks
        The ranks.
    """
    if first.community is None or second.community is None:
        # The stored edges do not show where a vector that is not stored ranks.
        first, second = (replace(meaning, weight_by_neighbour={}) for meaning in (first, second))
    rows = []
    if not (second.word in first.weight_by_neighbour and first.word in second.weight_by_neighbour):
        rows = database.read_rows(
            "count_nearer_words",
            version_id=version.id,
            candidates=None if candidates is None else list(candidates),
            word=first.word,
            word2=second.word,
            vector=first.vector,
            vector2=second.vector,
            excluded_words=[first.word, second.word, *first.weight_by_neighbour],
            excluded_words2=[first.word, second.word, *second.weight_by_neighbour],
        )
    candidate_rows = [row for row in rows if row["is_candidate"]]
    return PairRanks(
        _compute_rank(first, second, candidates, (row["nearer_count"] for row in candidate_rows)),
        _compute_rank(second, first, candidates, (row["nearer_count2"] for row in candidate_rows)),
        _compute_rank(first, second, None, (row["nearer_count"] for row in rows)),
    )


def _compute_rank(
    source: Meaning,
    target: Meaning,
    candidates: Collection[str] | None,
    scanned_counts: Iterable[int],
) -> int:
    """Rank `target` by the stored edges of `source`, and beyond them by `scanned_counts`."""
    neighbours = takewhile(lambda word: word != target.word, source.weight_by_neighbour)
    rank = 1 + sum(candidates is None or word in candidates for word in neighbours)
    return rank if target.word in source.weight_by_neighbour else rank + sum(scanned_counts)
