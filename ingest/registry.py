"""The table of source formats, and `read_modality`, which dispatches on it.

To add a format, define a `SourceFormat` in a module of `formats` and list it in one table below.
Within a table, the first format whose `detect_source` returns true is selected.
"""

import os
from collections.abc import Iterable
from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats import (
    feature_table,
    model_encoded,
    numpy_files,
    python_objects,
    unlabelled_matrix,
    word2vec,
)
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.graph.reader import GRAPH_FORMAT
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.memory import guard_memory
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter

MODEL_FORMATS: tuple[SourceFormat[Any], ...] = (
    model_encoded.IMAGE_DIRECTORY_FORMAT,
    model_encoded.PROTOTYPE_FORMAT,
    model_encoded.TERM_FORMAT,
)
"""Sources whose vectors a pretrained model computes."""

COMPUTED_FORMATS: tuple[SourceFormat[Any], ...] = (GRAPH_FORMAT, *MODEL_FORMATS)
"""Sources that contain no vectors. They take precedence over the others."""

FILE_FORMATS: tuple[SourceFormat[InputFile], ...] = (
    numpy_files.NPY_FORMAT,
    numpy_files.NPZ_FORMAT,
    word2vec.BINARY_FORMAT,
    unlabelled_matrix.UNLABELLED_MATRIX_FORMAT,
    feature_table.TABLE_FORMAT,
)
DEFAULT_FILE_FORMAT = word2vec.TEXT_FORMAT

OBJECT_FORMATS: tuple[SourceFormat[Any], ...] = (
    unlabelled_matrix.UNLABELLED_MATRIX_FORMAT,
    python_objects.MATRIX_FORMAT,
)
DEFAULT_OBJECT_FORMAT = python_objects.TABLE_FORMAT

ALL_FORMATS: tuple[SourceFormat[Any], ...] = tuple(
    dict.fromkeys(
        (
            *COMPUTED_FORMATS,
            *FILE_FORMATS,
            DEFAULT_FILE_FORMAT,
            *OBJECT_FORMATS,
            DEFAULT_OBJECT_FORMAT,
        )
    )
)

UNSUPPORTED_SUFFIXES = (
    ".pkl",
    ".pickle",
    ".pt",
    ".pth",
    ".model",
    ".kv",
    ".xls",
    ".mat",
    ".h5",
    ".tar",
)
"""Binary formats that are rejected by name, because parsing them as text gives obscure errors."""


@guard_memory
def read_modality(
    source: object, row_filter: RowFilter | None = None, options: ReadOptions | None = None
) -> ReadResult:
    """Read a source of any registered format.

    Parameters
    ----------
    source
        The path of a file or of a directory of images, or a Python object.
    row_filter
        Which words to read. By default, all.
    options
        Format-specific options.

    Returns
    -------
    ReadResult
        The modality, its metadata and the report.

    Raises
    ------
    InputError
        If the source is unreadable, malformed or too large for memory, or its format does not
        accept one of `options`.
    """
    row_filter, options = row_filter or RowFilter(), options or ReadOptions()
    if computed_format := _detect_format(COMPUTED_FORMATS, source, row_filter, options):
        return _read_with_format(computed_format, source, row_filter, options)
    with options.progress("Reading", None):
        if isinstance(source, str | os.PathLike):
            file = InputFile.from_path(source, options.encoding)
            if options.row_words is None and file.path.is_file() and not file.path.stat().st_size:
                raise EmptySourceError(f"{file} is empty.")
            file_format = _find_file_format(file, row_filter, options)
            return _read_with_format(file_format, file, row_filter, options)
        object_format = _detect_format(OBJECT_FORMATS, source, row_filter, options)
        return _read_with_format(
            object_format or DEFAULT_OBJECT_FORMAT, source, row_filter, options
        )


def _find_file_format(
    file: InputFile, row_filter: RowFilter, options: ReadOptions
) -> SourceFormat[InputFile]:
    """Select a format by the file's suffix, or else by its content."""
    format_by_suffix = {
        suffix: file_format for file_format in FILE_FORMATS for suffix in file_format.suffixes
    }
    file_format = format_by_suffix.get(file.suffix)
    if file_format is feature_table.TABLE_FORMAT and options.row_words is not None:
        return unlabelled_matrix.UNLABELLED_MATRIX_FORMAT
    if file_format:
        return file_format
    if file.suffix in UNSUPPORTED_SUFFIXES:
        raise InputError(
            f"{file} has the unsupported format {file.suffix}. Save it as word2vec or GloVe text, "
            f"or as one of {', '.join(sorted(format_by_suffix))}. Nothing is ever unpickled."
        )
    return _detect_format(FILE_FORMATS, file, row_filter, options) or DEFAULT_FILE_FORMAT


def _detect_format[S](
    formats: Iterable[SourceFormat[S]], source: S, row_filter: RowFilter, options: ReadOptions
) -> SourceFormat[S] | None:
    for source_format in formats:
        if source_format.detect_source and source_format.detect_source(source, row_filter, options):
            return source_format
    return None


def _read_with_format[S](
    source_format: SourceFormat[S], source: S, row_filter: RowFilter, options: ReadOptions
) -> ReadResult:
    """Reject any option that would have no effect, and then read the source."""
    for name in options.list_specified_options():
        if name not in source_format.accepted_options:
            file_name = f" ({source})" if isinstance(source, InputFile) else ""
            accepting_formats = (
                candidate.description
                for candidate in ALL_FORMATS
                if name in candidate.accepted_options
            )
            raise InputError(
                f"`{name}` (--{name.replace('_', '-')}) does not apply to "
                f"{source_format.description}{file_name}. Remove it. It applies only to: "
                f"{'; '.join(accepting_formats)}."
            )
    return source_format.read_source(source, row_filter, options)
