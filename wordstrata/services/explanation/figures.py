"""Measure a pair of words in one version: its cosine, ranks, edges, communities and edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version, read_feature_names
from wordstrata.graphstore.word_pairs import Meaning, rank_pair, read_meanings
from wordstrata.results.explanation import FeatureContribution, PairEdit, PairFigures
from wordstrata.services.explanation.features import (
    compute_cosine,
    compute_mean_direction,
    decompose_cosine,
)
from wordstrata.services.explanation.input_rows import InputRows


@dataclass(frozen=True)
class MeasuredPair:
    """A pair in one version.

    Attributes
    ----------
    figures
        Its figures, with ranks among the rows that the run used.
    version_rank
        The rank among all rows, or None unless the pair is two stored rows.
    vectors
        Each word's vector, or None if it has none.
    feature_names
        The name of each dimension, if they are named.
    """

    figures: PairFigures
    version_rank: int | None = None
    vectors: Sequence[list[float] | None] = (None, None)
    feature_names: list[str] | None = None

    def list_features(self) -> list[FeatureContribution]:
        """Return every named feature's contribution, or nothing without names or a vector."""
        vector, vector2 = self.vectors
        if not (self.feature_names and vector and vector2):
            return []
        return decompose_cosine(self.feature_names, vector, vector2)


def measure_pair(database: Database, version: Version, rows: InputRows) -> MeasuredPair:
    """Measure a pair of words.

    Parameters
    ----------
    database, version
        The store and the version.
    rows
        The rows of the pair, and those among which to rank it.

    Returns
    -------
    MeasuredPair
        It has no cosine unless both words have a vector, and no ranks unless their rows differ.
    """
    row_groups = [*rows.pair_rows, *rows.averaged_rows]
    meaning_by_row = read_meanings(database, version, set(chain.from_iterable(row_groups)))
    first, second, *averaged_meanings = (
        _merge_meanings([meaning_by_row[row] for row in group if row in meaning_by_row])
        for group in row_groups
    )
    figures = build_figures(version.ref, first, second)
    version_rank = None
    if first and second and first.word != second.word:
        ranks = rank_pair(database, version, first, second, rows.candidates)
        figures["rank"] = ranks.rank + _count_nearer(first, second, averaged_meanings)
        figures["reverse_rank"] = ranks.reverse_rank + _count_nearer(
            second, first, averaged_meanings
        )
        row_count = version.word_count if rows.candidates is None else len(rows.candidates)
        figures["words"] = row_count + sum(len(group) > 1 for group in row_groups)
        if first.word in meaning_by_row and second.word in meaning_by_row:
            version_rank = ranks.version_rank
    vectors = [meaning.vector if meaning else None for meaning in (first, second)]
    return MeasuredPair(figures, version_rank, vectors, read_feature_names(database, version))


def build_figures(ref: str, first: Meaning | None, second: Meaning | None) -> PairFigures:
    """Return the figures of `first` and `second` in the version `ref`, without their ranks."""
    meanings = {meaning.word: meaning for meaning in (first, second) if meaning}.values()
    kind_by_pair = {
        (min(meaning.word, word), max(meaning.word, word)): kind
        for meaning in meanings
        for word, kind in meaning.edit_by_word.items()
    }
    figures = PairFigures(
        ref=ref,
        word=first.word if first else None,
        word2=second.word if second else None,
        cosine=None,
        rank=None,
        reverse_rank=None,
        words=None,
        weight=None,
        reverse_weight=None,
        community=first.community if first else None,
        label=first.label if first else None,
        community2=second.community if second else None,
        label2=second.label if second else None,
        shared_neighbours=[],
        inferred=[meaning.word for meaning in meanings if meaning.inferred],
        edit=None,
        edits=[
            PairEdit(ref=ref, word=word, word2=word2, kind=kind)
            for (word, word2), kind in sorted(kind_by_pair.items())
        ],
    )
    if first and second:
        figures["cosine"] = compute_cosine(first.vector, second.vector)
        figures["weight"] = first.weight_by_neighbour.get(second.word)
        figures["reverse_weight"] = second.weight_by_neighbour.get(first.word)
        figures["shared_neighbours"] = [
            word for word in first.weight_by_neighbour if word in second.weight_by_neighbour
        ]
        figures["edit"] = first.edit_by_word.get(second.word)
    return figures


def _merge_meanings(meanings: Sequence[Meaning]) -> Meaning | None:
    """Return the only meaning, or else one in the direction that skip-gram trains towards."""
    if len(meanings) < 2:
        return next(iter(meanings), None)
    return Meaning(
        " + ".join(meaning.word for meaning in meanings),
        compute_mean_direction([meaning.vector for meaning in meanings]),
    )


def _count_nearer(source: Meaning, target: Meaning, meanings: Sequence[Meaning | None]) -> int:
    """Count the `meanings` that are nearer to `source` than `target` is, or tie and sort first."""

    def compute_sort_key(meaning: Meaning) -> tuple[float, str]:
        return -compute_cosine(source.vector, meaning.vector), meaning.word

    target_key = compute_sort_key(target)
    return sum(compute_sort_key(meaning) < target_key for meaning in meanings if meaning)
