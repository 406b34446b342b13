"""Standardise a run's input features, and impute them for words that lack a modality."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from wordstrata.core.constants import EDGE_TEMPERATURE
from wordstrata.core.errors import InputError
from wordstrata.core.records import AlignedModality
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.devices import upload_array
from wordstrata.embedding.linalg import (
    compute_gram,
    normalize_rows,
    reduce_columns_by_qr,
    select_rows,
)
from wordstrata.embedding.neighbours.search import find_nearest

_RIDGE_PENALTY = 2.0  # Assumes unit vectors.


def prepare_features(
    words: list[str],
    inputs: Mapping[str, AlignedModality],
    device: torch.device,
    *,
    ridge: bool = False,
) -> dict[str, Tensor]:
    """Compute a standardised unit vector for every word in every modality.

    Parameters
    ----------
    words
        The run's vocabulary.
    inputs
        The modalities, by name.
    device
        The device of the result.
    ridge
        Whether a missing vector is predicted by ridge regression from the word's other modalities.
        Otherwise it is the weighted mean of the vectors of the word's nearest neighbours there.
        That always applies to a graph, whose many small clusters no linear map predicts.

    Returns
    -------
    dict
        A matrix of shape (word_count, dimensions) for each modality.

    Raises
    ------
    InputError
        If a modality has zero variance, or shares no word with any modality of a word that lacks
        it.
    """
    is_present = {
        name: torch.from_numpy(modality.present).to(device) for name, modality in inputs.items()
    }
    features = {
        name: _standardise_modality(name, upload_array(modality.vectors, device), is_present[name])
        for name, modality in inputs.items()
    }
    for name, vectors in features.items():
        is_linear = ridge and not inputs[name].is_graph
        impute_vectors = _impute_by_ridge if is_linear else impute_from_neighbours
        is_missing = ~is_present[name]
        is_unresolved = is_missing.clone()
        for source_name, source_vectors in features.items():
            is_query = is_present[source_name] & is_missing
            is_donor = is_present[source_name] & is_present[name]
            if is_query.any() and is_donor.any():
                vectors[is_query] += impute_vectors(
                    source_vectors[is_query], source_vectors[is_donor], vectors[is_donor]
                )
                is_unresolved &= ~is_query
        if is_unresolved.any():
            unresolved_words = [words[index] for index in is_unresolved.nonzero()[:, 0].tolist()]
            raise InputError(
                f"Modality {name!r} cannot be inferred for "
                f"{format_truncated_list(unresolved_words)}: their modalities share no word with "
                "it. Change `modalities` (--modalities) or `words` (--words)."
            )
        vectors[is_missing] = normalize_rows(vectors[is_missing])
    return features


def impute_from_neighbours(queries: Tensor, donors: Tensor, donor_values: Tensor) -> Tensor:
    """Average the values of each query's nearest donors, with the weights of graph edges.

    Parameters
    ----------
    queries, donors
        Unit vectors in the same space, with shapes (query_count, dimensions) and
        (donor_count, dimensions).
    donor_values
        Shape (donor_count, value_dimensions).

    Returns
    -------
    Tensor
        Shape (query_count, value_dimensions).
    """
    cosines, donor_indices = find_nearest(queries, donors, DEFAULT_NEIGHBOUR_COUNT)
    weights = (cosines / EDGE_TEMPERATURE).softmax(1)
    return embedding_bag(donor_indices, donor_values, mode="sum", per_sample_weights=weights)


def compute_modality_weights(stds: Mapping[str, float], balance: float) -> dict[str, float]:
    """Weight each modality inversely to the standard deviation σ of its cosines.

    Parameters
    ----------
    stds
        The σ of each modality.
    balance
        Caps the weights, because a modality of pure noise has the smallest σ.

    Returns
    -------
    dict
        `min(max(σ) / σ_m, 1 + balance)` for each modality m.
    """
    return {name: min(max(stds.values()) / std, 1 + balance) for name, std in stds.items()}


def _impute_by_ridge(queries: Tensor, donors: Tensor, donor_values: Tensor) -> Tensor:
    reduced = reduce_columns_by_qr(torch.cat([queries, donors]))
    queries, donors = reduced.split([len(queries), len(donors)])
    gram = compute_gram(donors)
    gram.diagonal().add_(_RIDGE_PENALTY)
    predictions: Tensor = queries @ torch.linalg.solve(gram, donors.T @ donor_values)
    return predictions


def _standardise_modality(name: str, vectors: Tensor, is_present: Tensor) -> Tensor:
    """Standardise the rows that are present, and leave the others zero."""
    unit_vectors = normalize_rows(select_rows(vectors, is_present))
    # The last row nearly always differs, which saves a pass over the matrix.
    if all(
        (rows - unit_vectors[0]).abs_().max() < 1e-6 for rows in (unit_vectors[-1], unit_vectors)
    ):
        raise InputError(
            f"Modality {name!r} has zero variance: all {len(unit_vectors):,} normalised vectors "
            "are equal. Remove it from `modalities` (--modalities)."
        )
    standardised = normalize_rows(unit_vectors.sub_(unit_vectors.mean(0)), out=unit_vectors)
    if len(standardised) == len(vectors):
        return standardised
    return standardised.new_zeros(vectors.shape).index_put_((is_present,), standardised)
