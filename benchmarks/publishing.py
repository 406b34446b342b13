"""Time the table and the figure of scores, beside pandas' `to_latex` and matplotlib's `errorbar`.

The peers produce less: no caption, tests, value labels or line wrapping.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from measurement import measure_python_process, measure_seconds, print_row
from workspaces import open_temporary_workspace

from wordstrata.services.score_files import ScoreFiles

_WORD_COUNT = 100
_REPEAT_COUNT = 5
_PANEL_COLUMNS = 3


def write_peer_table(scores: pd.DataFrame, path: Path) -> None:
    """Write the scores and their intervals with pandas."""
    cells = scores.apply(lambda row: "{score:.3f} [{low:.3f}, {high:.3f}]".format(**row), axis=1)
    table = scores.assign(cell=cells).pivot(index="ref", columns="benchmark", values="cell")
    table.to_latex(path, escape=True)


def write_peer_figure(scores: pd.DataFrame, path: Path) -> None:
    """Write a panel of error bars for each benchmark with matplotlib."""
    figure, groups = Figure(layout="constrained"), scores.groupby("benchmark")
    row_count = -(-len(groups) // _PANEL_COLUMNS)
    figure.set_size_inches(7, 3 * row_count)
    for panel_number, (title, rows) in enumerate(groups, 1):
        axes = figure.add_subplot(row_count, _PANEL_COLUMNS, panel_number, title=title)
        errors = rows["score"] - rows["low"], rows["high"] - rows["score"]
        axes.errorbar(rows["score"], rows["ref"], xerr=errors, fmt="o")
    figure.savefig(path)


def report_timings(model_count: int, benchmark_count: int) -> None:
    """Print the timings for random models and ratings."""
    rng, words = np.random.default_rng(0), [f"w{index}" for index in range(_WORD_COUNT)]
    pairs = pd.DataFrame([(word, word2) for word in words for word2 in words if word < word2])
    pairs.columns = ["word", "word2"]
    ratings = [pairs.assign(rating=rng.random(len(pairs))) for _ in range(benchmark_count)]
    with open_temporary_workspace() as (workspace, directory):
        refs = [
            workspace.ingest((words, rng.standard_normal((_WORD_COUNT, 8))), f"m{index}").ref
            for index in range(model_count)
        ]
        scores = workspace.evaluate(refs, ratings=ratings)
        figure_path = directory / "scores.pdf"
        calls = [
            partial(ScoreFiles(None, directory / "scores.tex").write_scores, scores),
            partial(write_peer_table, scores, directory / "peer.tex"),
            partial(workspace.plot_scores, refs, figure_path),
            partial(write_peer_figure, scores, directory / "peer.pdf"),
        ]
        command = ("plot", "scores", *refs, figure_path, "--workspace", directory / "workspace")
        print_row(
            f"{model_count} × {benchmark_count}",
            *(measure_seconds(call, _REPEAT_COUNT) for call in calls),
            measure_python_process("-m", "wordstrata", *command)[0],
        )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print_row("Models × benchmarks", "LaTeX", "pandas", "`plot_scores`", "matplotlib", "CLI")
    print_row(*["---"] * 6)
    report_timings(3, 2)
    report_timings(15, 8)
