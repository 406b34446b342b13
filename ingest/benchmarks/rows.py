"""Convert a file or a Python object to rows of text cells, so that both are read by one rule."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, product
from typing import Any, NamedTuple, TypeGuard

import numpy as np
lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.labelled_array import CellLimitError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import SEPARATOR_WHITESPACE, InputFile
from wordstrata.ingest.io.number_parser import is_number_like, is_numeral, is_text
from wordstrata.ingest.tabular.parquet import iter_parquet_dataframes
from wordstrata.ingest.tabular.row_reader import NumberedRow, RowReader
from wordstrata.ingest.tabular.tensors import convert_to_array

_INVISIBLE_PATTERN = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_JOINERS = "\u200c\u200d"  # In Persian, Indic scripts and emoji, these are part of the spelling.
# An inferred delimiter, the lines in which it is only part of a cell, and their real delimiter.
_DELIMITER_CORRECTIONS = (
    (",", re.compile(r"[^,]+: ?-?\d+,\d+"), ":"),
    (",", re.compile(r"[^,]+ -?\d+,\d+"), " "),
    (":", re.compile(r"\S+ \S+( -?[\d.]+)+|\S*[^:\s] -?\d+\.\d+"), " "),
)
_SAMPLE_ROW_COUNT = 50
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_SCALAR_TYPES = frozenset({str, int, float})


class SourceRows(NamedTuple):
    """The non-empty rows of a source.

    Attributes
    ----------
    name
        The source, as error messages show it.
    rows
        At least one row. Rows may differ in length.
    has_header
        Whether the first row is a header, or None if that must be inferred.
    delimiter
        The character between cells, or "" if the source is not delimited text.
    """

    name: str
    rows: list[NumberedRow]
    has_header: bool | None
    delimiter: str = ""


def read_file_rows(
    file: InputFile,
    sheet: str | None = None,
    max_cell_count: int | None = None,
    extra_delimiters: str = ":",
) -> SourceRows:
    """Read a table, without its comment lines and invisible format characters.

    Parameters
    ----------
    file
        A delimited, .xlsx, .parquet or .json file.
    sheet
        The name of a workbook's sheet, or None for the only one that has data.
    max_cell_count
        The maximum number of cells of a delimited file or a sheet, or None for no limit.
    extra_delimiters
        Characters that may separate the cells of a file that has no standard delimiter.

    Returns
    -------
    SourceRows
        The rows. A comment directly above the data is kept if it can be the header.

    Raises
    ------
    InputError
        If the file is unreadable, empty or too large.
    """
    if file.suffix == ".parquet":
        frames = list(iter_parquet_dataframes(file))
        return convert_to_rows(str(file), pd.concat(frames) if frames else [])
    if file.suffix == ".json":
        return convert_to_rows(str(file), load_json(file))
    reader = RowReader.from_file(file, sheet=sheet, extra_delimiters=extra_delimiters)
    rows, delimiter, cell_count = [], reader.delimiter, 0
    for row_number, cells in reader.rows:
        if not "".join(cells).isascii():
            cells = list(map(remove_invisible_characters, cells))
        if any(cells):
            rows.append((row_number, cells))
        if max_cell_count and (cell_count := cell_count + len(cells)) > max_cell_count:
            raise CellLimitError(f"{file} has over {max_cell_count:,} cells, which is the maximum.")
    rows, delimiter = _correct_delimiter(rows, delimiter)
    if not (rows := _drop_comments(rows, delimiter)):
        raise EmptySourceError(f"{file} is empty.")
    return SourceRows(str(file), rows, None, delimiter)


def load_json(file: InputFile) -> Any:
    """Return the list or the dictionary in `file`, or its JSON Lines, or raise `InputError`."""
    text = "".join(file.iter_text_blocks())
    if not text.strip():
        raise EmptySourceError(f"{file} is empty.")
    if file.suffix in JSON_LINES_SUFFIXES:
        text = "[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]"
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {file} as JSON: {error}.") from None
    if not is_container(content):
        raise InputError(f"{file} must contain a JSON array or object, not {content!r:.60}.")
    return content


def convert_to_frame(mapping: Mapping[Any, Any]) -> pd.DataFrame | None:
    """Return the table of which `mapping` is `DataFrame.to_dict`, or None if that is not evident.

    Lists are columns if some hold text and others numbers. Mappings are columns, or rows, if they
    have the same keys and some text.
    """
    values = list(mapping.values())
    if _has_split_layout(mapping):
        return pd.DataFrame(mapping["data"], mapping.get("index"), mapping["columns"])
    if _has_columns(mapping):
        return pd.DataFrame({key: list(mapping[key]) for key in mapping})
    if not (
        all(isinstance(value, Mapping) and value.keys() == values[0].keys() for value in values)
        and any(
            isinstance(cell, str) and is_text(cell) for value in values for cell in value.values()
        )
    ):
        return None
    frame = pd.DataFrame(dict(mapping))
    # A table has more rows than columns, unless one of its axes numbers the rows.
    is_index_numbered, are_keys_numbered = (
        all(str(label).isdecimal() for label in labels) for labels in frame.axes
    )
    if not is_index_numbered and (are_keys_numbered or len(mapping) > len(frame)):
        frame, is_index_numbered = frame.T, are_keys_numbered
    return frame.reset_index(drop=True) if is_index_numbered else frame


def convert_to_rows(
    name: str, source: Any, *, explode: bool = False, allows_several_lists: bool = True
) -> SourceRows:
    """Convert a Python object to the rows of the file that it would be saved as.

    Parameters
    ----------
    name
        The source, as error messages show it.
    source
        A DataFrame, a Series, an array, a mapping, or an iterable of sequences or of mappings. An
        index, or a mapping's key, precedes the values.
    explode
        Whether a cell that is a list gives one row per element, instead of one cell per element.
    allows_several_lists
        Whether a row may have several lists, which `explode` expands to their Cartesian product.

    Returns
    -------
    SourceRows
        The rows, with "" for None and NaN.

    Raises
    ------
    InputError
        If `source` is empty, an element is not a row, or a row has too many lists.
    """
    header, records, has_header = _split_header(source)
    rows = [(0, header)] if any(header) else []
    for row_number, record in enumerate(records, 1):
        if not is_container(record) or isinstance(record, Mapping | set | frozenset):
            raise InputError(
                f"{name}, row {row_number:,}: expected a tuple or a list, found {record!r:.60}."
            )
        if type(record) in (tuple, list) and _SCALAR_TYPES.issuperset(map(type, record)):
            if any(texts := list(map(_format_cell, record))):
                rows.append((row_number, texts))
            continue
        groups = [
            list(map(_format_cell, value))
            if is_container(value) and not isinstance(value, Mapping)
            else [_format_cell(value)]
            for value in record
        ]
        if not allows_several_lists and sum(len(group) > 1 for group in groups) > 1:
            raise InputError(
                f"{name}, row {row_number:,} has several lists, but may have only one. Give each "
                "element a row of its own."
            )
        for cells in product(*groups) if explode else [tuple(chain.from_iterable(groups))]:
            if any(cells):
                rows.append((row_number, list(cells)))
    if len(rows) <= any(header):
        raise EmptySourceError(f"{name} is empty.")
    return SourceRows(name, rows, has_header)


def is_container(value: object) -> TypeGuard[Iterable[Any]]:
    """Return whether `value` has elements, and is not a string or a zero-dimensional array."""
    return (
        not isinstance(value, str | float | int | bytes)
        and isinstance(value, Iterable)
        and getattr(value, "ndim", 1) > 0
    )


def get_node_word(value: Any) -> Any:
    """Return the `word` or `text` of a node in a query's result, and any other value unchanged."""
    is_node = not isinstance(value, str | float) and isinstance(value, Mapping)
    return value.get("word", value.get("text")) if is_node else value


def remove_invisible_characters(cell: str) -> str:
    """Return `cell` stripped, and without direction marks and similar format characters."""
    if cell.isascii():
        return cell.strip(SEPARATOR_WHITESPACE)
    cell = _INVISIBLE_PATTERN.sub("", cell).strip(SEPARATOR_WHITESPACE)
    return trimmed_cell if (trimmed_cell := cell.strip(_JOINERS)).isascii() else cell


def _correct_delimiter(rows: list[NumberedRow], delimiter: str) -> tuple[list[NumberedRow], str]:
    """Split the rows again if `delimiter` is in a cell, as in `owl hawk 9,1` or `a:x a:y 9`."""
    lines = [delimiter.join(cells) for _, cells in rows[-_SAMPLE_ROW_COUNT:]]
    for inferred_delimiter, pattern, real_delimiter in _DELIMITER_CORRECTIONS:
        if delimiter == inferred_delimiter and (
            2 * sum(bool(pattern.fullmatch(line)) for line in lines) > len(lines)
        ):
            separator = re.compile(" *: *" if real_delimiter == ":" else " +")
            return [
                (row_number, separator.split(delimiter.join(cells))) for row_number, cells in rows
            ], real_delimiter
    return rows, delimiter


def _is_comment(cells: list[str], delimiter: str) -> bool:
    """Distinguish a comment from a row whose first word is `#` or a hashtag."""
    return cells[0].startswith("#") and (
        cells[0].startswith("# ")
        or not any(cells[1:])
        or (delimiter == " " and not cells[0].strip("#"))
    )


def _drop_comments(rows: list[NumberedRow], delimiter: str) -> list[NumberedRow]:
    data_rows = [row for row in rows if not _is_comment(row[1], delimiter)]
    if not data_rows or not (comment_count := rows.index(data_rows[0])):
        return data_rows
    row_number, (first_cell, *other_cells) = rows[comment_count - 1]
    headings = list(filter(None, [first_cell.lstrip("# ")])) + other_cells
    has_numbers_below = any(map(is_numeral, data_rows[0][1]))
    is_header = (
        has_numbers_below
        and len(headings) == len(data_rows[0][1])
        and not is_number_like(headings[-1])
    )
    return [(row_number, headings), *data_rows] if is_header else data_rows


def _split_header(source: Any) -> tuple[list[str], Iterable[Any], bool | None]:
    """Return an object's headings, its rows, and whether it has a header, if that is known."""
    if hasattr(source, "to_pandas"):  # Polars and Arrow.
        source = source.to_pandas()
    elif getattr(getattr(source, "dtype", None), "names", None):
        source = pd.DataFrame(source)
    elif hasattr(source, "detach"):
        source = convert_to_array(source)
    if isinstance(source, pd.Series):
        frame = source.to_frame("" if source.name is None else source.name)
        return _split_frame(frame, False)
    if isinstance(source, pd.DataFrame):
        return _split_frame(source, None)
    if isinstance(source, Mapping):
        if (table := convert_to_frame(source)) is not None:
            return _split_frame(table, None)
        return [], _iter_mapping_rows(source), False
    records = list(source)
    if records and all(isinstance(record, Mapping) for record in records):
        return _split_frame(pd.DataFrame(list(map(dict, records))), None)
    if records and hasattr(records[0], "_fields"):
        return list(records[0]._fields), records, True
    return [], records, None


def _split_frame(
    frame: pd.DataFrame, default_has_header: bool | None
) -> tuple[list[str], Iterable[Any], bool | None]:
    """Put the index before the columns, unless it only numbers the rows."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = [level for level in levels if level.name or not pd.api.types.is_numeric_dtype(level)]
    header = [str(level.name or "") for level in levels]
    is_numbered = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    header += [""] * frame.shape[1] if is_numbered else list(map(str, frame.columns))
    columns = [*levels, *(frame.iloc[:, index] for index in range(frame.shape[1]))]
    header = list(map(remove_invisible_characters, header))
    return (
        header,
        zip(*(column.tolist() for column in columns), strict=True),
        any(header) or default_has_header,
    )


def _has_split_layout(mapping: Mapping[Any, Any]) -> bool:
    """Test for the result of `DataFrame.to_dict("split")`."""
    match mapping:
        case {"columns": list(headings), "data": list(rows)}:
            index = mapping.get("index", rows)
            return (
                isinstance(index, list)
                and len(index) == len(rows)
                and all(isinstance(row, list) and len(row) == len(headings) for row in rows)
            )
    return False


def _has_columns(mapping: Mapping[Any, Any]) -> bool:
    """Test for a mapping from headings to columns, of which some hold text and others numbers."""
    columns = list(mapping.values())
    if not all(isinstance(column, list | tuple | np.ndarray | pd.Series) for column in columns):
        return False
    kinds = {any(isinstance(cell, str) for cell in column) for column in columns}
    return len(kinds) == 2 and len(set(map(len, columns))) == 1


def _iter_mapping_rows(mapping: Mapping[Any, Any]) -> Iterator[tuple[Any, ...]]:
    for key, value in mapping.items():
        if isinstance(value, Mapping | pd.Series):
            yield from ((key, inner_key, inner_value) for inner_key, inner_value in value.items())
        else:
            yield key, value


def _format_cell(value: Any) -> str:
    if type(value) is int:
        return str(value)
    value = get_node_word(value)
    if isinstance(value, str):
        return remove_invisible_characters(value)
    if hasattr(value, "item") and not getattr(value, "ndim", 1):
        value = value.item()
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float) and not math.isnan(value):
        return repr(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if not is_container(value) and pd.isna(value) else str(value)
