"""Centre an input as a run would, so that a run is not credited with the effect of centring."""

from collections.abc import Mapping

import numpy as np

from wordstrata.core.arrays import Float32Array, normalize_rows
from wordstrata.core.constants import INGEST_METHOD
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import get_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.services.evaluation.coverage import find_word_rows


def compute_input_means(
    database: Database, readers: Mapping[str, VersionReader]
) -> dict[str, Float32Array]:
    """Compute the mean unit vector of each input that is evaluated beside a learnt version.

    Parameters
    ----------
    database
        The database that holds the versions' runs.
    readers
        The evaluated versions, by reference. An edit of an input counts as an input.

    Returns
    -------
    dict
        For each input, the mean over the words of the first learnt version, as in that version's
        run. It is empty unless there are both inputs and learnt versions.
    """
    if len(readers) < 2:
        return {}
    input_readers = {
        ref: reader
        for ref, reader in readers.items()
        if get_run(database, reader.version.run).training_method == INGEST_METHOD
    }
    learnt_words = next(
        (reader.words for ref, reader in readers.items() if ref not in input_readers), []
    )
    means = {}
    for ref, reader in input_readers.items():
        if row_by_word := find_word_rows(Vocabulary(reader.words), learnt_words):
            vectors = reader.read_vectors(np.array(list(row_by_word.values())))
            means[ref] = normalize_rows(vectors).mean(0)
    return means
