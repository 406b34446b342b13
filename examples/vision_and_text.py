"""Answer "what does vision add to text?" with tables, a figure and a methods paragraph.

python vision_and_text.py text.vec visual.csv ratings.csv categories.csv
"""

import argparse
from pathlib import Path

from wordstrata import HMSGE, Workspace

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("text", help="text vectors")
parser.add_argument("visual", help="visual vectors")
parser.add_argument("ratings", help="rated word pairs: a file, or a name such as semsim")
parser.add_argument("categories", help="word categories: a file, or a name such as mcrae")
parser.add_argument("--output-directory", type=Path, default=Path("vision-and-text"))
parser.add_argument("--workspace", default="wordstrata-examples")
arguments = parser.parse_args()
output_directory = arguments.output_directory
output_directory.mkdir(parents=True, exist_ok=True)

with Workspace(arguments.workspace) as ws:
    ws.ingest(arguments.text, modality="text")
    ws.ingest(arguments.visual, modality="visual")

    # The three runs have the same words and settings. Training alone raises the scores, so the
    # baseline is a run without vision, and not the text input.
    modalities = ["text", "visual"]
    ws.train(HMSGE(), name="text-and-vision", modalities=modalities, words="shared")
    words = list(ws.vectors("text-and-vision").index)
    ws.train(HMSGE(), name="text-only", modalities=["text"], words=words)
    ws.train(HMSGE(), name="shuffled-vision", modalities=modalities, words=words, shuffle="visual")

    benchmarks = {"ratings": arguments.ratings, "within_categories": arguments.categories}
    scores = ws.evaluate(
        ["text-only", "text-and-vision", "shuffled-vision"],
        **benchmarks,
        csv=output_directory / "scores.csv",
        latex=output_directory / "scores.tex",
    )
    partition = ws.evaluate(
        "text-and-vision", **benchmarks, partition=True, latex=output_directory / "variance.tex"
    ).dropna(subset="predictors")
    ws.plot_scores(scores, output_directory / "scores.pdf")
    ws.plot_scores(partition, output_directory / "variance.pdf")
    methods = ws.describe("text-and-vision").methods

(output_directory / "methods.txt").write_text(methods + "\n", "utf-8")
columns = ["benchmark", "metric", "score", "low", "high"]
print(scores[["ref", *columns, "difference", "difference_p"]].to_string(index=False), end="\n\n")
print(partition[columns].to_string(index=False), end="\n\n")
print(methods)
