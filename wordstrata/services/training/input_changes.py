"""Compare the inputs of a run with those of the run that it updates, word by word."""

import numpy as np

from wordstrata.core.arrays import BoolArray, Int64Array, find_row_indices
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import WordChanges
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.versions import read_feature_names
from wordstrata.services.ingestion.merge import align_columns
from wordstrata.services.ingestion.row_comparison import is_within_tolerance
from wordstrata.services.training.run_inputs import RunInputs


def find_word_changes(
    database: Database, old_inputs: RunInputs, new_inputs: RunInputs
) -> WordChanges:
    """Find the words that differ between two sets of inputs with the same modalities.

    Parameters
    ----------
    database
        The workspace's database.
    old_inputs, new_inputs
        The inputs of the earlier run, and those of the new run.

    Returns
    -------
    WordChanges
        Sorted lists. A word has changed if it gained or lost a modality, or if one of its vectors
        differs by more than rounding error.
    """
    old_words, new_words = old_inputs.words, new_inputs.words
    positions = find_row_indices(old_words, new_words)
    is_retained = positions >= 0
    is_changed = np.zeros(len(new_words), bool)
    for modality, old_reader in old_inputs.readers.items():
        old_indices = old_inputs.compute_source_indices(modality)[positions]
        new_indices = new_inputs.compute_source_indices(modality)
        is_changed |= is_retained & ((old_indices >= 0) != (new_indices >= 0))
        is_compared = is_retained & (new_indices >= 0) & ~is_changed
        new_reader = new_inputs.readers[modality]
        if new_reader.version.hash == old_reader.version.hash:
            is_compared &= old_indices != new_indices
        if is_compared.any():
            is_changed[is_compared] = _find_changed_rows(
                database, old_reader, old_indices[is_compared], new_reader, new_indices[is_compared]
            )
    return WordChanges(
        added=[new_words[index] for index in np.flatnonzero(~is_retained)],
        changed=[new_words[index] for index in np.flatnonzero(is_changed)],
        removed=sorted(set(old_words).difference(new_words)),
    )


def _find_changed_rows(
    database: Database,
    old_reader: VerifyingReader,
    old_indices: Int64Array,
    new_reader: VerifyingReader,
    new_indices: Int64Array,
) -> BoolArray:
    """Return, for each pair of rows, whether the vectors differ by more than rounding error."""
    is_changed = np.ones(len(old_indices), bool)
    # Equal checksums save reading the vectors. Versions from before format 6 have none.
    old_checksums = old_reader.read_checksums(old_indices)
    if old_checksums and (new_checksums := new_reader.read_checksums(new_indices)):
        is_changed = np.not_equal(old_checksums, new_checksums)
    if not is_changed.any():
        return is_changed
    old_vectors = old_reader.read_vectors(old_indices[is_changed])
    new_vectors = new_reader.read_vectors(new_indices[is_changed])
    old_features = read_feature_names(database, old_reader.version)
    new_features = read_feature_names(database, new_reader.version)
    # In a long table, a feature comes and goes with the only words that have it.
    if old_features and new_features:
        features = list(dict.fromkeys([*old_features, *new_features]))
        old_vectors = align_columns(old_vectors, old_features, features)
        new_vectors = align_columns(new_vectors, new_features, features)
    if old_vectors.shape == new_vectors.shape:
        is_changed[is_changed.copy()] = ~is_within_tolerance(new_vectors, old_vectors)
    return is_changed
