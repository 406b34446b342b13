"""Time `neighbours` for a vector and a phrase, `to_scipy`, and `cypher` with a DataFrame.

Each is timed beside the shortest script that does the same from exported files or with the driver.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import neo4j
import numpy as np
import pandas as pd
from measurement import DATA_DIRECTORY_HELP, measure_python_process, measure_seconds, print_row
from sklearn.neighbors import kneighbors_graph
from workspaces import open_temporary_workspace

from wordstrata import HMSGE, Workspace
from wordstrata.ingest.pretrained.models import DEFAULT_TEXT_MODEL, load_text_model

_VISUAL_PATHS = {"nouns": "nouns/visual.csv", "concepts": "concepts/visual.npz"}
_PHRASE = "a bird that hunts at night"
_ROWS_QUERY = "UNWIND $rows AS row MATCH (:VocabularyWord {text: row.word}) RETURN sum(row.size)"
_SEARCH_SCRIPT = """
import sys
import numpy as np

{load_query}
with np.load(sys.argv[1]) as arrays:
    words, vectors = arrays["words"], arrays["vectors"]
print(words[np.argsort(-(vectors @ query) / np.linalg.norm(vectors, axis=1))[:10]])
"""
_LOAD_VECTOR = "query = np.load(sys.argv[2])"
_ENCODE_PHRASE = f"""from sentence_transformers import SentenceTransformer
query = SentenceTransformer({DEFAULT_TEXT_MODEL!r}).encode({_PHRASE!r})"""


def train_base_run(workspace: Workspace, visual_path: Path) -> None:
    """Train `base` on the visual vectors, and on their words as the text model encodes them."""
    workspace.ingest(visual_path, "visual")
    words = list(workspace.vectors("input/visual").index)
    workspace.ingest(words, "terms", encoder=DEFAULT_TEXT_MODEL)
    workspace.train(HMSGE(), "base", keep="final")


def measure_warm_seconds(function: Callable[[], object], repeat_count: int = 3) -> float:
    """Return the median wall time of `repeat_count` calls that follow a first one."""
    function()
    return measure_seconds(function, repeat_count)


def report_searches(workspace: Workspace, directory: Path) -> None:
    """Print the timings of `neighbours` in Python and as a process, and those of the peers."""
    model = load_text_model(DEFAULT_TEXT_MODEL, None, "cpu")
    own_vector = workspace.vectors("base").to_numpy()[:2].sum(0)
    vector_path, export_path = directory / "query.npy", directory / "export.npz"
    np.save(vector_path, own_vector)
    for title, ref, options, compute_query, load_query in (
        ("Vector", "base", {"vector": vector_path}, lambda: own_vector, _LOAD_VECTOR),
        ("Phrase", "input/terms", {"text": _PHRASE}, lambda: model.encode(_PHRASE), _ENCODE_PHRASE),
        ("Phrase", "base", {"text": _PHRASE}, None, None),
    ):
        [(name, value)] = options.items()
        arguments = (f"--{name}", value, "--at", ref, "--workspace", directory / "workspace")
        search = partial(workspace.neighbours, at=ref, **options)
        seconds = [
            measure_seconds(search),
            measure_seconds(search, 3),
            measure_python_process("-m", "wordstrata", "neighbours", *arguments)[0],
        ]
        if compute_query:
            matrix = np.load(workspace.export(ref, export_path).path)["vectors"]
            script = _SEARCH_SCRIPT.format(load_query=load_query)
            seconds += [
                measure_warm_seconds(partial(search_matrix, matrix, compute_query)),
                measure_python_process("-c", script, export_path, vector_path)[0],
            ]
        print_row(f"{title} at {ref}", *seconds)


def search_matrix(matrix: np.ndarray, compute_query: Callable[[], np.ndarray]) -> np.ndarray:
    """Return the indices of the ten rows of `matrix` with the highest dot products with a query."""
    return np.argsort(-(matrix @ compute_query()))[:10]


def report_tables(workspace: Workspace) -> None:
    """Print the timings of `to_scipy` and of a DataFrame parameter, and those of the peers."""
    vectors = workspace.vectors("base")
    search = partial(kneighbors_graph, vectors.to_numpy(), 10, n_jobs=-1)
    seconds = measure_warm_seconds(partial(workspace.to_scipy, "base"))
    print_row("to_scipy", "", seconds, "", measure_seconds(search))
    frame, status = pd.DataFrame({"size": vectors[0]}), workspace.server_status()
    auth = status.username, workspace.server_password()
    with neo4j.GraphDatabase.driver(status.uri, auth=auth) as driver:
        print_row(
            "cypher with a row for each word",
            "",
            measure_warm_seconds(partial(workspace.cypher, _ROWS_QUERY, rows=frame)),
            "",
            measure_warm_seconds(
                lambda: driver.execute_query(
                    _ROWS_QUERY, rows=frame.reset_index().to_dict("records")
                )
            ),
        )


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("datasets", nargs="*", choices=list(_VISUAL_PATHS))
    arguments = parser.parse_args()
    for dataset in arguments.datasets or _VISUAL_PATHS:
        with open_temporary_workspace() as (workspace, directory):
            train_base_run(workspace, arguments.data / _VISUAL_PATHS[dataset])
            print_row(dataset, "First call, s", "Later, s", "CLI, s", "Peer, s", "Its script, s")
            report_searches(workspace, directory)
            report_tables(workspace)


if __name__ == "__main__":
    main()
