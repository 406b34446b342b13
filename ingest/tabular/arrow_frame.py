"""Adapt Arrow record batches to the `Frame` interface, without importing pandas.

`pyarrow.array` and `Array.to_numpy` import pandas, so this module calls neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, override

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import types

from wordstrata.ingest.row_filter import take_rows
from wordstrata.ingest.tabular.frame import Frame
lazy from wordstrata.ingest.tabular.pandas_frame import PandasFrame


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrowFrame(Frame):
    """A `Frame` over columns of strings, numbers or vectors of one length, with no missing cell.

    Attributes
    ----------
    batch
        The columns.
    """

    batch: pyarrow.RecordBatch

    @override
    def __len__(self) -> int:
        return len(self.batch)

    @override
    def list_headings(self) -> list[str]:
        return list(self.batch.schema.names)

    @override
    def list_non_numeric_columns(self) -> list[int]:
        column_types = enumerate(self.batch.schema.types)
        return [column for column, data_type in column_types if not _is_number_type(data_type)]

    @override
    def slice_rows(self, start: int, stop: int) -> Self:
        return replace(self, batch=self.batch[start:stop])

    @override
    def list_cells(self, column: int) -> list[Any]:
        array = self.batch.column(column)
        if _is_list_type(array.type):
            return list(np.from_dlpack(array.flatten()).reshape(len(array), len(array[0])))
        cells: list[Any] = array.to_pylist()
        return cells

    @override
    def convert_to_matrix(
        self, row_indices: Sequence[int], columns: Sequence[int]
    ) -> NDArray[Any] | None:
        arrays = list(map(self.batch.column, columns))
        data_types = {array.type for array in arrays}
        if not all(map(_is_number_type, data_types)):
            return None
        dtype = np.float32 if data_types == {pyarrow.float32()} else np.float64
        return take_rows(np.array(list(map(np.from_dlpack, arrays)), dtype).T, row_indices)


def convert_to_frame(batch: pyarrow.RecordBatch, total_row_count: int) -> Frame:
    """Wrap a record batch. pandas interprets one that has missing cells or other types.

    Parameters
    ----------
    batch
        At least one row.
    total_row_count
        The number of rows in all batches of the table.

    Returns
    -------
    Frame
        A frame with the cells of `batch.to_pandas()`.
    """
    if all(map(_is_plain_column, batch.columns)):
        return ArrowFrame(batch=batch, total_row_count=total_row_count)
    return PandasFrame(data=batch.to_pandas().infer_objects(), total_row_count=total_row_count)


def _is_plain_column(array: pyarrow.Array) -> bool:
    data_type = array.type
    if array.null_count:
        return False
    if _is_number_type(data_type):
        return True
    if not _is_list_type(data_type):
        return bool(types.is_string(data_type) or types.is_large_string(data_type))
    if not _is_number_type(data_type.value_type) or array.values.null_count:
        return False
    return bool(
        types.is_fixed_size_list(data_type) or not np.diff(np.from_dlpack(array.offsets), 2).any()
    )


def _is_number_type(data_type: pyarrow.DataType) -> bool:
    return bool(types.is_floating(data_type) or types.is_integer(data_type))


def _is_list_type(data_type: pyarrow.DataType) -> bool:
    return bool(
        types.is_list(data_type)
        or types.is_large_list(data_type)
        or types.is_fixed_size_list(data_type)
    )
