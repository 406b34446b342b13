"""Move edited words until linked pairs are neighbours and cut pairs are not."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from wordstrata.core.arrays import find_row_indices
from wordstrata.core.constants import EditKind
from wordstrata.core.records import Edits
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.linalg import normalize_rows
from wordstrata.embedding.neighbours.search import find_nearest

_MAX_ITERATIONS = 400
_COSINE_MARGIN = 0.002  # Large enough that rounding cannot undo an edit.
_MIN_STEP_SIZE = 0.002
_MAX_STEP_SIZE = 0.1
_NOISE_SCALE = 1e-4


def merge_edits(parent_edits: Iterable[Edits]) -> Edits:
    """Return the sorted union of `parent_edits`, without the pairs on which they disagree."""
    kinds_by_pair: dict[tuple[str, str], set[EditKind]] = {}
    for edits in parent_edits:
        for pair, kind in edits.items():
            kinds_by_pair.setdefault(pair, set()).add(kind)
    return {pair: kinds.pop() for pair, kinds in sorted(kinds_by_pair.items()) if len(kinds) == 1}


def apply_edit_constraints(
    unit_vectors: Tensor, words: list[str], edits: Edits, neighbour_count: int
) -> Tensor:
    """Move the edited words, and no others, until every edit is satisfied.

    Each edit is two hinge constraints, one for each of its words. A constraint compares the pair's
    cosine with the word's cosine to a boundary neighbour: the unedited neighbour that a linked
    partner must outrank, or that must outrank a cut partner.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions). Not modified.
    words
        The word of each row.
    edits
        The pairs to link and to cut.
    neighbour_count
        The number of edges stored for each word. A link must hold, and a cut must be absent, both
        among that many neighbours and among the default number.

    Returns
    -------
    Tensor
        The constrained unit vectors. If the edits cannot all be satisfied, those of the iteration
        with the fewest violations.
    """
    if not edits:
        return unit_vectors
    device, word_count = unit_vectors.device, len(unit_vectors)
    pairs = find_row_indices(words, [word for pair in edits for word in pair]).reshape(-1, 2)
    sources, partners = torch.from_numpy(np.concatenate([pairs, pairs[:, ::-1]])).to(device).T
    is_link = torch.tensor([kind == EditKind.LINK for kind in edits.values()] * 2, device=device)
    signs = 2.0 * is_link[:, None] - 1
    # A position is an index into `edited_indices`.
    edited_indices, source_positions = sources.unique(return_inverse=True)
    partner_positions = source_positions.roll(len(edits))

    # Ranks are zero-based among the unedited neighbours. Each of a word's links occupies one rank.
    link_limit, cut_limit = sorted((neighbour_count, DEFAULT_NEIGHBOUR_COUNT))
    link_counts = torch.bincount(source_positions[is_link], minlength=len(edited_indices))
    boundary_ranks = torch.where(is_link, link_limit - link_counts[source_positions], cut_limit - 1)
    search_depth = cut_limit + int(torch.bincount(source_positions).max()) + 2
    excluded_keys = torch.cat(
        [sources * word_count + partners, edited_indices * word_count + edited_indices]
    )

    rng = np.random.default_rng(0)  # Separate, so that edits do not change the run's other draws.
    vectors, best_vectors = unit_vectors.clone(), unit_vectors[edited_indices]
    min_violation_count = len(sources) + 1
    for _ in range(_MAX_ITERATIONS):
        neighbours = find_nearest(vectors[edited_indices], vectors, search_depth)[1]
        is_unedited = ~torch.isin(edited_indices[:, None] * word_count + neighbours, excluded_keys)
        boundary_indices, has_boundary = _select_boundary_neighbours(
            neighbours[source_positions], is_unedited[source_positions], boundary_ranks
        )
        source_vectors, partner_vectors = vectors[sources], vectors[partners]
        source_gradients = signs * (partner_vectors - vectors[boundary_indices])
        hinge_losses = _COSINE_MARGIN - (source_vectors * source_gradients).sum(1)
        is_violated = (hinge_losses > 0) & has_boundary
        if (violation_count := int(is_violated.sum())) < min_violation_count:
            best_vectors, min_violation_count = vectors[edited_indices], violation_count
        if not violation_count:
            break

        step_sizes = is_violated * (hinge_losses / 2).clamp(_MIN_STEP_SIZE, _MAX_STEP_SIZE)
        # The noise separates two words with equal vectors, whose updates would be equal too.
        noise = torch.from_numpy(rng.standard_normal(source_vectors.shape, np.float32)).to(device)
        noise = _NOISE_SCALE * noise
        source_directions = _project_to_tangent(source_vectors, source_gradients + noise)
        partner_directions = _project_to_tangent(partner_vectors, signs * source_vectors - noise)
        updates = torch.zeros_like(best_vectors)
        updates.index_add_(0, source_positions, step_sizes[:, None] * source_directions)
        updates.index_add_(0, partner_positions, step_sizes[:, None] * partner_directions)
        updates /= (updates.norm(dim=1, keepdim=True) / _MAX_STEP_SIZE).clamp_min(1)
        vectors[edited_indices] = normalize_rows(vectors[edited_indices] + updates)
    vectors[edited_indices] = best_vectors
    return vectors


def _select_boundary_neighbours(
    neighbours: Tensor, is_unedited: Tensor, ranks: Tensor
) -> tuple[Tensor, Tensor]:
    """Return each row's unedited neighbour of the given rank, and whether the row has any.

    If the vocabulary is too small for the rank, the furthest unedited neighbour is selected.
    """
    unedited_counts = is_unedited.cumsum(1)
    ranks = ranks.minimum(unedited_counts[:, -1] - 1).clamp_min(0)
    columns = (unedited_counts <= ranks[:, None]).sum(1)
    column_count = neighbours.shape[1]
    selected = neighbours.gather(1, columns.clamp_max(column_count - 1)[:, None])[:, 0]
    return selected, columns < column_count


def _project_to_tangent(unit_vectors: Tensor, gradients: Tensor) -> Tensor:
    """Project each gradient onto the sphere's tangent space at its vector, and normalise it."""
    radial_components = (gradients * unit_vectors).sum(1, keepdim=True)
    return normalize_rows(gradients - radial_components * unit_vectors)
