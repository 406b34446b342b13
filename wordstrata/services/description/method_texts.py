"""What a methods paragraph says about each training method.

A text is formatted with the run's settings, and cites a paper by its label in `citations.PAPERS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from wordstrata.core.constants import StartKind


@dataclass(frozen=True)
class RunFacts:
    """The properties of a run on which its description depends.

    Attributes
    ----------
    settings
        The values by dotted name, such as "joint.mu".
    modalities
        The names of its modalities.
    start
        The stage at which it starts.
    has_missing_words
        Whether a word lacks a modality.
    word_count
        The number of its words.
    """

    settings: Mapping[str, Any]
    modalities: list[str]
    start: StartKind
    has_missing_words: bool
    word_count: int

    def __getitem__(self, name: str) -> Any:
        return self.settings[name]

    def has_nonzero(self, field_name: str) -> bool:
        """Return whether the setting `field_name` is non-zero for any graph."""
        return any(
            value for name, value in self.settings.items() if name.endswith(f".{field_name}")
        )


type Clause = str | tuple[Callable[[RunFacts], object], str]
"""A text, or a condition with the text that applies if it is true."""


@dataclass(frozen=True)
class MethodText:
    """The description of one method.

    Attributes
    ----------
    summary
        The parts of the phrase that follows "was computed by".
    departures
        Each way in which a run differs from the cited method.
    imputation
        The parts of the phrase that follows "Their vectors were inferred".
    is_setting_used
        Whether a setting, given its dotted name, has an effect on a run.
    """

    summary: tuple[Clause, ...]
    departures: tuple[Clause, ...] = ()
    imputation: tuple[Clause, ...] = (
        "as the weighted mean of each word's ten nearest neighbours in the modalities that it has",
    )
    is_setting_used: Callable[[str, RunFacts], bool] = lambda _name, _run: True


def format_clauses(clauses: tuple[Clause, ...], run: RunFacts) -> list[str]:
    """Return the texts of the `clauses` that apply to `run`, with its settings filled in."""
    texts = [item if isinstance(item, str) else item[0](run) and item[1] for item in clauses]
    return [text.format_map(run.settings) for text in texts if text and isinstance(text, str)]


def _has_joint_fit(run: RunFacts) -> bool:
    return run.start == StartKind.JOINT or (run["layer"] != 1 and run["joint_iterations"] > 0)


def _is_smoothed(run: RunFacts) -> bool:
    starts_in_layer_1 = run.start in (StartKind.INPUTS, StartKind.MODALITIES)
    is_smoothed_again = run.start == StartKind.JOINT and run["multiscale"]
    has_smoothing_stage = (starts_in_layer_1 and _has_joint_fit(run)) or is_smoothed_again
    return bool(run["smoothing"] and has_smoothing_stage)


def _is_hmsge_setting_used(name: str, run: RunFacts) -> bool:
    group, _, remainder = name.partition(".")
    if group == "overrides":
        return remainder.partition(".")[0] in run.modalities
    return name not in ("joint.beta", "joint.input_bandwidth")


_HMSGE = MethodText(
    summary=(
        "hierarchical multimodal similarity graph embedding (HM-SGE; Dimiccoli et al., 2021)",
        (lambda run: run["layer"] == 1, "with its first layer only"),
        (lambda run: run["layer"] == 2, "with its second layer only"),
    ),
    departures=(
        "the loss was minimised with Adam, at a learning rate that decayed to zero",
        (
            lambda run: run["block"] and run["block"] < run.word_count,
            "the loss was computed within random blocks of at most {block} words",
        ),
        (
            lambda run: run.has_nonzero("edge_term"),
            "an added loss term attracted each word to its nearest neighbours",
        ),
        (
            lambda run: run["joint.edge_term"] and _has_joint_fit(run),
            "in the second layer those neighbours were weighted by their mean cosine in the inputs",
        ),
        (
            lambda run: run["modality.input_bandwidth"] is None,
            "an input's temperature was derived from the standard deviation of its cosines",
        ),
        (lambda run: not run["rescale"], "the vectors were not min-max scaled"),
        (lambda run: run["whitening"], "each input was whitened with strength {whitening}"),
        (
            lambda run: run["balance"] and len(run.modalities) > 1,
            "the modalities were weighted inversely to the standard deviation of their cosines",
        ),
        (
            lambda run: _is_smoothed(run) and run["multiscale"],
            "the joint vectors were interpolated with the inputs' principal components, and moved "
            "towards the mean of each word's close neighbours",
        ),
        (
            _is_smoothed,
            "the final vectors were smoothed by a random walk on the inputs' neighbour graphs",
        ),
    ),
    imputation=(
        "by the method's inductive inference from the modalities that each word has",
        (lambda run: run["ridge"], "combined with a ridge regression that is not in the paper"),
    ),
    is_setting_used=_is_hmsge_setting_used,
)

_MODEL_B_SETTINGS = ("decay", "visual_dimensions")
_VISUAL_SETTINGS = (
    *("variant", "visual_negative", "margin", "hold_out"),
    *("reduce", "align", "agreement", "propagation"),
)


def _is_skipgram_setting_used(name: str, run: RunFacts) -> bool:
    if name in _MODEL_B_SETTINGS:
        return bool(run["variant"] == "b")
    return bool(run.modalities) or name not in _VISUAL_SETTINGS


def _with_pictures(name: str) -> Callable[[RunFacts], object]:
    return lambda run: run.modalities and run[name]


_SKIPGRAM = MethodText(
    summary=(
        "skip-gram (Mikolov et al., 2013)",
        (lambda run: run["negative"], "with negative sampling"),
        (lambda run: not run["negative"], "with hierarchical softmax"),
        (
            lambda run: run.modalities and run["variant"] == "a",
            "grounded in pictures by model A of multimodal skip-gram (Lazaridou et al., 2015)",
        ),
        (
            lambda run: run.modalities and run["variant"] == "b",
            "grounded in pictures by model B of multimodal skip-gram (Lazaridou et al., 2015)",
        ),
    ),
    departures=(
        "all context words of a window predicted its centre word in one update",
        (lambda run: run["negative"], "the learning rate decayed with the cube of the progress"),
        (_with_pictures("negative"), "negative sampling replaced the hierarchical softmax"),
        (_with_pictures("reduce"), "the visual vectors were centred and reduced by PCA"),
        (
            _with_pictures("agreement"),
            "each picture was weighted by its agreement with its word's contexts, as a "
            "leave-one-out regression measured it",
        ),
        (
            _with_pictures("align"),
            "words were aligned with pictures by a Procrustes rotation after each epoch",
        ),
        (
            lambda run: run["edge_term"] and (run["epochs"] > 1 or run.start != StartKind.INPUTS),
            "each word was moved towards its nearest neighbours between epochs",
        ),
        (lambda run: run["centre"], "the stored vectors were centred and normalised"),
        (lambda run: run["smoothing"], "each was interpolated with its nearest neighbours"),
        (
            _with_pictures("propagation"),
            "a visual vector predicted by kernel ridge regression was added to each",
        ),
    ),
    is_setting_used=_is_skipgram_setting_used,
)


def _is_external_setting_used(name: str, _run: RunFacts) -> bool:
    return name not in ("implementation", "libraries", "code")


_EXTERNAL_DETAILS: tuple[Clause, ...] = (
    (lambda run: run["code"], "whose code had the hash {code}"),
    (lambda run: run["libraries"], "using {libraries}"),
    "and scaling each resulting vector to unit length",
)

METHOD_TEXTS = {
    "sklearn": MethodText(
        (
            "transforming the concatenation of the standardised modalities with {implementation}",
            *_EXTERNAL_DETAILS,
        ),
        is_setting_used=_is_external_setting_used,
    ),
    "custom": MethodText(
        (
            "applying the custom iterative method {implementation} to the standardised modalities",
            *_EXTERNAL_DETAILS,
        ),
        is_setting_used=_is_external_setting_used,
    ),
    "hmsge": _HMSGE,
    "skipgram": _SKIPGRAM,
    "concat": MethodText(("concatenating the standardised modalities (Kiela and Bottou, 2014)",)),
    "smooth": MethodText(
        (
            "concatenating the whitened modalities",
            "and moving each word towards the mean of its two-hop neighbourhood",
        )
    ),
    "svd": MethodText(
        (
            "projecting the concatenation of the standardised modalities onto its leading "
            "principal components (Bruni et al., 2014)",
        )
    ),
    "cca": MethodText(
        ("concatenating the modalities' canonical variates (CCA; Hill and Korhonen, 2014)",),
        departures=(
            (
                lambda run: run["shrinkage"],
                "each covariance matrix was shrunk towards a multiple of the identity",
            ),
            (
                lambda run: len(run.modalities) > 2,
                "the sum of the pairwise correlations was maximised",
            ),
        ),
    ),
    "ctl": MethodText(
        ("cross-modal knowledge transfer (CTL; Both et al., 2017)",),
        departures=(
            "the common space was spanned by the concatenation's leading principal components",
            (
                lambda run: run["mask"] == "correlation",
                "each feature was multiplied by its largest correlation with one of them",
            ),
            (
                lambda run: run["mask"] == "regression",
                "each feature was multiplied by its multiple correlation with them",
            ),
        ),
    ),
    "sae": MethodText(
        ("stacked denoising autoencoders (SAE; Silberer et al., 2016)",),
        departures=(
            "the layers were trained one at a time, with tied weights",
            "the joint fine-tuning and the supervised layer were omitted",
        ),
    ),
    "snf": MethodText(
        ("similarity network fusion (SNF; Wang et al., 2014)",),
        departures=("the fused network was factorised to obtain vectors",),
    ),
    "gcn": MethodText(
        (
            "a two-layer graph convolutional network (Kipf and Welling, 2017) that was trained to "
            "classify the words",
            "like the baseline of HM-SGE (Dimiccoli et al., 2021)",
            'on the neighbour graph of "{edges}"',
            "with the first convolution's output as the embedding",
        ),
        departures=("the adjacency matrix was the mean of the identity and the edge weights",),
    ),
}
"""The description of each method of the registry, by its name."""
