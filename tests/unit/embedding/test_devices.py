"""The selection of the torch device, and transfers to it."""

import weakref

import numpy as np
import pytest
import torch

from support.in_memory import build_inputs, fit_graphs
from support.synthetic import make_clustered_features
from wordstrata import InputError
from wordstrata.embedding import devices
from wordstrata.embedding.devices import TensorCache, resolve_device


@pytest.fixture(autouse=True)
def disable_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def test_resolve_device_with_auto_and_no_gpu_returns_cpu():
    assert resolve_device("auto") == torch.device("cpu")


def test_resolve_device_with_unknown_name_raises_input_error():
    with pytest.raises(InputError, match=r"`device` \(--device\) must be .* not 'tpu'"):
        resolve_device("tpu")


def test_fit_with_cuda_and_no_gpu_raises_input_error():
    inputs = build_inputs(make_clustered_features(24, 8))
    with pytest.raises(InputError, match="no CUDA GPU"):
        fit_graphs(inputs, device="cuda")


def test_tensor_cache_matches_arrays_by_identity_and_retains_none(monkeypatch):
    # A meta tensor stands in for one on a GPU.
    cache, array = TensorCache(torch.device("meta")), np.ones((3, 2), np.float32)
    tensor = cache.upload_array(array)
    assert cache.upload_array(array) is tensor
    assert cache.upload_array(array.copy()) is not tensor
    monkeypatch.setattr(devices, "download_array", lambda tensor: np.ones(tensor.shape))
    result = tensor + 1
    assert cache.upload_array(cache.download_array(result)) is result

    tensor_reference = weakref.ref(tensor)
    del array, tensor
    cache.upload_array(np.zeros(1))
    assert tensor_reference() is None
