"""The settings of HM-SGE. Importing this module loads neither torch nor NumPy."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self, override

from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import (
    DEFAULT_COMMUNITY_COUNT,
    Dimensions,
    FusionMethod,
    LearningRate,
    OptionHelp,
    Settings,
    StepCount,
    UnitInterval,
)
from wordstrata.embedding.validation import Range

MAX_BLOCK_SIZE = 25_000  # A block needs dense matrices, of 2.5 GB each at this size.
_PAPER_TEXT_MODALITY = "text"


@dataclass(frozen=True, kw_only=True)
class GraphSettings(Settings):
    """The settings of one graph of HM-SGE. The Greek names are those of the paper's Eq. 1.

    Attributes
    ----------
    alpha
        The weight of the graph's input in its target. Its previous version has `1 - alpha`.
    beta
        The weight of each other modality in the target. The joint graph has no such term.
    mu
        The factor on similarities between words of different communities.
    communities
        The maximum number of communities.
    steps
        The number of gradient steps in each iteration.
    edge_term
        The weight λ of the loss term that attracts words along the stored edges.
    bandwidth
        The paper's `l`: the temperature is `l` times the dimensions. With None it is 0.7.
    input_bandwidth
        The same for the input features. With None, the temperature is 1.5 standard deviations of
        their cosines.
    """

    alpha: UnitInterval = 0.5
    beta: Annotated[float, Range(0, 100)] = 0.5
    mu: Annotated[float, Range(0.001, 1)] = 0.95
    communities: Annotated[int, Range(1, 1_000)] = DEFAULT_COMMUNITY_COUNT
    steps: StepCount = 10
    edge_term: Annotated[float, Range(0, 100)] = 0.02
    bandwidth: Annotated[float | None, Range(1e-6, 1_000)] = None
    input_bandwidth: Annotated[float | None, Range(1e-6, 1_000)] = None

    def merge_into(self, inherited: Self) -> Self:
        """Override `inherited`, entirely if no field is explicit, as in `HMSGE().joint`."""
        if self.get_explicit_values():
            return super().merge_into(inherited)
        return self.mark_all_explicit()


_DEFAULT_MODALITY_SETTINGS = GraphSettings(
    alpha=0.2, beta=0.6, mu=0.9, steps=7, edge_term=0.015
).mark_all_default()
_DEFAULT_JOINT_SETTINGS = GraphSettings(alpha=0.3, steps=2, edge_term=0.025).mark_all_default()


@dataclass(frozen=True, kw_only=True)
class HMSGE(FusionMethod):
    """Hierarchical multimodal similarity graph embedding (Dimiccoli, Wendt and Batlle).

    Attributes
    ----------
    dimensions
        The dimensions of each modality's graph. The joint graph has their sum.
    iterations
        The number of coupled iterations in layer 1, after the initial fit.
    joint_iterations
        The number of iterations in layer 2.
    first_steps
        The number of gradient steps in the initial fit of each modality to its input.
    rate
        Adam's learning rate, which decays linearly to 0 over each iteration.
    block
        The number of words in a block of the loss. None is a single block: the dense loss.
    rescale
        Whether each vector is min-max scaled to [-1, 1] after an iteration, as in the paper.
    whitening
        The strength of the whitening of each input. At 1, all principal axes have equal variance.
    smoothing
        The weight of a word's graph neighbourhood in its final joint vector.
    multiscale
        Whether smoothing also restores the inputs' detail and uses the word's close neighbours.
        Otherwise the neighbourhood is only the end of a seven-hop random walk.
    balance
        A modality whose cosines vary less gets a larger weight, of at most `1 + balance`.
    ridge
        Whether a missing modality is predicted by ridge regression, instead of being imputed from
        the word's neighbours.
    layer
        1 or 2 trains only that layer, as an ablation.
    modality
        The settings of every modality that is not a key of `overrides`.
    overrides
        The settings of individual modalities, by name.
    joint
        The settings of the joint graph.
    """

    name = "hmsge"
    summary = "Hierarchical multimodal similarity graph embedding."
    learns_modality_graphs = True
    supports_add_words = True
    presets = ("fast", "paper")

    dimensions: Annotated[Dimensions, OptionHelp("Dimensions of each modality's vectors.")] = 128
    iterations: Annotated[int, Range(0, 1_000), OptionHelp("Coupled iterations in layer 1.")] = 1
    joint_iterations: Annotated[int, Range(0, 1_000), OptionHelp("Iterations in layer 2.")] = 1
    first_steps: StepCount = 3
    rate: LearningRate = 0.015
    block: Annotated[int | None, Range(8, MAX_BLOCK_SIZE)] = 128
    rescale: bool = False
    whitening: UnitInterval = 0.38
    smoothing: UnitInterval = 0.76
    multiscale: bool = True
    balance: Annotated[float, Range(0, 10)] = 1.0
    ridge: bool = True
    layer: Annotated[
        int | None, Range(1, 2), OptionHelp("Train only this layer, as an ablation.", "1|2")
    ] = None
    modality: GraphSettings = _DEFAULT_MODALITY_SETTINGS
    overrides: Mapping[str, GraphSettings] = field(default_factory=dict)
    joint: GraphSettings = _DEFAULT_JOINT_SETTINGS

    @classmethod
    def paper(cls) -> Self:
        """Return the authors' settings for skip-gram text vectors with visual attributes (§4.1)."""

        def create_graph_settings(**values: Any) -> GraphSettings:
            return GraphSettings(steps=5, edge_term=0.0, **values).mark_all_explicit()

        text_settings = create_graph_settings(
            alpha=0.1, mu=0.95, communities=25, beta=0.01, bandwidth=0.125, input_bandwidth=0.0125
        )
        visual_settings = create_graph_settings(
            alpha=0.3, mu=0.7, communities=5, beta=0.1, bandwidth=0.095, input_bandwidth=0.0011
        )
        return cls(
            dimensions=15,
            iterations=5,
            joint_iterations=5,
            first_steps=1_000,
            rate=0.003,  # The paper does not specify a learning rate.
            block=None,
            rescale=True,
            # The paper has none of the next five extensions.
            whitening=0.0,
            smoothing=0.0,
            balance=0.0,
            ridge=False,
            multiscale=False,
            modality=visual_settings,
            overrides={_PAPER_TEXT_MODALITY: text_settings},
            joint=create_graph_settings(alpha=0.1, mu=0.7, communities=6, bandwidth=0.3),
        )

    @classmethod
    @override
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        nested_settings = {
            "modality": GraphSettings(**stored["modality"]),
            "joint": GraphSettings(**stored["joint"]),
            "overrides": {
                name: GraphSettings(**values) for name, values in stored["overrides"].items()
            },
        }
        return super().from_dict({**stored, **nested_settings})

    def merge_into(self, inherited: Self) -> Self:
        """Merge each `GraphSettings` field by field. An explicit `overrides` replaces the keys."""
        changes = self.get_explicit_values()
        for name in changes.keys() & {"modality", "joint"}:
            changes[name] = changes[name].merge_into(getattr(inherited, name))
        if "overrides" in changes:
            changes["overrides"] = {
                name: graph_settings.merge_into(inherited.get_graph_settings(name))
                for name, graph_settings in self.overrides.items()
            }
        return replace(inherited, **changes)

    def get_graph_settings(self, graph_name: str) -> GraphSettings:
        """Return the settings that apply to `graph_name`, which is "joint" or a modality."""
        if graph_name == JOINT_GRAPH:
            return self.joint
        return self.overrides.get(graph_name, self.modality)

    @override
    def uses_edge_weights(self, graph_name: str, *, is_input: bool) -> bool:
        has_edge_term = self.get_graph_settings(graph_name).edge_term > 0
        if not is_input:
            # Only the first iteration reads them, and smoothing a later one removes their effect.
            is_repeated = (
                graph_name == JOINT_GRAPH and self.layer != 1 and self.joint_iterations > 1
            )
            return has_edge_term and not (is_repeated and self.smoothing > 0 and self.multiscale)
        fits_joint_edges = self.layer != 1 and self.joint_iterations * self.joint.edge_term > 0
        return (self.layer != 2 and has_edge_term) or fits_joint_edges

    @override
    def validate_inputs(self, word_count: int, modalities: Collection[str]) -> None:
        super().validate_inputs(word_count, modalities)
        if self.block is None and word_count > MAX_BLOCK_SIZE:
            raise InputError(
                f"block=None, the dense loss of the paper preset, supports at most "
                f"{MAX_BLOCK_SIZE:,} words, but the run has {word_count:,}. Use the default "
                "settings, or select fewer words with `words` (--words)."
            )
        # The paper preset overrides `text`, whether or not the run has that modality.
        if unknown_names := set(self.overrides) - {*modalities, _PAPER_TEXT_MODALITY}:
            raise InputError(
                f"`overrides` has the unknown modalities {format_truncated_list(unknown_names)}. "
                f"The run has {format_truncated_list(modalities)}."
            )


def requires_retraining(change_count: int, unchanged_count: int) -> bool:
    """Return whether an update trains all words anew, because too few can stay fixed.

    Parameters
    ----------
    change_count
        The number of added, changed and removed words.
    unchanged_count
        The number of the other words.

    Returns
    -------
    bool
        True if most words differ.
    """
    return change_count > unchanged_count
