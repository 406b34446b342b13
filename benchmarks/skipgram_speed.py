"""Time skip-gram beside gensim, and measure the cost of the visual objectives."""

import argparse
import lzma
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from gensim_environment import prepare_environment, run_job
from measurement import DATA_DIRECTORY_HELP, measure_python_process, print_row, time_call
from workspaces import open_temporary_workspace

from wordstrata import SkipGram, Workspace

REPEAT_COUNT = 3


def report_throughput(workspace: Workspace, corpus_path: Path, men_path: Path) -> None:
    """Print the words per second and the MEN score of one epoch, beside gensim's."""
    print_row("Negatives", "Threads", "Words/s", "gensim's", "Ratio", "MEN", "gensim's")
    rated_words = [word for line in men_path.read_text().splitlines() for word in line.split()[:2]]
    for negative, threads in product((0, 5), (1, 2)):
        name, settings = (
            f"n{negative}t{threads}",
            {"negative": negative, "epochs": 1, "min_count": 10},
        )
        method = replace(SkipGram.paper(), threads=threads, **settings)
        rate = workspace.train(method, name, corpus=corpus_path).epochs[0]["words_per_second"]
        gensim_path = corpus_path.with_name(f"{name}.bin")
        token_count, _, gensim_seconds = run_job(
            "train_skipgram", corpus_path, {"workers": threads, **settings}, gensim_path
        )
        gensim_rate = token_count / gensim_seconds
        gensim_ref = workspace.ingest(gensim_path, name, words=rated_words).ref
        scores = workspace.evaluate(name, gensim_ref, ratings=men_path)["score"]
        print_row(
            negative, threads, f"{rate:,.0f}", f"{gensim_rate:,.0f}", rate / gensim_rate, *scores
        )


def report_command_time(workspace: Workspace, corpus_path: Path, repeat_count: int = 1) -> None:
    """Print the median time of the complete command, beside gensim's process and its parts."""
    arguments = ["-P", "-m", "wordstrata", "train", "skipgram", "--corpus", corpus_path]
    arguments += ["--preset", "paper", "--epochs", 2, "--vocabulary", 10_000]
    arguments += ["--workspace", workspace.server_status().workspace]
    settings = {"negative": 0, "epochs": 2, "workers": 2, "min_count": 5}
    prepare_environment()
    rows = []
    for repetition in range(repeat_count):
        seconds, _ = measure_python_process(*arguments, "--name", f"{corpus_path.stem}{repetition}")
        process_seconds, (_, scan_seconds, training_seconds) = time_call(
            partial(run_job, "train_skipgram", corpus_path, settings)
        )
        rows.append((seconds, process_seconds, scan_seconds + training_seconds))
    print_row("", "Command", "gensim's process", "Its scan and training")
    print_row(corpus_path.name, *map(median, zip(*rows, strict=True)))


def report_visual_cost(workspace: Workspace, corpus_path: Path) -> None:
    """Print the relative time of models A and B in epoch 1, when most words violate the margin."""
    print_row("", "Plain words/s", "A's time", "B's time")
    for preset, method in (("paper", SkipGram.paper()), ("defaults", SkipGram())):
        rates: dict[str | None, list[float]] = {None: [], "a": [], "b": []}
        for repetition, variant in product(range(REPEAT_COUNT), rates):
            run = workspace.train(
                replace(method, epochs=1, vocabulary=100, min_count=10, variant=variant or "a"),
                f"{preset}{variant}{repetition}",
                corpus=corpus_path,
                visual=variant and "visual",
            )
            rates[variant].append(run.epochs[0]["words_per_second"])
        plain_rate, a_rate, b_rate = map(median, rates.values())
        print_row(preset, f"{plain_rate:,.0f}", plain_rate / a_rate, plain_rate / b_rate)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--megabytes", type=int, default=60, help="the part of the corpus to use")
    arguments = parser.parse_args()
    data_directory = arguments.data
    with open_temporary_workspace() as (workspace, directory):
        corpus_path = directory / "wikipedia.txt"  # gensim's fastest mode needs a plain file.
        with lzma.open(data_directory / "corpus/wikipedia.txt.xz") as source:
            lines = source.readlines(arguments.megabytes * 10**6)
        corpus_path.write_bytes(b"".join(lines))
        workspace.ingest(data_directory / "corpus/visual.npz", "visual")
        report_visual_cost(workspace, corpus_path)
        small_corpus_path = directory / "first-6-MB.txt"
        small_corpus_path.write_bytes(corpus_path.read_bytes()[:6_000_000])
        report_command_time(workspace, small_corpus_path, REPEAT_COUNT)
        report_command_time(workspace, corpus_path)
        men_path = data_directory / "ratings/MEN_dataset_natural_form_full"
        report_throughput(workspace, corpus_path, men_path)


if __name__ == "__main__":
    main()
