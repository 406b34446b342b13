"""Detect columns of standard deviations beside their means, which may or may not be features."""

import re
from collections.abc import Sequence

from wordstrata.core.errors import InputError
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.exported_table import ExportedTable

_TOKEN_SEPARATOR_PATTERN = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_MEAN_TOKENS = frozenset({"mean", "m", "avg", "average"})
_DEVIATION_TOKENS = frozenset({"sd", "std", "stdev", "stddev"})
_SPREAD_TOKENS = _DEVIATION_TOKENS | {"se", "sem", "var", "variance"}
_MAX_LISTED_HEADINGS = 70

type _Tokens = tuple[str, ...]


def validate_no_spread_columns(table: InputTable, columns: Sequence[int]) -> None:
    """Verify that no column of a wide table is headed as the spread of another.

    In norms, `taste_sd` is the raters' disagreement about `taste_mean`. In pooled signals, both
    are features. The table cannot show which applies.

    Parameters
    ----------
    table
        The table. An exported table has only features.
    columns
        The indices of its numeric columns.

    Raises
    ------
    InputError
        If there is such a column. The message lists the columns of means.
    """
    if isinstance(table, ExportedTable):
        return
    headings = (table.header[column] for column in columns)
    heading_by_tokens = {_tokenize_heading(heading): heading for heading in headings}
    mean_by_measure = {
        measure: heading
        for tokens, heading in heading_by_tokens.items()
        if (measure := _remove_statistic(tokens, _MEAN_TOKENS))
    }
    spread_by_mean = {}
    for tokens, heading in heading_by_tokens.items():
        # `se` and `var` are also words, so they count only beside an explicit mean.
        if (measure := _remove_statistic(tokens, _SPREAD_TOKENS)) in mean_by_measure:
            spread_by_mean[mean_by_measure[measure]] = heading
        elif (measure := _remove_statistic(tokens, _DEVIATION_TOKENS)) and (
            measure in heading_by_tokens
        ):
            spread_by_mean[heading_by_tokens[measure]] = heading
    if spread_by_mean:
        mean_heading, spread_heading = next(iter(spread_by_mean.items()))
        mean_headings = list(spread_by_mean)[:_MAX_LISTED_HEADINGS]
        raise InputError(
            f"{table.name}: column {spread_heading!r} could be a feature, or only the spread of "
            f"{mean_heading!r}. List the features in `columns` (--columns), where first..last is "
            f"a range. The means that have such a column include: {','.join(mean_headings)}"
        )


def _tokenize_heading(heading: str) -> _Tokens:
    return tuple(token.lower() for token in _TOKEN_SEPARATOR_PATTERN.split(heading) if token)


def _remove_statistic(tokens: _Tokens, statistic_tokens: frozenset[str]) -> _Tokens:
    """Return the other tokens if exactly one token names a statistic, and otherwise none."""
    measure = tuple(token for token in tokens if token not in statistic_tokens)
    return measure if len(measure) == len(tokens) - 1 else ()
