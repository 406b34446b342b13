"""Delete and prune versions.

One locked transaction computes a plan from the inventory and converts its versions to abandoned
drafts. Their content is then deleted in batches: by a local server in the background, and
otherwise by the caller.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from wordstrata.core.constants import EDIT_METHOD, INGEST_METHOD, RunStatus
from wordstrata.core.errors import ConflictError, NotFoundError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.connection import Connection
from wordstrata.graphstore.database import Transaction
from wordstrata.graphstore.inventory import Inventory, read_inventory
from wordstrata.graphstore.reclamation import abandon_drafts

# A writer keeps updating its draft's timestamp, so a draft that is idle for this long has none.
_DRAFT_IDLE_HOURS = 1
_MAX_SUGGESTED_NAMES = 8


@dataclass(frozen=True)
class DeletionPlan:
    """The effect of a deletion.

    Attributes
    ----------
    runs
        The runs, edits and modalities that are deleted completely.
    versions
        The exact references of all deleted versions.
    tags
        The users' tags that are deleted with their versions.
    descendants
        The remaining runs that lose a version from which they were computed.
    """

    runs: list[str]
    versions: list[str]
    tags: list[str]
    descendants: list[str]


def plan_deletion(inventory: Inventory, names: Collection[str], *, force: bool) -> DeletionPlan:
    """Determine the effect of deleting runs, edits or modalities.

    Parameters
    ----------
    inventory
        The state of the store.
    names
        The names to delete. A modality is named `input/<modality>`.
    force
        Whether to delete versions that have a user's tag or a remaining descendant.

    Returns
    -------
    DeletionPlan
        The plan, with every version of `names`.

    Raises
    ------
    NotFoundError
        If a name does not exist.
    ConflictError
        If a name is a tag, or the deletion needs `force`.
    """
    for name in names:
        if name in inventory.user_tags:
            raise ConflictError(f"{name!r} is a tag. Use `wordstrata untag {name}`.")
        if name not in inventory.groups:
            listing = format_truncated_list(inventory.groups, _MAX_SUGGESTED_NAMES) or "none"
            raise NotFoundError(f"There is no run or modality {name!r}. Existing names: {listing}.")
    refs = [ref for name in names for ref in inventory.groups[name].refs]
    deleted_refs = set(refs)
    tags = [tag for tag, ref in inventory.user_tags.items() if ref in deleted_refs]
    descendants = [
        group.name
        for group in inventory.groups.values()
        if group.name not in names
        and not deleted_refs.isdisjoint([*group.dependency_refs, *group.parent_refs])
    ]
    if descendants and not force:
        raise ConflictError(
            f"Nothing was deleted: {format_truncated_list(names)} has the descendants "
            f"{format_truncated_list(descendants)}. Delete them together, or pass `force=True` "
            "(--force), after which they may not be trainable."
        )
    if tags and not force:
        raise ConflictError(
            f"Nothing was deleted: {format_truncated_list(names)} has versions with the tags "
            f"{format_truncated_list(tags)}. Pass `force=True` (--force) to delete the tags too."
        )
    return DeletionPlan(list(names), refs, tags, descendants)


def plan_pruning(
    inventory: Inventory, patterns: Collection[str], *, keep: int | None
) -> DeletionPlan:
    """Select the versions that pruning deletes.

    Edits and their parents, unfinished runs, tagged versions and the dependencies of remaining runs
    are retained.

    Parameters
    ----------
    inventory
        The state of the store.
    patterns
        Glob patterns of the runs and modalities to prune. If there are none, all are pruned.
    keep
        None deletes the earlier iterations of every run, and the replaced versions of every
        modality. An integer retains that many newest runs completely and deletes the older ones,
        and retains that many newest versions of each modality, or at least one.

    Returns
    -------
    DeletionPlan
        The plan, which has no tags or descendants.
    """
    candidates = {
        name: group
        for name, group in inventory.groups.items()
        if group.status == RunStatus.COMPLETE
        and group.method != EDIT_METHOD
        and any(fnmatchcase(name, pattern) for pattern in patterns or ["*"])
    }
    run_names = [name for name, group in candidates.items() if group.method != INGEST_METHOD]
    older_names = run_names[: max(0, len(run_names) - (keep or 0))]
    expired_names = [
        name
        for name in older_names
        if keep is not None and not inventory.get_tagged_refs(candidates[name])
    ]

    retained_refs: set[str] = set()
    for name, group in inventory.groups.items():
        if name not in expired_names:
            retained_refs.update(
                inventory.get_head_refs(group),
                inventory.get_tagged_refs(group),
                group.dependency_refs,
            )
        if group.method == EDIT_METHOD:
            retained_refs.update(group.parent_refs)  # A merge starts from only one of its parents.
        if name in candidates and group.method == INGEST_METHOD:
            # A modality's newest version need not be its head.
            retained_refs.update(group.refs[-(keep or 1) :])
        elif name not in older_names:
            retained_refs.update(group.refs)
    return DeletionPlan(
        runs=[name for name in expired_names if retained_refs.isdisjoint(candidates[name].refs)],
        versions=[
            ref for group in candidates.values() for ref in group.refs if ref not in retained_refs
        ],
        tags=[],
        descendants=[],
    )


def delete_runs(connection: Connection, names: Collection[str], *, force: bool) -> DeletionPlan:
    """Delete runs, edits or modalities, all or none.

    Parameters
    ----------
    connection
        The connection to the store.
    names, force
        As in `plan_deletion`.

    Returns
    -------
    DeletionPlan
        What was deleted.

    Raises
    ------
    NotFoundError, ConflictError
        As in `plan_deletion`.
    """
    return _execute_plan(connection, partial(plan_deletion, names=names, force=force))


def prune_versions(
    connection: Connection, patterns: Collection[str], *, keep: int | None, dry_run: bool
) -> DeletionPlan:
    """Delete earlier iterations, replaced inputs or old runs.

    Parameters
    ----------
    connection
        The connection to the store.
    patterns, keep
        As in `plan_pruning`.
    dry_run
        Whether to return the plan without executing it.

    Returns
    -------
    DeletionPlan
        What was deleted, or would be.
    """
    create_plan = partial(plan_pruning, patterns=patterns, keep=keep)
    if dry_run:
        return create_plan(connection.get_database().execute_locked_write(read_inventory))
    return _execute_plan(connection, create_plan)


def _execute_plan(
    connection: Connection, create_plan: Callable[[Inventory], DeletionPlan]
) -> DeletionPlan:
    def unpublish_versions(transaction: Transaction) -> tuple[DeletionPlan, bool]:
        plan = create_plan(read_inventory(transaction))
        for ref in plan.versions:
            transaction.run_statement("unpublish_version", ref=ref)
        for name in plan.runs:
            abandon_drafts(transaction, run=name)
            transaction.run_statement("delete_run", name=name)
        draft_ids = abandon_drafts(transaction, idle_hours=_DRAFT_IDLE_HOURS)
        # The request precedes the commit, so that no kill can separate them. The store's lock
        # keeps the reclaimer from clearing it in between.
        return plan, bool(draft_ids) and not connection.request_reclamation()

    executed_plan, must_reclaim = connection.get_database().execute_locked_write(unpublish_versions)
    if must_reclaim:
        connection.reclaim_space()
    return executed_plan
