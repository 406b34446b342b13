"""Minimise the HM-SGE loss with Adam on the unit sphere, over shuffled blocks."""

import math

import numpy as np
import torch
from torch import Tensor

from wordstrata.embedding.devices import copy_to_device
from wordstrata.embedding.distributed import broadcast_call
from wordstrata.embedding.hmsge.objective import Objective
from wordstrata.embedding.linalg import normalize_rows

_FIRST_MOMENT_DECAY = 0.9
_SECOND_MOMENT_DECAY = 0.999


@broadcast_call
def minimise_objective(
    objective: Objective,
    initial_vectors: Tensor,
    rng: np.random.Generator,
    *,
    step_count: int,
    learning_rate: float,
    block_size: int | None,
) -> tuple[Tensor, Tensor]:
    """Run Adam, renormalising the vectors after each step. No step synchronises with a GPU.

    All coordinates share one second moment, so the result does not depend on the choice of axes.

    Parameters
    ----------
    objective
        The loss and its gradient.
    initial_vectors
        Shape (word_count, dimensions). Not modified.
    rng
        The generator that shuffles the words into blocks.
    step_count
        The number of gradient steps.
    learning_rate
        The initial learning rate, which decays linearly to 0.
    block_size
        The maximum number of words in a block. None is a single block.

    Returns
    -------
    unit_vectors : Tensor
        The fitted vectors.
    loss : Tensor
        Their mean loss per word, a scalar.
    """
    vectors = normalize_rows(initial_vectors)
    word_count = len(vectors)
    block_count = math.ceil(word_count / (block_size or word_count))
    first_moment, second_moment = torch.zeros_like(vectors), vectors.new_zeros(())
    for step in range(step_count):
        if step == 0 or block_count > 1:
            permutation = copy_to_device(rng.permutation(word_count), vectors.device)
            objective.assign_blocks(permutation, block_count)
        gradient = objective.compute_gradient(vectors)
        first_moment.lerp_(gradient, 1 - _FIRST_MOMENT_DECAY)
        # The mean over words is in float64, so that the thread count does not affect the result.
        mean_square = gradient.norm(dim=1).double().square_().mean() / gradient.shape[1]
        second_moment.lerp_(mean_square.to(second_moment.dtype), 1 - _SECOND_MOMENT_DECAY)
        corrected_second_moment = second_moment / (1 - _SECOND_MOMENT_DECAY ** (step + 1))
        denominator = corrected_second_moment.sqrt_().clamp_min_(1e-12)
        decayed_rate = learning_rate * (1 - step / step_count)
        step_size = decayed_rate / (1 - _FIRST_MOMENT_DECAY ** (step + 1))
        vectors.addcmul_(first_moment, -step_size / denominator)
        normalize_rows(vectors, out=vectors)
    return vectors, objective.compute_loss(vectors) / word_count
