"""The records of the sources, options, software and messages with which versions were made.

They are not part of any hash, so they affect neither replays nor recipes.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import PurePosixPath
from typing import Any, Self
lazy from importlib import metadata

from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import sanitize_word

MAX_MESSAGE_LENGTH = 10_000
"""The maximum number of characters in a version's message."""

type Sources = Mapping[str, Sequence[SourceRecord]]
"""The sources that each parameter supplied, by its name."""


class SourceKind(StrEnum):
    """What an argument named. `UNKNOWN` is the source of a version from before format 7."""

    FILE = "file"
    DIRECTORY = "directory"
    BENCHMARK = "benchmark"
    OBJECT = "object"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class SourceRecord:
    """One source that a command read.

    Attributes
    ----------
    kind
        What the argument named.
    path
        The path as it was passed, with `~` for the home directory. For a benchmark its name, and
        for a Python object the name of its type.
    location
        The absolute path, with `~` for the home directory.
    sha256
        The SHA-256 of a file's bytes, or of the `sha256sum` listing of a directory's images.
        None for another kind, or for a file that changed while it was read.
    size
        A file's size in bytes.
    encoding
        The text encoding with which a file was read.
    """

    kind: SourceKind
    path: str = ""
    location: str | None = None
    sha256: str | None = None
    size: int | None = None
    encoding: str = "utf-8"

    @property
    def name(self) -> str:
        """The last part of the path, preceded for a .zip member by the archive's name."""
        parts = PurePosixPath(self.location or self.path).parts
        archive_indices = (i for i, part in enumerate(parts) if part.lower().endswith(".zip"))
        return sanitize_word("/".join(parts[next(archive_indices, -1) :]))


@dataclass(frozen=True, kw_only=True)
class IngestStep:
    """One `ingest` that contributed words to a version.

    Attributes
    ----------
    sources
        The source under the key "source", and any `words`, `aliases` and `row_words`.
    options
        The other arguments that differ from their defaults, by parameter name.
    model
        The `name`, `revision`, `commit`, `prompt`, `fingerprint` and `device` of the pretrained
        model that computed the vectors, as far as they apply. Empty if there was none.
    word_count
        The number of words that it read.
    missing_cell_count
        The number of missing values that the reader imputed or excluded.
    software
        The release of Wordstrata that ran it.
    base_hash
        For an increment, the hash of the version to which it was applied.
    content_hash
        The hash of the words and vectors that it read, which identifies a replay after pruning.
    removed_words
        For `remove`, the stored spellings of the words that it removed. Its source is their list.
    """

    sources: Sources
    options: Mapping[str, Any] = field(default_factory=dict)
    model: Mapping[str, str] = field(default_factory=dict)
    word_count: int | None = None
    missing_cell_count: int = 0
    software: str | None = None
    base_hash: str | None = None
    content_hash: str | None = None
    removed_words: Sequence[str] = ()

    @property
    def source(self) -> SourceRecord:
        """The source of the vectors."""
        return self.sources["source"][0]

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the step that the `stored` JSON object describes."""
        return cls(**{**stored, "sources": parse_sources(stored["sources"])})


@dataclass(frozen=True, kw_only=True)
class TuningRecord:
    """The search by which `tune` chose a run's settings. Its benchmarks are in the run's sources.

    Attributes
    ----------
    trials
        The number of settings that it evaluated, including the defaults.
    benchmarks
        The names of the rating scales and matrices whose mean score it maximised.
    held_out
        The words whose pairs it did not use.
    """

    trials: int
    benchmarks: list[str]
    held_out: list[str]


@cache
def get_software_version() -> str:
    """Return the installed release of Wordstrata."""
    return metadata.version("wordstrata")


def validate_message(message: str | None) -> str | None:
    """Check the message of a new version.

    Parameters
    ----------
    message
        Any text, or None.

    Returns
    -------
    str or None
        The text without leading and trailing whitespace, or None if that is empty.

    Raises
    ------
    InputError
        If `message` is not a string, is too long, or is not valid Unicode.
    """
    if message is None:
        return None
    if not isinstance(message, str):
        raise InputError(f"`message` (--message) must be a string, not {message!r:.60}.")
    if len(message) > MAX_MESSAGE_LENGTH:
        raise InputError(
            f"`message` (--message) has {len(message):,} characters, but the limit is "
            f"{MAX_MESSAGE_LENGTH:,}."
        )
    try:
        message.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"`message` (--message) is not valid Unicode at character {error.start + 1:,}. Pass "
            "it as UTF-8."
        ) from None
    return message.strip() or None


def encode_sources(sources: Sources) -> str | None:
    """Return `sources` as the JSON text of a run's `sources` property, or None if it is empty."""
    return json.dumps(sources, default=asdict) if sources else None


def parse_sources(stored: Mapping[str, Sequence[Mapping[str, Any]]]) -> Sources:
    """Return the sources that the `stored` JSON object describes."""
    return {
        parameter: [SourceRecord(**{**item, "kind": SourceKind(item["kind"])}) for item in items]
        for parameter, items in stored.items()
    }


def encode_ingest_steps(steps: Sequence[IngestStep]) -> dict[str, Any]:
    """Return the properties of a version that `steps` made, of which the last is its own."""
    source = steps[-1].source
    vector_steps = [step for step in steps if not step.removed_words]
    return {
        "source": source.name,
        "source_sha256": source.sha256,
        "device": vector_steps[-1].model.get("device"),
        "ingests": json.dumps(list(map(asdict, steps))),
    }


def decode_ingest_steps(properties: Mapping[str, Any]) -> list[IngestStep]:
    """Return the steps in an ingested version's `properties`: before format 7, one unknown step."""
    if text := properties.get("ingests"):
        return list(map(IngestStep.from_dict, json.loads(text)))
    model = {
        key: value
        for key in ("name", "revision", "prompt", "fingerprint")
        if (value := properties.get("model" if key == "name" else f"model_{key}")) is not None
    }
    sources = {"source": [SourceRecord(SourceKind.UNKNOWN)]}
    return [IngestStep(sources=sources, model=model, word_count=properties.get("words"))]
