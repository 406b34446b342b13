"""The cache that concurrent requests for a map share."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from wordstrata.explorer.map_cache import cache_across_requests


def test_cache_across_requests_during_computation_blocks_only_equal_calls():
    has_started, may_finish, computed_keys = Event(), Event(), []

    @cache_across_requests(2)
    def compute_value(key):
        computed_keys.append(key)
        if key == "slow":
            has_started.set()
            assert may_finish.wait(10)
        return key.upper()

    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(compute_value, "slow") for _ in range(2)]
        assert has_started.wait(10)
        assert pool.submit(compute_value, "fast").result() == "FAST"
        may_finish.set()
    assert [future.result() for future in futures] == ["SLOW", "SLOW"]
    assert computed_keys == ["slow", "fast"]


def test_cache_across_requests_after_exception_computes_again():
    values = []
    pop_value = cache_across_requests(1)(values.pop)
    with pytest.raises(IndexError):
        pop_value()
    values.append(3)
    assert [pop_value(), pop_value()] == [3, 3]
