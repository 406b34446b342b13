"""Explain why two words are near. The usual case loads no NumPy, and no case pandas or torch."""

import math
from dataclasses import replace
from typing import Any

from wordstrata.core.constants import EDIT_METHOD
from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_integer
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.versions import Version
from wordstrata.results.explanation import Explanation, ModalityExplanation
from wordstrata.services.context import ServiceContext
from wordstrata.services.diff.confounds import describe_confound
from wordstrata.services.explanation.changes import compare_runs
from wordstrata.services.explanation.features import (
    select_distinguishing_features,
    select_shared_features,
)
from wordstrata.services.explanation.input_rows import WordPair
from wordstrata.services.explanation.measurements import MeasuredModality, MeasuredRun, measure_run
from wordstrata.services.query_runner import QueryRunner


def explain_similarity(
    context: ServiceContext,
    word: str,
    word2: str,
    at: str,
    *,
    before: str | None = None,
    k: int = 10,
) -> Explanation:
    """Explain why two words are near, and why that changed.

    Parameters
    ----------
    context
        The workspace's connection.
    word, word2, at, before, k
        As for `Workspace.explain`.

    Returns
    -------
    Explanation
        The pair's figures in the version and in each modality of its run.

    Raises
    ------
    InputError
        If the words are the same, a reference is malformed, or `k` is not a positive integer.
    NotFoundError
        If a version does not exist, or lacks a word.
    """
    k = validate_integer("`k` (-k)", k, 1)
    runner = QueryRunner(context)
    database = runner.database
    version = resolve_reference(database, at)
    pair = _resolve_pair(runner, version, (word, word2))
    if before is None:
        return _build_explanation(measure_run(database, version, pair), k)
    old_version = resolve_reference(database, before)
    old_pair = _resolve_pair(runner, old_version, (word, word2))
    measured = measure_run(database, version, pair)
    old_measured = measure_run(database, old_version, old_pair)
    confound = describe_confound(database, old_version, version)
    return replace(
        _build_explanation(measured, k),
        before=_build_explanation(old_measured, k),
        changes=compare_runs(old_measured, measured, k, confound),
    )


def _resolve_pair(runner: QueryRunner, version: Version, pair: WordPair) -> WordPair:
    word, word2 = (runner.resolve_word(version, spelling) for spelling in pair)
    if word == word2:
        raise InputError(
            f"`word` and `word2` must be two different words, but both are {word!r} in "
            f"{version.ref}."
        )
    return word, word2


def _build_explanation(measured: MeasuredRun, k: int) -> Explanation:
    notes = []
    if measured.run.method == EDIT_METHOD:
        notes.append(
            f"{measured.version.ref} is an edit, so it has the vectors of {measured.run.start_ref}."
            " Edits move words only in a run that is trained from it."
        )
    if measured.has_pruned_graphs:
        notes.append("The other modalities' graphs of this iteration were pruned.")
    figures: dict[str, Any] = dict(measured.figures)  # Two stored words have every figure.
    return Explanation(
        **figures,
        modalities={name: _explain_modality(measured, name, k) for name in measured.modalities},
        note=" ".join(notes) or None,
    )


def _explain_modality(measured: MeasuredRun, name: str, k: int) -> ModalityExplanation:
    modality = measured.modalities[name]
    figures, rows = modality.measured_input.figures.copy(), modality.rows
    rows_by_word = dict(zip(measured.pair, rows.pair_rows, strict=True)) if rows else {}
    missing_words = [word for word, word_rows in rows_by_word.items() if not word_rows]
    # Skip-gram infers nothing: it learns a word without a picture from its contexts alone.
    figures["inferred"] = [
        word
        for word, word_rows in rows_by_word.items()
        if (word_rows[0] in figures["inferred"] if word_rows else not measured.run.corpus)
    ]
    all_features = modality.measured_input.list_features()
    features = select_shared_features(all_features, k)
    listed_names = {feature["feature"] for feature in features}
    other_contribution = math.fsum(
        feature["contribution"]
        for feature in all_features
        if feature["feature"] not in listed_names
    )
    return ModalityExplanation(
        modality=name,
        **figures,
        version_rank=modality.measured_input.version_rank,
        features=features,
        other_contribution=other_contribution if all_features else None,
        distinguishing_features=select_distinguishing_features(all_features, k),
        missing=missing_words,
        held_out=rows.held_out_words if rows else [],
        shuffled=modality.run_input.shuffle_seed is not None,
        learnt=modality.learnt_figures,
        note=_describe_modality(modality, missing_words, figures["inferred"]),
    )


def _describe_modality(
    modality: MeasuredModality, missing_words: list[str], inferred_words: list[str]
) -> str | None:
    """Return the reasons why a modality's figures are missing or need care."""
    ref, rows = modality.run_input.ref, modality.rows
    if rows is None:
        return f"The input {ref} was deleted, so it has no figures."
    figures, notes = modality.measured_input.figures, []
    if missing_words:
        absent_words = [word for word in missing_words if word not in rows.isolated_words]
        causes = [f"lacks {_quote_words(absent_words)}"] if absent_words else []
        if rows.isolated_words:
            causes.append(f"has no edge of {_quote_words(rows.isolated_words)}")
        notes.append(f"{ref} {' and '.join(causes)}, so it has no cosine or rank.")
    elif figures["word"] == figures["word2"]:
        notes.append(f"Both words have the vector of {figures['word']!r}, so there is no rank.")
    if inferred_words:
        notes.append(f"The run inferred this modality for {_quote_words(inferred_words)}.")
    if modality.run_input.shuffle_seed is not None and not missing_words:
        notes.append(
            f"The run shuffled {ref}: the pair received the vectors of {figures['word']!r} and "
            f"{figures['word2']!r}."
        )
    notes += [
        f"The run averaged the normalised vectors of {_quote_words(word_rows)}."
        for word_rows in rows.pair_rows
        if len(word_rows) > 1
    ]
    if rows.held_out_words:
        notes.append(f"The run held out the picture of {_quote_words(rows.held_out_words)}.")
    return " ".join(notes) or None


def _quote_words(words: list[str]) -> str:
    return " and ".join(map(repr, words))
