"""Load a MAT file, after validating the declared sizes, which SciPy allocates unchecked."""

import math
import mmap
import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

lazy from scipy.io import loadmat, whosmat
lazy from scipy.io.matlab import MatReadError, matfile_version

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.compression import create_size_error, get_decompressed_size_limit
from wordstrata.ingest.io.input_file import InputFile

_HEADER_BYTES, _TAG_BYTES = 128, 8
_MATRIX_TYPE, _COMPRESSED_TYPE = 14, 15
_STRUCT_CLASS, _OBJECT_CLASS, _SPARSE_CLASS, _OPAQUE_CLASS = 2, 3, 5, 17


def load_matlab(file: InputFile, max_value_count: int) -> dict[str, Any]:
    """Load the variables of a MAT file.

    Parameters
    ----------
    file
        A MAT file of a version up to 7.2.
    max_value_count
        The maximum number of values in any one array.

    Returns
    -------
    dict
        The variables by name, with structs as dictionaries.

    Raises
    ------
    InputError
        If the file is corrupt or of version 7.3, an array is too large, or the decompressed size
        exceeds its limit.
    """
    with file.open_seekable() as stream:
        try:
            stream.seek(0)
            # A memory map's read(n) allocates at most the remaining bytes; a file's allocates n.
            content: Any = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            validator = _SizeValidator(file, content, max_value_count)
            with content:
                if matfile_version(content)[0] == 1:
                    validator.validate_variables()
                for _, shape, _ in whosmat(content):
                    validator.validate_shape(shape)
                variables: dict[str, Any] = loadmat(content, simplify_cells=True)
                return variables
        except NotImplementedError:
            raise InputError(f"{file} is a version 7.3 MAT file. Save it with -v7.") from None
        except (
            MatReadError,
            ValueError,
            TypeError,
            LookupError,
            ArithmeticError,
            RecursionError,
            struct.error,
            zlib.error,
        ) as error:
            raise InputError(f"Cannot read {file} as a MAT file: {error}.") from None


class _SizeValidator:
    """Traverses the data elements of a Level 5 MAT file, as written by -v6 and -v7."""

    def __init__(self, file: InputFile, content: mmap.mmap, max_value_count: int) -> None:
        self._file, self._content, self._max_value_count = file, content, max_value_count
        self._byte_order = "<" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"

    def validate_variables(self) -> None:
        """Validate every array of the file, decompressing within the size limit."""
        remaining_bytes = get_decompressed_size_limit(self._file.path)
        elements = self._iter_elements(self._content, _HEADER_BYTES, len(self._content), 1)
        for element_type, start, end in elements:
            if element_type == _MATRIX_TYPE:
                self._validate_matrix(self._content, start, end)
            elif element_type == _COMPRESSED_TYPE:
                data = zlib.decompressobj().decompress(
                    self._content[start:end], remaining_bytes + 1
                )
                if (remaining_bytes := remaining_bytes - len(data)) < 0:
                    raise create_size_error(self._file.path)
                self._validate_children(data, 0, len(data))

    def validate_shape(self, shape: tuple[int, ...]) -> None:
        """Raise ValueError if `shape` is negative, and InputError if it has too many values."""
        if min(shape, default=0) < 0:
            raise ValueError(f"an array has the negative shape {shape}")
        if math.prod(map(int, shape)) > self._max_value_count:
            raise InputError(
                f"{self._file} has an array of shape {shape}, which is over "
                f"{self._max_value_count:,} values."
            )

    def _validate_matrix(self, data: bytes | mmap.mmap, start: int, end: int) -> None:
        if start == end:
            return
        spans = [span for _, *span in islice(self._iter_elements(data, start, end), 6)]
        array_class = self._unpack_integers(data, *spans[0])[0] & 0xFF
        if array_class not in (_SPARSE_CLASS, _OPAQUE_CLASS):
            self.validate_shape(shape := self._unpack_integers(data, *spans[1]))
            field_count = 1
            if array_class in (_STRUCT_CLASS, _OBJECT_CLASS):
                length_span, names_span = spans[3 + (array_class == _OBJECT_CLASS) :][:2]
                name_length = self._unpack_integers(data, *length_span)[0]
                field_count = max(1, (names_span[1] - names_span[0]) // name_length)
            if math.prod(shape) * field_count > end - start:
                raise ValueError(f"an array of shape {shape} has only {end - start:,} bytes")
        self._validate_children(data, start, end)

    def _validate_children(self, data: bytes | mmap.mmap, start: int, end: int) -> None:
        for element_type, child_start, child_end in self._iter_elements(data, start, end):
            if element_type == _MATRIX_TYPE:
                self._validate_matrix(data, child_start, child_end)

    def _iter_elements(
        self, data: bytes | mmap.mmap, offset: int, end: int, alignment: int = _TAG_BYTES
    ) -> Iterator[tuple[int, int, int]]:
        """Yield the type of each element from `offset` to `end`, and its content's bounds."""
        while offset + _TAG_BYTES <= end:
            element_type, size = struct.unpack_from(f"{self._byte_order}II", data, offset)
            start = offset + _TAG_BYTES
            if small_size := element_type >> 16:  # Up to four bytes are stored inside the tag.
                yield element_type & 0xFFFF, offset + 4, offset + 4 + min(small_size, 4)
                offset = start
            elif size > end - start:
                raise ValueError(f"an element declares {size:,} bytes, but {end - start:,} remain")
            else:
                yield element_type, start, start + size
                offset = start + size + -size % alignment

    def _unpack_integers(self, data: bytes | mmap.mmap, start: int, end: int) -> tuple[int, ...]:
        return struct.unpack_from(f"{self._byte_order}{(end - start) // 4}i", data, start)
