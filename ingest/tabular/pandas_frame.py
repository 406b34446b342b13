"""Adapt pandas DataFrames to the `Frame` interface."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, override

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wordstrata.core.errors import InputError
from wordstrata.ingest.tabular.frame import Frame


@dataclass(frozen=True, eq=False, kw_only=True)
class PandasFrame(Frame):
    """A `Frame` over a DataFrame.

    Attributes
    ----------
    data
        The DataFrame, whose index is unused.
    """

    data: pd.DataFrame

    @override
    def __len__(self) -> int:
        return len(self.data)

    @override
    def list_headings(self) -> list[str]:
        return list(map(str, self.data.columns))

    @override
    def list_non_numeric_columns(self) -> list[int]:
        return [
            column
            for column, dtype in enumerate(self.data.dtypes)
            if not pd.api.types.is_numeric_dtype(dtype)
        ]

    @override
    def slice_rows(self, start: int, stop: int) -> Self:
        return replace(self, data=self.data.iloc[start:stop])

    @override
    def list_cells(self, column: int) -> list[Any]:
        return self.data.iloc[:, column].tolist()

    @override
    def convert_to_matrix(
        self, row_indices: Sequence[int], columns: Sequence[int]
    ) -> NDArray[Any] | None:
        features = self.data.take(list(columns), axis=1)
        dtypes = set(features.dtypes)
        if not all(dtype.kind in "biuf" for dtype in dtypes):
            return None
        if len(row_indices) < len(features):
            features = features.take(list(row_indices))
        matrix_dtype = np.float32 if dtypes == {np.dtype(np.float32)} else np.float64
        if all(isinstance(dtype, np.dtype) for dtype in dtypes):  # `na_value` forces a copy.
            return features.to_numpy(matrix_dtype)
        return features.to_numpy(matrix_dtype, na_value=np.nan)


def iter_pandas_frames(name: str, dataframes: Iterable[pd.DataFrame]) -> Iterator[PandasFrame]:
    """Give DataFrames the column order of the first, with any non-numeric index as last columns.

    Parameters
    ----------
    name
        The source, as error messages show it.
    dataframes
        The parts of one table.

    Yields
    ------
    PandasFrame
        A frame for each DataFrame.

    Raises
    ------
    InputError
        If the DataFrames have different columns.
    """
    expected_columns: pd.Index | None = None
    for dataframe in dataframes:
        data = _move_index_to_columns(dataframe.infer_objects())
        if expected_columns is None:
            expected_columns = data.columns
        if mismatched_columns := set(data.columns) ^ set(expected_columns):
            raise InputError(
                f"{name} has the column {mismatched_columns.pop()!r} in only some rows."
            )
        if not data.columns.equals(expected_columns):
            data = data[expected_columns]
        yield PandasFrame(data=data, index_column_count=data.shape[1] - dataframe.shape[1])


def _move_index_to_columns(dataframe: pd.DataFrame) -> pd.DataFrame:
    if pd.api.types.is_numeric_dtype(dataframe.index):
        return dataframe
    levels = dataframe.index.to_frame(index=False)
    levels.columns = pd.Index(["" if name is None else name for name in dataframe.index.names])
    return pd.concat([dataframe.reset_index(drop=True), levels], axis=1)
