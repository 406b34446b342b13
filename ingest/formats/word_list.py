"""Read a list of words from a file, a table, an array or an iterable."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from numbers import Integral
from typing import Any

lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import compute_match_key
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import FilePath, InputFile
from wordstrata.ingest.io.memory import guard_memory
from wordstrata.ingest.io.single_quotes import has_single_quotes, strip_single_quotes
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.column_roles import (
    WORD_ROLE,
    list_word_candidates,
    select_word_column,
)
from wordstrata.ingest.tabular.column_rule import describe_sample, select_column
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN
lazy from wordstrata.ingest.formats.numpy_files import load_arrays
lazy from wordstrata.ingest.tabular.factory import ALL_TABLE_SUFFIXES, open_table

type WordList = FilePath | Iterable[str] | pd.DataFrame
"""A path, or words in an iterable, an array, a Series, a DataFrame or the keys of a mapping."""

_ROW_LIST_PARAMETERS = ("row_words", "rdm_words")
"""The parameters whose words label the rows of a matrix, so that their order matters."""
_COUNTED_WORD_PATTERNS = (
    re.compile(r"(?P<word>[^\t]+?)[ \t]+(?P<count>[0-9]{1,18}(\.[0-9]+)?)"),
    re.compile(r"(?P<count>[0-9]{1,18}) (?P<word>[^ \t]+)"),  # As `uniq -c` writes it.
)
_QUOTED_CELL_PATTERN = re.compile(r'"[^"]+"( |$)')
_INDEX_HEADING_PATTERN = re.compile(
    r"((word|token|row)[_ .]?)?(index|idx|id)|row|position|i", re.IGNORECASE
)
_MAX_INDEX_LENGTH = 19
_MAX_ARRAY_SIZE = 50_000_000
# The numbers of n terms such as `apollo 11` are in descending order with probability 1/n!. A longer
# descending list is a vocabulary, which is also the usual form of a matrix's row words.
_AMBIGUOUS_SIZES = range(3, 5)
_AMBIGUOUS_ROW_LIST_SIZES = range(2, 3)
_MAX_NUMBERED_TERM_COUNT = 20


@dataclass(frozen=True)
class WordListContent:
    """The entries of a word list.

    Attributes
    ----------
    words
        The non-empty entries, in order and with any duplicates.
    location
        Where they were read, for a report.
    fallback_words
        If the entries could be either terms such as `apollo 11` or words with counts, the entries
        without their numbers. Otherwise None.
    """

    words: list[str]
    location: str
    fallback_words: list[str] | None = None

    def resolve_words(self, known_words: Collection[str] | None = None) -> list[str]:
        """Choose between the two readings of an ambiguous list.

        Parameters
        ----------
        known_words
            The words against which the list will be matched, if they are known.

        Returns
        -------
        list of str
            `fallback_words` if there are any and no entry is a known word, or else `words`.

        Raises
        ------
        InputError
            If the list is ambiguous and `known_words` is None.
        """
        if self.fallback_words is None:
            return self.words
        if known_words is None:
            raise InputError(
                f"{self.location}: {format_truncated_list(self.words, 3)} could be terms, or words "
                "with counts. For terms, give the file the suffix .csv. For counts, separate them "
                "from the words with tabs."
            )
        entry_keys = set(map(compute_match_key, self.words))
        has_known_entry = not entry_keys.isdisjoint(map(compute_match_key, known_words))
        return self.words if has_known_entry else self.fallback_words


def read_words(
    source: WordList,
    encoding: str = "utf-8",
    *,
    parameter: str = "words",
    known_words: Collection[str] | None = None,
) -> list[str]:
    """Read a word list, and resolve any ambiguity.

    Parameters
    ----------
    source, encoding, parameter
        As for `read_word_list`.
    known_words
        As for `WordListContent.resolve_words`.

    Returns
    -------
    list of str
        The non-empty words, in order and with any duplicates.

    Raises
    ------
    InputError
        As `read_word_list` and `WordListContent.resolve_words` do.
    """
    return read_word_list(source, encoding, parameter=parameter).resolve_words(known_words)


@guard_memory
def read_word_list(
    source: WordList,
    encoding: str = "utf-8",
    *,
    parameter: str = "words",
    column_options: ColumnOptions | None = None,
) -> WordListContent:
    """Read a word list.

    Parameters
    ----------
    source
        The words, a table with a word column, or the path of a file: such a table, a .npy array, a
        vocabulary saved by word2vec or GloVe, or text with one word on each line.
    encoding
        The file's text encoding.
    parameter
        The name of the argument that `source` was passed as.
    column_options
        The `word_column` and `sheet` of a table, or None if the caller has no such options.

    Returns
    -------
    WordListContent
        At least one word.

    Raises
    ------
    InputError
        If the source cannot be read, its word column cannot be determined, an item is not a
        string, or there is no word.
    """
    if isinstance(source, str | os.PathLike):
        file = InputFile.from_path(source, encoding)
        content = _read_word_file(file, parameter, column_options)
    else:
        if parameter in _ROW_LIST_PARAMETERS:
            source = _order_row_words(source, parameter)
        items = collect_entries(source, parameter)
        if not isinstance(items, list):
            content = _read_word_column(items, encoding, parameter, column_options)
        elif column_options and column_options.word_column is not None:
            raise InputError(f"`word_column` does not apply, as `{parameter}` is not a table.")
        else:
            content = WordListContent(items, f"`{parameter}`")
    for word in content.words:
        if not isinstance(word, str):
            raise InputError(
                f"The word list {content.location} contains {word!r:.40}, which is not a string."
            )
    if not any(content.words):
        raise EmptySourceError(f"The word list {content.location} is empty.")
    return replace(content, words=[str(word) for word in content.words if word])


def collect_entries(source: Any, parameter: str) -> list[Any] | pd.DataFrame:
    """Consume a word list that is a Python object.

    Parameters
    ----------
    source
        The object.
    parameter
        The name of the argument that `source` was passed as.

    Returns
    -------
    list or DataFrame
        A DataFrame if the entries have several fields, or else a list of the unvalidated entries.

    Raises
    ------
    InputError
        If `source` is not iterable.
    """
    if hasattr(source, "columns"):
        return source if isinstance(source, pd.DataFrame) else _convert_to_frame(source)
    if hasattr(source, "to_frame") and hasattr(source, "index"):
        is_indexed_by_words = WORD_HEADING_PATTERN.fullmatch(str(source.index.name)) or (
            source.dtype.kind in "biuf" and source.index.dtype.kind not in "biuf"
        )
        return list(source.index if is_indexed_by_words else source)
    if hasattr(source, "tolist"):
        source = source.tolist()
    if not isinstance(source, Iterable) or isinstance(source, str | bytes):
        raise InputError(
            f"`{parameter}` must be a path, a table or an iterable of words, not {source!r:.40}."
        )
    entries = list(source)
    if hasattr(source, "readline"):
        return [line.strip() for line in entries]
    if entries and all(
        isinstance(entry, Mapping) or hasattr(entry, "_fields") for entry in entries
    ):
        return pd.DataFrame(entries)
    if entries and all(isinstance(entry, list | tuple) and entry for entry in entries):
        if all(len(entry) == 1 for entry in entries):
            return [entry[0] for entry in entries]
        frame = pd.DataFrame(entries)
        return frame.set_axis([""] * frame.shape[1], axis="columns")
    return entries


def _convert_to_frame(table: Any) -> pd.DataFrame:
    """Convert a Polars or Arrow table, whose iterator yields columns."""
    names = getattr(table, "column_names", table.columns)
    return pd.DataFrame({name: table[name].to_numpy() for name in names})


def _order_row_words(source: Any, parameter: str) -> Any:
    """Sort a mapping from words to row indices, such as gensim's `key_to_index`, by index."""
    if isinstance(source, set | frozenset):
        raise InputError(f"`{parameter}` must be a list in the order of the rows, not a set.")
    if isinstance(source, Mapping) or hasattr(source, "to_frame"):
        items = list(source.items())
        if all(isinstance(word, str) and isinstance(index, Integral) for word, index in items):
            words, indices = [word for word, _ in items], [index for _, index in items]
            return _sort_by_row_index(words, indices) or source
    return source


def _sort_by_row_index(words: list[str], indices: list[Any]) -> list[str]:
    """Sort `words` by `indices`, or return [] if those are not a permutation of row indices."""
    if not _are_row_indices(sorted(indices)):
        return []
    return [word for _, word in sorted(zip(indices, words, strict=True))]


def _sort_by_unlabelled_index(words: list[str], numbers: list[Any]) -> list[str]:
    """Apply `_sort_by_row_index`, except to numbers that descend to 1, which are counts."""
    are_counts = numbers == list(range(len(numbers), 0, -1))
    return [] if are_counts else _sort_by_row_index(words, numbers)


def _read_word_file(
    file: InputFile, parameter: str, column_options: ColumnOptions | None
) -> WordListContent:
    if file.suffix in ALL_TABLE_SUFFIXES:
        return _read_word_column(str(file), file.encoding, parameter, column_options)
    if file.suffix == ".npy":
        [array] = load_arrays(file, _MAX_ARRAY_SIZE).values()
        if sum(size > 1 for size in array.shape) > 1:
            raise InputError(f"{file} must be a list of words, but has the shape {array.shape}.")
        return WordListContent(array.ravel().tolist(), str(file))
    lines = [line for _, line in file.iter_nonblank_lines()]
    has_column_key = column_options is not None and column_options.word_column is not None
    if not has_column_key and (content := _strip_counts(lines, str(file), parameter)):
        return content
    is_quoted = 2 * sum(map(bool, map(_QUOTED_CELL_PATTERN.match, lines))) > len(lines)
    if has_column_key or is_quoted or 2 * sum("\t" in line for line in lines) > len(lines):
        split_on_spaces = is_quoted or (has_column_key and " " in "".join(lines[:1]))
        return _read_word_column(
            str(file), file.encoding, parameter, column_options, split_on_spaces
        )
    if has_single_quotes(lines):
        lines = list(map(strip_single_quotes, lines))
    return WordListContent(lines, str(file))


def _read_word_column(
    source: object,
    encoding: str,
    parameter: str,
    column_options: ColumnOptions | None,
    split_on_spaces: bool = False,
) -> WordListContent:
    role = WORD_ROLE
    if column_options is None:
        role = replace(role, option=None, advice="Give the column of words the heading `word`.")
        column_options = ColumnOptions()
    table = open_table(source, column_options, encoding, split_on_spaces=split_on_spaces)
    key = column_options.word_column
    if table.text_columns:
        column = select_word_column(table, list_word_candidates(table, column_options), key, role)
    else:  # The words may all be numerals.
        column = select_column(table, role, table.used_columns, key)
    table = table.skip_subheadings(column)
    if parameter in _ROW_LIST_PARAMETERS:
        words = _read_in_row_order(table, column, parameter)
    else:
        words = [
            word for batch in table.iter_batches(column) for word in batch.get_text_cells(column)
        ]
    if isinstance(source, str) and not table.has_header:
        _reject_title_above_heading(table.name, words)
    return WordListContent(words, f"{table.name}, {table.describe_column(column)}")


def _reject_title_above_heading(source_name: str, words: list[str]) -> None:
    """Raise `InputError` if only lines with spaces, which may be titles, precede `word`."""
    titles = list(takewhile(lambda word: " " in word, words[:-1]))
    if titles and (heading := words[len(titles)]).lower() in ("word", "words"):
        raise InputError(
            f"{source_name}: {format_truncated_list(titles, 3)} could be a title above the heading "
            f"{heading!r}. If so, delete it. Otherwise add a first row with the heading 'word'."
        )


def _read_in_row_order(table: InputTable, word_column: int, parameter: str) -> list[str]:
    """Read the words of a matrix's rows, sorted by the table's column of row indices if any."""
    has_header = any(table.header) or bool(table.ignored_rows)  # `,word` is read as a title.
    cells_by_column: dict[int, list[str]] = {
        column: []
        for column in (word_column, *table.id_columns, *table.numeric_columns)
        if column == word_column
        or not has_header
        or _INDEX_HEADING_PATTERN.fullmatch(table.header[column])
    }
    for batch in table.iter_batches(word_column):
        for column, cells in cells_by_column.items():
            cells += batch.get_text_cells(column)
    words = cells_by_column.pop(word_column)
    sort_words = _sort_by_row_index if has_header else _sort_by_unlabelled_index
    for column, cells in cells_by_column.items():
        if not all(cell.isdecimal() and len(cell) < _MAX_INDEX_LENGTH for cell in cells):
            continue
        if (sorted_words := sort_words(words, list(map(int, cells)))) in ([], words):
            continue
        if column < word_column:  # `reset_index` puts the former row numbers there too.
            raise InputError(
                f"{table.name}: {describe_sample(table, column)} could be the row indices of "
                f"`{parameter}`. If so, sort the list by that column. Otherwise remove the column."
            )
        return sorted_words
    return words


def _strip_counts(lines: list[str], location: str, parameter: str) -> WordListContent | None:
    """Read `lines` as a vocabulary with a count or an index per word, or return None."""
    headings = lines[0].split() if len(lines) > 1 else []
    has_header = (
        len(headings) == 2
        and bool(WORD_HEADING_PATTERN.fullmatch(headings[0]))
        and headings[1].isalpha()
    )
    for pattern in _COUNTED_WORD_PATTERNS:
        matches = list(filter(None, map(pattern.fullmatch, lines[has_header:])))
        if matches and len(matches) == len(lines) - has_header:
            break
    else:
        return None
    words, counts = (
        [match["word"] for match in matches],
        [float(match["count"]) for match in matches],
    )
    if any(map(_QUOTED_CELL_PATTERN.match, words[:1])):
        return None
    if has_single_quotes(words):
        words = list(map(strip_single_quotes, words))
    is_row_list = parameter in _ROW_LIST_PARAMETERS
    is_vocabulary = has_header or words[0] == "</s>" or all("\t" in line for line in lines)
    if is_row_list and (is_vocabulary or len(set(words)) == len(words) > 2):
        sorted_words = []
        if has_header and _INDEX_HEADING_PATTERN.fullmatch(headings[1]):
            sorted_words = _sort_by_row_index(words, counts)
        elif not has_header and pattern is _COUNTED_WORD_PATTERNS[0]:
            sorted_words = _sort_by_unlabelled_index(words, counts)
        if sorted_words:
            return WordListContent(sorted_words, location)
    if is_vocabulary:
        return WordListContent(words, location)
    if len(set(words)) < len(words):
        return None
    is_ordered = _are_row_indices(counts) or all(
        count >= next_count for count, next_count in pairwise(counts)
    )
    ambiguous_sizes = _AMBIGUOUS_ROW_LIST_SIZES if is_row_list else _AMBIGUOUS_SIZES
    if is_ordered and len(words) >= ambiguous_sizes.stop:
        return WordListContent(words, location)
    if len(words) > _MAX_NUMBERED_TERM_COUNT or (is_ordered and len(words) in ambiguous_sizes):
        return WordListContent(lines, location, words)
    return None


def _are_row_indices(numbers: list[Any]) -> bool:
    return any(numbers == list(range(start, start + len(numbers))) for start in (0, 1))
