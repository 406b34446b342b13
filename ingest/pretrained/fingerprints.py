"""Compute model fingerprints. Vectors with equal fingerprints are in the same space.

Fingerprints are stored with versions, so changing what they cover makes `--add` reject the
versions of earlier releases. They exclude whatever a library upgrade may change, such as the
names and order of the tensors.
"""

import hashlib
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

_HASH_THREAD_COUNT = 4  # hashlib releases the GIL.


def compute_fingerprint(tensors: Iterable[Any], settings: object) -> str:
    """Hash a model's weights and settings.

    Parameters
    ----------
    tensors
        The weights, as torch tensors or NumPy arrays, in any order.
    settings
        Any JSON-serialisable value.

    Returns
    -------
    str
        A hexadecimal SHA-256.
    """
    with ThreadPoolExecutor(_HASH_THREAD_COUNT) as executor:
        tensor_hashes = sorted(executor.map(_hash_tensor, tensors))
    content = json.dumps([tensor_hashes, settings], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def _hash_tensor(tensor: Any) -> str:
    values = tensor if isinstance(tensor, np.ndarray) else tensor.numpy(force=True)
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()
