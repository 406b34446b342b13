"""Convert a DataFrame, a dict or an iterable of rows to a table."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.number_parser import is_numeral
from wordstrata.ingest.limits import MAX_DIMENSIONS
from wordstrata.ingest.tabular.frame_table import FrameTable
from wordstrata.ingest.tabular.headings import FEATURE_HEADING_PATTERN, WORD_HEADING_PATTERN
from wordstrata.ingest.tabular.tensors import convert_to_array
lazy from wordstrata.ingest.tabular.pandas_frame import iter_pandas_frames

_ROWS_PER_FRAME = 2_000
_SAMPLE_CELL_COUNT = 20


def convert_to_table(source: Any) -> FrameTable:
    """Wrap a Python object as a table, and infer its structure.

    Parameters
    ----------
    source
        A DataFrame or a dict of its columns; a mapping or Series from words to vectors or features;
        or an iterable of DataFrames or rows. A row is a mapping, or a word followed by a vector, by
        numbers, by features, or by a feature and its value.

    Returns
    -------
    FrameTable
        The table, which consumes an iterable lazily.

    Raises
    ------
    InputError
        If `source` has another type or is empty, or its rows differ in type or length.
    """
    if isinstance(source, pd.Series) and source.index.nlevels > 1:
        source = source.reset_index(name="value", allow_duplicates=True)
    if isinstance(source, pd.DataFrame):
        return _create_table("The DataFrame", [source])
    if isinstance(source, Mapping) and _has_empty_columns(source):
        raise EmptySourceError("The dict has no rows.")
    if isinstance(source, Mapping) and _has_column_values(source):
        return _create_table("The dict", [pd.DataFrame(dict(source))])
    if isinstance(source, Mapping) and all(map(_is_float_vector, source.values())):
        return _create_table(
            "The dict", [pd.DataFrame(list(source.items()), columns=["word", "vector"])]
        )
    if isinstance(source, Mapping | pd.Series):
        return _create_table("The dict", _iter_frames(iter(source.items())))
    if isinstance(source, Iterable) and not isinstance(source, bytes | np.ndarray):
        return _create_table("The iterable", _iter_frames(iter(source)))
    raise InputError(
        f"`source` has the unsupported type {type(source).__name__}. Pass a path, a DataFrame, a "
        "dict, (words, matrix), gensim KeyedVectors or an iterable of rows."
    )


def is_array_like(value: Any) -> bool:
    """Return whether `value` is a list, a tuple, a set, or an array or tensor with an axis."""
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def explode_feature_collections(frame: pd.DataFrame, feature_key: object) -> pd.DataFrame:
    """Convert a DataFrame whose features are a list or a dict in each row to a long table.

    Parameters
    ----------
    frame
        The DataFrame.
    feature_key
        The option `feature_column`. Without it, the column of collections must have a heading such
        as `features`, or be the only one beside the words.

    Returns
    -------
    DataFrame
        One row per feature, with any values in the column `value`, or else `frame` itself.
    """
    columns = [
        column
        for column in np.flatnonzero(frame.dtypes.to_numpy() == np.dtype(object)).tolist()
        if any(map(_list_features, frame.iloc[:_SAMPLE_CELL_COUNT, column]))
        and (
            str(feature_key) in (str(frame.columns[column]), str(column + 1))
            if feature_key is not None
            else FEATURE_HEADING_PATTERN.fullmatch(str(frame.columns[column]))
            or frame.shape[1] <= 1 + pd.api.types.is_numeric_dtype(frame.index)
        )
    ]
    if len(columns) != 1:
        return frame
    entries = [
        (row_index, *feature)
        for row_index, cell in enumerate(frame.iloc[:, columns[0]])
        for feature in _list_features(cell) or [(cell if isinstance(cell, str) else None,)]
    ]
    entry_frame = pd.DataFrame(entries)
    frame = frame.take(entry_frame[0].to_numpy())
    frame.isetitem(columns[0], entry_frame[1].to_numpy())
    if entry_frame.shape[1] > 2:
        frame.insert(frame.shape[1], "value", entry_frame[2].to_numpy(), allow_duplicates=True)
    return frame


def _create_table(name: str, dataframes: Iterable[pd.DataFrame]) -> FrameTable:
    return FrameTable.from_frames(name, iter_pandas_frames(name, dataframes))


def _has_empty_columns(source: Mapping[Any, Any]) -> bool:
    """Test for the columns of a table without rows, as opposed to words without features."""
    return all(
        (is_array_like(entry) or isinstance(entry, dict)) and not len(entry)
        for entry in source.values()
    ) and any(WORD_HEADING_PATTERN.fullmatch(str(key)) for key in source)


def _has_column_values(source: Mapping[Any, Any]) -> bool:
    """Test for the columns of a table, as `DataFrame.to_dict` returns them, including the words."""
    if not 2 <= len(source) <= MAX_DIMENSIONS + 1 or not all(
        isinstance(entry, list | tuple | dict) or getattr(entry, "ndim", 0) == 1
        for entry in source.values()
    ):
        return False
    if len(lengths := set(map(len, source.values()))) > 1 or 0 in lengths:
        return False
    first_cells = [
        next(iter(entry.values() if isinstance(entry, dict) else entry))
        for entry in source.values()
        if not hasattr(entry, "detach")
    ]
    is_text = [isinstance(cell, str) and not is_numeral(cell) for cell in first_cells]
    has_role_headings = all(
        any(pattern.fullmatch(str(key)) for key in list(source)[:2])
        for pattern in (WORD_HEADING_PATTERN, FEATURE_HEADING_PATTERN)
    )
    return any(is_text) and (has_role_headings or sum(is_text) < len(source))


def _list_features(entry: Any) -> list[tuple[Any, ...]]:
    """Return each feature of a collection with any value, or [] for any other `entry`."""
    if isinstance(entry, pd.Series) and len(entry) and not isinstance(entry.iloc[0], str):
        is_positional = entry.index.dtype.kind in "iu" and entry.index.is_monotonic_increasing
        return [] if is_positional else [(str(label), value) for label, value in entry.items()]
    if isinstance(entry, Mapping):
        return [(str(feature), value) for feature, value in entry.items()]
    if not is_array_like(entry) or hasattr(entry, "detach") or not len(entry):
        return []
    if all(isinstance(element, str) for element in entry):
        is_vector = not isinstance(entry, set | frozenset) and all(map(_is_float_text, entry))
        return [] if is_vector else [(element,) for element in entry]
    are_pairs = all(
        isinstance(element, list | tuple) and len(element) == 2 and isinstance(element[0], str)
        for element in entry
    )
    return list(map(tuple, entry)) if are_pairs else []


def _is_float_vector(entry: Any) -> bool:
    """Test for an array of floats, or a list that starts with one."""
    if type(entry) is np.ndarray:
        return entry.ndim == 1 and entry.dtype.kind == "f"
    return type(entry) is list and bool(entry) and isinstance(entry[0], float)


def _is_float_text(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _expand_rows(rows: Iterator[Any]) -> Iterator[Any]:
    """Split each pair of a word and its features, or its several vectors, into one row for each."""
    for row in rows:
        if type(row) not in (tuple, list) or len(row) != 2:
            yield row
            continue
        word, entry = row
        if _is_float_vector(entry):
            yield row
        elif (features := _list_features(entry)) or isinstance(entry, Mapping):
            yield from ((word, *feature) for feature in features)
        elif not is_array_like(entry) or not len(entry):
            yield row
        elif is_array_like(next(iter(entry))):
            yield from ((word, vector) for vector in entry)
        elif all(isinstance(cell, str) for cell in entry):
            yield word, list(map(float, entry))
        else:
            yield row


def _iter_frames(rows: Iterator[Any]) -> Iterator[pd.DataFrame]:
    """Group rows into DataFrames. An element that is a DataFrame is yielded unchanged."""
    rows = _expand_rows(rows)
    row_count, column_count = 0, 0
    for first_row in rows:
        if isinstance(first_row, pd.DataFrame):
            yield first_row
            continue
        # A generator may reuse one array, so each row is copied before the next is requested.
        batch = list(map(_copy_row, chain([first_row], islice(rows, _ROWS_PER_FRAME - 1))))
        column_count = column_count or len(batch[0])
        for row_number, row in enumerate(batch, row_count + 1):
            if len(row) != column_count or type(row) is not type(batch[0]):
                raise InputError(
                    f"Row {row_number:,} of `source` differs from the first row in type or "
                    f"length: {row!r:.80}."
                )
        row_count += len(batch)
        frame = pd.DataFrame(batch)
        if not isinstance(first_row, Mapping):
            frame.columns = pd.Index(getattr(first_row, "_fields", _infer_header(batch[0])))
        yield frame


def _infer_header(row: Any) -> list[str | int]:
    """Return the headings of a positional row: that of a long table, a vector, or scalars."""
    if isinstance(row[1], str) and len(row) <= 3:
        return ["word", "feature", "value"] if len(row) == 3 else ["word", "feature"]
    if isinstance(row[1], str):  # Each heading is the column's position.
        return ["word", *range(2, len(row) + 1)]
    return ["word", "vector"] if len(row) == 2 else ["word", *range(1, len(row))]


def _copy_row(row: Any) -> dict[Any, Any] | list[Any]:
    if isinstance(row, Mapping):
        return {key: _copy_cell(cell) for key, cell in row.items()}
    if not is_array_like(row) or len(row) < 2:
        raise InputError(
            f"Each row of `source` must be a word and its vector, not {row!r:.60}. For a word "
            "list, pass `encoder`, `prototypes` or `glosses`."
        )
    return list(map(_copy_cell, row))


def _copy_cell(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(cell)
    return convert_to_array(cell).copy() if getattr(cell, "ndim", 0) else cell
