"""The Diff view: a comparison of any two versions."""

from functools import lru_cache

from flask import Blueprint

from wordstrata.core.constants import EDIT_METHOD, INPUT_RUN, JOINT_GRAPH
from wordstrata.core.errors import NotFoundError
from wordstrata.explorer.errors import InvalidArgumentError
from wordstrata.explorer.pages import render_page, require_versions
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version
from wordstrata.results.diff import Diff
from wordstrata.services.diff.version_diff import compute_diff

_PAGE_SIZE = 20
_MAX_OFFSET_DIGITS = 9

blueprint = Blueprint("diff", __name__)


@blueprint.get("/diff")
@require_versions
def show_page(context: RequestContext) -> str:
    """Render the page for the arguments `before`, `after`, `word`, `offset` and `run`."""
    before, after = _resolve_versions(context)
    database, word_error = context.database, None
    bookmarks = database.get_bookmarks()
    try:
        word = context.resolve_word(after)
        diff = _compute_cached_diff(database, bookmarks, before, after, word)
    except NotFoundError as error:
        # Other views pass on their word, which these versions may lack.
        word, word_error = None, error
        diff = _compute_cached_diff(database, bookmarks, before, after, word)
    context.record_query("versions.diff", before=before.ref, after=after.ref, words=word and [word])
    changed_count = len(diff.changed)
    offset = _parse_offset(context)
    return render_page(
        "diff.html",
        context,
        diff=diff,
        after=after,
        word=word,
        word_error=word_error,
        changed_count=changed_count,
        offset=offset if offset < changed_count else 0,
        page_size=_PAGE_SIZE,
    )


def choose_default_refs(versions: list[QueryRow]) -> tuple[str, str]:
    """Choose two versions that show how the other modalities changed a run's last modality.

    Parameters
    ----------
    versions
        The run's `versions.log` rows, oldest first.

    Returns
    -------
    before_ref : str
        The first version of that graph, or for an edit the edited version. If the graph has only
        one version, then a parent, preferably the one that it continues. Without a parent, the
        run's first version.
    after_ref : str
        The last version of that graph, which is the joint graph if the run has no other.
    """
    modality_versions = [version for version in versions if version["graph"] != JOINT_GRAPH]
    last_version = (modality_versions or versions)[-1]
    first_version = next(
        version for version in versions if version["graph"] == last_version["graph"]
    )
    parent_refs = first_version["parents"]
    if first_version["method"] == EDIT_METHOD and parent_refs:
        return parent_refs[0], last_version["ref"]
    if first_version is not last_version:
        return first_version["ref"], last_version["ref"]
    same_graph_refs = [ref for ref in parent_refs if f"/{last_version['graph']}@" in ref]
    same_graph_refs.sort(key=lambda ref: ref.startswith(f"{INPUT_RUN}/"))
    return (same_graph_refs or parent_refs or [versions[0]["ref"]])[0], last_version["ref"]


def _resolve_versions(context: RequestContext) -> tuple[Version, Version]:
    """Resolve `before` and `after`. The default of `before` is in the history of `after`."""
    after = context.resolve_version("after", choose_default_refs(context.run_versions)[1])
    history = [
        version
        for version in context.run_versions
        if version["graph"] == after.graph and version["iteration"] <= after.iteration
    ]
    has_history = len(history) > 1 or any(version["parents"] for version in history)
    default_before_ref, _ = choose_default_refs(history if has_history else context.run_versions)
    return context.resolve_version("before", default_before_ref), after


def _parse_offset(context: RequestContext) -> int:
    text = context.arguments.get("offset", "0").strip()
    if not text.isdecimal() or len(text) > _MAX_OFFSET_DIGITS:
        raise InvalidArgumentError(
            f"offset must be a non-negative integer of up to {_MAX_OFFSET_DIGITS} digits, not "
            f"{text!r:.60}.",
            "offset",
        )
    return int(text)


@lru_cache(4)
def _compute_cached_diff(
    database: Database,
    _bookmarks: frozenset[str],
    before: Version,
    after: Version,
    word: str | None,
) -> Diff:
    """Compute a diff. Any write changes `_bookmarks`, which invalidates the cache."""
    return compute_diff(database, before.ref, after.ref, word=word)
