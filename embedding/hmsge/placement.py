"""Place words in a trained HM-SGE graph, whose other vectors stay fixed.

A trained graph is close to a linear function of features that need no fit: the inputs' principal
components, which for the joint graph are smoothed. The function is estimated on the fixed words.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from wordstrata.core.arrays import BoolArray, Float32Array
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.errors import InputError
from wordstrata.core.records import AlignedModality, Edges, Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.devices import download_array, resolve_device, upload_array
from wordstrata.embedding.hmsge.inputs import PreparedInputs
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.linalg import compute_gram, normalize_rows
from wordstrata.embedding.namespaces import scale_to_unit_norm
from wordstrata.embedding.neighbours.brute_force import find_nearest_others
from wordstrata.embedding.neighbours.search import find_nearest

# The penalty on the map's distance from a scaled rotation, which few words determine well.
_RIDGE_PENALTY = 3.0


class VectorPredictor:
    """Predicts the vector that a run on `inputs` would give each word, in a trained graph's axes.

    Parameters
    ----------
    settings
        The run's settings.
    inputs
        The inputs of both the fixed words and the words to place.
    """

    def __init__(self, settings: HMSGE, inputs: PreparedInputs) -> None:
        self._settings = settings
        self._inputs = inputs

    def predict_vectors(self, graph_name: str, vectors: Tensor, is_fixed: Tensor) -> Tensor:
        """Predict every word's vector from those of the fixed words.

        Parameters
        ----------
        graph_name
            "joint", or the name of a modality.
        vectors
            The graph's vectors, shape (word_count, dimensions). Only the fixed rows are read.
        is_fixed
            Whether each word has a vector that is valid for its inputs. At least one must.

        Returns
        -------
        Tensor
            Unit vectors of the same shape.
        """
        fixed_vectors = vectors[is_fixed]
        candidates = [self._inputs.joint_components]
        if graph_name == JOINT_GRAPH and self._settings.smoothing:
            candidates.append(self._smoothed_components)
        # Only the last joint version of a run is smoothed, so the better fit is selected.
        predictions = min(
            (_predict_linearly(features, is_fixed, fixed_vectors) for features in candidates),
            key=lambda rows: float((rows[is_fixed] - fixed_vectors).norm(dim=1).double().mean()),
        )
        return normalize_rows(predictions, out=predictions)

    @cached_property
    def _smoothed_components(self) -> Tensor:
        inputs, components = self._inputs, self._inputs.joint_components
        targets = torch.cat([edges.targets for edges in inputs.edges.values()], 1)
        is_edge = torch.cat([edges.mask for edges in inputs.edges.values()], 1) > 0
        cosines = inputs.compute_mean_cosines(targets, is_edge, components.argmax(1))
        return inputs.smooth_vectors(targets, cosines, components)


def place_vectors(
    settings: HMSGE,
    inputs: Mapping[str, AlignedModality],
    graph: Modality,
    queries: Mapping[str, Float32Array],
    *,
    graph_name: str = JOINT_GRAPH,
    device: str = "cpu",
) -> Float32Array:
    """Compute the vectors that `add_words` would give new words with the inputs in `queries`.

    As in a run, the new words can be each other's neighbours, so each depends slightly on the
    others of the call.

    Parameters
    ----------
    settings
        The settings of the run.
    inputs
        All inputs of the run, with one row for each word of `graph`.
    graph
        The words and vectors of the trained version.
    queries
        The new words' vectors in some of the modalities, each of shape (query_count, dimensions).
        A row of zeros means that the word lacks the modality.
    graph_name
        The version's graph: "joint", or the name of a modality.
    device
        "auto", "cpu" or "cuda".

    Returns
    -------
    ndarray
        Unit vectors, shape (query_count, dimensions of `graph`).

    Raises
    ------
    InputError
        If `queries` has an unknown modality, a matrix of the wrong shape, a value that is not
        finite, or a word without any vector.
    """
    matrices = _validate_queries(queries, inputs)
    word_count, query_count = len(graph.words), len(next(iter(matrices.values())))
    if not query_count:
        return graph.vectors[:0].copy()
    words = [*graph.words, *(f"row {index}" for index in range(query_count))]
    extended_inputs = {name: _append_rows(inputs[name], matrices[name]) for name in inputs}
    torch_device = resolve_device(device)
    prepared_inputs = PreparedInputs(settings, words, extended_inputs, torch_device)
    vectors = upload_array(np.pad(graph.vectors, ((0, query_count), (0, 0))), torch_device)
    is_fixed = torch.arange(len(words), device=torch_device) < word_count
    predictor = VectorPredictor(settings, prepared_inputs)
    predictions = predictor.predict_vectors(graph_name, vectors, is_fixed)
    return download_array(predictions[word_count:].clone())


def _predict_linearly(features: Tensor, is_fixed: Tensor, fixed_vectors: Tensor) -> Tensor:
    """Map all `features` by the ridge regression of `fixed_vectors` on the fixed words' features.

    The regression shrinks towards the orthogonal Procrustes solution. Shrinking towards 0 would
    drop whatever the fixed words do not span, and so make a new word too similar to them.
    """
    fixed_features = features[is_fixed]
    feature_mean, vector_mean = fixed_features.mean(0), fixed_vectors.mean(0)
    gram = compute_gram(fixed_features.sub_(feature_mean)).double()
    covariance = (fixed_features.T @ fixed_vectors).double()
    left_vectors, singular_values, right_vectors = torch.linalg.svd(covariance, full_matrices=False)
    rotation = left_vectors @ right_vectors
    rotation *= singular_values.sum() / (gram @ rotation * rotation).sum().clamp_min(1e-12)
    gram.diagonal().add_(_RIDGE_PENALTY)
    weights = torch.linalg.solve(gram, covariance + _RIDGE_PENALTY * rotation).float()
    return torch.addmm(vector_mean - feature_mean @ weights, features, weights)


def _validate_queries(
    queries: Mapping[str, Float32Array], inputs: Mapping[str, AlignedModality]
) -> dict[str, Float32Array]:
    """Return a float32 matrix for every modality, with zeros for one that `queries` omits."""
    if not queries or queries.keys() - inputs.keys():
        raise InputError(
            f"The new words must have vectors in the run's modalities, "
            f"{format_truncated_list(inputs)}, not in {sorted(queries)}."
        )
    query_count, matrices = len(next(iter(queries.values()))), {}
    for name, modality in inputs.items():
        shape = query_count, modality.vectors.shape[1]
        with np.errstate(over="ignore"):
            matrices[name] = np.asarray(queries.get(name, np.zeros(shape)), np.float32)
        if matrices[name].shape != shape:
            raise InputError(
                f"The new words' vectors in {name!r} must have the shape {shape}, not "
                f"{matrices[name].shape}."
            )
        if not np.isfinite(matrices[name]).all():
            raise InputError(f"The new words' vectors in {name!r} must be finite in float32.")
    has_vector = np.any([matrix.any(1) for matrix in matrices.values()], axis=0)
    if not has_vector.all():
        raise InputError(
            f"The new word in row {has_vector.argmin()} has only zeros. It needs a vector in at "
            "least one modality."
        )
    return matrices


def _append_rows(modality: AlignedModality, rows: Float32Array) -> AlignedModality:
    """Append `rows` to a modality, and update its edges' targets as a new search would."""
    present: BoolArray = np.concat([modality.present, rows.any(1)])
    vectors = np.concat([modality.vectors, rows])
    old_count, edges = int(modality.present.sum()), modality.edges
    # The search runs over the present rows, to which the stored targets are converted.
    targets = (present.cumsum() - 1)[edges.targets[modality.present]]
    cosines = edges.cosines[modality.present]
    present_vectors = vectors[present]
    if new_count := len(present_vectors) - old_count:
        unit_vectors = scale_to_unit_norm(present_vectors)
        degree = targets.shape[1]
        k = min(max(degree, DEFAULT_NEIGHBOUR_COUNT), degree + new_count, len(unit_vectors) - 1)
        old_vectors, new_vectors = np.split(unit_vectors, [old_count])
        new_cosines, new_targets = find_nearest(old_vectors, new_vectors, k)
        cosines = np.hstack([cosines, new_cosines])
        targets = np.hstack([targets, old_count + new_targets])
        order = np.argsort(-cosines, axis=1, kind="stable")[:, :k]
        new_indices = old_count + np.arange(new_count)
        new_cosines, new_targets = find_nearest_others(unit_vectors, new_indices, k)
        cosines = np.vstack([np.take_along_axis(cosines, order, 1), new_cosines])
        targets = np.vstack([np.take_along_axis(targets, order, 1), new_targets])
    uniform_weights = np.full_like(cosines, 1 / cosines.shape[1])  # Placement reads no weight.
    edges = Edges(targets, cosines, uniform_weights)
    extended = AlignedModality.from_present_rows(present_vectors, present, edges)
    return replace(extended, is_graph=modality.is_graph)
