"""Search the stored versions of a modality for the content of a source."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

from wordstrata.core.arrays import find_row_indices
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.input_versions import (
    InputProvenance,
    get_next_iteration,
    list_input_versions,
)
from wordstrata.graphstore.provenance import IngestStep, decode_ingest_steps
from wordstrata.graphstore.references import find_version
from wordstrata.graphstore.verification import VerifyingReader, verify_versions
from wordstrata.graphstore.version_reader import DamagedVersionError, VersionReader
from wordstrata.graphstore.versions import Version, read_version_properties
from wordstrata.ingest.result import ReadResult
from wordstrata.services.ingestion.merge import (
    align_columns,
    find_mismatched_features,
    read_stored_modality,
)
from wordstrata.services.ingestion.model_identity import has_other_fingerprint
from wordstrata.services.ingestion.row_comparison import compare_rows
lazy from wordstrata.ingest.graph.updates import contains_graph


def hash_words(words: list[str]) -> str:
    """Return the SHA-256 of `words`, which identifies a replay of `ingest(add=True)`."""
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class ModalityHistory:
    """The stored versions of an existing modality, as one ingest sees them.

    Attributes
    ----------
    database
        The workspace's database.
    head
        The version that `input/<modality>` points to.
    provenances
        The provenance of each version, oldest first.
    tag
        The tag that the ingest requests.
    tagged_version
        The version that `tag` points to, if it exists.
    """

    database: Database
    head: Version
    provenances: dict[Version, InputProvenance]
    tag: str | None
    tagged_version: Version | None
    _rounded_counts: dict[tuple[Version, ReadResult], int | None] = field(default_factory=dict)

    @classmethod
    def from_store(cls, database: Database, head: Version, tag: str | None) -> Self:
        """Read from `database` the history of the modality of `head`, and the version of `tag`."""
        provenances = list_input_versions(database, head.graph)
        return cls(database, head, provenances, tag, find_version(database, tag) if tag else None)

    @cached_property
    def head_reader(self) -> VerifyingReader:
        """The reader of `head`, which is opened on first use."""
        return VerifyingReader.open(self.database, self.head)

    @cached_property
    def head_steps(self) -> list[IngestStep]:
        """The ingests that made `head`, oldest first, including those of pruned versions."""
        return decode_ingest_steps(read_version_properties(self.database, self.head))

    @property
    def ancestor_hashes(self) -> set[str]:
        """The hashes of the versions, stored or pruned, from which increments led to `head`."""
        return {step.base_hash for step in self.head_steps if step.base_hash}

    @property
    def removed_words(self) -> set[str]:
        """The words that the ingests of `head_steps` removed. Some may have been added again."""
        return {word for step in self.head_steps for word in step.removed_words}

    @property
    def has_pruned_versions(self) -> bool:
        """Whether an iteration before the newest was deleted."""
        return len(self.provenances) < get_next_iteration(self.provenances)

    def is_intact(self, version: Version) -> bool:
        """Read all of `version`, and return whether it still matches its hashes."""
        return not verify_versions(self.database, [version])

    def find_equal_versions(self, source: ReadResult, min_iteration: int = 0) -> Iterator[Version]:
        """Find the versions with exactly the words and vectors of a source, in any column order.

        Parameters
        ----------
        source
            The source to look for.
        min_iteration
            The earliest iteration to consider.

        Yields
        ------
        Version
            The matches in the order in which a replay prefers them: the tagged version, the
            head, then the others from the newest.
        """
        modality = source.modality

        @cache
        def compute_aligned_hash(*feature_names: str) -> str:
            vectors = align_columns(modality.vectors, source.feature_names, list(feature_names))
            return replace(modality, vectors=vectors).compute_hash()

        def get_priority(version: Version) -> tuple[bool, bool, int]:
            return version == self.tagged_version, version == self.head, version.id

        for version in sorted(self.provenances, key=get_priority, reverse=True):
            feature_names = self.provenances[version].features or ()
            if (
                version.iteration >= min_iteration
                and (version.word_count, version.dimensions) == modality.vectors.shape
                and self.is_same_space(version, source)
                and (
                    version.hash == compute_aligned_hash(*feature_names)
                    or (source.report.model and self.contains_source(version, source))
                )
            ):
                yield version

    def find_rounded_version(self, source: ReadResult) -> Version | None:
        """Return the head, or the start of its increments, if it equals `source` up to rounding."""
        modality = source.modality
        edge_count = None if modality.given_edges is None else len(modality.given_edges)
        hashes = [self.head.hash, *(step.base_hash for step in self.head_steps[1:2])]
        candidates = [
            version
            for version in reversed(self.provenances)
            if version.hash in hashes
            and (version.word_count, version.dimensions) == modality.vectors.shape
            and edge_count in (None, version.edge_count)
        ]
        return next(
            (version for version in candidates if self.contains_source(version, source)), None
        )

    def find_add_result(self, source: ReadResult) -> Version | None:
        """Return the version that an earlier `add` of `source` with this tag resolved to."""
        if self.tag:
            candidates = [version for version in self.provenances if version == self.tagged_version]
        else:
            words_hash = hash_words(source.modality.words)
            candidates = [
                version
                for version, provenance in reversed(self.provenances.items())
                if provenance.added_words_hash == words_hash
            ]
        return next(
            (version for version in candidates if self.contains_source(version, source)), None
        )

    def contains_source(self, version: Version, source: ReadResult) -> bool:
        """Return whether `version` is readable and has all of `source`, up to rounding."""
        return self.count_rounded_words(version, source) is not None

    def count_rounded_words(self, version: Version, source: ReadResult) -> int | None:
        """Compare a source with a stored version. The result is cached.

        Parameters
        ----------
        version, source
            What to compare.

        Returns
        -------
        int or None
            The number of the source's vectors that differ from the version's by rounding. None if
            one differs by more, or the version lacks a word or an edge, or is unreadable.
        """
        if (version, source) not in self._rounded_counts:
            self._rounded_counts[version, source] = None
            with suppress(DamagedVersionError):
                self._rounded_counts[version, source] = self._compare_source(version, source)
        return self._rounded_counts[version, source]

    def find_metadata_changes(
        self, version: Version, source: ReadResult, provenance: InputProvenance
    ) -> list[str]:
        """Find the metadata that a source specifies and a stored version lacks.

        Metadata that the source omits is not a change, so a replay never erases any.

        Parameters
        ----------
        version
            The stored version.
        source, provenance
            The source, and the provenance that a new version of it would have.

        Returns
        -------
        list
            A short description of each kind of change.
        """
        stored_provenance, changes = self.provenances[version], []
        if provenance.features and provenance.features != stored_provenance.features:
            changes.append("column order" if stored_provenance.features else "feature names")
        if (
            provenance.model not in (None, stored_provenance.model)
            and not stored_provenance.model_fingerprint
        ):
            changes.append("model name")
        if source.details:
            stored_details = self.open_reader(version).read_details()
            if any(
                source.details[word] != stored_details.get(word)
                for word in source.modality.words
                if word in source.details
            ):
                changes.append("glosses or picture details")
        return changes

    def is_same_space(self, version: Version, source: ReadResult) -> bool:
        """Return whether `version` and `source` agree in their model and their feature names."""
        provenance = self.provenances[version]
        return not (
            has_other_fingerprint(provenance, source.report.fingerprint)
            or find_mismatched_features(source, provenance)
        )

    def _compare_source(self, version: Version, source: ReadResult) -> int | None:
        modality = source.modality
        if (
            version.word_count < len(modality.words)
            or version.has_given_edges != (modality.given_edges is not None)
            or not self.is_same_space(version, source)
        ):
            return None
        reader = self.open_reader(version)
        row_indices = find_row_indices(reader.words, modality.words)
        if (row_indices < 0).any():
            return None
        if version.has_given_edges:
            return 0 if contains_graph(read_stored_modality(reader), modality) else None
        stored_names = self.provenances[version].features
        vectors = align_columns(modality.vectors, source.feature_names, stored_names)
        if vectors.shape[1] != version.dimensions:
            return None
        is_equal, rounded_count = compare_rows(vectors, reader.read_vectors(row_indices), source)
        return rounded_count if is_equal.all() else None

    def open_reader(self, version: Version) -> VersionReader:
        """Return a reader of `version`, which for the head is `head_reader`."""
        if version == self.head:
            return self.head_reader
        return VersionReader.open(self.database, version)
