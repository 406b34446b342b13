"""A SplitMix64 pseudorandom number generator for the kernel, whose state is one 64-bit integer."""

import numpy as np
from numpy.typing import NDArray

from wordstrata.embedding.skipgram.matmul_kernels import kernel_njit

_BERNOULLI_RESOLUTION = 1 << 24  # float32 represents every integer up to this exactly.


@kernel_njit
def _generate_bits(state: NDArray[np.uint64]) -> np.uint64:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@kernel_njit
def sample_integer(state: NDArray[np.uint64], stop: int) -> int:
    """Advance `state`, and return a uniform integer in `range(stop)`, for `stop` up to 2**32."""
    high_bits = _generate_bits(state) >> np.uint64(32)
    return int(np.int64(high_bits * np.uint64(stop) >> np.uint64(32)))


@kernel_njit
def sample_bernoulli(state: NDArray[np.uint64], probability: np.float32) -> bool:
    """Advance `state`, and return True with the given `probability`."""
    sample = np.float32(sample_integer(state, _BERNOULLI_RESOLUTION))
    return bool(sample < probability * np.float32(_BERNOULLI_RESOLUTION))
