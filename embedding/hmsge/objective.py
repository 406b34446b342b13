"""The loss of HM-SGE and its closed-form gradient.

Cross-entropy is linear in its target, so the terms of Eq. 1 are one loss against one mixed target
P. For unit vectors with cosines C, and the stored edge weights A mixed likewise, word i's loss is

    -Σ_j P_ij log softmax(C_i / τ)_j  +  λ/τ · (t · logsumexp(C_i / t) - Σ_j A_ij C_ij)

with t = 0.1. P, the softmax and the logsumexp range over the other words of i's block. A ranges
over all words.
"""

from __future__ import annotations

__lazy_modules__ = ["wordstrata.embedding.hmsge.block_kernels"]  # Numba is slow to import.

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding

from wordstrata.core.arrays import Float32Array
from wordstrata.core.constants import EDGE_TEMPERATURE
from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.codec import register_class
from wordstrata.embedding.devices import allocate_like, compute_batch_size
from wordstrata.embedding.distributed import all_reduce_sum, get_rank_slice
from wordstrata.embedding.hmsge.block_kernels import add_block_weights, compute_block_terms
from wordstrata.embedding.parallel import should_use_kernels

_CPU_BATCH_FLOATS = 1 << 18
_MAX_KERNEL_BLOCK_SIZE = 512  # Above this, one block gives torch enough work for its threads.


@register_class
@dataclass(frozen=True, eq=False)
class SimilarityGraph:
    """A fully connected graph with weights `softmax(cosine / temperature)`: the paper's g_μ(S).

    Attributes
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    temperature
        The temperature of the softmax.
    communities
        The community id of each word. Without them, `mu` is ignored.
    mu
        The factor on the weights between communities, applied before each row is renormalised.
    """

    unit_vectors: Tensor
    temperature: float
    communities: Tensor | None = None
    mu: float = 1.0

    def add_block_weights(self, out: Tensor, block_indices: Tensor, row_sums: Tensor) -> None:
        """Add the graph's weights within each block to a buffer.

        Parameters
        ----------
        out
            Shape (block_count, block_size, block_size). Modified in place.
        block_indices
            The word indices of each block, shape (block_count, block_size).
        row_sums
            For each word, the sum to which its row of weights is scaled, shape (word_count,).
        """
        if _fits_kernels(self.unit_vectors, block_indices):
            communities = block_indices[0, :0] if self.communities is None else self.communities
            vectors, blocks, label_array, sums = _to_arrays(
                self.unit_vectors, block_indices, communities, row_sums
            )
            add_block_weights(
                vectors, blocks, self.temperature, label_array, self.mu, sums, out.numpy()
            )
            return
        block_vectors = embedding(block_indices, self.unit_vectors)
        weights = _compute_block_cosines(block_vectors, 1 / self.temperature).softmax(2)
        row_scales = row_sums[block_indices][:, :, None]
        if self.communities is not None:
            labels = self.communities[block_indices].to(weights.dtype)
            crosses_communities = (labels[:, :, None] - labels[:, None, :]).abs_().clamp_max_(1)
            weights.addcmul_(weights, crosses_communities, value=self.mu - 1)
            row_scales /= weights.sum(2, keepdim=True)
        out.addcmul_(weights, row_scales)


@register_class
class Objective:
    """The loss, summed over the words, for the blocks of the last call of `assign_blocks`.

    Parameters
    ----------
    target_terms
        The mixture P, as pairs of per-word mixing weights, shape (word_count,), and a graph. Each
        word's weights sum to 1 over the terms.
    temperature
        τ, the temperature of the learnt graph.
    adjacency
        A + Aᵀ.
    edge_term
        λ, the weight of the edge term.
    """

    def __init__(
        self,
        target_terms: Sequence[tuple[Tensor, SimilarityGraph]],
        temperature: float,
        adjacency: SymmetricAdjacency,
        edge_term: float,
    ) -> None:
        self._target_terms = list(target_terms)
        self._temperature = temperature
        self._attraction = adjacency.scale_weights(-edge_term / temperature)
        self._edge_term = edge_term
        self._batches: list[tuple[Tensor, Tensor]] = []
        self._buffers: dict[tuple[str, tuple[int, ...]], Tensor] = {}

    def assign_blocks(self, permutation: Tensor, block_count: int) -> None:
        """Partition the words into blocks, and compute P within this rank's blocks.

        Parameters
        ----------
        permutation
            A permutation of the word indices. Consecutive words form a block.
        block_count
            The number of blocks, whose sizes differ by at most 1.
        """
        self._batches = []
        small_size, large_count = divmod(len(permutation), block_count)
        split_index = large_count * (small_size + 1)
        large_blocks = permutation[:split_index].view(large_count, small_size + 1)
        small_blocks = permutation[split_index:].view(-1, small_size)
        for blocks in (large_blocks, small_blocks):
            rank_blocks, block_size = blocks[get_rank_slice(len(blocks))], blocks.shape[1]
            batch_size = compute_batch_size(block_size**2, permutation.device, _CPU_BATCH_FLOATS)
            if _fits_kernels(self._target_terms[0][1].unit_vectors, blocks):
                batch_size = max(1, len(blocks))
            targets = self._get_buffer("target", (len(rank_blocks), block_size, block_size)).zero_()
            for start in range(0, len(rank_blocks), batch_size):
                batch = slice(start, start + batch_size)
                block_indices, target = rank_blocks[batch], targets[batch]
                for mixing_weights, graph in self._target_terms:
                    graph.add_block_weights(target, block_indices, mixing_weights)
                self._batches.append((block_indices, target))

    def compute_gradient(self, unit_vectors: Tensor) -> Tensor:
        """Compute the gradient of the loss, projected onto the unit sphere.

        Parameters
        ----------
        unit_vectors
            Shape (word_count, dimensions).

        Returns
        -------
        Tensor
            The same shape. It is a buffer that the next call overwrites.
        """
        gradient = self._get_buffer("gradient", unit_vectors.shape)
        if self._edge_term:
            self._attraction.multiply_vectors(unit_vectors, out=gradient)
        else:
            gradient.zero_()
        for block_indices, target in self._batches:
            self._add_block_gradients(unit_vectors, block_indices, target, gradient)
        products = self._get_buffer("products", unit_vectors.shape)
        torch.mul(all_reduce_sum(gradient), unit_vectors, out=products)
        return gradient.addcmul_(products.sum(1, keepdim=True), unit_vectors, value=-1)

    def compute_loss(self, unit_vectors: Tensor) -> Tensor:
        """Return the loss at `unit_vectors`, summed over the words, as a scalar tensor."""
        products = self._get_buffer("products", unit_vectors.shape)
        loss = (
            self._attraction.multiply_vectors(unit_vectors, products).mul_(unit_vectors).sum() / 2
        )
        for block_indices, target in self._batches:
            loss += self._compute_block_loss(unit_vectors, block_indices, target)
        return all_reduce_sum(loss)

    def _add_block_gradients(
        self, unit_vectors: Tensor, block_indices: Tensor, target: Tensor, gradient: Tensor
    ) -> None:
        if _fits_kernels(unit_vectors, block_indices):
            self._run_kernel(unit_vectors, block_indices, target, gradient.numpy())
            return
        block_vectors = embedding(block_indices, unit_vectors)
        cosines = _compute_block_cosines(block_vectors)
        residuals = (cosines / self._temperature).softmax(2).sub_(target)
        if self._edge_term:
            residuals.add_(cosines.div_(EDGE_TEMPERATURE).softmax(2), alpha=self._edge_term)
        block_gradients = ((residuals + residuals.mT) @ block_vectors).flatten(0, 1)
        gradient.index_add_(
            0, block_indices.flatten(), block_gradients, alpha=1 / self._temperature
        )

    def _compute_block_loss(
        self, unit_vectors: Tensor, block_indices: Tensor, target: Tensor
    ) -> Tensor | float:
        if _fits_kernels(unit_vectors, block_indices):
            return self._run_kernel(unit_vectors, block_indices, target, None)
        cosines = _compute_block_cosines(embedding(block_indices, unit_vectors))
        edge_scale = self._edge_term * EDGE_TEMPERATURE / self._temperature
        loss = (cosines / self._temperature).logsumexp(2).sum()
        loss += edge_scale * (cosines / EDGE_TEMPERATURE).logsumexp(2).sum()
        return loss - (target * cosines.clamp_min_(-1)).sum() / self._temperature

    def _run_kernel(
        self,
        unit_vectors: Tensor,
        block_indices: Tensor,
        target: Tensor,
        gradient: Float32Array | None,
    ) -> float:
        vectors, blocks, targets = _to_arrays(unit_vectors, block_indices, target)
        return compute_block_terms(
            vectors, blocks, targets, self._temperature, self._edge_term, gradient
        )

    def _get_buffer(self, name: str, shape: tuple[int, ...]) -> Tensor:
        """Return a tensor that is reused across steps, because large allocations are slow."""
        if (name, shape) not in self._buffers:
            _, graph = self._target_terms[0]
            self._buffers[name, shape] = allocate_like(graph.unit_vectors, shape)
        return self._buffers[name, shape]


def _fits_kernels(unit_vectors: Tensor, block_indices: Tensor) -> bool:
    return should_use_kernels(unit_vectors) and block_indices.shape[1] <= _MAX_KERNEL_BLOCK_SIZE


def _to_arrays(*tensors: Tensor) -> list[NDArray[Any]]:
    return [tensor.contiguous().numpy() for tensor in tensors]


def _compute_block_cosines(block_vectors: Tensor, scale: float = 1) -> Tensor:
    """Return `scale` times the cosines within each block, with -inf on the diagonal."""
    cosines = torch.baddbmm(
        block_vectors.new_zeros(()), block_vectors, block_vectors.mT, beta=0, alpha=scale
    )
    cosines.diagonal(dim1=1, dim2=2).fill_(-torch.inf)
    return cosines
