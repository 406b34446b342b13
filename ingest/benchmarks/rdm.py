"""Read a representational dissimilarity matrix (RDM), a stack of them, or an embedding."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array, find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import RoleReport
from wordstrata.core.sorting import compute_dense_ranks
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.benchmarks.labelled_array import (
    CellLimitError,
    LabelledArray,
    count_condensed_words,
)
from wordstrata.ingest.benchmarks.matrix_arrays import are_subject_labels
from wordstrata.ingest.benchmarks.matrix_reader import read_labelled_array
from wordstrata.ingest.benchmarks.matrix_shapes import (
    MIN_PAIR_COUNT,
    create_missing_words_error,
    expand_condensed,
    is_correlatable,
    is_embedding,
    iter_condensed_matrices,
)
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.records import Benchmark, BenchmarkReport
from wordstrata.ingest.benchmarks.rows import remove_invisible_characters
from wordstrata.ingest.benchmarks.sources import NamedSource, VersionReference
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
lazy from wordstrata.ingest.registry import read_modality

_VECTOR_FILE_SUFFIXES = (".vec", ".bin")


@dataclass(frozen=True, eq=False)
class DissimilarityMatrix:
    """The dissimilarities between distinct words.

    Attributes
    ----------
    words
        The word of each row and column.
    matrix
        Shape (len(words), len(words)). It is symmetric, with NaN on the diagonal and for each pair
        without a value. For a stack, it is each pair's mean over the subjects who have it.
    subject_orders
        For a stack, one row per subject, and one column per pair above the diagonal, row by row.
        An entry is the number of the subject's distinct values below the pair's, or -1 if the pair
        is missing.
    """

    words: list[str]
    matrix: Float64Array
    subject_orders: NDArray[np.int32] | None = None


@dataclass(frozen=True, eq=False)
class Embedding:
    """Vectors whose cosine distances are the dissimilarities.

    Attributes
    ----------
    words
        The word of each row.
    vectors
        Shape (len(words), dimensions).
    """

    words: list[str]
    vectors: NDArray[Any]


type RdmData = DissimilarityMatrix | Embedding | VersionReference


def read_rdm(
    source: NamedSource, matcher: OptionMatcher, rdm_words: list[str] | None
) -> Benchmark[RdmData]:
    """Read a source of dissimilarities.

    Parameters
    ----------
    source
        A square matrix, one of its triangles, or the n(n-1)/2 values above its diagonal in
        row-major order. Or a stack of these, an embedding, or the reference of a version.
    matcher
        The options, of which `matrix` and `sheet` apply.
    rdm_words
        The word of each row, or None to use the source's labels.

    Returns
    -------
    Benchmark
        The matrix, the embedding, or the unresolved reference.

    Raises
    ------
    InputError
        If the source does not contain exactly one of these, or the words are missing, repeated or
        inconsistent with it.
    """
    name, content = source.description, source.content
    if isinstance(content, VersionReference):
        return Benchmark(source.name, content, BenchmarkReport())
    is_vector_file = isinstance(content, InputFile) and content.suffix in _VECTOR_FILE_SUFFIXES
    if is_vector_file:
        array = _convert_to_array(_read_vectors(source))
    else:
        array = _read_array(source, len(rdm_words) if rdm_words else None, matcher)
    source_words = _clean_words(array.words)
    # A vector file is sorted while it is read, so `rdm_words` cannot name its rows.
    has_own_words = not rdm_words or is_vector_file
    words = source_words if has_own_words else _clean_words(rdm_words or [])
    words_location = array.words_location if has_own_words else "rdm_words"
    values = np.squeeze(array.layers[0])
    data: Embedding | DissimilarityMatrix
    if is_vector_file or (
        len(array.layers) == 1 and is_embedding(name, values, len(words) or None)
    ):
        data = Embedding(words, array.layers[0] if is_vector_file else values)
        _validate_words(name, words, source_words, len(data.vectors))
    else:
        matrices = _iter_matrices(name, array, words, source_words)
        data = _combine_matrices(name, words, matrices)
    return Benchmark(source.name, data, _create_report(data, array, words_location))


def add_stacking_notes(benchmarks: list[Benchmark[RdmData]]) -> list[Benchmark[RdmData]]:
    """Explain how to get a noise ceiling, if `benchmarks` are unnamed or named like subjects."""
    names = [benchmark.name for benchmark in benchmarks]
    if len(names) < 2 or not (
        are_subject_labels(names) or all(re.fullmatch(r"rdm(_\d+)?", name) for name in names)
    ):
        return benchmarks
    note = (
        "Each source is a separate benchmark. To score subjects together, with a noise ceiling, "
        "pass `dict(enumerate(matrices))`, or a quoted pattern of files such as 'sub-*.csv'."
    )
    first, *others = benchmarks
    return [
        replace(first, report=replace(first.report, notes=[*first.report.notes, note])),
        *others,
    ]


def _create_report(
    data: Embedding | DissimilarityMatrix, array: LabelledArray, words_location: str
) -> BenchmarkReport:
    """Describe how `data` was read from `array`, with its words from `words_location`."""
    word_count, notes, subject_count = len(data.words), list(array.notes), 1
    if isinstance(data, Embedding):
        first_row, nonzero_count = data.vectors[0], int(data.vectors.any(1).sum())
        missing_count = math.comb(word_count, 2) - math.comb(nonzero_count, 2)
        notes.append(
            f"Converted an embedding of {word_count:,} words and {len(first_row):,} features to "
            "cosine distances."
        )
    else:
        first_row = data.matrix[0]
        missing_count = (int(np.isnan(data.matrix).sum()) - word_count) // 2
        if data.subject_orders is not None:
            subject_count = len(data.subject_orders)
            notes.append(f"Read {subject_count:,} matrices as those of subjects.")
            notes += [
                f"Excluded matrix {index + 1:,}, which has too few distinct values."
                for index in np.flatnonzero(data.subject_orders.max(1) < 0)
            ]
    roles = {"word": (words_location, data.words[0]), "matrix": (array.values_location, first_row)}
    return BenchmarkReport(
        **RoleReport.from_roles(roles, missing_count).get_role_fields(),
        averaged=array.averaged_count or subject_count - 1,
        notes=notes,
    )


def _read_array(
    source: NamedSource, word_count: int | None, matcher: OptionMatcher
) -> LabelledArray:
    """Read a table that is too large for a matrix as an embedding, if it is a wide table."""
    try:
        return read_labelled_array(source, word_count, matcher)
    except CellLimitError as error:
        with suppress(InputError):
            if word_count is None and not (result := _read_vectors(source)).is_sparse:
                word_count, dimensions = result.modality.vectors.shape
                # A sorted matrix of distances with a missing column would pass as an embedding.
                if 2 * dimensions <= word_count:
                    return _convert_to_array(result)
        raise error from None


def _read_vectors(source: NamedSource) -> ReadResult:
    if isinstance(source.content, InputFile):
        options = ReadOptions(encoding=source.content.encoding)
        return read_modality(str(source.content), options=options)
    return read_modality(source.content)


def _convert_to_array(result: ReadResult) -> LabelledArray:
    modality = result.modality
    return LabelledArray([modality.vectors], modality.words, "the vectors", "the vectors' labels")


def _iter_matrices(
    source: str, array: LabelledArray, words: list[str], source_words: list[str]
) -> Iterator[Float64Array]:
    """Yield each matrix of `array` in condensed form, in the order of `array.words`."""
    if array.layer_words:
        _validate_words(source, words, source_words, len(array.words))
    for index, layer in enumerate(array.layers):
        location = f"{source}, matrix {index + 1:,}," if len(array.layers) > 1 else source
        row_words = array.layer_words[index] if array.layer_words else words
        for values in iter_condensed_matrices(location, np.squeeze(layer), len(row_words) or None):
            row_count = count_condensed_words(len(values)) or 0
            if array.layer_words:
                _validate_words(location, row_words, row_words, row_count)
                yield _align_layer(source, values, array, row_words)
            else:
                _validate_words(source, words, source_words, row_count)
                yield values


def _combine_matrices(
    source: str, words: list[str], matrices: Iterator[Float64Array]
) -> DissimilarityMatrix:
    """Keep the mean and each matrix's order, which is all that a rank correlation needs."""
    first_matrices = list(islice(matrices, 2))
    sums, counts = np.zeros((2, len(first_matrices[0])))
    orders = []
    for values in chain(first_matrices, matrices):
        is_present = ~np.isnan(values) & is_correlatable(values)
        np.add(sums, values, out=sums, where=is_present)
        counts += is_present
        if len(first_matrices) > 1:
            orders.append(np.full(len(values), -1, np.int32))
            orders[-1][is_present] = compute_dense_ranks(values[is_present])
    if not counts.any():
        raise InputError(
            f"{source} must have values for at least {MIN_PAIR_COUNT} pairs, and not all equal."
        )
    means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    matrix = expand_condensed(means, len(words))
    return DissimilarityMatrix(words, matrix, np.array(orders) if orders else None)


def _clean_words(words: list[str]) -> list[str]:
    return [sanitize_word(remove_invisible_characters(word)) for word in words]


def _validate_words(source: str, words: list[str], source_words: list[str], row_count: int) -> None:
    if not words:
        raise create_missing_words_error(source)
    if len(words) != row_count:
        raise InputError(f"{source} is a matrix of {row_count:,} words, not of {len(words):,}.")
    if words != source_words and set(words) == set(source_words):
        raise InputError(
            f"{source} lists its words in a different order from `rdm_words` (--rdm-words). Omit "
            "that to use the source's order."
        )
    if duplicate_words := [word for word, count in Counter(words).items() if count > 1]:
        raise InputError(
            f"{source} has more than one row for {format_truncated_list(duplicate_words)}. Give "
            "different concepts different spellings, such as 'bat_(animal)', or merge the rows and "
            "columns of one concept."
        )


def _align_layer(
    source: str, values: Float64Array, array: LabelledArray, words: list[str]
) -> Float64Array:
    """Convert a condensed matrix of `words` to one of `array.words`, with NaN for absent words."""
    if words == array.words:
        return values
    if not set(words) <= set(array.words):
        raise InputError(
            f"{source} has matrices of different words in {array.values_location!r}, so they are "
            "not a stack. Give each the same words, with NaN for a missing pair, or set `matrix` "
            f"(--matrix) to one of them, such as '{array.values_location.partition('.')[0]}.1'."
        )
    indices = find_row_indices(array.words, words)
    matrix = np.full((len(array.words),) * 2, np.nan)
    matrix[np.ix_(indices, indices)] = expand_condensed(values, len(words))
    return matrix[np.triu_indices(len(matrix), 1)]
