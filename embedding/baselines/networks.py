"""Initialisation, dropout and optimisation for the neural baselines.

All randomness comes from the step's generator, and none from torch's global one.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor


def initialise_parameter(
    shape: tuple[int, ...], rng: np.random.Generator, device: torch.device
) -> Tensor:
    """Create a Glorot-uniform weight matrix, or a zero bias vector.

    Parameters
    ----------
    shape
        Two sizes for a weight matrix, or one for a bias.
    rng
        The generator. A bias consumes samples too.
    device
        The device of the result.

    Returns
    -------
    Tensor
        A float32 tensor that requires a gradient.
    """
    bound = math.sqrt(6 / sum(shape)) if len(shape) > 1 else 0.0
    values = rng.uniform(-bound, bound, shape)
    return torch.tensor(values, dtype=torch.float32, device=device, requires_grad=True)


def create_dropout(
    probability: float, rng: np.random.Generator, device: torch.device
) -> Callable[[Tensor], Tensor]:
    """Create an inverted-dropout function with its own torch generator.

    Parameters
    ----------
    probability
        The probability that an element is set to zero, less than 1.
    rng
        The source of the torch generator's seed.
    device
        The device of the tensors to which dropout is applied.

    Returns
    -------
    Callable
        Maps a tensor to a masked and rescaled copy.
    """
    generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))

    def apply_dropout(activations: Tensor) -> Tensor:
        samples = torch.rand(activations.shape, generator=generator, device=device)
        return activations * samples.ge_(probability).div_(1 - probability)

    return apply_dropout


def run_adam(
    parameters: Iterable[Tensor],
    compute_loss: Callable[[], Tensor],
    step_count: int,
    learning_rate: float,
    weight_decay: float = 0.0,
) -> float:
    """Minimise a loss with Adam, even if the caller has disabled gradients.

    Parameters
    ----------
    parameters
        The tensors to update in place.
    compute_loss
        Computes the scalar loss from the current parameters.
    step_count
        The number of updates, at least 1.
    learning_rate
        The constant learning rate.
    weight_decay
        The coefficient of the L2 penalty.

    Returns
    -------
    float
        The loss before the last update.
    """
    optimiser = torch.optim.Adam(parameters, learning_rate, weight_decay=weight_decay, fused=True)
    with torch.enable_grad():
        for _ in range(step_count):
            optimiser.zero_grad()
            loss = compute_loss()
            loss.backward()
            optimiser.step()
    return float(loss.detach())
