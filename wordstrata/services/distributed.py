"""Run a workspace method under torchrun, where every rank calls it and rank 0 executes it."""

import inspect
import os
from collections.abc import Callable
from functools import partial, wraps

lazy from wordstrata.embedding.distributed import run_distributed
lazy from wordstrata.services.rank_types import register_result_types


def get_rank() -> int | None:
    """Return this process's rank, or None unless torchrun started several processes."""
    if "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1:
        return int(os.environ["RANK"])
    return None


def run_on_all_ranks[**P, T](method: Callable[P, T]) -> Callable[P, T]:
    """Decorate a method so that under torchrun only rank 0 runs it, with the others as workers.

    Parameters
    ----------
    method
        Its arguments `name` (or `run`) and `device` must be equal on all ranks.

    Returns
    -------
    Callable
        The wrapper, which returns rank 0's result, or raises its error, on every rank.
    """

    @wraps(method)
    def call_method(*arguments: P.args, **keywords: P.kwargs) -> T:
        if get_rank() is None:
            return method(*arguments, **keywords)
        register_result_types()
        bound_arguments = inspect.signature(method).bind(*arguments, **keywords).arguments
        run_name = bound_arguments.get("name", bound_arguments.get("run"))
        return run_distributed(
            partial(method, *arguments, **keywords),
            f"{method.__name__} {run_name}",
            bound_arguments.get("device", "auto"),
        )

    return call_method
