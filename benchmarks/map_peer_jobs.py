# /// script
# requires-python = "==3.13.*"
# dependencies = ["embedding-atlas>=0.28", "emblaze>=0.11"]
#
# [tool.uv]
# # Embedding Atlas needs these, and so PyTorch, only to embed texts and images.
# exclude-dependencies = ["accelerate", "litellm", "sentence-transformers"]
# ///
"""The jobs of Embedding Atlas and Emblaze, in their own environment. See map_peers.py.

Usage: map_peer_jobs.py atlas FILE PORT, or map_peer_jobs.py emblaze FILE FILE. Each FILE is a
Parquet table with the columns `word` and `vector`.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd


def serve_atlas(path: str, port: str) -> None:
    """Project the vectors, and serve their map until the process is terminated."""
    from embedding_atlas.cli import main

    os.environ["XDG_CACHE_HOME"] = str(Path(path).parent)  # No earlier projection is cached there.
    address_options = ["--host", "127.0.0.1", "--port", port, "--no-auto-port"]
    main([path, "--vector", "vector", "--text", "word", *address_options])


def compare_with_emblaze(*paths: str) -> None:
    """Create the widget that compares some embeddings, as Emblaze's README does."""
    from emblaze import Embedding, EmbeddingSet, Viewer
    from emblaze.utils import Field, ProjectionTechnique

    matrices = [np.stack(pd.read_parquet(path)["vector"]) for path in paths]
    embeddings = EmbeddingSet(
        [
            Embedding({Field.POSITION: matrix, Field.COLOR: np.zeros(len(matrix))})
            for matrix in matrices
        ]
    )
    embeddings.compute_neighbors(metric="cosine")
    projections = embeddings.project(method=ProjectionTechnique.ALIGNED_UMAP)
    # This starter omits the widget's background work, such as the search for suggested selections.
    Viewer(embeddings=projections, thread_starter=lambda *_, **__: None)


if __name__ == "__main__":
    {"atlas": serve_atlas, "emblaze": compare_with_emblaze}[sys.argv[1]](*sys.argv[2:])
