"""Merge the words of a source into a stored version, for `add` and `update`."""

from dataclasses import dataclass, field, replace

import numpy as np

from wordstrata.core.arrays import Float32Array, find_row_indices
from wordstrata.core.errors import ConflictError, InputError
from wordstrata.core.records import Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.input_versions import InputProvenance
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.ingest.limits import validate_matrix_size, validate_word_count
from wordstrata.ingest.result import ReadResult
from wordstrata.services.ingestion.model_identity import validate_same_model
from wordstrata.services.ingestion.row_comparison import compare_rows
lazy from wordstrata.ingest.graph.updates import merge_graphs


@dataclass(frozen=True, kw_only=True)
class WordChanges:
    """The effect of an increment on the words of a modality's head.

    Attributes
    ----------
    added, updated, removed, rounded
        As in `Ingested`.
    """

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    rounded: int = 0


def read_stored_modality(reader: VersionReader) -> Modality:
    """Return the words, the vectors and any given edges of the version that `reader` reads."""
    return Modality(reader.words, reader.read_vectors(), given_edges=reader.read_given_edges())


def merge_source(
    source: ReadResult, reader: VersionReader, provenance: InputProvenance, *, overwrite: bool
) -> tuple[ReadResult, WordChanges]:
    """Compute the union of a source and a stored version.

    Parameters
    ----------
    source
        The words to add.
    reader, provenance
        The reader and the provenance of the stored version.
    overwrite
        Whether the source's vectors and details replace those of stored words.

    Returns
    -------
    union : ReadResult
        A copy of `source` with the words, vectors, feature names and details of the union. A
        vector that differs only by rounding keeps its stored values.
    changes : WordChanges
        The words that were added or updated.

    Raises
    ------
    InputError
        If the two differ in dimensions, features or model, only one of them is a graph, or the
        union exceeds a size limit.
    ConflictError
        If a stored word has another vector, or an edge another weight, in `source`, and `overwrite`
        is False.
    """
    if reader.version.has_given_edges or source.modality.given_edges is not None:
        return _merge_graph(source, reader, overwrite=overwrite)
    ref, source_words = reader.version.ref, source.modality.words
    words = sorted({*reader.words, *source_words})
    feature_names = _merge_feature_names(source, provenance, ref)
    validate_word_count(ref, len(words))
    if source.is_sparse:
        validate_matrix_size(ref, len(words), len(feature_names or ()))
    stored_vectors = align_columns(reader.read_vectors(), provenance.features, feature_names)
    source_vectors = align_columns(source.modality.vectors, source.feature_names, feature_names)
    if stored_vectors.shape[1] != source_vectors.shape[1]:
        raise InputError(
            f"Cannot add these words: {ref} has {stored_vectors.shape[1]:,} dimensions, but "
            f"`source` has {source_vectors.shape[1]:,}."
        )
    validate_same_model(source, reader, provenance)

    stored_indices = find_row_indices(reader.words, source_words)
    is_stored = stored_indices >= 0
    is_updated = ~is_stored
    is_equal, rounded_count = compare_rows(
        source_vectors[is_stored], stored_vectors[stored_indices[is_stored]], source
    )
    is_updated[is_stored] = ~is_equal
    conflicting_words = [source_words[index] for index in np.flatnonzero(is_updated & is_stored)]
    if conflicting_words and not overwrite:
        raise ConflictError(
            f"{ref} already has {format_truncated_list(conflicting_words)}, with other vectors. "
            "To overwrite them, pass `update` (--update) in place of `add` (--add)."
        )
    vectors = np.empty((len(words), stored_vectors.shape[1]), np.float32)
    vectors[find_row_indices(words, reader.words)] = stored_vectors
    vectors[find_row_indices(words, source_words)[is_updated]] = source_vectors[is_updated]
    updated_words = {source_words[index] for index in np.flatnonzero(is_updated)}
    details = {
        word: fields for word, fields in reader.read_details().items() if word not in updated_words
    }
    details |= {
        word: source.details[word]
        for word in (source_words if overwrite else updated_words)
        if word in source.details
    }
    modality = Modality(words, vectors)
    union = replace(source, modality=modality, feature_names=feature_names, details=details)
    added_words = [source_words[index] for index in np.flatnonzero(~is_stored)]
    return union, WordChanges(added=added_words, updated=conflicting_words, rounded=rounded_count)


def _merge_graph(
    source: ReadResult, reader: VersionReader, *, overwrite: bool
) -> tuple[ReadResult, WordChanges]:
    stored = read_stored_modality(reader)
    union = merge_graphs(stored, source.modality, overwrite=overwrite, ref=reader.version.ref)
    old_edges, new_edges = stored.given_edges, union.given_edges
    assert old_edges is not None
    assert new_edges is not None
    # The union has every stored edge, so the sorted pair codes find the stored ones in it.
    new_rows, word_count = find_row_indices(union.words, stored.words), len(union.words)
    order = new_edges.argsort_by_words()
    positions = np.searchsorted(
        (new_edges.sources * word_count + new_edges.targets)[order],
        new_rows[old_edges.sources] * word_count + new_rows[old_edges.targets],
    )
    old_weights = np.zeros(len(new_edges))
    old_weights[order[positions]] = old_edges.weights
    updated_rows = np.intersect1d(new_edges.sources[new_edges.weights != old_weights], new_rows)
    changes = WordChanges(
        added=sorted(set(union.words).difference(stored.words)),
        updated=[union.words[row] for row in updated_rows],
    )
    return replace(source, modality=union), changes


def align_columns(
    vectors: Float32Array, feature_names: list[str] | None, target_names: list[str] | None
) -> Float32Array:
    """Reorder the columns of a matrix by name.

    Parameters
    ----------
    vectors
        Shape (word_count, len(feature_names)).
    feature_names, target_names
        The names of the current columns, and those of the result, which must include them.

    Returns
    -------
    Float32Array
        The matrix with zeros in the new columns. It is `vectors` itself if the names are equal,
        or either list is missing.
    """
    if not (feature_names and target_names) or feature_names == target_names:
        return vectors
    aligned_vectors = np.zeros((len(vectors), len(target_names)), np.float32)
    aligned_vectors[:, find_row_indices(target_names, feature_names)] = vectors
    return aligned_vectors


def find_mismatched_features(source: ReadResult, provenance: InputProvenance) -> list[str]:
    """Compare the feature names of a source and a stored version.

    Parameters
    ----------
    source, provenance
        The source, and the provenance of the stored version.

    Returns
    -------
    list
        The sorted names that only the source has. If there are none and the source is dense,
        those that only the version has. Empty if either has unnamed features.
    """
    if not (source.feature_names and provenance.features):
        return []
    source_names, stored_names = set(source.feature_names), set(provenance.features)
    return sorted(
        source_names - stored_names or (() if source.is_sparse else stored_names - source_names)
    )


def _merge_feature_names(
    source: ReadResult, provenance: InputProvenance, ref: str
) -> list[str] | None:
    if source.is_sparse and not provenance.features:
        raise InputError(
            f"Cannot add a long table: the features of {ref} have no names to align it by."
        )
    if not (mismatched_names := find_mismatched_features(source, provenance)):
        return provenance.features
    if not source.is_sparse:
        raise InputError(
            f"Cannot add these words: {ref} and `source` differ in the features "
            f"{format_truncated_list(mismatched_names)}."
        )
    return sorted({*(provenance.features or ()), *mismatched_names})
