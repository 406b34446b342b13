"""Read a word's neighbourhood in one version, with the edits and weights that a user set."""

from dataclasses import dataclass, field

from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.graphstore.versions import Version
from wordstrata.services.neighbour_search import find_neighbours


@dataclass(frozen=True)
class Neighbourhood:
    """A word's neighbourhood in one version, or the reason why there is none.

    Attributes
    ----------
    version
        The version, if it exists.
    rows
        The rows of `neighbours.graph`: the word, and then its neighbours. Each also has `pending`,
        `weight` and `original_weight`, which are those of `Workspace.neighbours` in an edited or
        ingested graph.
    other_pending_edits
        The `word`, `kind` and `cosine` of the word's pending edits that no row shows.
    error
        The reason why there are no rows.
    """

    version: Version | None = None
    rows: list[QueryRow] = field(default_factory=list)
    other_pending_edits: list[QueryRow] = field(default_factory=list)
    error: str | None = None


def read_neighbourhood(context: RequestContext, version: Version, word: str) -> Neighbourhood:
    """Read the neighbourhood of `word`, in exactly that spelling, in `version`."""
    parameters = {"at": version.ref, "word": word, "k": DEFAULT_NEIGHBOUR_COUNT}
    rows = context.query_runner.run_resolved_query("neighbours.graph", **parameters).to_records()
    if not rows:
        return Neighbourhood(version, error=f"{version.ref} has no word {word!r}.")
    context.record_query("neighbours.graph", **parameters)
    rows = [{"pending": False, "weight": None, "original_weight": None, **row} for row in rows]
    if not (version.edit_count or version.user_weight_count or version.has_given_edges):
        return Neighbourhood(version, rows)

    neighbours = find_neighbours(context.query_runner, word, version.ref, DEFAULT_NEIGHBOUR_COUNT)
    context.record_query("neighbours.top", **parameters)
    if version.edit_count:
        context.record_query("versions.edits", at=version.ref)
    record_by_word = {record["word"]: record for record in neighbours.to_records()}
    listed_words = {row["word"] for row in rows}
    return Neighbourhood(
        version,
        [row | record_by_word.get(row["word"], {}) for row in rows],
        [
            edit
            for edit in neighbours.attrs.get("pending_edits", ())
            if edit["word"] not in listed_words
        ],
    )
