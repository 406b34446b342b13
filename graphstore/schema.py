"""Check whether a database holds a usable store, and create an empty store."""

import re

from wordstrata.core.errors import StoreError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.database import (
    Database,
    ReadOnlyError,
    Transaction,
    UnreachableError,
    load_statement,
)
from wordstrata.graphstore.migrations import STORE_FORMAT, mark_store_current, migrate_store

_MIN_NEO4J_VERSION = (5, 26)


def open_store(database: Database) -> bool:
    """Check the format of a database's store, and migrate it if it is older.

    Parameters
    ----------
    database
        The database to check.

    Returns
    -------
    bool
        Whether the database has a store.

    Raises
    ------
    StoreError
        If the server is too old, the store's format is unknown, or other data uses the labels
        that the store reserves.
    """
    try:
        [row] = database.read_rows("read_store_format")
    except UnreachableError:
        raise
    except StoreError:
        _check_server_version(database)  # An older server cannot parse the statement.
        raise
    stored_format = row["store_format"]
    if stored_format is None:
        [row] = database.read_rows("list_used_labels")
        if row["used_labels"]:
            raise StoreError(
                f"The database at {database.uri} has other data with the label "
                f"{format_truncated_list(row['used_labels'])}, which Wordstrata reserves. Use "
                "another database."
            )
        return False
    if stored_format in range(1, STORE_FORMAT):
        _create_schema(database)
        migrate_store(database, stored_format)
    elif stored_format != STORE_FORMAT:
        raise StoreError(
            f"This store has format {stored_format}, and this Wordstrata reads format "
            f"{STORE_FORMAT}. Upgrade Wordstrata."
        )
    return True


def create_store(database: Database) -> None:
    """Create the constraints, the indexes and the format marker of an empty store.

    The marker is written last, so an interrupted call is repeated by the next write.

    Parameters
    ----------
    database
        A database without a store.

    Raises
    ------
    StoreError
        If the server is too old, or refuses the schema.
    """
    _check_server_version(database)
    _create_schema(database)
    mark_store_current(database)


def _create_schema(database: Database) -> None:
    """Create the constraints and indexes that `database` lacks."""
    try:
        _create_indexes(database)
    except UnreachableError, ReadOnlyError:
        raise
    except StoreError:
        # A crash can leave a failed index, or a constraint's index without its constraint.
        database.execute_write(_drop_unowned_indexes)
        _create_indexes(database)


def _create_indexes(database: Database) -> None:
    def run_schema_statements(transaction: Transaction) -> None:
        for text in load_statement("create_schema").split(";"):
            transaction.run_text(text).consume()

    database.execute_write(run_schema_statements)
    database.read_rows("await_indexes")


def _drop_unowned_indexes(transaction: Transaction) -> None:
    for row in transaction.run_statement("list_unowned_indexes"):
        transaction.run_statement("drop_index", name=row["name"])


def _check_server_version(database: Database) -> None:
    [[server_version]] = database.run_query(load_statement("read_server_version"), {}).rows
    if tuple(map(int, re.findall(r"\d+", server_version)[:2])) < _MIN_NEO4J_VERSION:
        raise StoreError(
            f"Wordstrata needs Neo4j 5.26 or later, but {database.uri} runs {server_version}."
        )
