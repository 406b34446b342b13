"""Convert a table to the list of maps that Cypher's UNWIND iterates over."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

lazy import numpy as np
lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list


def is_table(value: object) -> bool:
    """Return whether `value` is a pandas, Polars or Arrow table, without importing pandas."""
    cls = type(value)  # A Series has an attribute for each label.
    return hasattr(cls, "columns") and (hasattr(cls, "iloc") or hasattr(cls, "to_pandas"))


def convert_table_to_rows(name: str, table: Any) -> list[dict[str, Any]]:
    """Convert a table parameter to one map for each row.

    Parameters
    ----------
    name
        The parameter's name, for error messages.
    table
        A value that `is_table` accepts.

    Returns
    -------
    list of dict
        The rows, keyed by the text of the column labels, with None for each missing cell. The
        index is included, unless it is an unnamed index of integers.

    Raises
    ------
    InputError
        If two columns have the same label, or the columns have several levels.
    """
    # By default, Arrow converts integers beside a null to floats.
    frame = table if isinstance(table, pd.DataFrame) else table.to_pandas(integer_object_nulls=True)
    if frame.columns.nlevels > 1:
        raise InputError(
            f"The columns of the parameter `{name}` have {frame.columns.nlevels} levels. Give each "
            "column one label."
        )
    keys = list(map(str, frame.columns))
    if duplicate_keys := [key for key, count in Counter(keys).items() if count > 1]:
        raise InputError(
            f"The parameter `{name}` has several columns named "
            f"{format_truncated_list(duplicate_keys)}. Rename or drop them."
        )
    columns = _get_index_columns(frame.index)
    columns |= {key: column for key, (_, column) in zip(keys, frame.items(), strict=True)}
    cell_lists = list(map(_convert_column, columns.values()))
    rows = zip(*cell_lists, strict=True) if columns else [()] * len(frame)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _get_index_columns(index: pd.Index[Any]) -> dict[str, Any]:
    """Return the levels of `index` under the names that `DataFrame.reset_index` gives them."""
    if index.nlevels == 1 and index.name is None:
        return {} if pd.api.types.is_integer_dtype(index) else {"index": index}
    return {
        f"level_{level}" if name is None else str(name): index.get_level_values(level)
        for level, name in enumerate(index.names)
    }


def _convert_column(column: Any) -> list[Any]:
    cells: list[Any] = column.tolist()
    for row_index in np.flatnonzero(column.isna()):
        cells[row_index] = None
    return list(map(_convert_cell, cells)) if column.dtype.kind == "O" else cells


def _convert_cell(cell: Any) -> Any:
    """Convert the containers and numbers that the driver rejects, or sends slowly."""
    match cell:
        case str() | int() | float() | None:
            return cell
        case np.ndarray() if cell.dtype.kind in "biuf":
            return cell.tolist()
        case Mapping():
            return {str(key): _convert_cell(item) for key, item in cell.items()}
        case list() | tuple() | set() | frozenset() | np.ndarray():
            return list(map(_convert_cell, cell))
        case Decimal():
            return float(cell)
    return cell
