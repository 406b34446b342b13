"""Read one vector from a file or a Python object, as the query of a nearest-neighbour search."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.io.input_file import MAX_LINE_LENGTH, InputFile
from wordstrata.ingest.limits import MAX_DIMENSIONS
from wordstrata.ingest.tabular.tensors import convert_to_array
from wordstrata.ingest.tabular.vector_cells import parse_vector_cell, split_vector_cell
lazy from wordstrata.ingest import registry
lazy from wordstrata.ingest.formats.numpy_files import load_arrays
lazy from wordstrata.ingest.formats.vector_table import read_vector_table
lazy from wordstrata.ingest.row_filter import RowFilter
lazy from wordstrata.ingest.tabular.parquet import iter_parquet_dataframes

_DIMENSION_NUMBER_PATTERN = re.compile(r"[0-9]{1,5}")
_LITERAL_PREFIX_PATTERN = re.compile(r"[\[({]|array\(|tensor\(")


@dataclass(frozen=True)
class VectorSpace:
    """The space of a version's vectors.

    Attributes
    ----------
    ref
        The version's exact reference.
    dimensions
        The length of each vector.
    features
        The name of each dimension, or None if they are unnamed.
    """

    ref: str
    dimensions: int
    features: list[str] | None


@dataclass(frozen=True, eq=False)
class QueryVector:
    """One vector, as its source gives it.

    Attributes
    ----------
    source_name
        The source, as error messages show it.
    values
        The finite numbers, shape (value_count,).
    names
        The label of each value, or None if the source has none.
    is_sparse
        Whether the source lists pairs of a name and a value, so that an omitted feature is 0.
    """

    source_name: str
    values: Float64Array
    names: list[str] | None = None
    is_sparse: bool = False

    def names_any_feature(self, space: VectorSpace) -> bool:
        """Return whether one of `names` is a feature of `space`."""
        return not set(self.names or ()).isdisjoint(space.features or ())

    def align_values(self, space: VectorSpace) -> Float64Array:
        """Return the values in the order of a space's dimensions.

        Parameters
        ----------
        space
            The space. The values are matched by name if `names_any_feature`. Otherwise they are
            sorted by `names`, if those are the numbers of the dimensions.

        Returns
        -------
        Float64Array
            Shape (dimensions,), scaled to a maximum magnitude of 1, so that its norm can neither
            overflow nor underflow in float32.

        Raises
        ------
        InputError
            If the length or the names differ from those of `space`, or all values are 0.
        """
        values = self.values
        if self.names and space.features and self.names_any_feature(space):
            self._validate_names(self.names, space.features, space.ref)
            value_by_name = dict(zip(self.names, values.tolist(), strict=True))
            values = np.array([value_by_name.get(name, 0.0) for name in space.features])
        elif self.names and all(map(_DIMENSION_NUMBER_PATTERN.fullmatch, self.names)):
            values = values[np.argsort(list(map(int, self.names)), stable=True)]
        if len(values) != space.dimensions:
            raise InputError(
                f"{self.source_name} has {len(values):,} values, but the vectors of {space.ref} "
                f"have {space.dimensions:,}."
            )
        if not values.any():
            raise InputError(f"{self.source_name} has only zeros, so its cosines are undefined.")
        return values / float(abs(values).max())

    def _validate_names(self, names: list[str], features: list[str], ref: str) -> None:
        missing_names = [] if self.is_sparse else sorted(set(features) - set(names))
        if unknown_names := sorted(set(names) - set(features)):
            problem = f"names {format_truncated_list(unknown_names)}, which {ref} lacks"
        elif missing_names:
            problem = f"has no number for {format_truncated_list(missing_names)} of {ref}"
        elif len(set(names)) < len(names):
            problem = "names a feature twice"
        else:
            return
        raise InputError(f"{self.source_name} {problem}.")


def read_query_vector(
    source: object, spaces: Collection[VectorSpace], encoding: str = "utf-8"
) -> QueryVector:
    """Read one vector.

    Parameters
    ----------
    source
        A file's path, or a list, array, tensor, sparse row, Series, dict or one-row DataFrame.
    spaces
        The spaces that the caller accepts. They tell a table's labels from its values.
    encoding
        The encoding of a text file.

    Returns
    -------
    QueryVector
        The vector, which may fit none of `spaces`.

    Raises
    ------
    InputError
        If `source` is unreadable, or does not hold exactly one vector of finite numbers.
    """
    if not isinstance(source, str | os.PathLike):
        return _convert_object("`vector`", source)
    file = InputFile.from_path(source, encoding)
    if file.suffix in (".npy", ".npz"):
        return _read_numpy_file(file)
    if file.suffix == ".parquet":
        return _convert_object(str(file), next(iter_parquet_dataframes(file), []))
    if file.suffix == ".bin":
        modality = registry.read_modality(source, RowFilter(limit=2)).modality
        return _convert_object(str(file), modality.vectors)
    if file.suffix in registry.UNSUPPORTED_SUFFIXES:
        raise InputError(
            f"{file} has the unsupported format {file.suffix}. Save the vector as .npy or as "
            "text. Nothing is ever unpickled."
        )
    if file.suffix != ".xlsx" and _LITERAL_PREFIX_PATTERN.match(text := _read_text(file)):
        return _parse_literal(str(file), text)
    lengths = {space.dimensions for space in spaces}
    feature_names = {name for space in spaces for name in space.features or ()}
    return QueryVector(str(file), *read_vector_table(file, lengths, feature_names))


def _read_text(file: InputFile) -> str:
    text = ""
    for block in file.iter_text_blocks():
        if len(text := text + block) > MAX_LINE_LENGTH:
            raise InputError(
                f"{file} has over {MAX_LINE_LENGTH:,} characters, too many for one vector."
            )
    return text.strip()


def _read_numpy_file(file: InputFile) -> QueryVector:
    arrays = load_arrays(file, MAX_DIMENSIONS)
    numeric_names = [name for name, array in arrays.items() if array.dtype.kind in "biuf"]
    if len(numeric_names) != 1:
        raise InputError(f"{file} must have one array of numbers, not {len(numeric_names)}.")
    vector, features = _convert_object(str(file), arrays[numeric_names[0]]), arrays.get("features")
    if features is None or features.dtype.kind != "U" or features.shape != vector.values.shape:
        return vector
    return replace(vector, names=list(map(sanitize_word, features)))


def _parse_literal(source_name: str, text: str) -> QueryVector:
    """Parse JSON, or a list, array or tensor as Python prints it."""
    try:
        value = json.loads(text)
    except ValueError, RecursionError:
        value_count = len(split_vector_cell(text))
        if not value_count:
            raise InputError(
                f"{source_name} is neither JSON nor a list of numbers: {text[:40]!r}."
            ) from None
        return QueryVector(source_name, parse_vector_cell(text, value_count, source_name))
    return _convert_object(source_name, value)


def _iter_number_lists(value: Any) -> Iterator[Any]:
    """Yield each list of numbers in nested containers, such as an embedding API's response."""
    if isinstance(value, Mapping):
        for item in value.values():
            yield from _iter_number_lists(item)
    elif isinstance(value, list | tuple) and not any(isinstance(item, Real) for item in value):
        for item in value:
            yield from _iter_number_lists(item)
    elif isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        yield value


def _convert_object(source_name: str, source: Any) -> QueryVector:
    if hasattr(source, "iloc"):
        return _convert_pandas_object(source_name, source)
    if isinstance(source, Mapping) or (
        isinstance(source, list) and source and isinstance(source[0], Mapping)
    ):
        if number_lists := list(_iter_number_lists(source)):
            source = number_lists if len(number_lists) > 1 else number_lists[0]
        elif isinstance(source, list) and len(source) == 1:
            return _convert_object(source_name, source[0])
        elif isinstance(source, Mapping):
            vector = _convert_named_values(source_name, list(source.values()), list(source))
            return replace(vector, is_sparse=True)
    return QueryVector(source_name, _convert_values(source_name, source))


def _convert_pandas_object(source_name: str, source: Any) -> QueryVector:
    if source.ndim == 1:
        return _convert_named_values(source_name, source.tolist(), source.index)
    if len(source) == 1 and (cells := list(_iter_number_lists(source.to_dict("records")))):
        return _convert_object(source_name, cells)
    numbers = source.select_dtypes(["number", "bool"])
    if len(numbers) == 1:
        return _convert_named_values(source_name, numbers.iloc[0].tolist(), numbers.columns)
    if numbers.shape[1] == 1:
        labels = source.drop(columns=numbers.columns)
        names = labels.iloc[:, -1] if labels.shape[1] else source.index
        return _convert_named_values(source_name, numbers.iloc[:, 0].tolist(), names)
    raise InputError(f"{source_name} must have one row, not {len(source):,}.")


def _convert_named_values(source_name: str, values: list[Any], names: Sequence[Any]) -> QueryVector:
    return QueryVector(
        source_name, _convert_values(source_name, values), list(map(sanitize_word, names))
    )


def _convert_values(source_name: str, source: Any) -> Float64Array:
    try:
        array = convert_to_array(source.toarray() if hasattr(source, "toarray") else source)
    except InputError:
        raise InputError(f"{source_name} must be one vector, not lists of other lengths.") from None
    if array.dtype.kind not in "biuf" or not array.ndim:
        items = array.ravel().tolist()
        item = next((item for item in items if not isinstance(item, Real)), source)
        raise InputError(f"{source_name} must be a vector of numbers, but has {item!r:.40}.")
    if array.size != max(array.shape):
        raise InputError(f"{source_name} must be one vector, but has the shape {array.shape}.")
    values = array.ravel().astype(np.float64)
    if len(invalid_indices := np.flatnonzero(~np.isfinite(values))):
        index = invalid_indices[0]
        raise InputError(f"{source_name}: value {index + 1:,} is {values[index]}, not finite.")
    return values
