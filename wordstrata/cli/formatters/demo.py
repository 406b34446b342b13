"""Format the report of `demo`."""

import shlex
from collections.abc import Iterator

from wordstrata.cli.formatters.diff import format_diff
from wordstrata.cli.formatters.layout import format_table
from wordstrata.cli.formatters.query import format_communities
from wordstrata.cli.formatters.train import format_run
lazy from wordstrata.demo.pipeline import DemoResult

_MAX_COMMUNITIES = 8
_MAX_COMMUNITY_WORDS = 7
_MAX_CHANGED_WORDS = 3


def format_demo(result: DemoResult, program: str) -> Iterator[str]:
    """Format the demo's results, and commands to run next.

    Parameters
    ----------
    result
        The demo's results.
    program
        The shell word that runs `wordstrata`.

    Yields
    ------
    str
        The lines of the report.
    """
    yield from format_run(result.run)

    yield from _format_heading("Nearest words in the text input, the visual input and the run:")
    neighbour_rows = (
        (word if index == 0 else "", ref, ", ".join(neighbours))
        for word, neighbours_by_ref in result.neighbours.items()
        for index, (ref, neighbours) in enumerate(neighbours_by_ref.items())
    )
    yield from format_table(("word", "version", "neighbours"), neighbour_rows)

    yield from _format_heading("The largest communities:")
    communities = result.communities.head(_MAX_COMMUNITIES).to_dict("records")
    yield from format_communities(communities, _MAX_COMMUNITY_WORDS)

    yield from _format_heading("The effect of the text modality on the visual graph:")
    yield from format_diff(result.diff, _MAX_CHANGED_WORDS, show_communities=False)

    yield from _format_heading("Next commands:")
    yield f"  export WORDSTRATA_WORKSPACE={shlex.quote(str(result.workspace))}"
    run_name = result.run.name
    for command in (
        "explore",
        "log",
        f"neighbours violin --at {run_name}",
        f"history owl --at {run_name}/visual",
        f"diff input/text {run_name} --word owl",
        "query",
        "cypher 'MATCH (v:GraphVersion) RETURN v.ref, v.loss'",
        "server stop",
    ):
        yield f"  {program} {command}"


def _format_heading(title: str) -> list[str]:
    return ["", title, ""]
