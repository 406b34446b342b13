"""Build run records and their recipe hashes.

A recipe is the JSON list of everything that determines a run's result. A stored run counts as
done if its recipe hash equals that of the request, so the recipe's text must never change.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from wordstrata.core.constants import KeepPolicy, RunStatus
from wordstrata.core.errors import ConflictError
from wordstrata.core.records import Edits, Labels
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import Method
from wordstrata.graphstore.runs import (
    CorpusRecord,
    RunInput,
    RunRecord,
    RunStart,
    encode_labels,
    encode_settings,
)
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.services.training.setting_values import flatten_settings, format_setting_value


@dataclass(frozen=True)
class RecipeSource:
    """A version that a run reads, as its record and its recipe identify it.

    Attributes
    ----------
    ref
        The version's exact reference.
    hash
        The hash of its words and vectors.
    edits
        Its edits, which `hash` does not cover.
    user_weight_hash
        The hash of its user-set weights, if it has any.
    """

    ref: str
    hash: str
    edits: Edits = field(default_factory=dict)
    user_weight_hash: str | None = None

    @classmethod
    def from_reader(cls, reader: VersionReader) -> Self:
        """Read the edits of the version of `reader`, and return its identity."""
        version = reader.version
        return cls(version.ref, version.hash, reader.read_edits(), version.user_weight_hash)

    def to_recipe_item(self) -> str | list[Any]:
        """Return the JSON value that identifies the version's content in a recipe."""
        item = [self.hash, list(self.edits.items())] if self.edits else self.hash
        return [item, self.user_weight_hash] if self.user_weight_hash else item


def read_recipe_sources(readers: Mapping[str, VersionReader]) -> dict[str, RecipeSource]:
    """Return the `RecipeSource` of each of `readers`, under the same keys."""
    return {name: RecipeSource.from_reader(reader) for name, reader in readers.items()}


def build_run_record(
    name: str,
    method: Method,
    seed: int,
    input_sources: Mapping[str, RecipeSource],
    *,
    selected_words: list[str] | None = None,
    shuffle_seeds: Mapping[str, int] | None = None,
    labels: Labels | None = None,
    corpus: CorpusRecord | None = None,
    start: RunStart | None = None,
    start_sources: Mapping[str, RecipeSource] | None = None,
    existing_run: RunRecord | None = None,
) -> RunRecord:
    """Build the record of a training run, with its recipe hash.

    Parameters
    ----------
    name
        The name of the run.
    method
        The run's complete settings.
    seed
        The run's random seed.
    input_sources
        The version that serves as each modality.
    selected_words
        The run's words, or None if it has all the words of its inputs.
    shuffle_seeds
        The seed of each shuffled modality.
    labels
        The training labels of a classifier.
    corpus
        The corpus of a corpus method.
    start, start_sources
        For a continued run, its origin and the version from which each graph continues.
    existing_run
        The stored run called `name`, if there is one.

    Returns
    -------
    RunRecord
        The record of a run that has taken no step.
    """
    shuffle_seeds = dict(shuffle_seeds or {})
    input_items = _build_recipe_items(input_sources)
    start_items = _build_recipe_items(start_sources or {})
    recipe: list[Any] = [method.name, _encode_recipe_settings(method, existing_run), seed]
    if corpus:
        recipe += [corpus.hash, [*input_items.values(), *start_items.values()]]
    else:
        start_kind, labels_text = start and start.kind, labels and encode_labels(labels)
        optional_items = [shuffle_seeds, start_items, start_kind, labels_text]
        recipe += [input_items, selected_words, *filter(None, optional_items)]
    return RunRecord(
        name=name,
        method=method.name,
        settings=asdict(method),
        seed=seed,
        inputs={
            modality: RunInput(source.ref, source.hash, shuffle_seeds.get(modality))
            for modality, source in input_sources.items()
        },
        selected_words=selected_words,
        start=start,
        corpus=corpus,
        labels=labels,
        recipe_hash=hash_recipe(recipe),
    )


def inherit_provenance(record: RunRecord, source_runs: Iterable[RunRecord]) -> RunRecord:
    """Propagate label exposure and integrity problems from the runs that a run reads.

    Parameters
    ----------
    record
        The record of a new run.
    source_runs
        The runs of its input versions and start versions.

    Returns
    -------
    RunRecord
        A copy of `record` whose `labelled_words` and `modified` include those of `source_runs`.
    """
    labelled_words = set(record.labels or ())
    for source_run in source_runs:
        labelled_words.update(source_run.labelled_words or ())
        record = record.add_problems(source_run.modified)
    return replace(record, labelled_words=sorted(labelled_words) or None)


def validate_replay(existing_run: RunRecord, record: RunRecord, keep: KeepPolicy) -> None:
    """Check that a stored run already is the result of a request.

    Parameters
    ----------
    existing_run
        The stored run that has the requested name.
    record
        The record of the requested run.
    keep
        The requested retention policy.

    Raises
    ------
    ConflictError
        If `existing_run` has another recipe, is unfinished, or stored less than `keep` requires.
    """
    name = record.name
    # A repaired input has the hash of the modified version, but another reference.
    has_repaired_input = existing_run.modified and existing_run.inputs != record.inputs
    if existing_run.recipe_hash != record.recipe_hash or has_repaired_input:
        raise create_recipe_conflict_error(existing_run, _collect_recipe_values(record))
    if existing_run.status == RunStatus.RUNNING:
        raise ConflictError(
            f"The run {name!r} is in progress or was interrupted. To finish it in this process, "
            f"use `wordstrata resume {name}`."
        )
    if keep == KeepPolicy.ALL and existing_run.keep != KeepPolicy.ALL:
        raise ConflictError(
            f"The run {name!r} exists with keep={existing_run.keep!r}, so its earlier iterations "
            "were not stored. Pass keep='final' (--keep final) to accept it, or choose another "
            "name to store them."
        )


def create_recipe_conflict_error(
    existing_run: RunRecord, requested_values: Mapping[str, Any]
) -> ConflictError:
    """Return the error that lists the values of `existing_run` unequal to `requested_values`."""
    differences = [
        f"{name}={format_setting_value(value)}"
        for name, value in _collect_recipe_values(existing_run).items()
        if requested_values.get(name, value) != value
    ]
    detail = f": it has {format_truncated_list(differences)}" if differences else ""
    return ConflictError(
        f"The run {existing_run.name!r} exists with other inputs or settings{detail}. Choose "
        "another name."
    )


def _collect_recipe_values(run: RunRecord) -> dict[str, Any]:
    """Return the method, seed, input references and settings of `run`, by dotted name."""
    input_refs = {modality: run_input.ref for modality, run_input in run.inputs.items()}
    return flatten_settings(
        {"method": run.method, "seed": run.seed, "inputs": input_refs, **run.settings}
    )


def _build_recipe_items(sources: Mapping[str, RecipeSource]) -> dict[str, Any]:
    return {name: source.to_recipe_item() for name, source in sources.items()}


def _encode_recipe_settings(method: Method, existing_run: RunRecord | None) -> str:
    """Return the settings as JSON, reusing the stored text if it denotes equal settings."""
    # An earlier release could store equal settings as other text, such as 1 for 1.0.
    if (
        existing_run
        and existing_run.method == method.name
        and method.from_dict(existing_run.settings) == method
    ):
        return existing_run.settings_text
    return encode_settings(asdict(method))


def hash_recipe(recipe: list[Any]) -> str:
    """Return the SHA-256 of the JSON text of `recipe`."""
    return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
