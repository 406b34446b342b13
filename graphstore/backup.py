"""Back up a whole store to an archive, and restore an archive into an empty store."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import ConflictError, NotFoundError, StoreError
from wordstrata.core.filesystem import write_atomically
from wordstrata.core.progress import Advance, Progress
from wordstrata.core.records import VersionContent
from wordstrata.graphstore.archive import Archive, HistoryNode, index_versions, write_archive
from wordstrata.graphstore.checkpoints import read_checkpoint
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.draft_writer import OwnershipLostError
from wordstrata.graphstore.drafts import create_drafts, fill_drafts
from wordstrata.graphstore.inventory import read_version_groups
from wordstrata.graphstore.reclamation import delete_abandoned_drafts
from wordstrata.graphstore.version_reader import DamagedVersionError, VersionReader
from wordstrata.graphstore.versions import Version, read_version_properties

_MAX_ATTEMPTS = 5
_RESTORE_DRAFT_OWNER = "(restore)"  # Not a valid run name, so it cannot collide with one.


@dataclass(frozen=True)
class BackupSummary:
    """The content of a backup file.

    Attributes
    ----------
    path
        The file.
    runs
        The sorted names of its runs and edits.
    versions
        The number of versions.
    modified
        The versions whose content had been changed in place. They are copied as they were stored.
    """

    path: Path
    runs: list[str]
    versions: int
    modified: list[str]


class _StaleSnapshotError(Exception):
    """A version or a checkpoint of the snapshot was deleted before it had been read."""


def write_backup(database: Database, path: Path, progress: Progress) -> BackupSummary:
    """Write a consistent snapshot of the history, while other processes may write.

    If one of them deletes part of the snapshot, the backup restarts from a new snapshot.

    Parameters
    ----------
    database
        The store.
    path
        The output file, which is replaced atomically.
    progress
        Receives the number of versions read.

    Returns
    -------
    BackupSummary
        What was written.

    Raises
    ------
    NotFoundError
        If the store has no version.
    ConflictError
        If versions are deleted during every attempt.
    StoreError
        If a version is damaged.
    """
    for _ in range(_MAX_ATTEMPTS):
        with suppress(_StaleSnapshotError):
            return _write_snapshot(database, path, progress)
    raise ConflictError(
        f"Versions were deleted during each of {_MAX_ATTEMPTS} attempts to back up. Try again when "
        "no `prune` or `delete` is running."
    )


def restore_backup(database: Database, archive: Archive, progress: Progress) -> BackupSummary:
    """Write an archive's versions as drafts, and publish its whole history in one transaction.

    Parameters
    ----------
    database
        A store without runs or modalities.
    archive
        The validated backup.
    progress
        Receives the number of words written.

    Returns
    -------
    BackupSummary
        What was restored.

    Raises
    ------
    ConflictError
        If the store is not empty, or another process deletes the drafts.
    """
    database.execute_locked_write(_check_store_empty)
    delete_abandoned_drafts(database, run=_RESTORE_DRAFT_OWNER)
    nodes = archive.nodes
    word_count = sum(properties["words"] for properties in index_versions(nodes).values())
    index_by_key = {node["key"]: index for index, node in enumerate(nodes)}
    links = [
        {**link, "from": index_by_key[node["key"]], "to": index_by_key[link["to"]]}
        for node in nodes
        for link in node["links"]
    ]
    with (
        progress("Restoring", 2 * word_count // len(archive)) as advance,
        create_drafts(database, _RESTORE_DRAFT_OWNER, archive) as draft_ids,
    ):
        fill_drafts(database, draft_ids, archive, advance, archive.modified_refs)

        def publish_history(transaction: Transaction) -> None:
            _check_store_empty(transaction)
            [row] = transaction.run_statement(
                "restore_history", nodes=nodes, links=links, draft_ids=draft_ids
            )
            if row["node_count"] != len(nodes):
                raise OwnershipLostError

        database.execute_locked_write(publish_history)
    return _summarise_backup(archive.path, nodes, archive.modified_refs)


def _write_snapshot(database: Database, path: Path, progress: Progress) -> BackupSummary:
    nodes = database.execute_locked_write(
        lambda transaction: transaction.run_statement("read_history")
    )
    if not (properties_by_ref := index_versions(nodes)):
        raise NotFoundError("The workspace is empty, so there is nothing to back up.")
    versions = list(map(Version.from_properties, properties_by_ref.values()))
    unfinished_runs = {
        node["properties"].get("name") for node in nodes if "owner" in node["properties"]
    }

    def check_version_exists(version: Version, *, with_checkpoint: bool) -> None:
        current_properties = read_version_properties(database, version)
        removed_names = properties_by_ref[version.ref].keys() - current_properties.keys()
        if not current_properties or (with_checkpoint and "checkpoint_hash" in removed_names):
            raise _StaleSnapshotError

    # The checkpoints of unfinished runs are read first, because a run's next step deletes them.
    prefetched_checkpoints = {}
    for version in versions:
        if version.run in unfinished_runs:
            prefetched_checkpoints[version.ref] = read_checkpoint(database, version)
            check_version_exists(version, with_checkpoint=True)

    def read_contents(advance: Advance) -> Iterator[VersionContent]:
        for version in versions:
            try:
                checkpoint = prefetched_checkpoints.pop(version.ref, None)
                content = VersionReader.open(database, version).read_version(checkpoint=checkpoint)
            except DamagedVersionError as error:
                raise StoreError(
                    f"{error} It cannot be backed up, so `delete` its run or `prune` it first."
                ) from None
            finally:
                # A version that is being deleted reads as damaged, or lacks details with no error.
                check_version_exists(version, with_checkpoint=False)
            advance(1)
            yield content

    with progress("Backing up", len(versions)) as advance, write_atomically(path) as stream:
        modified_refs = write_archive(stream, nodes, read_contents(advance))
    return _summarise_backup(path, nodes, modified_refs)


def _summarise_backup(
    path: Path, nodes: list[HistoryNode], modified_refs: list[str]
) -> BackupSummary:
    runs = {node["properties"]["name"] for node in nodes if "TrainingRun" in node["labels"]}
    version_count = len(index_versions(nodes))
    return BackupSummary(path, sorted(runs - {INPUT_RUN}), version_count, modified_refs)


def _check_store_empty(transaction: Transaction) -> None:
    if read_version_groups(transaction):
        raise ConflictError(
            "This workspace already has runs or modalities, and a restore never overwrites them. "
            "Select a new workspace with `folder` (--workspace)."
        )
