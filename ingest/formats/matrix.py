"""Read a dense, sparse or streamed matrix with a list of its rows' words."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.word_list import read_word_list
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.matrix_buffer import BATCH_VALUE_COUNT
from wordstrata.ingest.modality_builder import ModalityBuilder
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter, RowSelector, take_rows, to_row_numbers
from wordstrata.ingest.tabular.column_options import ColumnOptions


def read_matrix(
    source_name: str,
    words: Sequence[Any],
    matrix: Any,
    row_filter: RowFilter,
    file: InputFile | None = None,
    word_location: str = "the list of words",
) -> ReadResult:
    """Read a matrix in consecutive row slices.

    Parameters
    ----------
    source_name
        The source, as error messages show it.
    words
        The word of each row.
    matrix
        An object of shape (len(words), dimensions) with `shape`, `dtype` and row slicing. A slice
        may be sparse.
    row_filter
        Which words to read.
    file
        The file from which `matrix` is streamed, whose size limits preallocation.
    word_location
        Where `words` were read, for the report.

    Returns
    -------
    ReadResult
        The modality and its report.

    Raises
    ------
    InputError
        If the shape or type of `matrix` is wrong, or a word or a selected value is invalid.
    """
    shape = tuple(matrix.shape)
    if shape[:1] == (len(words),) == (0,):
        raise EmptySourceError(f"{source_name} has no words.")
    if len(shape) != 2 or shape[0] != len(words) or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{source_name} must have one row of numbers for each of its {len(words):,} words, "
            f"but has an array of {matrix.dtype} with shape {shape}."
        )
    selector = RowSelector(row_filter)
    builder = ModalityBuilder(source_name, "row", shape[1], selector)
    builder.reserve_rows(len(words), file)
    start, batch_size = 0, BATCH_VALUE_COUNT // shape[1]
    while start < len(words) and (max_count := selector.get_remaining_row_count()):
        row_slice = slice(start, min(start + min(batch_size, max_count), len(words)))
        batch_words = list(words[row_slice])
        if set(map(type, batch_words)) != {str}:
            for row_number, word in enumerate(batch_words, start + 1):
                if not isinstance(word, str):
                    location = builder.describe_row(row_number)
                    raise InputError(f"{location}: the word is {word!r:.40}, not a string.")
            batch_words = list(map(str, batch_words))
        indices, spellings = selector.select_rows(batch_words)
        batch = matrix[row_slice]
        vectors = batch.toarray() if hasattr(batch, "toarray") else batch
        builder.add_rows(to_row_numbers(indices, start + 1), spellings, take_rows(vectors, indices))
        start = row_slice.stop
    role_report = builder.build_role_report(word_location, f"columns 1 to {shape[1]:,}")
    result = builder.build_result()
    return replace(result, report=replace(result.report, **role_report.get_role_fields()))


def read_row_words(options: ReadOptions) -> tuple[list[str], str]:
    """Read the words of a matrix's rows.

    Parameters
    ----------
    options
        The options, with `row_words`. If that is a table, `word_column` selects its column, and if
        it is a workbook, `sheet` selects its sheet.

    Returns
    -------
    words : list of str
        The word of each row. It is empty for an empty list.
    location : str
        Where they were read, for the report.

    Raises
    ------
    InputError
        If the list cannot be read, or is ambiguous.
    """
    source, column_options = options.row_words, options.column_options
    assert source is not None
    is_workbook = isinstance(source, str | os.PathLike) and (
        InputFile.from_path(source).suffix == ".xlsx"
    )
    try:
        content = read_word_list(
            source,
            options.encoding,
            parameter="row_words",
            column_options=ColumnOptions(
                word_column=column_options.word_column,
                sheet=column_options.sheet if is_workbook else None,
            ),
        )
    except EmptySourceError:  # The source is empty only if the matrix is empty too.
        return [], "`row_words`"
    return content.resolve_words(), content.location
