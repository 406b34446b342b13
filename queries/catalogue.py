"""Find and parse named queries: the built-in packs, and `.cypher` files in the user's directories.

A query file starts with a header::

    // The first comment block is the description.
    // :requires edges
    // :edges ($word)-[:NEAR]->(word)
    // :param {at: 'base', word: 'owl', k: 10}
"""

import ast
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.query_result import QueryResult
from wordstrata.core.text import format_truncated_list
from wordstrata.queries.edge_patterns import EdgePattern

type QueryDirectories = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

EDGES_REQUIREMENT = "edges"
"""The `:requires` value of a query that needs a version with stored edges."""

NEAREST_REQUIREMENT = "nearest"
"""The `:requires` value of a query that does not apply to the edges of an ingested graph."""

_BUILTIN_DIRECTORY = Path(__file__).parent
_EXAMPLE_PATTERN = re.compile(r"^[ \t]*(?://[ \t]*)?:params?[ \t]+(\{.*\})[ \t;]*$", re.MULTILINE)
_REQUIRES_PATTERN = re.compile(r"^[ \t]*//[ \t]*:requires[ \t]+(.*)\n?", re.MULTILINE)
_EDGES_PATTERN = re.compile(r"^[ \t]*//[ \t]*:edges[ \t]+(.*)\n?", re.MULTILINE)
_PARAM_COMMAND_PATTERN = re.compile(r"^[ \t]*:params?[ \t]+(.*)\n?", re.MULTILINE)
_ASSIGNMENT_PATTERN = re.compile(r"(\w+)[ \t]*(?:=>|:)(.*)")
_COMMENT_BLOCK_PATTERN = re.compile(r"(?:^[ \t]*//.*\n)+", re.MULTILINE)
_WORD_NAME_PATTERN = re.compile(r"words?_?(\d*|[a-zA-Z])")
# The types of the built-in queries' parameters whose default is null.
_BUILTIN_EXAMPLE_BY_NAME = {"run": "base", "words": ["owl"]}
_CYPHER_CONSTANTS = {"null": None, "true": True, "false": False}


@dataclass(frozen=True)
class Query:
    """A parsed `.cypher` file.

    Attributes
    ----------
    name
        `pack.query`: the names of the file's directory and of the file.
    path
        The absolute path of the file.
    text
        The Cypher, without the `:param` line.
    description
        The first comment block, without the `:requires`, `:edges` and `:param` lines.
    example
        The parameter values of the `:param` line.
    requirements
        The values of the `:requires` lines, such as `EDGES_REQUIREMENT`.
    edge_patterns
        The patterns of the `:edges` lines.
    """

    name: str
    path: Path
    text: str
    description: str
    example: dict[str, Any]
    requirements: frozenset[str]
    edge_patterns: tuple[EdgePattern, ...]

    @property
    def is_builtin(self) -> bool:
        """Whether the file is part of this package, and so needs no read-only validation."""
        return self.path.is_relative_to(_BUILTIN_DIRECTORY)

    @property
    def defaults(self) -> dict[str, Any]:
        """The example values other than strings, lists and a built-in query's `community`."""
        return {
            name: value
            for name, value in self.example.items()
            if not isinstance(value, str | list) and not (self.is_builtin and name == "community")
        }

    def bind_parameters(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Check the parameter names of a call, and add the defaults.

        Parameters
        ----------
        parameters
            The caller's values, by parameter name.

        Returns
        -------
        dict
            `defaults`, updated with `parameters`.

        Raises
        ------
        InputError
            If `text` does not use a name in `parameters`, or a required parameter is missing.
        """
        if unknown_names := [name for name in parameters if not uses_parameter(self.text, name)]:
            raise InputError(
                f"Query {self.name} has no parameter {format_truncated_list(unknown_names)}. "
                f"For example: {self._format_example_command()}"
            )
        bound_parameters = self.defaults | dict(parameters)
        if missing_names := [name for name in self.example if name not in bound_parameters]:
            raise InputError(
                f"Query {self.name} needs {format_truncated_list(missing_names)}. "
                f"For example: {self._format_example_command()}"
            )
        return bound_parameters

    def parse_parameter(self, name: str, text: str) -> Any:
        """Convert a command-line value to the type that the parameter has in `example`.

        Parameters
        ----------
        name
            The parameter's name.
        text
            The text after `=` in `-p name=text`. A list is JSON or comma-separated.

        Returns
        -------
        object
            The parameter's value.
        """
        example_value = self.example.get(name)
        if example_value is None and self.is_builtin:
            example_value = _BUILTIN_EXAMPLE_BY_NAME.get(name)
        match example_value:
            case str():
                return text
            case list() if not text.startswith("[") and text != "null":
                items = [item.strip(" ") for item in text.split(",")]
                has_text_items = all(isinstance(item, str) for item in example_value)
                return items if has_text_items else list(map(_decode_json, items))
            case None | list():
                return parse_parameter(name, text)
        return _decode_json(text)

    def has_text(self, text: str) -> bool:
        """Return whether `text` is this query's, apart from indentation and blank lines."""
        return _list_stripped_lines(text) == _list_stripped_lines(self.text)

    def _format_example_command(self) -> str:
        options = (f"-p {name}={_format_parameter(value)}" for name, value in self.example.items())
        return " ".join(["wordstrata query", self.name, *options])


def uses_parameter(text: str, name: str) -> bool:
    """Return whether the Cypher `text` mentions the parameter `name`."""
    return bool(re.search(rf"\$`?{re.escape(name)}\b", text))


def extract_parameters(text: str, parameters: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Remove the `:param` lines of Neo4j Browser from Cypher, and apply them.

    Parameters
    ----------
    text
        Cypher, with any lines such as `:param {word: 'owl'}` or `:param word => 'owl'`. A query
        file's `// :param` line supplies defaults instead.
    parameters
        The values that the lines override.

    Returns
    -------
    text : str
        The Cypher without those lines.
    parameters : dict
        All values. If a line overrides `parameters`, their unused names are omitted.

    Raises
    ------
    InputError
        If a line has anything but literals.
    """
    assigned_values: dict[str, Any] = {}
    for argument in _PARAM_COMMAND_PATTERN.findall(text):
        literal = argument.rstrip(" \t;")
        if assignment := _ASSIGNMENT_PATTERN.fullmatch(literal):
            literal = f"{{{assignment[1]!r}: {assignment[2]}}}"
        assigned_values |= _parse_map(literal, "Cannot parse the :param line")
    cypher = _PARAM_COMMAND_PATTERN.sub("", text)
    example = _EXAMPLE_PATTERN.search(cypher)
    defaults = _parse_map(example[1], "Cannot parse the :param line") if example else {}
    cypher = _EXAMPLE_PATTERN.sub("", cypher)
    if assigned_values and cypher.strip():
        parameters = {name: parameters[name] for name in parameters if uses_parameter(cypher, name)}
    return cypher, {**defaults, **parameters, **assigned_values}


def parse_parameter(name: str, text: str) -> Any:
    """Convert a command-line value whose type is not declared.

    Parameters
    ----------
    name
        The parameter's name. For `word` and `words`, with an optional suffix as in `word2` or
        `word_a`, only a JSON string or list is decoded, because `1984` and `null` are valid words.
    text
        The text after `=` in `-p name=text`.

    Returns
    -------
    object
        The decoded JSON value, or `text` if it is not JSON.
    """
    if _WORD_NAME_PATTERN.fullmatch(name) and not text.startswith(('"', "[")):
        return text
    return _decode_json(text)


def find_query(name: str, directories: QueryDirectories = ()) -> Query:
    """Load a query by name.

    Parameters
    ----------
    name
        The query's name, `pack.query`.
    directories
        Directories to search after the built-in packs and those in WORDSTRATA_QUERIES. A query in
        a later directory overrides an earlier one of the same name.

    Returns
    -------
    Query
        The parsed file.

    Raises
    ------
    NotFoundError
        If no query has this name.
    InputError
        If a directory does not exist, or the file cannot be read or parsed.
    """
    path_by_name = _find_query_paths(directories)
    if name not in path_by_name:
        if similar_names := get_close_matches(name[:100], path_by_name):
            hint = f"Did you mean {format_truncated_list(similar_names)}?"
        else:
            hint = "`wordstrata query` lists the queries."
        raise NotFoundError(f"There is no query {name!r}. {hint}")
    return _read_query(name, path_by_name[name])


@cache
def load_builtin_query(name: str) -> Query:
    """Return the built-in query `name`, even if a user's directory overrides it."""
    return _read_query(name, _BUILTIN_DIRECTORY / f"{name.replace('.', '/')}.cypher")


def load_queries(directories: QueryDirectories = ()) -> list[Query]:
    """Return every query that `find_query` finds with `directories`, sorted by name."""
    path_by_name = _find_query_paths(directories)
    return [_read_query(name, path_by_name[name]) for name in sorted(path_by_name)]


def list_queries(directories: QueryDirectories = ()) -> QueryResult:
    """List all queries, sorted by name.

    Parameters
    ----------
    directories
        As for `find_query`.

    Returns
    -------
    QueryResult
        The columns `name`, `description`, `example`, `optional` (the parameters that have
        defaults) and `path`.

    Raises
    ------
    InputError
        If a directory does not exist, or a file cannot be read or parsed.
    """
    return QueryResult(
        ["name", "description", "example", "optional", "path"],
        [
            [query.name, query.description, query.example, list(query.defaults), str(query.path)]
            for query in load_queries(directories)
        ],
    )


def _decode_json(text: str) -> Any:
    """Return the JSON value of `text`, or `text` itself if it is not JSON."""
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text


def _find_query_paths(directories: QueryDirectories) -> dict[str, Path]:
    """Map each query name to its file in the last directory that has one."""
    if isinstance(directories, str | os.PathLike):
        directories = [directories]
    environment_paths = filter(None, os.environ.get("WORDSTRATA_QUERIES", "").split(os.pathsep))
    path_by_name = {}
    for search_path in (_BUILTIN_DIRECTORY, *environment_paths, *directories):
        # Path.resolve would follow a symbolic link, and so change the pack's name.
        directory = Path(os.path.abspath(Path(search_path).expanduser()))  # noqa: PTH100
        if not directory.is_dir():
            raise InputError(
                f"The query directory {directory} does not exist. Check `queries` (--queries) and "
                "WORDSTRATA_QUERIES."
            )
        for path in (*directory.glob("*.cypher"), *directory.glob("*/*.cypher")):
            if not any(part.startswith(".") for part in path.relative_to(directory).parts):
                path_by_name[f"{path.parent.name}.{path.stem}"] = path
    return path_by_name


def _read_query(name: str, path: Path) -> Query:
    try:
        source = path.read_text("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    text = _EXAMPLE_PATTERN.sub("", source)
    requirements = " ".join(_REQUIRES_PATTERN.findall(text)).replace(",", " ").split()
    example = _EXAMPLE_PATTERN.search(source)
    return Query(
        name=name,
        path=path,
        text=text,
        description=_parse_description(text),
        example=_parse_map(example[1], f"{path}: cannot parse the example") if example else {},
        requirements=frozenset(requirements),
        edge_patterns=_parse_edge_patterns(text, path),
    )


def _parse_description(text: str) -> str:
    comment_block = _COMMENT_BLOCK_PATTERN.search(
        _EDGES_PATTERN.sub("", _REQUIRES_PATTERN.sub("", text))
    )
    lines = comment_block[0].splitlines() if comment_block else []
    return "\n".join(line.strip(" \t/") for line in lines)


def _list_stripped_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _parse_edge_patterns(text: str, path: Path) -> tuple[EdgePattern, ...]:
    patterns = []
    for line in _EDGES_PATTERN.findall(text):
        for pattern_text in line.split(","):
            if not (pattern := EdgePattern.from_text(pattern_text)):
                raise InputError(
                    f"{path}: cannot parse the edge pattern {pattern_text.strip()!r}. Write one "
                    "such as ($word)-[:NEAR]->(word) or (word)-[:EDIT]-(word2)."
                )
            patterns.append(pattern)
    return tuple(patterns)


def _parse_map(literal: str, error_prefix: str) -> dict[str, Any]:
    """Return the value of a Cypher map `literal`, or raise InputError with `error_prefix`."""
    try:
        value = _evaluate_literal(ast.parse(literal, mode="eval").body)
        value = json.loads(json.dumps(value))  # Rejects sets and bytes, and joins surrogate pairs.
    except SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError:
        value = None
    if not isinstance(value, dict):
        raise InputError(
            f"{error_prefix} {literal:.200}. Write a map of literals on one line, such as "
            ":param {word: 'owl', k: 10}"
        )
    return value


def _evaluate_literal(node: ast.expr) -> Any:
    """Evaluate a Cypher literal that was parsed as Python, where keys and constants are names."""
    match node:
        case ast.Dict(key_nodes, value_nodes):
            keys = [
                key_node.id if isinstance(key_node, ast.Name) else ast.literal_eval(key_node or "")
                for key_node in key_nodes
            ]
            return dict(zip(keys, map(_evaluate_literal, value_nodes), strict=True))
        case ast.List(item_nodes):
            return list(map(_evaluate_literal, item_nodes))
        case ast.Name(identifier):
            return _CYPHER_CONSTANTS[identifier.lower()]
    return ast.literal_eval(node)


def _format_parameter(value: Any) -> str:
    """Format `value` as `Query.parse_parameter` accepts it."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value)
