"""Similarity network fusion: diffuse each modality's affinities along the others' neighbours."""

from __future__ import annotations

__lazy_modules__ = ["numpy", "torch", "torch.nn.functional", "wordstrata.embedding.linalg"]

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, override

import numpy as np
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from wordstrata.core.errors import InputError
from wordstrata.embedding.base import Dimensions, OptionHelp
from wordstrata.embedding.baselines.base import Baseline, BaselineLearner
from wordstrata.embedding.linalg import compute_top_eigenpairs, normalize_rows
from wordstrata.embedding.validation import Range

MAX_WORD_COUNT = 10_000  # SNF needs several dense matrices, of 400 MB each at this size.
_KERNEL_WIDTH = 0.5  # As a fraction of the local distances.


@dataclass(frozen=True, kw_only=True)
class SNF(Baseline):
    """Similarity network fusion (Wang and others).

    Attributes
    ----------
    dimensions
        The maximum rank of the factorisation of the fused network.
    k
        The number of neighbours through which similarity diffuses.
    iterations
        The number of diffusion iterations.
    """

    name = "snf"
    summary = "Similarity network fusion (Wang and others)."
    min_modality_count = 2

    dimensions: Annotated[Dimensions, OptionHelp("Rank of the factorised network.")] = 512
    k: Annotated[int, Range(2, 200)] = 20
    iterations: Annotated[int, Range(1, 1_000), OptionHelp("Diffusion iterations.")] = 20

    @override
    def validate_inputs(self, word_count: int, modalities: Collection[str]) -> None:
        super().validate_inputs(word_count, modalities)
        if word_count > MAX_WORD_COUNT:
            raise InputError(
                f"SNF supports at most {MAX_WORD_COUNT:,} words, but the run has {word_count:,}. "
                "Use hmsge, or select fewer words with `words` (--words)."
            )


class SNFLearner(BaselineLearner[SNF]):
    """The learner of `SNF`, which factorises the fused network into the joint vectors.

    With one dimension for each word, their cosines are proportional to the network's entries.
    """

    def _fuse_modalities(self, features: list[Tensor], rng: np.random.Generator) -> Tensor:
        settings = self._settings
        k = min(settings.k, max(2, len(self._task.words) // 4))
        network = _compute_fused_network(features, k, settings.iterations).fill_diagonal_(0)
        eigenvalues, eigenvectors = compute_top_eigenpairs(network, settings.dimensions + 1)
        return eigenvectors[:, :-1] * (eigenvalues[:-1] - eigenvalues[-1]).clamp_min(1e-12).sqrt()

    def _normalize_vectors(self, vectors: Tensor) -> Tensor:
        # Centring would change the order of the similarities.
        return normalize_rows(vectors)


def _compute_fused_network(features: list[Tensor], k: int, iteration_count: int) -> Tensor:
    networks = [_compute_affinities(unit_vectors, k) for unit_vectors in features]
    neighbourhoods = [network.topk(k) for network in networks]
    for _ in range(iteration_count):
        network_sum = sum(networks[1:], networks[0])
        for index, (affinities, targets) in enumerate(neighbourhoods):
            weights = normalize(affinities, p=1)
            diffused = (network_sum - networks[index]).div_(len(networks) - 1)
            # S P Sᵀ for the sparse S, as two left multiplications that each transpose the result.
            for _ in range(2):
                diffused = embedding_bag(targets, diffused, mode="sum", per_sample_weights=weights)
                diffused = diffused.T.contiguous()
            diffused.diagonal().add_(1)
            networks[index] = diffused
    return _normalize_network(sum(networks[1:], networks[0]))


def _compute_affinities(unit_vectors: Tensor, k: int) -> Tensor:
    """Return a normal density of the cosine distance, with a width that adapts to each pair."""
    distances = (1 - unit_vectors @ unit_vectors.T).clamp_min_(0).fill_diagonal_(0)
    mean_distances = distances.topk(k + 1, largest=False).values.sum(1) / k
    widths = mean_distances[:, None] + mean_distances + distances
    widths.mul_(_KERNEL_WIDTH / 3).clamp_min_(1e-6)
    return _normalize_network(distances.div_(widths).square_().div_(-2).exp_().div_(widths))


def _normalize_network(network: Tensor) -> Tensor:
    """Scale each row to sum to 1, and then symmetrise the matrix."""
    network = normalize(network, p=1)
    return (network + network.T).div_(2)
