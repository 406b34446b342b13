"""Read human ratings of the concreteness of words."""

import re

import numpy as np

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.ingest.benchmarks.conditions import reject_conditions
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.rating_columns import (
    exclude_covariate_columns,
    exclude_statistic_columns,
    exclude_tag_columns,
    find_observation_columns,
    list_rating_candidates,
)
from wordstrata.ingest.benchmarks.ratings import average_repeats, describe_observation, name_scales
from wordstrata.ingest.benchmarks.records import Benchmark, BenchmarkReport
from wordstrata.ingest.benchmarks.sources import NamedSource
from wordstrata.ingest.benchmarks.table import JudgementTable, read_source_rows
from wordstrata.ingest.summary_rows import find_summary_rows
from wordstrata.ingest.tabular.column_roles import select_word_column
from wordstrata.ingest.tabular.column_rule import ColumnRole, create_ambiguity_error
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERNS

_WORD_ROLE = ColumnRole("the words", "word_columns", WORD_HEADING_PATTERNS)
_RATING_ROLE = ColumnRole(
    "the concreteness ratings",
    "rating_column",
    (
        re.compile(
            r"(mean[._ -]?)?(concreteness|concrete|conc|cnc)"
            r"([._ (-]*(m|mean|avg|average|ratings?|score)\)?)?",
            re.IGNORECASE,
        ),
    ),
)


def read_concreteness(
    source: NamedSource, matcher: OptionMatcher
) -> list[Benchmark[dict[str, float]]]:
    """Read one rating for each word.

    Parameters
    ----------
    source
        A table with a word column, and either one numeric column or one with a heading such as
        `concreteness` or `Conc.M`. Rows with a missing value and final totals are excluded.
    matcher
        The options, of which `word_columns`, `rating_column` and `sheet` apply.

    Returns
    -------
    list of Benchmark
        The rating of each word, for each rating column. A word with several rows gets their mean.

    Raises
    ------
    InputError
        If a role is ambiguous, a rating is not a number, no word has a rating, or the table has
        several conditions.
    """
    rows = read_source_rows(source, matcher)
    table = JudgementTable.from_rows(rows, matcher.list_expected_headings())
    [word_column] = matcher.match_columns("word_columns", table, table.text_columns, 1) or [
        select_word_column(table, exclude_tag_columns(table), role=_WORD_ROLE)
    ]
    words = table.read_words(word_column)
    observation_columns = find_observation_columns(table, [word_column], words)
    candidates = exclude_statistic_columns(
        table, list_rating_candidates(table, observation_columns)
    )
    if observation_columns:
        candidates = exclude_covariate_columns(table, candidates)
    default_columns = _RATING_ROLE.match_headings(table, candidates) or candidates
    columns = matcher.match_columns("rating_column", table, table.numeric_columns, None)
    if not candidates and not columns:
        raise InputError(f"{source} must have a word and a rating in each row.")
    table.reject_split_decimals((columns or default_columns)[0])
    if not columns and len(default_columns) > 1:
        raise create_ambiguity_error(table, _RATING_ROLE, default_columns)
    columns = columns or default_columns
    reject_conditions(table, words, observation_columns, columns)
    benchmarks = []
    for column, name in zip(columns, name_scales(source.name, table, columns), strict=True):
        values = table.parse_numbers(column)
        row_indices = [
            index for index in np.flatnonzero(~np.isnan(values)).tolist() if words[index]
        ]
        if not row_indices:
            raise InputError(f"{source} has no rating in {table.describe_column(column)}.")
        missing_count, notes = len(words) - len(row_indices), list(table.notes)
        rated_words = [words[index] for index in row_indices]
        for index in find_summary_rows(rated_words, values[row_indices, None]):
            notes.append(f"Ignored row {table.row_numbers[row_indices.pop(index)]:,} as a total.")
        roles = {
            "word": (table.describe_column(word_column), words[row_indices[0]]),
            "rating": (table.describe_column(column), values[row_indices[0]]),
        } | describe_observation(table, observation_columns, row_indices[0])
        first_indices, means = average_repeats(words, row_indices, values[row_indices])
        report = BenchmarkReport(
            **RoleReport.from_roles(roles, missing_count).get_role_fields(),
            averaged=len(row_indices) - len(first_indices),
            notes=notes,
        )
        ratings = {
            words[index]: mean for index, mean in zip(first_indices, means.tolist(), strict=True)
        }
        benchmarks.append(
            Benchmark(source.name if default_columns == [column] else name, ratings, report)
        )
    return benchmarks
