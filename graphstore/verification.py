"""Detect the published versions whose content was changed in place."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import override

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array, normalize_rows
from wordstrata.core.constants import EDGE_TEMPERATURE
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.progress import Advance
from wordstrata.core.records import Checkpoint, Edges, Edits, Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.core.user_weights import UserWeights, hash_user_weights
from wordstrata.graphstore import hashes
from wordstrata.graphstore.version_reader import DamagedVersionError, MeaningColumns, VersionReader
from wordstrata.graphstore.versions import (
    Version,
    VersionProblem,
    decode_problems,
    read_version_properties,
)
lazy from wordstrata.graphstore.database import Database

_VECTORS_CHANGED = "words or vectors were changed"
_EDITS_CHANGED = "edits were changed"
_WEIGHTS_CHANGED = "weights were changed"
_COSINE_TOLERANCE = 1e-4  # Well above the float32 rounding of a dot product on any device.
_LOG_WEIGHT_TOLERANCE = 1e-4
_READER_THREAD_COUNT = 2

_logger = logging.getLogger(__name__)


class VerifyingReader(VersionReader):
    """A reader that returns the stored values, and records where they differ from their hashes."""

    def __init__(self, database: Database, version: Version, meanings: MeaningColumns) -> None:
        super().__init__(database, version, meanings)
        self._differences: set[str] = set()
        self._has_changed_vectors = False
        self._all_vectors: Float32Array | None = None

    def get_problem(self) -> VersionProblem | None:
        """Return how the content that was read so far differs from its hashes, if it does."""
        description = "; ".join(sorted(self._differences))
        return VersionProblem(ref=self.version.ref, problem=description) if description else None

    def get_inherited_problems(self) -> tuple[VersionProblem, ...]:
        """Return the problems of the versions from which `ingest --add` copied its vectors."""
        return decode_problems(self._properties.get("modified"))

    def verify_content(self) -> VersionProblem | None:
        """Read the whole version, and return how it differs from what was published, if it does."""
        graph = self.read_graph()
        if (
            graph.given_edges
            and not self._differences
            and graph.compute_hash() != self.version.hash
        ):
            self._record_changed_vectors([])
        self.read_checkpoint()
        [counts] = self._database.read_rows("count_meaning_links", version_id=self.version.id)
        if counts["unlinked_word_count"] and not self._has_changed_vectors:
            self._differences.add("words no longer match their VocabularyWord nodes")
        if counts["edit_count"] != self.version.edit_count:
            self._differences.add(_EDITS_CHANGED)
        return self.get_problem()

    def read_checksums(self, row_indices: Int64Array) -> list[int] | None:
        """Return the stored checksums at `row_indices`, or None unless every row has one."""
        checksums = self._read_columns("read_checksums", self._node_ids[row_indices])["checksums"]
        return checksums if len(checksums) == len(row_indices) else None

    @override
    def read_vectors(self, row_indices: Int64Array | None = None) -> Float32Array:
        if self.version.has_given_edges:  # Its `hash` cannot be checked without the edges.
            rows = np.arange(len(self.words)) if row_indices is None else row_indices
            return self._read_checked_vectors(rows, self.read_checksums(rows))
        # Without checksums, as before format 6, only the whole version can be checked.
        if (
            row_indices is not None
            and len(row_indices) < len(self.words)
            and (checksums := self.read_checksums(row_indices))
        ):
            return self._read_checked_vectors(row_indices, checksums)
        vectors = super().read_vectors()
        if self.version.edge_count and "edge_hash" not in self._properties:
            self._all_vectors = vectors  # `read_edges` needs them in place of the hash.
        if Modality(self.words, vectors).compute_hash() != self.version.hash:
            all_indices = np.arange(len(vectors))
            checksums = self.read_checksums(all_indices)
            self._record_changed_vectors(
                self._find_changed_words(all_indices, vectors, checksums) if checksums else []
            )
        return vectors if row_indices is None else vectors[row_indices]

    @override
    def read_edges(self) -> Edges:
        edges = super().read_edges()
        if self.version.has_given_edges:
            return edges
        if self._properties.get("edge_hash"):
            self._compare_edge_hashes(edges)
        else:
            # Before format 6, edges have no hash, and are checked against their definition.
            vectors = self.read_vectors() if self._all_vectors is None else self._all_vectors
            self._record_changed_edges(
                _has_valid_cosines(edges, vectors),
                _has_valid_weights(edges, self.communities),
                f"{_WEIGHTS_CHANGED}, or the communities that damp them",
            )
        return edges

    @override
    def read_given_edges(self) -> EdgeList | None:
        if edges := super().read_given_edges():
            self._compare_edge_hashes(edges)
        return edges

    @override
    def read_user_weights(self) -> UserWeights:
        user_weights = super().read_user_weights()
        if hash_user_weights(user_weights) != self.version.user_weight_hash:
            self._differences.add(_WEIGHTS_CHANGED)
        return user_weights

    @override
    def read_edits(self) -> Edits:
        edits = super().read_edits()
        if self._properties.get("edit_hash") not in (None, hashes.hash_edits(edits)):
            self._differences.add(_EDITS_CHANGED)
        return edits

    @override
    def read_checkpoint(self, *array_names: str) -> Checkpoint:
        checkpoint = super().read_checkpoint(*array_names)
        if not array_names and "checkpoint_hash" in self._properties:
            # The hash is read again, because the run's next step deletes it with the checkpoint.
            current_properties = read_version_properties(self._database, self.version)
            expected_hash = current_properties.get("checkpoint_hash")
            if expected_hash not in (None, hashes.hash_checkpoint(checkpoint)):
                self._differences.add("the checkpoint's weights were changed")
        return checkpoint

    def _compare_edge_hashes(self, edges: Edges | EdgeList) -> None:
        self._record_changed_edges(
            hashes.hash_edges(edges) == self._properties.get("edge_hash"),
            hashes.hash_weights(edges) == self._properties.get("weight_hash"),
            _WEIGHTS_CHANGED,
        )

    def _record_changed_edges(
        self, has_same_edges: bool, has_same_weights: bool, weight_problem: str
    ) -> None:
        # A renamed word also shifts row indices, and a changed vector also changes its cosines.
        if not has_same_edges and not self._has_changed_vectors:
            self._differences.add("edges were changed")
        elif has_same_edges and not has_same_weights:
            self._differences.add(weight_problem)

    def _read_checked_vectors(
        self, row_indices: Int64Array, checksums: list[int] | None
    ) -> Float32Array:
        vectors = super().read_vectors(row_indices)
        if checksums and (words := self._find_changed_words(row_indices, vectors, checksums)):
            self._record_changed_vectors(words)
        return vectors

    def _find_changed_words(
        self, row_indices: Int64Array, vectors: Float32Array, expected_checksums: list[int]
    ) -> list[str]:
        words = [self.words[index] for index in row_indices.tolist()]
        actual_checksums = hashes.compute_checksums(words, vectors)
        return [
            word
            for word, actual, expected in zip(
                words, actual_checksums, expected_checksums, strict=True
            )
            if actual != expected
        ]

    def _record_changed_vectors(self, words: list[str]) -> None:
        self._has_changed_vectors = True
        suffix = f" ({format_truncated_list(words)})" if words else ""
        self._differences.add(_VECTORS_CHANGED + suffix)


def list_problems(readers: Iterable[VerifyingReader]) -> list[VersionProblem]:
    """Return the problems, also inherited ones, that affect what `readers` have read so far."""
    return [
        problem
        for reader in readers
        for problem in (*reader.get_inherited_problems(), reader.get_problem())
        if problem
    ]


def log_problems(problems: Iterable[VersionProblem]) -> None:
    """Log a warning for each of `problems`."""
    for problem in problems:
        _logger.warning(
            "%(ref)s was modified in place after it was published: %(problem)s. The stored values "
            "are used. `wordstrata verify` checks every version.",
            problem,
        )


def verify_versions(
    database: Database, versions: Sequence[Version], advance: Advance | None = None
) -> list[VersionProblem]:
    """Read versions completely, and compare them with their hashes.

    Parameters
    ----------
    database
        The store.
    versions
        The versions to check.
    advance
        Called with 1 after each version.

    Returns
    -------
    list of VersionProblem
        One for each changed or damaged version, except those deleted during the check.
    """

    def find_problem(version: Version) -> VersionProblem | None:
        try:
            problem = VerifyingReader.open(database, version).verify_content()
        except DamagedVersionError as error:
            description = f"{error.component} were removed, added or given invalid values"
            problem = VersionProblem(ref=version.ref, problem=description)
        if advance:
            advance(1)
        return problem if problem and read_version_properties(database, version) else None

    with ThreadPoolExecutor(_READER_THREAD_COUNT) as pool:
        return list(filter(None, pool.map(find_problem, versions)))


def _has_valid_cosines(edges: Edges, vectors: Float32Array) -> bool:
    """Return whether each stored cosine is that of the edge's two vectors."""
    unit_vectors = normalize_rows(vectors)
    return all(
        np.allclose(np.vecdot(unit_vectors, unit_vectors[targets]), cosines, 0, _COSINE_TOLERANCE)
        for targets, cosines in zip(edges.targets.T, edges.cosines.T, strict=True)
    )


def _has_valid_weights(edges: Edges, communities: Int64Array) -> bool:
    """Return whether each word's weights are `softmax(cosine / T + log(mu) * is_crossing)`.

    `mu` is a setting of the method, so it is estimated here, as one value for the whole version.
    """
    if not edges.weights.size:
        return True
    if (edges.weights <= 0).any():
        return False
    residuals = np.log(edges.weights, dtype=float) - edges.cosines / np.float64(EDGE_TEMPERATURE)
    is_crossing = (communities[edges.targets] != communities[:, None]).astype(int)
    # Differences from a word's first edge cancel the softmax's denominator.
    residuals, signs = residuals - residuals[:, :1], is_crossing - is_crossing[:, :1]
    log_mu = np.median((residuals * signs)[signs != 0]) if signs.any() else 0
    return np.allclose(residuals, log_mu * signs, 0, _LOG_WEIGHT_TOLERANCE) and np.allclose(
        edges.weights.sum(1), 1, 0, _LOG_WEIGHT_TOLERANCE
    )
