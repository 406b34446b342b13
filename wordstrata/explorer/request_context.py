"""The context of one request: its arguments, what they resolve to, and the queries that it ran."""

import json
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, Self

from flask import current_app, request

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.vocabulary import UnknownWordError, sanitize_word
from wordstrata.explorer.errors import InvalidArgumentError, UnresolvedArgumentError
from wordstrata.explorer.page_state import PageState
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.local.server import LocalServer
from wordstrata.graphstore.lookups import contains_words, read_community_labels
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.versions import Version
from wordstrata.queries.catalogue import load_builtin_query
from wordstrata.services.description.shell_script import format_command
from wordstrata.services.query_runner import QueryRunner

type QueryRow = dict[str, Any]

QUERY_TIMEOUT_SECONDS = 20

SERVICE_CONTEXT_KEY = "SERVICE_CONTEXT"
"""The key of the workspace's `ServiceContext` in the Flask configuration."""

_VERSION_ARGUMENT_BY_VIEW = {"map": "at", "diff": "after"}
_MAX_SUGGESTION_COUNT = 12
_MAX_COMPARED_LENGTH = 250  # No reference is longer.


@dataclass(frozen=True)
class RecordedQuery:
    """A built-in query that a page lists under "Show the Cypher".

    Attributes
    ----------
    text
        The Cypher.
    parameter_sets
        The parameters of each distinct use, as JSON objects.
    """

    text: str
    parameter_sets: set[str] = field(default_factory=set)


class RequestContext(PageState):
    """Read the workspace for one request.

    Parameters
    ----------
    query_runner
        A runner for this request.
    arguments
        The query-string arguments. Those with blank values are dropped.

    Attributes
    ----------
    recorded_queries
        The queries that this request used, by query name.
    """

    def __init__(self, query_runner: QueryRunner, arguments: dict[str, str]) -> None:
        super().__init__(arguments)
        self.query_runner = query_runner
        self.recorded_queries: dict[str, RecordedQuery] = {}

    @classmethod
    def from_current_request(cls) -> Self:
        """Create the context of Flask's current request, without connecting to the database."""
        service_context = current_app.config[SERVICE_CONTEXT_KEY]
        query_runner = QueryRunner(service_context, timeout_seconds=QUERY_TIMEOUT_SECONDS)
        return cls(query_runner, request.args.to_dict())

    @property
    def database(self) -> Database:
        """The workspace's database. Raises NotFoundError if the workspace does not exist."""
        return self.query_runner.database

    @cached_property
    def versions_by_run(self) -> dict[str, list[QueryRow]]:
        """The `versions.log` rows of each run. Both runs and rows are ordered oldest first."""
        versions_by_run: dict[str, list[QueryRow]] = {}
        for version in self.query_runner.list_versions().to_records():
            versions_by_run.setdefault(version["run"], []).append(version)
        return versions_by_run

    @cached_property
    def selected_version(self) -> Version | None:
        """The version that selects the run: the view's own, a reference in `run`, or else `at`."""
        version_argument = _VERSION_ARGUMENT_BY_VIEW.get(request.blueprint or "")
        if version_argument in self.arguments:
            return self.resolve_version(version_argument)
        if run := self.arguments.get("run", "").strip():
            return None if run in self.versions_by_run else self.resolve_version("run")
        return self.resolve_version("at") if "at" in self.arguments else None

    @cached_property
    def run(self) -> str:
        """The run of `selected_version`, or else the `run` argument, or else the latest run."""
        if self.selected_version:
            return self.selected_version.run
        trained_runs = [run for run in self.versions_by_run if run != INPUT_RUN]
        return self.arguments.get("run", "").strip() or (trained_runs or [INPUT_RUN])[-1]

    @cached_property
    def linked_run(self) -> str | None:
        """The `run` argument of this page's links: `run`, even if it is the default."""
        try:
            return self.run if self.versions_by_run else None
        except InputError, NotFoundError:
            return None

    @property
    def run_versions(self) -> list[QueryRow]:
        """The `versions.log` rows of `run`, oldest first."""
        return self.versions_by_run[self.run]

    def run_query(self, name: str, /, **parameters: Any) -> list[QueryRow]:
        """Run a built-in query, and record it if it succeeds.

        Parameters
        ----------
        name
            The query's name, `pack.query`.
        **parameters
            Its parameters.

        Returns
        -------
        list of dict
            The rows.

        Raises
        ------
        InputError, NotFoundError
            As `QueryRunner.run_query` does.
        """
        result = self.query_runner.run_builtin_query(name, **parameters)
        stored_spellings = {key: result.attrs[key] for key in {"word", "word2"} & set(result.attrs)}
        self.record_query(name, **parameters | stored_spellings)
        return result.to_records()

    def record_query(self, name: str, /, **parameters: Any) -> None:
        """Add the built-in query `name` and its `parameters` to `recorded_queries`."""
        query = load_builtin_query(name)
        parameters_json = json.dumps(query.bind_parameters(parameters), ensure_ascii=False)
        recorded_query = self.recorded_queries.setdefault(name, RecordedQuery(query.text))
        recorded_query.parameter_sets.add(parameters_json)

    def resolve_version(self, argument_name: str, default_ref: str | None = None) -> Version:
        """Resolve the version reference in a query-string argument.

        Parameters
        ----------
        argument_name
            The argument, such as `at`.
        default_ref
            The reference to use if the argument is absent. None means `selected_version`, or else
            the last version of `run`.

        Returns
        -------
        Version
            The version.

        Raises
        ------
        InvalidArgumentError
            If the reference is malformed.
        UnresolvedArgumentError
            If the version does not exist.
        """
        ref = self.arguments.get(argument_name, "").strip() or default_ref
        if not ref and self.selected_version:
            return self.selected_version
        ref = ref or self.run_versions[-1]["ref"]
        database = self.database
        try:
            return resolve_reference(database, ref)
        except InputError as error:
            raise InvalidArgumentError(str(error), argument_name) from None
        except NotFoundError as error:
            suggestions = self._suggest_references(ref)
            raise UnresolvedArgumentError(str(error), argument_name, suggestions) from None

    def resolve_word(self, version: Version, argument_name: str = "word") -> str | None:
        """Resolve the word in a query-string argument.

        Parameters
        ----------
        version
            The version that must have the word.
        argument_name
            The argument.

        Returns
        -------
        str or None
            The stored spelling, or None if the argument is absent.

        Raises
        ------
        UnresolvedArgumentError
            If no stored word matches. It suggests similar words, then those that contain the text.
        """
        if (word := self.arguments.get(argument_name)) is None:
            return None
        try:
            return self.query_runner.resolve_word(version, word)
        except UnknownWordError as error:
            suggestions = [*dict.fromkeys([*error.suggestions, *self.search_words(version, word)])]
            raise UnresolvedArgumentError(
                str(error), argument_name, suggestions[:_MAX_SUGGESTION_COUNT]
            ) from None

    def search_words(self, version: Version, text: str) -> list[str]:
        """Return the first words of `version` that contain `text`, with prefix matches first."""
        search_text = sanitize_word(text).strip()
        result = self.query_runner.run_builtin_query(
            "versions.search", at=version.ref, text=search_text
        )
        return result.get_column("word")

    def find_example_word(self, version: Version) -> str:
        """Return the first word of the label of the largest community of `version`."""
        label = next(iter(read_community_labels(self.database, version.ref).values()))
        # A word can contain the label's separator.
        prefixes = accumulate(label.split(", "), "{}, {}".format)
        stored_words = (word for word in prefixes if contains_words(self.database, version, [word]))
        return next(stored_words, label)

    def format_command(self, command: str, *arguments: str, **options: object) -> str:
        """Format a `wordstrata` command for this workspace.

        Parameters
        ----------
        command, *arguments, **options
            As for `shell_script.format_command`.

        Returns
        -------
        str
            The quoted command. It names a local workspace, so that it runs in any directory.
        """
        location = self.query_runner.context.connection.location
        directory = location.workspace_directory if isinstance(location, LocalServer) else None
        return format_command(command, *arguments, options=options | {"workspace": directory})

    def _suggest_references(self, reference: str) -> list[str]:
        versions = chain.from_iterable(self.versions_by_run.values())
        references = {name for version in versions for name in (version["ref"], *version["tags"])}
        return get_close_matches(reference[:_MAX_COMPARED_LENGTH], references)
