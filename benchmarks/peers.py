"""The benchmarked jobs, done with other libraries. Those of gensim are in gensim_jobs.py."""

__lazy_modules__ = ["faiss", "umap"]

import faiss
import numpy as np
import umap
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize


def fit_umap(vectors: np.ndarray) -> np.ndarray:
    """Return a 48-dimensional UMAP embedding, without the slower compatibility layout."""
    reducer = umap.UMAP(n_components=48, metric="cosine", compatibility_layout=False)
    return reducer.fit_transform(vectors)


def fit_default_umap(vectors: np.ndarray) -> np.ndarray:
    """Return a 48-dimensional UMAP embedding, with the default layout."""
    return umap.UMAP(n_components=48, metric="cosine").fit_transform(vectors)


def fit_svd(vectors: np.ndarray) -> np.ndarray:
    """Reduce to 48 principal components, and find the nearest neighbours, as a version does."""
    index_kind = "Flat" if len(vectors) < 50_000 else "HNSW32"
    return search_with_faiss(normalize(PCA(48).fit_transform(vectors)), index_kind)


def search_with_faiss(unit_vectors: np.ndarray, index_kind: str) -> np.ndarray:
    """Return the indices of each row's 11 nearest rows, which include the row itself."""
    index = faiss.index_factory(unit_vectors.shape[1], index_kind, faiss.METRIC_INNER_PRODUCT)
    if index_kind != "Flat":
        index.hnsw.efSearch = 48  # For a recall of about 0.99.
    index.add(unit_vectors)
    return index.search(unit_vectors, 11)[1]


def fit_kmeans(vectors: np.ndarray) -> np.ndarray:
    """Return scikit-learn's assignment of the rows to 25 clusters."""
    return KMeans(25, random_state=0).fit_predict(vectors)
