"""Check the CUDA path against the CPU, and time a million words. Needs neither Neo4j nor data.

Every check runs, even after a failure. The exit status is the number of failed checks.
"""

import argparse
import sys
import traceback
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from unittest import mock

import numpy as np
import torch
from measurement import measure_seconds, print_row, time_call
from torch import Tensor
from torch.nn.functional import normalize

from support.in_memory import build_inputs, fit_contents, fit_graphs, generate_words, remove_rows
from support.synthetic import CLUSTER_SIZE, make_clustered_features
from wordstrata.core.constants import EditKind, StartKind
from wordstrata.core.progress import ignore_progress
from wordstrata.core.records import Graph, VisualFeatures
from wordstrata.embedding import graph_builder
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.loop import fit_in_memory, run_step
from wordstrata.embedding.neighbours import triton_kernel
from wordstrata.embedding.neighbours.gpu_search import MIN_RECALL
from wordstrata.embedding.neighbours.search import MAX_EXACT_SEARCH_ROWS, find_all_neighbours
from wordstrata.embedding.registry import (
    create_corpus_learner,
    create_fusion_learner,
    get_fusion_method_class,
)
from wordstrata.embedding.skipgram.settings import SkipGram

CONCEPT_COUNT = 21_843
LARGE_WORD_COUNTS = (200_000, 1_000_000)
MAX_LARGE_FIT_SECONDS = 10
MIN_EDGE_OVERLAP = 0.95
SAMPLE_SIZE = 4_000


@dataclass(frozen=True)
class ArrayCorpus:
    """A `Corpus` in memory, whose words are in descending order of frequency."""

    words: list[str]
    counts: np.ndarray
    tokens: np.ndarray
    token_count: int
    length: int
    min_count: int = 1

    def read_tokens(self, start: int, count: int) -> np.ndarray:
        """Return up to `count` token ids from `start`."""
        return self.tokens[start : start + count]


def check_graphs_agree(title: str, first: Graph, second: Graph, *cells: object) -> None:
    """Print the minimum cosine between a word's two vectors, and check the shared edges."""
    is_same_target = first.edges.targets[:, :, None] == second.edges.targets[:, None, :]
    overlap = float(is_same_target.any(2).mean())
    cosines = torch.cosine_similarity(torch.tensor(first.vectors), torch.tensor(second.vectors))
    print_row(title, f"minimum cosine {cosines.min():.5f}", f"edge overlap {overlap:.4f}", *cells)
    assert overlap >= MIN_EDGE_OVERLAP


def measure_true_recall(vectors: Tensor, indices: Tensor) -> float:
    """Return the recall of `indices` on a sample that the search does not use, in float64."""
    sample = torch.randperm(len(vectors), device=vectors.device)[:SAMPLE_SIZE]
    candidates, hit_counts = vectors.double(), []
    for rows in sample.split(200):
        cosines = (candidates[rows] @ candidates.T).scatter_(1, rows[:, None], -2)
        thresholds = cosines.topk(indices.shape[1]).values[:, -1:] - 2e-6
        hit_counts.append(int((cosines.gather(1, indices[rows]) >= thresholds).sum()))
    return sum(hit_counts) / indices[sample].numel()


def make_unit_vectors(cluster_ids: Tensor, dimensions: int, spread: float) -> Tensor:
    """Return noisy copies of random centres, on the device of `cluster_ids`."""
    centres = torch.randn(int(cluster_ids.max()) + 1, dimensions, device=cluster_ids.device)
    vectors = centres[cluster_ids]
    return normalize(vectors.add_(torch.randn_like(vectors), alpha=spread))


def make_large_features(word_count: int, device: str) -> dict[str, np.ndarray]:
    """Return features like those of `make_clustered_features`, sampled quickly on `device`."""
    cluster_ids = torch.arange(word_count, device=device) // CLUSTER_SIZE
    latent_vectors = 40**0.5 * make_unit_vectors(cluster_ids, 32, 0.5)
    sample_matrix = partial(torch.randn, device=device)
    return {
        name: (latent_vectors @ sample_matrix(32, 384) + 6 * sample_matrix(word_count, 384))
        .cpu()
        .numpy()
        for name in ("text", "visual")
    }


def check_search(title: str, cluster_ids: Tensor, dimensions: int, spread: float, k: int) -> None:
    """Check that a search repeats, and reaches the recall that it reports."""
    vectors = make_unit_vectors(cluster_ids, dimensions, spread)
    _, indices, recall = find_all_neighbours(vectors, k)
    seconds, repeated = time_call(lambda: find_all_neighbours(vectors, k)[1].cpu())
    true_recall = measure_true_recall(vectors, indices)
    print_row(title, tuple(vectors.shape), seconds, f"recall {recall}", f"true {true_recall:.4f}")
    assert torch.equal(indices.cpu(), repeated)
    assert (recall is None) == (len(vectors) <= MAX_EXACT_SEARCH_ROWS)
    assert true_recall == 1 if recall is None else true_recall >= MIN_RECALL


def check_large_fit(device: str, word_count: int) -> None:
    """Time the inputs' edges and the default fit, and check the joint graph's recall."""
    features, totals = make_large_features(word_count, device), Counter()
    build_edges = graph_builder.build_edges

    def time_build_edges(vectors: Tensor, *arguments: object, **keywords: object) -> object:
        float(vectors[0, 0])  # Waits for the GPU.
        seconds, edges = time_call(partial(build_edges, vectors, *arguments, **keywords))
        totals[vectors.shape[1]] += round(1_000 * seconds)
        return edges

    words = generate_words(word_count)
    with mock.patch.object(graph_builder, "build_edges", time_build_edges):
        edge_seconds, inputs = time_call(partial(build_inputs, features, device))
        fit_seconds, contents = time_call(
            lambda: fit_in_memory(create_fusion_learner(HMSGE(), words, inputs, device), 0)
        )
    graph = contents["joint"].graph
    tensors = (torch.tensor(array, device=device) for array in (graph.vectors, graph.edges.targets))
    true_recall = measure_true_recall(*tensors)
    print_row(
        f"{word_count:,} words",
        f"input edges {edge_seconds:.2f} s",
        f"fit {fit_seconds:.2f} s",
        f"search ms by dimensions {dict(totals)}",
        f"recall {graph.edges.recall}, true {true_recall:.4f}",
        f"GPU peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB",
    )
    assert true_recall >= MIN_RECALL
    assert edge_seconds + fit_seconds <= MAX_LARGE_FIT_SECONDS


def check_repeatability(device: str, word_count: int) -> None:
    """Check that a fit repeats exactly, also from copies of its versions, as `resume` reads."""
    inputs = build_inputs(make_large_features(word_count, device), device)
    expected = fit_graphs(inputs, device=device)["joint"]
    contents = {}
    for step_index in range(4):
        learner = create_fusion_learner(HMSGE(), expected.words, inputs, device)
        contents |= run_step(learner, step_index, contents, 0, ignore_progress)
    assert contents["joint"].graph.compute_hash() == expected.compute_hash()
    assert np.array_equal(contents["joint"].graph.edges.weights, expected.edges.weights)


def check_method(device: str, word_count: int, name: str, **settings: object) -> None:
    """Compare a fusion method on both devices, with some words that lack a modality."""
    method_class = get_fusion_method_class(name.removesuffix(", paper"))
    method = HMSGE.paper() if name.endswith("paper") else method_class(**settings)
    inputs = build_inputs(make_clustered_features(word_count), device)
    inputs = remove_rows(inputs, "visual", np.arange(0, word_count, 100))
    words = generate_words(word_count)
    labels = {words[index]: [str(index // CLUSTER_SIZE % 40)] for index in range(0, word_count, 2)}
    graphs = [
        fit_graphs(inputs, method, labels=labels, device=fit_device)["joint"]
        for fit_device in ("cpu", device)
    ]
    check_graphs_agree(name, *graphs)


def check_edits(device: str, word_count: int) -> None:
    """Check that a fit satisfies a link and a cut, and agrees with the CPU."""
    inputs, words = build_inputs(make_clustered_features(word_count)), generate_words(word_count)
    edits = {(words[0], words[300]): EditKind.LINK, (words[24], words[25]): EditKind.CUT}
    inputs = {name: replace(modality, edits=edits) for name, modality in inputs.items()}
    expected, graph = (fit_graphs(inputs, device=name)["joint"] for name in ("cpu", device))
    check_graphs_agree("Edits", expected, graph)
    assert 300 in graph.edges.targets[0]
    assert 25 not in graph.edges.targets[24]


def check_new_words(device: str, word_count: int) -> None:
    """Check that adding words leaves the others' vectors unchanged, and agrees with the CPU."""
    features, old_count = make_clustered_features(word_count), word_count - 100
    parent = fit_contents(build_inputs({name: rows[:old_count] for name, rows in features.items()}))
    inputs, words, graphs = build_inputs(features), generate_words(word_count), []
    for name in ("cpu", device):
        learner = create_fusion_learner(HMSGE(), words, inputs, name, start=StartKind.NEW_WORDS)
        contents = dict(parent)
        for step_index in range(learner.step_count):
            contents |= run_step(learner, step_index, contents, 0, ignore_progress)
        graphs.append(contents["joint"].graph)
    check_graphs_agree("New words", *graphs)
    assert np.array_equal(graphs[1].vectors[:old_count], parent["joint"].graph.vectors)
    np.testing.assert_allclose(graphs[1].vectors, graphs[0].vectors, atol=1e-2)


def check_skipgram(device: str, word_count: int) -> None:
    """Compare skip-gram on both devices, on a corpus that stays in a cluster for 20 tokens."""
    rng = np.random.default_rng(0)
    clusters = rng.integers(word_count // CLUSTER_SIZE, size=3 * word_count).repeat(20)
    tokens = clusters * CLUSTER_SIZE + rng.integers(CLUSTER_SIZE, size=len(clusters))
    _, tokens, counts = np.unique(tokens, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    tokens = order.argsort()[tokens].astype(np.int32)
    corpus = ArrayCorpus(generate_words(len(order)), counts[order], tokens, *[len(tokens)] * 2)
    method, pictures = SkipGram(dimensions=32, epochs=2, threads=1), VisualFeatures.create_empty()
    graphs = [
        fit_in_memory(create_corpus_learner(method, corpus, pictures, name), 0)["joint"].graph
        for name in ("cpu", device)
    ]
    check_graphs_agree("Skip-gram", *graphs)


def report_thread_scaling(device: str, word_count: int) -> None:
    """Print the time of the default fit on the GPU, and on the CPU with 2 and with all threads."""
    inputs, max_threads = build_inputs(make_clustered_features(word_count)), torch.get_num_threads()
    for fit_device, thread_count in ((device, max_threads), ("cpu", 2), ("cpu", max_threads)):
        torch.set_num_threads(thread_count)
        seconds = measure_seconds(partial(fit_graphs, inputs, device=fit_device), 3)
        print_row(f"{word_count:,} words", fit_device, f"{thread_count} threads", seconds)


def report_launch_configs(device: str) -> None:
    """Print the kernel's time for 65,536 queries and a million keys, by block size."""
    candidates = (256, 64, 8, 3), (128, 64, 4, 3), (128, 128, 8, 3), (256, 64, 8, 2)
    for column_count in (128, 384):
        keys = torch.randint(-50, 50, (489, 2_048, column_count), dtype=torch.int8, device=device)
        arguments = keys[:32].flatten(0, 1), keys, keys[:, :, 0].int(), 512
        for config in starmap(triton_kernel.LaunchConfig, candidates):
            with mock.patch.object(triton_kernel, "LAUNCH_CONFIGS", (config,)):
                run_kernel = partial(triton_kernel.compute_bucket_maxima, *arguments)
                seconds = measure_seconds(lambda run=run_kernel: int(run()[0, 0]), 3)
            print_row(column_count, tuple(config), f"{1_000 * seconds:.1f} ms")


def list_checks(device: str, scale: float) -> list[partial[None]]:
    """Return the checks, the most important first, with `scale` times the usual word counts."""

    def scale_count(word_count: int) -> int:
        return max(509, round(word_count * scale))

    rows, concept_count = (
        torch.arange(scale_count(200_000), device=device),
        scale_count(CONCEPT_COUNT),
    )
    return [
        partial(check_search, "Exact", rows[:concept_count] // CLUSTER_SIZE, 128, 0.5, 10),
        partial(check_search, "Adjacent neighbours", rows // CLUSTER_SIZE, 128, 0.5, 10),
        *(partial(check_large_fit, device, scale_count(count)) for count in LARGE_WORD_COUNTS),
        partial(check_search, "Periodic neighbours", rows % 2_048, 300, 0.5, 10),
        partial(check_search, "Tight clusters", rows // 500, 80, 0.003, 10),
        partial(check_search, "Duplicates", rows // 100, 15, 0, 10),
        partial(check_search, "No clusters", rows, 1_000, 0, 10),
        partial(check_search, "Many neighbours", rows // CLUSTER_SIZE, 128, 0.5, 200),
        partial(check_repeatability, device, scale_count(100_000)),
        partial(check_method, device, concept_count, "hmsge"),
        *(
            partial(check, device, scale_count(6_000))
            for check in (check_edits, check_new_words, check_skipgram)
        ),
        partial(report_thread_scaling, device, concept_count),
        *(partial(check_method, device, 509, name) for name in ("hmsge, paper", "snf")),
        *(
            partial(check_method, device, scale_count(5_000), name)
            for name in ("concat", "smooth", "svd", "cca", "ctl")
        ),
        # Dropout masks differ between devices, so dropout is disabled.
        *(
            partial(check_method, device, scale_count(5_000), name, dropout=0)
            for name in ("sae", "gcn")
        ),
        *([partial(report_launch_configs, device)] if device == "cuda" else []),
    ]


def main() -> int:
    """Run the checks, and return the number that failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="'cpu' tests this script without a GPU")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the word counts")
    options = parser.parse_args()
    device_name = torch.cuda.get_device_name() if options.device == "cuda" else "No GPU"
    print_row(device_name, f"torch {torch.__version__}", f"{torch.get_num_threads()} CPU threads")
    failure_count = 0
    for check in list_checks(options.device, options.scale):
        torch.manual_seed(0)
        try:
            check()
        except Exception:
            failure_count += 1
            print(f"FAILED {check.func.__name__}:\n{traceback.format_exc(-3)}", flush=True)
    print(f"{failure_count} checks failed.")
    return failure_count


if __name__ == "__main__":
    sys.exit(main())
