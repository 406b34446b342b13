"""Read the categories of words from a table, YAML, JSON or a Python object."""

import unicodedata
from collections.abc import Mapping, Sized
from typing import Any

import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.benchmarks.category_table import Memberships, read_table_memberships
from wordstrata.ingest.benchmarks.category_yaml import YAML_SUFFIXES, read_yaml_memberships
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.records import Benchmark, BenchmarkReport
from wordstrata.ingest.benchmarks.rows import (
    convert_to_frame,
    convert_to_rows,
    is_container,
    load_json,
    remove_invisible_characters,
)
from wordstrata.ingest.benchmarks.sources import NamedSource
from wordstrata.ingest.benchmarks.table import read_source_rows
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import is_missing_value
from wordstrata.ingest.tabular.headings import CATEGORY_HEADING_PATTERN, WORD_HEADING_PATTERN


def read_categories(source: NamedSource, matcher: OptionMatcher) -> Benchmark[dict[str, set[str]]]:
    """Read the members of each category.

    Parameters
    ----------
    source
        A table of words and categories, or of words and indicator columns. Or a mapping, also in
        YAML or JSON, from each category to its words. It may instead map each word to its
        categories, or be the result of `DataFrame.to_dict`.
    matcher
        The options, of which `word_columns`, `category_column` and `sheet` apply.

    Returns
    -------
    Benchmark
        The words of each category. Category names are case-folded, so `Bird` equals `bird`. A row
        whose word or category is missing is excluded.

    Raises
    ------
    InputError
        If the source has none of these layouts, or assigns no word to a category.
    """
    memberships = _read_memberships(source, matcher)
    pairs = [
        (sanitize_word(word), unicodedata.normalize("NFKC", category).casefold().rstrip("."))
        for word, category in (map(remove_invisible_characters, pair) for pair in memberships.pairs)
        if word and not is_missing_value(category)
    ]
    if not pairs:
        raise InputError(f"{source} assigns no word to a category.")
    words_by_category: dict[str, set[str]] = {}
    for word, category in pairs:
        words_by_category.setdefault(category, set()).add(word)
    roles = {
        "word": (memberships.word_location, pairs[0][0]),
        "category": (memberships.category_location, pairs[0][1]),
    }
    report = BenchmarkReport(
        **RoleReport.from_roles(roles, len(memberships.pairs) - len(pairs)).get_role_fields(),
        notes=memberships.notes,
    )
    return Benchmark(source.name, words_by_category, report)


def _read_memberships(source: NamedSource, matcher: OptionMatcher) -> Memberships:
    content = source.content
    file = content if isinstance(content, InputFile) else None
    if file and file.suffix not in YAML_SUFFIXES:
        return read_table_memberships(read_source_rows(source, matcher), matcher)
    if file:
        content = load_json(file) if file.suffix == ".json" else {}
    if isinstance(content, Mapping):
        if (frame := _convert_to_table(content)) is None:
            if not content or any(map(is_container, content.values())):
                return _orient_pairs(
                    read_yaml_memberships(file) if file else _list_pairs(source, content)
                )
            pairs = [pair[::-1] for pair in _list_pairs(source, content)]
            return Memberships(pairs, "the keys", "the values", [])
        content = frame
    rows = convert_to_rows(source.description, content, explode=True)
    return read_table_memberships(rows, matcher)


def _convert_to_table(mapping: Mapping[Any, Any]) -> pd.DataFrame | None:
    """Return the table whose columns `mapping` holds, or None if its keys are not headings."""
    if (frame := convert_to_frame(mapping)) is not None:
        return frame
    if not mapping or not all(map(is_container, mapping.values())):
        return None
    if all(isinstance(column, Mapping) for column in mapping.values()):
        values = {str(value) for column in mapping.values() for value in column.values()}
        is_indicator_table = values in ({"0", "1"}, {"0.0", "1.0"}, {"False", "True"})
        return pd.DataFrame(dict(mapping)) if is_indicator_table else None
    if not all(isinstance(column, Sized) for column in mapping.values()):
        return None
    has_headings = all(
        any(pattern.fullmatch(str(key)) for key in mapping)
        for pattern in (WORD_HEADING_PATTERN, CATEGORY_HEADING_PATTERN)
    )
    # A category lists each word once, unlike a column of categories.
    distinct_counts = [len(set(map(str, cells))) for cells in mapping.values()]
    has_equal_lengths = len(set(map(len, mapping.values()))) == 1
    has_repeats = has_equal_lengths and 0 < 2 * min(distinct_counts) <= max(distinct_counts)
    if not (has_headings or has_repeats):
        return None
    return pd.DataFrame({key: pd.Series(list(cells)) for key, cells in mapping.items()})


def _list_pairs(source: NamedSource, mapping: Mapping[Any, Any]) -> list[tuple[str, str]]:
    """Return each value of `mapping`, or each element of a value, with its key."""
    items = [(key, list(value) if is_container(value) else value) for key, value in mapping.items()]
    rows = convert_to_rows(source.description, items, explode=True).rows
    return [(cells[-1], cells[0]) for _, cells in rows]


def _orient_pairs(pairs: list[tuple[str, str]]) -> Memberships:
    """Take the keys of a mapping to lists as its categories, unless they outnumber the elements."""
    if len({key.casefold() for _, key in pairs}) <= len({element for element, _ in pairs}):
        return Memberships(pairs, "the values", "the keys", [])
    return Memberships([pair[::-1] for pair in pairs], "the keys", "the values", [])
