"""Read from the store the ingested versions, runs and edits from which a version was computed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from wordstrata.core.constants import EDIT_METHOD, INPUT_RUN, StartKind
from wordstrata.core.errors import InputError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.provenance import IngestStep, decode_ingest_steps
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.version_reader import DamagedVersionError, VersionReader
from wordstrata.graphstore.versions import (
    Version,
    VersionProblem,
    decode_problems,
    list_version_properties,
    list_versions,
    read_version_properties,
)
from wordstrata.services.description.edit_ancestor import EditAncestor, read_edit_ancestor
from wordstrata.services.training.lineage import Lineage, read_lineage
from wordstrata.services.training.run_inputs import list_shared_words, read_run_inputs


@dataclass(frozen=True, kw_only=True, eq=False)
class IngestedAncestor:
    """A version of the run `input`.

    Attributes
    ----------
    version
        The version.
    steps
        The ingests that contributed its words, oldest first.
    inherited_step_count
        The number of leading `steps` whose result is the modality's previous version in the
        ancestry.
    modified
        The versions from which it copied vectors that had been changed in place.
    """

    version: Version
    steps: list[IngestStep]
    inherited_step_count: int = 0
    modified: tuple[VersionProblem, ...] = ()

    @property
    def new_steps(self) -> list[IngestStep]:
        """The steps after the inherited ones."""
        return self.steps[self.inherited_step_count :]


@dataclass(frozen=True, kw_only=True, eq=False)
class RunAncestor:
    """A training run.

    Attributes
    ----------
    run
        Its record.
    version
        The first of its versions that was reached from the described version.
    inputs
        The version that served as each modality, except one that was deleted.
    start
        The lineage of the version that it continues, unless that was deleted.
    environments
        The distinct pairs of the release and the device that computed its versions. Both are None
        before format 7.
    missing_counts
        For each modality of a fusion run, the number of the words that lack it, other than those
        of `start`.
    has_shared_words
        Whether "shared" selects the run's words, or the words that it added.
    """

    run: RunRecord
    version: Version
    inputs: Mapping[str, Version]
    start: Lineage | None
    environments: list[tuple[str | None, str | None]]
    missing_counts: Mapping[str, int]
    has_shared_words: bool

    @property
    def is_multithreaded(self) -> bool:
        """Whether several threads could update its weights without locks, in a varying order."""
        return bool(self.run.corpus) and self.run.settings.get("threads") != 1

    @property
    def deleted_refs(self) -> list[str]:
        """The references of the versions that it read, and that no longer exist."""
        refs = [item.ref for name, item in self.run.inputs.items() if name not in self.inputs]
        return [self.run.start.ref, *refs] if self.run.start and not self.start else refs


@dataclass(frozen=True)
class Ancestry:
    """Everything that a version was computed from, including its own run.

    Attributes
    ----------
    version
        The described version.
    ingested
        The ingested versions, by modality and then oldest first.
    runs
        The runs and the versions of edits, each after those that it read.
    """

    version: Version
    ingested: list[IngestedAncestor]
    runs: list[RunAncestor | EditAncestor]

    @property
    def training_runs(self) -> list[RunAncestor]:
        """The `runs` that are not edits."""
        return [ancestor for ancestor in self.runs if isinstance(ancestor, RunAncestor)]

    @property
    def deleted_refs(self) -> list[str]:
        """The sorted references of the ancestors that no longer exist."""
        return sorted({ref for ancestor in self.runs for ref in ancestor.deleted_refs})


def read_ancestry(database: Database, version: Version) -> Ancestry:
    """Read the ancestry of `version` from `database`. No vector is read."""
    ingested_by_ref: dict[str, IngestedAncestor] = {}
    # The key is a run's name, or the exact reference of a version of an edit.
    run_by_key: dict[str, RunAncestor | EditAncestor] = {}

    def visit_edit(run: RunRecord, last_version: Version) -> None:
        for version in list_versions(database, run.name)[: last_version.iteration + 1]:
            if version.ref not in run_by_key:
                ancestor = read_edit_ancestor(database, run, version)
                for parent in ancestor.parents:
                    if parent.ref not in run_by_key:
                        visit_lineage(read_lineage(database, parent))
                run_by_key[version.ref] = ancestor

    def visit_lineage(lineage: Lineage) -> None:
        if lineage.version.ref in ingested_by_ref or lineage.run.name in run_by_key:
            return
        if lineage.run.method == EDIT_METHOD:
            visit_edit(lineage.run, lineage.version)
            return
        if lineage.run.name == INPUT_RUN:
            properties = read_version_properties(database, lineage.version)
            ingested_by_ref[lineage.version.ref] = IngestedAncestor(
                version=lineage.version,
                steps=decode_ingest_steps(properties),
                modified=decode_problems(properties.get("modified")),
            )
            return
        start = lineage.start if lineage.start and _is_parent(lineage.start, lineage) else None
        inputs = {
            modality: parent
            for modality, parent in lineage.inputs.items()
            # An input that was ingested again has the same hash, and so the same edges.
            if parent.run.name == INPUT_RUN or _is_parent(parent, lineage)
        }
        for parent in filter(None, [start, *inputs.values()]):
            visit_lineage(parent)
        input_versions = {modality: parent.version for modality, parent in inputs.items()}
        run_by_key[lineage.run.name] = _read_run(database, lineage, input_versions, start)

    visit_lineage(read_lineage(database, version))
    ingested = sorted(
        ingested_by_ref.values(), key=lambda item: (item.version.graph, item.version.id)
    )
    ingested[1:] = [_count_inherited_steps(*pair) for pair in pairwise(ingested)]
    return Ancestry(version, ingested, list(run_by_key.values()))


def _count_inherited_steps(previous: IngestedAncestor, item: IngestedAncestor) -> IngestedAncestor:
    base_hashes = [step.base_hash for step in item.steps]
    if previous.version.graph == item.version.graph and previous.version.hash in base_hashes:
        return replace(item, inherited_step_count=base_hashes.index(previous.version.hash))
    return item


def _is_parent(candidate: Lineage, lineage: Lineage) -> bool:
    """A newer version only reuses the reference of a parent that was deleted."""
    return candidate.version.id < lineage.version.id


def _read_run(
    database: Database, lineage: Lineage, inputs: dict[str, Version], start: Lineage | None
) -> RunAncestor:
    run = lineage.run
    missing_counts, has_shared_words = dict[str, int](), False
    if inputs and inputs.keys() == run.inputs.keys() and not run.corpus:
        with suppress(DamagedVersionError, InputError):
            run_inputs = read_run_inputs(database, inputs, run.selected_words or "all")
            old_words = VersionReader.open(database, start.version).words if start else []
            missing_counts = {
                name: len(set(run_inputs.find_inferred_words(name)).difference(old_words))
                for name in inputs
            }
            if run.selected_words:
                adds_words = run.start and run.start.kind == StartKind.NEW_WORDS
                words = [*list_shared_words(run_inputs.readers), *(old_words if adds_words else ())]
                has_shared_words = sorted(set(words)) == run.selected_words
    version_properties = list_version_properties(database, run.name)
    environments = [(item.get("software"), item.get("device")) for item in version_properties]
    return RunAncestor(
        run=run,
        version=lineage.version,
        inputs=inputs,
        start=start,
        environments=list(dict.fromkeys(environments)),
        missing_counts=missing_counts,
        has_shared_words=has_shared_words,
    )
