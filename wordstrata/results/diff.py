"""The result of comparing two versions."""

from dataclasses import dataclass, field
from typing import Any

lazy from pandas import DataFrame

from wordstrata.rendering.html import HtmlReprMixin, render_template


@dataclass(frozen=True, kw_only=True, eq=False)
class Diff(HtmlReprMixin):
    """The result of `Workspace.diff` and of `diff_embeddings`.

    Attributes
    ----------
    before, after
        The exact references of the two versions, or the names of the two sources.
    edges_added, edges_removed, edges_kept
        The number of edges only in `after`, only in `before`, and in both.
    overlap
        `edges_kept` divided by the two versions' mean edge count.
    shared_overlap
        The fraction of neighbours retained, when both versions are restricted to shared words.
    noise_overlap
        The mean `shared_overlap` of the controls of `noise`, or None without controls.
    words
        One row for each word of both versions, in descending order of `change`, which is from 0
        to 1. The columns `gained`, `lost` and `kept` list its neighbours.
    words_added, words_removed
        The words only in `after`, and only in `before`.
    communities
        The groups of words that moved to another community, each with its `event`: "split",
        "merged" or "traded".
    flows
        The number of words in each pair of an earlier and a later community, largest first.
    edits_added
        The `word`, `word2` and `kind` of each edit that only `after` carries.
    edits_removed
        The same for the edits of `before` whose pair has no edit in `after`.
    edits_changed
        The pairs that have an edit of another kind in each version: `word`, `word2`, and the kinds
        `before` and `after`. The later edit is in `edits_added` too.
    edits_pending
        The edits of `after` that its edges do not satisfy, including those that `before` carries.
    weights_added, weights_removed
        The edges that have a user-set weight only in `after`, and only in `before`: `word`,
        `word2`, and the weights `before` and `after`, which are None where the edge is absent.
    weights_changed
        The same for the edges that have different user-set or ingested weights in the two versions.
    matches
        The stored spellings of each listed word that is spelt differently.
    missing
        The listed words that neither version has.
    note
        A confound between the two runs, or the reason why `noise` could not test the words.
    """

    before: str
    after: str
    edges_added: int
    edges_removed: int
    edges_kept: int
    overlap: float
    shared_overlap: float
    noise_overlap: float | None
    words: DataFrame
    words_added: list[str]
    words_removed: list[str]
    communities: DataFrame
    flows: DataFrame
    edits_added: list[dict[str, str]] = field(default_factory=list)
    edits_removed: list[dict[str, str]] = field(default_factory=list)
    edits_changed: list[dict[str, str]] = field(default_factory=list)
    edits_pending: list[dict[str, str]] = field(default_factory=list)
    weights_added: list[dict[str, Any]] = field(default_factory=list)
    weights_removed: list[dict[str, Any]] = field(default_factory=list)
    weights_changed: list[dict[str, Any]] = field(default_factory=list)
    matches: dict[str, list[str]]
    missing: list[str]
    note: str | None

    @property
    def changed(self) -> DataFrame:
        """The rows of `words` that have a non-zero `change` or other neighbours."""
        has_other_neighbours = self.words["gained"].astype(bool) | self.words["lost"].astype(bool)
        return self.words[(self.words["change"] > 0) | has_other_neighbours]

    def list_new_edits(self) -> list[dict[str, str]]:
        """Return the `edits_added` whose pair has no edit in `before`."""
        changed_pairs = {(edit["word"], edit["word2"]) for edit in self.edits_changed}
        return [
            edit for edit in self.edits_added if (edit["word"], edit["word2"]) not in changed_pairs
        ]

    def _repr_html_(self) -> str:
        return render_template("notebook_diff.html", diff=self)
