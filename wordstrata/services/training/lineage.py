"""The versions and runs from which a version was computed, compared regardless of their seeds."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from wordstrata.core.constants import INGEST_METHOD
from wordstrata.core.errors import NotFoundError
from wordstrata.core.records import Edits
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import find_version, find_version_by_hash
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.training.setting_values import flatten_settings

# The thread count changes a result only as a seed does.
_IGNORED_SETTINGS = ("threads",)


@dataclass(frozen=True, eq=False)
class Lineage:
    """A version and, recursively, the stored versions that its run read.

    Attributes
    ----------
    version, run, edits
        The version, its run and the edits that it carries.
    inputs
        The lineage of each modality of the run, except one that was deleted.
    start
        The lineage of the version that the run continues or edits, unless that was deleted.
    """

    version: Version
    run: RunRecord
    edits: Edits
    inputs: Mapping[str, Lineage]
    start: Lineage | None

    @property
    def is_trained(self) -> bool:
        """Whether a method computed the vectors. Otherwise they were ingested."""
        return self.run.training_method != INGEST_METHOD

    def iter_ancestors(self) -> Iterator[Lineage]:
        """Yield this lineage and all those in it."""
        yield self
        for parent in filter(None, [self.start, *self.inputs.values()]):
            yield from parent.iter_ancestors()

    def list_corpus_runs(self) -> list[RunRecord]:
        """Return the nearest run for each corpus on which the version depends."""
        run_by_hash: dict[str, RunRecord] = {}
        for ancestor in self.iter_ancestors():
            if corpus_hash := ancestor.run.corpus_hash:
                run_by_hash.setdefault(corpus_hash, ancestor.run)
        return list(run_by_hash.values())


def read_lineage(database: Database, version: Version) -> Lineage:
    """Read the lineage of `version` from `database`. No vector is read."""
    return _read_lineage(database, version, set())


def _read_lineage(database: Database, version: Version, descendant_ids: set[int]) -> Lineage:
    run, descendant_ids = get_run(database, version.run), descendant_ids | {version.id}
    inputs = {
        modality: _read_lineage(database, input_version, descendant_ids)
        for modality, run_input in run.inputs.items()
        if (input_version := find_version_by_hash(database, run_input.ref, run_input.hash))
    }
    start = None
    with suppress(NotFoundError):
        start_version = find_version(database, run.start.ref) if run.start else None
        # A descendant can have reused the reference of a deleted version.
        if start_version and start_version.id not in descendant_ids:
            start = _read_lineage(database, start_version, descendant_ids)
    edits = VersionReader.open(database, version).read_edits() if version.edit_count else {}
    return Lineage(version, run, edits, inputs, start)


def has_same_text(run: RunRecord, other_run: RunRecord) -> bool:
    """Return whether two runs that learn from a corpus read the same text."""
    corpus, other_corpus = run.corpus, other_run.corpus
    assert corpus
    assert other_corpus
    # The hash also depends on `min_count` and `tokenised`.
    if run.settings["tokenised"] == other_run.settings["tokenised"]:
        if corpus.min_count == other_corpus.min_count:
            return corpus.hash == other_corpus.hash
        if corpus.token_count != other_corpus.token_count:
            return False
    return bool(corpus.files) and corpus.files == other_corpus.files


def describe_training_difference(lineage: Lineage, expected: Lineage) -> str | None:
    """Describe how the training of two versions differs, other than in its seeds.

    Parameters
    ----------
    lineage, expected
        The lineages of the versions.

    Returns
    -------
    str or None
        The first difference, as a clause about `lineage`. None if one is a rerun of the other.
    """
    return next(_iter_differences(lineage, expected), None)


def _iter_differences(lineage: Lineage, expected: Lineage) -> Iterator[str]:
    run, expected_run = lineage.run, expected.run
    if not (lineage.is_trained or expected.is_trained):
        if lineage.version.hash != expected.version.hash:
            yield "it has other ingested vectors"
    else:
        yield from _compare_values({"method": run.method}, {"method": expected_run.method})
        if run.corpus and expected_run.corpus and not has_same_text(run, expected_run):
            yield "it was trained on another corpus"
        yield from _compare_values(_list_properties(lineage), _list_properties(expected))
        yield from _compare_parents(lineage, expected)
        if run.selected_words != expected_run.selected_words:
            yield "it has other `words`"
        if run.labels != expected_run.labels:
            yield "it has other `labels`"
    if lineage.edits != expected.edits:
        yield "it has other edits"
    if lineage.version.user_weight_hash != expected.version.user_weight_hash:
        yield "it has other user-set weights"


def _list_properties(lineage: Lineage) -> dict[str, Any]:
    run = lineage.run
    return {
        "graph": lineage.version.graph,
        "`modalities`": sorted(run.inputs),
        "`shuffle`": sorted(
            name for name, run_input in run.inputs.items() if run_input.shuffle_seed is not None
        ),
        "start": run.start.kind.value if run.start else "inputs",
        **{
            f"`{name}`": value
            for name, value in flatten_settings(run.settings).items()
            if name not in _IGNORED_SETTINGS
        },
        "iteration": lineage.version.iteration,
    }


def _compare_values(values: Mapping[str, Any], expected: Mapping[str, Any]) -> Iterator[str]:
    for name in {**values, **expected}:
        if values.get(name) != expected.get(name):
            yield f"its {name} is {values.get(name)!r}, not {expected.get(name)!r}"


def _compare_parents(lineage: Lineage, expected: Lineage) -> Iterator[str]:
    run, expected_run = lineage.run, expected.run
    if run.start_ref != expected_run.start_ref:
        clause = f"it starts from {run.start_ref}, not {expected_run.start_ref}"
        if not (lineage.start and expected.start):
            yield clause
        elif difference := describe_training_difference(lineage.start, expected.start):
            yield f"{clause} ({difference})"
    for modality, run_input in run.inputs.items():
        expected_input = expected_run.inputs[modality]
        clause = f"its input {modality!r} is {run_input.ref}, not {expected_input.ref}"
        parent, expected_parent = lineage.inputs.get(modality), expected.inputs.get(modality)
        if not (parent and expected_parent):
            if run_input.hash != expected_input.hash:
                yield clause
        elif difference := describe_training_difference(parent, expected_parent):
            yield f"{clause} ({difference})"
