"""The interface through which a table reads typed columns, whether pandas or Arrow holds them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame(ABC):
    """Consecutive rows of a table whose columns have types.

    Attributes
    ----------
    index_column_count
        The number of last columns that were the levels of a DataFrame's index.
    total_row_count
        The number of rows in all frames of the table, or None if it is unknown.
    """

    index_column_count: int = 0
    total_row_count: int | None = None

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of rows."""

    @abstractmethod
    def list_headings(self) -> list[str]:
        """Return each column's heading."""

    @abstractmethod
    def list_non_numeric_columns(self) -> list[int]:
        """Return the indices of the columns whose type is neither a number nor a truth value."""

    @abstractmethod
    def slice_rows(self, start: int, stop: int) -> Self:
        """Return a view of the rows `start:stop`. `stop` may exceed the number of rows."""

    @abstractmethod
    def list_cells(self, column: int) -> list[Any]:
        """Return the cells at index `column`, as `Series.tolist` does."""

    @abstractmethod
    def convert_to_matrix(
        self, row_indices: Sequence[int], columns: Sequence[int]
    ) -> NDArray[Any] | None:
        """Convert columns of real numbers to one matrix.

        Parameters
        ----------
        row_indices
            Ascending row indices.
        columns
            Column indices.

        Returns
        -------
        ndarray of shape (len(row_indices), len(columns)), or None
            float32 if every column is, or else float64, with NaN for each missing cell. It may be
            a read-only view. None if a column has another type.
        """
