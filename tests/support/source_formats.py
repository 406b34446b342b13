"""One small modality, as a file or Python object of every supported format."""

import gzip
import io

import numpy as np
import pandas as pd
from scipy import sparse

from support.gensim_reference import KeyedVectors, write_word2vec

WORDS = ["owl", "bat1", "Cat", "bat2", "ice_cream", "emu"]
MATRIX = np.arange(1, 19, dtype=np.float32).reshape(6, 3) / 2
VECTORS = dict(zip(WORDS, MATRIX.tolist(), strict=True))
KEYED_VECTORS = KeyedVectors(WORDS, MATRIX)
WIDE_FRAME = pd.DataFrame(MATRIX, pd.Index(WORDS, name="word"), ["a", "b", "c"])
LONG_FRAME = WIDE_FRAME.stack().rename_axis(["word", "feature"]).rename("value").reset_index()


def _iter_rows_with_reused_array():
    vector = np.empty(3)
    for word, values in VECTORS.items():
        vector[:] = values
        yield word, vector


FILE_WRITERS = {
    "a.vec": lambda path: write_word2vec(KEYED_VECTORS, path),
    "a.bin": lambda path: write_word2vec(KEYED_VECTORS, path),
    "a.csv": WIDE_FRAME.to_csv,
    "a.xlsx": WIDE_FRAME.to_excel,
    "a.parquet": WIDE_FRAME.to_parquet,
    "unnamed-index.parquet": WIDE_FRAME.rename_axis(None).to_parquet,
    "lists.parquet": pd.DataFrame({"id": range(6), "text": WORDS, "v": list(MATRIX)}).to_parquet,
    "a.parquet.gz": lambda path: path.write_bytes(gzip.compress(WIDE_FRAME.to_parquet())),
    "a.npz": lambda path: np.savez(path, words=WORDS, vectors=MATRIX),
    "unnamed.npz": lambda path: np.savez_compressed(path, np.asfortranarray(MATRIX), WORDS),
    "long.tsv": lambda path: LONG_FRAME.to_csv(path, sep="\t", index=False),
    "long.parquet": LONG_FRAME.to_parquet,
}
"""Functions that write `VECTORS` to a path, by file name."""

OBJECT_FACTORIES = {
    "frame": lambda: WIDE_FRAME,
    "long frame": lambda: LONG_FRAME,
    "dict": lambda: VECTORS,
    "dict of dicts": lambda: WIDE_FRAME.to_dict("index"),
    "series": lambda: pd.Series(VECTORS),
    "pair": lambda: (WORDS, MATRIX),
    "pair of lists": lambda: (WORDS, MATRIX.tolist()),
    "sparse": lambda: (np.array(WORDS), sparse.coo_array(MATRIX)),
    "keyed vectors": lambda: KEYED_VECTORS,
    "pairs": lambda: zip(WORDS, MATRIX, strict=True),
    "reused array": _iter_rows_with_reused_array,
    "flat rows": lambda: ((word, *vector) for word, vector in VECTORS.items()),
    "records": lambda: iter(WIDE_FRAME.reset_index().to_dict("records")),
    "triples": lambda: LONG_FRAME.itertuples(index=False, name=None),
    "chunks": lambda: pd.read_csv(io.StringIO(WIDE_FRAME.to_csv()), chunksize=4),
}
"""Functions that return `VECTORS` as a Python object. An iterator can be read only once."""
