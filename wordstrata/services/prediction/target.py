"""Resolve what is to be predicted: an ingested modality, or a numeric attribute of the words."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.attributes import (
    AttributeChanges,
    AttributeUpdate,
    preview_attribute_update,
)
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import find_version, get_head_versions
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version, read_feature_names

_MAX_ATTRIBUTE_MAGNITUDE = 1e15  # The limit of an ingested value.


class ValueReader(Protocol):
    """The rated words and their values."""

    @property
    def words(self) -> list[str]:
        """The words, in the order of the rows."""

    def read_vectors(self, row_indices: Int64Array) -> Float32Array:
        """Return the values of the words at `row_indices`."""


@dataclass(frozen=True, eq=False)
class Target:
    """The values to predict.

    Attributes
    ----------
    features
        The name of each column.
    reader
        The rated words and their values.
    isolated_words
        The words of `reader` that count as unrated, because it is a graph and they have no edge.
    """

    features: list[str]
    reader: ValueReader
    isolated_words: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class _AttributeValues:
    words: list[str]
    values: Float32Array

    def read_vectors(self, row_indices: Int64Array) -> Float32Array:
        return self.values[row_indices, None]


def find_target_version(database: Database, modality: str) -> Version | None:
    """Resolve the `modality` argument.

    Parameters
    ----------
    database
        The workspace's database.
    modality
        A modality's name, a reference to an ingested version, or an attribute's name.

    Returns
    -------
    Version or None
        The ingested version, or None if `modality` can only be an attribute.

    Raises
    ------
    InputError
        If `modality` is not a string, or is a reference to a graph of a run.
    NotFoundError
        If `modality` is a reference to a version that a modality does not have.
    """
    if not isinstance(modality, str):
        raise InputError(f"`modality` must be a name or a reference, not {modality!r}.")
    head_versions = get_head_versions(database, INPUT_RUN)
    if modality in head_versions:
        return head_versions[modality]
    is_modality_version = modality.partition("@")[0] in head_versions
    try:
        version = find_version(
            database, f"{INPUT_RUN}/{modality}" if is_modality_version else modality
        )
    except InputError:
        return None
    if version and version.run != INPUT_RUN and "/" in modality:
        raise InputError(
            f"`modality` must be an ingested modality, but {modality!r} is the learnt version "
            f"{version.ref}. The modalities are {format_truncated_list(head_versions)}."
        )
    return version if version and version.run == INPUT_RUN else None


def read_modality_target(database: Database, version: Version) -> Target:
    """Read the words and the feature names of `version`. Unnamed features are `d0`, `d1`, ..."""
    features = read_feature_names(database, version)
    features = features or [f"d{index}" for index in range(version.dimensions)]
    reader = VersionReader.open(database, version)
    return Target(features, reader, reader.isolated_words)


def read_attribute_target(database: Database, name: str, words: Iterable[str]) -> Target:
    """Read a numeric attribute as a modality with one feature.

    Parameters
    ----------
    database
        The workspace's database.
    name
        The attribute's name.
    words
        The words of the predictors.

    Returns
    -------
    Target
        Those of `words` that have the attribute.

    Raises
    ------
    InputError
        If a word's value is not one finite number.
    NotFoundError
        If none of `words` has the attribute.
    """
    # An update that sets the stored values previews as those values.
    update = AttributeUpdate(sorted(set(words)), AttributeChanges)
    value_by_word = {
        word: attributes[name]
        for word, attributes in preview_attribute_update(database, update).values.items()
        if name in attributes and name != "text"
    }
    if not value_by_word:
        raise NotFoundError(
            f"`modality` {name!r} is neither an ingested modality nor an attribute of the "
            "predictors' words. The modalities are "
            f"{format_truncated_list(get_head_versions(database, INPUT_RUN))}."
        )
    for word, value in value_by_word.items():
        is_number = isinstance(value, int | float) and math.isfinite(value)
        if not is_number or abs(value) > _MAX_ATTRIBUTE_MAGNITUDE:
            raise InputError(
                f"The attribute {name!r} cannot be predicted: its value for {word!r} is {value!r}, "
                "not a single number of at most 1e15 in magnitude."
            )
    rated_words = sorted(value_by_word)
    values = np.array([value_by_word[word] for word in rated_words], np.float32)
    return Target([name], _AttributeValues(rated_words, values))
