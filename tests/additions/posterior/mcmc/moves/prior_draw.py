"""An independence move that proposes θ from the prior, and accepts on the likelihood."""

import numpy as np

from bnrobust.inference.circuit.kernels import likelihood, log_likelihood
from bnrobust.posterior.mcmc.moves.dirichlet import draw_dirichlets
from bnrobust.posterior.mcmc.state import State, Target
from bnrobust.support.arrays import Floats
from bnrobust.support.compiled import compiled


@compiled
def _try_a_draw(state: State, rng: np.random.Generator) -> None:
    theta = state.theta
    start = theta.copy()
    before = log_likelihood(state.wiring, state.work, state.spare)
    draw_dirichlets(state.wiring.offsets, state.prior, np.zeros(len(theta)), theta, rng)
    if -rng.standard_exponential() > log_likelihood(state.wiring, state.work, state.spare) - before:
        for cell in range(len(theta)):
            theta[cell] = start[cell]


def on_circuit(state: State, rng: np.random.Generator) -> None:
    _try_a_draw(state, rng)


def on_tables(target: Target, logs: Floats, rng: np.random.Generator) -> Floats:
    circuit = target.circuit
    shown = target.whole > 0

    def height(line: Floats) -> float:
        of_gaps, _ = likelihood(circuit.wiring, np.exp(line[circuit.cells]))
        return of_gaps + target.whole[shown] @ line[shown]

    proposed = target.prior.log_draws(len(logs), rng)
    gain = np.array([height(new) - height(old) for new, old in zip(proposed, logs)])
    accepted = -rng.standard_exponential(len(logs)) < gain
    return np.where(accepted[:, None], proposed, logs)
