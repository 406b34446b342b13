"""Reject a run that would ignore the weights that a user set with `edge set`."""

from wordstrata.core.constants import StartKind
from wordstrata.core.errors import InputError
from wordstrata.embedding.base import Method
from wordstrata.graphstore.versions import Version
from wordstrata.services.training.plan import TrainingPlan


def require_weights_used(method: Method, plan: TrainingPlan) -> None:
    """Check that a new run depends on the user-set weights of the versions that it names.

    Parameters
    ----------
    method
        The run's complete settings.
    plan
        Its plan. The inputs that it inherits were checked for the run that it continues.

    Raises
    ------
    InputError
        If the result would be the same, or almost, without those weights.
    """
    start = plan.record.start
    fixes_words = start is not None and start.kind not in (StartKind.JOINT, StartKind.MODALITIES)
    for graph_name, version in (plan.start_versions or plan.input_versions).items():
        if not version.user_weight_count:
            continue
        if fixes_words:
            raise _create_error(
                version,
                "`update` (--update) and `add_words` (--add-words) do not move the existing words",
                "First train from it without that option",
            )
        if not method.uses_edge_weights(graph_name, is_input=start is None):
            raise _create_error(
                version,
                f"the method {method.name}, with these settings, does not use the weights of "
                f"{graph_name!r}",
                "Use hmsge with a positive `edge_term` and, from a joint graph, "
                "`joint_iterations` (--joint-iterations) of 1",
            )


def _create_error(version: Version, reason: str, advice: str) -> InputError:
    return InputError(
        f"The run would ignore the user-set weights of {version.ref}: {reason}. {advice}, or "
        "remove them with `wordstrata edge drop`."
    )
