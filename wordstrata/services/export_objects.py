"""Load a version as an object of pandas, NetworkX, SciPy or PyTorch Geometric."""

from typing import Any, NamedTuple

import numpy as np
lazy import networkx as nx
lazy import pandas as pd
lazy import torch
lazy from scipy.sparse import csr_array
lazy from torch_geometric.data import Data

from wordstrata.core.arrays import BoolArray, Int64Array, find_row_indices
from wordstrata.core.constants import EditKind
from wordstrata.core.validation import validate_choice
from wordstrata.services.context import ServiceContext
from wordstrata.services.export_reader import ExportReader

_MATRIX_VALUES = ("weight", "cosine", "edit", "pending")
_SIGN_BY_EDIT_KIND = {EditKind.LINK: 1, EditKind.CUT: -1}


class Adjacency(NamedTuple):
    """The result of `Workspace.to_scipy`, in the form that `Workspace.ingest` reads as a graph.

    Attributes
    ----------
    words
        The sorted words, which label both the rows and the columns.
    matrix
        Shape (word_count, word_count). Row i holds the edges from word i.
    """

    words: list[str]
    matrix: csr_array[Any]


class _EditArrays(NamedTuple):
    """A version's edits in both directions: row indices of shape (2, count), signs and statuses."""

    indices: Int64Array
    signs: Int64Array
    is_pending: BoolArray


def load_vectors(context: ServiceContext, at: str) -> pd.DataFrame:
    """Load a version's vectors.

    Parameters
    ----------
    context
        The workspace's connection.
    at
        A reference to the version.

    Returns
    -------
    DataFrame
        A float32 table of shape (words, dimensions), indexed by word. Its columns are the feature
        names, or else integers from 0. Any edits are in `attrs["edits"]`.

    Raises
    ------
    NotFoundError
        If `at` is unknown.
    """
    reader = ExportReader.from_reference(context, at)
    frame = pd.DataFrame(
        reader.read_vectors(), pd.Index(reader.words, name="word"), reader.feature_names
    )
    if reader.edit_records:
        frame.attrs["edits"] = reader.edit_records
    return frame


def load_networkx_graph(context: ServiceContext, at: str) -> nx.DiGraph[str]:
    """Load a version as a NetworkX graph.

    Parameters
    ----------
    context
        The workspace's connection.
    at
        A reference to the version.

    Returns
    -------
    networkx.DiGraph
        The result of `build_networkx_graph`, with each node's `vector`. Any feature names are the
        graph's attribute `features`.

    Raises
    ------
    NotFoundError
        If `at` is unknown.
    """
    reader = ExportReader.from_reference(context, at)
    network = build_networkx_graph(reader)
    for word, vector in zip(reader.words, reader.read_vectors(), strict=True):
        network.nodes[word]["vector"] = vector
    if reader.feature_names:
        network.graph["features"] = reader.feature_names
    return network


def build_networkx_graph(reader: ExportReader) -> nx.DiGraph[str]:
    """Build the graph of a version, without its vectors.

    Parameters
    ----------
    reader
        The reader of the version.

    Returns
    -------
    networkx.DiGraph
        A node for each word, with `community`, `community_label`, `inferred` and any `count`, and
        an edge to each of its neighbours, with `rank`, `cosine` and `weight`. An edge of an edited
        pair also has `edit` and `pending`, and one with a user-set weight `original_weight`. The
        graph's attribute `edits` lists any edits, including those without an edge.
    """
    words, labels, counts = reader.words, reader.read_community_labels(), reader.read_counts()
    network: nx.DiGraph[str] = nx.DiGraph(ref=reader.version.ref)
    for index, (word, community) in enumerate(zip(words, reader.communities.tolist(), strict=True)):
        network.add_node(
            word,
            community=community,
            community_label=labels[community],
            inferred=bool(reader.inferred[index]),
            **({} if counts is None else {"count": int(counts[index])}),
        )
    edges = reader.load_edges()
    columns = (edges.sources, edges.targets, edges.compute_ranks(), edges.cosines, edges.weights)
    network.add_edges_from(
        (words[source], words[target], {"rank": rank, "cosine": cosine, "weight": weight})
        for source, target, rank, cosine, weight in zip(
            *(column.tolist() for column in columns), strict=True
        )
    )
    for edit in reader.edit_records:
        for pair in ((edit["word"], edit["word2"]), (edit["word2"], edit["word"])):
            if network.has_edge(*pair):
                network.edges[pair].update(edit=edit["kind"], pending=edit["pending"])
    if reader.edit_records:
        network.graph["edits"] = reader.edit_records
    for pair, user_weight in reader.read_user_weights().items():
        network.edges[pair]["original_weight"] = user_weight.original
    return network


def load_sparse_adjacency(context: ServiceContext, at: str, values: str) -> Adjacency:
    """Load a version's edges or edits as a sparse matrix.

    Parameters
    ----------
    context
        The workspace's connection.
    at, values
        As for `Workspace.to_scipy`.

    Returns
    -------
    Adjacency
        The words and a float64 matrix.

    Raises
    ------
    InputError
        If `values` is unknown.
    NotFoundError
        If `at` is unknown.
    """
    validate_choice("`values`", values, _MATRIX_VALUES)
    reader = ExportReader.from_reference(context, at)
    data: Any
    if values in ("weight", "cosine"):
        edges = reader.load_edges()
        data = edges.weights if values == "weight" else edges.cosines
        indices = np.stack([edges.sources, edges.targets])
    else:
        edits = _build_edit_arrays(reader)
        is_selected = edits.is_pending | (values == "edit")
        data, indices = edits.signs[is_selected], edits.indices[:, is_selected]
    rows, columns = indices.astype(np.int32)  # scikit-learn rejects 64-bit indices.
    shape = len(reader.words), len(reader.words)
    return Adjacency(reader.words, csr_array((data.astype(np.float64), (rows, columns)), shape))


def load_pyg_data(context: ServiceContext, at: str) -> Any:
    """Load a version as a PyTorch Geometric graph.

    Parameters
    ----------
    context
        The workspace's connection.
    at
        A reference to the version.

    Returns
    -------
    torch_geometric.data.Data
        `words`, `x`, `community` and `inferred` for the nodes; `edge_index`, `edge_weight` and the
        cosines as `edge_attr` for the edges. `edit_index`, `edit_sign` and `edit_pending` hold the
        edits in both directions, and `edge_edit` the sign of each edge's edit, or 0.

    Raises
    ------
    NotFoundError
        If `at` is unknown.
    """
    reader = ExportReader.from_reference(context, at)
    edges, edits = reader.load_edges(), _build_edit_arrays(reader)
    edge_keys = edges.sources * len(reader.words) + edges.targets
    edit_keys = edits.indices[0] * len(reader.words) + edits.indices[1]
    arrays = {
        "x": reader.read_vectors(),
        # torch-geometric aggregates at an edge's target, so edges run from a neighbour to its word.
        "edge_index": np.stack([edges.targets, edges.sources]),
        "edge_weight": edges.weights.astype(np.float32),
        "edge_attr": edges.cosines.reshape(-1, 1),
        "edge_edit": sum(
            sign * np.isin(edge_keys, edit_keys[edits.signs == sign])
            for sign in _SIGN_BY_EDIT_KIND.values()
        ),
        "edit_index": edits.indices,
        "edit_sign": edits.signs,
        "edit_pending": edits.is_pending,
        "community": reader.communities,
        "inferred": reader.inferred,
    }
    return Data(words=reader.words, **{name: torch.tensor(array) for name, array in arrays.items()})


def _build_edit_arrays(reader: ExportReader) -> _EditArrays:
    edits = reader.edit_records
    edited_words = [edit[key] for key in ("word", "word2") for edit in edits]
    indices = find_row_indices(reader.words, edited_words).reshape(2, -1)
    return _EditArrays(
        np.hstack([indices, indices[::-1]]),
        np.array([_SIGN_BY_EDIT_KIND[edit["kind"]] for edit in edits] * 2, np.int64),
        np.array([edit["pending"] for edit in edits] * 2, bool),
    )
