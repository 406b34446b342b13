"""Accumulate a reader's rows, validate them, and build a sorted modality."""

import operator
from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array, find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport, RoleReport
from wordstrata.core.records import Modality
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.limits import (
    MAX_WORDS,
    validate_dimensions,
    validate_word_count,
    validate_words,
)
from wordstrata.ingest.matrix_buffer import MatrixBuffer
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter, RowSelector

# Bounds on a vector's largest absolute value. Beyond them, float32 squares underflow or overflow.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-10, 1e15


class DuplicateWordError(InputError):
    """A source has different vectors for one word."""


class ModalityBuilder:
    """An accumulator of the rows that a `RowSelector` selected.

    Parameters
    ----------
    source_name
        The source, as error messages show it.
    row_unit
        What the source's row numbers count, such as "line" or "row".
    dimensions
        The number of values per row.
    selector
        The selector through which the reader passes its rows.
    min_dimensions
        The lower bound on `dimensions`. A long table that is added to a stored modality may have
        fewer than two features.

    Raises
    ------
    InputError
        If `dimensions` is out of range.
    """

    def __init__(
        self,
        source_name: str,
        row_unit: str,
        dimensions: int,
        selector: RowSelector,
        min_dimensions: int = 2,
    ) -> None:
        validate_dimensions(source_name, dimensions, min_dimensions)
        self._source_name, self._row_unit = source_name, row_unit
        self._selector, self._row_filter = selector, selector.row_filter
        self._words: list[str] = []
        self._row_numbers = array("q")
        self._vector_counts = array("q")
        """The number of non-zero vectors that are summed in each row."""
        self._sum_index_by_word: dict[str, int] = {}
        self._first_vector: list[float] = []
        self._buffer = MatrixBuffer(dimensions, "f8" if self._row_filter.combines_rows else "f4")

    def describe_row(self, row_number: int) -> str:
        """Return the location of row `row_number` for a message, such as `a.vec, line 3`."""
        return f"{self._source_name}, {self._row_unit} {row_number:,}"

    def reserve_rows(
        self, row_count: int, file: InputFile | None, *, is_estimate: bool = False
    ) -> None:
        """Preallocate the matrix, unless the filter drops or merges rows.

        Parameters
        ----------
        row_count
            The number of rows that the source declares or is estimated to have.
        file
            The source's file, if any. A header can be false, so the allocation is limited to twice
            the file's size.
        is_estimate
            Whether `row_count` may be too high.

        Raises
        ------
        InputError
            If an exact `row_count` exceeds `MAX_WORDS`.
        """
        if not self._row_filter.retains_all_rows:
            return
        if not is_estimate:
            validate_word_count(self._source_name, row_count)
        if file:  # In text, a value takes at least two bytes.
            min_row_bytes = 2 * self._buffer.rows.shape[1]
            row_count = min(row_count, file.path.stat().st_size // min_row_bytes)
        self._buffer.reserve_rows(min(row_count, MAX_WORDS))

    def add_rows(
        self, row_numbers: Sequence[int], words: Sequence[str], vectors: NDArray[Any]
    ) -> None:
        """Validate and add a batch of selected rows.

        Parameters
        ----------
        row_numbers
            Each row's one-based position in the source, for error messages.
        words
            Each row's word.
        vectors
            An array of shape (len(words), dimensions), which must not be modified afterwards.

        Raises
        ------
        InputError
            If a word or a value is invalid, or the total exceeds `MAX_WORDS`.
        """
        validate_words(self._source_name, self._row_unit, row_numbers, words)
        if vectors.dtype == np.float16:  # NumPy's reductions of this type are not vectorised.
            vectors = vectors.astype(np.float32)
        is_nonzero = self._validate_magnitudes(row_numbers, words, vectors)
        if words and not self._words:
            self._first_vector = vectors[0].tolist()
        if not self._row_filter.combines_rows:
            self._append_rows(row_numbers, words, vectors, is_nonzero)
            return
        for index, word in enumerate(words):
            sum_index = self._sum_index_by_word.setdefault(word, len(self._words))
            if sum_index == len(self._words):
                self._append_rows(
                    [row_numbers[index]], [word], vectors[index : index + 1], [is_nonzero[index]]
                )
            else:
                self._buffer.rows[sum_index] += vectors[index]
                self._vector_counts[sum_index] += is_nonzero[index]

    def build_role_report(self, word_location: str, feature_location: str) -> RoleReport:
        """Describe where the words and the vectors were read, with the first row that was added.

        Parameters
        ----------
        word_location, feature_location
            Their positions in the source, such as "field 1" and "fields 2 to 301".

        Returns
        -------
        RoleReport
            The roles `word` and `features`.
        """
        return RoleReport.from_roles(
            {
                "word": (word_location, self._words[0] if self._words else None),
                "features": (feature_location, self._first_vector),
            }
        )

    def build_result(self) -> ReadResult:
        """Deduplicate and sort the rows in place. The builder must not be used afterwards.

        Returns
        -------
        ReadResult
            The modality, without the words whose vector is zero, and its report.

        Raises
        ------
        InputError
            If a selected word has conflicting vectors, or none has a non-zero vector.
        """
        vector_counts = np.array(self._vector_counts)
        row_indices, candidates, conflicts = self._deduplicate_rows()
        repeat_count = len(self._words) - len(candidates)
        filter_result = self._selector.resolve_words(candidates)
        words = filter_result.words
        if not words:
            quantity = "no" if self._row_filter.selected_words is None else "none of the listed"
            raise EmptySourceError(f"{self._source_name} has {quantity} words.")
        if conflicts and (word := next(filter(conflicts.__contains__, words), "")):
            raise self._create_conflict_error(word, conflicts[word])
        row_indices = row_indices[find_row_indices(candidates, words)]
        is_nonzero = vector_counts > 0
        if self._row_filter.average:
            self._buffer.rows[:] /= np.maximum(vector_counts, 1)[:, None]
        if self._row_filter.combines_rows:
            is_nonzero = np.abs(self._buffer.rows).max(1) >= MIN_MAGNITUDE  # Vectors can cancel.
        is_retained = is_nonzero[row_indices]
        if not is_retained.any():
            raise InputError(
                f"{self._source_name}: the vector of every selected word is all zeros."
            )
        vectors = self._buffer.reorder_rows(row_indices[is_retained]).astype(np.float32, copy=False)
        combined_count = int((vector_counts[row_indices] > 1).sum())
        report = replace(
            filter_result.report,
            repeats=repeat_count,
            averaged=combined_count if self._row_filter.average else 0,
            summed=combined_count if self._row_filter.sum else 0,
            zero_vectors=[words[index] for index in np.flatnonzero(~is_retained)],
        )
        retained_words = words if is_retained.all() else list(compress(words, is_retained))
        return ReadResult(Modality(retained_words, vectors), report)

    def _deduplicate_rows(self) -> tuple[Int64Array, list[str], dict[str, tuple[int, int]]]:
        """Return each word's first row, the sorted words, and two rows per conflicting word."""
        row_order = sorted(range(len(self._words)), key=self._words.__getitem__)
        spellings = list(map(self._words.__getitem__, row_order))
        sorted_rows, is_first = np.array(row_order, np.int64), np.ones(len(row_order), bool)
        is_first[1:] = np.fromiter(starmap(operator.ne, pairwise(spellings)), bool)
        first_rows, vectors = sorted_rows[is_first][is_first.cumsum() - 1], self._buffer.rows
        conflicts: dict[str, tuple[int, int]] = {}
        for index in () if self._row_filter.keep_first else np.flatnonzero(~is_first):
            first_row, duplicate_row = first_rows[index], sorted_rows[index]
            if (vectors[first_row] != vectors[duplicate_row]).any():
                conflicts.setdefault(self._words[duplicate_row], (first_row, duplicate_row))
        words = spellings if is_first.all() else list(compress(spellings, is_first))
        return sorted_rows[is_first], words, conflicts

    def _create_conflict_error(self, word: str, row_indices: tuple[int, int]) -> InputError:
        locations = (f"{self._row_unit} {self._row_numbers[index]:,}" for index in row_indices)
        return DuplicateWordError(
            f"{self._source_name}: {word!r} has different vectors in {' and '.join(locations)}. "
            "If they are different senses, tag them, as in bat_(animal). If they are repeated "
            "measurements of the same features, pass `average` (--average), `sum` (--sum) or "
            "`keep_first` (--keep-first)."
        )

    def _append_rows(
        self,
        row_numbers: Sequence[int],
        words: Sequence[str],
        vectors: NDArray[Any],
        is_nonzero: list[bool],
    ) -> None:
        validate_word_count(self._source_name, len(self._words) + len(words))
        self._words += words
        self._row_numbers.extend(row_numbers)
        self._vector_counts.extend(is_nonzero)
        self._buffer.append_rows(vectors)

    def _validate_magnitudes(
        self, row_numbers: Sequence[int], words: Sequence[str], vectors: NDArray[Any]
    ) -> list[bool]:
        """Reject non-finite and out-of-range vectors, and return whether each is non-zero."""
        with np.errstate(invalid="ignore"):
            magnitudes = np.maximum(vectors.max(1), -vectors.min(1).astype(np.float64))
        is_in_range = (magnitudes >= MIN_MAGNITUDE) & (magnitudes <= MAX_MAGNITUDE)
        is_valid = (magnitudes == 0) | is_in_range
        if not is_valid.all():
            index = int(is_valid.argmin())
            column = np.abs(vectors[index]).argmax()
            raise InputError(
                f"{self.describe_row(row_numbers[index])} ({words[index]!r}), column {column + 1} "
                f"of the vector: found {vectors[index, column]}. Values must be finite, and a "
                f"vector's largest absolute value must be from {MIN_MAGNITUDE:g} to "
                f"{MAX_MAGNITUDE:g}."
            )
        return list((magnitudes > 0).tolist())


def build_read_result(
    source_name: str, words: list[str], vectors: NDArray[Any], report: IngestReport
) -> ReadResult:
    """Validate and sort the vectors that a model computed for already filtered words.

    Parameters
    ----------
    source_name
        The source, as error messages show it.
    words
        Distinct words.
    vectors
        An array of shape (len(words), dimensions).
    report
        The report of the filter and the model.

    Returns
    -------
    ReadResult
        The modality, and `report` with `zero_vectors` set.

    Raises
    ------
    InputError
        If a word or a value is invalid, or every vector is zero.
    """
    builder = ModalityBuilder(source_name, "word", vectors.shape[1], RowSelector(RowFilter()))
    builder.add_rows(range(1, len(words) + 1), words, vectors)
    result = builder.build_result()
    return replace(result, report=replace(report, zero_vectors=result.report.zero_vectors))
