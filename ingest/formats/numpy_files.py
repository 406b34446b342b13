"""Stream arrays from .npy and .npz files, without unpickling."""

import io
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from tokenize import TokenError
from typing import IO, Any, Self
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic
from numpy.typing import NDArray

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.matrix import read_matrix, read_row_words
from wordstrata.ingest.io.compression import open_zip
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter

_MAX_HEADER_BYTES = 10_000  # NumPy's limit.
_READ_SIZE_BYTES = 1 << 24
_ACCEPTED_OPTIONS = ("row_words", "word_column", "sheet")


@dataclass(frozen=True, eq=False)
class _StreamedArray:
    """A .npy array that is read on demand. Row slices must be consecutive, from row 0."""

    stream: IO[bytes]
    shape: tuple[int, ...]
    is_fortran_order: bool
    dtype: np.dtype[Any]

    @classmethod
    def from_stream(cls, stream: IO[bytes]) -> Self:
        """Read the header of a .npy stream, or raise `ValueError` if it is invalid or pickled."""
        is_version_1 = read_magic(stream) == (1, 0)
        read_header = read_array_header_1_0 if is_version_1 else read_array_header_2_0
        # NumPy would allocate the declared length before it checks it.
        length_field = stream.read(2 if is_version_1 else 4)
        if (length := int.from_bytes(length_field, "little")) > _MAX_HEADER_BYTES:
            raise ValueError(f"its header declares {length:,} bytes, over {_MAX_HEADER_BYTES:,}")
        shape, is_fortran_order, dtype = read_header(io.BytesIO(length_field + stream.read(length)))
        if dtype.hasobject:
            raise ValueError(
                "it contains Python objects, and nothing is ever unpickled. Save the words as "
                "np.array(words, dtype=str), and the vectors as one matrix"
            )
        return cls(stream, shape, is_fortran_order, dtype)

    def __getitem__(self, row_slice: slice) -> NDArray[Any]:
        if self.is_fortran_order:
            return self._fortran_array[row_slice]
        row_count = len(range(*row_slice.indices(self.shape[0])))
        return self._read_values((row_count, *self.shape[1:]))

    @cached_property
    def _fortran_array(self) -> NDArray[Any]:
        """The whole array, because the rows of a column-major one are not contiguous."""
        return self._read_values(self.shape[::-1]).T

    def _read_values(self, shape: tuple[int, ...]) -> NDArray[Any]:
        data, byte_count = bytearray(), math.prod(shape) * self.dtype.itemsize
        while len(data) < byte_count:  # In chunks, because the header may overstate the size.
            if not (chunk := self.stream.read(min(byte_count - len(data), _READ_SIZE_BYTES))):
                raise ValueError(f"it is truncated before the end of its array of {self.shape}")
            data += chunk
        return np.frombuffer(data, self.dtype).reshape(shape)


def load_arrays(file: InputFile, max_value_count: int) -> dict[str, NDArray[Any]]:
    """Load every array of a NumPy file into memory.

    Parameters
    ----------
    file
        A .npy or .npz file.
    max_value_count
        The maximum size of each array.

    Returns
    -------
    dict of str to ndarray
        The arrays by name, which for a .npy file is its stem. A scalar becomes an empty array.

    Raises
    ------
    InputError
        If the file is corrupt or pickled, or an array exceeds `max_value_count`.
    """

    def load_array(stream: IO[bytes]) -> NDArray[Any]:
        array = _StreamedArray.from_stream(stream)
        if math.prod(array.shape) > max_value_count:
            raise InputError(
                f"{file} has an array of {array.shape}: over {max_value_count:,} values."
            )
        return array[:] if array.shape else np.zeros(0)

    if file.suffix == ".npy":
        with file.open() as stream, _convert_numpy_errors(file):
            return {file.content_path.stem: load_array(stream)}
    with (
        file.open_seekable() as archive_stream,
        open_zip(file.path, archive_stream) as archive,
        _convert_numpy_errors(file),
    ):
        members = [member for member in archive.namelist() if member.endswith(".npy")]
        return {member.removesuffix(".npy"): load_array(archive.open(member)) for member in members}


def _read_npy(file: InputFile, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    """Read a matrix whose rows `row_words` names, or else the filter's word list."""
    _validate_column_options(file, options)
    if options.row_words is not None:
        words, word_location = read_row_words(options)
    elif row_filter.selected_words is not None and row_filter.fallback_words is None:
        words, word_location = row_filter.selected_words, "`words`"
        row_filter = replace(row_filter, selected_words=None)
    else:
        raise InputError(
            f"{file} contains no words. List the word of each row with `row_words` (--row-words)."
        )
    with file.open() as stream, _convert_numpy_errors(file):
        matrix = _StreamedArray.from_stream(stream)
        return read_matrix(str(file), words, matrix, row_filter, file, word_location)


def _read_npz(file: InputFile, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    """Read the arrays `words` and `vectors`, or else the only string array and the only matrix."""
    _validate_column_options(file, options)
    words, word_location = (None, "") if options.row_words is None else read_row_words(options)
    with (
        file.open_seekable() as stream,
        open_zip(file.path, stream) as archive,
        _convert_numpy_errors(file),
    ):
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        has_standard_names = {"words", "vectors"} <= set(names)
        names = ["words", "vectors"] if has_standard_names else names
        arrays = {name: _StreamedArray.from_stream(archive.open(f"{name}.npy")) for name in names}
        if has_standard_names and not words and {a.shape[:1] for a in arrays.values()} == {(0,)}:
            raise EmptySourceError(f"{file} has no words.")
        string_arrays = [
            array for array in arrays.values() if array.dtype.kind in "US" and array.shape
        ]
        matrices = [
            array
            for array in arrays.values()
            if array not in string_arrays and len(array.shape) == 2
        ]
        if len(matrices) != 1 or (words is None and len(string_arrays) != 1):
            raise InputError(
                f"{file} must contain the arrays 'words' and 'vectors', not "
                f"{format_truncated_list(arrays)}. The words must be strings, and may instead be "
                "listed with `row_words` (--row-words)."
            )
        if words is None:
            words = _decode_words(string_arrays[0][:].ravel(), file.encoding)
            word_name = next(name for name in arrays if arrays[name] is string_arrays[0])
            word_location = f"the array {word_name!r}"
        result = read_matrix(str(file), words, matrices[0], row_filter, file, word_location)
        if not has_standard_names:
            return result
        feature_names = _read_feature_names(archive, matrices[0].shape[1], file.encoding)
        return replace(result, feature_names=feature_names)


def _read_feature_names(archive: ZipFile, dimensions: int, encoding: str) -> list[str] | None:
    """Return the array `features`, or None unless it has a distinct string for each dimension."""
    with suppress(KeyError, ValueError):  # It is optional, and may hold unrelated or pickled data.
        array = _StreamedArray.from_stream(archive.open("features.npy"))
        if array.dtype.kind in "US" and array.shape == (dimensions,):
            names = list(map(sanitize_word, _decode_words(array[:], encoding)))
            if len(set(filter(None, names))) == dimensions:
                return names
    return None


def _validate_column_options(file: InputFile, options: ReadOptions) -> None:
    if options.row_words is None and not options.column_options.is_default:
        raise InputError(
            f"With {file}, `word_column` (--word-column) and `sheet` (--sheet) apply only to the "
            "table of `row_words` (--row-words). Pass that too, or remove them."
        )


def _decode_words(strings: NDArray[Any], encoding: str) -> list[str]:
    if strings.dtype.kind == "S":
        strings = np.char.decode(strings, encoding)
    elif strings.view(f"{strings.dtype.byteorder}u4").max(initial=0) > sys.maxunicode:
        raise ValueError("its words contain an invalid code point")
    words: list[str] = strings.tolist()
    return words


@contextmanager
def _convert_numpy_errors(file: InputFile) -> Iterator[None]:
    try:
        yield
    except UnicodeError:  # `InputFile.open` reports it as a wrong encoding.
        raise
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise InputError(f"Cannot read {file} as a NumPy file: {error}.") from None


NPY_FORMAT = SourceFormat(
    description="a .npy file",
    read_source=_read_npy,
    suffixes=(".npy",),
    accepted_options=_ACCEPTED_OPTIONS,
)
NPZ_FORMAT = SourceFormat(
    description="a .npz file",
    read_source=_read_npz,
    suffixes=(".npz",),
    accepted_options=_ACCEPTED_OPTIONS,
)
