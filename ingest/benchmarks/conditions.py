"""Detect a column of experimental conditions, whose values must not be averaged as repeats."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.benchmarks.table import JudgementTable

_REPETITION_HEADING_PATTERN = re.compile(
    r"(trial|session|block|run|rep(eat|etition)?|order|date|time(stamp)?)s?"
    r"([ _.-]?(id|no\.?|nr\.?|num|number|index))?",
    re.IGNORECASE,
)
_MAX_LISTED_CONDITIONS = 10


def reject_conditions(
    table: JudgementTable,
    items: Sequence[Hashable],
    observation_columns: Collection[int],
    rating_columns: Collection[int],
) -> None:
    """Reject a table in which a column distinguishes one participant's values for an item.

    Parameters
    ----------
    table
        The ratings or distances.
    items
        The word, or the ordered pair, of each row.
    observation_columns
        The indices of the participant and trial columns. Without a participant column, the table
        is one participant's, and is rejected only if most of its items repeat.
    rating_columns
        The indices of the columns that are read as ratings.

    Raises
    ------
    InputError
        If there is such a column, other than one of repetitions such as `block`.
    """
    columns = [
        column
        for column in table.used_columns
        if column not in rating_columns
        and not _REPETITION_HEADING_PATTERN.fullmatch(table.header[column])
        and 0 < 2 * table.count_distinct(column) <= len(items)
    ]
    participants = [table.columns[column] for column in columns if column in observation_columns]
    row_indices_by_key = defaultdict(list)
    for row_index, key in enumerate(zip(items, *participants, strict=True)):
        row_indices_by_key[key].append(row_index)
    groups = [indices for indices in row_indices_by_key.values() if len(indices) > 1]
    if not participants and 2 * len(groups) <= len(row_indices_by_key):
        return
    for column in columns:
        cells = table.columns[column]
        # A measurement such as a confidence varies too, but a group rarely has all of its values.
        min_value_count = max(2, 0 if column in table.text_columns else len(set(cells)))
        value_counts = [len({cells[index] for index in group} - {""}) for group in groups]
        if 2 * sum(count >= min_value_count for count in value_counts) > len(groups):
            conditions = list(dict.fromkeys(filter(None, cells)))
            raise InputError(
                f"{table.name} has values for the same words in several conditions: "
                f"{table.describe_column(column)} has "
                f"{format_truncated_list(conditions, _MAX_LISTED_CONDITIONS)}. Keep the rows of "
                "one condition. If they are repetitions of one measurement, give that column the "
                "heading 'trial' to average them."
            )
