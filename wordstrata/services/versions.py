"""Tag, delete, prune, back up, restore and verify stored versions.

The `Workspace` methods that call these functions document their parameters and errors.
"""

from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path

from wordstrata.core.filesystem import validate_output_path
from wordstrata.core.validation import validate_integer
from wordstrata.graphstore import tags
from wordstrata.graphstore.references import resolve_reference, validate_name
from wordstrata.graphstore.versions import list_versions
from wordstrata.results.administration import Backup, Removal, Tagged, Verified
from wordstrata.services.context import ServiceContext
lazy from wordstrata.graphstore import backup, deletion, verification
lazy from wordstrata.graphstore.archive import BACKUP_FILE, Archive


def set_tag(context: ServiceContext, ref: str, name: str) -> Tagged:
    """Create the tag `name` at the version `ref`, or move it there."""
    validate_name(name, "tag")
    database = context.connection.get_database()
    version = resolve_reference(database, ref)
    previous_ref = tags.set_tag(database, name, version, move=True)
    return Tagged(tag=name, ref=version.ref, previous=previous_ref)


def delete_tag(context: ServiceContext, name: str) -> Tagged:
    """Delete the tag `name`, and keep the version that it points to."""
    validate_name(name, "tag")
    previous_ref = tags.delete_tag(context.connection.get_database(), name)
    return Tagged(tag=name, ref=None, previous=previous_ref)


def delete_runs(context: ServiceContext, names: Iterable[str], *, force: bool) -> Removal:
    """Delete the runs, edits and modalities in `names`; with `force`, even those in use."""
    plan = deletion.delete_runs(context.connection, list(dict.fromkeys(names)), force=force)
    return Removal(**vars(plan))


def prune_versions(
    context: ServiceContext, patterns: Collection[str], *, keep: int | None, dry_run: bool
) -> Removal:
    """Delete superseded versions, or all but `keep` runs, among those that match `patterns`."""
    if keep is not None:
        keep = validate_integer("keep", keep, 0)
    plan = deletion.prune_versions(context.connection, patterns, keep=keep, dry_run=dry_run)
    return Removal(**vars(plan))


def write_backup(context: ServiceContext, path: str | PathLike[str], *, force: bool) -> Backup:
    """Write the workspace to `path`; with `force`, even over a file that is not a backup."""
    output_path = validate_output_path(path, BACKUP_FILE, force=force)
    summary = backup.write_backup(context.connection.get_database(), output_path, context.progress)
    return Backup(**vars(summary))


def restore_backup(
    context: ServiceContext, path: str | PathLike[str], *, allow_modified: bool
) -> Backup:
    """Validate the backup at `path`, and then load it into the empty workspace."""
    archive = Archive.open(Path(path).expanduser(), allow_modified=allow_modified)
    database = context.connection.get_database(create=True)
    return Backup(**vars(backup.restore_backup(database, archive, context.progress)))


def verify_versions(context: ServiceContext, refs: Iterable[str]) -> Verified:
    """Check the versions in `refs`, or all versions if it is empty, against their hashes."""
    database = context.connection.get_database()
    versions = list(dict.fromkeys(resolve_reference(database, ref) for ref in refs))
    versions = versions or list_versions(database)
    with context.progress("Verifying", len(versions)) as advance:
        problems = verification.verify_versions(database, versions, advance)
    return Verified(versions=len(versions), problems=problems)
