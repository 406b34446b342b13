"""Build the result of `Workspace.train` and `Workspace.resume` from the stored run."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from wordstrata.core.constants import StartKind
from wordstrata.core.errors import NotFoundError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import list_edit_statuses
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.verification import log_problems
from wordstrata.graphstore.versions import read_run_metrics
from wordstrata.results.training import Run
from wordstrata.services.training.fusion_plan import plan_fusion_resume
from wordstrata.services.training.plan import MatchReport, TrainingPlan
from wordstrata.services.training.update_plan import is_retrained

_EPOCH_METRIC_NAMES = ("loss", "visual_loss", "words_per_second")


def summarise_run(
    database: Database, plan: TrainingPlan, *, changed: bool, tag: str | None = None
) -> Run:
    """Describe a complete run, and log a warning for each modified version that it read.

    Parameters
    ----------
    database
        The workspace's database.
    plan
        The plan of the request, whose name the stored run has.
    changed, tag
        As in `Run`.

    Returns
    -------
    Run
        The summary.
    """
    record = plan.record
    stored_run = get_run(database, record.name)
    log_problems(stored_run.modified)
    final_version = resolve_reference(database, record.name)
    edit_statuses = list_edit_statuses(database, final_version)
    metrics_by_ref = read_run_metrics(database, record.name)
    epochs = [
        {"ref": ref, **{name: metrics.get(name) for name in _EPOCH_METRIC_NAMES}}
        for ref, metrics in metrics_by_ref.items()
    ]
    is_planned_run = stored_run.recipe_hash == record.recipe_hash
    reported_run = record if is_planned_run else stored_run
    return Run(
        name=record.name,
        ref=final_version.ref,
        changed=changed,
        words=final_version.word_count,
        versions=list(metrics_by_ref),
        start=reported_run.start_ref,
        inputs={modality: run_input.ref for modality, run_input in reported_run.inputs.items()},
        edits=len(edit_statuses),
        unmet=[
            {"word": status.word, "word2": status.other_word, "kind": status.kind}
            for status in edit_statuses
            if not status.is_satisfied
        ],
        labelled=len(stored_run.labelled_words or ()),
        corpus=record.corpus.to_dict() if record.corpus else None,
        epochs=epochs if record.corpus else [],
        modified=list(stored_run.modified),
        tag=tag,
        update=_report_changes(reported_run, final_version.word_count),
        **(plan.build_match_report() if is_planned_run else _report_matches(database, stored_run)),
    )


def _report_changes(run: RunRecord, word_count: int) -> dict[str, Any] | None:
    if not (run.start and run.word_changes):
        return None
    retrained = run.start.kind == StartKind.UPDATE and is_retrained(run.word_changes, word_count)
    return {**asdict(run.word_changes), "retrained": retrained}


def _report_matches(database: Database, run: RunRecord) -> MatchReport:
    """Report on an earlier update that was replayed, unless its inputs were pruned since."""
    with suppress(NotFoundError):
        return plan_fusion_resume(database, run).build_match_report()
    return MatchReport()
