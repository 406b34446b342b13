"""The closed-form gradient, against float64 autograd on a direct transcription of the loss."""

import pytest
import torch

from support.in_memory import build_inputs, generate_words
from support.synthetic import make_clustered_features
from wordstrata import HMSGE, GraphSettings
from wordstrata.core.progress import ignore_progress
from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.hmsge.objective import Objective, SimilarityGraph
from wordstrata.embedding.loop import run_step
from wordstrata.embedding.registry import create_fusion_learner

WORD_COUNT = 23


def normalize_rows(vectors):
    return vectors / vectors.norm(dim=1, keepdim=True)


def compute_cosines(vectors):
    return normalize_rows(vectors) @ normalize_rows(vectors).T


def sample_unit_vectors(dimensions):
    return normalize_rows(torch.randn(WORD_COUNT, dimensions, dtype=torch.float64))


def compute_similarities(vectors, temperature, labels=None, mu=1.0):
    """Return the paper's g_μ(S(vectors)), with each word's weights summing to 1."""
    weights = torch.exp((compute_cosines(vectors) - 1) / temperature)
    weights = weights * (1 - torch.eye(len(vectors)))
    if labels is not None:
        weights = torch.where(labels[:, None] == labels, weights, mu * weights)
    return weights / weights.sum(1, keepdim=True)


def compute_cross_entropy(predicted, target):
    return -(target * (predicted + torch.eye(len(predicted))).log()).sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("block_count", [1, 3])
@pytest.mark.parametrize("edge_term", [0.0, 0.07])
def test_objective_with_mixed_target_matches_autograd(seed, block_count, edge_term):
    torch.manual_seed(seed)
    input_vectors, previous_vectors, other_vectors, vectors = map(sample_unit_vectors, (9, 5, 7, 5))
    vectors.requires_grad_()
    labels, other_labels = torch.randint(3, (WORD_COUNT,)), torch.randint(4, (WORD_COUNT,))
    permutation = torch.randperm(WORD_COUNT)
    targets, weights = torch.randint(WORD_COUNT, (WORD_COUNT, 4)), sample_unit_vectors(4).softmax(1)
    alpha, beta, tau = 0.3, 0.2, 0.7

    loss = 0
    for block in permutation.tensor_split(block_count):
        predicted = compute_similarities(vectors[block], tau)
        previous_target = compute_similarities(previous_vectors[block], tau, labels[block], 0.8)
        input_target = compute_similarities(input_vectors[block], 0.2)
        other_target = compute_similarities(other_vectors[block], 0.5, other_labels[block], 0.6)
        equation_1 = (
            (1 - alpha) * compute_cross_entropy(predicted, previous_target)
            + alpha * compute_cross_entropy(predicted, input_target)
            + beta * compute_cross_entropy(predicted, other_target)
        )
        exponentials = (compute_cosines(vectors[block]) / 0.1).exp() * (1 - torch.eye(len(block)))
        loss += equation_1 / (1 + beta) + edge_term / tau * 0.1 * exponentials.sum(1).log().sum()
    loss -= edge_term / tau * (weights * compute_cosines(vectors).gather(1, targets)).sum()
    loss.backward()

    scale = torch.ones(WORD_COUNT, dtype=torch.float64) / (1 + beta)
    target_terms = [
        ((1 - alpha) * scale, SimilarityGraph(previous_vectors, tau, labels, 0.8)),
        (alpha * scale, SimilarityGraph(input_vectors, 0.2)),
        (beta * scale, SimilarityGraph(other_vectors, 0.5, other_labels, 0.6)),
    ]
    adjacency = SymmetricAdjacency.from_edges(targets, weights)
    objective = Objective(target_terms, tau, adjacency, edge_term)
    objective.assign_blocks(permutation, block_count)
    gradient = objective.compute_gradient(vectors.detach())
    torch.testing.assert_close(gradient, vectors.grad, rtol=1e-9, atol=1e-11)
    computed_loss = objective.compute_loss(vectors.detach())
    torch.testing.assert_close(computed_loss, loss.detach(), rtol=1e-9, atol=0)


def test_coupled_iteration_with_overrides_minimises_equation_1(monkeypatch):
    text_settings = GraphSettings(alpha=0.1, beta=0.3, mu=0.9, edge_term=0, input_bandwidth=0.02)
    method = HMSGE(
        dimensions=4,
        block=None,
        whitening=0,
        balance=0,
        modality=GraphSettings(alpha=0.6, beta=0.05, mu=0.5, bandwidth=0.1),
        overrides={"text": text_settings},
    )
    inputs = build_inputs(make_clustered_features(WORD_COUNT, 12))
    learner = create_fusion_learner(method, generate_words(WORD_COUNT), inputs, "cpu")
    contents = run_step(learner, 0, {}, 0, ignore_progress)
    gradients = []

    def record_gradient(objective, initial_vectors, *_, **__):
        objective.assign_blocks(torch.arange(WORD_COUNT), 1)
        gradients.append(objective.compute_gradient(initial_vectors))
        return initial_vectors, 0.0

    monkeypatch.setattr("wordstrata.embedding.hmsge.learner.minimise_objective", record_gradient)
    run_step(learner, 1, contents, 0, ignore_progress)

    def compute_stored_similarities(graph_name, temperature, mu):
        graph = contents[graph_name].graph
        stored_vectors = torch.tensor(graph.vectors).double()
        return compute_similarities(
            stored_vectors, temperature, torch.tensor(graph.communities), mu
        )

    input_vectors = normalize_rows(torch.tensor(inputs["text"].vectors).double())
    input_target = compute_similarities(input_vectors - input_vectors.mean(0), 0.02 * 12)
    vectors = torch.tensor(contents["text"].graph.vectors).double().requires_grad_()
    predicted = compute_similarities(vectors, 0.7)
    loss = (
        0.9 * compute_cross_entropy(predicted, compute_stored_similarities("text", 0.7, 0.9))
        + 0.1 * compute_cross_entropy(predicted, input_target)
        + 0.3 * compute_cross_entropy(predicted, compute_stored_similarities("visual", 0.4, 0.5))
    )
    (loss / 1.3).backward()
    torch.testing.assert_close(gradients[0].double(), vectors.grad, rtol=1e-3, atol=1e-5)
