"""A synthetic workload, from which Java learns the classes and the hot methods of a server."""

import numpy as np

from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.records import Edges, Graph, VersionContent
from wordstrata.graphstore.connection import Connection
from wordstrata.graphstore.deletion import delete_runs
from wordstrata.graphstore.drafts import create_drafts, fill_drafts
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.version_writer import begin_run, publish_step
from wordstrata.graphstore.versions import Version, list_versions

_RUN_NAME = "warmup"
_VERSION_COUNT = 2
_DIMENSIONS = 64
_DEGREE = 10
_COMMUNITY_COUNT = 20
_NEIGHBOUR_QUERY = """
MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(version)
MATCH (:Meaning {version: version.id, word: 'word 00000'})-[edge:NEAR]->(neighbour)
RETURN neighbour.word, round(edge.cosine, 2) AS cosine ORDER BY cosine DESC LIMIT 5
"""


def run_workload(connection: Connection, word_count: int) -> None:
    """Write, read and delete a run of `word_count` words in the new workspace of `connection`."""
    database = connection.get_database(create=True)
    rng = np.random.default_rng(0)
    run = RunRecord(name=_RUN_NAME, method="warmup", settings={}, seed=0, inputs={}, recipe_hash="")
    run = begin_run(database, run, {}, {})
    parents: list[Version] = []
    for _ in range(_VERSION_COUNT):
        contents = {JOINT_GRAPH: VersionContent(_generate_graph(rng, word_count))}
        with create_drafts(database, _RUN_NAME, contents) as draft_ids:
            fill_drafts(database, draft_ids, contents, lambda amount: None)
            publish_step(
                database,
                run,
                draft_ids,
                contents,
                {JOINT_GRAPH: parents},
                skipped_step_count=0,
                is_last_step=False,
            )
        parents = [resolve_reference(database, _RUN_NAME)]
        VersionReader.open(database, parents[0]).read_version()
    list_versions(database)
    database.run_query(_NEIGHBOUR_QUERY, {"at": _RUN_NAME}, from_user=True)
    delete_runs(connection, [_RUN_NAME], force=False)
    connection.reclaim_space()


def _generate_graph(rng: np.random.Generator, word_count: int) -> Graph:
    """Return a graph with random vectors, in which no word has a loop or a duplicate edge."""
    offsets = rng.choice(np.arange(1, word_count), _DEGREE, replace=False)
    targets = (np.arange(word_count)[:, None] + offsets) % word_count
    cosines = -np.sort(-rng.random(targets.shape, np.float32))
    return Graph(
        [f"word {index:05}" for index in range(word_count)],
        rng.standard_normal((word_count, _DIMENSIONS), np.float32),
        rng.integers(_COMMUNITY_COUNT, size=word_count),
        np.zeros(word_count, bool),
        Edges(targets, cosines, cosines),
    )
