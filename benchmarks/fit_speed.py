"""Time the default fit in memory at 5,000 words, beside the authors' schedule and UMAP."""

from functools import partial

import numpy as np
import peers
import torch
from measurement import measure_seconds, parse_data_directory, print_row
from torch import Tensor

from support.in_memory import build_inputs, fit_graphs
from support.reference_fusion import concatenate_modalities
from wordstrata import HMSGE

WORD_COUNT = 5_000
PAPER_SETTINGS = HMSGE.paper()


def compute_similarity_graph(vectors: Tensor, bandwidth: float) -> Tensor:
    """Return the paper's dense, row-normalised similarity graph of `vectors`."""
    unit_vectors = vectors / vectors.norm(dim=1, keepdim=True)
    graph = torch.exp(-(1 - unit_vectors @ unit_vectors.T) / (bandwidth * vectors.shape[1]))
    return graph / graph.sum(1, keepdim=True)


def measure_dense_step(target_graph: Tensor) -> float:
    """Return the seconds of one of the authors' steps: dense, in float64, with autograd.

    The target is precomputed and has one term, which makes this their cheapest kind of step.
    """
    shape = len(target_graph), PAPER_SETTINGS.dimensions
    vectors = torch.randn(shape, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.Adam([vectors])

    def run_step() -> None:
        optimiser.zero_grad()
        graph = compute_similarity_graph(vectors, PAPER_SETTINGS.modality.bandwidth)
        (-(target_graph * graph.log()).sum()).backward()
        optimiser.step()

    run_step()
    return measure_seconds(run_step, 7)


def count_paper_steps(modality_count: int) -> int:
    """Return the number of gradient steps in the authors' schedule."""
    settings = PAPER_SETTINGS
    modality_step_count = settings.first_steps + settings.iterations * settings.modality.steps
    return modality_count * modality_step_count + settings.joint_iterations * settings.joint.steps


def main() -> None:
    """Run the benchmark."""
    directory = parse_data_directory(__doc__) / "concepts"
    matrices = {
        name: np.load(directory / f"{name}.npz")["vectors"] for name in ("definitions", "visual")
    }
    indices = np.random.default_rng(0).choice(len(matrices["visual"]), WORD_COUNT, replace=False)
    features = {name: matrix[indices].astype(np.float32) for name, matrix in matrices.items()}

    inputs = build_inputs(features)
    fit_graphs(inputs)
    fit_seconds = measure_seconds(partial(fit_graphs, inputs), 7)

    step_count = count_paper_steps(len(features))
    step_seconds = measure_dense_step(
        compute_similarity_graph(
            torch.from_numpy(features["visual"]).double(), PAPER_SETTINGS.modality.input_bandwidth
        )
    )

    fit_umap = partial(peers.fit_umap, concatenate_modalities(features.values()))
    fit_umap()

    print_row("Fit", "Seconds", "Ratio to the default")
    print_row("HM-SGE, default", fit_seconds, 1)
    edge_seconds = measure_seconds(partial(build_inputs, features), 3)
    for title, seconds in (
        ("With the input edges, which `ingest` computes", fit_seconds + edge_seconds),
        ("UMAP of the concatenation, warm", measure_seconds(fit_umap, 3)),
        (
            f"The authors' schedule: {step_count:,} steps at {step_seconds:.2f} s (extrapolated)",
            step_count * step_seconds,
        ),
    ):
        print_row(title, seconds, f"{seconds / fit_seconds:,.1f}")


if __name__ == "__main__":
    main()
