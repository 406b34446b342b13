"""Validate that a user's Cypher only reads.

Neo4j's read access mode protects the graph, but it runs TERMINATE TRANSACTIONS and procedures with
side effects, some of which are declared READ. EXPLAIN gives those the query type "r" too, and its
plan omits the operators of a subquery inside CASE or a list comprehension. So there are two checks:

1. EXPLAIN must classify the statement as a read.
2. The statement must still compile with every restricted keyword misspelt. That succeeds only if
   each one is in a literal, a comment or an identifier, so the server's parser makes the decision.
"""

import re
from collections.abc import Callable, Iterable

import neo4j
from neo4j.exceptions import CypherSyntaxError

from wordstrata.core.errors import InputError

READ_PROCEDURES = frozenset(
    {
        "db.awaitIndex",
        "db.awaitIndexes",
        "db.index.fulltext.awaitEventuallyConsistentIndexRefresh",
        "db.index.fulltext.listAvailableAnalyzers",
        "db.index.fulltext.queryNodes",
        "db.index.fulltext.queryRelationships",
        "db.index.vector.queryNodes",
        "db.index.vector.queryRelationships",
        "db.info",
        "db.labels",
        "db.ping",
        "db.propertyKeys",
        "db.relationshipTypes",
        "db.schema.nodeTypeProperties",
        "db.schema.relTypeProperties",
        "db.schema.visualization",
        "dbms.components",
        "dbms.info",
        "dbms.listCapabilities",
        "dbms.listConfig",
        "dbms.showCurrentUser",
    }
)
"""The built-in procedures that have no side effects."""

PLUGIN_FUNCTIONS_QUERY = "CYPHER 5 SHOW USER DEFINED FUNCTIONS YIELD name"
"""Lists the functions that plug-ins provide."""

# On the system database, the root is the call, which Neo4j 5.26 names after its procedure.
_QUERY_ROOT_OPERATORS = {"ProduceResults", "ProcedureCall", *READ_PROCEDURES}
_EXPLAIN = "EXPLAIN\n"

# A comment with a backslash does not match, because a Unicode escape could end it early.
_SEPARATOR = r"(?:\s|//[^\r\n\\]*+(?=[\r\n])|/\*(?>[^\\]*?\*/))*+"
_IDENTIFIER = r"(?:\w++|`[^`\\]++`)"
_NAME = rf"{_IDENTIFIER}(?:\s*\.\s*{_IDENTIFIER})*+"
# There is no matching start boundary, as the preceding space may be written as a Unicode escape.
_KEYWORD_END = r"(?!(?a:\w))"
_OPTION = r"(?:EXPLAIN|PROFILE|CYPHER|\d+|\w+\s*=\s*\w+)\b"

_OPTIONS_PATTERN = re.compile(rf"(?:{_SEPARATOR}{_OPTION})*+", re.IGNORECASE)
_SHOW_PATTERN = re.compile(rf"{_SEPARATOR}SHOW\b", re.IGNORECASE)
_CALL_PATTERN = re.compile(
    rf"CALL{_KEYWORD_END}(?!{_SEPARATOR}[({{])(?={_SEPARATOR}({_NAME})?)", re.IGNORECASE
)
# The lookbehind exempts functions such as datetime.transaction().
_TRANSACTION_PATTERN = re.compile(rf"(?<!\.)TRANSACTIONS?{_KEYWORD_END}", re.IGNORECASE)
_ESCAPE_PATTERN = re.compile(r"\\\\|\\u([0-9a-fA-F]{4})?")
_POSITION_PATTERN = re.compile(r"\(line (\d+), column (\d+) \(offset: (\d+)\)\)")


class WriteRequiredError(InputError):
    """A statement with side effects was run without `write`. `reason` identifies the effect."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"A query must be read-only, except with `write=True` (cypher --write): {reason}"
        )


def validate_read_only(
    text: str, run_query: Callable[[str], neo4j.Result], session: neo4j.Session
) -> None:
    """Check that a statement only reads, without executing it.

    Parameters
    ----------
    text
        The statement.
    run_query
        Sends a statement to the server, with the parameters of `text`.
    session
        The session of `run_query`, for a statement that needs none of those parameters.

    Raises
    ------
    WriteRequiredError
        If the statement may have a side effect.
    InputError
        If it does not compile.
    """
    options, body = _split_options(_decode_escaped_letters(text))
    prefix = _EXPLAIN + re.sub("PROFILE", "EXPLAIN", options, flags=re.IGNORECASE)
    try:
        summary = run_query(prefix + body).consume()
    except CypherSyntaxError as error:
        message = _POSITION_PATTERN.sub(_remove_explain_offset, error.message, count=1)
        raise InputError(f"Neo4j refused the query: {message}") from None
    if not _is_read_statement(summary, body):
        raise WriteRequiredError("this statement changes the graph, the schema or the server.")

    plugin_functions = session.run(PLUGIN_FUNCTIONS_QUERY).value()
    for probe, reason in _build_probes(prefix + body, plugin_functions):
        try:
            run_query(probe).consume()
        except CypherSyntaxError:
            raise WriteRequiredError(reason) from None


def has_profile_option(text: str) -> bool:
    """Return whether PROFILE occurs before the first clause of the statement `text`."""
    return "PROFILE" in re.sub(_SEPARATOR, "", _split_options(text)[0]).upper()


def _remove_explain_offset(position: re.Match[str]) -> str:
    """Make the position of a syntax error relative to the user's text."""
    line, column, offset = map(int, position.groups())
    return f"(line {max(line - 1, 1)}, column {column} (offset: {max(offset - len(_EXPLAIN), 0)}))"


def _decode_escaped_letters(text: str) -> str:
    """Decode Unicode escapes of letters, digits and "_", which in Cypher can spell a keyword."""

    def decode_escape(match: re.Match[str]) -> str:
        if match[0] == r"\u":  # Neo4j also decodes a sign or non-ASCII digits here.
            raise InputError(r"In Cypher, \u must be followed by four hexadecimal digits.")
        character = chr(int(match[1], 16)) if match[1] else ""
        return character if character.isalnum() or character == "_" else match[0]

    return _ESCAPE_PATTERN.sub(decode_escape, text)


def _split_options(text: str) -> tuple[str, str]:
    """Split `text` after any EXPLAIN, PROFILE and CYPHER options."""
    match = _OPTIONS_PATTERN.match(text)
    end = match.end() if match else 0
    return text[:end], text[end:]


def _is_read_statement(summary: neo4j.ResultSummary, body: str) -> bool:
    if summary.query_type != "s":
        return summary.query_type == "r"
    # Type "s" covers schema and administration commands, but also SHOW DATABASES and any query that
    # calls a DBMS procedure. The root of the plan tells a query from a command.
    root_operator = (summary.plan or {}).get("operatorType", "").partition("@")[0]
    return root_operator in _QUERY_ROOT_OPERATORS or bool(_SHOW_PATTERN.match(body))


def _build_probes(text: str, plugin_functions: Iterable[str]) -> list[tuple[str, str]]:
    """Return copies of `text` with restricted keywords misspelt, each with a reason to refuse."""
    procedure_names: list[str] = []

    def misspell_call(match: re.Match[str]) -> str:
        name = re.sub(r"[\s`]", "", match[1] or "")
        if name in READ_PROCEDURES:
            return match[0]
        if "." in name:
            procedure_names.append(name)
        return f"{match[0]}_"

    call_probe = _CALL_PATTERN.sub(misspell_call, text)
    procedure_listing = " or ".join(dict.fromkeys(procedure_names)) or "the procedure that it calls"
    probes = [
        (call_probe, f"{procedure_listing} is not one of Neo4j's built-in read-only procedures."),
        (
            _TRANSACTION_PATTERN.sub(r"\g<0>_", text),
            "this statement lists, terminates or starts transactions.",
        ),
    ]
    # A plug-in's function declares no mode, and some run a Cypher string.
    for namespace in sorted({name.partition(".")[0] for name in plugin_functions}):
        pattern = re.compile(re.escape(namespace) + _KEYWORD_END, re.IGNORECASE)
        reason = f"the plug-in functions {namespace}.* may have side effects."
        probes.append((pattern.sub(r"\g<0>_", text), reason))
    return [(probe, reason) for probe, reason in probes if probe != text]
