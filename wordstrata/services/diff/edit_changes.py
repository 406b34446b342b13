"""List the links and cuts that differ between two versions, and those that are pending."""

from collections.abc import Iterable, Set
from typing import Any

from wordstrata.core.records import Edits
from wordstrata.graphstore.lookups import EditStatus


def compare_edits(
    before: Edits, after: Iterable[EditStatus], selected_words: Set[str]
) -> dict[str, Any]:
    """Compare the edits of two versions.

    Parameters
    ----------
    before
        The edits of the earlier version, sorted by their words.
    after
        The status of each edit of the later version, in the same order.
    selected_words
        The words to report, one of which must be in the edited pair.

    Returns
    -------
    dict
        The fields `edits_added`, `edits_removed`, `edits_changed` and `edits_pending` of `Diff`.
    """
    status_by_pair = {(status.word, status.other_word): status for status in after}
    old, new = (
        {pair: str(kind) for pair, kind in edits if not selected_words.isdisjoint(pair)}
        for edits in (before.items(), [(pair, item.kind) for pair, item in status_by_pair.items()])
    )
    return {
        "edits_added": [
            _build_record(pair, kind=kind) for pair, kind in new.items() if old.get(pair) != kind
        ],
        "edits_removed": [
            _build_record(pair, kind=kind) for pair, kind in old.items() if pair not in new
        ],
        "edits_changed": [
            _build_record(pair, before=old[pair], after=kind)
            for pair, kind in new.items()
            if old.get(pair, kind) != kind
        ],
        "edits_pending": [
            _build_record(pair, kind=kind)
            for pair, kind in new.items()
            if not status_by_pair[pair].is_satisfied
        ],
    }


def _build_record(pair: tuple[str, str], **kinds: str) -> dict[str, str]:
    return {"word": pair[0], "word2": pair[1], **kinds}
