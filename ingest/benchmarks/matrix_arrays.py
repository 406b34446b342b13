"""Select a matrix, or a stack of them, and its words among the arrays of a MAT or NumPy file.

An array's name is its path: `RDMs.2.RDM` is the field `RDM` of the second element of `RDMs`, and
`stack.2` is the second matrix of the three-dimensional `stack`. Without its indices, a name denotes
the stack of all such arrays.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.benchmarks.labelled_array import LabelledArray, count_condensed_words
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN

type _Arrays = dict[str, NDArray[Any]]
type _Labels = dict[str, list[str]]

_INDEX_PATTERN = re.compile(r"\.\d+(?=\.|$)")
_ELEMENT_PATTERN = re.compile(r".*\.\d+(?=\.|$)")
_MATLAB_INDEX_PATTERN = re.compile(r"[({](\d+)[)}]")
_SUBJECT_PATTERN = re.compile(
    r"subj|particip|rater|\b(subs?|s|pp?)[-_ ]?\d|\bsubs?\b", re.IGNORECASE
)
_SUBJECT_NUMBER_PATTERN = re.compile(
    r"((?:subj|particip|rater)\D*|(?<![a-z])(?:subs?|s|pp?)[-_ ]?)\d+", re.IGNORECASE
)
_MIN_ARRAY_SIZE = 3
_MAX_LISTED_NAMES = 10


def select_array(
    source: str,
    variables: Mapping[str, Any],
    word_count: int | None,
    matcher: OptionMatcher,
    encoding: str = "utf-8",
) -> LabelledArray:
    """Select the matrix of a file.

    Parameters
    ----------
    source
        The file, as error messages show it.
    variables
        Its variables by name, with structs as dictionaries.
    word_count
        The length of `rdm_words`, or None.
    matcher
        The options, of which `matrix` applies.
    encoding
        The encoding of byte strings.

    Returns
    -------
    LabelledArray
        The array that `matrix` names, or else the only matrix or the only stack of subjects'
        matrices.

    Raises
    ------
    InputError
        If there is no such array, or there are several.
    """
    arrays = {
        name: array
        for variable_name, value in variables.items()
        if not variable_name.startswith("__")
        for name, array in _iter_arrays(variable_name, value)
    }
    labels = {
        name: _decode_labels(array, encoding)
        for name, array in arrays.items()
        if array.dtype.kind in "US" and array.size
    }
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "biuf" and array.size >= _MIN_ARRAY_SIZE
    }
    selector = matcher.match_name(
        "matrix",
        source,
        _group_by_stack(matrices),
        lambda selector: _apply_selector(selector, matrices, labels),
    )
    if selector is not None:
        matrices = _apply_selector(selector, matrices, labels)
    stacks = _group_by_stack(_filter_by_shape(matrices))
    if not stacks:
        raise InputError(f"{source} contains no numeric matrix.")
    if are_subject_labels(stacks) and len(stacks) == sum(map(len, stacks.values())) > 1:
        stacks = {format_truncated_list(stacks): [name for [name] in stacks.values()]}
    stack_name, names = next(iter(stacks.items()))
    if len(stacks) > 1 or not (selector or _is_subject_stack(names, matrices, labels)):
        raise _create_selection_error(source, stacks, matrices, labels)
    label_names = [_find_word_array(name, matrices[name], labels, word_count) for name in names]
    layer_words = [labels[name] if name else [] for name in label_names]
    return LabelledArray(
        [matrices[name] for name in names],
        layer_words[0],
        stack_name if len(names) > 1 else names[0],
        label_names[0] or "",
        layer_words if all(layer_words) and len(set(label_names)) > 1 else None,
    )


def are_subject_labels(labels: Collection[str]) -> bool:
    """Return whether `labels` differ only in a subject's number, as `sub-01` and `sub-02` do."""
    templates = {_SUBJECT_NUMBER_PATTERN.sub(r"\1", label, count=1) for label in labels}
    return len(templates) == 1 and all(map(_SUBJECT_NUMBER_PATTERN.search, labels))


def _iter_arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Flatten structs, cell arrays and three-dimensional arrays into named arrays."""
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        value = value.ravel().tolist()
    if isinstance(value, str) or (
        isinstance(value, list) and all(isinstance(element, str) for element in value)
    ):
        value = np.array(value, str)
    elif isinstance(value, np.ndarray):
        value = np.squeeze(value)
        if value.ndim == 3 and (axis := _find_stack_axis(value)) is not None:
            value = list(np.moveaxis(value, axis, 0))
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _iter_arrays(f"{name}.{key}", member)
    elif isinstance(value, np.ndarray):
        yield name, value


def _find_stack_axis(array: NDArray[Any]) -> int | None:
    """Return the axis along which `array` has square matrices. MATLAB's is usually the last."""
    axes = [axis for axis in range(3) if len(set(np.delete(array.shape, axis))) == 1]
    if len(axes) < 2 or array.dtype.kind not in "biuf":
        return axes[0] if axes else None
    # In a cube, only the matrices along the right axis have zeros on their diagonals.
    return min(
        axes,
        key=lambda axis: np.count_nonzero(np.nan_to_num(np.moveaxis(array, axis, 2).diagonal())),
    )


def _decode_labels(array: NDArray[Any], encoding: str) -> list[str]:
    # MATLAB pads the rows of a character matrix with spaces.
    return [
        (label.decode(encoding, "replace") if isinstance(label, bytes) else label).rstrip(" ")
        for label in array.ravel().tolist()
    ]


def _group_by_stack(matrices: _Arrays) -> dict[str, list[str]]:
    names_by_stack = defaultdict(list)
    for name in matrices:
        names_by_stack[_INDEX_PATTERN.sub("", name)].append(name)
    return dict(names_by_stack)


def _get_element_labels(name: str, labels: _Labels) -> dict[str, str]:
    """Return the strings in the same element of a struct array as `name`, by their own names."""
    element = _ELEMENT_PATTERN.match(name)
    return {
        label_name: values[0]
        for label_name, values in labels.items()
        if element and len(values) == 1 and label_name.startswith(f"{element[0]}.")
    }


def _apply_selector(selector: str, matrices: _Arrays, labels: _Labels) -> _Arrays:
    """Return the arrays whose name, part of a name, or element's label is `selector`."""
    path = _MATLAB_INDEX_PATTERN.sub(r".\1", selector)
    names = (
        [name for name in matrices if path in (name, _INDEX_PATTERN.sub("", name))]
        or [name for name in matrices if f".{path}." in f".{name}."]
        or [
            name
            for stack_names in _group_by_stack(matrices).values()
            for name, layer_labels in zip(
                stack_names, _get_layer_labels(stack_names, matrices, labels), strict=True
            )
            if selector in layer_labels.values()
        ]
    )
    return {name: matrices[name] for name in names}


def _filter_by_shape(matrices: _Arrays) -> _Arrays:
    """Drop the arrays, such as a colour or a list of counts, that accompany a matrix."""
    square_sizes = {len(array) for array in matrices.values() if array.shape == (len(array),) * 2}
    word_counts = {
        name: count_condensed_words(array.size) if array.size > _MIN_ARRAY_SIZE else None
        for name, array in matrices.items()
        if array.ndim == 1
    }
    if square_sizes:
        return {
            name: array
            for name, array in matrices.items()
            if array.shape == (len(array),) * 2 or word_counts.get(name) in square_sizes
        }
    # A vector may have one value for each subject of a condensed stack.
    subject_counts = {min(array.shape) for array in matrices.values() if array.ndim == 2}
    return {
        name: array
        for name, array in matrices.items()
        if array.ndim > 1 or (word_counts.get(name) and array.size not in subject_counts)
    } or matrices


def _list_word_counts(matrix: NDArray[Any]) -> set[int | None]:
    """Return each number of words that an array of this shape could describe."""
    if matrix.shape == (len(matrix),) * 2:
        return {len(matrix)}
    return {*map(count_condensed_words, matrix.shape), *(matrix.shape if matrix.ndim > 1 else ())}


def _get_layer_labels(names: list[str], matrices: _Arrays, labels: _Labels) -> list[dict[str, str]]:
    """Return the strings that describe each matrix of a stack, by the name of their array."""
    lists = {
        label_name: values
        for label_name, values in labels.items()
        if len(values) == len(names) > 1
        and len(values) not in _list_word_counts(matrices[names[0]])
    }
    return [
        _get_element_labels(name, labels) | {key: values[index] for key, values in lists.items()}
        for index, name in enumerate(names)
    ]


def _is_subject_stack(names: list[str], matrices: _Arrays, labels: _Labels) -> bool:
    """Return whether nothing but the subject distinguishes the matrices, unlike `V1` and `IT`."""
    values_by_field = defaultdict(set)
    for layer_labels in _get_layer_labels(names, matrices, labels):
        for label_name, value in layer_labels.items():
            values_by_field[_INDEX_PATTERN.sub("", label_name)].add(value)
    return all(
        len(values) == 1
        or _SUBJECT_PATTERN.search(field)
        or (
            all(map(_SUBJECT_PATTERN.search, values))
            and len({re.sub(r"\d+", "", value) for value in values}) == 1
        )
        for field, values in values_by_field.items()
    )


def _find_word_array(
    name: str, matrix: NDArray[Any], labels: _Labels, word_count: int | None
) -> str | None:
    """Return the name of the only string array that can hold the words of the matrix `name`."""
    word_counts = _list_word_counts(matrix) if word_count is None else {word_count}
    candidates = [
        label_name
        for label_name, values in labels.items()
        if len(values) in word_counts
        and len(values) > 2
        and not _SUBJECT_PATTERN.search(label_name.rpartition(".")[2])
    ]
    parent = name.rpartition(".")[0]
    for is_preferred in (
        lambda label_name: label_name.rpartition(".")[0] == parent,
        lambda label_name: len(set(labels[label_name])) == len(labels[label_name]),
        lambda label_name: WORD_HEADING_PATTERN.fullmatch(label_name.rpartition(".")[2]),
    ):
        candidates = list(filter(is_preferred, candidates)) or candidates
    is_unambiguous = len({tuple(labels[label_name]) for label_name in candidates}) == 1
    return candidates[0] if is_unambiguous else None


def _create_selection_error(
    source: str, stacks: dict[str, list[str]], matrices: _Arrays, labels: _Labels
) -> InputError:
    if len(stacks) > 1:
        return InputError(
            f"{source} contains several matrices: "
            f"{format_truncated_list(stacks, _MAX_LISTED_NAMES)}. Set `matrix` (--matrix) to one."
        )
    [(stack_name, names)] = stacks.items()
    descriptions = [
        f"{name!r} ({', '.join(layer_labels.values())[:60]})"
        for name, layer_labels in zip(
            names, _get_layer_labels(names, matrices, labels), strict=True
        )
    ]
    return InputError(
        f"{source} contains {len(names):,} matrices with different labels, such as "
        f"{', '.join(descriptions[:_MAX_LISTED_NAMES])}. Set `matrix` (--matrix) to one of them. "
        f"If they are subjects' matrices of one measure, set it to {stack_name!r} to use them all."
    )
