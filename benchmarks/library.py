"""Time `fit_embedding` and `EmbeddingTransformer`, beside scikit-learn on the same files."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import measure_process, measure_seconds, parse_data_directory, print_row
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from wordstrata import HMSGE, SVD, EmbeddingTransformer, fit_embedding
from wordstrata.services.source import read_source

FILE_NAMES = {"nouns": ("text.vec", "visual.csv"), "concepts": ("definitions.npz", "visual.npz")}
PROCESS_SCRIPT = """
import sys, wordstrata
wordstrata.fit_embedding(wordstrata.HMSGE(), {"text": sys.argv[1], "visual": sys.argv[2]})
"""


def fit_with_sklearn(frames: dict[str, pd.DataFrame], *, find_edges: bool) -> None:
    """Join and standardise the modalities, reduce them by PCA, and find each word's neighbours."""
    table = pd.concat(frames, axis=1, join="inner")
    blocks = [normalize(table[name].to_numpy()) for name in frames]
    concatenation = np.hstack([normalize(block - block.mean(0)) for block in blocks])
    vectors = normalize(PCA(48).fit_transform(concatenation))
    if find_edges:
        NearestNeighbors(n_neighbors=10).fit(vectors).kneighbors()


def measure_jobs(paths: list[Path]) -> dict[str, float]:
    """Return the seconds of each job on two modalities' files."""
    frames = {}
    for name, path in zip(("text", "visual"), paths, strict=True):
        modality = read_source(path).modality
        frames[name] = pd.DataFrame(modality.vectors, modality.words)
    table = pd.concat(frames, axis=1)
    is_new = np.arange(len(table)) % 100 == 0
    transformer = EmbeddingTransformer().fit(table[~is_new])
    jobs = {
        "`fit_embedding(HMSGE())`": partial(fit_embedding, HMSGE(), frames),
        "`transform` of 1% new words, with HM-SGE": partial(transformer.transform, table[is_new]),
        "`fit_embedding(SVD())`": partial(fit_embedding, SVD(), frames),
        "`fit_embedding(PCA(48))`": partial(fit_embedding, PCA(48), frames),
        "scikit-learn: PCA(48)": partial(fit_with_sklearn, frames, find_edges=False),
        "scikit-learn: PCA(48) and neighbours": partial(fit_with_sklearn, frames, find_edges=True),
    }
    seconds = {title: measure_seconds(job, 3) for title, job in jobs.items()}
    process_seconds, _ = measure_process(sys.executable, "-c", PROCESS_SCRIPT, *paths)
    return seconds | {"`fit_embedding(HMSGE())` from files, as a whole process": process_seconds}


def main() -> None:
    """Run the benchmark."""
    directory = parse_data_directory(__doc__)
    columns = [
        measure_jobs([directory / name / file_name for file_name in file_names])
        for name, file_names in FILE_NAMES.items()
    ]
    print_row("Seconds", "509 nouns", "21,843 concepts")
    for title in columns[0]:
        print_row(title, *(column[title] for column in columns))


if __name__ == "__main__":
    main()
