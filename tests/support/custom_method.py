"""An iterative method as a user would write it."""

from dataclasses import dataclass

import numpy as np
import torch

from wordstrata import IterativeMethod, StepResult


@dataclass
class Diffusion(IterativeMethod):
    """Diffusion with momentum, which uses the state, the graph and three sources of randomness."""

    rate: float = 0.5
    iterations: int = 3

    def compute_step(self, step):
        if step.index == 0:
            vectors = np.hstack(list(step.features.values()))
            return StepResult(vectors, {"velocity": np.zeros_like(vectors)})
        shape = step.vectors.shape
        noise = step.rng.normal(size=shape) + np.random.rand(*shape) + torch.rand(shape).numpy()
        velocity = 0.5 * step.state["velocity"] + step.graph @ step.vectors - step.vectors
        vectors = step.vectors + self.rate * velocity + 0.01 * noise
        return StepResult(vectors, {"velocity": velocity}, loss=np.abs(velocity).mean())
