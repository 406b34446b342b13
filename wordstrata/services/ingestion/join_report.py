"""Report how a modality's words would join those of the other modalities in a run."""

import re
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from wordstrata.core.arrays import BoolArray, Int64Array
from wordstrata.core.vocabulary import compute_match_key, group_indices
from wordstrata.core.vocabulary_join import join_vocabularies

_NUMBERED_SENSE_PATTERN = re.compile(r"(.+[^\W\d_])(?:[_ #-]?\d{1,2}|\.[nvars]\.\d\d)")
"""Matches `bat1`, `bat_2` or WordNet's `bat.n.01`, and captures the word."""


class _JoinSide(NamedTuple):
    """A modality's words, and whether each has a match in the other modality."""

    words: list[str]
    is_matched: BoolArray


def build_join_report(
    modality: str,
    words: list[str],
    other_vocabularies: Mapping[str, list[str]],
    isolated_words: Mapping[str, Iterable[str]] | None = None,
) -> dict[str, Any]:
    """Join the vocabularies as training does, and summarise the result.

    Parameters
    ----------
    modality, words
        The name and the words of the ingested modality.
    other_vocabularies
        The words of each other modality.
    isolated_words
        The words without an edge in each modality that is a graph. They are not `shared`.

    Returns
    -------
    dict
        `Ingested.join`: the number of `words` in all, the number `shared` by all modalities, and
        for each of the `modalities` its number of `words`, its `overlap` with `modality`, the
        `unmatched` words of the smaller of the two, its `matches` of other spellings, and the
        `alias_candidates` that it has for words of `modality`, such as `bat` for `bat1`.
    """
    if not other_vocabularies:
        entry: dict[str, Any] = {"words": len(words), "overlap": len(words), "unmatched": []}
        entry |= {"matches": {}, "alias_candidates": {}}
        return {"words": len(words), "shared": len(words), "modalities": {modality: entry}}
    vocabularies = dict(sorted({**other_vocabularies, modality: words}.items()))
    join = join_vocabularies(vocabularies, isolated_words)
    is_present = {name: indices >= 0 for name, indices in join.row_indices.items()}
    entries = {}
    for name, vocabulary in vocabularies.items():
        is_in_smaller = is_present[modality if len(words) <= len(vocabulary) else name]
        is_in_both = is_present[modality] & is_present[name]
        unmatched_indices = np.flatnonzero(is_in_smaller & ~is_in_both)
        entries[name] = {
            "words": len(vocabulary),
            "overlap": int(is_in_both.sum()),
            "unmatched": [join.words[index] for index in unmatched_indices],
            "matches": join.find_respelt_words(name, vocabulary),
            "alias_candidates": _find_alias_candidates(
                _JoinSide(words, _mark_rows(words, join.row_indices[modality], is_in_both)),
                _JoinSide(vocabulary, _mark_rows(vocabulary, join.row_indices[name], is_in_both)),
            ),
        }
    shared_count = len(join.find_shared_indices())
    return {"words": len(join.words), "shared": shared_count, "modalities": entries}


def _mark_rows(words: list[str], row_indices: Int64Array, is_selected: BoolArray) -> BoolArray:
    """Return a mask over a modality's `words`, from the mask `is_selected` over the join."""
    mask = np.zeros(len(words), bool)
    mask[row_indices[is_selected]] = True
    return mask


def _find_alias_candidates(source: _JoinSide, other: _JoinSide) -> dict[str, list[str]]:
    """Map words of `source` to the words of `other` that differ only by a sense number."""
    candidates: dict[str, list[str]] = {}
    for word, other_word in _pair_numbered_senses(source, other):
        candidates.setdefault(word, []).append(other_word)
    for other_word, word in _pair_numbered_senses(other, source):
        candidates.setdefault(word, []).append(other_word)
    return dict(sorted(candidates.items()))


def _pair_numbered_senses(side: _JoinSide, other: _JoinSide) -> list[tuple[str, str]]:
    """Pair each unmatched word such as `bat1` with the other side's `bat` or `bat_(animal)`."""
    unmatched_words = (side.words[index] for index in np.flatnonzero(~side.is_matched).tolist())
    matches = list(filter(None, map(_NUMBERED_SENSE_PATTERN.fullmatch, unmatched_words)))
    if not matches:
        return []
    # A large vocabulary has tokens such as `win7` beside `win`, which need no alias.
    is_smaller = len(side.words) <= len(other.words)
    targets = other.words if is_smaller else list(compress(other.words, ~other.is_matched))
    indices_by_key = group_indices(targets, compute_match_key)
    return [
        (match[0], targets[index])
        for match in matches
        for index in indices_by_key.get(compute_match_key(match[1]), ())
    ]
