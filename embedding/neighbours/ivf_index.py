"""An inverted-file (IVF) index that calibrates its probe margin and measures its recall.

The rows are clustered into cells. A row probes every cell whose centroid's cosine is within a
margin of the nearest centroid's. Two samples are searched exactly: one calibrates the margin, and
the other measures the recall.
"""

import math

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.embedding.kmeans import assign_to_centroids, compute_centroids, find_communities
from wordstrata.embedding.neighbours.brute_force import measure_recall
from wordstrata.embedding.neighbours.top_k import TopKBuffer
from wordstrata.embedding.parallel import run_kernel

MIN_RECALL = 0.99
"""A result with a lower measured recall is discarded."""

_TARGET_RECALL = 0.996
_SAMPLE_SIZE = 1_000
_TRAINING_ROWS_PER_CELL = 40
# A fraction of all pairs of rows. By symmetry, the exact search computes only half of them.
_MAX_PROBED_FRACTION = 0.4
_MAX_BATCH_FLOATS = 1 << 23


def search_ivf_index(
    vectors: Float32Array, k: int, rows: slice | Int64Array
) -> tuple[Float32Array, Int64Array, float] | None:
    """Build an index of the rows, and find the approximate nearest neighbours of some with it.

    Parameters
    ----------
    vectors
        Unit vectors, shape (row_count, dimensions), with more than 1,000 rows.
    k
        The number of neighbours, less than `row_count`.
    rows
        The rows whose neighbours are returned. Neither the index nor the recall depends on them.

    Returns
    -------
    tuple or None
        The result of `search.find_all_neighbours` for `rows`. None if the index would be no faster
        than an exact search, or if its recall is below `MIN_RECALL`.
    """
    rng = np.random.default_rng(0)
    shuffled_indices, cell_count = rng.permutation(len(vectors)), math.isqrt(len(vectors))
    training_indices = shuffled_indices[-cell_count * _TRAINING_ROWS_PER_CELL :]
    centroids = _train_centroids(vectors[training_indices], cell_count, rng)
    cell_ids = assign_to_centroids(vectors, centroids)
    cell_sizes = np.bincount(cell_ids, minlength=cell_count)
    row_indices = cell_ids.argsort(stable=True)
    buffer = TopKBuffer(vectors, k, row_indices)

    sample = buffer.positions[shuffled_indices[: 2 * _SAMPLE_SIZE]]
    calibration_positions, test_positions = sample[:_SAMPLE_SIZE], sample[_SAMPLE_SIZE:]
    buffer.search_exactly(sample)
    required_cells = cell_ids[buffer.get_lists(calibration_positions)[1]]
    exact_cosines = buffer.get_lists(test_positions)[0]
    buffer.clear_lists(sample)

    gaps = _compute_centroid_gaps(vectors[row_indices[calibration_positions]], centroids)
    margin = np.quantile(np.take_along_axis(gaps, required_cells.T, 0), _TARGET_RECALL)
    if (cell_sizes @ (gaps <= margin)).mean() > _MAX_PROBED_FRACTION * len(vectors):
        return None

    def probe_cells(start: int, stop: int, queries: Int64Array, gaps: Float32Array) -> None:
        gaps = gaps[:, start:stop]
        # Probing the nearest cell first tightens the limits, so later cells insert fewer rows.
        for is_probed in (gaps == 0, (gaps > 0) & (gaps <= margin)):
            cells, columns = np.divmod(np.flatnonzero(is_probed), stop - start)
            query_offsets = cells.searchsorted(np.arange(cell_count + 1))
            scans = query_offsets[:-1], query_offsets[1:], cell_stops - cell_sizes, cell_stops
            buffer.scan_candidates(queries[start + columns], np.column_stack(scans))

    cell_stops, positions = cell_sizes.cumsum(), np.union1d(buffer.positions[rows], test_positions)
    batch_count = math.ceil(len(positions) * cell_count / _MAX_BATCH_FLOATS)
    for batch in np.array_split(positions, batch_count):
        gaps = _compute_centroid_gaps(vectors[row_indices[batch]], centroids)
        run_kernel(probe_cells, slice(0, len(batch)), batch, gaps)
    # The cells that a row probes may hold fewer than k other rows in total.
    unfilled_positions = positions[np.isinf(buffer.get_lists(positions)[0][:, -1])]
    buffer.clear_lists(unfilled_positions)
    buffer.search_exactly(unfilled_positions)
    recall = measure_recall(buffer.get_lists(test_positions)[0], exact_cosines)
    return (*buffer.get_lists(buffer.positions[rows]), recall) if recall >= MIN_RECALL else None


def _train_centroids(
    vectors: Float32Array, cell_count: int, rng: np.random.Generator
) -> Float32Array:
    """Run k-means on shuffled `vectors`, with the first rows as the initial centroids."""
    initial_cell_ids = assign_to_centroids(vectors, vectors[:cell_count])
    cell_ids = find_communities(vectors, cell_count, rng, initial_cell_ids)
    centroids: Float32Array = compute_centroids(vectors, cell_ids, cell_count)
    return centroids


def _compute_centroid_gaps(vectors: Float32Array, centroids: Float32Array) -> Float32Array:
    """Return each row's largest cosine with a centroid minus each one: (cell_count, row_count)."""
    cosines = centroids @ vectors.T
    gaps: Float32Array = np.subtract(cosines.max(0), cosines, out=cosines)
    return gaps
