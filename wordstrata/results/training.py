"""The results of training, tuning and editing."""

from dataclasses import dataclass, field
from typing import Any

lazy from pandas import DataFrame

from wordstrata.rendering.html import HtmlReprMixin
lazy from wordstrata.embedding.hmsge.settings import HMSGE
lazy from wordstrata.graphstore.versions import VersionProblem

type _Table = DataFrame  # `dataclass` evaluates annotations, which would import pandas.


@dataclass(frozen=True, kw_only=True)
class Run(HtmlReprMixin):
    """The result of `Workspace.train` and `Workspace.resume`.

    Attributes
    ----------
    name
        The run's name.
    ref
        The exact reference of the final version.
    changed
        False if the run was already complete, or if there was nothing to update.
    words
        The number of words in the final version.
    versions
        The references of the run's versions, oldest first.
    start
        The version from which the run continued, if any.
    inputs
        The version that was used for each modality.
    shuffled
        The modalities whose vectors were permuted among the words.
    edits
        The number of edits that the final version carries.
    unmet
        The `word`, `word2` and `kind` of each edit that the final version does not satisfy.
    inferred
        For each modality, the words that lacked it.
    borrowed
        For each modality, its spelling of each word that it spells differently.
    matches
        The stored spellings of each listed word that is spelt differently.
    missing
        The listed words that no modality has, or the pictured words that the corpus lacks.
    labelled
        The number of words whose category labels this run, or an ancestor, was trained on.
    corpus
        For skip-gram: the `files`, their `encoding` and `hash`, the `min_count`, and the counts
        `tokens`, `words`, `pictured` and `held_out`.
    epochs
        For skip-gram: each version's `ref`, `loss`, `visual_loss` and `words_per_second`.
    modified
        The `ref` and `problem` of each version that had been modified in place when this run,
        or an ancestor, read it.
    tag
        The `tag` argument of `train`, if any.
    update
        With `update` or `add_words`: the words that were `added`, `changed` and `removed`, and
        whether all words were `retrained`.
    """

    name: str
    ref: str
    changed: bool
    words: int
    versions: list[str]
    start: str | None
    inputs: dict[str, str]
    shuffled: list[str] = field(default_factory=list)
    edits: int
    unmet: list[dict[str, str]]
    inferred: dict[str, list[str]] = field(default_factory=dict)
    borrowed: dict[str, dict[str, str]] = field(default_factory=dict)
    matches: dict[str, list[str]] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    labelled: int = 0
    corpus: dict[str, Any] | None = None
    epochs: list[dict[str, Any]] = field(default_factory=list)
    modified: list[VersionProblem] = field(default_factory=list)
    tag: str | None = None
    update: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Tuned(HtmlReprMixin):
    """The result of `Workspace.tune`.

    Attributes
    ----------
    method
        The best settings.
    changes
        The best settings that differ from the defaults.
    scores
        For each benchmark, on the held-out words: the best settings' `score`, the score of the
        `default` settings, and their `difference`.
    trials
        Each trial's `changes`, and its mean `score` on the words that were not held out.
    held_out
        The rated words that the search did not use.
    run
        The run trained with the best settings, if `name` was given.
    """

    method: HMSGE
    changes: dict[str, float]
    scores: _Table
    trials: _Table
    held_out: list[str]
    run: Run | None


@dataclass(frozen=True, kw_only=True)
class Edited(HtmlReprMixin):
    """The result of `Workspace.edge_link`, `edge_cut`, `edge_drop` and `edge_set`.

    Attributes
    ----------
    tag
        The name of the edit, or the tag that was moved.
    ref
        The exact reference of the edited version.
    changed
        False if the same edit was already stored under `tag`.
    parent
        The version that was edited.
    parents
        A list with only `parent`, or for a merge both versions, in the order of the arguments.
    method
        The method that can train from the edited version.
    kind
        "link", "cut", "drop", "set" or "merge".
    pairs
        The edited pairs, in the version's spelling.
    edits
        The number of links and cuts that the version carries, including inherited ones.
    user_weights
        The number of its edges whose weight a user set.
    ignored
        The source's unused columns. Only `edge_set` uses a weight.
    matches
        The stored spellings of each word that is spelt differently.
    roles
        The source's columns of `word`, `word2` and any `weight`.
    first_row
        The first row, as it was read.
    """

    tag: str
    ref: str
    changed: bool
    parent: str
    parents: list[str] = field(default_factory=list)
    method: str
    kind: str
    pairs: list[list[str]]
    edits: int
    user_weights: int = 0
    ignored: list[str] = field(default_factory=list)
    matches: dict[str, list[str]] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    first_row: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Merged(Edited):
    """The result of `Workspace.merge`. Its `pairs` are those that differ from `parent`.

    Attributes
    ----------
    ancestors
        The nearest common ancestor, or several if each side had merged the other.
    vectors
        The one of `parents` whose vectors and edges the version has.
    conflicts
        Each conflict that `ours` or `theirs` resolved: its `subject` ("edit", "weight" or
        "vectors"), `word` and `word2`, the values `ours` and `theirs`, and whether it was `omitted`
        because `vectors` lacks its word or edge.
    """

    ancestors: list[str]
    vectors: str
    conflicts: list[dict[str, Any]]
