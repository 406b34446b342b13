"""Multiply vectors by the symmetrised adjacency matrix of a k-nearest-neighbour graph."""

from __future__ import annotations

__lazy_modules__ = ["wordstrata.embedding.sparse_kernels"]  # Numba is slow to import.

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag

from wordstrata.embedding.codec import register_class
from wordstrata.embedding.devices import allocate_like, compute_batch_size
from wordstrata.embedding.distributed import get_rank_slice
from wordstrata.embedding.parallel import run_kernel, should_use_kernels
from wordstrata.embedding.sparse_kernels import (
    build_symmetric_matrix,
    fill_edge_cosines,
    multiply_rows,
)

_CPU_BATCH_FLOATS = 1 << 19


@register_class
@dataclass(frozen=True, eq=False)
class SymmetricAdjacency:
    """The sparse matrix A + Aᵀ, where row i of A holds the weights of word i's outgoing edges.

    Attributes
    ----------
    offsets, columns, weights
        The matrix in CSR format. A row may repeat a column.
    host_offsets
        `offsets` on the CPU, so that slicing does not synchronise with a GPU.
    row_order
        The order in which the CPU kernel computes the rows, or None if torch does.
    """

    offsets: Tensor
    columns: Tensor
    weights: Tensor
    host_offsets: Tensor
    row_order: Tensor | None = None

    @classmethod
    def from_edges(cls, targets: Tensor, weights: Tensor, incoming_factor: float = 1) -> Self:
        """Construct `A + incoming_factor · Aᵀ` from tensors of shape (word_count, k)."""
        if should_use_kernels(weights):
            arrays = build_symmetric_matrix(targets.numpy(), weights.numpy(), incoming_factor)
            offsets, columns, values, row_order = map(torch.from_numpy, arrays)
            return cls(offsets, columns, values, offsets, row_order)
        row_indices = torch.arange(len(targets) + 1, device=targets.device)
        sources = row_indices[:-1, None].expand_as(targets)
        rows, order = torch.stack([sources, targets]).flatten().sort(stable=True)
        offsets = torch.searchsorted(rows, row_indices)
        columns = torch.stack([targets, sources]).flatten()[order]
        values = torch.stack([weights, incoming_factor * weights]).flatten()[order]
        return cls(offsets, columns, values, offsets.cpu())

    def multiply_vectors(self, vectors: Tensor, out: Tensor | None = None) -> Tensor:
        """Compute the product of the matrix and `vectors`.

        Parameters
        ----------
        vectors
            Shape (word_count, dimensions), with the dtype of `weights`.
        out
            The contiguous tensor to write to. By default, a new one.

        Returns
        -------
        Tensor
            The product. In a broadcast call, the rows of the other ranks are zero.
        """
        out = allocate_like(vectors) if out is None else out
        rows = get_rank_slice(len(vectors))
        if rows.stop - rows.start < len(vectors):
            out.zero_()
        if self.row_order is not None:
            tensors = self.offsets, self.columns, self.weights, self.row_order
            arrays = (tensor.numpy() for tensor in (*tensors, vectors.contiguous(), out))
            run_kernel(multiply_rows, rows, *arrays)
            return out
        entries = slice(int(self.host_offsets[rows.start]), int(self.host_offsets[rows.stop]))
        out[rows] = embedding_bag(
            self.columns[entries],
            vectors,
            self.offsets[rows] - entries.start,
            mode="sum",
            per_sample_weights=self.weights[entries],
        )
        return out

    def scale_weights(self, factor: Tensor | float) -> Self:
        """Return a copy with `weights` times `factor`: a number, or one for each entry."""
        return replace(self, weights=self.weights * factor)

    def diffuse_vectors(self, vectors: Tensor, hop_count: int) -> Tensor:
        """Compute the expected vector at the end of a random walk from each word.

        Parameters
        ----------
        vectors
            Shape (word_count, dimensions). Not modified.
        hop_count
            The length of the walk, at least 1. Each hop selects an edge in proportion to its
            weight.

        Returns
        -------
        Tensor
            The same shape. The row of a word without edges is zero.
        """
        degrees = self.multiply_vectors(torch.ones_like(vectors[:, :1])).clamp_min_(1e-12)
        transitions = self.scale_weights((1 / degrees[:, 0]).repeat_interleave(self.offsets.diff()))
        vectors, spare = transitions.multiply_vectors(vectors), None
        for _ in range(hop_count - 1):
            vectors, spare = transitions.multiply_vectors(vectors, spare), vectors
        return vectors


def compute_edge_cosines(vectors: Tensor, targets: Tensor, communities: Tensor) -> Tensor:
    """Compute the cosine of each edge of a k-nearest-neighbour graph.

    Parameters
    ----------
    vectors
        Unit vectors, shape (word_count, dimensions).
    targets
        The row indices of each word's neighbours, shape (word_count, k).
    communities
        The community id of each word. A community's words share targets, so the CPU kernel
        computes them consecutively. The result does not depend on this.

    Returns
    -------
    Tensor
        Shape (word_count, k).
    """
    cosines = vectors.new_empty(targets.shape)
    if should_use_kernels(vectors):
        arrays = (tensor.contiguous().numpy() for tensor in (vectors, targets, cosines))
        row_order = np.argsort(communities.numpy())
        run_kernel(fill_edge_cosines, slice(0, len(vectors)), row_order, *arrays)
        return cosines
    floats_per_word = targets.shape[1] * vectors.shape[1]
    batch_size = compute_batch_size(floats_per_word, vectors.device, _CPU_BATCH_FLOATS)
    batches = (tensor.split(batch_size) for tensor in (vectors, targets, cosines))
    for source_vectors, batch_targets, batch_cosines in zip(*batches, strict=True):
        products = embedding(batch_targets, vectors).mul_(source_vectors[:, None])
        torch.sum(products, 2, out=batch_cosines)
    return cosines
