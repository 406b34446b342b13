"""The array records that readers, methods and the store exchange.

The words of a `Modality` are sorted, so a row index is also the word's alphabetical rank.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array, normalize_rows
from wordstrata.core.constants import EditKind
from wordstrata.core.edge_list import EdgeList

if TYPE_CHECKING:
    from wordstrata.core.user_weights import UserWeights

type Edits = Mapping[tuple[str, str], EditKind]
"""The kind of edit for each pair of words. The two words of a pair are sorted."""

type Labels = Mapping[str, list[str]]
"""The categories of each word."""

type Checkpoint = Mapping[str, NDArray[Any]]
"""Named arrays that training needs in addition to the graph, such as model weights."""

type WordDetails = Mapping[str, Mapping[str, Any]]
"""Extra `Meaning` properties by word: a `thumbnail`, or a `synset` and a `gloss`."""


def remap_edits(edits: Edits, spelling_map: Mapping[str, Sequence[str]]) -> Edits:
    """Translate edits into another vocabulary.

    Parameters
    ----------
    edits
        Edits in the source vocabulary.
    spelling_map
        The target words of each source word: none, one or several.

    Returns
    -------
    Edits
        An edit for every pair of distinct target words of each edited pair.
    """
    return {
        (min(first_target, second_target), max(first_target, second_target)): kind
        for (first_word, second_word), kind in edits.items()
        for first_target in spelling_map.get(first_word, ())
        for second_target in spelling_map.get(second_word, ())
        if first_target != second_target
    }


@dataclass(frozen=True, eq=False)
class Modality:
    """A feature vector for each word.

    Attributes
    ----------
    words
        Sorted, distinct words.
    vectors
        Shape (word_count, dimensions).
    given_edges
        The user's own edges, if the modality was ingested as a graph. The vectors embed them.
    """

    words: list[str]
    vectors: Float32Array
    given_edges: EdgeList | None = field(default=None, kw_only=True)

    def find_isolated_words(self) -> set[str]:
        """Return the words that have none of the `given_edges`, if there are such edges."""
        if (edges := self.given_edges) is None:
            return set()
        is_connected = edges.compute_connected_mask(np.arange(len(self.words)))
        return {self.words[index] for index in np.flatnonzero(~is_connected).tolist()}

    def compute_hash(self) -> str:
        """Return the SHA-256 of the words, vectors and given edges. No file format affects it."""
        digest = hashlib.sha256(json.dumps(self.words).encode())
        digest.update(np.ascontiguousarray(self.vectors, "<f4").data)
        if self.given_edges is not None:
            edges = self.given_edges
            order = edges.argsort_by_words()
            digest.update(edges.sources[order].astype("<i8").data)
            digest.update(edges.targets[order].astype("<i8").data)
            digest.update(edges.weights[order].astype("<f8").data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Edges:
    """The k outgoing edges of each word, in descending order of cosine.

    Attributes
    ----------
    targets
        The neighbours' row indices, shape (word_count, k).
    cosines, weights
        The edges' cosine similarities and weights, shape (word_count, k).
    recall
        The fraction of the true nearest neighbours in `targets`, measured on a sample of the
        words. None if the search was exact.
    """

    targets: Int64Array
    cosines: Float32Array
    weights: Float32Array
    recall: float | None = None

    @classmethod
    def create_empty(cls, word_count: int) -> Self:
        """Return arrays of shape (`word_count`, 0)."""
        empty = np.zeros((word_count, 0), np.float32)
        return cls(empty.astype(np.int64), empty, empty)

    def to_edge_list(self) -> EdgeList:
        """Return the same edges, with one array element for each."""
        word_count, degree = self.targets.shape
        return EdgeList(
            np.arange(word_count).repeat(degree),
            self.targets.ravel(),
            self.cosines.ravel(),
            self.weights.ravel().astype(np.float64),
        )


@dataclass(frozen=True, eq=False)
class Graph(Modality):
    """A similarity graph over the words of a modality.

    Attributes
    ----------
    communities
        The community id of each word.
    inferred
        Whether each word's vector was inferred because the word lacks a modality.
    edges
        The edges to each word's nearest neighbours. A graph with `given_edges` has none.
    edits
        The constraints that the graph carries.
    counts
        The corpus frequency of each word, if the graph was learnt from a corpus.
    user_weights
        The weights of the stored edges that a user set. Only an edit has any.
    """

    communities: Int64Array
    inferred: BoolArray
    edges: Edges
    edits: Edits = field(default_factory=dict)
    counts: Int64Array | None = None
    user_weights: "UserWeights" = field(default_factory=dict)

    @property
    def edge_count(self) -> int:
        """The number of edges that a version of the graph stores."""
        return self.edges.targets.size if self.given_edges is None else len(self.given_edges)

    def to_edge_list(self) -> EdgeList:
        """Return the edges that a version of the graph stores: the given ones, or else `edges`."""
        return self.edges.to_edge_list() if self.given_edges is None else self.given_edges


@dataclass(frozen=True, eq=False)
class VersionContent:
    """Everything that one version stores. A training step returns one for each graph it updates.

    Attributes
    ----------
    graph
        The similarity graph.
    checkpoint
        The state that the next step needs. Only a run's latest version retains it.
    metrics
        The step's measurements, such as `loss`, which become properties of the version.
    details
        The thumbnails or glosses of an ingested modality.
    """

    graph: Graph
    checkpoint: Checkpoint = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    details: WordDetails = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class AlignedModality:
    """A modality with one row for each word of a run.

    Attributes
    ----------
    vectors
        Shape (word_count, dimensions). The row of a word that lacks the modality is zero.
    present
        Whether each word has the modality.
    edges
        The modality's edges, with zero weights for a word that lacks it.
    edits
        The modality's edits, in the run's spelling.
    is_graph
        Whether the modality was ingested as a graph, so that its vectors embed given edges.
    """

    vectors: Float32Array
    present: BoolArray
    edges: Edges
    edits: Edits = field(default_factory=dict)
    is_graph: bool = False

    @classmethod
    def from_present_rows(cls, vectors: Float32Array, present: BoolArray, edges: Edges) -> Self:
        """Pad a modality with zero rows for the words that lack it.

        Parameters
        ----------
        vectors
            One row for each true element of `present`.
        present
            Whether each word of the run has the modality.
        edges
            The edges among the rows of `vectors`.

        Returns
        -------
        AlignedModality
            The padded modality, without edits.
        """

        def pad_rows(values: NDArray[Any]) -> NDArray[Any]:
            padded = np.zeros((len(present), values.shape[1]), values.dtype)
            padded[present] = values
            return padded

        targets = pad_rows(np.flatnonzero(present)[edges.targets])
        padded_edges = Edges(targets, pad_rows(edges.cosines), pad_rows(edges.weights))
        return cls(pad_rows(vectors), present, padded_edges)


@dataclass(frozen=True, eq=False)
class VisualFeatures:
    """The visual vectors of a subset of a corpus's words.

    Attributes
    ----------
    word_indices
        The corpus token id of each word that has a picture.
    vectors
        One visual vector for each element of `word_indices`.
    edits
        The visual modality's edits, in the corpus's spelling.
    """

    word_indices: Int64Array
    vectors: Float32Array
    edits: Edits

    @classmethod
    def create_empty(cls) -> Self:
        """Return the features of a text-only run, in which no word has a picture."""
        return cls(np.zeros(0, np.int64), np.zeros((0, 1), np.float32), {})


@dataclass(frozen=True, eq=False)
class VisualSpace:
    """The space in which a skip-gram run compares words with pictures.

    Attributes
    ----------
    centre
        The mean of the normalised visual vectors.
    axes
        The projection of centred visual vectors, shape (visual_dimensions, space_dimensions).
    mapping
        Model B's linear map from word vectors into the space. It is empty for model A, whose
        word vectors' leading columns are the space.
    """

    CHECKPOINT_KEYS: ClassVar = ("centre", "axes", "map")
    """The stored names of the three arrays."""

    centre: Float32Array
    axes: Float32Array
    mapping: Float32Array

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        """Return the space whose arrays `checkpoint` holds under `CHECKPOINT_KEYS`."""
        return cls(*(checkpoint[key] for key in cls.CHECKPOINT_KEYS))

    def project_pictures(self, visual_vectors: Float32Array) -> Float32Array:
        """Return the rows of `visual_vectors` as unit vectors in the space."""
        return normalize_rows((normalize_rows(visual_vectors) - self.centre) @ self.axes)

    def project_words(self, word_vectors: Float32Array) -> Float32Array:
        """Return the rows of `word_vectors` in the space, without normalising them."""
        if len(self.mapping):
            return word_vectors @ self.mapping.T
        return word_vectors[:, : self.axes.shape[1]]


class Corpus(Protocol):
    """Running text as a sequence of token ids.

    Attributes
    ----------
    words
        The vocabulary, in descending order of frequency. A word's index is its token id.
    counts
        The frequency of each word.
    min_count
        The frequency below which a word is left out of the vocabulary.
    token_count
        The number of word tokens, including those of words below `min_count`.
    length
        The number of token ids: `token_count` plus the number of line endings.
    """

    words: list[str]
    counts: Int64Array
    min_count: int
    token_count: int
    length: int

    def read_tokens(self, start: int, count: int) -> NDArray[np.int32]:
        """Return up to `count` token ids from `start`, with `RARE_TOKEN` and `LINE_END_TOKEN`."""
