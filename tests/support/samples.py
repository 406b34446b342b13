"""Small sample modalities, and NumPy reference implementations to compare results with."""

import json

import numpy as np
import pandas as pd
lazy from sklearn.metrics import roc_auc_score

from support.synthetic import CLUSTER_SIZE, make_clustered_features

WORDS = [f"w{index:02}" for index in range(60)]


def make_features():
    """Return two modalities with five clusters of twelve words. "visual" lacks the first word."""
    text, visual = make_clustered_features(len(WORDS), dimensions=20).values()
    return {
        "text": dict(zip(WORDS, text, strict=True)),
        "visual": dict(zip(WORDS[1:], visual[1:], strict=True)),
    }


def ingest_features(workspace):
    """Ingest the modalities of `make_features`, and return `workspace`."""
    for modality, vectors in make_features().items():
        workspace.ingest(vectors, modality)
    return workspace


def write_features(directory, **renamed_words):
    """Write the modalities of `make_features` to text.vec and visual.csv in `directory`."""
    text, visual = (
        pd.DataFrame(vectors).T.rename(renamed_words) for vectors in make_features().values()
    )
    text.to_csv(directory / "text.vec", sep=" ", header=False)
    visual.to_csv(directory / "visual.csv")


def compute_cosines(vectors):
    """Return the float64 matrix of cosines, with -inf on the diagonal."""
    unit_vectors = np.array(vectors, np.float64)
    unit_vectors /= np.linalg.norm(unit_vectors, axis=1, keepdims=True)
    return np.where(np.eye(len(unit_vectors), dtype=bool), -np.inf, unit_vectors @ unit_vectors.T)


def compute_cluster_auc(vectors):
    """Return the ROC AUC of the cosine as a predictor of "in the same synthetic cluster"."""
    clusters, pairs = np.arange(len(vectors)) // CLUSTER_SIZE, np.triu_indices(len(vectors), 1)
    return roc_auc_score((clusters[:, None] == clusters)[pairs], compute_cosines(vectors)[pairs])


def find_nearest_words(frame, k=10):
    """Return the `k` nearest neighbours of each word in the index of `frame`."""
    neighbour_indices = np.argsort(-compute_cosines(frame), kind="stable")[:, :k]
    return {
        word: list(frame.index[indices])
        for word, indices in zip(frame.index, neighbour_indices, strict=True)
    }


def compute_reference_change(before, after, word, k=10):
    """Return the documented `change` of `word` between two frames, and both neighbour lists."""
    shared_words = before.index.intersection(after.index)
    word_cosines = [
        pd.Series(
            compute_cosines(frame.loc[shared_words])[shared_words.get_loc(word)], shared_words
        )
        for frame in (before, after)
    ]
    neighbours_before, neighbours_after = (
        list(cosines.nlargest(min(k, len(shared_words) - 1)).index) for cosines in word_cosines
    )
    union = sorted({*neighbours_before, *neighbours_after})
    p, q = (np.exp(cosines[union] / 0.1) for cosines in word_cosines)
    return (p / p.sum() - q / q.sum()).abs().sum() / 2, neighbours_before, neighbours_after


def get_example_parameters(query):
    """Return the example parameters of a listed query, with words from `WORDS`."""
    example = query.example
    if "vector" in example:
        example = example | {"at": "input/text", "vector": [1.0, *[0.5] * 19]}
    text = json.dumps(example)
    return json.loads(text.replace("owl", "w01").replace("hawk", "w02").replace("banjo", "w40"))
