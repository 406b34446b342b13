"""Dispatch a request to the planner of its method's family: fusion or corpus."""

from typing import cast

from wordstrata.core.constants import EDIT_METHOD, EXTERNAL_METHODS
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.progress import Progress
from wordstrata.embedding.base import FusionMethod, Method
from wordstrata.embedding.registry import get_method_class, resolve_method
from wordstrata.embedding.skipgram.settings import SkipGram
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.services.training.fusion_plan import FusionPlan, plan_fusion_resume, plan_fusion_run
from wordstrata.services.training.plan import RunOrigin, TrainingPlan
from wordstrata.services.training.request import TrainingRequest, reject_unsupported_arguments
from wordstrata.services.training.skipgram_plan import (
    SkipGramPlan,
    plan_skipgram_resume,
    plan_skipgram_run,
)
from wordstrata.services.training.weight_use import require_weights_used
lazy from wordstrata.embedding.external.settings import ExternalMethod


def plan_run(
    database: Database, method: Method, request: TrainingRequest, progress: Progress
) -> TrainingPlan:
    """Plan a new run, which starts from its inputs or continues from a version.

    Parameters
    ----------
    database
        The workspace's database.
    method, request
        The arguments of the run, as `validate_request` accepted them.
    progress
        The receiver of progress reports.

    Returns
    -------
    TrainingPlan
        The plan. Nothing is written.

    Raises
    ------
    InputError
        If the arguments do not suit the stored inputs.
    NotFoundError
        If a version that the run needs does not exist.
    ConflictError
        If the request conflicts with a stored run or input.
    """
    if isinstance(method, ExternalMethod):
        method.register_instance()
    origin = None
    if request.from_ is not None:
        version = resolve_reference(database, request.from_)
        origin = RunOrigin(version, get_run(database, version.run))
    plan: SkipGramPlan | FusionPlan
    if method.learns_from_corpus:
        plan = plan_skipgram_run(database, cast(SkipGram, method), request, origin, progress)
    else:
        plan = plan_fusion_run(database, cast(FusionMethod, method), request, origin)
    require_weights_used(plan.method, plan)
    return plan


def plan_resume(
    database: Database,
    record: RunRecord,
    request: TrainingRequest,
    progress: Progress,
    method: object = None,
) -> TrainingPlan:
    """Plan the remaining steps of a stored run.

    Parameters
    ----------
    database
        The workspace's database.
    record
        The stored run, which may be complete.
    request
        The arguments of `Workspace.resume`. Only `corpus` is used.
    progress
        The receiver of progress reports.
    method
        The Python object that implements the run's method, if the caller passed it.

    Returns
    -------
    TrainingPlan
        The plan. Nothing is written.

    Raises
    ------
    InputError
        If `request.corpus` or `method` does not apply to the run, or is not the run's.
    NotFoundError
        If `record` is an edit, or a version or file that the run needs no longer exists.
    """
    if record.method == EDIT_METHOD:
        command = f"wordstrata train {record.continuation_method} --from {record.name}"
        if record.training_method in EXTERNAL_METHODS:
            command = f"workspace.train(METHOD, NAME, from_={record.name!r})"
        raise NotFoundError(
            f"{record.name!r} is an edit, which cannot be resumed. Use `{command}`."
        )
    method_class = get_method_class(record.method)
    reject_unsupported_arguments(method_class, request)
    if method is not None:
        _register_resumed_method(record, method)
    if method_class.learns_from_corpus:
        return plan_skipgram_resume(database, record, request, progress)
    return plan_fusion_resume(database, record)


def _register_resumed_method(record: RunRecord, instance: object) -> None:
    """Check that `instance` is the object with which a run was started, and let the run use it."""
    recorded = get_method_class(record.method).from_dict(record.settings)
    if not isinstance(recorded, ExternalMethod):
        raise InputError(
            f"`method` does not apply to the run {record.name!r}, whose method {record.method!r} "
            "is built in. Omit it."
        )
    method = resolve_method(instance)
    if not (isinstance(method, ExternalMethod) and method == recorded):
        call = method.format_call() if isinstance(method, ExternalMethod) else method.name
        difference = "its code has changed" if call == recorded.format_call() else f"it is {call}"
        raise InputError(
            f"`method` must be the {recorded.format_call()} that started the run {record.name!r}, "
            f"but {difference}. To train further with it, start a new run with "
            f"from_={record.name!r}."
        )
    method.register_instance()
