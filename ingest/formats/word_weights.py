"""Read a weight for each of some ordered pairs of words, for `edge set`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.ingest.benchmarks.rows import SourceRows
from wordstrata.ingest.formats.word_pairs import (
    WEIGHT_HEADING_PATTERN,
    WORD_HEADING_PATTERN,
    PairList,
    PairSource,
    read_pair_table,
    read_positional_pairs,
)
from wordstrata.ingest.io.memory import guard_memory
from wordstrata.ingest.io.number_parser import NumberParser


@dataclass(frozen=True)
class WeightedPairs:
    """The rows of an edit.

    Attributes
    ----------
    pairs
        The two words of each row.
    weights
        The finite weight of each row. Empty for an edit that takes none.
    weight_column
        The 0-based index of their column.
    """

    pairs: PairList
    weights: list[float] = field(default_factory=list)
    weight_column: int = 2

    def create_role_report(self) -> RoleReport:
        """Return the columns of `word`, `word2` and any `weight`, with the first row."""
        report = self.pairs.create_role_report() if self.pairs else RoleReport()
        if self.weights:
            report.roles["weight"] = self.pairs.describe_column(self.weight_column)
            report.first_row["weight"] = self.weights[0]
        return report


@guard_memory
def read_weights(source: PairSource, encoding: str = "utf-8") -> WeightedPairs:
    """Read a source word, a target word and a weight from each row of a table.

    Parameters
    ----------
    source
        What `read_pairs` takes, or a mapping from pairs to weights. The weights are in the column
        with the heading "weight", or else in the only column besides the words.
    encoding
        A file's text encoding.

    Returns
    -------
    WeightedPairs
        At least one row.

    Raises
    ------
    InputError
        If there is no row, the column of weights is not evident, or a row does not have two words
        and a finite number.
    """
    if isinstance(source, Mapping) and all(isinstance(key, tuple) for key in source):
        source = [(*pair, weight) for pair, weight in source.items()]
    pairs = read_pair_table(source, encoding, "weights", WORD_HEADING_PATTERN)
    if not (pairs and (table := pairs.table)):
        raise InputError("`weights` (--weights) must have at least one row.")
    column = _find_weight_column(pairs, table)
    # An edge has a direction, so under the headings `word2,word` its source is the second word.
    if "".join(pairs.header[pairs.word_columns[0] :][:1]).endswith("2"):
        pairs[:] = [(word, other_word) for other_word, word in pairs]
        pairs.word_columns.reverse()
    cells = ["".join(row[column : column + 1]) for _, row in table.rows]
    parser = NumberParser.from_sample(cells, "." if table.delimiter == "," else None)
    weights = parser.parse_cells(
        cells, lambda index: f"{table.name}, row {table.rows[index][0]:,}, column {column + 1}"
    )
    pairs.ignored_columns.discard(column)
    return WeightedPairs(pairs, weights.tolist(), column)


def read_positional_weights(rows: Sequence[Sequence[Any]], header: Sequence[str]) -> WeightedPairs:
    """Read two words and a weight from the first three values of each row of a query's result.

    Parameters
    ----------
    rows, header
        As for `read_positional_pairs`.

    Returns
    -------
    WeightedPairs
        One pair and one weight for each row.

    Raises
    ------
    InputError
        If a row does not begin with two words and a number.
    """
    pairs = read_positional_pairs(rows, header)
    for row in rows:
        if len(row) < 3 or type(row[2]) not in (int, float):
            raise InputError(
                "`query` (--query) must return a number in its third column, not "
                f"{list(row[2:3])!r:.100}."
            )
    pairs.ignored_columns.discard(2)
    return WeightedPairs(pairs, [float(row[2]) for row in rows])


def _find_weight_column(pairs: PairList, table: SourceRows) -> int:
    for row_number, cells in table.rows if pairs.header else ():
        # An unquoted decimal comma would otherwise be read as its integer part.
        if any(cells[len(pairs.header) :]):
            raise InputError(
                f"{table.name}, row {row_number:,}: {cells!r:.100} has more cells than the header. "
                "Write decimals with a point."
            )
    columns = [
        index
        for index, heading in enumerate(pairs.header)
        if WEIGHT_HEADING_PATTERN.fullmatch(heading)
    ] or sorted(pairs.ignored_columns)
    if len(columns) != 1 or (not pairs.header and columns[0] < max(pairs.word_columns)):
        raise InputError(
            f"`weights` (--weights) needs two words and then one weight in each row, but "
            f"{table.name} begins with {table.rows[0][1]!r:.100}. If there are other columns, add "
            "the headings 'word', 'word2' and 'weight'."
        )
    return columns[0]
