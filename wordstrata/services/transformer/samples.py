"""Convert the transformer's `X`, a matrix or a mapping of sources, to rows of each modality."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary_join import join_vocabularies
from wordstrata.ingest.limits import validate_dimensions
from wordstrata.ingest.modality_builder import build_read_result
from wordstrata.ingest.result import ReadResult

_DEFAULT_MODALITY_NAME = "features"


@dataclass(frozen=True, eq=False)
class Samples:
    """The rows of `X`.

    Attributes
    ----------
    words
        The word of each row, or None if the rows have no words.
    vectors
        Each modality's rows. A row is zero where the sample lacks the modality.
    """

    words: list[str] | None
    vectors: dict[str, Float32Array]

    def __len__(self) -> int:
        return len(next(iter(self.vectors.values())) if self.words is None else self.words)

    def list_names(self) -> list[str]:
        """Return `words`, or else names whose sorted order is that of the rows."""
        return self.words or [f"row{index:07}" for index in range(len(self))]

    def to_sources(self) -> dict[str, ReadResult]:
        """Return each modality as `ingest` would read it: validated, sorted, and without zeros."""
        names = self.list_names()
        return {
            name: build_read_result(f"The modality {name!r}", names, rows.copy(), IngestReport())
            for name, rows in self.vectors.items()
        }


def is_source_mapping(table: object) -> bool:
    """Return whether `table` maps modalities to sources. A DOK sparse matrix is a mapping too."""
    return isinstance(table, Mapping) and not hasattr(table, "shape")


def get_columns(table: object, width: int) -> pd.Index[Any]:
    """Return the column labels of `table`, or else the positions of its `width` columns."""
    if isinstance(table, pd.DataFrame):
        return table.columns
    return pd.Index(getattr(table, "columns", range(width)))


def resolve_column_groups(modalities: object, table: Any, width: int) -> dict[str, Int64Array]:
    """Resolve the transformer's `modalities`.

    Parameters
    ----------
    modalities
        The columns of each modality, or None for the top level of a `MultiIndex`, or else for one
        modality with every column.
    table
        The `X` of `fit`.
    width
        Its number of columns.

    Returns
    -------
    dict
        The positions of each modality's columns, sorted by modality.

    Raises
    ------
    InputError
        If `modalities` is malformed, or names a column that `table` lacks.
    """
    columns = get_columns(table, width)
    if modalities is None and isinstance(columns, pd.MultiIndex):
        top_level = columns.get_level_values(0)
        modalities = {name: top_level == name for name in top_level.unique()}
    elif modalities is None:
        modalities = {_DEFAULT_MODALITY_NAME: slice(None)}
    if not (isinstance(modalities, Mapping) and modalities):
        raise InputError(
            "`modalities` must map each modality's name to its columns, as in "
            f"{{'text': slice(0, 300)}}, not {modalities!r:.60}."
        )
    groups, positions = {}, pd.Series(np.arange(width), columns)
    for name, key in sorted(modalities.items(), key=lambda item: str(item[0])):
        key = key(table) if callable(key) else key
        items = [key.start, key.stop] if isinstance(key, slice) else np.ravel(key).tolist()
        has_labels = any(isinstance(item, str) for item in items)
        try:
            groups[name] = np.ravel(positions.loc[key] if has_labels else positions.iloc[key])
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"`modalities[{name!r}]` must select some of the {width:,} columns of `X`, by "
                f"position or by name: {error}"
            ) from None
        validate_dimensions(f"`modalities[{name!r}]`", len(groups[name]))
    return groups


def split_matrix(matrix: Any, index: object, groups: Mapping[str, Int64Array]) -> Samples:
    """Split a matrix into modalities.

    Parameters
    ----------
    matrix
        A dense or sparse float32 matrix without infinite values.
    index
        The index of the DataFrame that `matrix` came from, if any. Distinct strings are words.
    groups
        The positions of each modality's columns.

    Returns
    -------
    Samples
        The rows, in which a modality that was entirely NaN is zero.

    Raises
    ------
    InputError
        If only some of a row's values in a modality are NaN.
    """
    vectors = {}
    for name, positions in groups.items():
        columns = matrix[:, positions]
        rows = np.ascontiguousarray(columns.toarray() if hasattr(columns, "toarray") else columns)
        is_nan = np.isnan(rows)
        if len(partial_indices := np.flatnonzero(is_nan.any(1) & ~is_nan.all(1))):
            raise InputError(
                f"Row {partial_indices[0]:,} of `X` has NaN in only some columns of the modality "
                f"{name!r}. Impute them, or set all to NaN if the row lacks the modality."
            )
        rows[is_nan] = 0
        vectors[name] = rows
    words = index.tolist() if isinstance(index, pd.Index) and index.is_unique else []
    has_words = words and all(isinstance(word, str) for word in words)
    return Samples(list(map(str, words)) if has_words else None, vectors)


def join_sources(
    sources: Mapping[str, ReadResult], feature_names: Mapping[str, list[str] | None]
) -> Samples:
    """Join the vocabularies of sources, as training does.

    Parameters
    ----------
    sources
        What each source holds, by modality.
    feature_names
        The column names of each fitted modality, if it has any.

    Returns
    -------
    Samples
        A row for every word, with the columns in the fitted order. A graph contributes only its
        words, because its vectors are not comparable with those of another graph.

    Raises
    ------
    InputError
        If a modality was not fitted, or a dense source has other feature names.
    """
    if unknown_names := [name for name in sources if name not in feature_names]:
        raise InputError(
            f"`X` has the modalities {format_truncated_list(unknown_names)}, but the transformer "
            f"was fitted to {format_truncated_list(feature_names)}."
        )
    join = join_vocabularies({name: source.modality.words for name, source in sources.items()})
    vectors = {}
    for name, source in sources.items():
        if source.modality.given_edges is None:
            rows = _align_features(name, source, feature_names[name])[join.row_indices[name]]
            rows[join.row_indices[name] < 0] = 0
            vectors[name] = rows
    return Samples(join.words, vectors)


def _align_features(name: str, source: ReadResult, fitted_names: list[str] | None) -> Float32Array:
    """Order the columns by name. A long table's unknown features are dropped."""
    vectors, names = source.modality.vectors, source.feature_names
    if not (names and fitted_names) or names == fitted_names:
        return vectors
    if not source.is_sparse and (mismatched_names := sorted(set(names) ^ set(fitted_names))):
        raise InputError(
            f"`X[{name!r}]` and the fitted modality differ in the features "
            f"{format_truncated_list(mismatched_names)}."
        )
    frame = pd.DataFrame(vectors, columns=names).reindex(columns=fitted_names, fill_value=0)
    return frame.to_numpy(np.float32)
