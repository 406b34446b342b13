"""The settings of skip-gram. Importing them loads neither Numba nor torch."""

from __future__ import annotations

__lazy_modules__ = ["wordstrata.core.records"]  # It loads NumPy.

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self, override

from wordstrata.core.errors import InputError
from wordstrata.core.records import Corpus
from wordstrata.embedding.base import (
    DEFAULT_NEIGHBOUR_COUNT,
    Dimensions,
    Method,
    NeighboursOption,
    OptionHelp,
    UnitInterval,
)
from wordstrata.embedding.validation import Range

_MAX_COUNT = 1_000_000_000
_FINE_TUNING_RATE = 0.002


@dataclass(frozen=True, kw_only=True)
class SkipGram(Method):
    """Skip-gram, and with a visual modality its models A and B (Lazaridou, Pham and Baroni, 2015).

    Attributes
    ----------
    dimensions
        The length of a word vector.
    window
        The maximum distance of a context word, on each side. None is 5, 3 or 2, for a corpus of
        under 4 million, under 16 million or more tokens.
    negative
        The number of negative samples, or 0 for hierarchical softmax.
    sample
        The subsampling threshold; 0 disables subsampling. None is the larger of 0.0001 and
        2 / the vocabulary size.
    epochs
        The number of passes over the corpus. Each is stored as a version.
    rate
        The initial learning rate. None is 0.05, or 0.025 with hierarchical softmax.
    min_count
        The minimum frequency of a word. None is the larger of 5 and one for each 4,000,000 tokens.
    tokenised
        Whether the corpus is split on whitespace only, with no normalisation.
    threads
        The maximum number of training threads. None is one for each available CPU.
    variant
        "a" compares word vectors with pictures directly, and "b" through a learnt linear mapping.
    visual_negative
        The number of negative pictures: k in Eq. 4. None is 20 for model A and 5 for model B.
    margin
        The margin of the visual loss: γ in Eq. 4.
    decay
        The paper's λ, which weights the sum of the squared entries of model B's mapping.
    visual_dimensions
        The maximum output dimension of model B's mapping. None is `dimensions`, less one with
        `align`.
    hold_out
        The fraction of the pictured words whose pictures are held out for zero-shot evaluation.
    reduce
        Whether visual vectors are centred and reduced by PCA, or else truncated.
    align
        Whether the orthogonal Procrustes rotation from words to pictures is applied after each
        epoch.
    agreement
        Whether each picture is weighted by its agreement with the contexts of its word, so that a
        picture of another sense has little effect.
    edge_term
        The step size with which each word moves along its stored edges before an epoch.
    smoothing
        The weight of a word's neighbours in its stored vector. None is 0.4 without pictures, and
        with them 0.7, or 0.8 without `agreement`.
    propagation
        The weight, in a stored vector, of the picture that is predicted from the word's weights.
    centre
        Whether stored vectors are centred. `smoothing` and `propagation` require it.
    neighbours
        The number of edges stored for each word.
    vocabulary
        The number of most frequent words that the last epoch stores. None is all of them.
    early_vocabulary
        The number that each earlier epoch stores, capped at that of the last epoch.

    Raises
    ------
    InputError
        If a field has the wrong type or is out of range.
    """

    name: ClassVar[str] = "skipgram"
    summary: ClassVar[str] = "Skip-gram on a corpus, plain or grounded in pictures."
    learns_from_corpus: ClassVar[bool] = True
    requires_checkpoint: ClassVar[bool] = True
    presets: ClassVar[tuple[str, ...]] = ("fast", "paper")
    fixed_fields: ClassVar[tuple[str, ...]] = (
        "dimensions",
        "min_count",
        "tokenised",
        "variant",
        "visual_dimensions",
        "hold_out",
        "reduce",
        "align",
    )

    dimensions: Annotated[Dimensions, OptionHelp("The length of each word vector.")] = 300
    window: Annotated[
        int | None, Range(1, 100), OptionHelp("The maximum number of context words on each side.")
    ] = None
    negative: Annotated[
        int,
        Range(0, 100),
        OptionHelp("The number of negative samples. 0 selects hierarchical softmax.", metavar="K"),
    ] = 5
    sample: Annotated[
        float | None, Range(0, 1), OptionHelp("The subsampling threshold. 0 disables subsampling.")
    ] = None
    epochs: Annotated[
        int, Range(1, 1_000), OptionHelp("The number of epochs. Each is stored as a version.")
    ] = 5
    rate: Annotated[float | None, Range(0, 1), OptionHelp("The initial learning rate.")] = None
    min_count: Annotated[
        int | None, Range(1, _MAX_COUNT), OptionHelp("Drop words with a lower frequency.")
    ] = None
    tokenised: Annotated[bool, OptionHelp("Split on whitespace only, without normalising.")] = False
    threads: Annotated[
        int | None,
        Range(1, 1_024),
        OptionHelp("The number of threads; by default, one for each CPU. Only 1 is deterministic."),
    ] = None

    variant: Annotated[
        Literal["a", "b"],
        OptionHelp("Model A, or model B with a learnt cross-modal mapping.", case_sensitive=False),
    ] = "a"
    visual_negative: Annotated[int | None, Range(1, 100)] = None
    margin: Annotated[float, Range(0, 2)] = 0.5
    decay: UnitInterval = 0.0001
    visual_dimensions: Annotated[int | None, Range(2, 8_192)] = None
    hold_out: Annotated[
        float,
        Range(0, 0.9),
        OptionHelp("Hold out pictures for zero-shot evaluation.", metavar="FRACTION"),
    ] = 0.0

    reduce: bool = True
    align: bool = True
    agreement: bool = True
    edge_term: UnitInterval = 0.05
    smoothing: Annotated[float | None, Range(0, 1)] = None
    propagation: Annotated[float, Range(0, 100)] = 1.0
    centre: bool = True

    neighbours: NeighboursOption = DEFAULT_NEIGHBOUR_COUNT
    vocabulary: Annotated[
        int | None,
        Range(3, _MAX_COUNT),
        OptionHelp("Store only this number of the most frequent words."),
    ] = None
    early_vocabulary: Annotated[int, Range(3, _MAX_COUNT)] = 5_000

    def __post_init__(self, _explicit_fields: tuple[str, ...]) -> None:
        super().__post_init__(_explicit_fields)
        if not self.centre and (self.smoothing != 0 or self.propagation):
            raise InputError(
                "centre=False requires smoothing=0 and propagation=0, not "
                f"smoothing={self.smoothing!r} and propagation={self.propagation!r}."
            )

    @override
    def uses_edge_weights(self, graph_name: str, *, is_input: bool) -> bool:
        return not is_input and self.edge_term > 0

    @classmethod
    def paper(cls) -> Self:
        """Return the settings of the paper's §4, with none of the stages that the defaults add."""
        return cls(
            dimensions=300,
            window=5,
            negative=0,
            sample=0.001,
            rate=0.025,  # The paper gives neither `rate` nor `min_count`; these are word2vec's.
            min_count=5,
            reduce=False,
            align=False,
            agreement=False,
            edge_term=0,
            smoothing=0,
            propagation=0,
            centre=False,
        )

    def resolve_defaults(self, corpus: Corpus, *, grounded: bool) -> Self:
        """Fill in the defaults that depend on the corpus or on other settings.

        Parameters
        ----------
        corpus
            The training text.
        grounded
            Whether the run has pictures.

        Returns
        -------
        SkipGram
            A copy in which `window`, `sample`, `rate`, `min_count`, `visual_negative` and
            `smoothing` are not None.
        """
        token_count = corpus.token_count
        defaults: dict[str, Any] = {
            # A narrow window captures similarity rather than relatedness, but needs more text.
            "window": 5 if token_count < 4e6 else 3 if token_count < 16e6 else 2,
            # In a small vocabulary every word is frequent, so 1e-4 would drop most of the tokens.
            "sample": max(1e-4, 2 / len(corpus.words)),
            "rate": 0.05 if self.negative else 0.025,
            "min_count": corpus.min_count,
            "visual_negative": 5 if self.variant == "b" else 20,
            "smoothing": (0.7 if self.agreement else 0.8) if grounded else 0.4,
        }
        changes = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, **changes)

    def inherit_settings(self, inherited: Self) -> Self:
        """Return the settings of a run that continues another.

        Unless `epochs` is explicit, the run trains one epoch at a low rate, so that few words
        other than the edited ones move.

        Parameters
        ----------
        inherited
            The settings of the parent run.

        Returns
        -------
        SkipGram
            `inherited`, overridden by the explicit fields of these settings.

        Raises
        ------
        InputError
            If one of `fixed_fields` changes, or the choice between negative sampling and
            hierarchical softmax.
        """
        if "epochs" not in self.get_explicit_values():
            inherited = replace(inherited, epochs=1, rate=_FINE_TUNING_RATE)
        settings = super().inherit_settings(inherited)
        if bool(settings.negative) != bool(inherited.negative):
            objective = "negative sampling" if inherited.negative else "hierarchical softmax"
            raise InputError(
                f"negative={settings.negative} cannot continue a run that was trained with "
                f"{objective} (negative={inherited.negative}). Omit `negative` (--negative)."
            )
        return settings
