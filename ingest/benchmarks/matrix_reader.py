"""Read the numbers and labels of any source of a dissimilarity matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.benchmarks.labelled_array import (
    MAX_CELL_COUNT,
    MAX_MATRIX_WORDS,
    MAX_VALUE_COUNT,
    LabelledArray,
    create_matrix_size_error,
)
from wordstrata.ingest.benchmarks.matlab import load_matlab
from wordstrata.ingest.benchmarks.matrix_arrays import are_subject_labels, select_array
from wordstrata.ingest.benchmarks.matrix_pairs import (
    is_pair_table,
    melt_subject_columns,
    read_pair_matrix,
)
from wordstrata.ingest.benchmarks.matrix_table import read_matrix_frame, read_matrix_rows
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.sources import NamedSource, is_labelled_matrix
from wordstrata.ingest.benchmarks.table import read_source_rows
from wordstrata.ingest.formats.numpy_files import load_arrays
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.tabular.tensors import convert_to_array


def read_labelled_array(
    source: NamedSource, word_count: int | None, matcher: OptionMatcher
) -> LabelledArray:
    """Read the numeric array of a source.

    Parameters
    ----------
    source
        A .mat, .npy or .npz file, an array, `(words, array)`, or a table: a matrix, or one row for
        each pair of words. Or a mapping from subjects to numeric DataFrames, arrays or files.
    word_count
        The length of `rdm_words`, or None.
    matcher
        The options, of which `matrix` and `sheet` apply.

    Returns
    -------
    LabelledArray
        The array, or the stack of arrays.

    Raises
    ------
    InputError
        If the source is malformed or too large, or has no unambiguous array.
    """
    content, name = source.content, source.description
    if isinstance(content, InputFile):
        if content.suffix in (".mat", ".npy", ".npz"):
            load_variables = load_matlab if content.suffix == ".mat" else load_arrays
            variables = load_variables(content, MAX_VALUE_COUNT)
            return select_array(name, variables, word_count, matcher, content.encoding)
    elif isinstance(content, pd.DataFrame):
        if _is_numeric_matrix(content):
            return read_matrix_frame(name, content)
    elif _is_subject_mapping(content):
        return _read_subjects(source, word_count, matcher)
    elif variables := _convert_to_variables(content):
        return select_array(name, variables, word_count, matcher)
    rows = melt_subject_columns(read_source_rows(source, matcher, MAX_CELL_COUNT))
    return read_pair_matrix(rows) if is_pair_table(rows) else read_matrix_rows(rows)


def _is_numeric_matrix(frame: pd.DataFrame) -> bool:
    return (
        min(frame.shape) > 1
        and frame.index.nlevels == 1
        and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
    )


def _is_subject_mapping(content: Any) -> bool:
    """Distinguish one matrix per key from one row of a matrix, or one word's vector, per key."""
    if not isinstance(content, Mapping) or not content:
        return False
    min_ndim = 1 if are_subject_labels(list(map(str, content))) else 2
    return all(
        _is_numeric_matrix(value)
        if isinstance(value, pd.DataFrame)
        else isinstance(value, InputFile)
        or (getattr(value, "ndim", 0) >= min_ndim and not isinstance(value, pd.Series))
        for value in content.values()
    )


def _read_subjects(
    source: NamedSource, word_count: int | None, matcher: OptionMatcher
) -> LabelledArray:
    """Stack the matrices of a mapping, on the union of their words."""
    keys = list(map(str, source.content))
    if len(keys) > 1 and not (all(map(str.isdecimal, keys)) or are_subject_labels(keys)):
        raise InputError(
            f"{source} has matrices named {format_truncated_list(keys)}. If those are subjects, "
            "use numbers, or names such as 'sub-01'. Otherwise pass each as a separate source."
        )
    arrays = []
    for key, content in source.content.items():
        name = str(content) if isinstance(content, InputFile) else f"{source}, key {key!r},"
        arrays.append(read_labelled_array(NamedSource(name, name, content), word_count, matcher))
        if len(arrays[-1].layers) > 1:
            raise InputError(f"{name} has several matrices, but a subject must have one.")
        if bool(arrays[-1].words) != bool(arrays[0].words):
            raise InputError(f"{source} has matrices both with and without row labels.")
    words = list(dict.fromkeys(word for array in arrays for word in array.words))
    if len(arrays) == 1:
        return arrays[0]
    if len(words) > MAX_MATRIX_WORDS:
        raise create_matrix_size_error(str(source))
    return arrays[0]._replace(
        layers=[array.layers[0] for array in arrays],
        words=words,
        values_location=format_truncated_list(keys),
        layer_words=[array.words for array in arrays] if words else None,
    )


def _fill_masked_values(content: Any) -> Any:
    """Replace the masked entries of an array, or of a list of arrays, by NaN."""
    if isinstance(content, list | tuple) and any(map(np.ma.isMaskedArray, content)):
        return list(map(_fill_masked_values, content))
    is_masked = isinstance(content, np.ma.MaskedArray) and content.dtype.kind in "biuf"
    return content.astype(np.float64).filled(np.nan) if is_masked else content


def _convert_to_variables(content: Any) -> dict[str, Any]:
    """Return an array of numbers, with any words, as a file's variables, or else no variable."""
    if isinstance(content, Mapping) or (
        isinstance(content, pd.Series) and not pd.api.types.is_numeric_dtype(content.index)
    ):
        return {}
    variables = {}
    if is_labelled_matrix(content):
        variables["words"], content = list(content[0]), content[1]
    try:
        values = convert_to_array(_fill_masked_values(content))
    except InputError:  # The rows of a triangle differ in length.
        return {}
    return variables | {"array": values} if values.dtype.kind in "biuf" else {}
