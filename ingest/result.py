"""The result of reading a modality's source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wordstrata.core.arrays import Float32Array
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.records import Modality, WordDetails


@dataclass(frozen=True)
class WordAttribute:
    """A table column that becomes a property of its words.

    Attributes
    ----------
    values
        The property's value, by word.
    is_requested
        Whether the user selected the column. Otherwise it is a text column included by default.
    """

    values: dict[str, Any]
    is_requested: bool


@dataclass(frozen=True, eq=False)
class ReadResult:
    """A modality, with the metadata that its source provides.

    Attributes
    ----------
    modality
        The sorted words and their vectors.
    report
        What the reader dropped, merged or respelt.
    feature_names
        The name of each dimension, or None if the source has no distinct names.
    is_sparse
        Whether a feature that the source omits is zero, as in a long table.
    attributes
        Word properties, by property name.
    details
        Each word's thumbnail, or its synset and gloss.
    reencode_words
        Encodes stored words, given their stored details, with this source's text model.
    is_model_pinned
        Whether the model's name denotes one fixed set of weights.
    directory_hash
        For a directory, the SHA-256 of the `sha256sum` listing of the images that were used.
    """

    modality: Modality
    report: IngestReport
    feature_names: list[str] | None = None
    is_sparse: bool = False
    attributes: dict[str, WordAttribute] = field(default_factory=dict)
    details: WordDetails = field(default_factory=dict)
    reencode_words: Callable[[list[str], WordDetails], Float32Array] | None = None
    is_model_pinned: bool = False
    directory_hash: str | None = None
