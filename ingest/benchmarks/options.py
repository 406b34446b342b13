"""The options that select the columns, the matrix and the sheet of an evaluation's sources."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.tabular.base import SampledColumns
from wordstrata.ingest.tabular.column_options import ColumnKey, ColumnKeys, split_keys
from wordstrata.ingest.tabular.column_rule import find_column
from wordstrata.ingest.tabular.xlsx import list_sheet_names

_COLUMN_OPTIONS = ("word_columns", "rating_column", "category_column")
_SCOPE_BY_OPTION = {
    "word_columns": "the two word columns of ratings, or the one of categories or concreteness",
    "rating_column": "numeric columns of ratings or concreteness",
    "category_column": "a column of a table of categories",
    "matrix": "an array of a .mat or .npz file in `rdm` (--rdm)",
    "sheet": "a sheet of an .xlsx workbook",
}


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions:
    """The options of `Workspace.evaluate` that say how to read its sources. None is inferred.

    Attributes
    ----------
    word_columns
        The two word columns of ratings, or the word column of categories or concreteness.
    rating_column
        One or several rating columns of ratings or concreteness.
    category_column
        The column of category names.
    matrix
        The name of a variable, struct field or array in a .mat or .npz file.
    sheet
        The name of a workbook's sheet.
    """

    word_columns: ColumnKey | ColumnKeys | None = None
    rating_column: ColumnKey | ColumnKeys | None = None
    category_column: ColumnKey | None = None
    matrix: str | None = None
    sheet: str | None = None


class OptionMatcher:
    """Applies each option to the sources that it fits, and detects one that fits none.

    Parameters
    ----------
    options
        The options, or None if the command has none, so that errors must not advise one.
    """

    def __init__(self, options: BenchmarkOptions | None = None) -> None:
        self.has_options = options is not None
        self._keys_by_option = {
            option.name: _parse_keys(option.name, value)
            for option in fields(BenchmarkOptions)
            if (value := getattr(options, option.name, None)) is not None
        }
        self._used_keys: set[tuple[str, str]] = set()
        self._mismatches_by_option: dict[str, list[str]] = defaultdict(list)

    def list_expected_headings(self) -> list[str]:
        """Return the column keys that are not positions."""
        return [
            heading
            for option in _COLUMN_OPTIONS
            for keys in [self._keys_by_option.get(option, [])]
            for heading in (*keys, ",".join(keys))
            if heading and not heading.isdecimal()
        ]

    def match_columns(
        self,
        option: str,
        table: SampledColumns,
        eligible_columns: Collection[int],
        count: int | None,
    ) -> list[int]:
        """Find the columns of one table that an option names.

        Parameters
        ----------
        option
            The name of a column option.
        table
            The table.
        eligible_columns
            The indices of the columns whose values fit the option's role.
        count
            The number of columns that the role has, or None for any number.

        Returns
        -------
        list of int
            The indices, or an empty list if the option is not set or does not fit `table`.
        """
        keys = self._keys_by_option.get(option, [])
        is_one_heading = len(keys) > 1 and _find_column(table, ",".join(keys)) is not None
        column_by_key = {
            key: column
            for key in keys
            if (column := _find_column(table, ",".join(keys) if is_one_heading else key))
            in eligible_columns
        }
        columns = [column for column in dict.fromkeys(column_by_key.values()) if column is not None]
        # Headings may be those of several tables, but positions describe one table.
        has_extra_positions = len(keys) != count and all(map(str.isdecimal, keys))
        if not columns or (count and (len(columns) != count or has_extra_positions)):
            descriptions = list(map(table.describe_column, eligible_columns))
            self._add_mismatch(option, table.name, descriptions)
            return []
        self._used_keys.update((option, key) for key in column_by_key)
        return columns

    def match_name(
        self,
        option: str,
        source: str,
        names: Collection[str],
        is_match: Callable[[str], object] | None = None,
    ) -> str | None:
        """Return the value of `matrix` or `sheet` if it fits a source.

        Parameters
        ----------
        option
            "matrix" or "sheet".
        source
            The source, as error messages show it.
        names
            The names of its matrices or sheets.
        is_match
            Tests a value that is not one of `names`.

        Returns
        -------
        str or None
            The value, or None if the option is not set or does not fit.
        """
        for name in self._keys_by_option.get(option, []):
            if name in names or (is_match and is_match(name)):
                self._used_keys.add((option, name))
                return name
        self._add_mismatch(option, source, names)
        return None

    def match_sheet(self, file: InputFile) -> str | None:
        """Return the value of `sheet` if `file` has that sheet.

        Raises
        ------
        InputError
            If `file` has data in several sheets, and the command has no option to select one.
        """
        if file.suffix != ".xlsx" or (self.has_options and "sheet" not in self._keys_by_option):
            return None
        names = list_sheet_names(file)
        if len(names) > 1 and not self.has_options:
            raise InputError(
                f"{file} has data in the sheets {format_truncated_list(names, 10)}. Save one of "
                "them as a file of its own."
            )
        return self.match_name("sheet", str(file), names)

    def reject_unused_options(self) -> None:
        """Raise InputError if an option has a value that fitted no source."""
        for option, keys in self._keys_by_option.items():
            if unused_keys := [key for key in keys if (option, key) not in self._used_keys]:
                summary = (
                    f"`{option}` (--{option.replace('_', '-')}) "
                    f"{format_truncated_list(unused_keys)} fits no source. It must name "
                    f"{_SCOPE_BY_OPTION[option]}."
                )
                raise InputError(" ".join([summary, *self._mismatches_by_option[option]]))

    def _add_mismatch(self, option: str, source: str, names: Collection[str]) -> None:
        listing = format_truncated_list(names, 10) or "none"
        self._mismatches_by_option[option].append(f"{source} has {listing}.")


def _parse_keys(option: str, value: ColumnKey | ColumnKeys) -> list[str]:
    if option not in _COLUMN_OPTIONS or not isinstance(value, Iterable):
        return [str(value)]
    # The parts of a string keep their spaces, so that a heading with a comma can be rejoined.
    keys = value.split(",") if isinstance(value, str) else list(map(str, split_keys(value)))
    if not keys or not all(map(str.strip, keys)):
        raise InputError(f"`{option}` (--{option.replace('_', '-')}) has an empty name: {value!r}.")
    return [key.strip() if key.strip().isdecimal() else key for key in keys]


def _find_column(table: SampledColumns, key: str) -> int | None:
    try:
        return find_column(table, key)
    except InputError:
        return None
