"""The interface that text tables and DataFrames share: labelled columns, read in batches."""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import NDArray

from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.tabular.column_types import has_duplicates

SAMPLE_ROW_COUNT = 200
"""The number of leading rows from which a table's structure is inferred."""

_MAX_DESCRIBED_RANGES = 5


class RowBatch(Protocol):
    """Consecutive rows of an `InputTable`."""

    @property
    def row_numbers(self) -> Sequence[int]:
        """Each row's one-based position in the source."""

    def get_text_cells(self, column: int) -> list[str]:
        """Return each row's cell at index `column`, which must not be a feature column."""

    def parse_features(self, row_indices: Sequence[int]) -> NDArray[Any]:
        """Parse the feature columns of some rows.

        Parameters
        ----------
        row_indices
            Ascending indices within the batch. Invalid cells in other rows raise no error.

        Returns
        -------
        ndarray of shape (len(row_indices), dimensions)
            The feature values, with NaN for each missing cell.

        Raises
        ------
        InputError
            If a cell of those rows is neither numeric nor missing.
        """

    def parse_values(self, row_indices: Sequence[int], column: int) -> list[Any]:
        """Parse an attribute column of some rows.

        Parameters
        ----------
        row_indices
            Indices within the batch.
        column
            The index of the column.

        Returns
        -------
        list
            Numbers or text, according to the column's type, and None for each missing cell.

        Raises
        ------
        InputError
            If a numeric column of a text table has an invalid cell.
        """


@dataclass(frozen=True, eq=False, kw_only=True)
class SampledColumns(ABC):
    """The headings and first cells of a table, from which the roles of its columns are inferred.

    Attributes
    ----------
    name
        The source, as error messages show it.
    header
        Each column's heading, or "" where it has none.
    used_columns
        The indices of the columns that have a heading or a value.
    """

    name: str
    header: list[str]
    used_columns: list[int]

    @abstractmethod
    def get_sample(self, column: int) -> Sequence[str]:
        """Return the cells at index `column` of the first `SAMPLE_ROW_COUNT` rows."""

    def has_duplicates(self, column: int) -> bool:
        """Return whether a value occurs twice in the sample of index `column`."""
        return has_duplicates(self.get_sample(column))

    def describe_column(self, column: int) -> str:
        """Return the one-based number and heading of index `column`, as in `column 2 (size)`."""
        return f"column {self._format_label(column)}"

    def describe_columns(self, columns: Sequence[int]) -> str:
        """Describe the indices `columns` by their ranges, as in `columns 2 (a) to 9 (h)`."""
        if len(columns) == 1:
            return self.describe_column(columns[0])
        ranges: list[list[int]] = []
        for column in columns:
            if ranges and ranges[-1][-1] == column - 1:
                ranges[-1][1:] = [column]
            else:
                ranges.append([column])
        labels = [" to ".join(map(self._format_label, bounds)) for bounds in ranges]
        if len(labels) > _MAX_DESCRIBED_RANGES:
            labels[_MAX_DESCRIBED_RANGES - 1 : -1] = ["..."]
        return f"columns {', '.join(labels)}"

    def find_columns_by_heading(self, pattern: re.Pattern[str]) -> list[int]:
        """Return the indices of the used columns whose whole heading matches `pattern`."""
        return [column for column in self.used_columns if pattern.fullmatch(self.header[column])]

    def _format_label(self, column: int) -> str:
        return f"{column + 1}" + (f" ({self.header[column]})" if self.header[column] else "")


@dataclass(frozen=True, eq=False, kw_only=True)
class InputTable(SampledColumns):
    """A table whose structure was inferred from its first rows. Its rows can be read only once.

    Attributes
    ----------
    file
        The file that contains the table, or None for a Python object.
    has_header
        Whether the source has a header row.
    text_columns
        The indices of the columns of words and labels.
    numeric_columns
        The indices of the columns of measurements. If any column has vectors, only those.
    id_columns
        The indices of the columns of integer identifiers.
    index_columns
        The indices of the text columns that label the rows: a DataFrame's index, or R's row names.
    vector_length_by_column
        The length of the vectors in each column that has one vector per cell.
    ignored_rows
        A description of each row above the header. Reading the rows appends any note in a column
        without a heading.
    """

    has_exact_row_count: ClassVar[bool] = False
    """Whether `estimate_row_count` never overestimates."""
    may_have_summary_rows: ClassVar[bool] = False
    """Whether the last rows may be a spreadsheet's totals."""

    file: InputFile | None
    has_header: bool
    text_columns: list[int]
    numeric_columns: list[int]
    id_columns: list[int]
    index_columns: list[int]
    vector_length_by_column: dict[int, int]
    ignored_rows: list[str]

    @abstractmethod
    def iter_batches(
        self,
        word_column: int,
        feature_columns: Sequence[int] = (),
        get_max_batch_size: Callable[[], int] = lambda: sys.maxsize,
    ) -> Iterator[RowBatch]:
        """Read the rows below the header.

        Parameters
        ----------
        word_column
            The index of the column whose cells must be strings.
        feature_columns
            The indices of the columns that are read only as numbers.
        get_max_batch_size
            Called before each batch. It returns the batch's maximum size, or 0 to stop reading.

        Yields
        ------
        RowBatch
            The batches, in source order.

        Raises
        ------
        InputError
            If a row does not have the table's columns.
        """

    @abstractmethod
    def estimate_row_count(self) -> int:
        """Estimate the number of rows, for preallocation."""

    def skip_subheadings(self, word_column: int) -> Self:
        """Exclude the further rows of a header, for a reader that does not parse the numbers.

        Parameters
        ----------
        word_column
            The index of the column of words.

        Returns
        -------
        InputTable
            The table, with those rows in `ignored_rows`. Only a text table can have any.

        Raises
        ------
        InputError
            If a row could be either a part of the header or a word.
        """
        return self

    def count_dimensions(self, columns: Sequence[int]) -> int:
        """Return the number of values per row in the columns with the indices `columns`."""
        return sum(self.vector_length_by_column.get(column, 1) for column in columns)
