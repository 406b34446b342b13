"""Read word2vec, GloVe and fastText vectors, as text or in the binary word2vec format."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.damaged_words import DamagedWordFilter
from wordstrata.ingest.formats.text_layout import (
    HEADER_PATTERN,
    QUOTED_WORD_PATTERN,
    NumberedLine,
    VectorSample,
    iter_data_lines,
    split_fields,
)
from wordstrata.ingest.io.chunk_parser import ScannedCells, iter_chunks
from wordstrata.ingest.io.input_file import DecodingError, InputFile, LineReader
from wordstrata.ingest.io.number_parser import NumberParser, is_numeral
from wordstrata.ingest.io.single_quotes import strip_single_quotes
from wordstrata.ingest.matrix_buffer import BATCH_VALUE_COUNT
from wordstrata.ingest.modality_builder import MAX_MAGNITUDE, ModalityBuilder
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter, RowSelector, take_rows, to_row_numbers

type _TextRecord = tuple[int, str, str]
"""A line's number, its word, and its space-separated values."""

_TEXT_VECTOR_PATTERN = re.compile(rb"[-+0-9.e ]{8,}(\r?\n.*)?", re.DOTALL)
_LAST_UNDECODED_BYTE_PATTERN = re.compile(".*[\udc80-\udcff]")
_ESCAPED_QUOTE_PATTERN = re.compile(r'\\"|""')


class _TextVectorReader:
    """A single pass over lines of a word and its values, after an optional header."""

    def __init__(self, file: InputFile, row_filter: RowFilter) -> None:
        self._file, self._selector = file, RowSelector(row_filter)
        self._line_reader = LineReader(replace(file, allows_undecodable_bytes=True))
        self._sample = VectorSample.from_reader(self._line_reader)
        self._sample.validate_layout()
        self._dimensions = self._sample.dimensions
        self._builder = ModalityBuilder(str(file), "line", self._dimensions, self._selector)
        self._word_filter = DamagedWordFilter(file, "line", self._selector)
        self._number_parser = NumberParser.from_sample(
            chain.from_iterable(fields[-self._dimensions :] for fields in self._sample.fields), "."
        )
        self._row_count, self._last_line_number = 0, 0

    def read_vectors(self) -> ReadResult:
        """Read the lines up to the filter's limit."""
        self._reserve_rows()
        self._add_lines(iter(self._sample.lines))
        column_count, decimal_mark = 1 + self._dimensions, self._number_parser.decimal_mark
        chunks = iter_chunks(
            self._line_reader, " ", decimal_mark, column_count, range(1, column_count)
        )
        while self._selector.get_remaining_row_count() and (chunk := next(chunks, None)):
            if chunk.cells is None:
                self._add_lines(iter_data_lines(chunk.iter_lines()))
            else:
                self._add_scanned_cells(chunk.line_numbers, chunk.cells)
        self._validate_row_count()
        feature_location = f"fields 2 to {column_count:,}"
        return _build_result(self._builder, self._word_filter, "field 1", feature_location)

    def _reserve_rows(self) -> None:
        file, header, lines = self._file, self._sample.header, self._sample.lines
        if header and file.path.stat().st_size > header[0]:  # Otherwise the file is truncated.
            self._builder.reserve_rows(header[0], file)
        elif lines:
            line_count = file.estimate_line_count(sum(len(line) for _, line in lines) // len(lines))
            self._builder.reserve_rows(line_count, file, is_estimate=True)

    def _add_lines(self, lines: Iterator[NumberedLine]) -> None:
        while records := list(
            map(self._split_record, islice(lines, self._selector.get_remaining_row_count()))
        ):
            line_numbers = [line_number for line_number, _, _ in records]
            indices, words = self._select_rows(line_numbers, [word for _, word, _ in records])
            selected_records = [records[index] for index in indices]
            vectors = _parse_vectors(
                selected_records, self._dimensions, self._number_parser, self._builder.describe_row
            )
            self._builder.add_rows([record[0] for record in selected_records], words, vectors)

    def _add_scanned_cells(self, line_numbers: range, cells: ScannedCells) -> None:
        start, spellings = 0, cells.text_by_column[0]
        while start < len(spellings) and (max_count := self._selector.get_remaining_row_count()):
            rows = slice(start, min(start + max_count, len(spellings)))
            indices, words = self._select_rows(line_numbers[rows], spellings[rows])
            row_numbers = to_row_numbers(indices, line_numbers[start])
            self._builder.add_rows(row_numbers, words, take_rows(cells.numbers[rows], indices))
            start = rows.stop

    def _select_rows(
        self, line_numbers: Sequence[int], words: list[str]
    ) -> tuple[Sequence[int], list[str]]:
        self._row_count, self._last_line_number = self._row_count + len(words), line_numbers[-1]
        if self._sample.has_quoted_words:
            words = list(map(_unquote_word, words))
        elif self._sample.has_single_quoted_words:
            words = list(map(strip_single_quotes, words))
        return self._word_filter.select_rows(line_numbers, words)

    def _split_record(self, numbered_line: NumberedLine) -> _TextRecord:
        """Split a line into its word, which may contain spaces or be blank, and its values."""
        (line_number, line), dimensions = numbered_line, self._dimensions
        if not line.isascii() and (match := _LAST_UNDECODED_BYTE_PATTERN.match(line)):
            values = line[match.end() - 1 :]
            if len(split_fields(values)) <= dimensions:  # The byte is not within the word.
                raise self._file.create_decoding_error(f"line {line_number:,}", line)
        if line.count(" ") == dimensions and "\t" not in line and line[0] != " ":
            word, _, values = line.partition(" ")
            return line_number, word, values
        fields = split_fields(line)
        word_fields, value_fields = fields[:-dimensions], fields[-dimensions:]
        if line[0] in " \t" and len(fields) == dimensions and is_numeral(fields[0]):
            return line_number, "", " ".join(value_fields)
        # "route 66" is a word only if 66 cannot be an extra value, as none of the others is an
        # integer.
        has_extra_value = (
            len(word_fields) > 1
            and is_numeral(word_fields[-1])
            and (
                not word_fields[-1].isdigit()
                or any(field.lstrip("-").isdigit() for field in value_fields)
            )
        )
        if not word_fields or has_extra_value:
            location = self._builder.describe_row(line_number)
            raise _create_value_count_error(location, fields[0], len(fields) - 1, dimensions)
        word = " ".join(word_fields)
        if len(word_fields) > 1 and not self._sample.has_quoted_words:
            word = _unquote_word(word)  # pandas quotes only the words that contain a space.
        return line_number, word, " ".join(value_fields)

    def _validate_row_count(self) -> None:
        header, row_count = self._sample.header, self._row_count
        if not header or row_count == header[0] or _is_within_limit(self._selector, row_count):
            return
        advice = (
            f" If the file was truncated deliberately, set `limit` (--limit) to {row_count}."
            if 0 < row_count < header[0]
            else ""
        )
        raise InputError(
            f"{self._file}: line 1 declares {header[0]:,} words, but there are {row_count:,}, up "
            f"to line {self._last_line_number:,}.{advice}"
        )


def _read_text_vectors(file: InputFile, row_filter: RowFilter, _options: ReadOptions) -> ReadResult:
    try:
        return _TextVectorReader(file, row_filter).read_vectors()
    except DecodingError as error:
        with file.open() as stream:
            if not _match_binary_header(stream.readline(40)):
                raise
        raise DecodingError(f"{error} A binary word2vec file must have the suffix .bin.") from None


def _read_binary_vectors(
    file: InputFile, row_filter: RowFilter, _options: ReadOptions
) -> ReadResult:
    """Read a header line, and then records of a word, a space and little-endian float32 values."""
    selector = RowSelector(row_filter)
    word_filter = DamagedWordFilter(file, "record", selector)
    with file.open() as stream:
        first_line = stream.readline(40)
        if not (header := _match_binary_header(first_line)):
            raise InputError(
                f"{file} is not binary word2vec: it starts with {first_line[:20]!r}, not with the "
                "word count and the dimensions. For a fastText or gensim model, save its vectors "
                "as .vec."
            )
        declared_count, dimensions = int(header[1]), int(header[2])
        builder = ModalityBuilder(str(file), "record", dimensions, selector)
        builder.reserve_rows(declared_count, file)
        vector_size = 4 * dimensions
        buffer, buffered_size, row_count = bytearray(4 * BATCH_VALUE_COUNT), 0, 0
        vector_windows = sliding_window_view(np.frombuffer(buffer, np.uint8), vector_size)
        while max_count := selector.get_remaining_row_count():
            read_size = stream.readinto(memoryview(buffer)[buffered_size:])
            buffered_size += read_size
            data = memoryview(buffer)[:buffered_size]
            encoded_words, spellings = _split_binary_records(file, data, vector_size, max_count)
            if not encoded_words:
                if read_size:
                    continue
                break
            record_ends = np.cumsum(np.fromiter(map(len, encoded_words), np.int64) + vector_size)
            if not row_count and _TEXT_VECTOR_PATTERN.fullmatch(
                buffer, record_ends[0] - vector_size, record_ends[0]
            ):
                raise InputError(f"{file} contains text, not binary vectors. Rename it to .vec.")
            record_numbers = range(row_count + 1, row_count + 1 + len(encoded_words))
            for index in () if all(spellings) else np.flatnonzero(np.array(spellings) == ""):
                vector = vector_windows[record_ends[index] - vector_size].view("<f4")
                _validate_alignment(builder.describe_row(record_numbers[index]), vector)
            indices, words = word_filter.select_rows(record_numbers, spellings)
            vectors = vector_windows[take_rows(record_ends, indices) - vector_size].view("<f4")
            builder.add_rows(to_row_numbers(indices, record_numbers[0]), words, vectors)
            row_count += len(encoded_words)
            buffered_size -= record_ends[-1]
            buffer[:buffered_size] = buffer[record_ends[-1] : record_ends[-1] + buffered_size]
    if not _is_within_limit(selector, row_count) and (
        row_count != declared_count or buffer[:buffered_size].strip()
    ):
        raise InputError(
            f"{file} declares {declared_count:,} words, but contains {row_count:,} complete "
            f"records and {buffered_size:,} other bytes. It is corrupt or truncated."
        )
    feature_location = f"the {dimensions:,} values after it"
    return _build_result(builder, word_filter, "the text of each record", feature_location)


def _match_binary_header(line: bytes) -> re.Match[str] | None:
    return HEADER_PATTERN.fullmatch(line.decode("latin-1").strip())


def _split_binary_records(
    file: InputFile, data: memoryview, vector_size: int, max_count: int
) -> tuple[list[bytes], list[str]]:
    """Return the bytes before the vector of each complete record, and the decoded words.

    Those bytes end in a space, and may start with the previous record's newline.
    """

    def find_words(word_pattern: bytes) -> list[bytes]:
        # Captures a complete record's word, or else consumes the incomplete remainder.
        matches = re.findall(rb"(%b).{%d}|.+" % (word_pattern, vector_size), data, re.DOTALL)
        return list(filter(None, matches))[:max_count]

    encoded_words = find_words(rb"[^ ]*+ ")
    text = b" ".join([b"", b"".join(encoded_words)]).replace(b" \n", b" ")
    words = text.decode(file.encoding, "surrogateescape").split(" ")[1:-1]
    if len(words) != len(encoded_words):
        raise file.create_decoding_error("first records")
    if not all(words):  # A blank word may itself be a space, which shifts the later records.
        encoded_words = find_words(rb"(?>\n? +|[^ ]*+ )")
        words = [
            word.removeprefix(b"\n").rstrip(b" ").decode(file.encoding, "surrogateescape")
            for word in encoded_words
        ]
    return encoded_words, words


def _validate_alignment(location: str, vector: NDArray[np.float32]) -> None:
    """Check the vector of a blank word, whose first byte could have been taken for a space."""
    if not (np.abs(vector) <= MAX_MAGNITUDE).all():
        raise InputError(f"{location}: the word is blank, and the bytes after it are not a vector.")


def _is_within_limit(selector: RowSelector, row_count: int) -> bool:
    """Return whether `limit` selects only from `row_count` rows, so that later ones are unused."""
    limit = selector.row_filter.limit
    return limit is not None and limit <= row_count


def _build_result(
    builder: ModalityBuilder,
    word_filter: DamagedWordFilter,
    word_location: str,
    feature_location: str,
) -> ReadResult:
    word_filter.validate_words()
    role_report = builder.build_role_report(word_location, feature_location)
    result = builder.build_result()
    report = replace(result.report, skipped=word_filter.skipped, **role_report.get_role_fields())
    return replace(result, report=report)


def _unquote_word(word: str) -> str:
    match = QUOTED_WORD_PATTERN.fullmatch(word)
    return _ESCAPED_QUOTE_PATTERN.sub('"', match[1]) if match else word


def _parse_vectors(
    records: list[_TextRecord],
    dimensions: int,
    number_parser: NumberParser,
    describe_line: Callable[[int], str],
) -> Float64Array:
    """Parse the records' values with NumPy, or else line by line, which locates any error."""
    if records:
        with suppress(ValueError):
            value_lines = [values for _, _, values in records]
            return np.loadtxt(value_lines, comments=None, delimiter=" ", ndmin=2)
    vectors = np.empty((len(records), dimensions))
    for vector, (line_number, word, values) in zip(vectors, records, strict=True):
        location, cells = describe_line(line_number), list(filter(None, values.split(" ")))
        if len(cells) != dimensions:
            raise _create_value_count_error(location, word, len(cells), dimensions)
        vector[:] = number_parser.parse_cells(cells, partial(_describe_value, location))
    return vectors


def _describe_value(line_location: str, index: int) -> str:
    return f"{line_location}, column {index + 1} of the vector"


def _create_value_count_error(
    location: str, word: str, value_count: int, dimensions: int
) -> InputError:
    return InputError(
        f"{location}: {word[:40]!r} has {value_count:,} values, but the file's vectors have "
        f"{dimensions:,}."
    )


TEXT_FORMAT = SourceFormat(
    description="a word2vec or GloVe text file", read_source=_read_text_vectors
)
BINARY_FORMAT = SourceFormat(
    description="a binary word2vec file", read_source=_read_binary_vectors, suffixes=(".bin",)
)
