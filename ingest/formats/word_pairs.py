"""Read pairs of words, for edits and aliases."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.rows import (
    SourceRows,
    convert_to_rows,
    get_node_word,
    is_container,
    read_file_rows,
)
from wordstrata.ingest.benchmarks.table import PAIR_HEADING_PATTERN
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import FilePath, InputFile
from wordstrata.ingest.io.memory import guard_memory
from wordstrata.ingest.io.number_parser import (
    is_number_like,
    is_numeral,
    is_spreadsheet_error,
    is_text,
)

type WordPair = tuple[str, str]
type PairSource = FilePath | pd.DataFrame | Mapping[str, Any] | Iterable[Any]

WORD_HEADING_PATTERN = re.compile(
    rf"{PAIR_HEADING_PATTERN.pattern}|word|concept|item|term|source|target|from|to|other"
    r"|neighbou?r",
    re.IGNORECASE,
)
_SECOND_WORD_HEADING_PATTERN = re.compile(r"to|new|target|canonical|replacement", re.IGNORECASE)
WEIGHT_HEADING_PATTERN = re.compile(r"(edge[ _]?)?weights?", re.IGNORECASE)
_UNMISTAKABLE_HEADING_PATTERN = re.compile(r"word[ _.]?[12]?|source|target|alias", re.IGNORECASE)
_HEADER_SEARCH_ROW_COUNT = 10


class PairList(list[WordPair]):
    """A list of word pairs that also records which columns of its source were used.

    Attributes
    ----------
    word_columns
        The 0-based indices of the first pair's columns.
    ignored_columns
        The indices of the other columns that contain data.
    header
        The source's headings, or an empty list if it has none.
    table
        For a table, its rows below the header: one for each pair.
    """

    def __init__(self, header: Sequence[str] = ()) -> None:
        super().__init__()
        self.word_columns = [0, 1]
        self.ignored_columns: set[int] = set()
        self.header = list(header)
        self.table: SourceRows | None = None

    def describe_ignored_columns(self) -> list[str]:
        """Return a label such as `column 3 (weight)` for each ignored column, in order."""
        return list(map(self.describe_column, sorted(self.ignored_columns)))

    def create_role_report(self) -> RoleReport:
        """Return the columns of `word` and `word2`, with the first pair."""
        columns = map(self.describe_column, self.word_columns)
        roles = zip(("word", "word2"), zip(columns, self[0], strict=True), strict=True)
        return RoleReport.from_roles(dict(roles))

    def describe_column(self, index: int) -> str:
        """Return a label such as `column 3 (weight)` for the column at `index`."""
        heading = "".join(self.header[index : index + 1])
        return f"column {index + 1}" + (f" ({heading})" if heading else "")


@guard_memory
def read_pairs(source: PairSource, encoding: str = "utf-8") -> PairList:
    """Read the word pairs of an edit.

    Parameters
    ----------
    source
        The path of a table, a DataFrame, a Series, an array, an iterable of rows, or a mapping from
        each word to one or several words.
    encoding
        The file's text encoding.

    Returns
    -------
    PairList
        At least one pair.

    Raises
    ------
    InputError
        If there is no pair, a row does not have two words, or a DataFrame has a column of weights,
        which an edit cannot apply.
    """
    if isinstance(source, pd.DataFrame):
        for heading in filter(WEIGHT_HEADING_PATTERN.fullmatch, map(str, source.columns)):
            raise InputError(
                f"`pairs` has the column {heading!r}, but linking and cutting take no weights. "
                f"Pass pairs.drop(columns={heading!r})."
            )
    pairs = read_pair_table(source, encoding, "pairs", WORD_HEADING_PATTERN)
    if not pairs:
        raise InputError(
            "There are no pairs of words: `pairs` (--pairs) must have at least one row."
        )
    return pairs


def read_positional_pairs(rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> PairList:
    """Read a pair from the first two values of each row, as of a query's result.

    Parameters
    ----------
    rows
        The rows. A value is a word, or a node's properties with the key `word` or `text`.
    header
        The column names.

    Returns
    -------
    PairList
        One pair for each row.

    Raises
    ------
    InputError
        If a row does not begin with two words.
    """
    pairs = PairList(header)
    for row in rows:
        match [get_node_word(value) for value in row[:2]]:
            case [str(first_word), str(second_word)]:
                pairs.append((sanitize_word(first_word), sanitize_word(second_word)))
            case _:
                raise InputError(f"Each row must begin with two words, not with {row[:2]!r:.100}.")
        pairs.ignored_columns.update(range(2, len(row)))
    return pairs


def read_pair_table(
    source: PairSource, encoding: str, parameter: str, heading_pattern: re.Pattern[str]
) -> PairList:
    """Read a pair from each row of a file or a Python object.

    Parameters
    ----------
    source
        The table. Unless two headings identify the words, every other cell must be a number.
    encoding
        A file's text encoding.
    parameter
        The name of the argument that holds `source`.
    heading_pattern
        Matches the headings of the two word columns.

    Returns
    -------
    PairList
        One pair for each row below the header. It is empty for an empty source.

    Raises
    ------
    InputError
        If the source cannot be read, or a row does not have exactly two words.
    """
    try:
        table = _read_rows(source, encoding, parameter)
    except EmptySourceError:
        return PairList()
    is_file = isinstance(source, str | os.PathLike)
    data_start, named_columns = _find_header(table, heading_pattern, is_file=is_file)
    pairs = PairList(table.rows[data_start - 1][1] if data_start else ())
    pairs.table = table._replace(rows=table.rows[data_start:])
    for row_number, cells in table.rows[data_start:]:
        nonempty_columns = [index for index, cell in enumerate(cells) if cell]
        word_columns = [
            index for index in named_columns or nonempty_columns if index in nonempty_columns
        ]
        if len(word_columns) > 2:
            word_columns = [index for index in word_columns if not is_numeral(cells[index])]
        if len(word_columns) > 2 and is_number_like(cells[word_columns[-1]]):
            word_columns.pop()
        words = [cells[index] for index in word_columns]
        # In `owl,,0.5`, the number is a weight and the second word is missing.
        lacks_word = (
            not named_columns
            and len(words) == 2
            and is_numeral(words[1])
            and not cells[word_columns[1] - 1]
        )
        if len(words) != 2 or lacks_word or any(map(is_spreadsheet_error, words)):
            raise InputError(
                f"{table.name}, row {row_number:,}: expected two words, found {cells!r:.100}. If "
                "there are other columns, give the word columns the headings 'source' and 'target'."
            )
        if not pairs:
            pairs.word_columns = word_columns
        pairs.append((sanitize_word(words[0]), sanitize_word(words[1])))
        pairs.ignored_columns.update(set(nonempty_columns).difference(word_columns))
    return pairs


def _read_rows(source: Any, encoding: str, parameter: str) -> SourceRows:
    if isinstance(source, str | os.PathLike):
        file = InputFile.from_path(source, encoding)
        return read_file_rows(file, OptionMatcher().match_sheet(file), extra_delimiters="")
    if not is_container(source):
        raise InputError(
            f"`{parameter}` must be a path, a DataFrame, a Series, an array, a mapping or an "
            f"iterable of rows, not {source!r:.60}."
        )
    if isinstance(source, pd.DataFrame) and source.index.names == [None]:
        # Beside two columns of words, an unnamed index labels the rows.
        if sum(not pd.api.types.is_numeric_dtype(dtype) for dtype in source.dtypes) > 1:
            source = source.reset_index(drop=True)
    elif isinstance(source, Mapping) and all(map(is_container, source.values())):
        headings = list(filter(_UNMISTAKABLE_HEADING_PATTERN.fullmatch, map(str, source)))
        if len(headings) == 2:
            source = pd.DataFrame({key: pd.Series(list(cells)) for key, cells in source.items()})
    return convert_to_rows(
        f"`{parameter}`", source, explode=isinstance(source, Mapping | pd.Series)
    )


def _find_header(
    table: SourceRows, heading_pattern: re.Pattern[str], *, is_file: bool
) -> tuple[int, list[int]]:
    """Return the index of the row after any header, and the two word columns if it names them."""
    if table.has_header is False:
        return 0, []
    rows = [cells for _, cells in table.rows[:_HEADER_SEARCH_ROW_COUNT]]
    for row_index, cells in enumerate(rows[: None if is_file else 1]):
        columns = [index for index, cell in enumerate(cells) if heading_pattern.fullmatch(cell)]
        # A row that follows a pair is data, even if its words look like headings.
        follows_pair = row_index > 0 and _is_pair(rows[row_index - 1])
        is_plausible = (
            is_file
            or table.has_header
            or (
                len(rows) > 1
                and all(_UNMISTAKABLE_HEADING_PATTERN.fullmatch(cells[index]) for index in columns)
            )
        )
        if (
            len(columns) == 2
            and is_plausible
            and not follows_pair
            and not any(map(is_numeral, cells))
        ):
            columns.sort(
                key=lambda index: bool(_SECOND_WORD_HEADING_PATTERN.fullmatch(cells[index]))
            )
            return row_index + 1, columns
    has_text_above_number = (
        len(rows) > 1
        and len(rows[0]) == len(rows[1]) > 2
        and is_numeral(rows[1][-1])
        and is_text(rows[0][-1])
        and table.delimiter != " "
    )
    return int(table.has_header or has_text_above_number), []


def _is_pair(cells: list[str]) -> bool:
    return sum(map(bool, cells)) == 2 or (
        sum(map(is_text, cells)) == 2 and any(map(is_numeral, cells[-1:]))
    )
