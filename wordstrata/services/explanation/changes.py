"""Compare the measurements of a pair in two runs."""

import hashlib
import json
from typing import Any, Literal

from wordstrata.core.constants import EDIT_METHOD, INGEST_METHOD
from wordstrata.results.explanation import (
    FigureChange,
    ModalityChange,
    PairChanges,
    PairEdit,
    PairFigures,
    SettingChange,
)
from wordstrata.services.explanation.features import compare_features
from wordstrata.services.explanation.figures import MeasuredPair
from wordstrata.services.explanation.measurements import MeasuredModality, MeasuredRun
lazy from wordstrata.services.training.setting_values import flatten_settings


def compare_runs(before: MeasuredRun, after: MeasuredRun, k: int, note: str | None) -> PairChanges:
    """List what differs for a pair between two versions and their runs.

    Parameters
    ----------
    before, after
        The measurements of the same pair.
    k
        The maximum number of features for each modality.
    note
        A confound between the runs, if one is known.

    Returns
    -------
    PairChanges
        The differences.
    """
    old_edits, new_edits = _collect_edits(before), _collect_edits(after)
    return PairChanges(
        **_compare_figures(before.figures, after.figures),
        modalities={
            name: _compare_modality(before.modalities.get(name), after, name, k)
            for name in sorted(before.modalities | after.modalities)
        },
        edits_added=[edit for key, edit in new_edits.items() if key not in old_edits],
        edits_removed=[edit for key, edit in old_edits.items() if key not in new_edits],
        settings=_compare_settings(before, after),
        note=note,
    )


def _compare_figures(before: PairFigures | None, after: PairFigures | None) -> FigureChange:
    return FigureChange(
        ref_before=before["ref"] if before else None,
        ref_after=after["ref"] if after else None,
        cosine_before=before["cosine"] if before else None,
        cosine_after=after["cosine"] if after else None,
        rank_before=before["rank"] if before else None,
        rank_after=after["rank"] if after else None,
    )


def _compare_modality(
    old: MeasuredModality | None, after: MeasuredRun, name: str, k: int
) -> ModalityChange:
    new = after.modalities.get(name)
    old_input, new_input = (side.measured_input if side else None for side in (old, new))
    old_learnt, new_learnt = (side.learnt_figures if side else None for side in (old, new))
    change = ModalityChange(
        **_compare_figures(
            old_input.figures if old_input else None, new_input.figures if new_input else None
        ),
        status=_get_input_status(old, new),
        changed_words=[],
        features=[],
        learnt=_compare_figures(old_learnt, new_learnt) if old_learnt or new_learnt else None,
    )
    if old and new and old.rows and new.rows:
        change["changed_words"] = [
            word
            for index, word in enumerate(after.pair)
            if _has_changed_vector(old.measured_input, new.measured_input, index)
        ]
        old_features = old.measured_input.list_features()
        if old_features and (new_features := new.measured_input.list_features()):
            change["features"] = compare_features(old_features, new_features, k)
    return change


def _get_input_status(
    old: MeasuredModality | None, new: MeasuredModality | None
) -> Literal["added", "removed", "changed", "unchanged"]:
    if not (old and new):
        return "added" if new else "removed"
    has_same_hash = old.run_input.hash == new.run_input.hash
    has_same_seed = old.run_input.shuffle_seed == new.run_input.shuffle_seed
    return "unchanged" if has_same_hash and has_same_seed else "changed"


def _has_changed_vector(before: MeasuredPair, after: MeasuredPair, word_index: int) -> bool:
    """Compare a word's vectors: by feature name if both have names, and otherwise by position."""
    old_vector, new_vector = before.vectors[word_index], after.vectors[word_index]
    if not (old_vector and new_vector and before.feature_names and after.feature_names):
        return old_vector != new_vector
    old_values, new_values = (
        {name: value for name, value in zip(names, vector, strict=True) if value}
        for names, vector in ((before.feature_names, old_vector), (after.feature_names, new_vector))
    )
    return old_values != new_values


def _collect_edits(measured: MeasuredRun) -> dict[tuple[str, str, str], PairEdit]:
    """Return each distinct edit of either word, from the first version that carries it."""
    modalities = measured.modalities.values()
    all_figures = [
        measured.figures,
        *(modality.learnt_figures for modality in modalities),
        # The rows of a shuffled input are those of other words, whose edits it does not inherit.
        *(
            modality.measured_input.figures
            for modality in modalities
            if modality.run_input.shuffle_seed is None
        ),
    ]
    edit_by_key: dict[tuple[str, str, str], PairEdit] = {}
    for figures in filter(None, all_figures):
        for edit in figures["edits"]:
            edit_by_key.setdefault((edit["word"], edit["word2"], edit["kind"]), edit)
    return edit_by_key


def _compare_settings(before: MeasuredRun, after: MeasuredRun) -> list[SettingChange]:
    old_values, new_values = _list_run_properties(before), _list_run_properties(after)
    # An edit's record names the edited version, and not the start of the run that trained it.
    if EDIT_METHOD not in (before.run.method, after.run.method):
        old_values["from"], new_values["from"] = before.run.start_ref, after.run.start_ref
    # Each method has its own settings, and one name can have different meanings in two.
    if old_values["method"] == new_values["method"]:
        old_values |= flatten_settings(before.run.settings)
        new_values |= flatten_settings(after.run.settings)
    return [
        SettingChange(setting=name, before=old_values.get(name), after=new_values.get(name))
        for name in old_values | new_values
        if old_values.get(name) != new_values.get(name)
    ]


def _list_run_properties(measured: MeasuredRun) -> dict[str, Any]:
    """Return what determines a version besides its inputs, edits and method's settings."""
    run = measured.run
    return {
        "method": run.training_method,
        "seed": None if run.training_method == INGEST_METHOD else run.seed,
        "words": measured.version.word_count,
        "word_subset": _hash_json(run.selected_words),
        "shuffle": [name for name, entry in run.inputs.items() if entry.shuffle_seed is not None],
        "corpus": run.corpus_hash,
        "labels": _hash_json(run.labels),
    }


def _hash_json(value: object) -> str | None:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest() if value else None
