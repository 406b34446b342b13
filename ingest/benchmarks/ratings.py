"""Read human ratings of the similarity of word pairs."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.ingest.benchmarks.conditions import reject_conditions
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.rating_columns import (
    JOINED_PAIR_PATTERN,
    PARTICIPANT_HEADING_PATTERN,
    RatingScale,
    find_observation_columns,
    find_pair_columns,
    find_rating_scales,
    parse_scale,
)
from wordstrata.ingest.benchmarks.records import BenchmarkReport
from wordstrata.ingest.benchmarks.sources import NamedSource
from wordstrata.ingest.benchmarks.table import JudgementTable, read_source_rows
from wordstrata.ingest.io.number_parser import is_numeral

_PUBLISHED_NAME_BY_HEADING = {"semantic": "SemSim", "visual": "VisSim"}
_TAGGED_LEMMA_PATTERN = re.compile(r".+-[nvj]")


class ParticipantRatings(NamedTuple):
    """The rows of one scale, before they are averaged.

    Attributes
    ----------
    participants, pairs, values
        The participant's identifier, the pair and the rating of each row.
    """

    participants: list[str]
    pairs: list[tuple[str, str]]
    values: Float64Array


@dataclass(frozen=True, eq=False)
class PairRatings:
    """Word pairs, and their ratings on one or more scales.

    Attributes
    ----------
    pairs
        The pairs, in source order and with any duplicates.
    scales
        The ratings of each benchmark, by name. Each has shape (len(pairs),), and no NaN.
    reports
        How each benchmark was read, by name.
    participant_ratings
        The rows of each benchmark whose table has one column of participants, by name.
    """

    pairs: list[tuple[str, str]]
    scales: dict[str, Float64Array]
    reports: dict[str, BenchmarkReport] = field(default_factory=dict)
    participant_ratings: dict[str, ParticipantRatings] = field(default_factory=dict)


def read_ratings(source: NamedSource, matcher: OptionMatcher) -> list[PairRatings]:
    """Read ratings of word pairs.

    Parameters
    ----------
    source
        A table with two words in each row, in two columns or as `word1#word2`, and their ratings.
    matcher
        The options, of which `word_columns`, `rating_column` and `sheet` apply.

    Returns
    -------
    list of PairRatings
        As `read_rating_table` returns them.

    Raises
    ------
    InputError
        If the source is unreadable, or as `read_rating_table` does.
    """
    rows = read_source_rows(source, matcher)
    table = JudgementTable.from_rows(rows, matcher.list_expected_headings())
    return read_rating_table(source.name, table, matcher)


def read_rating_table(
    name: str, table: JudgementTable, matcher: OptionMatcher
) -> list[PairRatings]:
    """Read each rating scale of a table.

    A row with a missing value is excluded from that scale. If a column identifies the participant
    or the trial, the ratings of each unordered pair are averaged.

    Parameters
    ----------
    name
        The name of a single scale. One of several is named `name:heading`, and SemSim and VisSim
        keep their published names.
    table
        The table.
    matcher
        The options.

    Returns
    -------
    list of PairRatings
        The scales in order. Consecutive scales that have the same pairs share one element.

    Raises
    ------
    InputError
        If a role is ambiguous, a rating is not a number, a scale has no rating, or the table has
        several conditions.
    """
    word_columns = find_pair_columns(table, matcher)
    pairs = _parse_pairs(table, word_columns)
    items = list(map(frozenset, pairs))
    observation_columns = find_observation_columns(table, word_columns, items)
    scale_by_name = _select_scales(
        name,
        table,
        matcher,
        word_columns,
        observation_columns,
        has_repeats=bool(observation_columns) and 1.5 * len(set(items)) <= len(items),
    )
    rating_columns = [column for scale in scale_by_name.values() for column in scale.columns]
    reject_conditions(table, pairs, observation_columns, rating_columns)
    has_words = np.array(list(map(all, pairs)))
    participant_columns = [
        table.columns[column]
        for column in observation_columns
        if PARTICIPANT_HEADING_PATTERN.fullmatch(table.header[column])
    ]
    results: list[PairRatings] = []
    for scale_name, scale in scale_by_name.items():
        values = parse_scale(table, scale.columns)
        row_indices = np.flatnonzero(has_words & ~np.isnan(values)).tolist()
        if not row_indices:
            raise InputError(
                f"{table.name} has no row with two words and a rating in "
                f"{table.describe_columns(scale.columns)}."
            )
        first_index, rated_count = row_indices[0], len(row_indices)
        roles = {
            "word": (table.describe_column(word_columns[0]), pairs[first_index][0]),
            "word2": (table.describe_column(word_columns[-1]), pairs[first_index][1]),
            "rating": (table.describe_columns(scale.columns), values[first_index]),
        } | describe_observation(table, observation_columns, first_index)
        rated_indices, rated_values = row_indices, values[row_indices]
        values = rated_values
        if observation_columns:
            row_indices, values = average_repeats(items, row_indices, values)
        scale_pairs = [pairs[index] for index in row_indices]
        if not results or results[-1].pairs != scale_pairs:
            results.append(PairRatings(scale_pairs, {}))
        results[-1].scales[scale_name] = values
        if len(participant_columns) == 1:
            results[-1].participant_ratings[scale_name] = ParticipantRatings(
                [participant_columns[0][index] for index in rated_indices],
                [pairs[index] for index in rated_indices],
                rated_values,
            )
        results[-1].reports[scale_name] = BenchmarkReport(
            **RoleReport.from_roles(roles, len(pairs) - rated_count).get_role_fields(),
            averaged=rated_count - len(row_indices),
            notes=[*table.notes, *filter(None, [scale.note])],
        )
    return results


def average_repeats(
    items: Sequence[Hashable], row_indices: list[int], values: Float64Array
) -> tuple[list[int], Float64Array]:
    """Average the ratings of each item.

    Parameters
    ----------
    items
        The rated item of each row of a table.
    row_indices
        The indices of the rows that have a rating.
    values
        Their ratings.

    Returns
    -------
    first_row_indices : list of int
        The first of `row_indices` for each distinct item.
    means : ndarray of shape (len(first_row_indices),)
        Its mean rating.
    """
    group_by_item: dict[Hashable, tuple[int, list[float]]] = {}
    for row_index, value in zip(row_indices, values.tolist(), strict=True):
        group_by_item.setdefault(items[row_index], (row_index, []))[1].append(value)
    groups = group_by_item.values()
    # An exact sum keeps equal means tied, whatever the order of the rows.
    means = [math.fsum(ratings) / len(ratings) for _, ratings in groups]
    return [row_index for row_index, _ in groups], np.array(means)


def describe_observation(
    table: JudgementTable, columns: list[int], row_index: int
) -> dict[str, tuple[str, str]]:
    """Return the role of the observation `columns` in a report, if there are any."""
    if not columns:
        return {}
    cells = ", ".join(table.columns[column][row_index] for column in columns)
    return {"observation": (table.describe_columns(columns), cells)}


def name_scales(name: str, table: JudgementTable, columns: Sequence[int]) -> list[str]:
    """Return `name:heading` for each index in `columns`, or raise `InputError` if two are equal."""
    headings = [table.header[column] or str(column + 1) for column in columns]
    if len(set(headings)) < len(headings):
        raise InputError(
            f"{table.name} has two rating columns with the same heading, among {headings}. Rename "
            "one."
        )
    return [f"{name}:{heading}" for heading in headings]


def _select_scales(
    name: str,
    table: JudgementTable,
    matcher: OptionMatcher,
    word_columns: list[int],
    observation_columns: list[int],
    *,
    has_repeats: bool,
) -> dict[str, RatingScale]:
    """Return the scales that `rating_column` names, or else the inferred ones, by name."""
    eligible_columns = sorted({*table.numeric_columns, *table.id_columns} - {*word_columns})
    selected_columns = matcher.match_columns("rating_column", table, eligible_columns, None)
    try:
        default_scales = find_rating_scales(
            table, [*word_columns, *observation_columns], has_repeats=has_repeats
        )
    except InputError:
        if not selected_columns:
            raise
        default_scales = []
    scales = [RatingScale([column]) for column in selected_columns] or default_scales
    # A column has the same name whether or not it was selected.
    default_columns = [scale.columns[0] for scale in default_scales]
    columns = [scale.columns[0] for scale in scales]
    is_published = len(word_columns) == 1 and set(_PUBLISHED_NAME_BY_HEADING) == {
        table.header[column].lower() for column in default_columns
    }
    scale_by_name = {}
    for scale, scale_name in zip(scales, name_scales(name, table, columns), strict=True):
        if is_published:
            heading = table.header[scale.columns[0]].lower()
            scale_name = _PUBLISHED_NAME_BY_HEADING.get(heading, scale_name)
        is_only_scale = [default.columns for default in default_scales] == [scale.columns]
        scale_by_name[name if is_only_scale else scale_name] = scale
    return scale_by_name


def _parse_pairs(table: JudgementTable, word_columns: list[int]) -> list[tuple[str, str]]:
    """Return each row's words, with "" for a missing one."""
    if len(word_columns) == 2:
        pairs = list(zip(*map(table.read_words, word_columns), strict=True))
    else:
        cells = table.read_words(word_columns[0])
        pairs = [_split_pair(table, index, cell) for index, cell in enumerate(cells)]
    for index, length in enumerate(table.row_lengths):
        # A row that lacks a word, in a file without empty cells, has its rating one cell early.
        if (
            length < len(table.columns)
            and length - 1 in word_columns
            and is_numeral(pairs[index][1])
        ):
            raise _create_pair_error(table, index, pairs[index][0])
    # MEN's lemma form appends a part-of-speech tag, such as `-n`, to every word.
    if all(_TAGGED_LEMMA_PATTERN.fullmatch(word) for pair in pairs for word in pair if word):
        return [(first_word[:-2], second_word[:-2]) for first_word, second_word in pairs]
    return pairs


def _split_pair(table: JudgementTable, row_index: int, cell: str) -> tuple[str, str]:
    if match := JOINED_PAIR_PATTERN.fullmatch(cell):
        return match[1].strip(" "), match[2].strip(" ")
    if cell and row_index < len(table.row_numbers) - 1:  # The last row may be a total.
        raise _create_pair_error(table, row_index, cell)
    return "", ""


def _create_pair_error(table: JudgementTable, row_index: int, word: str) -> InputError:
    return InputError(f"{table.describe_row(row_index)}: expected two words, found {word!r:.60}.")
