"""Run inference in IEEE float32, regardless of the calling program's precision settings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

lazy import torch


@contextmanager
def use_float32(device: str) -> Iterator[None]:
    """Disable TF32, bfloat16 and autocast on `device`, and restore torch's settings on exit.

    Each of them can move a vector by more than the tolerance within which vectors count as equal.

    Parameters
    ----------
    device
        The torch device type on which to disable autocast.
    """
    backends: Any = torch.backends
    operators = (
        # First, because its operators inherit from it by a default that cannot be restored.
        backends.cudnn,
        backends.cuda.matmul,
        backends.cudnn.conv,
        backends.cudnn.rnn,
        backends.mkldnn.matmul,
        backends.mkldnn.conv,
        backends.mkldnn.rnn,
    )
    with ExitStack() as stack:
        for operator in operators:
            if operator.fp32_precision != "ieee":
                stack.callback(_restore_precision, operator, operator.fp32_precision)
                operator.fp32_precision = "ieee"
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.enter_context(torch.autocast(device, enabled=False))
        yield


def _restore_precision(operator: Any, precision: str) -> None:
    # torch reports an inherited setting like an explicit one. "none" restores the inheritance.
    operator.fp32_precision = "none"
    if operator.fp32_precision != precision:
        operator.fp32_precision = precision
