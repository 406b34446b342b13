"""The matrix that grows and is reordered in place."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.ingest import matrix_buffer


@given(st.permutations(range(40)), st.integers(1, 40), st.integers(2, 30))
def test_reorder_rows_any_order_equals_fancy_indexing(
    monkeypatch, permutation, row_count, batch_value_count
):
    monkeypatch.setattr(matrix_buffer, "BATCH_VALUE_COUNT", batch_value_count)
    buffer, rows = matrix_buffer.MatrixBuffer(2, "f4"), np.arange(80).reshape(40, 2)
    for batch in np.array_split(rows, 7):
        buffer.append_rows(batch)
    row_indices = np.array(permutation[:row_count])
    assert buffer.reorder_rows(row_indices).tolist() == rows[row_indices].tolist()
