"""Adam on the unit sphere."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import torch

from support.synthetic import make_clustered_features
from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.hmsge.objective import Objective, SimilarityGraph
from wordstrata.embedding.hmsge.optimiser import minimise_objective


def run_optimiser(objective, initial_vectors, **options):
    return minimise_objective(objective, initial_vectors, np.random.default_rng(0), **options)


def test_minimise_objective_with_one_or_two_threads_gives_identical_vectors(run_with_threads):
    initial_vectors, optimum = map(torch.from_numpy, make_clustered_features(2_000, 96).values())
    # This objective has no matrix product, whose rounding would depend on the BLAS library.
    objective = SimpleNamespace(
        assign_blocks=lambda *_: None,
        compute_gradient=lambda vectors: vectors - optimum,
        compute_loss=len,
    )
    fit_vectors = partial(
        run_optimiser,
        objective,
        initial_vectors,
        step_count=30,
        learning_rate=0.02,
        block_size=None,
    )
    assert torch.equal(run_with_threads(1, fit_vectors)[0], run_with_threads(2, fit_vectors)[0])


def test_minimise_objective_on_meta_device_never_reads_device_values():
    # A meta tensor has no values, so reading one, or combining it with a CPU tensor, raises.
    host_adjacency = SymmetricAdjacency.from_edges(torch.randint(300, (300, 4)), torch.rand(300, 4))
    names = "offsets", "columns", "weights"
    meta_tensors = {name: getattr(host_adjacency, name).to("meta") for name in names}
    adjacency = replace(host_adjacency, **meta_tensors)
    vectors, labels = torch.empty(300, 8, device="meta"), torch.empty(300, device="meta").long()
    target_terms = [(vectors[:, 0], SimilarityGraph(vectors, 0.7, labels, 0.9))]
    objective = Objective(target_terms, 0.7, adjacency, 0.02)
    fitted, loss = run_optimiser(objective, vectors, step_count=2, learning_rate=0.1, block_size=64)
    assert (fitted.shape, fitted.is_meta, loss.is_meta) == (vectors.shape, True, True)
