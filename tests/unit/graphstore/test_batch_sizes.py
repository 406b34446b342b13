"""The batches of words that differ in degree."""

from hypothesis import given
from hypothesis import strategies as st

from wordstrata.graphstore.batch_sizes import slice_by_size


@given(st.lists(st.integers(0, 12)))
def test_slice_by_size_covers_sizes_with_maximal_bounded_slices(sizes):
    slices = list(slice_by_size(sizes, 10))
    assert [size for batch in slices for size in sizes[batch]] == sizes
    assert all(sum(sizes[batch]) <= 10 or len(sizes[batch]) == 1 for batch in slices)
    assert all(sum(sizes[batch.start : batch.stop + 1]) > 10 for batch in slices[:-1])
