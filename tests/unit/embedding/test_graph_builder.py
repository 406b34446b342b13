"""The edges of a similarity graph."""

import subprocess
import sys

import numpy as np
import torch

from wordstrata.embedding.graph_builder import build_edges
from wordstrata.embedding.linalg import normalize_rows


def test_build_edges_weights_are_softmax_of_cosines_damped_between_communities():
    vectors = normalize_rows(torch.from_numpy(np.random.default_rng(0).standard_normal((30, 5))))
    communities = np.arange(30) % 3
    edges = build_edges(vectors, 6, torch.from_numpy(communities), mu=0.5)
    damping = np.where(communities[edges.targets] == communities[:, None], 1, 0.5)
    expected = np.exp(edges.cosines / 0.1) * damping
    np.testing.assert_allclose(edges.weights, expected / expected.sum(1, keepdims=True), rtol=1e-5)


def test_input_graph_and_edges_import_no_torch():
    code = """
import sys
import numpy as np
from wordstrata.core.records import Modality
from wordstrata.embedding.graph_builder import build_input_edges, build_input_graph

for row_count in (50, 4_000):
    vectors = np.random.default_rng(0).standard_normal((row_count, 4), np.float32)
    build_input_graph(Modality(list(map(str, range(row_count))), vectors))
    build_input_edges(vectors, "auto")
    print(sorted({"numba", "torch"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n['numba']\n"
