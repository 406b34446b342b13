"""Select the inputs and words of a run that follows the changes in another run's inputs."""

from dataclasses import asdict, replace
from typing import NamedTuple

from wordstrata.core.constants import EDIT_METHOD, INGEST_METHOD, INPUT_RUN
from wordstrata.core.errors import ConflictError, InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import Method
from wordstrata.embedding.hmsge.settings import requires_retraining
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import list_edit_statuses
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord, WordChanges, get_run
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.services.training.input_changes import find_word_changes
from wordstrata.services.training.plan import RunOrigin
from wordstrata.services.training.request import LISTED_WORDS, TrainingRequest, classify_selection
from wordstrata.services.training.run_inputs import (
    RunInputs,
    list_shared_words,
    read_run_inputs,
    resolve_input_versions,
)
from wordstrata.services.training.setting_values import flatten_settings


class UpdateScope(NamedTuple):
    """What a run with `update` or `add_words` is trained on.

    Attributes
    ----------
    inputs
        The run's inputs. If nothing is new, they are those of the run that it starts from.
    word_changes, word_selection
        As in `RunRecord`.
    is_up_to_date
        Whether nothing is new: no word differs, no edit is pending, and later updates inherit the
        same selection.
    """

    inputs: RunInputs
    word_changes: WordChanges
    word_selection: str | None
    is_up_to_date: bool


def plan_update(
    database: Database,
    method: Method,
    request: TrainingRequest,
    origin: RunOrigin,
    old_inputs: RunInputs,
) -> UpdateScope:
    """Resolve the inputs of `update` or `add_words`, and compare them with the earlier ones.

    Parameters
    ----------
    database
        The workspace's database.
    method
        The run's complete settings.
    request
        The other arguments of the run.
    origin, old_inputs
        The joint version that `request.from_` names, and the inputs of its run.

    Returns
    -------
    UpdateScope
        The inputs and their changes. Nothing is written.

    Raises
    ------
    InputError
        If the request changes something that fixed vectors could not reflect.
    NotFoundError
        If a modality of the run no longer exists.
    ConflictError
        If `add_words` is used with inputs in which existing words have changed.
    """
    versions = _resolve_versions(database, request, old_inputs)
    if request.add_words is None:
        _require_same_settings(method, origin)
        inherited_words = _get_inherited_words(origin.run, old_inputs)
        words = inherited_words if request.words is None else request.words
        inputs = read_run_inputs(database, versions, words, request.encoding)
        inputs = replace(inputs, shuffle_seeds=old_inputs.shuffle_seeds)
        _require_no_new_edits(old_inputs, inputs)
        selection: str | None = classify_selection(words)
        # A later update finds the selection through a version, so a new one needs its own.
        has_new_selection = selection != classify_selection(inherited_words)
        needs_version = has_new_selection or _has_pending_edits(database, origin)
    else:
        if old_inputs.shuffle_seeds:
            raise InputError(
                f"`add_words` (--add-words) does not apply to the run {origin.run.name!r}, which "
                "has a shuffled modality."
            )
        words = request.add_words
        inputs = read_run_inputs(database, versions, words, request.encoding, old_inputs.words)
        # No keyword need describe the union of two different selections.
        is_same_selection = classify_selection(words) == origin.run.word_selection
        selection = origin.run.word_selection if is_same_selection else None
        needs_version = False
    changes = find_word_changes(database, old_inputs, inputs)
    if request.add_words is not None and changes.changed:
        raise ConflictError(
            f"`add_words` (--add-words) does not update the existing words of "
            f"{origin.version.ref}, but the vectors of {format_truncated_list(changes.changed)} "
            f"differ in {format_truncated_list([item.ref for item in versions.values()])}. Use "
            "`update` (--update) instead, or name versions that only add words in `modalities` "
            "(--modalities)."
        )
    if is_up_to_date := not (count_changes(changes) or needs_version):
        report = inputs.vocabulary
        vocabulary = replace(
            old_inputs.vocabulary, matches=report.matches, missing_words=report.missing_words
        )
        inputs = replace(old_inputs, vocabulary=vocabulary)
    return UpdateScope(inputs, changes, selection, is_up_to_date)


def count_changes(changes: WordChanges) -> int:
    """Return the number of added, changed and removed words in `changes`."""
    return len(changes.added) + len(changes.changed) + len(changes.removed)


def is_retrained(changes: WordChanges, word_count: int) -> bool:
    """Return whether an `update` with `changes`, and `word_count` words, trains all words anew."""
    unchanged_count = word_count - len(changes.added) - len(changes.changed)
    return requires_retraining(count_changes(changes), unchanged_count)


def _resolve_versions(
    database: Database, request: TrainingRequest, old_inputs: RunInputs
) -> dict[str, Version]:
    """Return the versions in `modalities`, and the head of every other ingested modality."""
    overrides = resolve_input_versions(database, request.modalities) if request.modalities else {}
    if unknown_names := [name for name in overrides if name not in old_inputs.readers]:
        raise InputError(
            f"`modalities` (--modalities) names {format_truncated_list(unknown_names)}, but the "
            f"run's modalities are {format_truncated_list(old_inputs.readers)}. To add a modality, "
            "train without `from_` (--from)."
        )

    def resolve_head(version: Version) -> Version:
        # An update also follows an edited input, whose edits the trained graphs carry.
        is_ingested = version.run == INPUT_RUN or (
            request.update and get_run(database, version.run).training_method == INGEST_METHOD
        )
        if not is_ingested:
            return version
        return resolve_reference(database, f"{INPUT_RUN}/{version.graph}")

    return {
        modality: overrides.get(modality) or resolve_head(reader.version)
        for modality, reader in old_inputs.readers.items()
    }


def _get_inherited_words(run: RunRecord, inputs: RunInputs) -> WordList:
    """Return the `words` argument of `run`, inferred from its `inputs` if it was not recorded."""
    if run.word_selection:
        return inputs.words if run.word_selection == LISTED_WORDS else run.word_selection
    if not run.selected_words:
        return "all"
    return "shared" if inputs.words == list_shared_words(inputs.readers) else inputs.words


def _has_pending_edits(database: Database, origin: RunOrigin) -> bool:
    """Return whether `origin` is an edit whose edges do not satisfy all of its links and cuts."""
    return origin.run.method == EDIT_METHOD and not all(
        status.is_satisfied for status in list_edit_statuses(database, origin.version)
    )


def _require_same_settings(method: Method, origin: RunOrigin) -> None:
    values = flatten_settings(asdict(method))
    inherited_values = flatten_settings(asdict(method.from_dict(origin.run.settings)))
    names = dict.fromkeys([*values, *inherited_values])
    if changed_names := [name for name in names if values.get(name) != inherited_values.get(name)]:
        raise InputError(
            f"`update` (--update) keeps the settings of {origin.version.ref}, but the request "
            f"changes {format_truncated_list(changed_names)}. Omit that, or train without `update`."
        )


def _require_no_new_edits(old_inputs: RunInputs, new_inputs: RunInputs) -> None:
    """Reject an input with other edits or user-set weights, which only a new fit would apply."""
    for modality, reader in new_inputs.readers.items():
        old_reader, version = old_inputs.readers[modality], reader.version
        has_new_weights = version.user_weight_hash not in (
            None,
            old_reader.version.user_weight_hash,
        )
        if has_new_weights or reader.read_edits() not in ({}, old_reader.read_edits()):
            raise InputError(
                f"`update` (--update) cannot apply the edits of {version.ref}, which `modalities` "
                f"(--modalities) names. Train a new run with --from {version.ref}."
            )
