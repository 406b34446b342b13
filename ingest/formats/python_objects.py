"""Read Python objects: a matrix with its words, or a DataFrame, dict or iterable of rows."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.feature_table import read_feature_table
from wordstrata.ingest.formats.matrix import read_matrix
from wordstrata.ingest.io.number_parser import is_spreadsheet_error
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import COLUMN_OPTION_NAMES, ColumnOptions
from wordstrata.ingest.tabular.object_table import (
    convert_to_table,
    explode_feature_collections,
    is_array_like,
)
from wordstrata.ingest.tabular.tensors import convert_to_array


class _StackedRows:
    """Vectors of one shape and type, as a matrix whose row slices are stacked on demand."""

    def __init__(self, rows: list[NDArray[Any]]) -> None:
        self.shape, self.dtype, self._rows = (len(rows), *rows[0].shape), rows[0].dtype, rows

    def __getitem__(self, row_slice: slice) -> NDArray[Any]:
        return np.array(self._rows[row_slice])


def _is_keyed_vectors(source: Any) -> bool:
    return hasattr(source, "index_to_key") and hasattr(source, "vectors")


def _is_matrix_source(source: Any, _row_filter: RowFilter, _options: ReadOptions) -> bool:
    """Test for gensim KeyedVectors or a pair (words, matrix)."""
    if _is_keyed_vectors(source):
        return True
    if not (isinstance(source, tuple | list) and len(source) == 2):
        return False
    matrix = source[1]
    return hasattr(matrix, "shape") or (is_array_like(matrix) and all(map(is_array_like, matrix)))


def _read_matrix_source(source: Any, row_filter: RowFilter, _options: ReadOptions) -> ReadResult:
    if _is_keyed_vectors(source):
        words = source.index_to_key
        return read_matrix("The KeyedVectors", words, source.vectors[: len(words)], row_filter)
    words, matrix = source
    if not isinstance(words, Iterable) or isinstance(words, str | set | frozenset):
        raise InputError(
            "In (words, matrix), `words` must be a list in the order of the rows, not a "
            f"{type(words).__name__}."
        )
    matrix = matrix.tocsr() if hasattr(matrix, "tocsr") else convert_to_array(matrix)
    return read_matrix("The matrix", list(words), matrix, row_filter)


def _is_vector_dict(source: dict[Any, Any]) -> bool:
    """Test for float arrays of one shape and type, whose keys a table's reader would not change."""
    if set(map(type, source)) != {str} or set(map(type, source.values())) != {np.ndarray}:
        return False
    (shape, dtype), *other_layouts = {(row.shape, row.dtype) for row in source.values()}
    return (
        (len(shape), dtype.kind, other_layouts) == (1, "f", [])
        and list(map(str.strip, source)) == list(source)
        and not any(map(is_spreadsheet_error, source))
    )


def _read_table_source(source: object, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    has_column_options = options.column_options != ColumnOptions()
    if isinstance(source, dict) and not has_column_options and _is_vector_dict(source):
        # This avoids importing pandas. An invalid dict gets the table reader's error.
        with suppress(InputError):
            rows = _StackedRows(list(source.values()))
            return read_matrix("The dict", list(source), rows, row_filter, word_location="the keys")
    if isinstance(source, pd.DataFrame):
        source = explode_feature_collections(source, options.column_options.feature_column)
    return read_feature_table(convert_to_table(source), options.column_options, row_filter)


MATRIX_FORMAT = SourceFormat(
    description="(words, matrix) or KeyedVectors",
    read_source=_read_matrix_source,
    detect_source=_is_matrix_source,
)
TABLE_FORMAT = SourceFormat(
    description="a DataFrame, dict or iterable of rows",
    read_source=_read_table_source,
    accepted_options=COLUMN_OPTION_NAMES,
)
