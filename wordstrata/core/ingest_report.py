"""A reader's account of how a source differs from the modality that was read from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

MAX_REPORTED_VALUES = 5
"""The number of leading values of a vector that `RoleReport.first_row` contains."""


@dataclass(frozen=True, kw_only=True)
class RoleReport:
    """How a reader interpreted the columns of its source.

    Attributes
    ----------
    roles
        The columns that have each role, as in `{"word": "column 1 (cue)"}`.
    first_row
        The parsed value of each role in the first data row. A vector is truncated to its first
        five values, and a missing value is None.
    missing_cells
        The number of cells that have a role and a missing value, such as `NA`.
    """

    roles: dict[str, str] = field(default_factory=dict)
    first_row: dict[str, Any] = field(default_factory=dict)
    missing_cells: int = 0

    @classmethod
    def from_roles(cls, roles: Mapping[str, tuple[str, Any]], missing_cells: int = 0) -> Self:
        """Create a report whose values can be serialised as JSON.

        Parameters
        ----------
        roles
            For each role, a description of its columns, and its value in the first data row: a
            string, a number, None, or a sequence or array of those.
        missing_cells
            The number of missing cells.

        Returns
        -------
        RoleReport
            The report.
        """
        return cls(
            roles={role: columns for role, (columns, _) in roles.items()},
            first_row={role: _to_json_value(value) for role, (_, value) in roles.items()},
            missing_cells=missing_cells,
        )

    def get_role_fields(self) -> dict[str, Any]:
        """Return the fields of `RoleReport` by name, to copy them to another report."""
        return {
            role_field.name: getattr(self, role_field.name) for role_field in fields(RoleReport)
        }


@dataclass(frozen=True, kw_only=True)
class IngestReport(RoleReport):
    """The parts of a source that were dropped, merged, renamed or encoded.

    The field names, including those of `RoleReport`, are keys of `ingest --json`.

    Attributes
    ----------
    repeats
        The number of rows dropped as duplicates of an earlier word.
    averaged
        The number of words whose vector is the mean of several rows.
    summed
        The number of words whose vector is the sum of several rows.
    passed_over
        The number of rows that were read, but excluded by `words` or `limit`.
    zero_vectors
        The words whose vector is zero. They are treated as lacking the modality.
    ignored
        Title rows, total rows, and columns that are not features.
    skipped
        Each `item` that produced no vector, such as a corrupt picture, with the `reason`.
    lookalikes
        Groups of words or features in a long table or a graph that differ only slightly in
        spelling, and were not merged.
    aliases
        The replacement of each spelling that an alias changed.
    unused_aliases
        The aliases that matched no word.
    matches
        The source's spellings of each listed word that it spells differently.
    missing
        The listed words that the source lacks.
    model
        The pretrained model that computed the vectors.
    fingerprint
        The SHA-256 of the model's weights, preprocessing and prompt.
    prompt
        The prefix that a text model received before each text.
    revision
        The requested revision of the model's hub repository.
    pictures
        The number of pictures `used`, and the number of those `encoded` after a cache miss.
    senses
        Each `word` with its `synset`, its `gloss`, the rule that it was chosen `by`, and the
        `alternatives`.
    unglossed
        The words that have no gloss, and were encoded without one.
    self_loops, zero_weights
        The numbers of a graph's edges that were dropped for joining a word to itself, and for a
        weight of 0. For a graph, `repeats`, `averaged` and `summed` also count edges.
    isolated
        The number of a graph's words that have no edge.
    """

    repeats: int = 0
    averaged: int = 0
    summed: int = 0
    passed_over: int = 0
    zero_vectors: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    lookalikes: list[list[str]] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    unused_aliases: list[str] = field(default_factory=list)
    matches: dict[str, list[str]] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    model: str | None = None
    fingerprint: str | None = None
    prompt: str | None = None
    revision: str | None = None
    pictures: dict[str, int] | None = None
    senses: list[dict[str, Any]] = field(default_factory=list)
    unglossed: list[str] = field(default_factory=list)
    self_loops: int = 0
    zero_weights: int = 0
    isolated: int = 0


def _to_json_value(value: Any) -> Any:
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return list(map(_to_json_value, value[:MAX_REPORTED_VALUES]))
    if hasattr(value, "dtype"):  # Unlike `item`, `str` gives a float32 its shortest decimal form.
        value = float(str(value)) if value.dtype.kind == "f" else value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
