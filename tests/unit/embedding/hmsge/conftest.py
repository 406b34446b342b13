"""Fixtures of the HM-SGE tests."""

import pytest
lazy import torch  # The root conftest.py sets OMP_NUM_THREADS after this module is imported.


@pytest.fixture
def run_with_threads():
    """A function that sets torch's thread count, and then returns the result of a callable."""
    original_thread_count = torch.get_num_threads()

    def run_function(thread_count, function):
        torch.set_num_threads(thread_count)
        return function()

    yield run_function
    torch.set_num_threads(original_thread_count)
