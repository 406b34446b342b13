"""Decide what a request does to an existing run of its name, and to its tag."""

from wordstrata.core.constants import RunStatus, StartKind
from wordstrata.core.errors import ConflictError
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.references import find_version, resolve_reference
from wordstrata.graphstore.runs import RunRecord, find_run
from wordstrata.graphstore.tags import read_tagged_ref, write_tag
from wordstrata.services.training.run_record import validate_replay
from wordstrata.services.training.update_plan import count_changes

_INCREMENTAL_KINDS = (StartKind.NEW_WORDS, StartKind.UPDATE)


def is_replay(database: Database, existing_run: RunRecord, record: RunRecord) -> bool:
    """Compare a request with the stored run that has its name.

    Parameters
    ----------
    database
        The workspace's database.
    existing_run, record
        The stored run, and the record of the requested one.

    Returns
    -------
    bool
        True if `existing_run` is the result of the request. False if the request may replace it,
        because both have `update` or `add_words`, and it has no version.

    Raises
    ------
    ConflictError
        If neither applies.
    """
    keep = record.keep
    if _is_incremental(existing_run) and _is_incremental(record):
        # If `from_` is a tag that the first call moved, a replay has another start and recipe.
        if (
            existing_run.status == RunStatus.COMPLETE
            and record.word_changes is not None
            and not count_changes(record.word_changes)
            and _is_ancestor(database, existing_run, record)
        ):
            return True
        if not existing_run.step_count:
            return False
        keep = existing_run.keep  # Every step of such a run is stored.
    validate_replay(existing_run, record, keep)
    return True


def read_movable_tag(database: Database, tag: str) -> str | None:
    """Return the exact reference of `tag`, if any, or raise ConflictError if it names a run."""
    if find_run(database, tag):
        raise ConflictError(
            f"`tag` (--tag) {tag!r} is the name of a run or an edit. Choose another tag name."
        )
    return database.execute_read(lambda transaction: read_tagged_ref(transaction, tag))


def advance_tag(database: Database, tag: str, run_name: str, expected_ref: str | None) -> None:
    """Point a tag to the final version of a run, unless it points to a newer version.

    Parameters
    ----------
    database
        The workspace's database.
    tag, run_name
        The names of the tag and of the complete run.
    expected_ref
        The exact reference to which the tag pointed before the run was planned, if it existed.

    Raises
    ------
    ConflictError
        If another process has moved the tag since then, or created a run with its name.
    """
    version = resolve_reference(database, run_name)
    tagged_version = find_version(database, tag)
    if tagged_version and tagged_version.ref == expected_ref and tagged_version.id >= version.id:
        return

    def swap_tag(transaction: Transaction) -> None:
        if (current_ref := read_tagged_ref(transaction, tag)) not in (expected_ref, version.ref):
            raise ConflictError(
                f"The run {run_name!r} is stored, but another process moved `tag` (--tag) {tag!r} "
                f"to {current_ref} meanwhile. To discard that move, use `wordstrata tag {run_name} "
                f"{tag}`."
            )
        write_tag(transaction, tag, version.ref, move=True)

    database.execute_locked_write(swap_tag)


def _is_incremental(run: RunRecord) -> bool:
    return run.start is not None and run.start.kind in _INCREMENTAL_KINDS


def _is_ancestor(database: Database, run: RunRecord, descendant: RunRecord) -> bool:
    """Return whether `descendant` starts, through any other runs, from the result of `run`."""
    expected_name = run.name if run.step_count else _get_start_name(run)
    visited_names: set[str] = set()  # A deleted run's name can be reused, which forms a cycle.
    ancestor: RunRecord | None = descendant
    while ancestor and (name := _get_start_name(ancestor)) and name not in visited_names:
        if name == expected_name:
            return True
        visited_names.add(name)
        ancestor = find_run(database, name)
    return False


def _get_start_name(run: RunRecord) -> str | None:
    return run.start.ref.partition("/")[0] if run.start else None
