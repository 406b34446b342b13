# /// script
# requires-python = "==3.13.*"
# dependencies = ["gensim==4.4.*"]
# ///
"""Write tests/data/gensim/, the reference output of gensim 4.4 that the tests compare with.

gensim has no wheel after Python 3.13, so this script runs in its own environment, on the corpus
that `support.corpus.write_corpus` writes with its default arguments:

    uv run --script scripts/make_gensim_data.py CORPUS_FILE
"""

import sys
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

OUTPUT_DIRECTORY = Path(__file__).resolve().parents[1] / "tests" / "data" / "gensim"
WORDS = ["owl", "é漢", "-", "_'.,;1", "1", "=1+1", "'=x", "a,b", 'say"', "null", "007", "<b>&"]


def save_attributes(model: KeyedVectors, name: str) -> None:
    """Save the words and vectors of `model` as the .npz file `name`."""
    np.savez(OUTPUT_DIRECTORY / name, index_to_key=model.index_to_key, vectors=model.vectors)


def write_vector_files() -> None:
    """Write one model in each word2vec format, with values in fixed and exponent notation."""
    vectors = np.random.default_rng(0).standard_normal((len(WORDS), 5))
    vectors[1] = [0, 1, -2.5, 1e-7, 1e12]
    model = KeyedVectors(vectors.shape[1])
    model.add_vectors(WORDS, vectors)
    save_attributes(model, "keyed_vectors.npz")
    for suffix in (".vec", ".txt", ".bin"):
        path = str(OUTPUT_DIRECTORY / f"vectors{suffix}")
        model.save_word2vec_format(path, binary=suffix == ".bin", write_header=suffix != ".txt")


def write_skipgram_vectors(corpus_path: str) -> None:
    """Train on the tests' corpus, with hierarchical softmax and with negative sampling."""
    for negative in (0, 5):
        model = Word2Vec(
            corpus_file=corpus_path,
            sg=1,
            hs=not negative,
            negative=negative,
            vector_size=24,
            epochs=3,
            workers=1,
        )
        save_attributes(model.wv, f"skipgram_negative_{negative}.npz")


if __name__ == "__main__":
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    write_vector_files()
    write_skipgram_vectors(sys.argv[1])
