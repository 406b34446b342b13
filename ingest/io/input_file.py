"""Open an input file, which may be compressed, as bytes, lines or blocks of text."""

import csv
import io
import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, Self

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.compression import is_compressed, open_decompressed, resolve_content_path

type FilePath = str | os.PathLike[str]
type FilePaths = FilePath | Iterable[FilePath]

MAX_LINE_LENGTH = 2_000_000
SEPARATOR_WHITESPACE = " \t\r\n"
"""The only whitespace that separates fields. A no-break space can be a word, or part of one."""
CHUNK_SIZE = 1 << 20
"""The most characters that `LineReader.read_remainder` reads before it completes a line."""
TEXT_BLOCK_SIZE = 1 << 21
"""The number of characters that `InputFile.iter_text_blocks` reads at once."""

_READ_ERRORS = (
    OSError,
    EOFError,
    NotImplementedError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    csv.Error,
)
_UNDECODED_BYTE_PATTERN = re.compile("[\0\udc80-\udcff]")  # NUL, or a `surrogateescape` byte.
_EXCERPT_LENGTH = 40


class DecodingError(InputError):
    """A file's bytes are not text in its declared encoding."""


@dataclass(frozen=True)
class InputFile:
    """A file to read. Its methods decompress it, and raise `InputError` for any read error.

    Attributes
    ----------
    path
        The file on disk.
    encoding
        The encoding of its text.
    member
        The member of a .zip archive, or None for its only file.
    allows_undecodable_bytes
        Whether lines may contain invalid bytes, as `surrogateescape` decodes them, for a reader
        that handles those itself.
    """

    path: Path
    encoding: str = "utf-8"
    member: str | None = None
    allows_undecodable_bytes: bool = False

    @classmethod
    def from_path(cls, path: FilePath, encoding: str = "utf-8") -> Self:
        """Resolve and validate a user's path.

        Parameters
        ----------
        path
            A file, or a member of an archive, as in `glove.zip/300d.txt`. `~` is expanded.
        encoding
            The encoding of its text.

        Returns
        -------
        InputFile
            The file, which has not been opened and may not exist.

        Raises
        ------
        InputError
            If `encoding` is unknown, or `path` is not a regular file.
        """
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(
                f"`encoding` (--encoding) must name a Python text codec, not {encoding!r}."
            ) from None
        full_path = Path(path).expanduser()
        for parent in full_path.parents:
            if parent.suffix.lower() == ".zip" and parent.is_file():
                return cls(parent, encoding, full_path.relative_to(parent).as_posix())
        if full_path.exists() and not full_path.is_file():
            raise InputError(f"{full_path} is a directory or a pipe. Specify a regular file.")
        return cls(full_path, encoding)

    def __str__(self) -> str:
        return str(self.path / (self.member or ""))

    @cached_property
    def content_path(self) -> PurePath:
        """The name of the decompressed content, such as `a.vec` for `a.vec.gz`."""
        with self._convert_read_errors():
            return resolve_content_path(self.path, self.member)

    @property
    def suffix(self) -> str:
        """The lower-case suffix of `content_path`."""
        return self.content_path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Open the decompressed content as a binary stream."""
        with self._convert_read_errors(), open_decompressed(self.path, self.member) as stream:
            yield stream

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Open the content for random access, through a temporary file if it is compressed."""
        with self.open() as stream, ExitStack() as stack:
            if is_compressed(self.path):
                temporary_file = stack.enter_context(TemporaryFile())
                shutil.copyfileobj(stream, temporary_file)
                yield temporary_file
            else:
                yield stream

    def iter_text_blocks(self) -> Iterator[str]:
        """Read the text in blocks that end between words, however long its lines are.

        Yields
        ------
        str
            About `TEXT_BLOCK_SIZE` characters, without the byte-order mark.

        Raises
        ------
        InputError
            If the text cannot be decoded, or a token is longer than `MAX_LINE_LENGTH`.
        """
        with self.open() as stream:
            text_stream = io.TextIOWrapper(stream, self.encoding, "surrogateescape")
            line_number, remainder = 1, text_stream.read(1).removeprefix("\ufeff")
            while block := remainder + (new_text := text_stream.read(TEXT_BLOCK_SIZE)):
                if ("\0" in block or not block.isascii()) and (
                    match := _UNDECODED_BYTE_PATTERN.search(block)
                ):
                    line_number += block.count("\n", 0, match.start())
                    line = block[block.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
                    raise self.create_decoding_error(f"line {line_number:,}", line)
                line_number += block.count("\n")
                stop = 1 + max(map(block.rfind, SEPARATOR_WHITESPACE)) if new_text else len(block)
                block, remainder = block[:stop], block[stop:]
                if len(remainder) > MAX_LINE_LENGTH:
                    raise InputError(
                        f"{self}, line {line_number:,}: over {MAX_LINE_LENGTH:,} characters "
                        "without a space."
                    )
                yield block

    def iter_nonblank_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the one-based number and the stripped text of each line that is not blank."""
        return LineReader(self).iter_nonblank_lines()

    def validate_line(self, line_number: int, line: str) -> str:
        """Validate a line that was decoded with `surrogateescape`.

        Parameters
        ----------
        line_number
            The line's one-based position in this file.
        line
            Its text.

        Returns
        -------
        str
            `line`, without the file's byte-order mark.

        Raises
        ------
        InputError
            If `line` contains NUL or an undecodable byte, or reaches `MAX_LINE_LENGTH`.
        """
        if "\0" in line or (
            not (line.isascii() or self.allows_undecodable_bytes)
            and _UNDECODED_BYTE_PATTERN.search(line)
        ):
            raise self.create_decoding_error(f"line {line_number:,}", line)
        if len(line) >= MAX_LINE_LENGTH:
            raise InputError(f"{self}, line {line_number:,}: over {MAX_LINE_LENGTH:,} characters.")
        return line.removeprefix("\ufeff") if line_number == 1 else line

    def estimate_line_count(self, mean_line_length: int) -> int:
        """Estimate the number of lines from a sample's `mean_line_length`, with a 12.5% margin."""
        return self.path.stat().st_size * 9 // (8 * mean_line_length)

    def create_decoding_error(self, location: str, text: str = "") -> DecodingError:
        """Create the error for bytes that are not text.

        It suggests no single-byte encoding: those decode any bytes, so a wrong one changes words
        without an error.

        Parameters
        ----------
        location
            The position of the bytes, such as "line 3".
        text
            The line or word that contains them, decoded with `surrogateescape`.

        Returns
        -------
        DecodingError
            An error that shows the bytes.
        """
        if "\0" in text:
            return DecodingError(
                f"{self}, {location}: found a NUL byte, so the file is not {self.encoding} text. "
                "If it is a binary or compressed file, give it the suffix of its format. If it was "
                'saved as UTF-16 ("Unicode Text" in Excel), set `encoding` (--encoding) to utf-16.'
            )
        excerpt = f" in '{format_undecoded_text(text)}'" if text else ""
        return DecodingError(
            f"{self}, {location}: the bytes{excerpt} are not valid {self.encoding} text. If they "
            'are corrupt, correct them. Otherwise save the file as UTF-8 ("CSV UTF-8" in Excel), '
            "or set `encoding` (--encoding) to the encoding in which the whole file was saved. Do "
            "not guess it: a wrong encoding changes words without an error."
        )

    @contextmanager
    def _convert_read_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise self.create_decoding_error(str(error)) from None
        except _READ_ERRORS as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self}: {reason}.") from None


class LineReader:
    """A single pass over a file's validated lines, which can switch to chunks at any line.

    Every iterator continues from the last line that any of them returned. The file is opened at
    the first read.

    Parameters
    ----------
    file
        The file to read.
    """

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self._line_count = 0
        self._chunk_size = 0
        self._segments = self._read_segments()

    def __iter__(self) -> Iterator[str]:
        return map(self._validate_next_line, self._segments)

    def iter_nonblank_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the one-based number and the stripped text of each line that is not blank."""
        for line in self:
            if stripped_line := line.strip(SEPARATOR_WHITESPACE):
                yield self._line_count, stripped_line

    def read_remainder(self, max_chunk_size: int) -> tuple[int, Iterator[str]]:
        """Switch to reading chunks. No line may be read afterwards.

        Parameters
        ----------
        max_chunk_size
            The number of characters after which a chunk's last line is completed. It is capped
            at `CHUNK_SIZE`.

        Returns
        -------
        first_line_number : int
            The one-based number of the first unread line.
        chunks : iterator of str
            The unread text, in unvalidated chunks of whole lines.
        """
        self._chunk_size = min(max_chunk_size, CHUNK_SIZE)
        return self._line_count + 1, self._segments

    def _read_segments(self) -> Iterator[str]:
        """Yield `_chunk_size` characters and the rest of their last line: at first, one line."""
        with self.file.open() as stream:
            text_stream = io.TextIOWrapper(stream, self.file.encoding, "surrogateescape")
            while text := text_stream.read(self._chunk_size) + text_stream.readline(
                MAX_LINE_LENGTH
            ):
                yield text

    def _validate_next_line(self, line: str) -> str:
        self._line_count += 1
        return self.file.validate_line(self._line_count, line)


def format_undecoded_text(text: str) -> str:
    """Return the part of `text` around its first invalid byte, with such bytes as hex escapes."""
    match = _UNDECODED_BYTE_PATTERN.search(text)
    start = max(0, match.start() - _EXCERPT_LENGTH // 2) if match else 0
    return _UNDECODED_BYTE_PATTERN.sub(
        lambda byte_match: f"\\x{ord(byte_match[0]) & 0xFF:02x}",
        text[start : start + _EXCERPT_LENGTH].strip(SEPARATOR_WHITESPACE),
    )


def resolve_input_files(paths: FilePaths, encoding: str) -> list[InputFile]:
    """Resolve paths and test that each file is readable, before any is read in full.

    Parameters
    ----------
    paths
        One path, or several.
    encoding
        The encoding of the files' text.

    Returns
    -------
    list of InputFile
        The files, in the order of `paths`.

    Raises
    ------
    InputError
        If an element of `paths` is not a path, or its file cannot be read.
    """
    path_list = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if invalid_paths := [path for path in path_list if not isinstance(path, str | os.PathLike)]:
        raise InputError(
            f"Specify files by their paths, not with a {type(invalid_paths[0]).__name__}."
        )
    files = [InputFile.from_path(path, encoding) for path in path_list]
    for file in files:
        with file.open() as stream:
            stream.read(1)
    return files
