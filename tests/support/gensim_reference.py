"""A word2vec writer and reader that share no code with Wordstrata's, and gensim's saved output.

unit/ingest/formats/test_word2vec.py checks both against the files that gensim wrote in
data/gensim/.
"""

import numpy as np

from support.paths import DATA_DIRECTORY

GENSIM_DIRECTORY = DATA_DIRECTORY / "gensim"


class KeyedVectors:
    """The attributes of gensim's KeyedVectors that store its words and vectors."""

    def __init__(self, index_to_key, vectors):
        self.index_to_key = list(map(str, index_to_key))
        self.vectors = np.asarray(vectors, np.float32)

    def to_dict(self):
        """Return each word's vector as a list."""
        return dict(zip(self.index_to_key, self.vectors.tolist(), strict=True))


def load_gensim_model(name):
    """Return the `KeyedVectors` that are saved in data/gensim/`name`.npz."""
    with np.load(GENSIM_DIRECTORY / f"{name}.npz") as attributes:
        return KeyedVectors(**attributes)


def write_word2vec(model, path):
    """Write binary vectors to .bin, text to .vec, and text without a header to .txt."""
    with path.open("wb") as stream:
        if path.suffix != ".txt":
            stream.write(b"%d %d\n" % model.vectors.shape)
        for word, vector in zip(model.index_to_key, model.vectors, strict=True):
            text = " ".join(map(str, vector)) + "\n"
            stream.write(f"{word} ".encode())
            stream.write(vector.astype("<f4").tobytes() if path.suffix == ".bin" else text.encode())


def read_word2vec(path):
    """Read a .vec or .bin file by gensim's rules: a header, and single spaces as separators."""
    words, vectors = [], []
    with path.open("rb") as stream:
        word_count, dimensions = map(int, stream.readline().split())
        for _ in range(word_count):
            if path.suffix == ".bin":
                word = b""
                while not word.endswith(b" "):
                    word += bytes([ord(stream.read(1))])  # ord raises at the end of the file.
                words.append(word[:-1].lstrip(b"\n").decode())
                vectors.append(np.frombuffer(stream.read(4 * dimensions), "<f4"))
            else:
                word, *values = stream.readline().rstrip().decode().split(" ")
                words.append(word)
                vectors.append(list(map(np.float32, values)))
        assert not stream.read().strip()
    return KeyedVectors(words, np.reshape(vectors, (word_count, dimensions)))
