"""The results of ingesting features and attributes."""

from dataclasses import dataclass, field
from typing import Any

from wordstrata.core.ingest_report import IngestReport, RoleReport
from wordstrata.rendering.html import HtmlReprMixin


@dataclass(frozen=True, kw_only=True)
class Ingested(IngestReport, HtmlReprMixin):
    """The result of `Workspace.ingest`.

    Attributes
    ----------
    modality
        The modality's name.
    ref
        The exact reference of the version that holds the source's content.
    changed
        Whether `input/<modality>` moved to another version, new or existing.
    created
        Whether `ref` is a new version.
    head
        The version that `input/<modality>` points to. After a replay it can differ from `ref`.
    previous
        The version that `input/<modality>` pointed to before, or None for a new modality.
    dry_run
        Whether the changes were only computed, and not stored.
    words, dimensions, edges
        The numbers of the version's words, dimensions and edges.
    attributes
        The number of words that have each attribute.
    attributes_kept
        For each attribute, the words whose different stored value was not overwritten.
    join
        The join with the other modalities: the number of `words` and of `shared` words, and for
        each of the `modalities` its `words`, its `overlap` with this one, the `unmatched` words
        of the smaller of the two, its `matches` of other spellings, and `alias_candidates`, such as
        `bat` for an unmatched `bat1`.
    added, updated, removed
        The words that `add`, `update` or `remove` added to the modality, changed in it, or removed
        from it. A word of a graph is updated if an edge from it is new or has another weight.
    rounded
        The number of words that keep their stored vector, as the source's differs only by rounding.
    """

    modality: str
    ref: str
    changed: bool
    created: bool
    head: str
    previous: str | None
    dry_run: bool
    words: int
    dimensions: int
    edges: int
    attributes: dict[str, int]
    attributes_kept: dict[str, list[str]]
    join: dict[str, Any]
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    rounded: int = 0


@dataclass(frozen=True, kw_only=True)
class Annotated(RoleReport, HtmlReprMixin):
    """The result of `Workspace.annotate`.

    Attributes
    ----------
    changed
        False if every value was already stored.
    dry_run
        Whether the changes were only computed, and not stored.
    words
        The number of words in the table.
    attributes
        The number of words that have each attribute.
    attributes_kept
        For each attribute, the words whose different stored value was not overwritten.
    matches
        The table's spelling of each stored word that it spells differently.
    unmatched
        The table's words that no modality has. Their attributes are stored too.
    ignored, skipped, aliases, unused_aliases
        As in `Ingested`.
    """

    changed: bool
    dry_run: bool
    words: int
    attributes: dict[str, int]
    attributes_kept: dict[str, list[str]]
    matches: dict[str, str]
    unmatched: list[str]
    ignored: list[str]
    skipped: list[dict[str, str]]
    aliases: dict[str, str]
    unused_aliases: list[str]
