"""Distribute computation over torchrun's ranks with torch.distributed.

Rank 0 runs the program. When it calls a `broadcast_call` function, it sends the call to the worker
ranks, which keep no state between calls. The ranks therefore never need to compute identical
control flow.
"""

from __future__ import annotations

__lazy_modules__ = ["torch", "wordstrata.embedding.transport"]

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import torch
from torch import Tensor, distributed

from wordstrata.core.errors import InputError, WordstrataError
from wordstrata.embedding.codec import get_qualified_name
from wordstrata.embedding.devices import resolve_device
from wordstrata.embedding.namespaces import Array, get_namespace
from wordstrata.embedding.transport import (
    connect_ranks,
    gather_messages,
    receive_message,
    send_message,
)


@dataclass
class _RankState:
    has_waiting_workers: bool = False
    """Whether this is rank 0, and the worker ranks are waiting for its next message."""
    is_in_collective: bool = False
    """Whether all ranks are running a `broadcast_call` function."""


_state = _RankState()
_broadcast_functions: dict[str, Callable[..., Any]] = {}


def broadcast_call[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that all ranks run it when rank 0 calls it in `run_distributed`.

    Parameters
    ----------
    function
        It selects its rank's part of the work with `get_rank_slice`, and sums the parts with
        `all_reduce_sum`. Its arguments must be encodable by `codec`, and every rank must have
        imported its module.

    Returns
    -------
    Callable
        The wrapper. Outside `run_distributed`, it calls `function` in this process only.
    """
    function_name = get_qualified_name(function)
    _broadcast_functions[function_name] = function

    @wraps(function)
    def call_on_all_ranks(*arguments: P.args, **keywords: P.kwargs) -> T:
        if not _state.has_waiting_workers:
            return function(*arguments, **keywords)
        send_message(("call", (function_name, arguments, keywords)))
        # The flag stays false after an error: the ranks are desynchronised, so nothing may be sent.
        _state.has_waiting_workers = False
        with _enter_collective():
            result = function(*arguments, **keywords)
        _state.has_waiting_workers = True
        return result

    return call_on_all_ranks


def get_rank_slice(item_count: int) -> slice:
    """Return this rank's part of `item_count` items: all of them, outside a broadcast call."""
    if not _state.is_in_collective:
        return slice(0, item_count)
    rank, world_size = distributed.get_rank(), distributed.get_world_size()
    return slice(item_count * rank // world_size, item_count * (rank + 1) // world_size)


def all_reduce_sum(tensor: Tensor) -> Tensor:
    """Sum `tensor` over the ranks in place, if they are in a broadcast call, and return it."""
    if _state.is_in_collective:
        distributed.all_reduce(tensor)
    return tensor


def gather_rank_rows(rank_rows: Array, row_count: int) -> Array:
    """Concatenate every rank's `rank_rows`, which are the rows `get_rank_slice(row_count)`."""
    if not _state.is_in_collective:
        return rank_rows
    shape, xp = (row_count, *rank_rows.shape[1:]), get_namespace(rank_rows)
    rows = xp.zeros(shape, dtype=rank_rows.dtype, device=rank_rows.device)
    rows[get_rank_slice(row_count)] = rank_rows
    all_reduce_sum(torch.as_tensor(rows))
    return rows


def run_distributed[T](function: Callable[[], T], call_label: str, device: str) -> T:
    """Run a function on rank 0, while the other ranks execute its broadcast calls.

    Parameters
    ----------
    function
        The function that rank 0 runs. Its result must be encodable by `codec`.
    call_label
        Identifies the call, and must be equal on all ranks.
    device
        "auto", "cpu" or "cuda".

    Returns
    -------
    T
        The result of `function`, on every rank.

    Raises
    ------
    InputError
        If the ranks differ in `call_label` or device type, or a rank has no GPU of its own.
    WordstrataError
        On a worker rank, if `function` failed on rank 0.
    """
    if _state.has_waiting_workers:
        return function()
    torch_device = resolve_device(device)
    if torch_device.type == "cuda":
        _select_local_gpu()
    if not distributed.is_initialized():
        connect_ranks(torch_device)
    call_labels = gather_messages(f"{call_label} on {torch_device.type}")
    if len(set(call_labels)) > 1:
        raise InputError(
            f"Under torchrun all ranks must make the same call, but they made {call_labels}."
        )
    result: T = _run_worker() if distributed.get_rank() else _run_coordinator(function)
    return result


def _select_local_gpu() -> None:
    local_rank, gpu_count = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
    if local_rank >= gpu_count:
        raise InputError(
            f"Each rank needs its own GPU, but LOCAL_RANK is {local_rank} and the GPU count is "
            f"{gpu_count}. Use torchrun --nproc-per-node gpu."
        )
    torch.cuda.set_device(local_rank)


@contextmanager
def _enter_collective() -> Iterator[None]:
    _state.is_in_collective = True
    try:
        yield
    finally:
        _state.is_in_collective = False


def _run_coordinator(function: Callable[[], Any]) -> Any:
    """Run `function`, and send its result or its error to the workers."""
    _state.has_waiting_workers = True
    try:
        result = function()
        if _state.has_waiting_workers:
            send_message(("result", result))
        return result
    except BaseException as error:
        if _state.has_waiting_workers:
            is_expected = isinstance(error, WordstrataError)
            send_message(("error", error if is_expected else WordstrataError("Rank 0 failed.")))
        raise
    finally:
        _state.has_waiting_workers = False


def _run_worker() -> Any:
    """Execute the calls of rank 0 until it sends a result or an error."""
    while True:
        message_kind, payload = receive_message()
        if message_kind == "result":
            return payload
        if message_kind == "error":
            raise payload
        function_name, arguments, keywords = payload
        with _enter_collective():
            _broadcast_functions[function_name](*arguments, **keywords)
