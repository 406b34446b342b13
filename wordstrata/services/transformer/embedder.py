"""Map samples to the joint vectors of a fitted run: look up the known ones, and place the rest."""

import logging

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from wordstrata.core.arrays import Float32Array, Int64Array, find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.services.ingestion.row_comparison import is_within_tolerance
from wordstrata.services.training.memory_run import FittedRun
from wordstrata.services.transformer.samples import Samples
lazy from wordstrata.embedding.hmsge.placement import place_vectors

_MAX_COMPONENT_COUNT = 1_024

_logger = logging.getLogger(__name__)


def embed_samples(run: FittedRun, samples: Samples, device: str, *, by_word: bool) -> Float32Array:
    """Compute a joint vector for each sample.

    Parameters
    ----------
    run
        The fitted run.
    samples
        The rows to embed.
    device
        "auto", "cpu" or "cuda".
    by_word
        Whether a sample is looked up by its word. Otherwise it is looked up by its vectors.

    Returns
    -------
    Float32Array
        The fitted vector of a sample whose inputs are those that were fitted, up to rounding. Any
        other sample is placed as a new word, and one without any modality is zero.

    Raises
    ------
    InputError
        If a modality has another number of dimensions than the fitted one.
    """
    for name, rows in samples.vectors.items():
        if rows.shape[1] != (dimensions := run.inputs[name].vectors.shape[1]):
            raise InputError(
                f"`X[{name!r}]` has {rows.shape[1]:,} dimensions, but the fitted modality has "
                f"{dimensions:,}."
            )
    if by_word:
        indices = find_row_indices(run.joint.words, samples.list_names())
    else:
        indices = _find_nearest_rows(run, samples)
    is_known, has_modality = indices >= 0, np.zeros(len(samples), bool)
    for name, rows in samples.vectors.items():
        is_present = rows.any(1)
        is_equal = is_within_tolerance(rows, run.inputs[name].vectors[indices])
        is_known &= is_equal | (by_word & ~is_present)
        has_modality |= is_present
    vectors = run.joint.vectors[indices]
    vectors[~is_known] = 0
    if (is_new := ~is_known & has_modality).any():
        settings = run.method if isinstance(run.method, HMSGE) else _choose_settings(run)
        queries = {name: rows[is_new] for name, rows in samples.vectors.items()}
        vectors[is_new] = place_vectors(settings, run.inputs, run.joint, queries, device=device)
    if len(empty_indices := np.flatnonzero(~is_known & ~has_modality)):
        names = samples.list_names()
        listing = format_truncated_list([names[index] for index in empty_indices])
        _logger.warning("%s of `X` has no features, so its joint vector is zero.", listing)
    return vectors


def _choose_settings(run: FittedRun) -> HMSGE:
    """Return the settings with which to place words in the graph of another method."""
    width = max(modality.vectors.shape[1] for modality in run.inputs.values())
    # With more components than fitted words, part of a new vector would be arbitrary.
    determined_count = max(2, len(run.joint.words) // (2 * len(run.inputs)))
    return HMSGE(dimensions=min(width, determined_count, _MAX_COMPONENT_COUNT))


def _find_nearest_rows(run: FittedRun, samples: Samples) -> Int64Array:
    """Return the first fitted row that equals each sample, or else the nearest one."""
    fitted_rows = np.hstack([run.inputs[name].vectors for name in samples.vectors])
    rows = np.hstack(list(samples.vectors.values()))
    index_by_bytes = {row.tobytes(): index for index, row in reversed(list(enumerate(fitted_rows)))}
    indices = np.array([index_by_bytes.get(row.tobytes(), -1) for row in rows], np.int64)
    # In a pipeline, an earlier step's `transform` can round differently from its `fit_transform`.
    if (is_unmatched := indices < 0).any():
        indices[is_unmatched] = pairwise_distances_argmin(rows[is_unmatched], fitted_rows)
    return indices
