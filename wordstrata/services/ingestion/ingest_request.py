"""Validate the arguments of an ingest, and read its source and its list of words to remove."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.word_list import WordList, WordListContent, read_word_list
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.registry import read_modality
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.services.context import ServiceContext
from wordstrata.services.source import Source

_QUERY_START_PATTERN = re.compile(
    r"\s*(CYPHER|(OPTIONAL\s+)?MATCH|WITH|UNWIND|CALL|RETURN)[\s({]", re.IGNORECASE
)
_WORD_LIST_OPTIONS = {"word_column", "sheet", "encoding"}
"""The options that apply to `remove` if there is no source."""


@dataclass(frozen=True, kw_only=True, eq=False)
class IngestRequest:
    """The arguments of one ingest. `resolve_request` validates them.

    Attributes
    ----------
    source
        The features with their reader options. Its `data` is None if there is only `query` or
        `remove`.
    query, parameters, remove, add, update, replace, tag, message, device, dry_run
        As for `Workspace.ingest`.
    """

    source: Source
    query: str | None
    parameters: Mapping[str, Any] | None
    remove: WordList | None
    add: bool
    update: bool
    replace: bool
    tag: str | None
    message: str | None
    device: str
    dry_run: bool

    @property
    def has_source(self) -> bool:
        """Whether there are features to read."""
        return self.source.data is not None or self.query is not None

    @property
    def is_increment(self) -> bool:
        """Whether the result also has the words of the head, other than those in `remove`."""
        return self.add or self.update or self.remove is not None

    @property
    def overwrites(self) -> bool:
        """Whether stored vectors and requested attributes may be overwritten."""
        return self.update or self.replace


@dataclass(frozen=True, eq=False)
class IngestInput:
    """What an ingest read.

    Attributes
    ----------
    source
        The features, or None if there is no source or it is empty.
    removal
        The words to remove, or None if there is no such list or it is empty.
    skipped
        An item of `IngestReport.skipped` for each of the two that is empty.
    """

    source: ReadResult | None
    removal: WordListContent | None
    skipped: list[dict[str, str]] = field(default_factory=list)


def resolve_request(request: IngestRequest) -> IngestRequest:
    """Validate a request, and put a source that is a `Source` or a query into its own field.

    Parameters
    ----------
    request
        The arguments as they were passed.

    Returns
    -------
    IngestRequest
        The request to run.

    Raises
    ------
    InputError
        If an argument is missing, or contradicts another.
    """
    source, query = request.source, request.query
    if isinstance(source.data, Source):
        _reject_options(source, "`source` is a Source, which has its own options")
        source = source.data
    if query is None and source.graph and _is_query(source.data):
        source, query = replace(source, data=None), str(source.data)
    if query is not None:
        if source.data is not None:
            raise InputError("Pass either `source` (PATH) or `query` (--query), not both.")
        source = replace(source, graph=True)
    elif request.parameters:
        raise InputError("`parameters` (-p) applies only to `query` (--query).")
    request = replace(request, source=source, query=query)
    _validate_mode(request)
    return request


def read_input(
    context: ServiceContext, request: IngestRequest, read_options: ReadOptions
) -> IngestInput:
    """Read the source and the words to remove.

    Parameters
    ----------
    context
        The workspace, whose database is opened only for a query.
    request
        The validated arguments.
    read_options
        The format-specific options of `request.source`.

    Returns
    -------
    IngestInput
        What was read. Only an increment's source can be empty.

    Raises
    ------
    InputError
        If either is invalid.
    """
    source, result, removal, empty_errors = request.source, None, None, []
    if request.remove is not None:
        column_options = None
        if not request.has_source:
            column_options = ColumnOptions(word_column=source.word_column, sheet=source.sheet)
        try:
            removal = read_word_list(
                request.remove, source.encoding, parameter="remove", column_options=column_options
            )
        except EmptySourceError as error:
            empty_errors.append(error)
    if request.has_source:
        data, row_filter = source.data, source.build_row_filter()
        if request.query is not None:
            database = context.connection.get_database()
            data = database.run_query(request.query, request.parameters or {}, from_user=True)
        try:
            result = read_modality(data, row_filter, read_options)
        except EmptySourceError as error:
            if not request.is_increment:
                raise
            empty_errors.append(error)
    skipped = [{"item": str(error), "reason": "there are no words"} for error in empty_errors]
    return IngestInput(result, removal, skipped)


def _is_query(data: object) -> bool:
    return (
        isinstance(data, str)
        and bool(_QUERY_START_PATTERN.match(data))
        and not os.path.exists(data)  # noqa: PTH110 (it never raises)
    )


def _validate_mode(request: IngestRequest) -> None:
    if not request.has_source:
        if request.remove is None:
            raise InputError("Pass `source` (PATH), `query` (--query) or `remove` (--remove).")
        _reject_options(request.source, "there is no `source` (PATH)", _WORD_LIST_OPTIONS)
    elif request.remove is not None and not (request.add or request.update):
        raise InputError(
            "With both `source` (PATH) and `remove` (--remove), also pass `update` (--update) or "
            "`add` (--add)."
        )
    if request.replace and request.is_increment and (request.update or not request.add):
        name = "update" if request.update else "remove"
        raise InputError(
            f"`{name}` (--{name}) keeps the modality's other words, and `replace` (--replace) "
            "discards them. Pass only one."
        )


def _reject_options(source: Source, reason: str, accepted_names: Collection[str] = ()) -> None:
    for option in fields(source)[1:]:
        value, name = getattr(source, option.name), option.name
        is_default = type(value) is type(option.default) and value == option.default
        if not is_default and name not in accepted_names:
            raise InputError(f"`{name}` (--{name.replace('_', '-')}) does not apply, as {reason}.")
