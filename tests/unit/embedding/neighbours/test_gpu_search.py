"""The GPU search, with its kernel run by Triton's interpreter."""

import numpy as np
import pytest
import torch

from support.clustered_vectors import make_clustered_unit_vectors
from support.samples import compute_cosines
from wordstrata.embedding.linalg import normalize_rows
from wordstrata.embedding.neighbours import gpu_search

triton = pytest.importorskip("triton")

from wordstrata.embedding.neighbours import triton_kernel  # noqa: E402


@pytest.fixture
def interpreted_kernel(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    kernel = triton.jit(triton_kernel._find_bucket_maxima.fn)
    monkeypatch.setattr(triton_kernel, "_find_bucket_maxima", kernel)


def compute_bucket_maxima_by_matmul(queries, keys, key_terms, tile_factor):
    products = (queries.float() @ keys.float().flatten(0, 1).T).long()  # Exact below 2²⁴.
    scores = products.view(len(queries), *key_terms.shape) * tile_factor + key_terms
    assert torch.equal(scores, scores.int().long())
    return scores.amax(1).int()


@pytest.fixture
def reference_kernel(monkeypatch):
    monkeypatch.setattr(gpu_search, "compute_bucket_maxima", compute_bucket_maxima_by_matmul)


def compute_recall(vectors, cosines, indices):
    all_cosines = compute_cosines(vectors.double().numpy())
    found_cosines = np.take_along_axis(all_cosines, indices.numpy(), 1)
    np.testing.assert_allclose(cosines, found_cosines, atol=1e-6)
    assert (np.diff(indices.sort().values) > 0).all()
    k = indices.shape[1]
    return (found_cosines >= np.partition(all_cosines, -k)[:, -k, None] - 1e-6).mean()


@pytest.mark.usefixtures("interpreted_kernel")
@pytest.mark.parametrize("column_count", [128, 384, 640])
def test_compute_bucket_maxima_matches_matrix_product(column_count):
    generator = torch.Generator().manual_seed(0)
    queries, keys = (
        torch.randint(-127, 128, (*shape, column_count), generator=generator, dtype=torch.int8)
        for shape in ((256,), (2, 128))
    )
    key_terms = torch.randint(-(10**6), 10**6, (2, 128), generator=generator, dtype=torch.int32)
    expected = compute_bucket_maxima_by_matmul(queries, keys, key_terms, 4)
    assert torch.equal(triton_kernel.compute_bucket_maxima(queries, keys, key_terms, 4), expected)


@pytest.mark.usefixtures("interpreted_kernel")
def test_search_on_tensor_cores_with_interpreted_kernel_finds_neighbours():
    vectors = make_clustered_unit_vectors(250)
    cosines, indices, recall = gpu_search.search_on_tensor_cores(vectors, 1, slice(0, 250))
    assert recall == compute_recall(vectors, cosines, indices) == 1


def test_supports_kernel_without_c_compiler_warns_and_returns_false(monkeypatch, caplog):
    def load_driver():
        raise RuntimeError("Failed to find C compiler.")

    supports_kernel = gpu_search.supports_kernel.__wrapped__
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(gpu_search, "load_driver", lambda: None)
    assert supports_kernel(torch.device("cuda"))
    monkeypatch.setattr(gpu_search, "load_driver", load_driver)
    assert not supports_kernel(torch.device("cuda"))
    assert "Failed to find C compiler." in caplog.text


def make_vectors(cluster_ids, spread):
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((cluster_ids.max() + 1, 24), np.float32)
    noise = spread * rng.standard_normal((len(cluster_ids), 24), np.float32)
    return normalize_rows(torch.from_numpy(centres[cluster_ids] + noise))


ROWS = np.arange(1_600)


@pytest.mark.usefixtures("reference_kernel")
@pytest.mark.parametrize(
    ("cluster_ids", "spread"),
    [(ROWS // 4, 0.3), (ROWS % 768, 0.3), (ROWS // 200, 0.003), (ROWS // 200, 0), (ROWS // 2, 0)],
    ids=["adjacent", "period of the buckets", "below 8 bits", "many duplicates", "duplicates"],
)
def test_search_on_tensor_cores_with_structured_rows_reports_its_recall(cluster_ids, spread):
    vectors = make_vectors(cluster_ids, spread)
    cosines, indices, recall = gpu_search.search_on_tensor_cores(vectors, 3, slice(0, len(ROWS)))
    assert recall >= gpu_search.MIN_RECALL
    assert recall == pytest.approx(compute_recall(vectors, cosines, indices), abs=0.001)


@pytest.mark.usefixtures("reference_kernel")
def test_search_on_tensor_cores_with_some_rows_equals_the_complete_result():
    vectors = make_vectors(ROWS[:600] // 4, 0.3)
    _, indices, recall = gpu_search.search_on_tensor_cores(vectors, 3, slice(0, 600))
    _, rank_indices, rank_recall = gpu_search.search_on_tensor_cores(vectors, 3, slice(90, 120))
    assert (rank_indices.tolist(), rank_recall) == (indices[90:120].tolist(), recall)


@pytest.mark.usefixtures("reference_kernel")
def test_search_on_tensor_cores_with_low_recall_returns_none(monkeypatch):
    monkeypatch.setattr(gpu_search, "BUCKETS_PER_NEIGHBOUR", 1)
    assert gpu_search.search_on_tensor_cores(make_vectors(ROWS[:800], 0), 10, slice(0, 1)) is None
