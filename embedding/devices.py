"""Select the torch device, and size and transfer batches for it."""

from __future__ import annotations

__lazy_modules__ = ["torch"]

import ctypes
import os
import sys
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wordstrata.core.arrays import allocate_aligned
from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_choice

_GPU_FLOAT_LIMIT = 1 << 28
_STAGING_BYTES = 1 << 26


def validate_device_name(name: str) -> None:
    """Raise InputError unless `name` is "auto", "cpu" or "cuda"."""
    validate_choice("`device` (--device)", name, ("auto", "cpu", "cuda"))


def resolve_device_type(name: str) -> str:
    """Convert a device name to "cpu" or "cuda". Without a GPU driver, torch is not imported.

    Parameters
    ----------
    name
        "cpu", "cuda", or "auto" for CUDA if it is available.

    Returns
    -------
    str
        The type of the torch device.

    Raises
    ------
    InputError
        If `name` is unknown, or is "cuda" and there is no GPU.
    """
    validate_device_name(name)
    if (
        name != "cpu"
        and ("torch" in sys.modules or _has_gpu_driver())
        and torch.cuda.is_available()
    ):
        return "cuda"
    if name == "cuda":
        raise InputError(
            "`device` (--device) is 'cuda', but torch detects no CUDA GPU. Use 'cpu' or 'auto'."
        )
    return "cpu"


def resolve_device(name: str) -> torch.device:
    """Return the torch device of `resolve_device_type(name)`: the CPU or the current GPU."""
    return torch.device(resolve_device_type(name))


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        # Torch's ROCm build presents an AMD GPU as "cuda", on Linux and in WSL.
        return any(Path(path).exists() for path in ("/dev/kfd", "/dev/dxg"))
    return True


def compute_batch_size(
    floats_per_item: int, device: torch.device | str, cpu_float_limit: int
) -> int:
    """Compute a batch size that fits the CPU's cache, or that needs few GPU kernel launches.

    Parameters
    ----------
    floats_per_item
        The size of one item.
    device
        The device that processes the batch.
    cpu_float_limit
        The maximum number of floats in a batch on the CPU.

    Returns
    -------
    int
        The number of items in a batch, at least 1.
    """
    float_limit = cpu_float_limit if str(device) == "cpu" else _GPU_FLOAT_LIMIT
    return max(1, float_limit // floats_per_item)


def copy_to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    """Return `array` as a tensor on `device`: an asynchronous copy on a GPU, a view on the CPU."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def allocate_like(tensor: Tensor, shape: tuple[int, ...] | None = None) -> Tensor:
    """Return an uninitialised, contiguous tensor like `tensor`, by default also in its `shape`."""
    shape = tensor.shape if shape is None else shape
    if not tensor.is_cpu:
        return tensor.new_empty(shape)
    # Unlike torch, NumPy requests huge pages, which make page faults and random access cheaper.
    return torch.from_numpy(allocate_aligned(shape, tensor.numpy().dtype))


def upload_array(array: NDArray[Any], device: torch.device) -> Tensor:
    """Return `array` as a tensor on `device`: a copy on a GPU, a view on the CPU."""
    tensor = torch.from_numpy(array)
    if device.type == "cpu":
        return tensor
    return _copy_through_pinned_memory(
        tensor, torch.empty(tensor.shape, dtype=tensor.dtype, device=device)
    )


def download_array(values: NDArray[Any] | Tensor) -> NDArray[Any]:
    """Return `values` as a NumPy array, which is a copy only if they are on a GPU."""
    if isinstance(values, np.ndarray) or values.is_cpu:
        return np.asarray(values)
    array = np.empty(values.shape, torch.empty(0, dtype=values.dtype).numpy().dtype)
    _copy_through_pinned_memory(values, torch.from_numpy(array))
    return array


def _copy_through_pinned_memory(source: Tensor, destination: Tensor) -> Tensor:
    """Copy in chunks. A direct copy of pageable memory would use only one CPU thread."""
    if source.nbytes <= _STAGING_BYTES // 8:
        return destination.copy_(source)
    chunk_rows = max(1, _STAGING_BYTES // source[0].nbytes)
    staging = torch.empty(source[:chunk_rows].shape, dtype=source.dtype, pin_memory=True)
    for chunk, out in zip(source.split(chunk_rows), destination.split(chunk_rows), strict=True):
        out.copy_(staging[: len(chunk)].copy_(chunk))
    return destination


class TensorCache:
    """Keeps the GPU copy of each NumPy array for as long as the array exists.

    Arrays are matched by identity, so one that was read back from the store is uploaded. Neither
    an array nor its tensor may be modified.

    Parameters
    ----------
    device
        The device of the tensors.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._entries: dict[int, tuple[weakref.ref[NDArray[Any]], Tensor]] = {}

    def upload_array(self, array: NDArray[Any]) -> Tensor:
        """Return `array` as a tensor on the device, without a transfer if it is cached."""
        self._evict_entries()
        if id(array) in self._entries:
            return self._entries[id(array)][1]
        return self._add_entry(array, upload_array(array, self._device))

    def download_array(self, tensor: Tensor) -> NDArray[Any]:
        """Return `tensor` as a NumPy array, for which `upload_array` then returns `tensor`."""
        self._evict_entries()
        array = download_array(tensor)
        self._add_entry(array, tensor)
        return array

    def _add_entry(self, array: NDArray[Any], tensor: Tensor) -> Tensor:
        if not tensor.is_cpu:  # A view is free, and would keep its array alive.
            self._entries[id(array)] = weakref.ref(array), tensor
        return tensor

    def _evict_entries(self) -> None:
        self._entries = {
            key: entry for key, entry in self._entries.items() if entry[0]() is not None
        }
