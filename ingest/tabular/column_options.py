"""The options with which a user assigns roles to a table's columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

type ColumnKey = str | int
"""A heading, or a one-based position."""
type ColumnKeys = str | Iterable[ColumnKey]
"""Several keys, or one string of comma-separated keys."""
type AttributeColumns = ColumnKeys | Mapping[str, ColumnKey]
"""Keys, each of which may be `name=key`, or a mapping from property names to keys."""


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """The column options of `Workspace.ingest`. A role that is None is inferred.

    Attributes
    ----------
    word_column
        The column of words.
    columns
        A wide table's feature columns. `first..last` denotes an inclusive range.
    feature_column
        A long table's column of feature names, or comma-separated columns whose cells are joined.
    value_column
        A long table's column of values, or "none" to count each feature as 1.
    attributes
        The columns that become word properties.
    sheet
        The name of a workbook's sheet.
    """

    word_column: ColumnKey | None = None
    columns: ColumnKeys | None = None
    feature_column: ColumnKey | None = None
    value_column: ColumnKey | None = None
    attributes: AttributeColumns | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, keys in (("columns", self.columns), ("attributes", self.attributes)):
            if not isinstance(keys, str | Mapping | None):  # A pandas Index, or a generator.
                object.__setattr__(self, name, list(keys))

    @property
    def is_default(self) -> bool:
        """Whether every option is None."""
        return not self.list_specified_options()

    def list_specified_options(self) -> list[str]:
        """Return the names of the options that are not None."""
        return [name for name in COLUMN_OPTION_NAMES if getattr(self, name) is not None]

    def list_expected_headings(self) -> list[str]:
        """Return the keys that are not positions, which the table's header must contain."""
        keys = [self.word_column, self.feature_column]
        keys += split_keys(str(self.feature_column or ""))
        keys += [] if self.value_column == "none" else [self.value_column]
        keys += self.parse_attributes().values()
        keys += [bound for key in self.parse_columns() for bound in str(key).split("..")]
        return [key for key in keys if isinstance(key, str) and not key.isdigit()]

    def parse_columns(self) -> list[ColumnKey]:
        """Return the keys and ranges in `columns` as a list."""
        return split_keys(self.columns)

    def parse_attributes(self) -> dict[str | int, ColumnKey]:
        """Return the keys in `attributes` by property name, or by list index if there is none."""
        if isinstance(self.attributes, Mapping):
            return {str(name): key for name, key in self.attributes.items()}
        key_by_name: dict[str | int, ColumnKey] = {}
        for index, entry in enumerate(split_keys(self.attributes)):
            name, separator, key = str(entry).partition("=")
            key_by_name[name.strip() if separator else index] = key.strip() if separator else entry
        return key_by_name


COLUMN_OPTION_NAMES = tuple(field.name for field in fields(ColumnOptions))


def split_keys(keys: ColumnKeys | None) -> list[ColumnKey]:
    """Return `keys` as a list. A string is split at its commas."""
    if isinstance(keys, str):
        return [key.strip() for key in keys.split(",") if key.strip()]
    return list(keys or ())
