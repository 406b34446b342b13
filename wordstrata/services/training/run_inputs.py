"""Resolve a run's input versions, select its words, and read their vectors and edges."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from wordstrata.core.arrays import BoolArray, Float32Array, Int64Array, find_row_indices
from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.records import AlignedModality, Edges, Edits, remap_edits
from wordstrata.core.text import format_truncated_list
from wordstrata.core.user_weights import apply_user_weights
from wordstrata.core.vocabulary import Vocabulary, WordSelection
from wordstrata.core.vocabulary_join import VocabularyJoin, join_vocabularies
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import (
    find_version_by_hash,
    get_head_versions,
    resolve_reference,
    validate_name,
)
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.formats.word_list import WordList, read_words
lazy from wordstrata.embedding.devices import resolve_device
lazy from wordstrata.embedding.given_graph import align_given_graph
lazy from wordstrata.embedding.graph_builder import build_input_edges

type ModalitySelection = str | Iterable[str] | Mapping[str, str]
"""Entries of the form `name` or `name=ref`, or a mapping from names to references."""

MIN_WORD_COUNT = 3
"""The number of words that training needs in each input."""

_READER_THREAD_COUNT = 2


@dataclass(frozen=True, eq=False)
class RunVocabulary:
    """The words of a run.

    Attributes
    ----------
    join
        The run's words, with the row index of each in every modality.
    is_subset
        Whether the modalities have words that the run omits.
    matches
        The listed words that were found under other spellings, with those spellings.
    missing_words
        The listed words that no modality has.
    """

    join: VocabularyJoin
    is_subset: bool
    matches: dict[str, list[str]]
    missing_words: list[str]


@dataclass(frozen=True, eq=False)
class RunInputs:
    """The input versions of a fusion run, aligned to its words.

    Attributes
    ----------
    readers
        The reader of the version that serves as each modality.
    vocabulary
        The run's words.
    shuffle_seeds
        The seed of each modality whose vectors are randomly permuted among its words.
    """

    readers: dict[str, VerifyingReader]
    vocabulary: RunVocabulary
    shuffle_seeds: Mapping[str, int] = field(default_factory=dict)
    _given_edges: dict[str, EdgeList | None] = field(default_factory=dict, init=False)

    @property
    def words(self) -> list[str]:
        """The run's words, sorted."""
        return self.vocabulary.join.words

    @property
    def selected_words(self) -> list[str] | None:
        """The run's words, or None if it has all the words of its inputs."""
        return self.words if self.vocabulary.is_subset else None

    def get_row_indices(self, modality: str) -> Int64Array:
        """Return the row index in `modality` of each of the run's words, or -1 if it is absent."""
        return self.vocabulary.join.row_indices[modality]

    def compute_source_indices(self, modality: str) -> Int64Array:
        """Return a copy of `get_row_indices(modality)`, permuted if `modality` is shuffled."""
        row_indices = self.get_row_indices(modality)
        if modality in self.shuffle_seeds:
            return shuffle_row_indices(row_indices, modality, self.shuffle_seeds[modality])
        return row_indices.copy()

    def find_inferred_words(self, modality: str) -> list[str]:
        """Return the run's words that lack `modality`, or are isolated in it if it is a graph."""
        is_inferred = ~self._compute_present_mask(modality)
        return [self.words[index] for index in np.flatnonzero(is_inferred)]

    def find_respelt_words(self, modality: str) -> dict[str, str]:
        """Return the spelling in `modality` of each word that it spells differently."""
        return self.vocabulary.join.find_respelt_words(modality, self.readers[modality].words)

    def load_modalities(
        self, device: str, *, with_edges: bool = True
    ) -> dict[str, AlignedModality]:
        """Read the vectors, edges and edits of the run's words.

        Parameters
        ----------
        device
            The device on which to search for neighbours if the stored edges do not apply.
        with_edges
            Whether the edges to the nearest neighbours are needed. Otherwise they are empty.

        Returns
        -------
        dict
            Each modality, with one row for each of the run's words.
        """
        indices = {modality: self.compute_source_indices(modality) for modality in self.readers}
        with ThreadPoolExecutor(_READER_THREAD_COUNT) as pool:
            present_indices = [row_indices[row_indices >= 0] for row_indices in indices.values()]
            read_rows = partial(self._read_rows, with_edges=with_edges)
            stored_rows = pool.map(read_rows, indices, present_indices)
            resolve_device(device)  # This imports torch, which takes about as long as the reads.
        modalities = {}
        for modality, (vectors, edges) in zip(indices, stored_rows, strict=True):
            is_present = self._compute_present_mask(modality)
            if isinstance(edges, EdgeList):
                aligned_modality = align_given_graph(
                    vectors, indices[modality], edges, is_present, device
                )
            else:
                edges = _apply_stored_weights(
                    self.readers[modality],
                    indices[modality][is_present],
                    edges or build_input_edges(vectors, device),
                )
                aligned_modality = AlignedModality.from_present_rows(vectors, is_present, edges)
            modalities[modality] = replace(aligned_modality, edits=self._read_edits(modality))
        return modalities

    def _compute_present_mask(self, modality: str) -> BoolArray:
        """Return whether training uses each word's vector in `modality`, and does not impute it."""
        row_indices = self.compute_source_indices(modality)
        has_row = row_indices >= 0
        if not (edges := self._read_given_edges(modality)):
            return has_row
        # An isolated word's vector is noise, so it is imputed if another modality has the word.
        modality_counts = np.sum([self.get_row_indices(name) >= 0 for name in self.readers], 0)
        is_present = has_row & (edges.compute_connected_mask(row_indices) | (modality_counts == 1))
        return is_present if is_present.sum() >= MIN_WORD_COUNT else has_row

    def _read_given_edges(self, modality: str) -> EdgeList | None:
        """Return the edges of `modality` if it was ingested as a graph. They are read only once."""
        if modality not in self._given_edges:
            self._given_edges[modality] = self.readers[modality].read_given_edges()
        return self._given_edges[modality]

    def _read_rows(
        self, modality: str, row_indices: Int64Array, *, with_edges: bool
    ) -> tuple[Float32Array, Edges | EdgeList | None]:
        """Read the vectors at `row_indices`, and all given edges or any edges of those rows."""
        reader = self.readers[modality]
        vectors = reader.read_vectors(row_indices)
        if given_edges := self._read_given_edges(modality):
            return vectors, given_edges
        if not with_edges:
            return vectors, Edges.create_empty(len(vectors))
        return vectors, _read_stored_edges(reader, row_indices)

    def _read_edits(self, modality: str) -> Edits:
        """Return the modality's edits between words of the run, in the run's spelling."""
        reader = self.readers[modality]
        if not reader.version.edit_count:
            return {}
        spelling_map = defaultdict(list)
        row_indices = self.get_row_indices(modality).tolist()
        for word, row_index in zip(self.words, row_indices, strict=True):
            if row_index >= 0:
                spelling_map[reader.words[row_index]].append(word)
        return remap_edits(reader.read_edits(), spelling_map)


def shuffle_row_indices(row_indices: Int64Array, modality: str, seed: int) -> Int64Array:
    """Return a copy of `row_indices` whose non-negative elements are permuted, as by `shuffle`."""
    shuffled_indices, is_present = row_indices.copy(), row_indices >= 0
    rng = np.random.default_rng([seed, *modality.encode()])
    shuffled_indices[is_present] = rng.permutation(row_indices[is_present])
    return shuffled_indices


def parse_modalities(modalities: ModalitySelection) -> dict[str, str]:
    """Parse the `modalities` argument.

    Parameters
    ----------
    modalities
        A mapping, or `name` and `name=ref` entries in an iterable or a comma-separated string.

    Returns
    -------
    dict
        The reference of each modality, by default `input/<name>`. The names are sorted, so that
        their order in `modalities` does not affect the run.

    Raises
    ------
    InputError
        If there is no entry, or a name is repeated or invalid.
    """
    if isinstance(modalities, Mapping):
        entries = list(modalities.items())
    else:
        partitions = (entry.partition("=") for entry in split_entries(modalities))
        entries = [(name.strip(), ref.strip()) for name, _, ref in partitions]
    names = [name for name, _ in entries]
    if not names or len(set(names)) < len(names):
        raise InputError(
            "`modalities` (--modalities) must name at least one modality, and each only once, "
            f"not {names!r}."
        )
    for name in names:
        validate_name(name, "modality")
    return {name: ref or f"{INPUT_RUN}/{name}" for name, ref in sorted(entries)}


def split_entries(entries: str | Iterable[str]) -> list[str]:
    """Return the stripped items of `entries`, an iterable or a comma-separated string."""
    items = entries.split(",") if isinstance(entries, str) else entries
    return [item.strip() for item in items]


def resolve_input_versions(
    database: Database, modalities: ModalitySelection | None
) -> dict[str, Version]:
    """Resolve the `modalities` argument.

    Parameters
    ----------
    database
        The workspace's database.
    modalities
        The argument, or None for the head version of every ingested modality.

    Returns
    -------
    dict
        The version that serves as each modality, sorted by name.

    Raises
    ------
    InputError
        If `modalities` is malformed.
    NotFoundError
        If a reference does not exist, or nothing was ingested.
    """
    if modalities is not None:
        refs = parse_modalities(modalities)
        return {modality: resolve_reference(database, ref) for modality, ref in refs.items()}
    if head_versions := get_head_versions(database, INPUT_RUN):
        return head_versions
    raise NotFoundError("The workspace has no modality to train on. Run `wordstrata ingest` first.")


def resolve_recorded_inputs(database: Database, run: RunRecord) -> dict[str, Version]:
    """Resolve the input versions of a stored run by their references and hashes.

    Parameters
    ----------
    database
        The workspace's database.
    run
        The stored run.

    Returns
    -------
    dict
        The version that served as each modality.

    Raises
    ------
    NotFoundError
        If one of them was deleted, even if another version has its reference.
    """
    versions = {}
    for modality, run_input in run.inputs.items():
        if not (version := find_version_by_hash(database, run_input.ref, run_input.hash)):
            raise NotFoundError(f"The run {run.name!r} needs {run_input.ref}, which was deleted.")
        versions[modality] = version
    return versions


def open_verifying_readers(
    database: Database, versions: Mapping[str, Version]
) -> dict[str, VerifyingReader]:
    """Return a verifying reader on `database` for each of `versions`, under the same keys."""
    return {name: VerifyingReader.open(database, version) for name, version in versions.items()}


def read_run_inputs(
    database: Database,
    versions: Mapping[str, Version],
    words: WordList | None,
    encoding: str = "utf-8",
    required_words: Sequence[str] = (),
) -> RunInputs:
    """Read the words of the input versions, and select the run's. No vector is read.

    Parameters
    ----------
    database
        The workspace's database.
    versions
        The version that serves as each modality.
    words, encoding, required_words
        As for `select_run_vocabulary`.

    Returns
    -------
    RunInputs
        The inputs, with no modality shuffled.

    Raises
    ------
    InputError
        As `select_run_vocabulary` does.
    """
    readers = open_verifying_readers(database, versions)
    return select_run_inputs(readers, words, encoding, required_words)


def select_run_inputs(
    readers: dict[str, VerifyingReader],
    words: WordList | None,
    encoding: str = "utf-8",
    required_words: Sequence[str] = (),
) -> RunInputs:
    """Return the result of `read_run_inputs` for modalities whose `readers` are open."""
    vocabulary = select_run_vocabulary(join_inputs(readers), words, encoding, required_words)
    return RunInputs(readers, vocabulary)


def join_inputs(readers: Mapping[str, VersionReader]) -> VocabularyJoin:
    """Join the vocabularies of `readers`, which are keyed by modality."""
    return join_vocabularies(
        {modality: reader.words for modality, reader in readers.items()},
        {modality: reader.isolated_words for modality, reader in readers.items()},
    )


def list_shared_words(readers: Mapping[str, VersionReader]) -> list[str]:
    """Return the sorted words that `words="shared"` selects from `readers`."""
    join = join_inputs(readers)
    return [join.words[index] for index in join.find_shared_indices().tolist()]


def select_run_vocabulary(
    full_join: VocabularyJoin,
    words: WordList | None,
    encoding: str = "utf-8",
    required_words: Sequence[str] = (),
) -> RunVocabulary:
    """Select a run's words.

    Parameters
    ----------
    full_join
        The join of the modalities' vocabularies.
    words
        "shared", "all" or a word list. None is "all" if at least half the words are shared.
    encoding
        The text encoding of `words`, if it is a file.
    required_words
        The words of the run to which `words` are added.

    Returns
    -------
    RunVocabulary
        The union of the selected words and `required_words`.

    Raises
    ------
    InputError
        If `words` is None and fewer than half the words are shared, a required word is absent,
        or a modality has fewer than `MIN_WORD_COUNT` of the run's words.
    """
    selection = _select_words(full_join, words, encoding)
    required_indices = find_row_indices(full_join.words, required_words)
    absent_indices = np.flatnonzero(required_indices < 0).tolist()
    if absent_words := [required_words[index] for index in absent_indices]:
        raise InputError(
            "`add_words` (--add-words) needs modalities that also have the run's existing words, "
            f"but they lack {format_truncated_list(absent_words)}. Ingest the new words with "
            "`add` (--add)."
        )
    join = full_join.select_indices(sorted({*selection.indices, *required_indices.tolist()}))
    for modality, row_indices in join.row_indices.items():
        if (word_count := int((row_indices >= 0).sum())) < MIN_WORD_COUNT:
            raise InputError(
                f"Training needs at least {MIN_WORD_COUNT} words in each modality, but "
                f"{modality!r} has {word_count} of the run's words."
            )
    is_subset = len(join.words) < len(full_join.words)
    return RunVocabulary(join, is_subset, selection.matches, selection.missing)


def _select_words(join: VocabularyJoin, words: WordList | None, encoding: str) -> WordSelection:
    if words is not None and not (isinstance(words, str) and words in ("all", "shared")):
        listed_words = read_words(words, encoding, known_words=join.words)
        return Vocabulary(join.words).select_words(listed_words)
    shared_indices, word_count = join.find_shared_indices().tolist(), len(join.words)
    if words is None and 2 * len(shared_indices) < word_count:
        raise InputError(
            f"Only {len(shared_indices):,} of the {word_count:,} words have every modality, so "
            "most would have inferred vectors. Set `words` (--words) to 'shared', 'all' or a file."
        )
    return WordSelection(shared_indices if words == "shared" else list(range(word_count)), {}, [])


def _apply_stored_weights(reader: VersionReader, row_indices: Int64Array, edges: Edges) -> Edges:
    """Overlay the version's user-set weights on `edges`, which join the rows at `row_indices`."""
    if not reader.version.user_weight_count:
        return edges
    words = [reader.words[index] for index in row_indices.tolist()]
    return apply_user_weights(edges, words, reader.read_user_weights())


def _read_stored_edges(reader: VersionReader, row_indices: Int64Array) -> Edges | None:
    """Return any stored edges in the order of `row_indices`, if those are all the rows."""
    version = reader.version
    if not version.degree or not np.array_equal(
        np.sort(row_indices), np.arange(version.word_count)
    ):
        return None
    stored_edges = reader.read_edges()
    return Edges(
        np.argsort(row_indices)[stored_edges.targets[row_indices]],
        stored_edges.cosines[row_indices],
        stored_edges.weights[row_indices],
    )
