"""Read a large text file in chunks, which worker threads scan while the next one is read.

The scanner accepts only plain cells. The caller parses any other chunk cell by cell, which either
succeeds or locates the error.
"""

import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from wordstrata.core.arrays import Float64Array, Int64Array
from wordstrata.ingest.io.input_file import SEPARATOR_WHITESPACE, InputFile, LineReader
lazy from wordstrata.ingest.io.numeric_scanner import deduplicate_cells, scan_lines

MAX_UNSCANNED_CHUNK_COUNT = 6
"""A file of up to this many chunks bypasses the scanner: it is parsed before Numba could load."""

_CHUNK_SIZE_PER_COLUMN = 1 << 15  # The strings of a narrow table's chunk then fit in the CPU cache.
_THREAD_COUNT = min(4, os.process_cpu_count() or 1)  # Beyond four, the reading thread is the limit.


@dataclass(frozen=True)
class ScannedCells:
    """The cells of a chunk that the scanner accepted.

    Attributes
    ----------
    numbers
        The numeric columns, of shape (line_count, numeric_column_count).
    text_by_column
        The cells of each other column, by column index.
    """

    numbers: Float64Array
    text_by_column: dict[int, list[str]]


@dataclass(frozen=True)
class TextChunk:
    """Consecutive whole lines of a file.

    Attributes
    ----------
    file
        The file that contains the lines.
    text
        The unvalidated lines, with their terminators.
    line_numbers
        The one-based number of each line.
    cells
        The scanner's result, or None if the caller must parse the lines.
    """

    file: InputFile
    text: str
    line_numbers: range
    cells: ScannedCells | None

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the validated text of each line."""
        for line_number, line in enumerate(io.StringIO(self.text, "\n"), self.line_numbers.start):
            yield line_number, self.file.validate_line(line_number, line)

    def iter_nonblank_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the stripped text of each line that is not blank."""
        for line_number, line in self.iter_lines():
            if stripped_line := line.strip(SEPARATOR_WHITESPACE):
                yield line_number, stripped_line


def iter_chunks(
    line_reader: LineReader,
    delimiter: str,
    decimal_mark: str | None,
    column_count: int,
    numeric_columns: Sequence[int],
) -> Iterator[TextChunk]:
    """Read and scan the rest of a file.

    Parameters
    ----------
    line_reader
        The reader whose unread lines to consume.
    delimiter
        The character between cells.
    decimal_mark
        "." or ",", or None if the file has not determined it yet.
    column_count
        The number of cells in each line.
    numeric_columns
        The indices of the columns to parse as numbers, in their output order.

    Yields
    ------
    TextChunk
        The chunks, in file order.
    """
    output_columns = np.full(column_count, -1)
    output_columns[list(numeric_columns)] = np.arange(len(numeric_columns))
    line_number, texts = line_reader.read_remainder(_CHUNK_SIZE_PER_COLUMN * column_count)
    for text, cells in _scan_chunks(texts, delimiter, decimal_mark or ".", output_columns):
        line_count = len(cells.numbers) if cells else text.count("\n", 0, -1) + 1
        yield TextChunk(line_reader.file, text, range(line_number, line_number + line_count), cells)
        line_number += line_count


def scan_chunk(
    text: str, delimiter: str, decimal_mark: str, output_columns: Int64Array
) -> ScannedCells | None:
    """Parse whole lines with the compiled scanner.

    Parameters
    ----------
    text
        The lines.
    delimiter, decimal_mark
        ASCII characters.
    output_columns
        For each column, its index among the numeric columns, or -1 for a text column.

    Returns
    -------
    ScannedCells or None
        None if any line is not plain, or `text` does not end in a newline.
    """
    try:
        data = np.frombuffer(text.encode(), np.uint8)
    except UnicodeError:
        return None
    if not text.endswith("\n") or delimiter == decimal_mark:
        return None
    text_columns = np.flatnonzero(output_columns < 0).tolist()
    numbers = np.empty(
        (np.count_nonzero(data == ord("\n")), len(output_columns) - len(text_columns))
    )
    text_buffer = np.empty(len(data) + 1, np.uint8)
    line_count, text_size = scan_lines(
        data, ord(delimiter), ord(decimal_mark), output_columns, numbers, text_buffer
    )
    if not line_count:
        return None
    cell_indices = np.empty(line_count * len(text_columns), np.int64)
    hash_table = np.full((1 << len(cell_indices).bit_length(), 2), -1, np.int32)
    text_size = deduplicate_cells(text_buffer[:text_size], cell_indices, hash_table)
    strings = np.array(text_buffer[:text_size].tobytes().decode().split("\n"), object)
    text_by_column = {
        column: strings[cell_indices[offset :: len(text_columns)]].tolist()
        for offset, column in enumerate(text_columns)
    }
    return ScannedCells(numbers[:line_count], text_by_column)


def _scan_chunks(
    texts: Iterator[str], delimiter: str, decimal_mark: str, output_columns: Int64Array
) -> Iterator[tuple[str, ScannedCells | None]]:
    first_texts = list(islice(texts, MAX_UNSCANNED_CHUNK_COUNT + 1))
    texts = chain(first_texts, texts)
    if len(first_texts) <= MAX_UNSCANNED_CHUNK_COUNT or not delimiter.isascii():
        yield from ((text, None) for text in texts)
        return
    with ThreadPoolExecutor(_THREAD_COUNT) as executor:
        yield from executor.map(
            lambda text: (text, scan_chunk(text, delimiter, decimal_mark, output_columns)),
            texts,
            buffersize=_THREAD_COUNT,
        )
