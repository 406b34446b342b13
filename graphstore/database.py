"""Sessions and transactions on one Neo4j database, with driver errors translated."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from threading import BoundedSemaphore
from typing import Any, Self

import neo4j
from neo4j import exceptions

from wordstrata.core.errors import InputError, StoreError
from wordstrata.core.query_result import QueryResult
from wordstrata.graphstore.batch_sizes import MAX_CONCURRENT_BATCHES
from wordstrata.graphstore.query_plans import extract_plan
from wordstrata.graphstore.read_only import (
    WriteRequiredError,
    has_profile_option,
    validate_read_only,
)
from wordstrata.graphstore.serialization import (
    Node,
    Relationship,
    collect_graph_elements,
    convert_driver_value,
)
from wordstrata.graphstore.table_parameters import convert_table_to_rows, is_table

type StatementRows = list[dict[str, Any]]
"""The records that a statement returns, by column name."""

type FailureDiagnoser = Callable[[str, bool], str | None]
"""Takes a URI and whether its database has panicked. Returns a message if the server has exited."""

_STATEMENT_DIRECTORY = Path(__file__).with_name("cypher")
_FETCH_ALL = -1

_DATABASE_NOT_FOUND_CODE = "Neo.ClientError.Database.DatabaseNotFound"
_PANIC_CODES = {
    "Neo.DatabaseError.Transaction.TransactionLogError",
    "Neo.DatabaseError.Transaction.TransactionStartFailed",
}
_TIMEOUT_CODES = {
    "Neo.ClientError.Procedure.ProcedureTimedOut",
    "Neo.ClientError.Transaction.TransactionTimedOut",
    "Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration",
}
_FORBIDDEN_CODES = {
    "Neo.ClientError.Fabric.AccessMode",
    "Neo.ClientError.Schema.ForbiddenOnConstraintIndex",
    "Neo.ClientError.Security.Forbidden",
    "Neo.ClientError.Statement.AccessMode",
    "Neo.ClientError.Transaction.ForbiddenDueToTransactionType",
}
_READ_ONLY_CODES = _FORBIDDEN_CODES | {
    "Neo.ClientError.General.ForbiddenOnReadOnlyDatabase",
    "Neo.ClientError.General.WriteOnReadOnlyAccessDatabase",
}


class ReadOnlyError(StoreError):
    """The user or the database does not allow writes."""


class UnreachableError(StoreError):
    """No server accepts connections at the URI."""


class DeletedEntityError(StoreError):
    """Another transaction deleted a node or relationship that a statement was using."""


class InvalidValueError(StoreError):
    """A statement received a value of a type or size that it does not accept."""


_ERROR_CLASS_BY_CODE: dict[str | None, type[StoreError]] = {
    **dict.fromkeys(_READ_ONLY_CODES, ReadOnlyError),
    "Neo.ClientError.Statement.ArgumentError": InvalidValueError,
    "Neo.ClientError.Statement.EntityNotFound": DeletedEntityError,
    "Neo.ClientError.Statement.TypeError": InvalidValueError,
}


@cache
def load_statement(statement_name: str) -> str:
    """Return the text of the store's statement `cypher/<statement_name>.cypher`."""
    return (_STATEMENT_DIRECTORY / f"{statement_name}.cypher").read_text("utf-8")


# The driver formats every parameter for its debug log, even when that log is disabled. For a batch
# of floats this takes ten times as long as sending them, so these two types have a short repr.
class _ShortReprList(list[Any]):
    def __repr__(self) -> str:
        return f"<{len(self)} values>"


class _ShortReprBytes(bytes):
    def __repr__(self) -> str:
        return f"<{len(self)} bytes>"


_SHORT_REPR_TYPES: dict[type, type] = {list: _ShortReprList, bytes: _ShortReprBytes}


def _prepare_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Convert each table in `parameters` to its rows, and give lists and bytes a short repr."""
    prepared_parameters = dict(parameters)
    for name, value in parameters.items():
        if is_table(value):
            prepared_parameters[name] = _ShortReprList(convert_table_to_rows(name, value))
        elif short_repr_type := _SHORT_REPR_TYPES.get(type(value)):
            prepared_parameters[name] = short_repr_type(value)
    return prepared_parameters


@dataclass(frozen=True)
class QuerySample:
    """The first rows of a query's result.

    Attributes
    ----------
    result
        The rows, as plain Python values. `attrs` is the result of `extract_plan`.
    is_truncated
        Whether the query has more rows.
    nodes
        Each node in the rows, by element id.
    relationships
        The distinct relationships in the rows.
    """

    result: QueryResult
    is_truncated: bool
    nodes: dict[str, Node]
    relationships: list[Relationship]


class Transaction:
    """A managed transaction that runs the store's statements by name.

    Parameters
    ----------
    driver_transaction
        The driver's transaction.
    """

    def __init__(self, driver_transaction: neo4j.ManagedTransaction) -> None:
        self._driver_transaction = driver_transaction

    def run_statement(self, statement_name: str, /, **parameters: Any) -> StatementRows:
        """Run the statement `statement_name` with `parameters`, and return all of its rows."""
        result = self.run_text(load_statement(statement_name), _prepare_parameters(parameters))
        return [dict(record) for record in result]

    def run_text(self, text: str, parameters: dict[str, Any] | None = None) -> neo4j.Result:
        """Run the Cypher `text` with `parameters`, and return the driver's result."""
        return self._driver_transaction.run(text, parameters)


class Database:
    """A thread-safe handle on one Neo4j database. Create it with `connect`.

    The driver retries a transaction only if it is known to have been rolled back. A commit whose
    acknowledgement was lost raises an error, because a replay would duplicate its edges.

    Attributes
    ----------
    uri
        The server's address.
    protocol_version
        The major and minor version of Bolt that the server speaks.
    batch_semaphore
        Held during each large write, to limit how many run concurrently.
    """

    def __init__(
        self,
        driver: neo4j.Driver,
        uri: str,
        name: str | None,
        diagnose_failure: FailureDiagnoser | None,
    ) -> None:
        self.uri = uri
        self.protocol_version = (0, 0)
        self.batch_semaphore = BoundedSemaphore(MAX_CONCURRENT_BATCHES)
        self._driver = driver
        self._name = name
        self._diagnose_failure = diagnose_failure

    @classmethod
    def connect(
        cls,
        uri: str,
        auth: tuple[str, str] | None,
        name: str | None = None,
        diagnose_failure: FailureDiagnoser | None = None,
    ) -> Self:
        """Connect to a database, and check that it can be queried.

        Parameters
        ----------
        uri
            The server's address, such as `neo4j://host:7687`.
        auth
            The user name and password, or None for a server without authentication.
        name
            The database's name, or None for the user's default database.
        diagnose_failure
            For a local server, the function that reports why it has exited.

        Returns
        -------
        Database
            The open handle, which the caller must close.

        Raises
        ------
        InputError
            If `uri` is not a Neo4j URI.
        UnreachableError
            If no server accepts the connection.
        StoreError
            If the login is refused, or the database does not exist.
        """

        def resolve_address(address: neo4j.Address) -> list[neo4j.Address]:
            # Runs before each new connection, so it ends the retries if a local server has exited.
            _check_server_running(diagnose_failure, uri, has_panicked=False)
            return [address]

        try:
            driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                resolver=resolve_address,
                connection_timeout=10,
                max_transaction_retry_time=15,
                # A deletion can deadlock with a writer. These give ten attempts instead of four.
                initial_retry_delay=0.2,
                retry_delay_multiplier=1.5,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except exceptions.ConfigurationError, ValueError:
            raise InputError(
                f"{uri!r} is not a Neo4j URI. Set `uri` (NEO4J_URI) to one like neo4j://host:7687."
            ) from None
        database = cls(driver, uri, name, diagnose_failure)
        try:
            with database.open_session(neo4j.READ_ACCESS) as session:
                # Unlike a managed transaction, this is never retried.
                database.protocol_version = (
                    session.run("RETURN 1").consume().server.protocol_version
                )
        except BaseException:
            database.close()
            raise
        return database

    def close(self) -> None:
        """Close the driver and all of its connections."""
        self._driver.close()

    def get_bookmarks(self) -> frozenset[str]:
        """Return a token of the last commit, by any client, that a finished session has seen."""
        return frozenset(self._driver.execute_query_bookmark_manager.get_bookmarks())

    def read_rows(self, statement_name: str, /, **parameters: Any) -> StatementRows:
        """Return the rows of the statement `statement_name`, run in its own read transaction."""
        return self.execute_read(
            lambda transaction: transaction.run_statement(statement_name, **parameters)
        )

    def execute_read[T](self, work: Callable[[Transaction], T]) -> T:
        """Call `work` in a read transaction, and return its result. It may be retried."""
        with self.open_session(neo4j.READ_ACCESS) as session:
            return session.execute_read(lambda transaction: work(Transaction(transaction)))

    def execute_write[T](self, work: Callable[[Transaction], T]) -> T:
        """Call `work` in a write transaction, and return its result. It may be retried."""
        with self.open_session(neo4j.WRITE_ACCESS) as session:
            return session.execute_write(lambda transaction: work(Transaction(transaction)))

    def execute_locked_write[T](self, work: Callable[[Transaction], T]) -> T:
        """Call `work` as `execute_write` does, with the lock on all runs, tags and drafts."""

        def run_with_lock(transaction: Transaction) -> T:
            transaction.run_statement("lock_store")
            return work(transaction)

        return self.execute_write(run_with_lock)

    def run_query(
        self,
        text: str,
        parameters: Mapping[str, Any],
        *,
        write: bool = False,
        timeout_seconds: float | None = None,
        from_user: bool = False,
    ) -> QueryResult:
        """Run a Cypher query once, without retries.

        Parameters
        ----------
        text, parameters
            The query and its parameters. A DataFrame is sent as a list with a map for each row.
        write
            Whether to use write access mode.
        timeout_seconds
            The time after which the server stops the query.
        from_user
            Must be true for any `text` that is not part of Wordstrata. Without `write`, it is
            then first validated as read-only, which takes extra round trips.

        Returns
        -------
        QueryResult
            All rows, as plain Python values. `attrs` is the result of `extract_plan`.

        Raises
        ------
        InputError
            If the query or a parameter is invalid, the query times out, or it needs `write`.
        """
        with self._open_result(
            text, parameters, write=write, timeout_seconds=timeout_seconds, from_user=from_user
        ) as result:
            rows = [list(map(convert_driver_value, record)) for record in result]
            return QueryResult(list(result.keys()), rows, extract_plan(result.consume()))

    def sample_query(
        self, text: str, parameters: Mapping[str, Any], *, timeout_seconds: float, max_rows: int
    ) -> QuerySample:
        """Run a user's read-only query, and fetch only its first rows.

        Parameters
        ----------
        text, parameters
            The query and its parameters.
        timeout_seconds
            The time after which the server stops the query.
        max_rows
            The maximum number of rows to return.

        Returns
        -------
        QuerySample
            The rows, and the nodes and relationships in them.

        Raises
        ------
        InputError
            If the query or a parameter is invalid, or the query times out or is not read-only.
        """
        fetch_size = max_rows + 1
        with self._open_result(
            text, parameters, timeout_seconds=timeout_seconds, from_user=True, fetch_size=fetch_size
        ) as result:
            fetched_rows = [list(record) for record in islice(result, fetch_size)]
            rows = fetched_rows[:max_rows]
            nodes, relationships = collect_graph_elements(rows)
            if has_profile_option(text):
                deque(result, maxlen=0)  # Neo4j has a profile only once every row is fetched.
            plan_attrs = extract_plan(result.consume())
            return QuerySample(
                QueryResult(list(result.keys()), convert_driver_value(rows), plan_attrs),
                is_truncated=len(fetched_rows) > max_rows,
                nodes=nodes,
                relationships=relationships,
            )

    @contextmanager
    def open_session(
        self, access_mode: str, fetch_size: int = _FETCH_ALL
    ) -> Iterator[neo4j.Session]:
        """Open a driver session. Every other method gets its session from this one.

        Parameters
        ----------
        access_mode
            `neo4j.READ_ACCESS` or `neo4j.WRITE_ACCESS`.
        fetch_size
            The number of records in each response, or -1 for all.

        Yields
        ------
        neo4j.Session
            The session.

        Raises
        ------
        StoreError
            In place of any driver error, as one of this module's subclasses where one applies.
        """
        try:
            # With shared bookmarks, a read on a cluster sees every earlier write.
            with self._driver.session(
                database=self._name,
                default_access_mode=access_mode,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
                fetch_size=fetch_size,
            ) as session:
                yield session
        except exceptions.AuthError:
            raise StoreError(
                f"Neo4j at {self.uri} refused the login. Check `auth` (NEO4J_USERNAME and "
                "NEO4J_PASSWORD)."
            ) from None
        except exceptions.Neo4jError as error:
            has_panicked = error.code in _PANIC_CODES
            _check_server_running(self._diagnose_failure, self.uri, has_panicked=has_panicked)
            if error.code == _DATABASE_NOT_FOUND_CODE:
                raise StoreError(
                    f"Neo4j at {self.uri} is running, but has no database {self._name!r}. Check "
                    "`database` (NEO4J_DATABASE)."
                ) from error
            error_class = _ERROR_CLASS_BY_CODE.get(error.code, StoreError)
            raise error_class(f"Neo4j at {self.uri} reports: {error.message}") from error
        except exceptions.DriverError as error:
            _check_server_running(self._diagnose_failure, self.uri, has_panicked=False)
            cause = str(error).partition("\n")[0].rstrip(":.")
            raise UnreachableError(f"Cannot reach Neo4j at {self.uri}: {cause}.") from error

    @contextmanager
    def _open_result(
        self,
        text: str,
        parameters: Mapping[str, Any],
        *,
        timeout_seconds: float | None,
        from_user: bool,
        write: bool = False,
        fetch_size: int = _FETCH_ALL,
    ) -> Iterator[neo4j.Result]:
        """Yield the result of an auto-commit query, and convert client errors to InputError."""
        access_mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        prepared_parameters = _prepare_parameters(parameters)
        with self.open_session(access_mode, fetch_size) as session:

            def send_query(query_text: str) -> neo4j.Result:
                query = neo4j.Query(query_text, timeout=timeout_seconds)
                return session.run(query, prepared_parameters)

            try:
                if from_user and not write:
                    validate_read_only(text, send_query, session)
                yield send_query(text)
            except exceptions.AuthError:
                raise
            except exceptions.ClientError as error:
                if timeout_seconds and error.code in _TIMEOUT_CODES:
                    raise InputError(
                        f"The query was stopped after {timeout_seconds:g} s."
                    ) from None
                if not write and error.code in _FORBIDDEN_CODES:
                    raise WriteRequiredError(error.message) from None
                raise InputError(f"Neo4j refused the query: {error.message}") from None
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"Cannot send the query or parameter to Neo4j: {error}") from None


def _check_server_running(
    diagnose_failure: FailureDiagnoser | None, uri: str, *, has_panicked: bool
) -> None:
    """Raise UnreachableError with the diagnosis if a local server has exited."""
    if diagnose_failure and (message := diagnose_failure(uri, has_panicked)):
        raise UnreachableError(message)
