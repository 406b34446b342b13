"""The keys of a map, which assign a colour and a shape to each word."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array, Int64Array
from wordstrata.rendering.styles import COLOURS, SHAPES, get_community_colour, get_community_shape

MAX_CATEGORY_COUNT = 200
"""Rarer values share one entry."""

_RAMP_LENGTH = 7  # The number of `--ramp-` variables in static/word_map.css.
_CHANGE_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5)  # Fixed, so that all steps have the same key.
_OTHER_COLOUR = "var(--other-value)"
_MISSING_COLOUR = "var(--missing-value)"


@dataclass(frozen=True, eq=False)
class KeyEntry:
    """A class of words.

    Attributes
    ----------
    id
        The value of the query-string argument that selects it.
    label
        Its description.
    rows
        The rows of its words.
    colour
        A CSS colour.
    shape
        An element of `SHAPES`.
    z_index
        Its words are drawn above those with a lower value. Equal values are drawn in random order.
    """

    id: str
    label: str
    rows: Int64Array
    colour: str
    shape: str = SHAPES[0]
    z_index: int = 0


@dataclass(frozen=True, eq=False)
class MapKey:
    """A colouring of all words of a version.

    Attributes
    ----------
    name
        The name of the values, for a column heading.
    entries
        The non-empty classes. Every word is in at least one, and is drawn as the first.
    values
        Each word's value, or None where that is missing.
    scores
        For numeric values, the same as an array, with NaN for None.
    """

    name: str
    entries: list[KeyEntry]
    values: Sequence[Any]
    scores: Float64Array | None = None

    def assign_entries(self, selected_id: str | None) -> NDArray[np.uint16]:
        """Return the index of each word's entry. The entry `selected_id` has all of its words."""
        indices = np.zeros(len(self.values), np.uint16)
        numbered_entries = reversed(list(enumerate(self.entries)))
        for index, entry in sorted(numbered_entries, key=lambda item: item[1].id == selected_id):
            indices[entry.rows] = index
        return indices


def build_community_key(communities: Int64Array, label_by_id: Mapping[int, str]) -> MapKey:
    """Return an entry for each of `label_by_id`, by descending size in `communities`."""
    entries = [
        KeyEntry(
            str(community),
            label,
            np.flatnonzero(communities == community),
            get_community_colour(community),
            get_community_shape(community),
        )
        for community, label in sorted(label_by_id.items())
    ]
    entries.sort(key=lambda entry: -len(entry.rows))
    return MapKey("community", _drop_empty(entries), communities.tolist())


def build_change_key(changes: Float64Array, missing_label: str) -> MapKey:
    """Return fixed intervals of a diff's `changes`, and `missing_label` for those that are NaN."""
    bounds = (0, *_CHANGE_THRESHOLDS, 1)
    labels = ["unchanged", *(f"{lower:g} to {upper:g}" for lower, upper in pairwise(bounds))]
    bin_indices = np.where(np.isnan(changes), -1, np.searchsorted(bounds[:-1], changes))
    entries = [
        KeyEntry(
            f"bin{index}",
            label,
            np.flatnonzero(bin_indices == index),
            f"var(--ramp-{index})",
            z_index=index,  # The many words that stayed must not hide the few that moved.
        )
        for index, label in enumerate(labels)
    ]
    entries = [*reversed(entries), _build_missing_entry(bin_indices < 0, missing_label)]
    values = [None if math.isnan(change) else change for change in changes.tolist()]
    return MapKey("change", _drop_empty(entries), values, changes)


def build_value_key(name: str, values: Sequence[Any]) -> MapKey:
    """Build the key of an attribute.

    Parameters
    ----------
    name
        The attribute's name.
    values
        Each word's value. None, an empty list and a non-finite number are missing values.

    Returns
    -------
    MapKey
        Quantile intervals, highest first, if all values are numbers. Otherwise categories, by
        descending size. A word whose value is a list is in the category of each element.
    """
    values = [None if _is_missing(value) else value for value in values]
    missing_entry = _build_missing_entry(np.array([value is None for value in values]), "no value")
    if set(map(type, values)) - {type(None)} <= {int, float}:
        scores = np.array(values, np.float64)
        return MapKey(name, _drop_empty([*_bin_scores(scores), missing_entry]), values, scores)
    return MapKey(name, _drop_empty([*_group_categories(values), missing_entry]), values)


def format_number(number: float) -> str:
    """Format `number` in full if it is an integer, and otherwise to four significant digits."""
    return f"{number:.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def _is_missing(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, float) and not math.isfinite(value))


def _drop_empty(entries: list[KeyEntry]) -> list[KeyEntry]:
    return [entry for entry in entries if len(entry.rows)]


def _build_missing_entry(is_missing: NDArray[np.bool_], label: str) -> KeyEntry:
    return KeyEntry("missing", label, np.flatnonzero(is_missing), _MISSING_COLOUR, z_index=-2)


def _bin_scores(scores: Float64Array) -> list[KeyEntry]:
    """Divide the rows into intervals of similar size, each labelled with its own extremes."""
    finite_scores = scores[~np.isnan(scores)]
    upper_bounds = np.unique(finite_scores)
    if len(upper_bounds) > _RAMP_LENGTH:
        quantiles = np.linspace(0, 1, _RAMP_LENGTH + 1)[1:]
        upper_bounds = np.unique(np.quantile(finite_scores, quantiles, method="inverted_cdf"))
    bin_indices = np.searchsorted(upper_bounds, scores)  # NaN sorts after every bound.
    ramp_indices = np.linspace(_RAMP_LENGTH - 1, 0, len(upper_bounds)).round().astype(int)[::-1]
    entries = []
    for index, ramp_index in enumerate(ramp_indices):
        rows = np.flatnonzero(bin_indices == index)
        extremes = dict.fromkeys(map(format_number, (scores[rows].min(), scores[rows].max())))
        colour = f"var(--ramp-{ramp_index})"
        entries.append(KeyEntry(f"bin{index}", " to ".join(extremes), rows, colour))
    return entries[::-1]


def _group_categories(values: Sequence[Any]) -> list[KeyEntry]:
    rows_by_label = defaultdict(list)
    for row, value in enumerate(values):
        if value is not None:
            for label in set(map(str, value)) if isinstance(value, list) else [str(value)]:
                rows_by_label[label].append(row)
    groups = sorted(rows_by_label.items(), key=lambda group: (-len(group[1]), group[0]))
    entries = [
        _build_category_entry(label, np.array(rows), rank)
        for rank, (label, rows) in enumerate(groups[:MAX_CATEGORY_COUNT])
    ]
    rare_groups = groups[MAX_CATEGORY_COUNT:]
    rare_rows = np.unique(np.array([row for _, rows in rare_groups for row in rows], np.int64))
    label = f"{len(rare_groups):,} rarer value{'s' * (len(rare_groups) > 1)}"
    return [*entries, KeyEntry("other", label, rare_rows, _OTHER_COLOUR, z_index=-1)]


def _build_category_entry(label: str, rows: Int64Array, rank: int) -> KeyEntry:
    """Return an entry with a distinct colour and shape, or a grey one once all pairs are used."""
    entry = KeyEntry(
        f"value:{label}", label, rows, get_community_colour(rank), get_community_shape(rank)
    )
    if rank < len(COLOURS) * len(SHAPES):
        return entry
    return replace(entry, colour=_OTHER_COLOUR, shape=SHAPES[0], z_index=-1)
