"""Tests of the detection of a duplicated write in a transaction log."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.graphstore.local.transaction_log import measure_duplicated_suffix


@given(st.integers(0, 5_000), st.integers(64, 5_000), st.integers(0, 2_000))
def test_measure_duplicated_suffix_finds_only_a_repeated_write(log_size, write_size, padding_size):
    rng, padding = np.random.default_rng(log_size), bytes(padding_size)
    log, last_write = padding + rng.bytes(log_size) + b"\1", rng.bytes(write_size) + b"\2"
    assert measure_duplicated_suffix(log + last_write + last_write) == len(last_write)
    assert measure_duplicated_suffix(log + last_write) == 0
    assert measure_duplicated_suffix(log + last_write + padding) == 0
