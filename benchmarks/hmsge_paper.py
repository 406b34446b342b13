"""Reproduce the HM-SGE paper's Tables 1 to 4 and Figure 3, and then run the ablations."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from hmsge_ablations import report_ablations
from matplotlib.figure import Figure
from measurement import parse_data_directory, print_row
from noun_experiment import NounExperiment
from workspaces import open_temporary_workspace

from wordstrata import CCA, CTL, GCN, HMSGE, SAE, SNF, SVD, Concat, Smooth, Workspace
from wordstrata.core.arrays import normalize_rows
from wordstrata.embedding.base import FusionMethod
from wordstrata.evaluation.clustering_metrics import cluster_words

METHOD_NOTE = """\
Scores are means of three seeds, with the paper's in brackets. The ratings are the same.
The inputs differ, as the paper's are not published: `definitions` stands in for its text
attributes, `text` for its skip-gram vectors, and `visual` for its visual attributes. So does the
assignment of words to categories. The GCN's F is on the words whose labels it did not see."""

PUBLISHED_SCORES = pd.read_csv(Path(__file__).with_name("hmsge_published.csv"), index_col=[0, 1])
TABLE_1 = {
    "HM-SGE": HMSGE(),
    "HM-SGE, paper preset": HMSGE.paper(),
    "SAE": SAE(),
    "GCN": GCN(),
    "SVD": SVD(),
    "CCA": CCA(),
    "Concatenation": Concat(),
    "CTL": CTL(),
    "SNF": SNF(),
    "Smoothed concatenation": Smooth(),
}
TABLE_2 = {
    "HM-SGE": HMSGE(),
    "Layer 2 only": HMSGE(layer=2),
    "Layer 1 only": HMSGE(layer=1),
    "Concatenation": Concat(),
}
TABLE_3 = (
    "lettuce-spinach, clarinet-trombone, cabbage-lettuce, airplane-helicopter, cello-violin, "
    "leopard-tiger, raspberry-strawberry, chapel-church, cloak-robe, cabbage-spinach, pants-shirt, "
    "blouse-dress"
)
PUBLISHED_CLUSTER_SIZES = {"catfish": 14, "ambulance": 10, "bike": 10, "ant": 12, "apartment": 20}
TABLE_4 = {
    "cabin": "hut, cottage, house, shack, bungalow",
    "ox": "bull, cow, pony, sheep",
    "sardine": "tuna, salmon, trout",
    "bagpipe": "accordion, tuba",
    "hamster": "squirrel, chipmunk, rat, groundhog",
    "spoon": "ladle",
}
FIGURE_3_CATEGORIES = (
    "food animal bird tools mammal weapon instrument transportation clothing device"
)
FIGURE_PATH = Path("build/hmsge_figure_3.png")


def report_scores(experiment: NounExperiment, methods: dict[str, FusionMethod]) -> None:
    """Print each method's scores for the text, visual and joint graphs, beside the paper's."""
    print_row("Text", "Method", *PUBLISHED_SCORES.columns)
    for text_modality, (title, method) in product(("definitions", "text"), methods.items()):
        modalities = text_modality, "visual"
        runs = experiment.train_runs(method, ",".join(modalities))
        if isinstance(method, Concat):
            modality_scores = [
                experiment.compute_mean_scores([f"input/{name}"]) for name in modalities
            ]
        elif method.learns_modality_graphs:
            modality_scores = [
                experiment.compute_mean_scores([f"{run}/{name}" for run in runs])
                for name in modalities
            ]
        else:
            modality_scores = [[np.nan] * 3] * 2
        measured = np.transpose([*modality_scores, experiment.compute_mean_scores(runs)]).ravel()
        published = PUBLISHED_SCORES.reindex([(text_modality, title.split(",")[0])]).iloc[0]
        print_row(text_modality, title, *map(format_scores, measured, published))


def format_scores(measured: float, published: float) -> str:
    """Return `measured (published)`, without whichever is NaN."""
    return f"{measured:.3f} ({published:.2f})".replace("(nan)", "").replace("nan", "").strip()


def report_pairs_and_clusters(workspace: Workspace, run: str) -> None:
    """Print the most similar pairs and five words' clusters, as in Table 3."""
    pairs = workspace.query("neighbours.strongest_pairs", at=run, limit=12)
    print("Measured:", ", ".join(map("-".join, pairs.iloc[:, :2].to_numpy())))
    print("Published:", TABLE_3)
    vectors = workspace.vectors(run)
    clusters = pd.Series(cluster_words(vectors.to_numpy())[0], vectors.index)
    print_row("Word", "Published cluster size", "Measured cluster")
    for word, size in PUBLISHED_CLUSTER_SIZES.items():
        print_row(word, size, ", ".join(clusters.index[clusters == clusters[word]]))


def report_close_words(workspace: Workspace, run: str) -> None:
    """Print six words' closest neighbours in each input and in `run`, as in Table 4."""
    print_row("Word", "Definitions", "Visual", "HM-SGE", "Published HM-SGE")
    for word, published in TABLE_4.items():
        refs = ("input/definitions", "input/visual", run)
        neighbours = (
            workspace.query("neighbours.close", at=ref, word=word)["word"] for ref in refs
        )
        print_row(word, *map(", ".join, neighbours), published)


def plot_matrices(experiment: NounExperiment, ref_by_title: dict[str, str]) -> None:
    """Write the cosine matrix of each version, ordered by category, as in Figure 3."""
    categories = pd.read_table(experiment.categories_path, index_col="category")
    words = categories["word"].loc[FIGURE_3_CATEGORIES.split()]
    words = words[words.isin(experiment.workspace.vectors("input/visual").index)]
    boundaries = words.groupby(level=0, sort=False).size().cumsum()
    figure = Figure((18, 5), layout="constrained")
    for axes, (title, ref) in zip(figure.subplots(1, 4), ref_by_title.items(), strict=True):
        unit_vectors = normalize_rows(experiment.workspace.vectors(ref).loc[words].to_numpy(float))
        cosines = unit_vectors @ unit_vectors.T
        low, high = np.quantile(cosines[np.triu_indices(len(cosines), 1)], (5 / 8, 1))
        axes.imshow(cosines, vmin=low, vmax=high)
        for draw_line, boundary in product((axes.axhline, axes.axvline), boundaries.iloc[:-1]):
            draw_line(boundary - 0.5, color="white", linestyle="--", linewidth=0.5)
        axes.set(title=title, xticks=[])
        axes.set_yticks(boundaries - np.diff(boundaries, prepend=0) / 2, boundaries.index)
    FIGURE_PATH.parent.mkdir(exist_ok=True)
    figure.savefig(FIGURE_PATH)


def main() -> None:
    """Run the benchmark."""
    data_directory = parse_data_directory(__doc__)
    with open_temporary_workspace() as (workspace, directory):
        experiment = NounExperiment(workspace, data_directory)
        experiment.ingest_modalities()
        print(METHOD_NOTE, "\n\nTable 1")
        report_scores(experiment, TABLE_1)
        for title, published in PUBLISHED_SCORES.loc["raw"].iterrows():
            print_row("Quoted", title, *(format_scores(np.nan, score) for score in published))
        print("\nTable 2")
        report_scores(experiment, TABLE_2)
        hmsge_run, concat_run = (
            experiment.train_runs(method, "definitions,visual")[0] for method in (HMSGE(), Concat())
        )
        print("\nTable 3")
        report_pairs_and_clusters(workspace, hmsge_run)
        print("\nTable 4")
        report_close_words(workspace, hmsge_run)
        input_refs = {"Definitions": "input/definitions", "Visual": "input/visual"}
        plot_matrices(experiment, {**input_refs, "Concatenation": concat_run, "HM-SGE": hmsge_run})
        print(f"\nFigure 3 is {FIGURE_PATH}")
        report_ablations(experiment, directory)


if __name__ == "__main__":
    main()
