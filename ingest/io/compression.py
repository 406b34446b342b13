"""Decompress input files, within a limit on their decompressed size."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list

MAX_COMPRESSION_RATIO = 200
MIN_DECOMPRESSED_LIMIT_BYTES = 256_000_000
"""Any file may decompress to this size, whatever its compression ratio."""

_DECOMPRESSOR_BY_SUFFIX: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}
_READ_SIZE_BYTES = 1 << 20
_SUSPICIOUS_RATIO = 20  # Text and vectors have far lower compression ratios.
_VISIBLE_FILE_PATTERN = re.compile(r"(^|/)[^./][^/]*$")  # Excludes directories and hidden files.


def is_compressed(path: Path) -> bool:
    """Return whether `path` ends in .gz, .xz, .bz2 or .zip."""
    return path.suffix.lower() in (*_DECOMPRESSOR_BY_SUFFIX, ".zip")


def resolve_content_path(path: Path, member: str | None) -> PurePath:
    """Determine the name of a file's decompressed content.

    Parameters
    ----------
    path
        A file, which may be compressed.
    member
        The member of a .zip archive, or None for its only file.

    Returns
    -------
    PurePath
        The member's name, or else `path` without any compression suffix.

    Raises
    ------
    InputError
        If `member` does not identify exactly one file of the archive.
    """
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return PurePath(_resolve_member(path, archive, member))
    return path.with_suffix("") if is_compressed(path) else path


@contextmanager
def open_decompressed(path: Path, member: str | None) -> Iterator[Any]:
    """Open a file's decompressed content.

    Parameters
    ----------
    path
        A file, which may be compressed.
    member
        The member of a .zip archive, or None for its only file.

    Yields
    ------
    binary stream
        A buffered reader of the content.

    Raises
    ------
    InputError
        If the content exceeds the size limit or is encrypted, or `member` is absent or ambiguous.
    """
    suffix = path.suffix.lower()
    with path.open("rb", 1 << 16) as file_stream:
        if suffix == ".zip":
            with open_zip(path, file_stream) as archive:
                yield archive.open(_resolve_member(path, archive, member))
        elif suffix in _DECOMPRESSOR_BY_SUFFIX:
            content_stream = _DECOMPRESSOR_BY_SUFFIX[suffix](file_stream)
            yield io.BufferedReader(_SizeLimitedStream(path, file_stream, content_stream))
        else:
            yield file_stream


def open_zip(path: Path, stream: IO[bytes]) -> zipfile.ZipFile:
    """Open a .zip, .npz or .xlsx archive, and validate the sizes that its members declare.

    `zipfile` never reads past a declared size, so no further check is necessary.

    Parameters
    ----------
    path
        The file on disk, whose size determines the limit.
    stream
        The archive's seekable content.

    Returns
    -------
    ZipFile
        The open archive.

    Raises
    ------
    InputError
        If the members exceed the size limit, or one is encrypted.
    """
    archive = zipfile.ZipFile(stream)
    if sum(member.file_size for member in archive.infolist()) > get_decompressed_size_limit(path):
        raise create_size_error(path)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError(f"{path} is encrypted. Extract it, or save it without a password.")
    return archive


def get_decompressed_size_limit(path: Path) -> int:
    """Return the number of bytes to which the file at `path` may decompress."""
    return max(MIN_DECOMPRESSED_LIMIT_BYTES, MAX_COMPRESSION_RATIO * path.stat().st_size)


def create_size_error(path: Path) -> InputError:
    """Return the error for a file at `path` that exceeds its decompressed size limit."""
    return InputError(
        f"{path} decompresses to over {get_decompressed_size_limit(path):,} bytes, which is over "
        f"{MAX_COMPRESSION_RATIO} times its size. If that is correct, decompress it or save it "
        "without compression."
    )


class _SizeLimitedStream(io.RawIOBase):
    """A decompressing stream that validates the total size once the ratio becomes suspicious.

    The validation is a separate pass over the file, because decompression is far faster than
    parsing.
    """

    def __init__(self, path: Path, file_stream: IO[bytes], content_stream: Any) -> None:
        self._path, self._file_stream, self._content_stream = path, file_stream, content_stream
        self._byte_count, self._is_size_validated = 0, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._is_size_validated and self._byte_count > max(
            _READ_SIZE_BYTES, _SUSPICIOUS_RATIO * self._file_stream.tell()
        ):
            _validate_decompressed_size(self._path)
            self._is_size_validated = True
        byte_count = int(self._content_stream.readinto1(buffer))
        self._byte_count += byte_count
        return byte_count


def _validate_decompressed_size(path: Path) -> None:
    open_content = _DECOMPRESSOR_BY_SUFFIX[path.suffix.lower()]
    with path.open("rb") as file_stream, open_content(file_stream) as content_stream:
        while content_stream.read(_READ_SIZE_BYTES):
            if content_stream.tell() > get_decompressed_size_limit(path):
                raise create_size_error(path)


def _resolve_member(path: Path, archive: zipfile.ZipFile, member: str | None) -> str:
    names = list(filter(_VISIBLE_FILE_PATTERN.search, archive.namelist()))
    matches = [name for name in names if member in (None, name, PurePath(name).name)]
    if len(matches) != 1:
        raise InputError(
            f"{path} contains {format_truncated_list(names) or 'no file'}. Specify the member to "
            f"read as {path}/NAME."
        )
    return matches[0]
