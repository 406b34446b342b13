"""Read the words for a pretrained model to encode, with any synsets, glosses and attributes."""

import os
import re
from dataclasses import dataclass, field, replace

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport, RoleReport
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.attributes import AttributeCollector
from wordstrata.ingest.formats.word_list import collect_entries, read_word_list
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import is_missing_value
from wordstrata.ingest.limits import validate_word_count, validate_words
from wordstrata.ingest.row_filter import RowFilter, RowSelector, to_row_numbers
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.column_roles import resolve_word_column
from wordstrata.ingest.tabular.factory import ALL_TABLE_SUFFIXES, open_table

SYNSET_PATTERN = re.compile(r"n(\d{8})|(\d{8})[-.]n")
"""Matches a WordNet noun synset, and captures its offset in one of two groups."""

_SYNSET_HEADING_PATTERN = re.compile(r"(synset|wnid|wordnet)([ _]?id)?", re.IGNORECASE)
_GLOSS_HEADING_PATTERN = re.compile(r"gloss|definition", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TermList:
    """Words to encode, and the other columns of their source.

    Attributes
    ----------
    source_name
        The source's name in messages.
    words
        The selected words, sorted and distinct.
    synsets, glosses
        The user's synset and gloss of each word that has one.
    attribute_collector
        The values of a table's other text columns, or None for a plain list.
    report
        The rows and columns that were dropped or renamed.
    """

    source_name: str
    words: list[str]
    synsets: dict[str, str] = field(default_factory=dict)
    glosses: dict[str, str] = field(default_factory=dict)
    attribute_collector: AttributeCollector | None = None
    report: IngestReport = field(default_factory=IngestReport)


def read_term_list(
    source: object, column_options: ColumnOptions, row_filter: RowFilter, encoding: str
) -> TermList:
    """Read a list or a table of words.

    Parameters
    ----------
    source
        A file's path, a DataFrame, or an iterable or array of words or rows.
    column_options
        The user's choice of columns. Any choice makes `source` a table.
    row_filter
        Selects and renames the words.
    encoding
        The file's text encoding.

    Returns
    -------
    TermList
        At least one word.

    Raises
    ------
    InputError
        If the source cannot be read, no word is selected, or a word is invalid or has two synsets
        or two glosses.
    """
    if isinstance(source, str | os.PathLike):
        file = InputFile.from_path(source, encoding)
        source_name, is_table = str(file), file.suffix in ALL_TABLE_SUFFIXES or _has_tabs(file)
    else:
        source = collect_entries(source, "source")
        source_name, is_table = "The word list", not isinstance(source, list)
    selector = RowSelector(row_filter)
    if is_table or not column_options.is_default:
        table = open_table(source, column_options, encoding, split_on_spaces=False)
        unresolved_terms = _read_term_table(table, column_options, selector)
    else:
        word_list = read_word_list(source, encoding, parameter="source")
        indices, words = selector.select_rows(word_list.resolve_words())
        validate_words(source_name, "word", to_row_numbers(indices, 1), words)
        report = IngestReport.from_roles({"word": (word_list.location, next(iter(words), None))})
        unresolved_terms = TermList(source_name, words, report=report)
    distinct_words = sorted(set(unresolved_terms.words))
    selection = selector.resolve_words(distinct_words)
    validate_word_count(source_name, len(selection.words))
    if not selection.words:
        raise EmptySourceError(f"{source_name} has no word that `words` (--words) selects.")
    report = replace(
        selection.report,
        repeats=len(unresolved_terms.words) - len(distinct_words),
        ignored=unresolved_terms.report.ignored,
        **unresolved_terms.report.get_role_fields(),
    )
    return replace(unresolved_terms, words=selection.words, report=report)


def _has_tabs(file: InputFile) -> bool:
    return any("\t" in line for _, line in file.iter_nonblank_lines())


def _read_term_table(
    table: InputTable, column_options: ColumnOptions, selector: RowSelector
) -> TermList:
    """Read the selected rows. The result's words are in source order, with any duplicates."""
    synsets: dict[str, str] = {}
    glosses: dict[str, str] = {}
    detail_columns = [
        (role, columns[0], value_by_word)
        for role, columns, value_by_word in (
            ("synset", _find_synset_columns(table), synsets),
            ("gloss", table.find_columns_by_heading(_GLOSS_HEADING_PATTERN), glosses),
        )
        if columns
    ]
    detail_indices = [column for _, column, _ in detail_columns]
    word_column = resolve_word_column(table, column_options, detail_indices)
    table = table.skip_subheadings(word_column)
    detail_columns = [entry for entry in detail_columns if entry[1] != word_column]
    term_columns = {word_column, *detail_indices}
    other_columns = [column for column in table.text_columns if column not in term_columns]
    collector = AttributeCollector.from_table(
        table, column_options, other_columns, is_requested=False
    )
    words: list[str] = []
    for batch in table.iter_batches(word_column):
        row_indices, batch_words = selector.select_rows(batch.get_text_cells(word_column))
        row_numbers = [batch.row_numbers[index] for index in row_indices]
        validate_words(table.name, "row", row_numbers, batch_words)
        collector.add_batch(batch, row_indices, batch_words)
        words += batch_words
        validate_word_count(table.name, len(words))
        for _, column, value_by_word in detail_columns:
            cells = batch.get_text_cells(column)
            for index, word in zip(row_indices, batch_words, strict=True):
                cell = cells[index]
                if not is_missing_value(cell) and value_by_word.setdefault(word, cell) != cell:
                    raise InputError(
                        f"{table.name}, row {batch.row_numbers[index]:,}: {word!r} has a second "
                        f"value in {table.describe_column(column)}. Tag its senses, as in "
                        "bat_(animal)."
                    )
    ignored = [*table.ignored_rows, *collector.describe_unused_columns(term_columns)]
    first_word = next(iter(words), "")
    role_report = RoleReport.from_roles(
        {
            "word": (table.describe_column(word_column), first_word),
            **{
                role: (table.describe_column(column), value_by_word.get(first_word))
                for role, column, value_by_word in detail_columns
            },
        }
    )
    report = IngestReport(ignored=ignored, **role_report.get_role_fields())
    return TermList(table.name, words, synsets, glosses, collector, report)


def _find_synset_columns(table: InputTable) -> list[int]:
    """Find them by their heading, or else by their values."""
    return table.find_columns_by_heading(_SYNSET_HEADING_PATTERN) or [
        column
        for column in table.used_columns
        if any(map(SYNSET_PATTERN.fullmatch, table.get_sample(column)))
    ]
