"""Match the images of a visual modality to the words of a corpus or a version."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, normalize_rows
from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.records import VisualFeatures, remap_edits
from wordstrata.core.vocabulary import Vocabulary, compute_match_key
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import get_head_versions, resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version

_MIN_FEATURE_RANGE = 1e-6


@dataclass(frozen=True, eq=False)
class ImageMatches:
    """The words of a vocabulary that have images in a visual modality.

    Attributes
    ----------
    reader
        The reader of the visual modality.
    words
        The matched words, in vocabulary order.
    vocabulary_rows
        The index of each matched word in the vocabulary, in ascending order.
    image_rows
        The row indices of each matched word's images in the modality.
    missing_words
        The modality's words that the vocabulary lacks.
    """

    reader: VersionReader
    words: list[str]
    vocabulary_rows: list[int]
    image_rows: list[list[int]]
    missing_words: list[str]

    @property
    def borrowed_spellings(self) -> dict[str, str]:
        """The modality's spellings, joined by " + ", of each word that it spells differently."""
        spellings = (" + ".join(self.reader.words[row] for row in rows) for rows in self.image_rows)
        return {
            word: spelling
            for word, spelling in zip(self.words, spellings, strict=True)
            if word != spelling
        }

    def read_vectors(self) -> Float32Array:
        """Return the normalised mean of each matched word's normalised image vectors."""
        unit_vectors = normalize_rows(self.reader.read_vectors(np.concatenate(self.image_rows)))
        offsets = np.cumsum([0, *map(len, self.image_rows[:-1])])
        return normalize_rows(np.add.reduceat(unit_vectors, offsets))

    def read_training_images(self, hold_out: float) -> VisualFeatures:
        """Read the vectors and edits of the matched words that are not held out.

        Parameters
        ----------
        hold_out
            The fraction of the words to hold out, as for `compute_held_out_mask`.

        Returns
        -------
        VisualFeatures
            The vectors, and the edits in the vocabulary's spelling.

        Raises
        ------
        InputError
            If all the vectors are equal.
        """
        is_training_word = ~compute_held_out_mask(self.words, hold_out)
        spelling_map = {
            self.reader.words[row]: [self.words[index]]
            for index in np.flatnonzero(is_training_word)
            for row in self.image_rows[index]
        }
        edits = remap_edits(self.reader.read_edits(), spelling_map)
        vectors = self.read_vectors()[is_training_word]
        if np.ptp(vectors, axis=0).max() < _MIN_FEATURE_RANGE:
            raise InputError(
                f"`visual` (--visual) {self.reader.version.ref} has zero variance: the normalised "
                f"vectors of all {len(vectors):,} training words are equal."
            )
        return VisualFeatures(np.array(self.vocabulary_rows)[is_training_word], vectors, edits)


def match_images(words: list[str], reader: VersionReader) -> ImageMatches:
    """Match a visual modality's rows to a vocabulary.

    A word gets the row with its exact spelling if there is one, and otherwise every row whose
    word resolves to it, such as each of its senses.

    Parameters
    ----------
    words
        The vocabulary.
    reader
        The reader of the visual modality.

    Returns
    -------
    ImageMatches
        The matches. No vector is read.
    """
    vocabulary = Vocabulary(words)
    candidate_rows, missing_words = defaultdict(list), []
    for image_row, image_word in enumerate(reader.words):
        if image_word in reader.isolated_words:
            continue
        if (vocabulary_row := vocabulary.find_index(image_word)) is None:
            missing_words.append(image_word)
        else:
            candidate_rows[vocabulary_row].append(image_row)
    vocabulary_rows = sorted(candidate_rows)
    image_rows = [
        [image_row for image_row in candidate_rows[row] if reader.words[image_row] == words[row]]
        or candidate_rows[row]
        for row in vocabulary_rows
    ]
    matched_words = [words[row] for row in vocabulary_rows]
    return ImageMatches(reader, matched_words, vocabulary_rows, image_rows, missing_words)


def compute_held_out_mask(words: list[str], fraction: float) -> BoolArray:
    """Select held-out words by a hash of each word.

    Runs therefore agree on a word whatever their seeds, corpora and vocabularies.

    Parameters
    ----------
    words
        The words. All spellings and senses of a word get the same result.
    fraction
        The probability that a word is held out.

    Returns
    -------
    BoolArray
        Whether each word is held out.
    """
    digests = (hashlib.sha256(compute_match_key(word).encode()).digest() for word in words)
    return np.array([int.from_bytes(digest[:4]) for digest in digests], float) < fraction * 2**32


def resolve_visual_modality(database: Database, name_or_ref: str) -> tuple[str, Version]:
    """Resolve an argument that names a modality or a version.

    Parameters
    ----------
    database
        The workspace's database.
    name_or_ref
        The name of an ingested modality, or the reference of any version.

    Returns
    -------
    tuple
        The modality's name, which is "visual" for a version that was not ingested, and the
        version.

    Raises
    ------
    NotFoundError
        If `name_or_ref` is neither.
    """
    head_versions = get_head_versions(database, INPUT_RUN)
    if name_or_ref in head_versions:
        return name_or_ref, head_versions[name_or_ref]
    try:
        version = resolve_reference(database, name_or_ref)
    except NotFoundError as error:
        raise NotFoundError(f"{name_or_ref!r} is not an ingested modality. {error}") from None
    return version.graph if version.run == INPUT_RUN else "visual", version
