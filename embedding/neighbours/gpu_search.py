"""Approximate top-k search on a GPU: 8-bit distances of all pairs, and a float32 rerank.

The kernel finds each query's nearest key in every bucket, and the best buckets give the
candidates. Of two true neighbours that share a bucket, one is lost. The keys are shuffled, so
that happens to about `k / (2 · bucket_count)` of them, whatever the order of the rows. A row
whose candidates are too close together for 8 bits to rank is searched exactly.
"""

from __future__ import annotations

__lazy_modules__ = ["wordstrata.embedding.neighbours.triton_kernel"]  # Triton may be missing.

import logging
import math
from functools import cache
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, pad

from wordstrata.embedding.devices import compute_batch_size
from wordstrata.embedding.neighbours.brute_force import (
    MAX_BATCH_FLOATS,
    find_nearest_others,
    measure_recall,
    sort_neighbours,
)
from wordstrata.embedding.neighbours.triton_kernel import (
    COLUMN_ALIGNMENT,
    PADDING_SCORE,
    ROW_ALIGNMENT,
    compute_bucket_maxima,
    load_driver,
)

MIN_RECALL = 0.995
"""A result with a lower measured recall is discarded."""

BUCKETS_PER_NEIGHBOUR = 200
"""The number of buckets is at least k times this, which loses 0.25% of the neighbours."""

_CANDIDATES_PER_NEIGHBOUR = 3
_EXTRA_CANDIDATE_COUNT = 10
_RESOLUTION_STDS = 3.0
_SAMPLE_EDGE_COUNT = 40_000
_MIN_SAMPLE_SIZE = 1_000
_MIN_COMPUTE_CAPABILITY = (8, 0)
_MAX_COMPONENT = 127
_MIN_STEP = 1e-6

_logger = logging.getLogger(__name__)


@cache
def supports_kernel(device: torch.device) -> bool:
    """Return whether Triton loads, and supports 8-bit products on the CUDA `device`."""
    is_installed = find_spec("triton") is not None
    if not is_installed or torch.cuda.get_device_capability(device) < _MIN_COMPUTE_CAPABILITY:
        return False
    try:
        load_driver()
    except Exception as error:  # Triton has no error class for a failed build.
        _logger.warning(
            "Triton failed to load, so the GPU's neighbour search is exact, and slower. It needs a "
            "C compiler, Python's headers and a writable cache directory: %s",
            error,
        )
        return False
    return True


def search_on_tensor_cores(
    vectors: Tensor, k: int, rows: slice
) -> tuple[Tensor, Tensor, float] | None:
    """Find the approximate nearest neighbours of some rows, and measure the recall.

    Parameters
    ----------
    vectors
        Unit vectors, shape (row_count, dimensions).
    k
        The number of neighbours, less than `row_count`.
    rows
        The rows whose neighbours are returned.

    Returns
    -------
    tuple or None
        The result of `search.find_all_neighbours` for `rows`. None if the recall, on a sample that
        does not depend on `rows`, is below `MIN_RECALL`.
    """
    rng, device = np.random.default_rng(0), vectors.device
    index = _BucketIndex(vectors, k, rng)
    sample_size = min(len(vectors), max(_MIN_SAMPLE_SIZE, _SAMPLE_EDGE_COUNT // k))
    sample = torch.from_numpy(np.sort(rng.choice(len(vectors), sample_size, replace=False)))
    sample = sample.to(device)
    recall = measure_recall(
        index.find_neighbours(sample)[0], find_nearest_others(vectors, sample, k)[0]
    )
    if recall < MIN_RECALL:
        return None
    return *index.find_neighbours(torch.arange(rows.start, rows.stop, device=device)), recall


class _BucketIndex:
    """The shuffled 8-bit rows of `vectors`, for a search of `k` neighbours.

    A key's score is `query · key − |key|² / 2`, which orders the keys by distance. Unlike that of
    the dot product, its error shrinks with the distance. The low bits hold the key's tile.
    """

    def __init__(self, vectors: Tensor, k: int, rng: np.random.Generator) -> None:
        self._vectors, self._k = vectors, k
        (row_count, dimensions), device = vectors.shape, vectors.device
        bucket_count = ROW_ALIGNMENT * math.ceil(BUCKETS_PER_NEIGHBOUR * k / ROW_ALIGNMENT)
        tile_count = math.ceil(row_count / bucket_count)
        self._tile_factor = 1 << (tile_count - 1).bit_length()
        padding = (0, tile_count * bucket_count - row_count)

        row_indices = torch.from_numpy(rng.permutation(row_count)).to(device)
        self._positions = row_indices.argsort()
        self._row_indices = row_indices
        scaled = vectors[row_indices].sub_(vectors.mean(0))
        # A score is at least −1.5 |key|², and rounding at most doubles a norm.
        max_norm = math.sqrt(2**30 / self._tile_factor) / 2
        self._step = max(
            float(torch.linalg.vector_norm(scaled, math.inf)) / _MAX_COMPONENT,
            float(scaled.norm(dim=1).max()) / max_norm,
            _MIN_STEP,
        )
        scaled.div_(self._step).round_()
        keys = pad(scaled.to(torch.int8), (0, -dimensions % COLUMN_ALIGNMENT, *padding))
        self._keys = keys.view(tile_count, bucket_count, -1)
        half_norms = scaled.square_().sum(1).int() // 2
        tiles = torch.arange(row_count, dtype=torch.int32, device=device) // bucket_count
        key_terms = pad(tiles - half_norms * self._tile_factor, padding, value=PADDING_SCORE)
        self._key_terms = key_terms.view(tile_count, bucket_count)

    def find_neighbours(self, query_indices: Tensor) -> tuple[Tensor, Tensor]:
        """Return the sorted cosines and indices for the distinct, ascending `query_indices`."""
        vectors, k, bucket_count = self._vectors, self._k, self._keys.shape[1]
        candidate_count = min(_CANDIDATES_PER_NEIGHBOUR * k + _EXTRA_CANDIDATE_COUNT, len(vectors))
        floats_per_query = max(bucket_count, candidate_count * vectors.shape[1] // 2)
        batch_size = compute_batch_size(floats_per_query, vectors.device, MAX_BATCH_FLOATS)
        batch_size = math.ceil(batch_size / ROW_ALIGNMENT) * ROW_ALIGNMENT
        batches = [
            self._search_batch(batch, candidate_count) for batch in query_indices.split(batch_size)
        ]
        cosines, indices, is_unresolved = map(torch.cat, zip(*batches, strict=True))
        cosines, indices = sort_neighbours(cosines, indices)
        if len(unresolved := is_unresolved.nonzero()[:, 0]):
            exact_result = find_nearest_others(vectors, query_indices[unresolved], k)
            cosines[unresolved], indices[unresolved] = exact_result
        return cosines, indices

    def _search_batch(
        self, query_indices: Tensor, candidate_count: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return each query's cosines and indices, and whether it needs an exact search."""
        queries = self._keys.flatten(0, 1)[self._positions[query_indices]]
        queries = pad(queries, (0, 0, 0, -len(queries) % ROW_ALIGNMENT))
        maxima = compute_bucket_maxima(queries, self._keys, self._key_terms, self._tile_factor)
        scores, buckets = maxima[: len(query_indices)].topk(candidate_count)
        tiles = (scores & (self._tile_factor - 1)).long()
        candidates = self._row_indices[tiles * self._keys.shape[1] + buckets]
        candidate_vectors = embedding(candidates, self._vectors)
        cosines = candidate_vectors.mul_(self._vectors[query_indices, None]).sum(2)
        # Up to a constant for each query, a score estimates a cosine.
        estimates = (scores.long() - scores[:, -1:]).div(self._tile_factor, rounding_mode="floor")
        error_stds, offsets = torch.std_mean(cosines - estimates * self._step**2, 1)
        cosines.masked_fill_(candidates == query_indices[:, None], -math.inf)
        cosines, ranks = cosines.sort(dim=1, descending=True, stable=True)
        # The best key that is no candidate scores at most as the last, whose estimate is `offsets`.
        margins = cosines[:, self._k - 1] - offsets
        is_unresolved = margins <= _RESOLUTION_STDS * error_stds + self._step**2
        return cosines[:, : self._k], candidates.gather(1, ranks[:, : self._k]), is_unresolved
