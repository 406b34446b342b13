"""Format the results of the commands that edit, tag, delete, back up and verify versions."""

from collections.abc import Iterator

from wordstrata.cli.formatters.layout import (
    format_titled_list,
    format_version_count,
    format_word_matches,
    join_truncated,
)
from wordstrata.core.constants import EXTERNAL_METHODS
lazy from wordstrata.results.administration import Backup, Removal, Tagged, Verified
lazy from wordstrata.results.training import Edited, Merged

_MAX_EDITED_PAIRS = 3


def format_edit(edit: Edited) -> Iterator[str]:
    """Yield the pairs of `edit`, and the command that trains from it."""
    separator = " -> " if edit.kind == "set" else " and "
    pairs = join_truncated([separator.join(pair) for pair in edit.pairs], _MAX_EDITED_PAIRS)
    if edit.ref == edit.parent:
        yield f"{edit.tag} already has this edit, in {edit.ref}."
    else:
        yield f"{_format_storage(edit)}, an edit of {edit.parent}: {edit.kind} {pairs}."
    yield from format_word_matches(edit.matches, [])
    if edit.ignored:
        yield from format_titled_list("Ignored columns", edit.ignored)
        if edit.kind != "set":
            yield "An edit uses two words from each row, and no weight."
    yield _format_training_hint(edit)


def format_merge(merge: Merged) -> Iterator[str]:
    """Yield the parents of `merge`, its resolved conflicts, and the command that trains from it."""
    parents = " and ".join(merge.parents)
    if merge.ref == merge.parent:
        yield f"{merge.tag} already has every change of {parents}."
        return
    yield f"{_format_storage(merge)}, a merge of {parents} from {' and '.join(merge.ancestors)}."
    yield (
        f"It has the vectors of {merge.vectors}. Links and cuts: {merge.edits:,}. User-set "
        f"weights: {merge.user_weights:,}."
    )
    for title, is_omitted in (
        ("Resolved conflicts", False),
        ("Omitted, for lack of a word or edge", True),
    ):
        subjects = [
            f"{conflict['word']} and {conflict['word2']}" if conflict["word"] else "all vectors"
            for conflict in merge.conflicts
            if conflict["omitted"] == is_omitted
        ]
        yield from format_titled_list(title, subjects)
    yield _format_training_hint(merge)


def format_tag_change(change: Tagged) -> Iterator[str]:
    """Yield whether `change` removed, moved or set the tag."""
    if change.ref is None:
        yield f"Removed the tag {change.tag} from {change.previous}."
    elif change.previous not in (None, change.ref):
        yield f"Moved {change.tag} from {change.previous} to {change.ref}."
    else:
        yield f"{change.tag} points to {change.ref}."


def format_removal(removal: Removal, *, dry_run: bool = False) -> Iterator[str]:
    """Yield the versions, runs and tags that `removal` deleted, or would delete if `dry_run`."""
    verb = "Would delete" if dry_run else "Deleted"
    listing = f": {join_truncated(removal.versions)}" if removal.versions else "."
    yield f"{verb} {format_version_count(len(removal.versions))}{listing}"
    yield from format_titled_list(f"{verb} entirely", removal.runs)
    yield from format_titled_list(f"{verb} tags", removal.tags)
    yield from format_titled_list("Derived runs that remain", removal.descendants)


def format_backup(backup: Backup) -> Iterator[str]:
    """Yield the contents and path of a `backup` that was written."""
    yield f"Wrote {_format_backup_contents(backup)} to {backup.path}."
    yield from _format_modified_versions(backup)


def format_restore(backup: Backup) -> Iterator[str]:
    """Yield the contents and path of a `backup` that was restored."""
    yield f"Restored {_format_backup_contents(backup)} from {backup.path}."
    yield from _format_modified_versions(backup)


def format_verification(verification: Verified) -> Iterator[str]:
    """Yield each problem in `verification`, and then the totals."""
    for problem in verification.problems:
        yield f"{problem['ref']}: {problem['problem']}."
    yield (
        f"Checked {format_version_count(verification.versions)}: "
        f"{len(verification.problems):,} modified in place."
    )


def _format_storage(edit: Edited) -> str:
    is_new_name = edit.ref.startswith(f"{edit.tag}/") and edit.ref.endswith("@0")
    if not edit.changed:
        return f"Already stored {edit.tag}"
    return f"Stored {edit.tag}" if is_new_name else f"Moved {edit.tag} to {edit.ref}"


def _format_training_hint(edit: Edited) -> str:
    if edit.method in EXTERNAL_METHODS:
        return (
            f"To apply it to the vectors, call `workspace.train(METHOD, NEW, from_={edit.tag!r})`."
        )
    return (
        f"To apply it to the vectors, run `wordstrata train {edit.method} --from {edit.tag} "
        "--name NEW`."
    )


def _format_backup_contents(backup: Backup) -> str:
    runs = f" ({join_truncated(backup.runs)})" if backup.runs else ""
    return f"{format_version_count(backup.versions)}{runs}"


def _format_modified_versions(backup: Backup) -> Iterator[str]:
    return format_titled_list("Modified in place, and copied as stored", backup.modified)
