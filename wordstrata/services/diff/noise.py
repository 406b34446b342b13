"""Compare each word's change with its changes in the controls of a diff."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress
from wordstrata.core.records import Graph
from wordstrata.core.text import format_truncated_list
from wordstrata.evaluation.control_changes import ControlChanges, compare_rerun, compare_resplit
from wordstrata.evaluation.neighbour_change import NeighbourComparison
from wordstrata.evaluation.noise_model import MIN_WORD_COUNT, NoiseModel, compute_noise_columns
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import find_version
from wordstrata.graphstore.runs import RunRecord, find_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.diff.aligned_version import AlignedVersion
from wordstrata.services.diff.reruns import LineagePair, find_differing_corpora, match_reruns
from wordstrata.services.diff.scope import DiffScope
from wordstrata.services.training.corpus_resampling import TokenText, stack_counts
from wordstrata.services.training.lineage import describe_training_difference, read_lineage
lazy from wordstrata.embedding.devices import resolve_device
lazy from wordstrata.ingest.formats.corpus_source import CorpusInput, resolve_corpus
lazy from wordstrata.services.diff.auto_controls import AutoControls

AUTO_NOISE = "auto"
"""The value of `noise` that trains the controls, unless a run or tag has this name."""


@dataclass(frozen=True, kw_only=True)
class NoiseRequest:
    """The arguments of `Workspace.diff` that determine its controls.

    Attributes
    ----------
    refs
        `AUTO_NOISE` alone, or references to reruns of either version with other seeds.
    corpus
        For `AUTO_NOISE`, the text of each skip-gram run whose files cannot be read, by run name.
    encoding
        The text encoding of the files in `corpus`.
    device
        The device on which controls are trained.
    progress
        The receiver of progress reports.
    """

    refs: Sequence[str]
    corpus: Mapping[str, CorpusInput]
    encoding: str
    device: str
    progress: Progress

    def __post_init__(self) -> None:
        corpus: object = self.corpus
        if not isinstance(corpus, Mapping):
            raise InputError(
                "`corpus` (--corpus) must map the name of each skip-gram run to its text, as in "
                f"corpus={{'then': 'then.txt'}}, not be a {type(corpus).__name__}."
            )


@dataclass(frozen=True, eq=False)
class NoiseEstimate:
    """The result of comparing a diff with its controls.

    Attributes
    ----------
    columns
        The result of `compute_noise_columns` for every shared word, or nothing.
    overlap
        The mean fraction of a reported word's neighbours that a control retains.
    note
        The reason why there are no `columns`.
    """

    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    overlap: float | None = None
    note: str | None = None


@dataclass(frozen=True, eq=False)
class _ControlGroup:
    """Controls of one kind, and the frequencies of the shared words that predict their changes."""

    controls: list[ControlChanges]
    counts: Int64Array


def estimate_noise(
    database: Database,
    request: NoiseRequest,
    scope: DiffScope,
    versions: tuple[Version, Version],
    aligned_versions: tuple[AlignedVersion, AlignedVersion],
    comparison: NeighbourComparison,
) -> NoiseEstimate:
    """Read or train the controls of a diff, and test each shared word's change against them.

    Parameters
    ----------
    database
        The database that holds the versions. Nothing is written.
    request
        The controls to use.
    scope
        The words of the diff.
    versions, aligned_versions
        The compared versions, and their content for the shared words.
    comparison
        Their neighbourhoods of all the shared words.

    Returns
    -------
    NoiseEstimate
        The columns, or a note if neither version has noise or there are too few words.

    Raises
    ------
    InputError
        If the stored reruns do not suit the versions, or a text is not that of its run.
    NotFoundError
        If a reference is unknown, or a text or version that a control needs no longer exists.
    """
    before, after = (read_lineage(database, version) for version in versions)
    lineages, is_auto = (before, after), _is_auto_request(database, request)
    stored_reruns = None if is_auto else match_reruns(database, request.refs, lineages)
    if len(scope.shared_words) < MIN_WORD_COUNT:
        return _create_size_note("the versions share", len(scope.shared_words))

    counts_by_side = [
        np.empty((len(scope.shared_words), 0), np.int64)
        if aligned.counts is None
        else aligned.counts[:, None]
        for aligned in aligned_versions
    ]
    comparers = [
        partial(compare_rerun, original, aligned.version.recall, scope.shared_words, counts)
        for original, aligned, counts in zip(
            (comparison.before, comparison.after), aligned_versions, counts_by_side, strict=True
        )
    ]
    if stored_reruns:
        controls_by_side = [
            [compare(VersionReader.open(database, rerun).read_graph()) for rerun in reruns]
            for compare, reruns in zip(comparers, stored_reruns, strict=True)
        ]
    else:
        trainer = _create_trainer(database, request, lineages, len(scope.shared_words))
        if corpus_runs := find_differing_corpora(lineages):
            group = _train_resplits(trainer, corpus_runs, scope, comparison)
            return _test_changes([group], scope, comparison)
        controls_by_side = _train_reruns(trainer, comparers)
    if not any(controls_by_side):
        return NoiseEstimate(
            note=f"No word is tested against noise: neither {before.version.ref} nor "
            f"{after.version.ref} has training noise, as neither depends on a seed."
        )
    groups = map(_ControlGroup, controls_by_side, counts_by_side, strict=True)
    return _test_changes([group for group in groups if group.controls], scope, comparison)


def _is_auto_request(database: Database, request: NoiseRequest) -> bool:
    is_auto = AUTO_NOISE in request.refs and not (
        find_version(database, AUTO_NOISE) or find_run(database, AUTO_NOISE)
    )
    if is_auto and set(request.refs) != {AUTO_NOISE}:
        raise InputError(
            "`noise` (--noise) takes either 'auto' or stored reruns, not both: "
            f"{format_truncated_list(request.refs)}."
        )
    if request.corpus and not is_auto:
        raise InputError("`corpus` (--corpus) applies only to noise='auto' (--noise auto).")
    return is_auto


def _create_trainer(
    database: Database, request: NoiseRequest, lineages: LineagePair, word_count: int
) -> AutoControls:
    run_names = {
        ancestor.run.name
        for lineage in lineages
        for ancestor in lineage.iter_ancestors()
        if ancestor.run.corpus
    }
    if unknown_names := [name for name in request.corpus if name not in run_names]:
        raise InputError(
            f"`corpus` (--corpus) names {format_truncated_list(unknown_names)}, but the skip-gram "
            f"runs of the compared versions are: {', '.join(sorted(run_names)) or 'none'}."
        )
    resolve_device(request.device)  # Reject an invalid device before any corpus is scanned.
    sources = {
        name: resolve_corpus(text, request.encoding) for name, text in request.corpus.items()
    }
    return AutoControls(
        database=database,
        lineages=lineages,
        word_count=word_count,
        sources=sources,
        device=request.device,
        progress=request.progress,
    )


def _train_reruns(
    trainer: AutoControls, comparers: Sequence[Callable[[Graph], ControlChanges]]
) -> list[list[ControlChanges]]:
    """Return the controls of each version. Versions that differ only in seed share their reruns."""
    if describe_training_difference(*trainer.lineages):
        return list(map(trainer.train_reruns, trainer.lineages, comparers, strict=True))
    lineage = min(trainer.lineages, key=lambda item: item.version.ref)
    pairs = trainer.train_reruns(lineage, lambda graph: [compare(graph) for compare in comparers])
    return [[pair[side] for pair in pairs] for side in range(len(comparers))]


def _train_resplits(
    trainer: AutoControls,
    corpus_runs: tuple[list[RunRecord], list[RunRecord]],
    scope: DiffScope,
    comparison: NeighbourComparison,
) -> _ControlGroup:
    runs = [*corpus_runs[0], *corpus_runs[1]]
    if len(runs) > len(corpus_runs):
        raise InputError(
            "noise='auto' (--noise auto) pools two corpora, but the versions differ in those of "
            f"the runs {format_truncated_list([run.name for run in runs])}. Compare versions that "
            "differ in one corpus each."
        )

    def measure_resplit(graphs: list[Graph], texts: list[TokenText]) -> ControlChanges:
        return compare_resplit(
            graphs,
            partial(stack_counts, texts),
            scope.shared_words,
            k=comparison.before.neighbour_indices.shape[1],
            min_count=scope.min_count,
        )

    controls = trainer.train_resplits(runs, measure_resplit)
    texts = [trainer.read_text(run) for run in runs]
    return _ControlGroup(controls, stack_counts(texts, scope.shared_words))


def _test_changes(
    groups: Sequence[_ControlGroup], scope: DiffScope, comparison: NeighbourComparison
) -> NoiseEstimate:
    controls = [control for group in groups for control in group.controls]
    if (word_count := max(len(control.changes) for control in controls)) < MIN_WORD_COUNT:
        return _create_size_note("a control has at most", word_count)
    models = [NoiseModel.from_controls(group.controls, group.counts) for group in groups]
    overlaps = np.concatenate(
        [
            control.overlaps[np.isin(control.word_indices, scope.query_indices)]
            for control in controls
        ]
    )
    return NoiseEstimate(
        compute_noise_columns(comparison.rounded_changes, models),
        float(overlaps.mean()) if len(overlaps) else None,
    )


def _create_size_note(subject: str, word_count: int) -> NoiseEstimate:
    return NoiseEstimate(
        note=f"No word is tested against noise: that needs {MIN_WORD_COUNT} compared words, but "
        f"{subject} {word_count}."
    )
