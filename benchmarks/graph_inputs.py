"""Score half of WordNet's hypernyms as a modality on the other half, and time `ingest --graph`."""

import argparse
from functools import partial
from itertools import count
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from measurement import DATA_DIRECTORY_HELP, measure_python_process, measure_seconds, print_row
from scores import build_kin_predicate, get_synset
from sklearn.decomposition import TruncatedSVD
from workspaces import open_temporary_workspace

from wordstrata import HMSGE, Concat, Source, fit_embedding
from wordstrata.embedding.graph_builder import build_input_edges
from wordstrata.services.source import read_source

METHODS = {"hmsge": HMSGE(), "concat": Concat()}
SPLIT_SEED = 0  # The constants of the method were chosen with seed 1.
REPEAT_COUNT_BY_WORD_COUNT = {509: 3, 21_843: 1}


def report_scores(data_directory: Path, method_name: str) -> None:
    """Score the concepts whose parents are held out: without the graph, with it, and shuffled."""
    directory = data_directory / "concepts"
    inputs = {name: directory / f"{name}.npz" for name in ("definitions", "visual")}
    words = sorted(np.load(inputs["visual"])["words"].tolist())
    word_by_synset = {get_synset(word): word for word in words}
    hypernyms = pd.read_table(directory / "hypernyms.tsv")
    hypernyms = hypernyms.map(lambda synset: word_by_synset.get(synset, synset))
    rng = np.random.default_rng(SPLIT_SEED)
    children = sorted(set(hypernyms["synset"]))
    is_given = hypernyms["synset"].isin(rng.permutation(children)[: len(children) // 2])
    given, held_out = hypernyms[is_given], hypernyms[~is_given]
    is_kin, is_given_kin, is_held_out_kin = map(build_kin_predicate, (hypernyms, given, held_out))
    query_rows = np.flatnonzero(np.isin(words, held_out["synset"]))

    # The control has the same words and the same edges, but the words are permuted.
    nodes = sorted(set(given.to_numpy().ravel()).intersection(words))
    permutation = dict(zip(nodes, rng.permutation(nodes).tolist(), strict=True))
    shuffled = given.map(lambda node: permutation.get(node, node))
    graphs = {"None": None, "Half of WordNet": given, "Shuffled": shuffled}

    print(f"\n{method_name}: {len(given):,} given edges, {len(query_rows):,} held-out concepts")
    print_row("Graph", "Kin@10", "Change", "Standard error", "Kin by held-out rows alone")
    baseline_scores = None
    for title, edges in graphs.items():
        graph_input = {} if edges is None else {"wordnet": Source(edges, graph=True)}
        vectors = fit_embedding(METHODS[method_name], inputs | graph_input, words=words)
        targets = build_input_edges(vectors.to_numpy(), "cpu").targets
        pairs = [(words[row], words[target]) for row in query_rows for target in targets[row]]
        is_hit = [is_kin(*pair) and not is_given_kin(*pair) for pair in pairs]
        scores = np.reshape(is_hit, (len(query_rows), -1)).mean(1)
        baseline_scores = scores if baseline_scores is None else baseline_scores
        changes = scores - baseline_scores
        standard_error = changes.std() / len(changes) ** 0.5
        strict_score = np.mean([is_held_out_kin(*pair) for pair in pairs])
        print_row(title, scores.mean(), changes.mean(), standard_error, strict_score)


def generate_edges(word_count: int) -> pd.DataFrame:
    """Return up to ten weighted edges for each word, whose targets follow Zipf's law."""
    rng = np.random.default_rng(0)
    probabilities = 1 / np.arange(1, word_count + 1)
    targets = rng.choice(word_count, 10 * word_count, p=probabilities / probabilities.sum())
    edges = pd.DataFrame({"source": np.arange(word_count).repeat(10), "target": targets})
    edges = edges[edges["source"] != edges["target"]].drop_duplicates().map("word{}".format)
    return edges.assign(weight=rng.integers(1, 100, len(edges)))


def embed_with_peers(path: Path) -> None:
    """Read an edge list with pandas and networkx, and embed it with scikit-learn's SVD."""
    network = nx.from_pandas_edgelist(pd.read_csv(path), edge_attr=True)
    TruncatedSVD(256).fit_transform(nx.to_scipy_sparse_array(network, dtype=np.float32))


def report_speed() -> None:
    """Time reading and embedding a CSV file, and storing it through Python and the CLI."""
    print_row("Words", "Edges", "Read and embed", "Peers", "ws.ingest", "wordstrata ingest")
    names = map("graph{}".format, count())
    with open_temporary_workspace() as (workspace, directory):
        path = directory / "edges.csv"
        command = ("-m", "wordstrata", "ingest", path, "--workspace", directory / "workspace")
        for word_count, repeat_count in REPEAT_COUNT_BY_WORD_COUNT.items():
            (edges := generate_edges(word_count)).to_csv(path, index=False)
            functions = (
                partial(read_source, Source(path, graph=True)),
                partial(embed_with_peers, path),
                lambda: workspace.ingest(path, next(names), graph=True),
                lambda: measure_python_process(*command, "--graph", "--modality", next(names)),
            )
            seconds = (measure_seconds(function, repeat_count) for function in functions)
            print_row(word_count, len(edges), *seconds)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--only", choices=[*METHODS, "speed"], help="run only this part")
    arguments = parser.parse_args()
    for method_name in METHODS:
        if arguments.only in (None, method_name):
            report_scores(arguments.data, method_name)
    if arguments.only in (None, "speed"):
        report_speed()


if __name__ == "__main__":
    main()
