"""Time `diff --files` as a process, beside scikit-learn's nearest neighbours and a set overlap."""

import argparse
import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from measurement import DATA_DIRECTORY_HELP, measure_python_process, print_row

_PEER_SCRIPT = """
import sys
import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

def read_vectors(path):
    if path.endswith(".npz"):
        with np.load(path) as arrays:
            return arrays["words"], arrays["vectors"].astype(np.float32)
    import pandas as pd
    layout = {} if path.endswith(".csv") else {"sep": " ", "header": None, "skiprows": 1}
    frame = pd.read_csv(path, index_col=0, **layout)
    return frame.index.to_numpy(str), frame.to_numpy(np.float32)

metric, *paths = sys.argv[1:]
(words, before), (other_words, after) = map(read_vectors, paths)
_, rows, other_rows = np.intersect1d(words, other_words, return_indices=True)
search = NearestNeighbors(n_neighbors=10, metric=metric)
lists = [
    search.fit(normalize(vectors)).kneighbors(return_distance=False)
    for vectors in (before[rows], after[other_rows])
]
print(np.mean([len(set(old) & set(new)) / 10 for old, new in zip(*lists)]))
"""
_API_SCRIPT = "import sys, wordstrata; wordstrata.diff_embeddings(*sys.argv[1:])"


def write_text_vectors(path: Path, directory: Path) -> Path:
    """Convert the .npz file `path` to word2vec text in `directory`, and return that file."""
    output_path = directory / f"{path.stem}.vec"
    with np.load(path) as arrays, output_path.open("w") as stream:
        words, vectors = arrays["words"], arrays["vectors"]
        print(*vectors.shape, file=stream)
        line_format = "%s" + " %.6f" * vectors.shape[1] + "\n"
        for word, vector in zip(words, vectors, strict=True):
            stream.write(line_format % (word, *vector.tolist()))
    return output_path


def report_timings(title: str, paths: list[Path], repeat_count: int) -> None:
    """Print the median times of the processes, which alternate."""
    command = ("-m", "wordstrata", "diff", "--files", *paths)
    jobs = [
        command,  # This one fills the cache.
        command,
        ("-c", _API_SCRIPT, *paths),
        *(("-c", _PEER_SCRIPT, metric, *paths) for metric in ("cosine", "euclidean")),
    ]
    timings = []
    for _ in range(repeat_count):
        with TemporaryDirectory() as cache_directory:
            os.environ["NUMBA_CACHE_DIR"] = cache_directory
            timings.append([measure_python_process(*job)[0] for job in jobs])
    print_row(title, *(f"{median(seconds):.1f}" for seconds in zip(*timings, strict=True)))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each process")
    arguments = parser.parse_args()
    nouns = [arguments.data / "nouns" / name for name in ("text.vec", "visual.csv")]
    concepts = [arguments.data / "concepts" / name for name in ("definitions.npz", "visual.npz")]
    print_row("Seconds", "Empty cache", "CLI", "Python", "scikit-learn, cosine", "Euclidean")
    report_timings("509 nouns, text", nouns, arguments.repeats)
    report_timings("21,843 concepts, .npz", concepts, arguments.repeats)
    with TemporaryDirectory() as directory:
        text_paths = [write_text_vectors(path, Path(directory)) for path in concepts]
        report_timings("21,843 concepts, text", text_paths, arguments.repeats)


if __name__ == "__main__":
    main()
