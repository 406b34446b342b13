"""A tabular result that imports pandas only when it is converted to a DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, Self

lazy import pandas as pd

# The sets of value types that pandas converts to a native dtype without changing a value's type.
_NATIVE_TYPE_SETS = ({int}, {bool}, {str}, {float}, {float, NoneType})


@dataclass(frozen=True)
class QueryResult:
    """Rows of values under named columns.

    Attributes
    ----------
    columns
        The column names.
    rows
        The values of each row, in the order of `columns`.
    attrs
        Metadata, which becomes `DataFrame.attrs`.
    """

    columns: list[str]
    rows: list[list[Any]]
    attrs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_records(
        cls, records: Iterable[Mapping[str, Any]], columns: Sequence[str], attrs: dict[str, Any]
    ) -> Self:
        """Return a result with `attrs`, and with the values of `columns` in each of `records`."""
        return cls(list(columns), [[record[name] for name in columns] for record in records], attrs)

    def get_column(self, name: str) -> list[Any]:
        """Return the values of the column `name`, or raise ValueError if there is none."""
        column_index = self.columns.index(name)
        return [row[column_index] for row in self.rows]

    def to_records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary keyed by column name."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_dataframe(self) -> pd.DataFrame:
        """Return a DataFrame, in which integers stay integers even beside a null."""
        frame = pd.DataFrame(
            {name: _convert_column(self.get_column(name)) for name in self.columns}
        )
        frame.attrs.update(self.attrs.items())
        return frame


def _convert_column(values: list[Any]) -> Any:
    has_native_dtype = set(map(type, values)) in _NATIVE_TYPE_SETS
    return values if has_native_dtype else pd.Series(values, dtype=object)
