# /// script
# requires-python = "==3.13.*"
# dependencies = ["gensim>=4.4", "psutil", "scikit-learn"]
# ///
"""The jobs that need gensim, which has no wheel after Python 3.13. See gensim_environment.py.

Usage: gensim_jobs.py JOB ARGUMENTS, where ARGUMENTS is a JSON array. Prints the result as JSON.
"""

import json
import sys
from functools import partial
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from measurement import measure_only_call, measure_seconds


def load_vectors(path: str, *, no_header: bool = False) -> KeyedVectors:
    """Load a text or binary word2vec file."""
    binary = path.endswith(".bin")
    return KeyedVectors.load_word2vec_format(path, binary=binary, no_header=no_header)


def convert_to_binary(npz_path: str, output_path: str) -> None:
    """Convert a .npz file of `words` and `vectors` to the binary word2vec format."""
    with np.load(npz_path) as arrays:
        words, vectors = arrays["words"].tolist(), arrays["vectors"]
    model = KeyedVectors(vectors.shape[1])
    model.add_vectors(words, vectors)
    model.save_word2vec_format(output_path, binary=True)


def find_neighbours(path: str, word: str) -> None:
    """Load a file, and find the nearest neighbours of `word`."""
    load_vectors(path).most_similar(word)


def evaluate_ratings(path: str, ratings_path: str) -> None:
    """Load a file, and score it against ratings, without a confidence interval."""
    load_vectors(path).evaluate_word_pairs(ratings_path, case_insensitive=False)


def count_changed_neighbours(before_path: str, after_path: str) -> int:
    """Return how many of the words' ten nearest neighbours differ between two files."""
    from sklearn.neighbors import NearestNeighbors

    def find_nearest(path: str) -> np.ndarray:
        search = NearestNeighbors(n_neighbors=10).fit(load_vectors(path).get_normed_vectors())
        return search.kneighbors(return_distance=False)

    rows = zip(find_nearest(before_path), find_nearest(after_path), strict=True)
    return sum(len({*before} - {*after}) for before, after in rows)


def time_job(job_name: str, *arguments: str) -> float:
    """Return the seconds of the faster of two calls, which excludes the job's imports."""
    return min(measure_seconds(partial(globals()[job_name], *arguments)) for _ in range(2))


def measure_reading(path: str) -> tuple[float, float]:
    """Return the seconds and the added peak MB of loading a file."""
    return measure_only_call(partial(load_vectors, path, no_header=path.endswith(".txt")))


def train_skipgram(
    corpus_path: str, settings: dict[str, Any], output_path: str | None = None
) -> tuple[int, float, float]:
    """Train in gensim's fastest mode, with the paper's settings.

    Returns the token count, and the seconds of the vocabulary scan and of the training.
    """
    model = Word2Vec(
        sg=1, hs=not settings["negative"], vector_size=300, window=5, sample=0.001, **settings
    )
    scan_seconds = measure_seconds(lambda: model.build_vocab(corpus_file=corpus_path))
    corpus_size = {"total_words": model.corpus_total_words, "epochs": model.epochs}
    training_seconds = measure_seconds(lambda: model.train(corpus_file=corpus_path, **corpus_size))
    if output_path:
        model.wv.save_word2vec_format(output_path, binary=True)
    return model.corpus_total_words, scan_seconds, training_seconds


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
