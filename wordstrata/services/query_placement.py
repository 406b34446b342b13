"""Give a vector or an unseen phrase a position in a version's space, without storing it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.core.constants import INGEST_METHOD
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import Vocabulary
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.graphstore.references import find_version_by_hash
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.versions import Version, read_feature_names
from wordstrata.services.context import ServiceContext
lazy from wordstrata.embedding.devices import validate_device_name
lazy from wordstrata.embedding.graph_builder import compute_edge_weights
lazy from wordstrata.embedding.hmsge.placement import place_vectors
lazy from wordstrata.embedding.hmsge.settings import HMSGE
lazy from wordstrata.embedding.kmeans import assign_to_centroids, compute_centroids
lazy from wordstrata.ingest.formats.single_vector import QueryVector, VectorSpace, read_query_vector
lazy from wordstrata.services.phrase_encoding import encode_phrase, validate_phrase
lazy from wordstrata.services.placement_content import read_placement_content
lazy from wordstrata.services.training.fusion_plan import read_recorded_inputs
lazy from wordstrata.services.training.run_inputs import RunInputs, resolve_recorded_inputs


@dataclass(frozen=True, eq=False, kw_only=True)
class QueryPoint:
    """A position in a version's own space, and the edges that a word there would have.

    Attributes
    ----------
    vector
        Shape (dimensions,).
    phrase
        The encoded text, or None for a vector.
    modalities
        The modalities from which it was computed. Empty for a vector in a learnt space.
    degree
        The number of edges of a new word, or 0 if the position is not that of a new word.
    community_words, mu
        The words of its community, and the factor on the weight of an edge to any other word.
    """

    vector: Float32Array
    phrase: str | None = None
    modalities: list[str] = field(default_factory=list)
    degree: int = 0
    community_words: Collection[str] = ()
    mu: float = 1.0

    def compute_weights(self, words: list[str], cosines: list[float]) -> list[float | None]:
        """Return the weight of each of the nearest `words`, given their descending `cosines`."""
        weights = []
        if edge_words := words[: self.degree]:
            is_crossing = np.array([[word not in self.community_words for word in edge_words]])
            edge_cosines = np.array([cosines[: self.degree]], np.float32)
            weights = compute_edge_weights(edge_cosines, is_crossing, self.mu)[0].tolist()
        return weights + [None] * (len(words) - len(weights))


def place_vector(
    context: ServiceContext,
    version: Version,
    source: object,
    modality: str | None,
    own_space: bool,
    device: str,
    encoding: str,
) -> QueryPoint:
    """Read a vector, identify its space, and map it into that of a version.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    version
        The version to search.
    source, modality, own_space, device, encoding
        The arguments `vector`, `modality` and so on of `Workspace.neighbours`.

    Returns
    -------
    QueryPoint
        The position in `version`.

    Raises
    ------
    InputError
        If the vector is invalid, fits no space or several, or the method cannot place it.
    NotFoundError
        If an input of the run that the placement needs was deleted.
    """
    validate_device_name(device)
    if own_space and modality is not None:
        raise InputError("Pass only one of `own_space` (--own-space) and `modality` (--modality).")
    database = context.connection.get_database()
    run = get_run(database, version.run)
    is_input = run.training_method == INGEST_METHOD
    _validate_modality(modality, version, run)
    versions: dict[str | None, Version] = {None: version}
    if modality is not None and not is_input:
        _validate_placeable(version, run)
        versions = {modality: resolve_recorded_inputs(database, run)[modality]}
    elif not (own_space or is_input):
        versions |= {
            name: input_version
            for name, run_input in run.inputs.items()
            if (input_version := find_version_by_hash(database, run_input.ref, run_input.hash))
            and not input_version.has_given_edges  # No model outside the store shares that space.
        }
    spaces = {
        name: VectorSpace(other.ref, other.dimensions, read_feature_names(database, other))
        for name, other in versions.items()
    }
    vector = read_query_vector(source, spaces.values(), encoding)
    name = _select_space(vector, spaces)
    values = vector.align_values(spaces[name]).astype(np.float32)
    if is_input:
        return _create_input_point(version, values)
    if name is None:
        return QueryPoint(vector=values)
    _validate_placeable(version, run)
    return _place_new_word(context, version, run, {name: values}, None, device)


def place_phrase(
    context: ServiceContext,
    version: Version,
    text: str,
    modality: str | None,
    encoder: object,
    device: str,
) -> QueryPoint:
    """Encode a phrase as `ingest` would, and place it in a version as `add_words` would.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    version
        The version to search.
    text, modality, encoder, device
        As for `Workspace.neighbours`.

    Returns
    -------
    QueryPoint
        The position in `version`.

    Raises
    ------
    InputError
        If the phrase is invalid, no modality records a text model, that model has changed, or the
        method cannot place a new word.
    NotFoundError
        If an input of the run was deleted.
    """
    validate_device_name(device)
    phrase, database = validate_phrase(text), context.connection.get_database()
    run = get_run(database, version.run)
    _validate_modality(modality, version, run)
    if run.training_method == INGEST_METHOD:
        [vector] = encode_phrase(context, phrase, {version.graph: version}, encoder).values()
        return replace(_create_input_point(version, vector), phrase=phrase)
    _validate_placeable(version, run)
    input_versions = resolve_recorded_inputs(database, run)
    if modality is not None:
        input_versions = {modality: input_versions[modality]}
    queries = encode_phrase(context, phrase, input_versions, encoder)
    return _place_new_word(context, version, run, queries, phrase, device)


def _validate_modality(modality: str | None, version: Version, run: RunRecord) -> None:
    names = [version.graph] if run.training_method == INGEST_METHOD else list(run.inputs)
    if modality is not None and modality not in names:
        raise InputError(
            f"`modality` (--modality) is {modality!r}, but {version.ref} has "
            + (f"the modalities {format_truncated_list(names)}." if names else "no modality.")
        )


def _validate_placeable(version: Version, run: RunRecord) -> None:
    """Raise InputError unless `add_words` applies to `run`."""
    if run.training_method != HMSGE.name:
        cause = f"the method {run.training_method!r} cannot add words"
    elif any(run_input.shuffle_seed is not None for run_input in run.inputs.values()):
        cause = "its run has a shuffled modality"
    else:
        return
    input_refs = [run_input.ref for run_input in run.inputs.values()]
    advice = f", or set `at` (--at) to an input: {format_truncated_list(input_refs)}"
    raise InputError(
        f"A phrase or a modality's vector cannot be placed in {version.ref}, because {cause}. Pass "
        f"a `vector` (--vector) of its own {version.dimensions:,} dimensions"
        f"{advice if input_refs else ''}."
    )


def _select_space(vector: QueryVector, spaces: Mapping[str | None, VectorSpace]) -> str | None:
    """Return the key of the only space that fits `vector`. None is the searched version's own."""
    names = [name for name in spaces if vector.names_any_feature(spaces[name])]
    names = names or [name for name in spaces if spaces[name].dimensions == len(vector.values)]
    if len(names) == 1 or len(spaces) == 1:
        return next(iter(names or spaces))
    if not names:
        lengths = (f"{space.dimensions:,} in {space.ref}" for space in spaces.values())
        raise InputError(
            f"{vector.source_name} has {len(vector.values):,} values, but the vectors have "
            f"{', '.join(lengths)}."
        )
    options = (
        "own_space=True (--own-space)" if name is None else f"modality={name!r} (--modality {name})"
        for name in names
    )
    raise InputError(
        f"{vector.source_name} fits the spaces of "
        f"{format_truncated_list([spaces[name].ref for name in names])}. Select one with "
        f"{' or '.join(options)}."
    )


def _create_input_point(version: Version, vector: Float32Array) -> QueryPoint:
    degree = DEFAULT_NEIGHBOUR_COUNT if version.degree else 0
    return QueryPoint(vector=vector, modalities=[version.graph], degree=degree)


def _place_new_word(
    context: ServiceContext,
    version: Version,
    run: RunRecord,
    queries: Mapping[str, Float32Array],
    phrase: str | None,
    device: str,
) -> QueryPoint:
    """Place a word that has the vector `queries[modality]` in some of the run's modalities."""
    database, settings = context.connection.get_database(), HMSGE.from_dict(run.settings)
    with context.progress("Reading the inputs", None):
        content = read_placement_content(database, version, run, device)
        if phrase is not None and run.selected_words is not None:
            queries = {**_read_unused_rows(read_recorded_inputs(database, run), phrase), **queries}
    graph = content.graph
    with context.progress("Placing the query", None):
        matrices = {name: vector[None] for name, vector in queries.items()}
        vectors = place_vectors(
            settings, content.modalities, graph, matrices, graph_name=version.graph, device=device
        )
    community_ids, labels = np.unique(content.communities, return_inverse=True)
    centroids = compute_centroids(graph.vectors, labels, len(community_ids))
    member_indices = np.flatnonzero(labels == assign_to_centroids(vectors, centroids)[0])
    return QueryPoint(
        vector=vectors[0],
        phrase=phrase,
        modalities=sorted(queries),
        degree=settings.neighbours,
        community_words={graph.words[index] for index in member_indices},
        mu=settings.get_graph_settings(version.graph).mu,
    )


def _read_unused_rows(inputs: RunInputs, word: str) -> dict[str, Float32Array]:
    """Return the stored vectors that `word` would join: those of inputs that the run omits."""
    vectors = {}
    for modality, reader in inputs.readers.items():
        row_index = Vocabulary(reader.words).find_index(word)
        if row_index is None or reader.words[row_index] in reader.isolated_words:
            continue
        if row_index not in inputs.get_row_indices(modality):
            [vectors[modality]] = reader.read_vectors(np.array([row_index]))
    return vectors
