"""Exchanging the labels of a hidden node's states, which leaves the likelihood as it is.

Barker's rule is used because under a symmetric prior Metropolis would swap on every step, and a
thinned chain would then show one labelling only.
"""

import math

import numpy as np

from bnrobust.posterior.labels import Swaps, swapped
from bnrobust.posterior.mcmc.state import State, Target
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.compiled import compiled


@compiled
def swap_counts(
    swaps: Swaps, prior: Floats, counts: Ints, spare: Floats, rng: np.random.Generator
) -> None:
    """Try each swap on completed counts, with θ integrated out under a Dirichlet prior."""
    for swap in range(len(swaps.start) - 1):
        gain = strength = 0.0
        total_before = total_after = 0
        for at in range(swaps.start[swap], swaps.start[swap + 1]):
            own = prior[swaps.target[at]]
            before = counts[swaps.target[at]]
            after = counts[swaps.source[at]]
            spare[swaps.target[at]] = after
            if own > 0:
                gain += math.lgamma(own + after) - math.lgamma(own + before)
            elif after > 0:
                gain = -np.inf
            strength += own
            total_before += before
            total_after += after
            if swaps.ends_row[at]:
                gain -= math.lgamma(strength + total_after) - math.lgamma(strength + total_before)
                strength = 0.0
                total_before = total_after = 0
        if rng.random() * (1 + np.exp(-gain)) < 1:
            for cell in swaps.target[swaps.start[swap] : swaps.start[swap + 1]]:
                counts[cell] = spare[cell]


def on_circuit(state: State, rng: np.random.Generator) -> None:
    swap_counts(state.swaps, state.prior, state.counts, state.spare, rng)


def on_tables(target: Target, logs: Floats, rng: np.random.Generator) -> Floats:
    """Try each swap on each line of log θ, under any prior."""
    for swap in target.swaps.moves():
        after, gain = swapped(target.prior, logs, *swap)
        allowed = (np.isfinite(after) == np.isfinite(logs)).all(axis=1)
        accepted = (rng.logistic(size=len(logs)) < gain) & allowed
        logs = np.where(accepted[:, None], after, logs)
    return logs
