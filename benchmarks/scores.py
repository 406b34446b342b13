"""Score HM-SGE on vocabularies other than the 509 nouns."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import parse_data_directory, print_row
from workspaces import open_temporary_workspace

import wordstrata.demo
from wordstrata import HMSGE, SNF, Concat, Smooth, Workspace

SEEDS = range(5)

_EDGE_QUERY = """
MATCH (v:GraphVersion {ref: $ref}) MATCH (m:Meaning {version: v.id})-[:NEAR]->(n)
RETURN m.word, n.word
"""


def report_demo(workspace: Workspace, data_directory: Path) -> None:
    """Score the demo's words on MEN, SimLex-999 and the AP categories.

    Each row is the mean over its versions, each scored on all of the words that it covers.
    """
    for name in ("text", "visual"):
        workspace.ingest(Path(wordstrata.demo.__file__).with_name(f"{name}.npz"), name)
    refs_by_title = {
        "Default": [workspace.train(HMSGE(), f"base{seed}", seed=seed).ref for seed in SEEDS],
        "Concatenation": [workspace.train(Concat(), "concat").ref],
        "Smoothed concatenation": [workspace.train(Smooth(), "smooth").ref],
        "SNF": [workspace.train(SNF(), "snf").ref],
        "Text": ["input/text"],
        "Visual": ["input/visual"],
    }
    directory = data_directory / "ratings"
    benchmarks = {
        "ratings": [directory / "MEN_dataset_natural_form_full", directory / "SimLex-999.txt"],
        "categories": directory / "ap.csv",
    }
    for index, (title, refs) in enumerate(refs_by_title.items()):
        scores = pd.concat(workspace.evaluate(ref, **benchmarks) for ref in refs)
        groups = scores[scores["metric"] != "purity"].groupby("benchmark", sort=False)
        if index == 0:
            print_row("", *groups.groups, "Used", "Minimum")
        used_counts, min_scores = groups["used"].min(), groups["score"].min().round(3)
        print_row(title, *groups["score"].mean(), used_counts.tolist(), min_scores.tolist())


def get_synset(concept: str) -> str:
    """Return the WordNet id in a concept's sense tag."""
    return concept[-10:-1]


def build_kin_predicate(hypernyms: pd.DataFrame) -> Callable[[str, str], bool]:
    """Return a test for a parent, child or sibling, by the rows (child, parent) of `hypernyms`."""
    parents = defaultdict(set)
    for child, parent in hypernyms.to_numpy():
        parents[child].add(parent)

    def is_parent_child_or_sibling(first: str, second: str) -> bool:
        return first in parents[second] or bool(parents[first] & {second, *parents[second]})

    return is_parent_child_or_sibling


def report_concepts(workspace: Workspace, data_directory: Path) -> None:
    """Score the 21,843 concepts against the nouns' ratings and WordNet's hypernyms."""
    for name in ("definitions", "visual"):
        workspace.ingest(data_directory / f"concepts/{name}.npz", name)
    ref_by_title = {
        "Default": workspace.train(HMSGE(), "base", keep="final").ref,
        "Concatenation": workspace.train(Concat(), "concat").ref,
        "Smoothed concatenation": workspace.train(Smooth(), "smooth").ref,
    }
    is_kin = build_kin_predicate(pd.read_table(data_directory / "concepts/hypernyms.tsv"))
    noun_synsets = pd.read_table(data_directory / "nouns/synsets.tsv", index_col=0).iloc[:, 0]
    print_row("", "SemSim", "VisSim", "Kin@10", "Pairs")
    for title, ref in ref_by_title.items():
        edges = workspace.cypher(_EDGE_QUERY, ref=ref).map(get_synset).to_numpy()
        kin_fraction = np.mean([is_kin(*edge) for edge in edges])
        vectors = workspace.vectors(ref).rename(get_synset).reindex(noun_synsets)
        vectors = vectors.set_axis(noun_synsets.index).dropna()
        noun_ref = workspace.ingest(vectors, "nouns", replace=True, keep_first=True).ref
        scores = workspace.evaluate(
            noun_ref, ratings=data_directory / "ratings/similarity_judgements.txt"
        )
        print_row(title, *scores["score"], kin_fraction, scores["used"][0])


def main() -> None:
    """Run the benchmark."""
    data_directory = parse_data_directory(__doc__)
    for title, report_scores in (("demo", report_demo), ("concepts", report_concepts)):
        print(f"\n{title}")
        with open_temporary_workspace() as (workspace, _):
            report_scores(workspace, data_directory)


if __name__ == "__main__":
    main()
