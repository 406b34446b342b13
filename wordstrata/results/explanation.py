"""The result of explaining why two words are near."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from wordstrata.rendering.html import HtmlReprMixin, render_template


class PairEdit(TypedDict):
    """An edit that involves either word.

    Attributes
    ----------
    ref
        The version that carries it.
    word, word2
        The edited pair, sorted.
    kind
        "link" or "cut".
    """

    ref: str
    word: str
    word2: str
    kind: str


class PairFigures(TypedDict):
    """A pair of words in one version. A figure that does not exist is None.

    Attributes
    ----------
    ref
        The version's exact reference.
    word, word2
        The version's spellings of the rows that were compared.
    cosine
        The cosine of their vectors.
    rank, reverse_rank
        The rank of `word2` among the neighbours of `word`, and that of `word` among those of
        `word2`. The nearest neighbour has rank 1.
    words
        The number of words among which they are ranked, including the pair.
    weight, reverse_weight
        The weights of the stored edges from `word` to `word2`, and back.
    community, label, community2, label2
        The id and the label of each word's community.
    shared_neighbours
        The words to which both have a stored edge.
    inferred
        Those of the two words whose vector was inferred from other modalities.
    edit
        "link" or "cut", if the version carries such an edit of the pair.
    edits
        The version's edits that involve either word.
    """

    ref: str
    word: str | None
    word2: str | None
    cosine: float | None
    rank: int | None
    reverse_rank: int | None
    words: int | None
    weight: float | None
    reverse_weight: float | None
    community: int | None
    label: str | None
    community2: int | None
    label2: str | None
    shared_neighbours: list[str]
    inferred: list[str]
    edit: str | None
    edits: list[PairEdit]


class FeatureContribution(TypedDict):
    """One named feature of a pair.

    Attributes
    ----------
    feature
        Its name.
    contribution
        The product of its two values in the unit vectors. All features' sum to the cosine.
    distance
        Half the squared difference of those values. All features' sum to 1 minus the cosine.
    value, value2
        Its ingested values for the two words.
    """

    feature: str
    contribution: float
    distance: float
    value: float
    value2: float


class ModalityExplanation(PairFigures):
    """A pair in the input version that a run used as one modality, ranked among the run's words.

    Attributes
    ----------
    modality
        The modality's name.
    version_rank
        The rank among all the words of `ref`, as `neighbours` gives it.
    features
        The named features with the greatest non-zero contributions, in descending order.
    other_contribution
        The sum of the contributions that `features` omits, or None without named features.
    distinguishing_features
        The named features with unequal values and the greatest `distance`, in descending order.
    missing
        Those of the two words that lack the modality.
    held_out
        Those of the two words whose pictures were withheld from training.
    shuffled
        Whether the run permuted the vectors, so that `word` and `word2` are other words.
    learnt
        The pair in the run's graph of this modality, if it has one.
    note
        The reason why a figure is missing or needs care, if there is one.
    """

    modality: str
    version_rank: int | None
    features: list[FeatureContribution]
    other_contribution: float | None
    distinguishing_features: list[FeatureContribution]
    missing: list[str]
    held_out: list[str]
    shuffled: bool
    learnt: PairFigures | None
    note: str | None


class FeatureChange(TypedDict):
    """The change of one named feature. In a version that lacks it, it contributes 0.

    Attributes
    ----------
    feature
        Its name.
    change
        `contribution_after` minus `contribution_before`.
    contribution_before, contribution_after
        Its contributions to the cosine.
    value_before, value_after, value2_before, value2_after
        Its values for the two words, or None in a version that lacks it.
    """

    feature: str
    change: float
    contribution_before: float
    contribution_after: float
    value_before: float | None
    value_after: float | None
    value2_before: float | None
    value2_after: float | None


class FigureChange(TypedDict):
    """A pair's figures in two versions. A figure that does not exist is None.

    Attributes
    ----------
    ref_before, ref_after
        The versions' exact references.
    cosine_before, cosine_after, rank_before, rank_after
        As in `PairFigures`.
    """

    ref_before: str | None
    ref_after: str | None
    cosine_before: float | None
    cosine_after: float | None
    rank_before: int | None
    rank_after: int | None


class ModalityChange(FigureChange):
    """The change of a pair in one modality's input.

    Attributes
    ----------
    status
        "changed" if the two runs read different vectors for any word, or shuffled them differently.
    changed_words
        Those of the two words whose vector differs, or that only one input has.
    features
        The named features whose contributions changed most. Over all features, the changes sum to
        that of the cosine.
    learnt
        The change in the runs' graphs of this modality, if either has one.
    """

    status: Literal["added", "removed", "changed", "unchanged"]
    changed_words: list[str]
    features: list[FeatureChange]
    learnt: FigureChange | None


class SettingChange(TypedDict):
    """A difference between two runs.

    Attributes
    ----------
    setting
        Its name, with dots between the parts of a nested one.
    before, after
        Its two values.
    """

    setting: str
    before: Any
    after: Any


class PairChanges(FigureChange):
    """What differs for a pair between two versions and their runs.

    Attributes
    ----------
    modalities
        The change in each modality of either run.
    edits_added, edits_removed
        The edits that involve either word, and that only the later or the earlier run carries.
    settings
        The differences in method, settings, seed, vocabulary, corpus, labels and start version.
    note
        A confound between the two runs, if one is known.
    """

    modalities: dict[str, ModalityChange]
    edits_added: list[PairEdit]
    edits_removed: list[PairEdit]
    settings: list[SettingChange]
    note: str | None


@dataclass(frozen=True, kw_only=True)
class Explanation(HtmlReprMixin):
    """The result of `Workspace.explain`.

    Attributes
    ----------
    ref, word, word2
        The exact reference of `at`, and its spellings of the two words.
    cosine
        The cosine of their vectors.
    rank, reverse_rank, words
        The rank of `word2` among the neighbours of `word`, the reverse, and the number of words.
    weight, reverse_weight
        The weights of the stored edges from `word` to `word2` and back, or None without an edge.
    community, label, community2, label2
        The id and the label of each word's community.
    shared_neighbours
        The words to which both have a stored edge.
    inferred
        Those of the two words whose vector was inferred from other modalities.
    edit, edits
        The kind of the pair's edit, if it has one, and all edits that involve either word.
    modalities
        For each modality of the version's run, by name: a dict with the keys above, and the named
        `features` that contribute most to the cosine. An input is its own modality.
    note
        A caveat about the version, if there is one.
    before
        The explanation at the version `before`, if that was given.
    changes
        The differences from `before`, if that was given.
    """

    ref: str
    word: str
    word2: str
    cosine: float
    rank: int
    reverse_rank: int
    words: int
    weight: float | None
    reverse_weight: float | None
    community: int
    label: str
    community2: int
    label2: str
    shared_neighbours: list[str]
    inferred: list[str]
    edit: str | None
    edits: list[PairEdit]
    modalities: dict[str, ModalityExplanation]
    note: str | None
    before: Explanation | None = None
    changes: PairChanges | None = None

    def _repr_html_(self) -> str:
        return render_template("notebook_explanation.html", explanation=self)
