"""Assign roles to the columns of a table of ratings: words, observations and rating scales."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.table import PAIR_HEADING_PATTERN, JudgementTable
from wordstrata.ingest.io.number_parser import is_missing_number
from wordstrata.ingest.tabular.column_roles import exclude_metadata_columns
from wordstrata.ingest.tabular.column_rule import ColumnRole, create_ambiguity_error, select_columns
from wordstrata.ingest.tabular.headings import ID_HEADING_PATTERN, WORD_HEADING_PATTERN

JOINED_PAIR_PATTERN = re.compile(r"(.+?#*)#(.+)")
"""Two words in one cell, as in `owl#hawk` or `c##java`."""

_PAIR_HEADING_PATTERNS = (
    re.compile(rf"words?|{PAIR_HEADING_PATTERN.pattern}", re.IGNORECASE),
    re.compile(
        rf"{PAIR_HEADING_PATTERN.pattern}|{WORD_HEADING_PATTERN.pattern}"
        r"|source|target|prime|probe|left|right|first|second",
        re.IGNORECASE,
    ),
)
_PARTICIPANT_REGEX = "participant|subject|subj|sub|rater|annotator|worker|judge|respondent|user|pp"
_IDENTIFIER_REGEX = r"s?([ _.-]?(id|no\.?|nr\.?|num|number|code|index|name))?"
PARTICIPANT_HEADING_PATTERN = re.compile(
    f"({_PARTICIPANT_REGEX}){_IDENTIFIER_REGEX}", re.IGNORECASE
)
_OBSERVER_HEADING_PATTERN = re.compile(
    f"({_PARTICIPANT_REGEX}|trial|session){_IDENTIFIER_REGEX}", re.IGNORECASE
)
_RATING_HEADING_PATTERN = re.compile(
    r"(.*[ _.])?(ratings?|score|sim(ilarity)?|relatedness|response|judge?ment|semantic|visual)",
    re.IGNORECASE,
)
_MEAN_HEADING_PATTERN = re.compile(r"mean|average|avg|median", re.IGNORECASE)
_COVARIATE_HEADING_PATTERN = re.compile(
    r"rt|(.*[ _.])?time(stamp)?|age|block|order|list|condition|confidence", re.IGNORECASE
)
_SEM_HEADING_PATTERN = re.compile(r"(.*[\W_])?sem([\W_].*)?|(?-i:.*[a-z]SEM)", re.IGNORECASE)
_OTHER_MODALITY_HEADING_PATTERN = re.compile(
    r"(.*[\W_])?(vis(ual)?|(phon|orth|assoc|perc|morph|them|tax)[a-z]*|syn(tactic)?|form)([\W_].*)?",
    re.IGNORECASE,
)
_STATISTIC_HEADING_PATTERN = re.compile(
    r"(.*[\W\d_])?(sd|s\.d|s\.e|std?[ _.]?(dev|err(or)?)|std|standard.(deviation|error)|se"
    r"|var(iance)?|n|num|count|min|max|ci|iqr|idx?)([\W\d_].*)?|(?-i:.*[a-z](SD|SE|I[dD])\d?)",
    re.IGNORECASE,
)
_TAG_PATTERN = re.compile(
    r"[-_(]?([nvajrs]|adj(ective)?|adv(erb)?|noun|verb|propn|nn[ps]*|vb[dgnpz]?|jj[rs]?|rb"
    r"|adp|aux|det|intj|num|pron|[cs]?conj|prep)[.)]?",
    re.IGNORECASE,
)
_CODE_PATTERN = re.compile(r"(p|s|r|pp|sub|subj|rater|participant|pair|item|id)[-_ ]?\d+", re.I)
_MIN_WORD_TO_LABEL_RATIO = 3
_MAX_STATISTIC_COUNT = 3  # A mean, a standard deviation and a count may precede the scores.
_MAX_RELATIVE_STANDARD_ERROR = 0.25  # Of the range of the ratings.
_MEAN_TOLERANCE = 0.051  # A mean may be rounded to one decimal.


class RatingScale(NamedTuple):
    """The columns of one benchmark.

    Attributes
    ----------
    columns
        The index of its column, or of the columns of raters' scores whose mean it is.
    note
        A sentence that explains how the other numeric columns were used, or "".
    """

    columns: list[int]
    note: str = ""


def find_pair_columns(table: JudgementTable, matcher: OptionMatcher) -> list[int]:
    """Determine the columns of the rated words.

    Parameters
    ----------
    table
        The ratings.
    matcher
        The options, of which `word_columns` applies.

    Returns
    -------
    list of int
        The indices of two columns, or of one whose cells are `word1#word2`.

    Raises
    ------
    InputError
        If neither their headings nor their values identify the columns.
    """
    candidates = list(filter(table.is_filled, table.text_columns))
    joined_columns = [column for column in candidates if _has_joined_pairs(table.columns[column])]
    if columns := matcher.match_columns("word_columns", table, table.text_columns, 2) or (
        joined_columns and matcher.match_columns("word_columns", table, joined_columns, 1)
    ):
        return columns
    role = ColumnRole(
        "the two words of each pair",
        "word_columns" if matcher.has_options else None,
        _PAIR_HEADING_PATTERNS,
        "" if matcher.has_options else "Give them the headings 'word1' and 'word2'.",
    )
    for pattern in (PAIR_HEADING_PATTERN, *_PAIR_HEADING_PATTERNS):
        columns = [column for column in candidates if pattern.fullmatch(table.header[column])]
        if len(columns) == 2:
            return columns
    if len(joined_columns) == 1:
        return joined_columns
    if len(table.row_numbers) > 2 or len(candidates) > 2:
        candidates = exclude_tag_columns(table)
    if len(candidates) < 2:
        raise InputError(
            f"{table.name} must have two words and a rating in each row, but its first row is "
            f"{[cells[0] for cells in table.columns]!r:.100}."
        )
    return select_columns(table, role, _exclude_labels(table, candidates), count=2)


def exclude_tag_columns(table: JudgementTable) -> list[int]:
    """Return the text columns that are mostly filled, and are not parts of speech such as `n`."""
    return [
        column
        for column in filter(table.is_filled, table.text_columns)
        if not _has_only(table.columns[column], _TAG_PATTERN)
    ]


def find_observation_columns(
    table: JudgementTable, word_columns: Sequence[int], items: Sequence[Hashable]
) -> list[int]:
    """Find the columns that say who gave each rating, or in which trial.

    Parameters
    ----------
    table
        The ratings.
    word_columns
        The indices of the word columns.
    items
        The rated item of each row.

    Returns
    -------
    list of int
        The columns with a heading such as `participant` or `id`, or else the one whose integers or
        codes enumerate the raters of every item.
    """
    other_columns = [column for column in table.used_columns if column not in word_columns]
    labelled_columns = [
        column
        for column in other_columns
        if _OBSERVER_HEADING_PATTERN.fullmatch(heading := table.header[column])
        or (ID_HEADING_PATTERN.fullmatch(heading) and heading.lower().endswith("id"))
    ]
    if labelled_columns or len(set(items)) == len(items):
        return labelled_columns
    return [
        column
        for column in other_columns
        if set(table.numeric_columns) - {column}
        and _enumerates_raters(table.columns[column], items)
    ][:1]


def find_rating_scales(
    table: JudgementTable, excluded_columns: Sequence[int], *, has_repeats: bool
) -> list[RatingScale]:
    """Determine the benchmarks of a table for which no `rating_column` is given.

    Parameters
    ----------
    table
        The ratings.
    excluded_columns
        The indices of the word and observation columns.
    has_repeats
        Whether the observation columns distinguish several ratings of most pairs. Such a table,
        like one with a column of participants, often has measurements other than ratings.

    Returns
    -------
    list of RatingScale
        One for each numeric column that is not a statistic such as `sd` or an identifier, except
        that raters' scores at the end of each row are one.

    Raises
    ------
    InputError
        If there is no numeric column, or it is unclear which hold the ratings.
    """
    role = ColumnRole("the ratings", "rating_column")
    columns = list_rating_candidates(table, excluded_columns)
    if not columns:
        raise InputError(f"{table.name} must have two words and a rating in each row.")
    # SimLex's other numeric columns describe its words, and are not ratings of the pair.
    if simlex_columns := [index for index in columns if table.header[index].lower() == "simlex999"]:
        columns = simlex_columns
    elif score_columns := _find_score_columns(table, columns):
        columns = [column for column in columns if column < score_columns[0]]
        if not columns:
            return [_resolve_scores(table, score_columns, role)]
    elif has_repeats or any(
        _OBSERVER_HEADING_PATTERN.fullmatch(table.header[column]) for column in excluded_columns
    ):
        labelled_columns = table.find_columns_by_heading(_RATING_HEADING_PATTERN)
        columns = exclude_statistic_columns(table, exclude_covariate_columns(table, columns))
        columns = [column for column in columns if column in labelled_columns] or select_columns(
            table, role, columns
        )
    rating_columns = _exclude_standard_errors(
        table, exclude_statistic_columns(table, columns), role
    )
    note = ""
    if ignored_columns := [column for column in columns if column not in rating_columns]:
        note = f"Ignored {table.describe_columns(ignored_columns)} as statistics or identifiers."
    return [RatingScale([column], note) for column in rating_columns]


def exclude_statistic_columns(table: JudgementTable, columns: list[int]) -> list[int]:
    """Return `columns` without those headed like `sd`, `n` or `id2`, unless all of them are."""
    return _exclude_headings(table, columns, _STATISTIC_HEADING_PATTERN)


def exclude_covariate_columns(table: JudgementTable, columns: list[int]) -> list[int]:
    """Return `columns` without those headed like `rt` or `age`, unless all of them are."""
    return _exclude_headings(table, columns, _COVARIATE_HEADING_PATTERN)


def list_rating_candidates(table: JudgementTable, excluded_columns: Sequence[int]) -> list[int]:
    """Return the numeric columns that have a value, other than `excluded_columns`."""
    return [
        column
        for column in table.numeric_columns
        if column not in excluded_columns and not all(map(is_missing_number, table.columns[column]))
    ]


def parse_scale(table: JudgementTable, columns: Sequence[int]) -> Float64Array:
    """Return each row's mean over the indices `columns`, or NaN if all of them are missing."""
    scores = np.ma.masked_invalid([table.parse_numbers(column) for column in columns])
    return np.asarray(scores.mean(0).filled(np.nan), np.float64)


def _exclude_standard_errors(
    table: JudgementTable, columns: list[int], role: ColumnRole
) -> list[int]:
    """Drop the columns headed like `sem`, unless it means semantic, as it does beside `vis`."""
    other_columns = _exclude_headings(table, columns, _SEM_HEADING_PATTERN)
    if other_columns == columns or any(
        _OTHER_MODALITY_HEADING_PATTERN.fullmatch(table.header[column]) for column in other_columns
    ):
        return columns
    max_error = _MAX_RELATIVE_STANDARD_ERROR * max(
        np.nanmax(values) - np.nanmin(values) for values in map(table.parse_numbers, other_columns)
    )
    has_labelled_ratings = any(
        _MEAN_HEADING_PATTERN.search(heading) or _RATING_HEADING_PATTERN.fullmatch(heading)
        for heading in (table.header[column] for column in other_columns)
    )
    for column in set(columns).difference(other_columns):
        values = table.parse_numbers(column)
        if not has_labelled_ratings or np.nanmin(values) < 0 or np.nanmedian(values) > max_error:
            advice = f"{table.header[column]!r} could be a standard error or semantic similarity."
            raise create_ambiguity_error(table, replace(role, advice=advice), columns)
    return other_columns


def _exclude_headings(
    table: JudgementTable, columns: list[int], pattern: re.Pattern[str]
) -> list[int]:
    return [column for column in columns if not pattern.fullmatch(table.header[column])] or columns


def _has_only(cells: Sequence[str], pattern: re.Pattern[str]) -> bool:
    return all(map(pattern.fullmatch, set(cells) - {""}))


def _has_joined_pairs(cells: Sequence[str]) -> bool:
    joined_count = sum("#" in cell and bool(JOINED_PAIR_PATTERN.fullmatch(cell)) for cell in cells)
    return 2 * joined_count > len(cells)


def _exclude_labels(table: JudgementTable, candidates: list[int]) -> list[int]:
    """Drop identifiers, and labels such as a relation, while at least two columns remain."""
    for columns in (
        exclude_metadata_columns(table, candidates),
        [
            index
            for index in candidates
            if not _OBSERVER_HEADING_PATTERN.fullmatch(table.header[index])
        ],
        [index for index in candidates if not _has_only(table.columns[index], _CODE_PATTERN)],
    ):
        if len(remaining_columns := [index for index in candidates if index in columns]) >= 2:
            candidates = remaining_columns
    word_columns = sorted(sorted(candidates, key=table.count_distinct)[-2:])
    min_word_count = min(map(table.count_distinct, word_columns))
    has_only_labels = all(
        _MIN_WORD_TO_LABEL_RATIO * table.count_distinct(column) <= min_word_count
        for column in candidates
        if column not in word_columns
    )
    return word_columns if has_only_labels else candidates


def _enumerates_raters(cells: Sequence[str], items: Sequence[Hashable]) -> bool:
    """Test for codes of which every item has the same set, or which group the rows."""
    distinct_cells = set(cells)
    if not all(cell.isdecimal() or _CODE_PATTERN.fullmatch(cell) for cell in distinct_cells):
        return False
    cells_by_item = defaultdict(set)
    for item, cell in zip(items, cells, strict=True):
        cells_by_item[item].add(cell)
    group_count = 1 + sum(first != second for first, second in pairwise(cells))
    return (
        sum(map(len, cells_by_item.values())) == len(cells) >= 1.5 * len(cells_by_item)
        and len(cells_by_item) > 1
        and (
            all(item_cells == distinct_cells for item_cells in cells_by_item.values())
            or group_count == len(distinct_cells) <= len(cells) / 2
        )
    )


def _find_score_columns(table: JudgementTable, numeric_columns: list[int]) -> list[int]:
    """Return the last columns if they vary in number or start with a mean, or else no column."""
    headed_columns = [column for column in numeric_columns if table.header[column]]
    last_text_column = max(filter(table.is_filled, table.text_columns))
    first_column = max(headed_columns[-1:] or [last_text_column + 1])
    columns = [
        column
        for column in table.used_columns
        if column == first_column
        or (column > first_column and not table.header[column] and _has_digits(table, column))
    ]
    if len(columns) < 2 or first_column not in numeric_columns:
        return []
    if len(columns) == 2:
        table.reject_split_decimals(first_column)
        return []
    has_ragged_rows = len(set(table.row_lengths)) > 1
    # A spreadsheet pads the rows to one length.
    is_filled = np.array([table.columns[column] for column in columns]) != ""
    has_padded_rows = (is_filled[:-1] >= is_filled[1:]).all() and (
        len(set(is_filled.sum(0).tolist())) > 2
        or (
            (len(columns) > _MAX_STATISTIC_COUNT or not is_filled.all())
            and _has_mean(table, columns)
        )
    )
    return columns if headed_columns or has_ragged_rows or has_padded_rows else []


def _has_digits(table: JudgementTable, column: int) -> bool:
    cells = list(filter(None, table.columns[column]))
    return 2 * sum(cell[-1].isdigit() for cell in cells) >= len(cells)


def _has_mean(table: JudgementTable, columns: list[int]) -> bool:
    """Test whether the first of `columns` summarises the scores that end each row."""
    if _MEAN_HEADING_PATTERN.search(table.header[columns[0]]):
        return True
    first_values, *other_values = map(table.parse_numbers, columns)
    for start in range(1, min(_MAX_STATISTIC_COUNT + 1, len(columns) - 1)):
        deviations = abs(first_values - parse_scale(table, columns[start:]))
        if np.mean(deviations <= _MEAN_TOLERANCE) > 0.8:
            return True
    # A mean that excludes outliers differs from the plain mean, but unlike a score has decimals.
    return _has_fractions(first_values) and not _has_fractions(np.array(other_values))


def _has_fractions(values: Float64Array) -> bool:
    return bool((values % 1 > 0).any())


def _resolve_scores(table: JudgementTable, columns: list[int], role: ColumnRole) -> RatingScale:
    """Take the mean that precedes the raters' scores, or compute it."""
    if _has_mean(table, columns):
        ignored_columns = table.describe_columns(columns[1:])
        return RatingScale(columns[:1], f"Ignored the raters' scores in {ignored_columns}.")
    first_values, *other_values = map(table.parse_numbers, columns)
    if _has_fractions(first_values) and not _has_fractions(np.array(other_values[1:])):
        raise create_ambiguity_error(table, role, columns)
    return RatingScale(
        columns, f"Averaged the raters' scores in {table.describe_columns(columns)}."
    )
