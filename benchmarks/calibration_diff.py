"""Measure the false-positive rate and the power of `diff --noise`, on synthetic and real data."""

import argparse
import lzma
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import DATA_DIRECTORY_HELP, print_row

from support.diff_simulation import (
    diff_corpora,
    diff_with_reruns,
    fit_text,
    generate_documents,
    split_documents,
    swap_contexts,
)
from support.in_memory import build_inputs, fit_graphs
from support.synthetic import make_clustered_features
from wordstrata import SkipGram
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.evaluation.inference import SIGNIFICANCE_LEVEL
from wordstrata.evaluation.noise_model import compute_control_count
from wordstrata.services.training.corpus_resampling import TokenText, stack_counts

type Documents = list[list[np.ndarray]]

_SEED = 1
_SEED_TRIAL_COUNTS = {30: 6, 100: 4, 500: 3, 2_000: 1}
_DIFFS_PER_SEED_TRIAL = 8
_CORPUS_TRIAL_COUNTS = {30: 12, 200: 6, 2_000: 3}
_BAND_EDGES = [0, 10, 20, 50, 200, np.inf]
_MIN_BAND_SIZE = 200
_FIRST_ARTICLE = 30_000
_REAL_TOKEN_COUNT = 2_000_000
_MIN_SWAPPED_COUNT = 100


def report_scenario(
    scenario: str, null_tables: Sequence[pd.DataFrame], swapped_rows: Sequence[pd.DataFrame]
) -> None:
    """Print the rates of flags in diffs without a true change, and among swapped words."""
    null_rows, worst_band = pd.concat(null_tables), ""
    if "count" in null_rows:
        bands = null_rows.groupby(pd.cut(null_rows["count"], _BAND_EDGES, right=False))
        rates = bands["beyond_noise"].mean()[bands.size() >= _MIN_BAND_SIZE]
        worst_band = f"{rates.max():.1%}" if len(rates) else ""
    discovery_count = sum((table["q_value"] < SIGNIFICANCE_LEVEL).any() for table in null_tables)
    power = ["", ""]
    if swapped_rows:
        rows = pd.concat(swapped_rows)
        power = [
            f"{(rows[name] < SIGNIFICANCE_LEVEL).mean():.0%}" for name in ("p_value", "q_value")
        ]
    print_row(
        scenario,
        f"{len(null_rows) / len(null_tables):,.0f}",
        f"{null_rows['beyond_noise'].mean():.1%}",
        worst_band,
        f"{discovery_count} of {len(null_tables)}",
        *power,
    )


def report_fusion_seeds(word_count: int, trial_count: int, rng: np.random.Generator) -> None:
    """Compare HM-SGE runs that differ in their seeds, or also in the inputs of a few words."""
    control_count = compute_control_count(word_count, has_corpus=False)
    null_tables, swapped_rows = defaultdict(list), defaultdict(list)
    for _ in range(trial_count):
        features = make_clustered_features(word_count, 32, seed=int(rng.integers(2**31)))
        row_indices, pair_count = np.arange(word_count), max(1, word_count // 100)
        swapped_indices = rng.choice(word_count // 4, pair_count, replace=False)
        swapped_indices = np.append(swapped_indices, word_count - 1 - swapped_indices[::-1])
        row_indices[swapped_indices] = swapped_indices[::-1]
        graphs, swapped_graphs = (
            [
                fit_graphs(inputs, seed=int(seed))[JOINT_GRAPH]
                for seed in rng.integers(2**31, size=control_count + extra_count)
            ]
            for inputs, extra_count in (
                (build_inputs(features), 2),
                (build_inputs({name: rows[row_indices] for name, rows in features.items()}), 1),
            )
        )
        for scenario, rerun_count in (("auto", control_count), ("one rerun", 1)):
            for _ in range(_DIFFS_PER_SEED_TRIAL):
                first, second, *reruns = (graphs[index] for index in rng.permutation(len(graphs)))
                reruns = reruns[:rerun_count]
                null_tables[scenario].append(diff_with_reruns((first, second), (reruns, reruns)))
            swapped_reruns = swapped_graphs[1:] if scenario == "auto" else []
            table = diff_with_reruns((first, swapped_graphs[0]), (reruns, swapped_reruns))
            swapped_rows[scenario].append(table.iloc[swapped_indices])
    for scenario, tables in null_tables.items():
        report_scenario(f"HM-SGE seeds, {scenario}", tables, swapped_rows[scenario])


def diff_swapped_corpora(
    method: SkipGram, texts: Sequence[TokenText], pair_count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Swap frequent words of similar frequency in the second text, and return their rows."""
    counts = stack_counts(texts, texts[0].words).min(1)
    indices = rng.choice(np.flatnonzero(counts >= _MIN_SWAPPED_COUNT), 2 * pair_count, False)
    words = [texts[0].words[index] for index in indices[np.argsort(counts[indices])]]
    return diff_corpora(method, (texts[0], swap_contexts(texts[1], words)), rng).loc[words]


def report_synthetic_corpora(word_count: int, trial_count: int, rng: np.random.Generator) -> None:
    """Compare skip-gram runs on random halves of a corpus whose documents have topics."""
    method = SkipGram(dimensions=24, epochs=3, threads=1)
    for unit in ("documents", "lines"):
        null_tables, swapped_rows = [], []
        for trial_index in range(trial_count):
            words, documents = generate_documents(word_count, max(300, 2 * word_count), rng)
            texts = split_documents(words, documents, rng, by_line=unit == "lines")
            null_tables.append(diff_corpora(method, texts, rng))
            if trial_index % 2 == 0:
                pair_count = max(1, word_count // 100)
                swapped_rows.append(diff_swapped_corpora(method, texts, pair_count, rng))
        report_scenario(f"Synthetic halves, by {unit}", null_tables, swapped_rows)


def read_articles(corpus_directory: Path) -> tuple[list[str], Documents]:
    """Return the words of a slice of the corpus, and its articles as lines of token ids."""
    articles = pd.read_csv(corpus_directory / "articles.tsv.xz", sep="\t", quoting=3)
    articles = articles[_FIRST_ARTICLE:]
    id_by_word, documents, token_count = defaultdict(count().__next__), [], 0
    with lzma.open(corpus_directory / "wikipedia.txt.xz", "rt", encoding="utf-8") as stream:
        lines = islice(stream, int(articles["first_line"].iloc[0]) - 1, None)
        for line_count in articles["lines"]:
            word_lists = map(str.split, islice(lines, line_count))
            documents.append([np.array([id_by_word[word] for word in row]) for row in word_lists])
            if (token_count := token_count + sum(map(len, documents[-1]))) > _REAL_TOKEN_COUNT:
                break
    return list(id_by_word), documents


def report_real_corpus(corpus_directory: Path, rng: np.random.Generator) -> None:
    """Compare skip-gram runs on halves of real text, and runs that differ in their seeds."""
    method, (words, documents) = (
        SkipGram(dimensions=100, threads=1),
        read_articles(corpus_directory),
    )
    for unit in ("lines", "articles"):
        texts = split_documents(words, documents, rng, by_line=unit == "lines")
        swapped_rows = [diff_swapped_corpora(method, texts, 20, rng)] if unit == "articles" else []
        report_scenario(
            f"Wikipedia halves, by {unit}", [diff_corpora(method, texts, rng)], swapped_rows
        )
    first, second, *reruns = (fit_text(method, texts[0], seed) for seed in range(5))
    for scenario, rerun_count in (("auto", len(reruns)), ("one rerun", 1)):
        table = diff_with_reruns((first, second), [reruns[:rerun_count]] * 2)
        report_scenario(f"Wikipedia seeds, {scenario}", [table], [])


def report_diff_calibration(data_directory: Path | None) -> None:
    """Print the Markdown table. Without `data_directory`, it has only the synthetic scenarios."""
    titles = ["Scenario", "Words", "False positives", "In the worst frequency band"]
    titles += ["Null diffs with any q < 0.05", "Power", "Power at q < 0.05"]
    print_row(*titles)
    print("|" + "---|" * len(titles))
    for word_count, trial_count in _SEED_TRIAL_COUNTS.items():
        report_fusion_seeds(word_count, trial_count, np.random.default_rng([_SEED, word_count]))
    for word_count, trial_count in _CORPUS_TRIAL_COUNTS.items():
        rng = np.random.default_rng([_SEED, word_count])
        report_synthetic_corpora(word_count, trial_count, rng)
    if data_directory:
        report_real_corpus(data_directory / "corpus", np.random.default_rng(_SEED))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help=DATA_DIRECTORY_HELP)
    report_diff_calibration(parser.parse_args().data)


if __name__ == "__main__":
    main()
