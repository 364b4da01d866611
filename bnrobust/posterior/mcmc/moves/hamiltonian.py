"""Hamiltonian Monte Carlo on the logits, with the missing cells summed out.

It travels along the ridges of an unidentified model, where data augmentation crawls.
"""

from typing import NamedTuple

import numpy as np

from bnrobust.inference.circuit.kernels import Scratch, expected_counts
from bnrobust.inference.circuit.making import Wiring
from bnrobust.posterior.mcmc.state import State
from bnrobust.support.arrays import Floats
from bnrobust.support.compiled import compiled

# Cells this small sit the move out, and no other may join them.
_TINY = 1e-100


class Leapfrog(NamedTuple):
    mass: Floats
    step: float
    steps: int
    """With 0 steps the move is switched off."""


NO_LEAPS = Leapfrog(np.ones(1), 0.0, 0)


@compiled
def leap(
    wiring: Wiring,
    prior: Floats,
    leapfrog: Leapfrog,
    work: Scratch,
    flow: Floats,
    rng: np.random.Generator,
) -> bool:
    """Move the θ in `work` along one trajectory of random length. False if that is rejected."""
    offsets = wiring.offsets
    mass = leapfrog.mass
    theta = work.values[1 : len(prior) + 1]
    start = theta.copy()
    step = leapfrog.step * (0.4 + 0.6 * rng.random())
    steps = int(leapfrog.steps * (0.5 + rng.random())) + 1
    momentum = np.zeros(len(prior))
    for cell in range(len(prior)):
        momentum[cell] = np.sqrt(mass[cell]) * rng.standard_normal()

    # The log of the acceptance ratio takes its terms at the first and the last turn.
    log_ratio = 0.0
    for turn in range(steps + 1):
        end = -1 if turn == 0 else 1 if turn == steps else 0
        log_ratio += end * expected_counts(wiring, work, flow)
        for row in range(len(offsets) - 1):
            strength = total = 0.0
            for cell in range(offsets[row], offsets[row + 1]):
                strength += prior[cell] + flow[cell + 1]
            for cell in range(offsets[row], offsets[row + 1]):
                if start[cell] > _TINY:
                    kick = step * (prior[cell] + flow[cell + 1] - strength * theta[cell])
                    if end:
                        held = momentum[cell] + kick / 2 if end > 0 else momentum[cell]
                        kinetic = held**2 / mass[cell] / 2
                        log_ratio += end * (prior[cell] * np.log(theta[cell]) - kinetic)
                        log_ratio = log_ratio if theta[cell] > _TINY else np.nan
                    momentum[cell] += kick / 2 if end else kick
                    if turn < steps:
                        theta[cell] *= np.exp(step * momentum[cell] / mass[cell])
                total += theta[cell]
            for cell in range(offsets[row], offsets[row + 1]):
                theta[cell] /= total
        if not np.isfinite(log_ratio):
            break
    if np.isfinite(log_ratio) and -rng.standard_exponential() < log_ratio:
        return True
    for cell in range(len(prior)):
        theta[cell] = start[cell]
    return False


def on_circuit(state: State, rng: np.random.Generator) -> None:
    if state.leapfrog.steps:
        state.leaps[0] += leap(
            state.wiring, state.prior, state.leapfrog, state.work, state.spare, rng
        )
