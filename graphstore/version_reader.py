"""Read a version's content into arrays, in pages and in word order."""

import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array
from wordstrata.core.constants import EditKind
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.errors import StoreError
from wordstrata.core.records import Checkpoint, Edges, Edits, Graph, VersionContent, WordDetails
from wordstrata.core.user_weights import UserWeight, UserWeights
from wordstrata.graphstore.batch_sizes import slice_by_size
from wordstrata.graphstore.versions import Version, extract_metrics, read_version_properties
lazy from wordstrata.graphstore import checkpoints, lookups
lazy from wordstrata.graphstore.database import Database, InvalidValueError
lazy from wordstrata.graphstore.vector_encoding import decode_vectors, supports_binary_vectors

MAX_PAGE_VALUES = 250_000
"""The maximum number of numbers that one read transaction returns."""

_VALUES_PER_EDGE = 4  # Source, target, cosine and weight.
_PAGE_THREAD_COUNT = 2  # The server prepares one page while the client decodes another.


class DamagedVersionError(StoreError):
    """A version's stored content is incomplete or invalid.

    Attributes
    ----------
    component
        The part that cannot be read, such as "vectors".
    """

    def __init__(self, message: str, component: str = "contents") -> None:
        super().__init__(message)
        self.component = component


@dataclass(frozen=True, eq=False)
class MeaningColumns:
    """The scalar properties of a version's `Meaning` nodes, sorted by word.

    Attributes
    ----------
    words, communities, inferred
        As in `VersionReader`.
    node_ids
        The Neo4j id of each node.
    has_counts
        Whether the nodes have corpus frequencies.
    """

    words: list[str]
    node_ids: Int64Array
    communities: Int64Array
    inferred: BoolArray
    has_counts: bool


class VersionReader:
    """A reader of one version. `open` reads its words, and the methods read the rest on demand.

    Every method raises `DamagedVersionError` if the stored content is incomplete or invalid.

    Attributes
    ----------
    version
        The version that is read.
    words
        Its sorted words, which give the row order of every array.
    communities
        The community id of each word.
    inferred
        Whether each word's vector was inferred.
    """

    def __init__(self, database: Database, version: Version, meanings: MeaningColumns) -> None:
        self.version = version
        self.words = meanings.words
        self.communities = meanings.communities
        self.inferred = meanings.inferred
        self._database = database
        self._node_ids = meanings.node_ids
        self._has_counts = meanings.has_counts

    @classmethod
    def open(cls, database: Database, version: Version) -> Self:
        """Read the words and communities of `version`, and return a reader of it."""
        [columns] = database.read_rows("read_meanings", version_id=version.id)
        has_counts, words = columns.pop("has_counts"), columns["words"]
        is_complete = all(len(column) == version.word_count for column in columns.values())
        _check_intact(is_complete and set(map(type, words)) == {str}, version, "words")
        order = sorted(range(version.word_count), key=words.__getitem__)
        with _translate_conversion_errors(version, "communities"):
            meanings = MeaningColumns(
                words=[words[index] for index in order],
                node_ids=np.array(columns["node_ids"], np.int64)[order],
                communities=np.array(columns["communities"], np.int64)[order],
                inferred=np.array(columns["inferred"], bool)[order],
                has_counts=has_counts,
            )
        return cls(database, version, meanings)

    @cached_property
    def isolated_words(self) -> set[str]:
        """The words of an ingested graph that have no edge. Their vectors are noise."""
        return lookups.read_isolated_words(self._database, self.version)

    def read_vectors(self, row_indices: Int64Array | None = None) -> Float32Array:
        """Read the vectors of some or all words.

        Parameters
        ----------
        row_indices
            Indices into `words`, or None for all words.

        Returns
        -------
        Float32Array
            Shape (row_count, dimensions), in the order of `row_indices`.
        """
        node_ids = self._node_ids if row_indices is None else self._node_ids[row_indices]
        dimensions = self.version.dimensions
        vectors = np.empty((len(node_ids), dimensions), np.float32)
        is_binary = supports_binary_vectors(self._database, dimensions)
        statement_name = "read_binary_vectors" if is_binary else "read_vectors"
        with _translate_conversion_errors(self.version, "vectors"):
            for page, columns in self._read_pages(
                statement_name, node_ids, _slice_pages(node_ids, dimensions), dimensions=dimensions
            ):
                page_vectors = decode_vectors(columns["vectors"], dimensions)
                vectors[page] = page_vectors.reshape(vectors[page].shape)
                _check_intact(bool(np.isfinite(page_vectors).all()), self.version, "vectors")
        return vectors

    def read_edges(self) -> Edges:
        """Return the edges to each word's nearest neighbours, by descending cosine and by target.

        A version with given edges has none: see `read_edge_list`.
        """
        targets, (cosines, weights) = self._read_edge_arrays("cosines", "weights")
        return Edges(targets, cosines, weights, self.version.recall)

    def read_targets(self, *, ranked: bool = True) -> Int64Array:
        """Read only the edges' targets, which takes less time than `read_edges`.

        Parameters
        ----------
        ranked
            Whether to order each word's targets as `read_edges` does. Otherwise they ascend, and
            no cosine is read.

        Returns
        -------
        Int64Array
            Row indices, shape (word_count, degree).
        """
        return (self._read_edge_arrays("cosines") if ranked else self._read_edge_arrays())[0]

    def read_given_edges(self) -> EdgeList | None:
        """Return the user's own edges, or None if the version was not ingested as a graph."""
        if not self.version.has_given_edges:
            return None
        degrees = self._read_columns("read_degrees", self._node_ids)["degrees"]
        is_complete = len(degrees) == len(self.words) and sum(degrees) == self.version.edge_count
        _check_intact(is_complete, self.version, "edges")
        value_counts = (_VALUES_PER_EDGE * degree + 1 for degree in degrees)
        pages = list(slice_by_size(value_counts, MAX_PAGE_VALUES))
        page_arrays = [
            (
                page.start + np.array(columns["source_indices"], np.int64),
                targets := self._find_target_rows(columns["target_ids"]),
                self._convert_floats(columns["cosines"], len(targets), "cosines"),
                self._convert_floats(columns["weights"], len(targets), "weights", np.float64),
            )
            for page, columns in self._read_pages(
                "read_edges", self._node_ids, pages, with_cosines=True, with_weights=True
            )
        ]
        edges = EdgeList.from_unranked(*map(np.concatenate, zip(*page_arrays, strict=True)))
        _check_intact(len(edges) == self.version.edge_count, self.version, "edges")
        _check_intact(bool((edges.weights >= 0).all()), self.version, "weights")
        return edges

    def read_edge_list(self) -> EdgeList:
        """Return the stored edges, whether they are given or join nearest neighbours."""
        return self.read_given_edges() or self.read_edges().to_edge_list()

    def read_user_weights(self) -> UserWeights:
        """Return the weights that a user set, sorted by their words."""
        if not (count := self.version.user_weight_count):
            return {}
        [columns] = self._database.read_rows("read_user_weights", version_id=self.version.id)
        weights, originals = (
            self._convert_floats(columns[name], count, "weights", np.float64).tolist()
            for name in ("weights", "original_weights")
        )
        pairs = zip(columns["words"], columns["other_words"], strict=True)
        user_weights = map(UserWeight, weights, originals, strict=True)
        return dict(sorted(zip(pairs, user_weights, strict=True)))

    def read_edits(self) -> Edits:
        """Return the edits that the version carries, sorted by their words."""
        if not self.version.edit_count:
            return {}
        rows = self._database.read_rows("read_edits", version_id=self.version.id)
        _check_intact(len(rows) == self.version.edit_count, self.version, "edits")
        with _translate_conversion_errors(self.version, "edits"):
            return {(row["word"], row["other_word"]): EditKind(row["kind"]) for row in rows}

    def read_counts(self) -> Int64Array | None:
        """Return each word's corpus frequency, or None if the version has no corpus."""
        if not self._has_counts:
            return None
        columns = self._read_columns("read_counts", self._node_ids)
        with _translate_conversion_errors(self.version, "counts"):
            counts = np.array(columns["counts"], np.int64)
        _check_intact(len(counts) == self.version.word_count, self.version, "counts")
        return counts

    def read_checkpoint(self, *array_names: str) -> Checkpoint:
        """Return the checkpoint's `array_names`, or all. Only a run's latest version has any."""
        with _translate_conversion_errors(self.version, "checkpoint weights"):
            return checkpoints.read_checkpoint(self._database, self.version, array_names or None)

    def read_details(self) -> WordDetails:
        """Return the picture details or the gloss of each word that has them."""
        return {
            row["word"]: {key: value for key, value in row["details"].items() if value is not None}
            for row in self._database.read_rows("read_details", version_id=self.version.id)
        }

    def read_community_labels(self) -> dict[int, str]:
        """Return the label of each community, by id."""
        labels = lookups.read_community_labels(self._database, self.version.ref)
        _check_intact(labels.keys() >= set(self.communities.tolist()), self.version, "communities")
        return labels

    def read_graph(self) -> Graph:
        """Return the version's graph: its vectors, edges, edits and counts."""
        return Graph(
            self.words,
            self.read_vectors(),
            self.communities,
            self.inferred,
            self.read_edges(),
            edits=self.read_edits(),
            counts=self.read_counts(),
            user_weights=self.read_user_weights(),
            given_edges=self.read_given_edges(),
        )

    def read_version(self, *, checkpoint: Checkpoint | None = None) -> VersionContent:
        """Read everything that the version stores.

        Parameters
        ----------
        checkpoint
            The version's checkpoint, if the caller has already read it.

        Returns
        -------
        VersionContent
            The graph, checkpoint, metrics and details.
        """
        return VersionContent(
            self.read_graph(),
            checkpoint=self.read_checkpoint() if checkpoint is None else checkpoint,
            metrics=extract_metrics(self._properties),
            details=self.read_details(),
        )

    @cached_property
    def _properties(self) -> dict[str, Any]:
        """The properties of the `GraphVersion` node, read on first use."""
        return read_version_properties(self._database, self.version)

    @cached_property
    def _rows_by_node_id(self) -> Int64Array:
        """The row indices, in ascending order of their node ids."""
        return np.argsort(self._node_ids)

    def _find_target_rows(self, target_ids: list[int]) -> Int64Array:
        """Return the row index of each node, which must be a meaning of this version."""
        node_ids, order = np.array(target_ids, np.int64), self._rows_by_node_id
        rows = order.take(np.searchsorted(self._node_ids, node_ids, sorter=order), mode="clip")
        _check_intact(bool((self._node_ids[rows] == node_ids).all()), self.version, "edges")
        return rows

    def _read_edge_arrays(self, *column_names: str) -> tuple[Int64Array, Float32Array]:
        """Return the targets, and the stack of `column_names`, by descending first column."""
        degree = self.version.degree
        targets = np.empty((len(self.words), degree), np.int64)
        values = np.empty((len(column_names), *targets.shape), np.float32)
        if self.version.has_given_edges:
            return targets, values
        for page, columns in self._read_pages(
            "read_edges",
            self._node_ids,
            _slice_pages(self._node_ids, _VALUES_PER_EDGE * degree + 1),
            with_cosines="cosines" in column_names,
            with_weights="weights" in column_names,
        ):
            source_indices = np.array(columns["source_indices"], np.int64)
            target_rows = self._find_target_rows(columns["target_ids"])
            out_degrees = np.bincount(source_indices, minlength=len(targets[page]))
            _check_intact(bool((out_degrees == degree).all()), self.version, "edges")
            page_values = [
                self._convert_floats(columns[name], len(target_rows), name) for name in column_names
            ]
            order = np.argsort(source_indices, kind="stable").reshape(targets[page].shape)
            sort_keys: list[Any] = [
                target_rows[order],
                *(-column[order] for column in page_values[:1]),
            ]
            order = np.take_along_axis(order, np.lexsort(sort_keys), 1)
            targets[page] = target_rows[order]
            for output, column in zip(values, page_values, strict=True):
                output[page] = column[order]
        return targets, values

    def _read_columns(
        self, statement_name: str, node_ids: Int64Array, **parameters: Any
    ) -> dict[str, list[Any]]:
        """Return the single row of lists that a statement collects for `node_ids`."""
        [columns] = self._database.read_rows(
            statement_name, version_id=self.version.id, node_ids=node_ids.tolist(), **parameters
        )
        return columns

    def _read_pages(
        self, statement_name: str, node_ids: Int64Array, pages: list[slice], **parameters: Any
    ) -> Iterator[tuple[slice, dict[str, list[Any]]]]:
        """Yield each of `pages`, which are slices of `node_ids`, with its columns."""

        def read_page(page: slice) -> tuple[slice, dict[str, list[Any]]]:
            return page, self._read_columns(statement_name, node_ids[page], **parameters)

        if len(pages) == 1:
            yield read_page(pages[0])
            return
        with ThreadPoolExecutor(_PAGE_THREAD_COUNT) as pool:
            yield from pool.map(read_page, pages, buffersize=_PAGE_THREAD_COUNT)

    def _convert_floats(
        self, values: list[Any], expected_count: int, component: str, dtype: type = np.float32
    ) -> NDArray[Any]:
        with _translate_conversion_errors(self.version, component), np.errstate(over="ignore"):
            array: NDArray[Any] = np.array(values).astype(dtype, casting="same_kind")
        is_valid = array.shape == (expected_count,) and bool(np.isfinite(array).all())
        _check_intact(is_valid, self.version, component)
        return array


def _slice_pages(node_ids: Int64Array, values_per_word: int) -> list[slice]:
    """Return slices of `node_ids` that each have at most `MAX_PAGE_VALUES` values."""
    page_size = max(1, MAX_PAGE_VALUES // values_per_word)
    return [slice(start, start + page_size) for start in range(0, len(node_ids), page_size)]


def _check_intact(is_intact: bool, version: Version, component: str) -> None:
    if not is_intact:
        raise _create_damage_error(version, component)


@contextmanager
def _translate_conversion_errors(version: Version, component: str) -> Iterator[None]:
    """Report a stored value of the wrong type or shape as damage to `component`."""
    try:
        yield
    except InvalidValueError, TypeError, ValueError, OverflowError, EOFError, struct.error:
        raise _create_damage_error(version, component) from None


def _create_damage_error(version: Version, component: str) -> DamagedVersionError:
    return DamagedVersionError(
        f"{version.ref} no longer holds the {component} that it was published with. It was "
        "deleted by another process, or modified outside Wordstrata.",
        component,
    )
