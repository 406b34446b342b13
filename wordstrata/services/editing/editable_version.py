"""A stored version that is edited or merged, and the content of an edited copy of it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wordstrata.core.constants import EditKind
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.records import Edits, Graph, VersionContent
from wordstrata.core.text import format_truncated_list
from wordstrata.core.user_weights import UserWeight, find_edges
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.edit_records import EditRecord
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.versions import Version, read_version_properties
from wordstrata.ingest.formats.word_pairs import WordPair


@dataclass(frozen=True)
class EditState:
    """Everything that an edit can change in a version.

    Attributes
    ----------
    edits
        The links and cuts.
    weights
        The user-set weights, by the source and the target of their edge.
    """

    edits: Edits
    weights: Mapping[WordPair, float]

    @property
    def pairs(self) -> set[WordPair]:
        """The sorted pairs that have an edit, or a user-set weight in either direction."""
        return {*self.edits, *map(sort_pair, self.weights)}


@dataclass(frozen=True, eq=False)
class EditableVersion:
    """A stored version, of which each part is read on first use.

    Attributes
    ----------
    database
        The store.
    version
        The version.
    """

    database: Database
    version: Version

    @cached_property
    def reader(self) -> VerifyingReader:
        """The reader, which records how the parts that were read differ from their hashes."""
        return VerifyingReader.open(self.database, self.version)

    @cached_property
    def record(self) -> EditRecord | None:
        """How the version was made, if it is an edit of format 8 or later."""
        return EditRecord.from_properties(read_version_properties(self.database, self.version))

    @property
    def origin_hash(self) -> str:
        """The hash of the ingested or trained version whose vectors it has."""
        return self.record.origin_hash if self.record else self.version.hash

    @cached_property
    def state(self) -> EditState:
        """Its edits and user-set weights."""
        if not (self.version.edit_count or self.version.user_weight_count):
            return EditState({}, {})
        weights = {pair: item.weight for pair, item in self.reader.read_user_weights().items()}
        return EditState(self.reader.read_edits(), weights)

    @cached_property
    def content(self) -> VersionContent:
        """Everything that it stores."""
        return self.reader.read_version()

    def find_original_weights(self, pairs: Collection[WordPair]) -> dict[WordPair, float]:
        """Return the weight before any `edge set` of each ordered pair in `pairs` with an edge."""
        if not pairs:
            return {}
        graph, pair_list = self.content.graph, list(pairs)
        edges = graph.to_edge_list()
        edge_indices, pair_indices = find_edges(edges, graph.words, pair_list)
        stored_pairs = [pair_list[index] for index in pair_indices.tolist()]
        return {
            pair: graph.user_weights[pair].original if pair in graph.user_weights else weight
            for pair, weight in zip(stored_pairs, edges.weights[edge_indices].tolist(), strict=True)
        }

    def build_content(self, state: EditState) -> VersionContent:
        """Return a copy of the content with the edits and user-set weights of `state` alone."""
        graph = self.content.graph
        originals = self.find_original_weights({*graph.user_weights, *state.weights})
        graph = replace(
            _replace_weights(graph, {**originals, **state.weights}),
            edits=dict(sorted(state.edits.items())),
            user_weights={
                pair: UserWeight(weight, originals[pair])
                for pair, weight in sorted(state.weights.items())
            },
        )
        return replace(self.content, graph=graph)


def sort_pair(pair: WordPair) -> WordPair:
    """Return the words of `pair` in the order in which an edit stores them."""
    return min(pair), max(pair)


def resolve_spellings(
    pairs: Iterable[WordPair], version_words: list[str], ref: str
) -> dict[str, str]:
    """Resolve the words of the pairs in a version's vocabulary.

    Parameters
    ----------
    pairs
        The word pairs, as the user spelt them.
    version_words, ref
        The version's words, and its reference for the error message.

    Returns
    -------
    dict
        The version's spelling of each word.

    Raises
    ------
    NotFoundError
        If the version lacks a word. For a single word, the message suggests alternatives.
    """
    vocabulary = Vocabulary(version_words)
    words = dict.fromkeys(word for pair in pairs for word in pair)
    unknown_words = [word for word in words if vocabulary.find_index(word) is None]
    if len(unknown_words) > 1:
        raise NotFoundError(
            f"{ref} lacks the words {format_truncated_list(unknown_words)}. Nothing was stored."
        )
    return {word: vocabulary.resolve_word(word, ref) for word in words}


def validate_edits(edits: Edits, version: Version) -> None:
    """Check that a graph with the degree of a version could satisfy the edits.

    Parameters
    ----------
    edits
        The new and the inherited edits.
    version
        The version that is edited.

    Raises
    ------
    InputError
        If a word is paired with itself, or has more links than it can have neighbours.
    """
    if self_paired_words := [word for word, other_word in edits if word == other_word]:
        raise InputError(
            f"An edit needs two distinct words, but {format_truncated_list(self_paired_words)} is "
            "paired with itself."
        )
    max_link_count = min(version.degree or DEFAULT_NEIGHBOUR_COUNT, DEFAULT_NEIGHBOUR_COUNT)
    link_counts = Counter(
        word for pair, kind in edits.items() if kind == EditKind.LINK for word in pair
    )
    for word, link_count in link_counts.items():
        if link_count > max_link_count:
            raise InputError(
                f"{word!r} would have {link_count:,} links, but {version.ref} can satisfy at most "
                f"{max_link_count} for one word. Remove some with `wordstrata edge drop`. Nothing "
                "was stored."
            )


def _replace_weights(graph: Graph, weight_by_pair: Mapping[WordPair, float]) -> Graph:
    if not weight_by_pair:
        return graph
    edges = graph.to_edge_list()
    edge_indices, pair_indices = find_edges(edges, graph.words, weight_by_pair)
    weights = edges.weights.copy()
    weights[edge_indices] = np.array(list(weight_by_pair.values()))[pair_indices]
    if graph.given_edges is not None:
        given_edges = EdgeList.from_unranked(edges.sources, edges.targets, edges.cosines, weights)
        return replace(graph, given_edges=given_edges)
    weight_matrix = weights.astype(np.float32).reshape(graph.edges.weights.shape)
    return replace(graph, edges=replace(graph.edges, weights=weight_matrix))
