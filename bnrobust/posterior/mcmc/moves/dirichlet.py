"""Drawing the tables given completed counts: the second half of data augmentation."""

import numpy as np

from bnrobust.posterior.mcmc.state import State
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.compiled import compiled


@compiled
def draw_dirichlets(
    offsets: Ints, prior: Floats, counts: Ints | Floats, theta: Floats, rng: np.random.Generator
) -> None:
    """Put a draw from Dirichlet(prior + counts) in each row of θ.

    A Gamma of shape a < 1 is G(a + 1)·U^(1/a), scaled in logarithms so that no row is all 0.
    """
    for row in range(len(offsets) - 1):
        top = -np.inf
        for cell in range(offsets[row], offsets[row + 1]):
            shape = prior[cell] + counts[cell]
            theta[cell] = 0.0
            if shape < 1:
                theta[cell] = -rng.standard_exponential() / shape if shape > 0 else -np.inf
            top = max(top, theta[cell])
        total = 0.0
        for cell in range(offsets[row], offsets[row + 1]):
            shape = prior[cell] + counts[cell]
            log_scale = theta[cell] - top
            # Anything smaller would never be drawn, and would make products slow to underflow.
            theta[cell] = 0.0
            if log_scale > -300:
                scale = np.exp(log_scale) if log_scale else 1.0
                theta[cell] = rng.standard_gamma(shape + (shape < 1)) * scale
            total += theta[cell]
        for cell in range(offsets[row], offsets[row + 1]):
            theta[cell] /= total


def on_circuit(state: State, rng: np.random.Generator) -> None:
    draw_dirichlets(state.wiring.offsets, state.prior, state.counts, state.theta, rng)
