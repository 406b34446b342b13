"""Run the query packs and users' Cypher. Importing this module loads no NumPy or pandas."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.query_result import QueryResult
from wordstrata.core.text import format_truncated_list
from wordstrata.core.validation import validate_integer, validate_number
from wordstrata.core.vocabulary import UnknownWordError, Vocabulary, sanitize_word
from wordstrata.graphstore.database import Database, QuerySample
from wordstrata.graphstore.lookups import contains_words, read_community_labels, read_words
from wordstrata.graphstore.references import get_head_versions, resolve_reference
from wordstrata.graphstore.runs import get_run
from wordstrata.graphstore.versions import Version, read_feature_names
from wordstrata.queries.catalogue import (
    EDGES_REQUIREMENT,
    NEAREST_REQUIREMENT,
    Query,
    QueryDirectories,
    find_query,
    list_queries,
    load_builtin_query,
)
from wordstrata.services.context import ServiceContext
lazy from wordstrata.ingest.formats.single_vector import VectorSpace, read_query_vector

REFERENCE_PARAMETERS = ("at", "other", "before", "after")
"""The parameters of built-in queries whose values are version references."""

WORD_PARAMETERS = ("word", "word2")
"""The parameters of built-in queries whose values are single words."""

_COUNT_PARAMETERS = ("k", "limit")
_MAX_COUNT = 10**9  # Larger counts are clamped, because Neo4j's integers are bounded.
_JSON_LOG_COLUMNS = ("settings", "inputs", "corpus")
_MAX_LISTED_COMMUNITIES = 30


class QueryRunner:
    """The query interface of `Workspace`, the CLI and the explorer.

    A runner connects on first use and keeps that database, so create one per command or request.
    Any method that reads the store raises NotFoundError if the workspace does not exist, and
    StoreError if Neo4j cannot be reached.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver, which is also an attribute.
    timeout_seconds
        The time limit of each built-in query, or None for no limit.
    """

    def __init__(self, context: ServiceContext, *, timeout_seconds: float | None = None) -> None:
        self.context = context
        self._timeout_seconds = timeout_seconds

    @cached_property
    def database(self) -> Database:
        """The workspace's database. The first access connects, and starts a local server."""
        return self.context.connection.get_database()

    def list_versions(self, run: str | None = None) -> QueryResult:
        """List the versions, oldest first.

        Parameters
        ----------
        run
            The run whose versions to list, or None for all runs.

        Returns
        -------
        QueryResult
            The rows of `versions.log`, with `settings`, `inputs` and `corpus` decoded from JSON.

        Raises
        ------
        NotFoundError
            If `run` does not exist.
        """
        result = self.run_builtin_query("versions.log", run=run)
        for column_index in map(result.columns.index, _JSON_LOG_COLUMNS):
            for row in result.rows:
                row[column_index] = row[column_index] and json.loads(row[column_index])
        return result

    def list_communities(self, at: str) -> QueryResult:
        """Return the rows of `communities.list` for the version `at`, or raise NotFoundError."""
        return self.run_builtin_query("communities.list", at=at)

    def get_word_history(self, word: str, at: str, k: int) -> QueryResult:
        """Return a word's neighbours and community in each version of a graph, oldest first.

        Parameters
        ----------
        word
            The word, in any spelling that matches one stored word.
        at
            A reference to the last version to include.
        k
            The number of neighbours in each version.

        Returns
        -------
        QueryResult
            The rows of `versions.history`.

        Raises
        ------
        InputError
            If `k` is not a positive integer, or `at` is malformed.
        NotFoundError
            If the version or the word does not exist.
        """
        return self.run_builtin_query("versions.history", at=at, word=word, k=k)

    def run_named_query(
        self,
        name: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        /,
        *,
        queries: QueryDirectories = (),
        **named_parameters: Any,
    ) -> QueryResult:
        """Find a query in the catalogue and run it, or list the catalogue.

        Parameters
        ----------
        name
            The query's name, `pack.query`. None lists the queries, without connecting.
        parameters
            The query's parameters.
        queries
            Directories of the user's queries, which override built-in ones of the same name.
        **named_parameters
            More parameters, which override `parameters`.

        Returns
        -------
        QueryResult
            The result of `run_query` or of `list_queries`.

        Raises
        ------
        InputError, NotFoundError
            As `find_query` and `run_query` do.
        """
        if name is None:
            return list_queries(queries)
        return self.run_query(find_query(name, queries), {**(parameters or {}), **named_parameters})

    def run_builtin_query(self, name: str, /, **parameters: Any) -> QueryResult:
        """Call `run_query` with the built-in query `name`, which users' files cannot override."""
        return self.run_query(load_builtin_query(name), parameters)

    def run_query(self, query: Query, parameters: Mapping[str, Any]) -> QueryResult:
        """Run a query of the catalogue.

        A user's query is validated as read-only, and receives its parameters unchanged. A built-in
        query receives exact references and stored spellings, so that a misspelt argument raises
        an error instead of returning no rows.

        Parameters
        ----------
        query
            The query.
        parameters
            Its parameters. Those that have defaults may be omitted.

        Returns
        -------
        QueryResult
            The rows. For a built-in query of a version, `attrs` holds the exact `ref`, the stored
            spellings of `word` and `word2`, and the elements of `words` that are `missing`.

        Raises
        ------
        InputError
            If a parameter is unknown, missing or invalid, the version does not meet the query's
            requirements, the query times out, or a user's query is not read-only.
        NotFoundError
            If a version, run, word or community does not exist, or none of `words` does.
        """
        resolved_parameters, attrs = self.resolve_parameters(query, parameters)
        if not query.is_builtin:
            return self.run_cypher(query.text, resolved_parameters)
        return replace(self._execute_builtin_query(query, resolved_parameters), attrs=attrs)

    def resolve_parameters(
        self, query: Query, parameters: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Validate the parameters of a query, and resolve its references and words.

        Parameters
        ----------
        query, parameters
            As for `run_query`.

        Returns
        -------
        parameters : dict
            The values to send to Neo4j. A user's query only gains its defaults.
        attrs : dict
            The `attrs` of the result of `run_query`.

        Raises
        ------
        InputError, NotFoundError
            As `run_query` does for its parameters.
        """
        bound_parameters = query.bind_parameters(parameters)
        if not query.is_builtin:
            return bound_parameters, {}

        version_by_parameter = {
            name: resolve_reference(self.database, str(bound_parameters[name]))
            for name in REFERENCE_PARAMETERS
            if name in bound_parameters
        }
        bound_parameters |= {name: version.ref for name, version in version_by_parameter.items()}
        bound_parameters |= _validate_numeric_parameters(bound_parameters)
        if bound_parameters.get("run") is not None:
            get_run(self.database, sanitize_word(bound_parameters["run"]))
        if "text" in bound_parameters:
            bound_parameters["text"] = sanitize_word(bound_parameters["text"])

        attrs: dict[str, Any] = {}
        if version := version_by_parameter.get("at") or version_by_parameter.get("after"):
            stored_spellings = {
                name: self.resolve_word(version, bound_parameters[name])
                for name in WORD_PARAMETERS
                if name in bound_parameters
            }
            bound_parameters |= stored_spellings
            attrs = {"ref": version.ref, **stored_spellings}
            if "vector" in bound_parameters:
                bound_parameters["vector"] = self._read_vector(version, bound_parameters["vector"])
            _check_requirements(query, version, version_by_parameter.values())
            if "community" in bound_parameters:
                self._check_community_exists(version, bound_parameters["community"])
        if (words := bound_parameters.get("words")) is not None:
            word_versions = list(version_by_parameter.values())
            if "ref" in bound_parameters:  # It selects among the inputs, and null selects them all.
                word_versions = self._find_input_versions(bound_parameters["ref"])
                if bound_parameters["ref"] is not None:
                    bound_parameters["ref"] = word_versions[0].ref
            bound_parameters["words"], attrs["missing"] = self._resolve_words(
                words, word_versions, require_all=bool(version_by_parameter)
            )
        return bound_parameters, attrs

    def run_resolved_query(self, name: str, /, **parameters: Any) -> QueryResult:
        """Run a built-in query in one round trip, without checking its parameters.

        Parameters
        ----------
        name
            The query's name, `pack.query`.
        **parameters
            All of its parameters, with tags or exact references, and stored spellings.

        Returns
        -------
        QueryResult
            The rows. There are none if a version or word does not exist.
        """
        return self._execute_builtin_query(load_builtin_query(name), parameters)

    def run_cypher(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        /,
        *,
        write: bool = False,
        **named_parameters: Any,
    ) -> QueryResult:
        """Run a user's Cypher statement.

        Parameters
        ----------
        text
            The statement.
        parameters
            Its parameters. A DataFrame is sent as a list with a map for each row.
        write
            Whether to skip the read-only validation, and create the workspace if necessary.
        **named_parameters
            More parameters, which override `parameters`.

        Returns
        -------
        QueryResult
            The rows, which for EXPLAIN are the operators of its plan. For EXPLAIN and PROFILE,
            `attrs` holds `plan`, `plan_text` and `profiled`.

        Raises
        ------
        InputError
            If Neo4j rejects the statement, or it is not read-only and `write` is false.
        """
        database = self.context.connection.get_database(create=True) if write else self.database
        all_parameters = {**(parameters or {}), **named_parameters}
        result = database.run_query(text, all_parameters, write=write, from_user=True)
        if (operators := result.attrs.get("plan")) and not result.attrs["profiled"]:
            return QueryResult.from_records(operators, list(operators[0]), result.attrs)
        return result

    def sample_cypher(
        self, text: str, parameters: Mapping[str, Any], *, timeout_seconds: float, max_rows: int
    ) -> QuerySample:
        """Run a user's read-only Cypher statement, and fetch only its first rows.

        Parameters
        ----------
        text
            The statement.
        parameters
            Its parameters.
        timeout_seconds
            Its time limit.
        max_rows
            The maximum number of rows to return.

        Returns
        -------
        QuerySample
            The rows, and the nodes and relationships in them.

        Raises
        ------
        InputError
            If Neo4j rejects the statement, it is not read-only, or it times out.
        """
        return self.database.sample_query(
            text, parameters, timeout_seconds=timeout_seconds, max_rows=max_rows
        )

    def resolve_word(self, version: Version, word: object) -> str:
        """Return the spelling of `word` in `version`, or raise NotFoundError with suggestions."""
        spelling = sanitize_word(word)
        if contains_words(self.database, version, [spelling]):  # Avoids reading the vocabulary.
            return spelling
        return Vocabulary(read_words(self.database, version)).resolve_word(spelling, version.ref)

    def _execute_builtin_query(self, query: Query, parameters: Mapping[str, Any]) -> QueryResult:
        return self.database.run_query(
            query.text, parameters, timeout_seconds=self._timeout_seconds
        )

    def _read_vector(self, version: Version, source: object) -> list[float]:
        """Return the vector in `source`, which must be in the space of `version`."""
        features = read_feature_names(self.database, version)
        space = VectorSpace(version.ref, version.dimensions, features)
        return list(read_query_vector(source, [space]).align_values(space).tolist())

    def _resolve_words(
        self, words: object, versions: Sequence[Version], *, require_all: bool
    ) -> tuple[list[str], list[str]]:
        """Return the stored words that match one or more `words`, and those without a match.

        A stored word is in every one of `versions` with `require_all`, and otherwise in any.
        """
        word_list = words if isinstance(words, Iterable) and not isinstance(words, str) else [words]
        spellings = list(dict.fromkeys(map(sanitize_word, word_list)))
        # A seek costs about as much as reading ten words of the vocabulary.
        if (all if require_all else any)(
            len(spellings) <= version.word_count / 10
            and contains_words(self.database, version, spellings)
            for version in versions
        ):
            return spellings, []

        word_sets = [set(read_words(self.database, version)) for version in versions]
        stored_words = set.intersection(*word_sets) if require_all else set().union(*word_sets)
        vocabulary = Vocabulary(sorted(stored_words))
        selection = vocabulary.select_words(spellings)
        if selection.missing and not selection.indices:
            refs = (" and " if require_all else " or ").join(version.ref for version in versions)
            raise UnknownWordError(
                f"No element of `words` is in {refs or 'an input'}: "
                f"{format_truncated_list(selection.missing)}."
            )
        matches = (
            match for spelling in spellings for match in selection.matches.get(spelling, [spelling])
        )
        return [word for word in dict.fromkeys(matches) if word in stored_words], selection.missing

    def _find_input_versions(self, reference: object) -> list[Version]:
        """Return the input version `reference`, or for None the head of every input."""
        if reference is None:
            return list(get_head_versions(self.database, INPUT_RUN).values())
        if (version := resolve_reference(self.database, str(reference))).run != INPUT_RUN:
            raise InputError(f"ref must be an ingested version, and {version.ref} is not one.")
        return [version]

    def _check_community_exists(self, version: Version, community: object) -> None:
        community_ids = sorted(read_community_labels(self.database, version.ref))
        if isinstance(community, bool) or community not in community_ids:
            id_list = format_truncated_list(list(map(str, community_ids)), _MAX_LISTED_COMMUNITIES)
            raise NotFoundError(
                f"{version.ref} has no community {community!r}. Its community ids are {id_list}."
            )


def validate_count(name: str, value: object) -> int:
    """Return `value` as a positive integer that Neo4j accepts, or raise InputError with `name`."""
    return min(validate_integer(name, value, 1), _MAX_COUNT)


def _validate_numeric_parameters(parameters: Mapping[str, Any]) -> dict[str, float]:
    """Return the numeric parameters of a built-in query as built-in numbers."""
    numeric_parameters: dict[str, float] = {
        name: validate_count(name, parameters[name])
        for name in _COUNT_PARAMETERS
        if name in parameters
    }
    if "share" in parameters:
        numeric_parameters["share"] = validate_number("share", parameters["share"], 0, 1)
    return numeric_parameters


def _check_requirements(query: Query, version: Version, all_versions: Iterable[Version]) -> None:
    graph_refs = [other.ref for other in all_versions if other.has_given_edges]
    if NEAREST_REQUIREMENT in query.requirements and graph_refs:
        raise InputError(
            f"Query {query.name} requires edges to the nearest neighbours, and {graph_refs[0]} is "
            "an ingested graph. Compare such versions with `wordstrata diff`."
        )
    if EDGES_REQUIREMENT in query.requirements and not version.edge_count:
        raise InputError(
            f"Query {query.name} requires stored edges, and {version.ref} has none: edges are "
            "stored only for inputs of 2 to 50,000 words. Ingest a subset with `words` (--words)."
        )
