"""Time the methods, the neighbour search and k-means in memory, beside their peers."""

from functools import partial
from unittest import mock

import numpy as np
import peers
import psutil
import torch
from measurement import (
    call_in_new_process,
    measure_peak_memory,
    measure_seconds,
    print_row,
    time_call,
)
from suite_datasets import Dataset

from support.in_memory import build_inputs, fit_graphs, generate_words
from support.reference_fusion import compute_snfpy_network, concatenate_modalities
from support.synthetic import make_clustered_features
from wordstrata.core.arrays import Float32Array
from wordstrata.core.records import AlignedModality
from wordstrata.embedding import graph_builder
from wordstrata.embedding.kmeans import find_communities
from wordstrata.embedding.neighbours.search import find_all_neighbours

_RECALL_SAMPLE_SIZE = 1_000


def measure_hmsge(inputs: dict[str, AlignedModality]) -> tuple[float, float, int, Float32Array]:
    """Return the seconds without and with the searches, the added MB, and one graph's vectors."""
    fit_graphs(build_inputs(make_clustered_features(6_000, 16)))  # A warm-up, as UMAP has.
    build_edges, search_seconds, graphs = graph_builder.build_edges, [], {}

    def time_build_edges(*arguments: object, **keywords: object) -> object:
        seconds, edges = time_call(partial(build_edges, *arguments, **keywords))
        search_seconds.append(seconds)
        return edges

    process = psutil.Process()
    initial_megabytes = process.memory_info().rss // 10**6
    with mock.patch.object(graph_builder, "build_edges", time_build_edges):
        seconds, megabytes = measure_peak_memory(process, lambda: graphs.update(fit_graphs(inputs)))
    added_megabytes = megabytes - initial_megabytes
    return seconds - sum(search_seconds), seconds, added_megabytes, graphs["visual"].vectors


def report_search(vectors: Float32Array, dataset: Dataset) -> None:
    """Print the time and recall of each top-10 search, and the time of k-means."""
    tensor = torch.from_numpy(vectors)
    sample_indices = np.random.default_rng(0).permutation(len(tensor))[:_RECALL_SAMPLE_SIZE]
    true_neighbours = (tensor[sample_indices] @ tensor.T).topk(11).indices[:, 1:].numpy()
    searches = {"Top 10": lambda: find_all_neighbours(tensor, 10)[1].numpy()}
    if dataset.is_large:
        searches["Top 10, exact"] = lambda: find_all_neighbours(tensor, 10, exact=True)[1].numpy()
    else:
        searches["faiss, exact"] = partial(peers.search_with_faiss, vectors, "Flat")
    searches["faiss, HNSW"] = partial(peers.search_with_faiss, vectors, "HNSW32")
    find_all_neighbours(tensor[:6_000], 10)  # Loads the compiled kernel.
    for title, search in searches.items():
        seconds, results = zip(
            *(time_call(search) for _ in range(dataset.repeat_count)), strict=True
        )
        recall = (true_neighbours[:, :, None] == results[0][sample_indices, None]).any(2).mean()
        print_row(title, np.median(seconds), f"recall {recall:.4f}")
    clusterings = (
        partial(find_communities, tensor, 25, np.random.default_rng(0)),
        partial(peers.fit_kmeans, vectors),
    )
    print_row("Communities", *(measure_seconds(clustering, 3) for clustering in clusterings))


def report_methods(dataset: Dataset) -> None:
    """Print the times of HM-SGE, the searches and the baselines on `dataset`."""
    features = dataset.read_features()
    print_row("Without the store", "Wordstrata (s)", "Peer (s)")
    edge_seconds, inputs = time_call(partial(build_inputs, features))
    print_row("Input edges", edge_seconds)
    concatenation = concatenate_modalities(features.values())
    peers.fit_umap(concatenation[:5_000])
    hmsge_measurements, umap_seconds = [], []
    for _ in range(1 if dataset.is_large else 3):  # Interleaved, since the machine's speed drifts.
        *measurements, vectors = call_in_new_process(measure_hmsge, inputs)
        hmsge_measurements.append(measurements)
        umap_seconds.append(measure_seconds(partial(peers.fit_umap, concatenation)))
    optimisation_seconds, total_seconds, megabytes = np.median(hmsge_measurements, 0)
    print_row("HM-SGE's optimisation", optimisation_seconds, np.median(umap_seconds))
    print_row("With every version's top 10", total_seconds)
    print_row("Added memory (MB)", int(megabytes))
    if not dataset.is_large:
        peers.fit_default_umap(concatenation[:5_000])
        default_seconds = measure_seconds(partial(peers.fit_default_umap, concatenation))
        print_row("UMAP's default layout", "", default_seconds)
    else:
        subset = {name: matrix[: len(matrix) // 10] for name, matrix in features.items()}
        measurements = call_in_new_process(measure_hmsge, build_inputs(subset))[:3]
        print_row("The same three for a tenth of the words", *measurements)
    report_search(vectors, dataset)

    labels = {word: [str(index % 40)] for index, word in enumerate(generate_words(500))}
    peer_fits = {
        "svd": partial(peers.fit_svd, concatenation),
        "snf": partial(compute_snfpy_network, features.values()),
    }
    for method in dataset.baselines:
        fits = partial(fit_graphs, inputs, method, labels=labels), peer_fits.get(method.name)
        print_row(method.name, *(measure_seconds(fit, dataset.repeat_count) for fit in fits if fit))
