"""Time edits, user-set weights and merges, beside a plain Cypher copy of the same version."""

from functools import partial
from pathlib import Path

from measurement import measure_python_process, parse_data_directory, print_row, time_call
from workspaces import open_temporary_workspace

from wordstrata import Workspace

# What a user of Neo4j alone would run to keep the earlier state, with no hashes or atomicity.
_COPY_STATEMENTS = (
    """MATCH (meaning:Meaning {version: $version})-[:OF]->(word)
    CALL (meaning, word) {
      CREATE (copy:Meaning)-[:OF]->(word) SET copy = properties(meaning), copy.version = -1
    } IN TRANSACTIONS""",
    """MATCH (meaning:Meaning {version: $version})
    CALL (meaning) {
      MATCH (meaning)-[edge:NEAR]->(neighbour), (source:Meaning {version: -1, word: meaning.word})
      MATCH (target:Meaning {version: -1, word: neighbour.word})
      CREATE (source)-[copy:NEAR]->(target) SET copy = properties(edge)
    } IN TRANSACTIONS""",
)


def copy_with_cypher(workspace: Workspace) -> None:
    """Copy the meanings and edges of the first version inside the server."""
    for statement in _COPY_STATEMENTS:
        workspace.cypher(statement, {"version": 1}, write=True)


def report_timings(path: Path) -> None:
    """Ingest `path`, and print the seconds of each command on that version."""
    with open_temporary_workspace() as (workspace, directory):
        word_count = workspace.ingest(path, "text").words
        query = "MATCH (m:Meaning {version: 1})-[:NEAR]->(n) RETURN m.word, n.word, 1 LIMIT 1000"
        rows = workspace.cypher(query).to_numpy().tolist()
        arguments = ("left", "right", "--tag", "merged", "--workspace", directory / "workspace")
        calls = {
            "edge link": partial(workspace.edge_link, *rows[0][:2], at="input/text", tag="left"),
            "edge set, 1,000 rows": partial(workspace.edge_set, rows, at="input/text", tag="right"),
            "merge, CLI": partial(measure_python_process, "-m", "wordstrata", "merge", *arguments),
            "merge, replayed": partial(workspace.merge, "left", "right", tag="merged"),
            "A copy in plain Cypher": partial(copy_with_cypher, workspace),
        }
        for title, call in calls.items():
            print_row(word_count, title, time_call(call)[0])


def main() -> None:
    """Run the benchmark."""
    directory = parse_data_directory(__doc__)
    print_row("Words", "Command", "Seconds")
    report_timings(directory / "nouns/text.vec")
    report_timings(directory / "concepts/definitions.npz")


if __name__ == "__main__":
    main()
