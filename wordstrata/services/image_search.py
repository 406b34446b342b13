"""Find the images nearest to a word of a grounded skip-gram run."""

import numpy as np
import pandas as pd

from wordstrata.core.arrays import normalize_rows
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.query_result import QueryResult
from wordstrata.core.records import VisualSpace
from wordstrata.core.validation import validate_integer
from wordstrata.core.vocabulary import Vocabulary, compute_match_key, sanitize_word
from wordstrata.embedding.skipgram.checkpoint import (
    PICTURE_WEIGHTS_KEY,
    PICTURED_WORDS_KEY,
    decode_picture_weights,
)
from wordstrata.graphstore.references import find_version_by_hash, resolve_reference
from wordstrata.graphstore.runs import get_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.services.context import ServiceContext
from wordstrata.services.image_matching import match_images


def find_nearest_images(context: ServiceContext, word: str, at: str, k: int) -> pd.DataFrame:
    """Rank the concepts of a run's visual modality by their cosine with a word.

    Parameters
    ----------
    context
        The workspace's connection.
    word
        Any word of the version. Its own image is excluded.
    at
        A reference to the latest version of a grounded skip-gram run.
    k
        The maximum number of concepts to return.

    Returns
    -------
    DataFrame
        The columns `word`, `rank`, `cosine` and `weight`, which is missing for an image that
        training did not weight. `attrs` holds the stored spelling (`word`), the weight of its own
        image (`weight`), the exact reference (`ref`) and that of the visual modality (`pictures`).

    Raises
    ------
    InputError
        If `k` is not a positive integer, or the version has no visual projection.
    NotFoundError
        If `at` or `word` is unknown, or the visual modality was deleted.
    """
    database = context.connection.get_database()
    version = resolve_reference(database, at)
    reader = VersionReader.open(database, version)
    k = validate_integer("`k` (-k)", k, 1)
    run = get_run(database, version.run)
    visual_space = read_visual_space(reader)
    [visual_input] = run.inputs.values()
    visual_version = find_version_by_hash(database, visual_input.ref, visual_input.hash)
    if visual_version is None:
        raise NotFoundError(
            f"The visual modality of run {run.name!r}, {visual_input.ref}, was deleted."
        )
    visual_reader = VersionReader.open(database, visual_version)

    vocabulary = Vocabulary(reader.words)
    word = vocabulary.resolve_word(sanitize_word(word), version.ref)
    word_vectors = reader.read_vectors(np.array([vocabulary.index_by_word[word]]))
    [query_vector] = normalize_rows(visual_space.project_words(word_vectors))
    cosines = visual_space.project_pictures(visual_reader.read_vectors()) @ query_vector
    match_key = compute_match_key(word)
    ranked_indices = [
        index
        for index in np.argsort(-cosines, kind="stable").tolist()
        if compute_match_key(visual_reader.words[index]) != match_key
    ]
    weight_by_word = decode_picture_weights(
        reader.read_checkpoint(PICTURED_WORDS_KEY, PICTURE_WEIGHTS_KEY)
    )
    matches = match_images(list(weight_by_word), visual_reader)
    weight_by_row = {
        image_row: weight_by_word[pictured_word]
        for pictured_word, image_rows in zip(matches.words, matches.image_rows, strict=True)
        for image_row in image_rows
    }
    rows = [
        [visual_reader.words[index], rank, float(cosines[index]), weight_by_row.get(index)]
        for rank, index in enumerate(ranked_indices[:k], 1)
    ]
    attrs = {
        "word": word,
        "weight": weight_by_word.get(word),
        "ref": version.ref,
        "pictures": visual_version.ref,
    }
    return QueryResult(["word", "rank", "cosine", "weight"], rows, attrs).to_dataframe()


def find_visual_space(reader: VersionReader) -> VisualSpace | None:
    """Return the visual projection in the checkpoint of `reader`'s version, or None.

    Only the latest version of a grounded skip-gram run has one.
    """
    arrays = reader.read_checkpoint(*VisualSpace.CHECKPOINT_KEYS)
    return VisualSpace.from_checkpoint(arrays) if arrays else None


def read_visual_space(reader: VersionReader) -> VisualSpace:
    """Return the visual projection of `reader`'s version, or raise InputError if it has none."""
    if (visual_space := find_visual_space(reader)) is None:
        raise InputError(
            f"{reader.version.ref} has no visual projection. Only the latest version of a "
            "skip-gram run that was trained with `visual` (--visual) has one."
        )
    return visual_space
