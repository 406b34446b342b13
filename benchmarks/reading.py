"""Time each reader beside its peers, on synthetic vectors. Needs no data, and 2 GB of disk.

Each read runs in a new process. Its time and its peak memory include any imports but gensim's.
"""

__lazy_modules__ = [
    "gensim_environment",
    "numpy",
    "pandas",
    "pyarrow",
    "pyarrow.csv",
    "wordstrata.ingest.registry",
    "wordstrata.ingest.row_filter",
]

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from gensim_environment import run_job, write_binary
from measurement import call_in_new_process, measure_only_call, print_row
from pyarrow.csv import ParseOptions, ReadOptions, WriteOptions, read_csv, write_csv

from wordstrata.ingest.registry import read_modality
from wordstrata.ingest.row_filter import RowFilter

WORD_COUNTS = (509, 21_843, 200_000)
DIMENSIONS = 300
FEATURES_PER_WORD = 20
"""The number of each word's rows in a long table."""
REPEAT_COUNT = 3

PEERS_BY_SOURCE = {
    "glove.txt": ("wordstrata, 500 words", "pandas", "arrow"),
    "word2vec.bin": ("gensim",),
    "arrays.npz": ("numpy",),
    "wide.csv": ("pandas", "arrow"),
    "wide.parquet": ("pandas",),
    "lists.parquet": ("pandas",),
    "long.tsv": ("pandas",),
    "long.parquet": ("pandas",),
    "wide DataFrame": ("pandas",),
    "lists DataFrame": ("pandas",),
    "long DataFrame": ("pandas",),
    "dict": ("numpy",),
}


def read_with_pandas(source: Any) -> Any:
    """Convert a table file or a DataFrame to a row-major float32 matrix."""
    if isinstance(source, pd.DataFrame):
        frame = source
    elif source.suffix == ".parquet":
        frame = pd.read_parquet(source)
    elif source.suffix == ".txt":
        frame = pd.read_csv(source, sep=" ", names=["word", *range(DIMENSIONS)])
    else:
        frame = pd.read_csv(source, sep="\t" if source.suffix == ".tsv" else ",")
    if "vector" in frame:
        return frame["word"].tolist(), np.stack(frame["vector"])
    if "feature" in frame:
        frame = frame.pivot_table("value", "word", "feature", fill_value=0)
    else:
        frame = frame.set_index("word")
    return frame.index.tolist(), np.ascontiguousarray(frame.to_numpy(np.float32))


def read_with_arrow(path: Path) -> Any:
    """Read a GloVe or CSV file into words and a float32 matrix."""
    is_glove = path.suffix == ".txt"
    read_options = ReadOptions(autogenerate_column_names=is_glove)
    table = read_csv(path, read_options, ParseOptions(delimiter=" " if is_glove else ","))
    return table[0].to_pylist(), np.stack(table.columns[1:], 1, dtype=np.float32)


def read_with_numpy(source: Any) -> Any:
    """Convert a dict of vectors or a .npz file to words and a float32 matrix."""
    if isinstance(source, dict):
        return list(source), np.stack(list(source.values()))
    with np.load(source) as arrays:
        return arrays["words"].tolist(), arrays["vectors"].astype(np.float32, copy=False)


def read_with_wordstrata(source: Any, selected_words: list[str] | None = None) -> Any:
    """Read all words of a source, or those of `selected_words`."""
    return read_modality(source, RowFilter(selected_words=selected_words))


READERS: dict[str, Callable[[Any], Any]] = {
    "wordstrata": read_with_wordstrata,
    "wordstrata, 500 words": partial(
        read_with_wordstrata, selected_words=[f"w{index}" for index in range(500)]
    ),
    "pandas": read_with_pandas,
    "arrow": read_with_arrow,
    "numpy": read_with_numpy,
}


def write_input_files(directory: Path, word_count: int) -> None:
    """Write `word_count` words, in random order, in each format."""
    rng = np.random.default_rng(0)
    vectors = (0.4 * rng.standard_normal((word_count, DIMENSIONS), np.float32)).round(5)
    words = [f"w{index}" for index in rng.permutation(word_count)]
    headings = [f"f{index}" for index in range(DIMENSIONS)]
    table = pyarrow.table([words, *vectors.T.copy()], ["word", *headings])
    glove_options = WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    write_csv(table, directory / "glove.txt", glove_options)
    write_csv(table, directory / "wide.csv")
    write_binary(words, vectors, directory / "word2vec.bin")
    np.savez(directory / "arrays.npz", words=words, vectors=vectors)
    table.to_pandas().to_parquet(directory / "wide.parquet")
    pd.DataFrame({"word": words, "vector": list(vectors)}).to_parquet(directory / "lists.parquet")

    features = rng.random((word_count, DIMENSIONS)).argpartition(FEATURES_PER_WORD)
    norms = pd.DataFrame(
        {
            "word": pd.Series(words).repeat(FEATURES_PER_WORD).array,
            "feature": pd.array(headings).take(features[:, :FEATURES_PER_WORD].ravel()),
            "value": rng.integers(1, 30, word_count * FEATURES_PER_WORD),
        }
    )
    norms.to_csv(directory / "long.tsv", sep="\t", index=False)
    norms.to_parquet(directory / "long.parquet")


def load_source(directory: Path, source_name: str) -> Any:
    """Return the path of a file, or load a Python object from the file of the same layout."""
    if source_name == "dict":
        return dict(zip(*read_with_numpy(directory / "arrays.npz"), strict=True))
    if source_name.endswith("DataFrame"):
        return pd.read_parquet(directory / f"{source_name.split()[0]}.parquet").copy()
    return directory / source_name


def measure_read(reader_name: str, directory: Path, source_name: str) -> tuple[float, float]:
    """Return the seconds and the added peak MB of the first read in this process."""
    source = load_source(directory, source_name)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak that loading `source` set.
    return measure_only_call(partial(READERS[reader_name], source))


def measure_reader(reader_name: str, directory: Path, source_name: str) -> str:
    """Format the median seconds and added peak MB of several reads, each in a new process."""
    if reader_name == "gensim":
        measure = partial(run_job, "measure_reading", directory / source_name)
    else:
        measure = partial(call_in_new_process, measure_read, reader_name, directory, source_name)
    seconds, megabytes = map(median, zip(*(measure() for _ in range(REPEAT_COUNT)), strict=True))
    return f"{seconds:.2f} s, {megabytes:,.0f} MB"


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--word-counts", type=int, nargs="+", default=WORD_COUNTS)
    word_counts = parser.parse_args().word_counts
    print_row("Source", "Reader", *(f"{word_count:,} words" for word_count in word_counts))
    with TemporaryDirectory() as root:
        directories = [Path(root, str(word_count)) for word_count in word_counts]
        for directory, word_count in zip(directories, word_counts, strict=True):
            directory.mkdir()
            call_in_new_process(write_input_files, directory, word_count)
        for source_name, peer_names in PEERS_BY_SOURCE.items():
            for reader_name in ("wordstrata", *peer_names):
                cells = (measure_reader(reader_name, path, source_name) for path in directories)
                print_row(source_name, reader_name, *cells)


if __name__ == "__main__":
    main()
