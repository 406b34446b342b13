"""The ordered, idempotent migrations from every earlier store format.

A store migration adds nodes or properties when an older store is opened. The format marker is
updated after the last one, so an interrupted migration is repeated.

A run migration upgrades a run's properties in memory, each time that they are read. It applies
whatever the marker says, because a current store can hold older runs, also from a restored backup.
The stored text must not change: recipe hashes were computed from it, and `log` shows it.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from wordstrata.core.constants import KeepPolicy
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version, list_versions
lazy from wordstrata.graphstore.communities import build_community_properties
lazy from wordstrata.graphstore.version_reader import DamagedVersionError, VersionReader

STORE_FORMAT = 8
"""The format of the stores and backups that this release writes."""

type RunProperties = Mapping[str, Any]
"""The properties of a `TrainingRun` node, with JSON text parsed, and None for a missing one."""

_DISABLED_HMSGE_STAGES = {"whitening": 0.0, "smoothing": 0.0, "balance": 0.0, "ridge": False}
_BOOLEAN_SETTINGS_BY_METHOD = {
    "hmsge": ("rescale", "ridge"),
    "skipgram": ("tokenised", "reduce", "align", "centre"),
}


@dataclass(frozen=True)
class StoreMigration:
    """A migration that writes to an older store.

    Attributes
    ----------
    target_format
        The first format that does not need it.
    apply
        Updates the database.
    """

    target_format: int
    apply: Callable[[Database], None]


@dataclass(frozen=True)
class RunMigration:
    """A migration of a run's properties in memory.

    Attributes
    ----------
    target_format
        The first format whose new runs do not need it.
    apply
        Returns the upgraded properties, or equal ones if they need no upgrade.
    """

    target_format: int
    apply: Callable[[RunProperties], RunProperties]


def _add_edit_counts(database: Database) -> None:
    """Set `edits` to 0 on the versions that lack it."""
    database.execute_locked_write(
        lambda transaction: transaction.run_statement("set_missing_edit_counts")
    )


def _add_communities(database: Database) -> None:
    """Create the `MeaningCommunity` nodes of the versions that lack them."""

    def add_to_version(version: Version) -> None:
        reader = VersionReader.open(database, version)
        communities = build_community_properties(
            reader.words, reader.read_vectors(), reader.communities
        )
        database.execute_locked_write(
            lambda transaction: transaction.run_statement(
                "create_communities", version_id=version.id, communities=communities
            )
        )

    for version in list_versions(database):
        # Skip a corrupt version, so that the migration completes for the others.
        with suppress(DamagedVersionError):
            add_to_version(version)


def _add_keep_policy(properties: RunProperties) -> RunProperties:
    """A run without `keep` stored every iteration."""
    return {**properties, "keep": properties["keep"] or KeepPolicy.ALL}


def _add_hmsge_stage_settings(properties: RunProperties) -> RunProperties:
    """An HM-SGE run whose settings lack a stage was trained without that stage."""
    if _get_settings_method(properties) != "hmsge":
        return properties
    return {**properties, "settings": _DISABLED_HMSGE_STAGES | properties["settings"]}


def _coerce_boolean_settings(properties: RunProperties) -> RunProperties:
    """Release 0.5.0 stored any value in a boolean setting, and trained with its truth value."""
    settings = properties["settings"]
    if not (boolean_names := _BOOLEAN_SETTINGS_BY_METHOD.get(_get_settings_method(properties))):
        return properties
    booleans = {name: bool(settings[name]) for name in boolean_names if name in settings}
    return {**properties, "settings": settings | booleans}


def _add_hmsge_multiscale(properties: RunProperties) -> RunProperties:
    """An HM-SGE run whose settings lack `multiscale` was smoothed at one scale, if at all."""
    if _get_settings_method(properties) != "hmsge":
        return properties
    return {**properties, "settings": {"multiscale": False} | properties["settings"]}


def _add_skipgram_agreement(properties: RunProperties) -> RunProperties:
    """A skip-gram run whose settings lack `agreement` gave every picture the same weight."""
    if _get_settings_method(properties) != "skipgram":
        return properties
    # Without pictures it has no effect, and gets its preset's value so that a replay succeeds.
    agreement = not properties["inputs"] and properties["settings"]["align"]
    return {**properties, "settings": {"agreement": agreement} | properties["settings"]}


def _get_settings_method(properties: RunProperties) -> str:
    """Return the method to which the settings belong. An edit copies those of its parent."""
    return str((properties["start"] or properties)["method"])


MIGRATIONS: tuple[StoreMigration | RunMigration, ...] = (
    StoreMigration(2, _add_edit_counts),
    StoreMigration(2, _add_communities),
    RunMigration(5, _add_keep_policy),
    RunMigration(5, _add_hmsge_stage_settings),
    RunMigration(6, _coerce_boolean_settings),
    RunMigration(7, _add_hmsge_multiscale),
    RunMigration(7, _add_skipgram_agreement),
)
"""In order of application. The formats that are not listed only added optional properties, or
indexes, which `open_store` creates."""


def migrate_store(database: Database, stored_format: int) -> None:
    """Apply the store migrations that `stored_format` needs to `database`, and mark it current."""
    for migration in MIGRATIONS:
        if isinstance(migration, StoreMigration) and stored_format < migration.target_format:
            migration.apply(database)
    mark_store_current(database)


def migrate_run_properties(properties: RunProperties) -> RunProperties:
    """Return a run's `properties`, of any format, with every run migration applied."""
    for migration in MIGRATIONS:
        if isinstance(migration, RunMigration):
            properties = migration.apply(properties)
    return properties


def mark_store_current(database: Database) -> None:
    """Create or update the marker node of `database`, so that its format is `STORE_FORMAT`."""
    database.execute_write(
        lambda transaction: transaction.run_statement("set_store_format", store_format=STORE_FORMAT)
    )
