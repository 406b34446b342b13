"""Connect torchrun's ranks, and broadcast encoded messages between them."""

import json
import os
import socket
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from wordstrata.embedding.codec import decode_message, encode_message

_COLLECTIVE_TIMEOUT = timedelta(days=7)  # The other ranks block while rank 0 stores a step.
_LOOPBACK_ADDRESS = "127.0.0.1"
_DTYPE_BY_NAME = {
    str(dtype): dtype for dtype in vars(torch).values() if isinstance(dtype, torch.dtype)
}


def connect_ranks(device: torch.device) -> None:
    """Create the process group for `device`. On a single machine, it listens only on loopback."""
    rank, world_size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    store = None
    if os.environ.get("LOCAL_WORLD_SIZE") == str(world_size):
        for _, interface in socket.if_nameindex():
            if interface in ("lo", "lo0"):
                os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
                os.environ.setdefault("NCCL_SOCKET_IFNAME", interface)
        if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True":
            store = _create_loopback_store(rank, world_size)
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(
        backend, timeout=_COLLECTIVE_TIMEOUT, store=store, rank=rank, world_size=world_size
    )


def _create_loopback_store(rank: int, world_size: int) -> Any:
    port = int(os.environ["MASTER_PORT"])
    # TCPStore binds every interface, whatever its host name, unless it is given a socket.
    descriptor = socket.create_server((_LOOPBACK_ADDRESS, port)).detach() if rank == 0 else None
    return distributed.TCPStore(  # type: ignore[attr-defined]
        _LOOPBACK_ADDRESS,
        port,
        world_size,
        rank == 0,
        _COLLECTIVE_TIMEOUT,
        master_listen_fd=descriptor,
    )


def send_message(message: Any) -> None:
    """Broadcast `message` to the other ranks. If it cannot be encoded, nothing is sent."""
    document, tensors = encode_message(message)
    layouts = [[str(tensor.dtype), tensor.shape, tensor.is_cuda] for tensor in tensors]
    _send_bytes(json.dumps(layouts).encode())
    _send_bytes(document)
    for tensor in tensors:
        _broadcast_tensor(tensor.detach().cpu().contiguous(), distributed.get_rank())


def receive_message(source_rank: int = 0) -> Any:
    """Receive what `source_rank` sends. CUDA tensors arrive on this rank's current GPU."""
    layouts, document = json.loads(_receive_bytes(source_rank)), _receive_bytes(source_rank)
    tensors = []
    for dtype_name, shape, is_cuda in layouts:
        tensor = torch.empty(shape, dtype=_DTYPE_BY_NAME[dtype_name])
        _broadcast_tensor(tensor, source_rank)
        tensors.append(tensor.cuda() if is_cuda else tensor)
    return decode_message(document, tensors)


def gather_messages(message: Any) -> list[Any]:
    """Return every rank's `message`, in rank order."""
    messages = []
    for rank in range(distributed.get_world_size()):
        if rank == distributed.get_rank():
            send_message(message)
            messages.append(message)
        else:
            messages.append(receive_message(rank))
    return messages


def _send_bytes(data: bytes) -> None:
    rank = distributed.get_rank()
    _broadcast_tensor(torch.tensor([len(data)]), rank)
    _broadcast_tensor(torch.frombuffer(bytearray(data), dtype=torch.uint8), rank)


def _receive_bytes(source_rank: int) -> bytes:
    size = int(_broadcast_tensor(torch.tensor([0]), source_rank))
    return _broadcast_tensor(torch.empty(size, dtype=torch.uint8), source_rank).numpy().tobytes()


def _broadcast_tensor(tensor: Tensor, source_rank: int) -> Tensor:
    distributed.broadcast(tensor, source_rank)
    return tensor
